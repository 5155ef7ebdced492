// Queries for which Cube or MetricFlow gives a wrong number.
import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { test } from "node:test";
import { CASES, CUBE_MODEL, enginesWith, serveModels, shopFiles } from "../support/metrics.ts";
import { Sandbox, serve } from "../support/sandbox.ts";

const FOLDER = path.join(CASES, "bills");
const MODEL = `cubes:
  - name: bills
    sql_table: bills.bills
    dimensions:
      - { name: id, sql: id, type: number, primary_key: true }
      - { name: who, sql: who, type: string }
      - { name: due, sql: due, type: time }
      - { name: sent, sql: sent_at, type: time }
      - { name: due_month, sql: "date_trunc('month', {CUBE}.due)", type: time }
      - { name: sent_month, sql: "{sent.month}", type: time }
    measures:
      - { name: count, type: count }
      - { name: dated, sql: due, type: count }
      - { name: total, sql: amount, type: sum }
      - { name: first_due, sql: "min({due})", type: time }
      - { name: dated_share, sql: "{dated} / {count}", type: number }
      - { name: own_share, sql: "count(due) / count(id)", type: number }
      - { name: dozens, sql: "sum(floor(amount / 12)) / count(id)", type: number }
      - { name: month_before, sql: "{total}", type: number, multi_stage: true, time_shift: [{ interval: 1 month, type: prior }] }
      - { name: last_month, sql: amount, type: sum, rolling_window: { trailing: 1 month, offset: start } }
      - { name: two_months, sql: amount, type: sum, rolling_window: { trailing: 2 month } }
      - { name: mean_45d, sql: amount, type: avg, rolling_window: { trailing: 45 day } }
      - { name: payers_45d, sql: who, type: count_distinct, rolling_window: { trailing: 45 day } }
      - { name: running, sql: amount, type: sum, rolling_window: { trailing: unbounded } }
      - { name: ever, sql: amount, type: sum, rolling_window: { trailing: unbounded, leading: unbounded } }
`;
const day = { type: "time", type_params: { time_granularity: "day" } };
const MANIFEST = JSON.stringify({
  semantic_models: [
    {
      name: "bills",
      node_relation: { schema_name: "bills", alias: "bills" },
      defaults: { agg_time_dimension: "sent_at" },
      entities: [
        { name: "bill", type: "primary", expr: "id" },
        { name: "payer", type: "foreign", expr: "who" },
      ],
      dimensions: [{ name: "sent_at", ...day }],
      measures: [{ name: "billed", agg: "sum", expr: "amount" }],
    },
    {
      name: "payers",
      node_relation: { schema_name: "bills", alias: "payers" },
      entities: [{ name: "payer", type: "primary", expr: "who" }],
      dimensions: [
        { name: "copied", ...day, is_partition: true },
        { name: "city", type: "categorical" },
      ],
    },
  ],
  metrics: [{ name: "billed", type: "simple", type_params: { measure: { name: "billed" } } }],
});
const FILES = Object.fromEntries(
  ["bills.csv", "payers.csv"].map((name) => [
    `bills/${name}`,
    fs.readFileSync(path.join(FOLDER, "csv", name), "utf8"),
  ]),
);
const engines = { ...(await enginesWith(FOLDER, "bills")), "the embedded engine": {} };

/** Each row as text: midnight is left out of a time, and a number has no needless digits. */
const lines = ({ rows }: { rows: unknown[][] }) =>
  rows.map((row) =>
    row
      .map((cell) => String(cell).replace("T00:00:00", ""))
      .map((cell) => (Number.isNaN(Number(cell)) ? cell : Number(cell)))
      .join(" "),
  );
const named = (names: string) => names.split(" ").map((name) => `bills.${name}`);
const filter = (member: string, operator: string, ...values: string[]) => ({
  member: `bills.${member}`,
  operator,
  values,
});
const monthly = (dimension: string, dateRange?: string[]) => ({
  timeDimensions: [{ dimension: `bills.${dimension}`, granularity: "month", dateRange }],
});

