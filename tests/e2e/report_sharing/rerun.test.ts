// New versions of a report, from fresh data or for another period.
import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { test } from "node:test";
import { addToken, HttpServer } from "../support/http.ts";
import { Sandbox } from "../support/sandbox.ts";
import { postgresShop } from "../support/warehouses.ts";
import { citedIn, MARCH, MODEL, pageOf, RANKED, SALES, sales, write } from "./setup.ts";

const APRIL = { params: { month: "2025-04-01" } };
const database = await postgresShop();

test("a rerun updates what is cited, checks what is typed, and keeps the old version", async (t) => {
  const box = new Sandbox(t, SALES);
  const server = await box.serve({ ASSAY_GATES: "off" });
  const { result_id: id } = await server.query(RANKED, MARCH);
  const { chart_id } = await server.call("generate_chart", { result_id: id, chart_type: "bar" });
  const markdown = `North's revenue was 1,200.

South had {{value:${id} revenue region=South}}, and all had {{calc:${id} sum(revenue)}}.

{{table:${id} total=true}}

{{chart:${chart_id}}}`;
  const first = await write(server, markdown, {
    summary_numbers: [{ label: "North", value: `{{value:${id} revenue region=North}}` }],
  });
  assert.deepEqual([first.unverified, citedIn(first)], [[], ["1,200", "800", "2,000", "2,000"]]);

  box.write(sales({ North: 1500, South: 850 }));
  const second = await server.call("rerun_report", { report_ref: first.report_id });
  assert.deepEqual(citedIn(second), ["1,500", "850", "2,350", "2,350"]);
  assert.deepEqual(
    second.unverified.map((claim: any) => claim.text),
    ["1,200"],
  );
  const [{ result_id, ...run }] = second.results;
  assert.deepEqual(run, { previous_result_id: id, changed: true, params: ["month"] });
  const page = pageOf(second);
  assert.deepEqual(Object.keys(page.results), [result_id]);
  assert.deepEqual(page.tables[0].rows.flat(), ["North", 1500, "South", 850]);
  assert.match(JSON.stringify(page.charts), /1500.*850/);
  assert.deepEqual([second.version, second.first_report_id], [2, first.report_id]);

  const open = ({ report_id }: any) =>
    server.call("open_report", { report_id, include_markdown: true });
  const old = await open(first);
  assert.deepEqual([old.markdown, old.version, citedIn(old)[0]], [markdown, 1, "1,200"]);
  const revised = await write(server, (await open(second)).markdown);
  assert.deepEqual(citedIn(revised), ["850", "2,350", "2,350"]);

  await t.test("for another period, the page says so in every later version", async () => {
    const april = await server.call("rerun_report", { report_ref: second.report_id, ...APRIL });
    const again = await server.call("rerun_report", { report_ref: april.report_id });
    for (const report of [april, again]) {
      assert.deepEqual(citedIn(report), ["700", "900", "1,600", "1,600"]);
      assert.match(
        fs.readFileSync(report.path, "utf8"),
        /figures are for month = 2025-04-01\. The text was written for 2025-03-01/,
      );
    }
    assert.deepEqual([again.version, again.results[0].changed], [4, false]);
  });

  await t.test("a rerun that fails leaves nothing behind", async () => {
    const lists = async () => [await server.call("list_reports"), await server.call("list_charts")];
    const before = await lists();
    const fails = (params: object) =>
      server.failure("rerun_report", { report_ref: first.report_id, params });
    const unknown = await fails({ mnth: "2025-04-01" });
    assert.match(`${unknown.message} ${unknown.hint}`, /takes the param mnth.*month/);
    assert.match((await fails({ month: "2025-04-01' OR 1" })).message, /must be written like/);
    assert.match((await fails({ month: "2025-09-01" })).message, /No new version.*no rows/);
    assert.deepEqual(await lists(), before);
  });

  await t.test("one value never replaces two different ones", async () => {
    const { result_id: next } = await server.query(RANKED, APRIL);
    const { report_id } = await write(
      server,
      `{{value:${id} revenue region=South}} and then {{value:${next} revenue region=South}}`,
    );
    const both = await server.failure("rerun_report", { report_id, ...APRIL });
    assert.match(both.message, /different values for month/);
    const params = { [id]: APRIL.params, [next]: MARCH.params };
    assert.deepEqual(citedIn(await server.call("rerun_report", { report_id, params })), [
      "900",
      "850",
    ]);
  });

  await t.test("long Markdown comes in pieces", async () => {
    const long = "Plain words, and é. ".repeat(4000);
    const { report_id } = await write(server, long);
    const pieces = await server.pages("open_report", { report_id, include_markdown: true });
    assert.ok(pieces.length > 1);
    assert.equal(pieces.map((piece: any) => piece.markdown).join(""), long);
  });
});

