import assert from "node:assert/strict";
import fs from "node:fs";
import { test } from "node:test";
import { Sandbox, serve } from "../support/sandbox.ts";
import { dataOf } from "./page-data.ts";

const SALES = "region,revenue,share\nEU,1234567.891,0.256\nUS,349.6,0.744\n";
const ALL = "SELECT * FROM sales ORDER BY region";

const figuresOf = (report: any) =>
  dataOf(report).figures.map((figure: any) => `${figure.kind} ${figure.text}`);

test("figures", async (t) => {
  const server = await serve(t, { "sales.csv": SALES });
  const { result_id: id } = await server.query(ALL);
  const write = (content_markdown: string, more = {}) =>
    server.call("generate_report", { title: "Sales", content_markdown, result_ids: [id], ...more });

  await t.test("a value is filled in, in its format", async () => {
    const cases = {
      "revenue region=EU": "1,234,567.89",
      "revenue row=1 format=compact": "1.2M",
      "revenue row=last format=$0.00": "$349.60",
      "revenue row=2 format=integer": "350",
      "share region=US format=percent": "74.4%",
      "REVENUE row=1 format=exact": "1234567.891",
    };
    const values = Object.keys(cases).map((words) => `{{value:${id} ${words}}}`);
    const expected = Object.values(cases).map((text) => `cited ${text}`);
    assert.deepEqual(figuresOf(await write(values.join(" and "))), expected);
  });

  await t.test("a doubtful citation is an error that names the choices", async () => {
    const fails = async (content_markdown: string) =>
      JSON.stringify(await server.failure("generate_report", { title: "T", content_markdown }));
    assert.match(await fails(`{{value:${id} revenue}}`), /row/);
    assert.match(await fails(`{{value:${id} cost row=1}}`), /region, revenue, share/);
    assert.match(await fails("{{value:r_0 revenue}}"), new RegExp(id));
    assert.match(await fails("{{chart:chart_9}}"), /NOT_FOUND/);
  });

  await t.test("a wrong figure is flagged wherever it stands", async () => {
    const report = await write(
      "On 3 May 2024 the US made 1,360.5, not 349.6. The EU made $1.23M, or 25.6%.\n\n| a |\n|-|\n| 77 |",
      { title: "Up 12%", summary_numbers: [{ label: "Total", value: "9.9k" }] },
    );
    const flagged = report.unverified.map((figure: any) => figure.text);
    assert.deepEqual(flagged, ["12%", "9.9k", "1,360.5", "77"]);
    assert.equal(report.figures.matched, 3);
  });

  await t.test("a long result bears out only the row that is named", async () => {
    const sql =
      "SELECT concat('shop', toString(number)) AS shop, number + 100 AS n FROM numbers(400)";
    const { result_id } = await server.query(sql, { max_rows: 400 });
    const text = "Then shop7 sold 107. Then shop8 sold 250. Some sold 333.";
    const figures = figuresOf(await write(text, { result_ids: [result_id] }));
    assert.deepEqual(figures, ["matched 107", "unverified 250", "unverified 333"]);
  });

  await t.test("a figure is not borne out by another row, unit or kind of thing", async () => {
    const { result_id } = await server.query(
      "SELECT * FROM values('carrier String, year Int32, orders Int32, growth Float64', " +
        "('Delta', 2024, 45, 0.3), ('United', 2024, 310, 0.125))",
    );
    const cases: [string, string[]][] = [
      ["Delta took 45 orders and grew 30%. There are 2 carriers.", []],
      ["Delta took 310 orders.", ["310"]],
      ["Delta grew 45%. Delta grew 0.3%.", ["45%", "0.3%"]],
      ["We had 0 outages, lost 2 customers and made $2k.", ["0", "2", "$2k"]],
      ["Late: Delta 77, United 66, all at Terminal 5.", ["77", "66"]],
      ["EU 9, France 88. We sent the Americas 99 orders.", ["9", "88", "99"]],
      ["We took 1999 orders in 2024, and last month 87, a 17-fold rise.", ["1999", "87", "17"]],
      ["At 2025-11-14T16:30:00Z in FY 2024–25, ISO 27001 and iOS 17.4 had a 95% CI.", []],
      ["Text.[^a]\n\n[^a]: A note\n    that claims 88.", ["88"]],
    ];
    for (const [text, expected] of cases) {
      const { unverified } = await write(text, { result_ids: [result_id] });
      assert.deepEqual(
        unverified.map((figure: any) => figure.text),
        expected,
        text,
      );
    }
  });

  await t.test("verify_numbers is exact, and passes nothing unchecked", async () => {
    const components = { received: 9352.5, sent: 9002.9 };
    const cell = { a: `{{value:${id} revenue region=US}}` };
    const cases: [object, string][] = [
      [{ value: 1360.5, formula: "received - sent", components }, "mismatch"],
      [{ value: 349.6, formula: "received - sent", components, tolerance_pct: 0 }, "pass"],
      [{ value: 0.3, formula: "0.1 + 0.2", tolerance_pct: 0 }, "pass"],
      [{ value: 14, formula: "2 + 3 * (5 - 1)" }, "pass"],
      [{ value: 699.2, formula: "a * 2", components: cell }, "pass"],
      [{ value: 2, check_query: "SELECT count() FROM sales" }, "pass"],
      [{ value: 3, formula: "1 + 2", check_query: "SELECT count() FROM sales" }, "mismatch"],
      [{ value: 3, formula: "1 + 2", check_query: "SELECT nope" }, "unverifiable"],
      [{ value: 5 }, "unverifiable"],
      [{ value: 5, formula: "5 * 1" }, "unverifiable"],
      [{ value: 5, formula: "a", components: { a: 5 } }, "unverifiable"],
      [{ value: 5, formula: "5 / 0" }, "unverifiable"],
      [{ value: 5, formula: "a + b", components: { a: 5 } }, "unverifiable"],
    ];
    const claims_json = JSON.stringify(cases.map(([claim]) => ({ label: "x", ...claim })));
    const { results } = await server.call("verify_numbers", { claims_json });
    assert.deepEqual(
      results.map((result: any) => result.status),
      cases.map(([, status]) => status),
    );
    assert.equal(results[0].computed, "349.6");
    const figures = figuresOf(await write("Twice that is 699.2, not 1,360.5."));
    assert.deepEqual(figures, ["verified 699.2", "unverified 1,360.5"]);
  });

  await t.test("a report is found again, and a lost file is written again", async () => {
    const { report_id, path } = await write("Nothing to say.");
    const before = fs.readFileSync(path, "utf8");
    fs.rmSync(path);
    assert.equal((await server.call("export_report")).path, path);
    assert.equal(fs.readFileSync(path, "utf8"), before);
    const opened = await server.call("open_report", { report_ref: report_id.slice(0, 14) });
    assert.equal(opened.report_id, report_id);
    assert.equal((await server.call("list_reports")).reports[0].report_id, report_id);
    const [one, all] = [
      await server.call("list_reports", { limit: 1 }),
      await server.call("list_reports", { limit: 99 }),
    ];
    assert.deepEqual([one.reports.length, one.truncated, all.truncated], [1, true, false]);
  });
});