for (const [engine, env] of Object.entries(engines)) {
  test(`Cube's measures, on ${engine}`, async (t) => {
    const server = await serveModels(t, { "m.yml": MODEL }, env, FILES);
    const check = async (measures: string, rest: object, expected: string[]) => {
      const query = { measures: named(measures), ...rest };
      assert.deepEqual(
        lines(await server.call("run_query", { query })),
        expected,
        JSON.stringify(query),
      );
    };
    const refusal = async (measures: string, rest: object) =>
      (await server.failure("run_query", { query: { measures: named(measures), ...rest } }))
        .message;

    await t.test("a time zone moves a time, and never a date", async () => {
      for (const timezone of ["America/New_York", "Asia/Tokyo"]) {
        const february = { timezone, ...monthly("due", ["2025-02-01", "2025-02-28"]) };
        await check("total", { timezone, ...monthly("due") }, [
          "2025-01-01 10",
          "2025-02-01 60",
          "null 5",
        ]);
        await check("total first_due month_before last_month", february, [
          "2025-02-01 60 2025-02-01 10 10",
        ]);
        const filters = [filter("due", "equals", "2025-02-28")];
        await check("total", { timezone, filters, dimensions: ["bills.due"] }, ["2025-02-28 40"]);
      }
      const timezone = "America/New_York";
      await check("total", { timezone, ...monthly("sent", ["2025-03-01", "2025-03-31"]) }, [
        "2025-03-01 5",
      ]);
      const filters = [filter("sent_month", "inDateRange", "2025-03-01", "2025-03-31")];
      await check("total", { timezone, filters }, ["5"]);
    });

    await t.test("the server's own zone moves nothing in a dimension's SQL", () =>
      check(
        "total",
        {
          timeDimensions: [
            {
              dimension: "bills.due_month",
              granularity: "hour",
              dateRange: ["2025-02-01", "2025-02-01"],
            },
          ],
        },
        ["2025-02-01 60"],
      ),
    );

    await t.test("a bare date stands for its whole day", async () => {
      const filters = [filter("sent", "equals", "2025-02-15")];
      await check("total", { filters }, ["60"]);
      await check("total", { filters, timezone: "America/New_York" }, ["40"]);
      await check("total", { filters: [filter("sent", "notEquals", "2025-02-15")] }, ["15"]);
      await check("total", { filters: [filter("sent", "equals", "2025-02-15T03:00:00")] }, ["20"]);
    });

    await t.test("a ratio of counts keeps its fraction", () =>
      check("dated_share own_share dozens", {}, ["0.75 0.75 1"]),
    );

    await t.test("beside another measure, a rolling one keeps all the rows", async () => {
      const order = { "bills.sent": "asc", "bills.who": "asc" };
      const range = monthly("sent", ["2024-12-01", "2025-03-31"]);
      await check("total last_month", { dimensions: ["bills.who"], order, ...range }, [
        "null 2024-12-01 null null",
        "a 2025-01-01 10 null",
        "a 2025-02-01 20 10",
        "b 2025-02-01 40 null",
        "a 2025-03-01 null 20",
        "b 2025-03-01 null 40",
      ]);
      await check("total two_months", monthly("due"), [
        "2025-01-01 10 10",
        "2025-02-01 60 70",
        "null 5 null",
      ]);
    });

    await t.test("a rolling window takes its range from the filters, or the rows", async () => {
      const ask = async (rest: object) =>
        lines(
          await server.call("query_metrics", {
            metrics: named("two_months"),
            dimensions: ["bills.sent.month"],
            ...rest,
          }),
        );
      assert.deepEqual(await ask({ metrics: named("mean_45d payers_45d running") }), [
        "2025-01-01 10 1 10",
        "2025-02-01 23.333333333333332 2 70",
        "2025-03-01 30 2 70",
        "2025-04-01 5 1 75",
      ]);
      const months = ["2025-02-01 70", "2025-03-01 60", "2025-04-01 5"];
      const from = { field: "bills.sent", op: ">=", value: "2025-02-01" };
      const to = { field: "bills.sent", op: "<", value: "2025-04-01" };
      assert.deepEqual(await ask({ filters: [from] }), months);
      assert.deepEqual(await ask({ filters: [{ and: [from, to] }] }), months.slice(0, 2));
      assert.deepEqual(await ask({ filters: [from], end_time: "2025-02" }), months.slice(0, 1));
      assert.deepEqual(await ask({ filters: [{ field: "bills.who", value: "z" }] }), []);

      const filters = [filter("sent", "inDateRange", "2025-02-01", "2025-02-28")];
      await check("total last_month running ever", { filters }, ["60 10 70 60"]);
      await check("ever", { filters }, ["60"]);
      await check("running", {}, ["75"]);
    });

    await t.test("a rolling window that has no place is refused", async () => {
      const after = filter("sent", "afterDate", "2025-01-31");
      for (const [rest, message] of [
        [{}, /needs a date range or a filter on its time/],
        [{ filters: [after] }, /to have an end/],
        [{ filters: [after, filter("due", "afterDate", "2025-01-31")] }, /filters both/],
        [{ filters: [filter("sent", "notInDateRange", "2025-01")] }, /no single range/],
        [{ filters: [after, filter("sent", "beforeDate", "2025-01-01")] }, /to overlap/],
        [{ dimensions: ["bills.due"] }, /needs a granularity, as in bills.due.day/],
        [{ dimensions: ["bills.sent.hour"] }, /to go by hour/],
      ] as const)
        assert.match(await refusal("two_months", rest), message);
      assert.equal(server.doctor().status, 0);
    });
  });

  test(`a partitioned table of dbt's repeats no row, on ${engine}`, async (t) => {
    const server = await serveModels(t, { "semantic_manifest.json": MANIFEST }, env, FILES);
    const ask = async (dimensions: string[], where: string[] = []) =>
      lines(
        await server.call("query_metrics", {
          metrics: ["billed"],
          dimensions,
          where,
          order_by: dimensions,
        }),
      );
    const copied = "{{ TimeDimension('payer__copied', 'day') }}";
    const latest = ["Gent 40", "Lyon 30", "Oslo 5"];
    assert.deepEqual(await ask(["payer__city"]), latest);
    assert.deepEqual(await ask([], ["{{ Dimension('payer__city') }} = 'Gent'"]), ["40"]);
    assert.deepEqual(await ask(["payer__city"], [`${copied} >= '2025-01-01'`]), latest);
    assert.deepEqual(await ask(["payer__city"], [`${copied} = '2025-01-01'`]), [
      "Gent 70",
      "Oslo 5",
    ]);
    assert.deepEqual(await ask(["payer__copied__day"]), ["2025-01-01 75", "2025-01-02 70"]);
    assert.deepEqual(await ask(["payer__copied__month"]), ["2025-01-01 75"]);
    const { message } = await server.failure("query_metrics", {
      metrics: ["billed"],
      where: [`${copied} < {{ TimeDimension('metric_time', 'day') }}`],
    });
    assert.match(message, /test that partition and another table in one filter/);
  });
}