test("a citation by position never shows another row's figure unsaid", async (t) => {
  const box = new Sandbox(t, SALES);
  const server = await box.serve({ ASSAY_GATES: "off" });
  const idOf = async (sql: string, more = {}) => (await server.query(sql, more)).result_id;
  const id = await idOf(RANKED, MARCH);
  const top = await idOf(`${RANKED} LIMIT 1`, MARCH);
  const months = await idOf(
    "SELECT month, sum(revenue) AS revenue FROM sales GROUP BY 1 ORDER BY 1",
  );
  const refused = [
    `North had {{value:${id} revenue row=1}}.`,
    `Our northern shops had {{value:${id} revenue row=1}}.`,
    `The gap was {{calc:${id} revenue[row=1] - revenue[row=2]}}.`,
    `North had {{value:${top} revenue}}.`,
    `The leader is {{value:${id} region row=1}}.\n\nOurs had {{value:${id} revenue row=1}}.`,
  ];
  const reports = [];
  for (const text of refused) reports.push(await write(server, text));
  const labelled = await write(
    server,
    `{{value:${id} region row=1}} had {{value:${id} revenue row=1}}.`,
  );
  const latest = await write(server, `Revenue reached {{value:${months} revenue row=last}}.`);
  const rerun = ({ report_id }: any) => server.call("rerun_report", { report_id });

  box.write(sales({ North: 1300, South: 800 }));
  assert.deepEqual(citedIn(await rerun(reports[0])), ["1,300"]);

  const swapped = sales({ North: 500, South: 800 })["sales.csv"];
  box.write({ "sales.csv": `${swapped}2025-05-01,North,40\n` });
  for (const { report_id } of reports) {
    const { message, hint } = await server.failure("rerun_report", { report_id });
    assert.match(message, /region was North and is now South/);
    assert.match(hint, /region="North"/);
  }
  assert.deepEqual(citedIn(await rerun(labelled)), ["South", "800"]);
  const may = await rerun(latest);
  assert.deepEqual(citedIn(may), ["40"]);
  assert.match(fs.readFileSync(may.path, "utf8"), /month 2025-04-01 .* is now of 2025-05-01/);
});

test("a claim that verify_numbers passed holds only while its results do", async (t) => {
  const box = new Sandbox(t, SALES);
  const server = await box.serve({ ASSAY_GATES: "off" });
  const claims = [{ value: 10800, check_query: "SELECT sum(revenue) * 3 FROM sales" }];
  await server.call("verify_numbers", { claims });
  const { report_id, figures } = await write(server, "The plan is 10,800.");
  assert.equal(figures.verified, 1);
  assert.equal((await server.call("rerun_report", { report_id })).figures.verified, 1);
  box.write(sales({ North: 1, South: 2 }));
  const moved = await server.call("rerun_report", { report_id });
  assert.deepEqual([moved.figures.verified, moved.figures.unverified], [0, 1]);
});

test("metrics, cubes and joins are run again, for a viewer too", async (t) => {
  const box = new Sandbox(t, SALES);
  box.write({ "sales.yml": MODEL }, path.join(box.work, "models"));
  const env = {
    ASSAY_MODELS: "models",
    ASSAY_URL_SHOP: database.url(),
    ASSAY_GATES: "off",
    ASSAY_SCHEDULE_SECONDS: "0",
  };
  const tokens = ["admin", "viewer"].map((role) => addToken(box, role, [`--role=${role}`], env));
  const server = await HttpServer.start(box, env);
  const [admin, viewer] = tokens.map((token) => server.as(token));
  const march = { start_time: "2025-03-01", end_time: "2025-03-31" };
  const april = { start_time: "2025-04-01", end_time: "2025-04-30" };
  const asked = { metrics: ["sales.revenue"], dimensions: ["sales.region"], ...march };
  const cube = (dateRange: unknown) => ({
    query: {
      measures: ["sales.revenue"],
      timeDimensions: [{ dimension: "sales.month", dateRange }],
    },
  });

  await t.test("a model's metrics take another period", async () => {
    const chart = await viewer.call("quick_metric_chart", { ...asked, chart_type: "bar" });
    const total = await viewer.call("run_query", cube(Object.values(march)));
    const { report_id } = await write(
      viewer,
      `{{value:${chart.result_id} sales.revenue sales.region=North}} of {{value:${total.result_id} sales.revenue}}
{{chart:${chart.chart_id}}}`,
    );
    const report = await viewer.call("rerun_report", { report_id, params: april });
    assert.deepEqual(citedIn(report), ["700", "1,600"]);
    assert.equal((await admin.failure("rerun_report", { report_id })).code, "NOT_FOUND");
  });

  await t.test("a period that params cannot change is refused", async () => {
    const moving = (await admin.call("query_metrics", asked)).result_id;
    const fixed = (await admin.call("run_query", cube("2025-03"))).result_id;
    const { report_id } = await write(admin, `{{value:${fixed} sales.revenue}}`, {
      result_ids: [moving],
    });
    const { message } = await admin.failure("rerun_report", { report_id, params: april });
    assert.match(message, new RegExp(`cannot change the period of ${fixed}`));
    const params = { ...april, [fixed]: {} };
    assert.deepEqual(citedIn(await admin.call("rerun_report", { report_id, params })), ["2,000"]);
  });

  await t.test("each part of a join takes its params", async () => {
    const { result_id } = await admin.query(
      `SELECT (SELECT sum("sales.revenue") FROM sold) AS revenue, (SELECT max(n) FROM shops) AS n`,
      {
        using: {
          sold: { result_id: (await admin.call("query_metrics", asked)).result_id },
          shops: {
            source: "shop",
            sql: "SELECT count(*) AS n FROM shop.t WHERE id <= {most:Int32}",
            params: { most: 5 },
          },
        },
      },
    );
    const { report_id } = await write(
      admin,
      `{{value:${result_id} revenue}} {{value:${result_id} n}}`,
    );
    const report = await admin.call("rerun_report", { report_id, params: { ...april, most: 7 } });
    assert.deepEqual(citedIn(report), ["1,600", "7"]);
  });

  await t.test("a cube is read as it is now, and a metric as it is now defined", async () => {
    await admin.call("edit_cube", { name: "copy", source: "shop", sql: "SELECT id FROM shop.t" });
    const define = (total: string) =>
      admin.call("edit_metric", {
        name: "takings",
        source: "local",
        sql: `SELECT ${total} AS total FROM sales WHERE region = {region}`,
        params: { region: "North" },
      });
    await define("sum(revenue)");
    const count = await admin.query("SELECT count(*) AS n FROM cubes.copy", { source: "shop" });
    const metric = await admin.call("metric", { name: "takings" });
    const { report_id } = await write(
      admin,
      `{{value:${count.result_id} n}} {{value:${metric.result_id} total}}`,
    );
    await database.sql("DELETE FROM shop.t WHERE id > 600");
    await admin.call("refresh_cube", { name: "copy" });
    await define("max(revenue)");
    const report = await admin.call("rerun_report", { report_id, params: { region: "South" } });
    assert.deepEqual(citedIn(report), ["600", "900"]);
    assert.match(report.limitations.join(), /from a copy of the data/);
  });
});

