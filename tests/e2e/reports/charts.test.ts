import assert from "node:assert/strict";
import path from "node:path";
import { test } from "node:test";
import { startPostgres } from "../../servers/postgres.ts";
import { PROGRAM, Sandbox, serve } from "../support/sandbox.ts";

const rows = (columns: string, values: string[]) =>
  `SELECT * FROM values('${columns}', ${values.map((row) => `(${row})`).join(", ")})`;
const LONG = "k String, s String, v Nullable(Int32)";
const seriesOf = ({ option }: any) =>
  Object.fromEntries(option.series.map((series: any) => [series.name, series.data]));

test("charts", async (t) => {
  const server = await serve(t);
  const draw = (args: object) => server.call("generate_chart", args);

  await t.test("series stay aligned in any row order, and gaps stay gaps", async () => {
    const values = ["'a', 'x', 1", "'b', 'x', 2", "'c', 'x', NULL", "'a', 'y', 4", "'c', 'y', 6"];
    const expected: any = { x: { a: 1, b: 2, c: null }, y: { a: 4, b: null, c: 6 } };
    for (let turn = 0; turn < values.length; turn++) {
      const turned = [...values.slice(turn), ...values.slice(0, turn)];
      const sql = rows(LONG, turn % 2 ? turned.reverse() : turned);
      const chart = await draw({ sql, chart_type: "bar", y_field: "v", series_field: "s" });
      const labels: string[] = chart.option.xAxis.data;
      assert.deepEqual(seriesOf(chart), {
        x: labels.map((label) => expected.x[label]),
        y: labels.map((label) => expected.y[label]),
      });
    }
  });

  await t.test("an axis follows its column's type", async () => {
    const axis = async (x: string) =>
      (await draw({ sql: `SELECT ${x} AS x, number AS y FROM numbers(3)` })).option.xAxis.type;
    assert.equal(await axis("toDate('2024-01-01') + number"), "time");
    assert.equal(await axis("number * 10"), "value");
    assert.equal(await axis("toString(toDate('2024-01-01') + number)"), "category");
  });

  await t.test("hours stay evenly spaced when the clocks change", async () => {
    for (const day of ["2024-11-03", "2024-03-10"]) {
      const x = `toTimeZone(toDateTime('${day} 04:00:00', 'UTC') + number * 3600, 'America/New_York')`;
      const { y } = seriesOf(await draw({ sql: `SELECT ${x} AS x, number AS y FROM numbers(6)` }));
      const hours = y.map(([time, value]: number[]) => [(time - y[0][0]) / 3_600_000, value]);
      assert.deepEqual(
        hours,
        [0, 1, 2, 3, 4, 5].map((hour) => [hour, hour]),
      );
    }
  });

  await t.test("a missing year is a gap, and months as text are in order", async () => {
    const years = await draw({
      sql: rows("x Int32, y Int32", ["2018, 1", "2019, 2", "2020, 3", "2023, 4"]),
    });
    assert.deepEqual(seriesOf(years).y.slice(2), [
      [2020, 3],
      [2021, null],
      [2023, 4],
    ]);
    const months = await draw({ sql: rows("x String, y Int32", ["'2024-03', 3", "'2024-01', 1"]) });
    assert.deepEqual(seriesOf(months).y, [1, 3]);
  });

  await t.test("a default field is never a guess, or a column against itself", async () => {
    const bar = await draw({
      sql: "SELECT 5 AS n, 'EU' AS region",
      chart_type: "bar",
      y_field: "n",
    });
    assert.deepEqual(bar.option.xAxis.data, ["EU"]);
    const sql = "SELECT 'a' AS s, 'b' AS t, 2024 AS year, 7 AS amount";
    const error = await server.failure("generate_chart", { sql, chart_type: "sankey" });
    assert.match(error.hint, /year, amount/);
  });

  await t.test("a cut result is marked", async () => {
    const chart = await draw({ sql: "SELECT number AS x, 1 AS y FROM numbers(600)" });
    assert.deepEqual([chart.truncated, chart.row_count], [true, 500]);
    assert.match(chart.warnings.join(" "), /500/);
  });

  await t.test("what cannot be drawn truly is refused, with the choices", async () => {
    const sql = rows("k String, v Int32", ["'a', 1", "'a', -2"]);
    const fails = async (args: object) =>
      JSON.stringify(await server.failure("generate_chart", { sql, ...args }));
    assert.match(await fails({ y_field: "nope" }), /NOT_FOUND.*k, v/);
    assert.match(await fails({ chart_type: "donut" }), /INVALID_ARGUMENT.*pie/);
    for (const chart_type of ["bar", "pie", "numberDisplay"])
      assert.match(await fails({ chart_type }), /INVALID_ARGUMENT/);
    assert.match(await fails({ sql: "SELECT 1 AS x, 2 AS y WHERE 0" }), /no rows/);
    assert.match(await fails({ sql: "DROP TABLE t" }), /NOT_READ_ONLY/);
  });

  await t.test("a batch lists its failures", async () => {
    const { result_id } = await server.query("SELECT 'a' AS k, 1 AS v");
    const charts = [{ sql: "SELECT nope" }, { result_id, chart_type: "pie" }, { titel: "x" }];
    const batch = await server.call("generate_charts", { charts });
    assert.deepEqual([batch.charts.length, batch.charts[0].index], [1, 1]);
    assert.deepEqual([batch.failures[0].index, batch.failures[1].index], [0, 2]);
    assert.match(batch.failures[1].message, /title/);
  });
});