test("on ClickHouse, a time column is read as it is stored, and text is still read as a time", async (t) => {
  const csv = (sent: string) => ({ "bills/bills.csv": `id,amount,sent_at\n1,10,${sent}\n` });
  const box = new Sandbox(t, csv("2025-02-01 02:00:00"));
  box.write({ "m.yml": MODEL }, box.work);
  const server = await box.serve({ ASSAY_MODELS: box.work });
  const ask = () =>
    server.call("run_query", {
      query: {
        measures: ["bills.total"],
        timezone: "America/New_York",
        ...monthly("sent", ["2025-01-01", "2025-02-28"]),
      },
    });
  await server.rows("SELECT count() FROM bills.bills");
  const stored = await ask();
  assert.deepEqual(lines(stored), ["2025-01-01 10"]);
  assert.doesNotMatch(stored.sql, /toDateTime64\(`bills`/);
  box.write(csv("2025-02-01"));
  assert.deepEqual(lines(await ask()), ["2025-02-01 10"]);
  box.write(csv("2025-02-01T02:00:00Z"));
  await server.call("set_table_options", {
    table: "bills.bills",
    options: { types: { sent_at: "text" } },
  });
  assert.deepEqual(lines(await ask()), ["2025-01-01 10"]);
});

test("a total covers the rows of its cells", async (t) => {
  const server = await serve(t, shopFiles(), { ASSAY_MODELS: CUBE_MODEL, ASSAY_TOOLSETS: "all" });
  const sum = (values: unknown[]) =>
    values.reduce((total: number, each) => total + Number(each), 0).toFixed(2);
  const [[ordered, all]] = await server.rows(
    "SELECT sumIf(amount, order_id IN (SELECT id FROM orders)), sum(amount) FROM payments",
  );
  assert.notEqual(ordered, all);
  const pivot = await server.call("pivot", {
    metric: "payments.total",
    rows: "payments.paid_at__month",
    cols: "orders.channel",
  });
  for (const { cells, total } of pivot.matrix)
    assert.equal(sum(Object.values(cells)), sum([total]));
  assert.equal(sum(Object.values(pivot.col_totals)), sum([ordered]));
  assert.equal(pivot.grand_total, ordered);
  const sliced = await server.call("metric", {
    name: "payments.total",
    group_by: ["orders.channel"],
  });
  assert.equal(sliced.value, ordered);
});