test("a rerun never passes one period's figures off as another's", async (t) => {
  const server = await new Sandbox(t, SALES).serve({ ASSAY_GATES: "off" });
  const idOf = async (sql: string, more = {}) => (await server.query(sql, more)).result_id;
  const total = "SELECT sum(revenue) AS revenue FROM sales WHERE";
  const id = await idOf(`${total} month = {month:Date}`, MARCH);
  const figure = `{{value:${id} revenue}}`;
  const april = ({ report_id }: any, more = {}) =>
    server.call("rerun_report", { report_id, ...APRIL, ...more });
  const refusal = async ({ report_id }: any, more: object = APRIL) =>
    (await server.failure("rerun_report", { report_id, ...more })).message;

  await t.test("the old value may not be typed", async () => {
    for (const words of ["March", "Mar 2025", "2025-03-01", "Q1"]) {
      const message = await refusal(await write(server, `In ${words}, it was ${figure}.`));
      assert.ok(message.startsWith(`“${words}” is typed`), message);
    }
    const titled = await write(server, `In 2025, it may be ${figure}.`, { title: "March 2025" });
    assert.match(await refusal(titled), /“March 2025” is typed/);
    assert.equal((await april(titled, { title: "April 2025" })).title, "April 2025");
    const north = await idOf(`${total} region = {region:String}`, { params: { region: "North" } });
    const named = await write(server, `North had {{value:${north} revenue}}.`);
    assert.match(await refusal(named, { params: { region: "South" } }), /“North” is typed/);
  });

  await t.test("a result that keeps its date is named, and no calc mixes the two", async () => {
    const fixed = await idOf(`${total} month = '2025-03-01'`);
    const both = await april(await write(server, `${figure} and {{value:${fixed} revenue}}`));
    assert.match(both.limitations.join(), /but not those of r_\w+, which has 2025-03-01 in its/);
    const mixed = await write(server, `{{calc:${id} revenue - ${fixed}.revenue}}`);
    assert.match(await refusal(mixed), /still has 2025-03-01 in its SQL/);
    const params = { ...APRIL.params, [fixed]: {} };
    assert.deepEqual(citedIn(await april(mixed, { params })), ["-400"]);
  });

  await t.test("another period's only row may be another region's", async () => {
    const top = await idOf(`${RANKED} LIMIT 1`, MARCH);
    const report = await april(await write(server, `The best had {{value:${top} revenue}}.`));
    assert.match(report.limitations.join(), /region North .* is now of South/);
  });

  await t.test("a chart's id has one spelling", async () => {
    await server.call("generate_chart", { sql: RANKED, ...MARCH, chart_type: "bar" });
    const draft = { title: "Sales", content_markdown: "{{chart:chart_01}}" };
    assert.match((await server.failure("generate_report", draft)).message, /no chart chart_01/);
  });
});