test("the strict setting refuses an unverified figure", async (t) => {
  const server = await serve(t, {}, { ASSAY_STRICT_FIGURES: "true" });
  const error = await server.failure("generate_report", { title: "T", content_markdown: "Up 7%." });
  assert.equal(error.code, "GATE_UNMET");
  assert.match(error.message, /7%/);
  assert.deepEqual((await server.call("list_reports")).reports, []);
});

test("assay verify lists what moved", async (t) => {
  const sandbox = new Sandbox(t, { "sales.csv": SALES });
  const server = await sandbox.serve();
  const { result_id } = await server.query("SELECT * FROM sales");
  const { report_id, path } = await server.call("generate_report", {
    title: "Sales",
    content_markdown: `{{value:${result_id} revenue region=US}}`,
  });
  sandbox.write({ "sales.csv": "region,revenue,share\nUS,349.6,0.744\nEU,1234567.891,0.256\n" });
  assert.equal(sandbox.run(["verify", report_id]).status, 0);
  sandbox.write({ "sales.csv": SALES.replace("349.6", "351.25") });
  for (const env of [{}, { ASSAY_HOME: `${sandbox.root}/elsewhere` }]) {
    const { status, stdout } = sandbox.run(["verify", path], { env });
    assert.equal(status, 1);
    assert.match(stdout, /349\.6 \(revenue\) was 349\.6 and is now 351\.25/);
  }
});

test("assay verify chooses a cited row again, and follows a claim to its results", async (t) => {
  const sandbox = new Sandbox(t, { "years.csv": "year,v\n2021,101.5\n2022,202.5\n" });
  const server = await sandbox.serve();
  const { result_id } = await server.query("SELECT * FROM years ORDER BY year");
  const claims = [{ value: 608, check_query: "SELECT 2 * sum(v) FROM years" }];
  await server.call("verify_numbers", { claims });
  const { report_id } = await server.call("generate_report", {
    title: "Years",
    content_markdown: `{{value:${result_id} v year=2022}} and {{value:${result_id} v row=1}} lead to 608.`,
  });
  sandbox.write({ "years.csv": "year,v\n2020,7.5\n2021,101.5\n2022,999.5\n" });
  const { stdout } = sandbox.run(["verify", report_id]);
  assert.match(stdout, /was 202\.5 and is now 999\.5/);
  assert.match(stdout, /was 101\.5 and is now 7\.5/);
  assert.match(stdout, /0 the same, 2 moved/);
});

test("a result that a report cites outlives the others", async (t) => {
  const server = await serve(t, {}, { ASSAY_RESULT_DAYS: "0.00005" });
  const { result_id } = await server.query("SELECT 1 AS n");
  await server.call("generate_report", {
    title: "T",
    content_markdown: `{{value:${result_id} n}}`,
  });
  const later = { result_id: (await server.query("SELECT 2 AS n")).result_id };
  for (let tries = 0; !(await server.attempt("get_result", later)).error; tries++) {
    assert.ok(tries < 300, "The uncited result never expired.");
    await new Promise((resolve) => setTimeout(resolve, 200));
  }
  assert.deepEqual((await server.call("get_result", { result_id })).rows, [[1]]);
});

test("verify notices an edit to a report file's text", async (t) => {
  const sandbox = new Sandbox(t, { "sales.csv": SALES });
  const server = await sandbox.serve();
  const { result_id } = await server.query("SELECT revenue FROM sales WHERE region = 'US'");
  const { path } = await server.call("generate_report", {
    title: "Sales",
    content_markdown: `Revenue was {{value:${result_id} revenue}}.`,
  });
  const html = fs.readFileSync(path, "utf8");
  const verify = (text: string) => {
    sandbox.write({ "sent.html": text }, sandbox.work);
    const { status, stdout } = sandbox.run(["verify", `${sandbox.work}/sent.html`]);
    return [status, /was edited/.test(stdout)];
  };
  assert.deepEqual(verify(html.replaceAll("\n", "\r\n")), [0, false]);
  assert.deepEqual(verify(html.replace(">349.6<", ">949.6<")), [1, true]);
});