test("charts survive a restart", async (t) => {
  const sandbox = new Sandbox(t);
  const first = await sandbox.serve();
  const { chart_id } = await first.call("quick_chart", { sql: "SELECT 1 AS x, 2 AS y" });
  await first.kill("SIGKILL");
  const second = await sandbox.serve();
  assert.equal((await second.call("list_charts")).charts[0].chart_id, chart_id);
  const content_markdown = `{{chart:${chart_id}}}`;
  const report = await second.call("generate_report", { title: "Again", content_markdown });
  assert.equal(report.charts[0].chart_id, chart_id);
});

test("a metric's chart has the metric's numbers", async (t) => {
  const folder = path.dirname(PROGRAM);
  const server = await new Sandbox(t).serve({
    ASSAY_DATA: path.join(folder, "demo"),
    ASSAY_MODELS: path.join(folder, "demo-model"),
  });
  const query = { metrics: ["flights.departures"], dimensions: ["airports.state"], limit: 3 };
  const ordered = { ...query, order_by: ["-flights.departures"] };
  const expected = (await server.call("query_metrics", ordered)).rows.map((row: any) => row[1]);
  const spec = { ...ordered, chart_type: "bar" };
  const one = await server.call("quick_metric_chart", spec);
  const { charts } = await server.call("generate_metric_charts", { charts: [spec] });
  for (const chart of [one, charts[0]]) assert.deepEqual(chart.option.series[0].data, expected);
});

test("PostgreSQL's types are charted and cited by their values", async (t) => {
  const postgres = await startPostgres({});
  t.after(() => postgres.close());
  const server = await serve(t, {}, { ASSAY_DATA: undefined, ASSAY_URL: postgres.url() });
  const chart = await server.call("generate_chart", {
    sql: `SELECT timestamptz '2024-01-01 00:00Z' + n * interval '1 day' AS at, (n * 1.25)::numeric(8, 2) AS cost,
      (n * 1.5)::money AS price FROM generate_series(1, 2) AS n ORDER BY n DESC`,
    y_field: "cost, price",
  });
  const days = [Date.UTC(2024, 0, 2), Date.UTC(2024, 0, 3)];
  assert.deepEqual(seriesOf(chart), {
    cost: [1.25, 2.5].map((value, at) => [days[at], value]),
    price: [1.5, 3].map((value, at) => [days[at], value]),
  });
  const { figures } = await server.call("generate_report", {
    title: "Costs",
    content_markdown: `{{value:${chart.result_id} cost at=2024-01-02}}, then $2.50 and not $2.75.`,
  });
  assert.deepEqual(figures, { cited: 1, matched: 1, verified: 0, unverified: 1 });
});
