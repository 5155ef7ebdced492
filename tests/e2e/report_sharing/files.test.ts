// A report as HTML, as a PDF and as a workbook, and the disk that reports take.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { test } from "node:test";
import { pathToFileURL } from "node:url";
import { launch, openFile } from "../support/browser.ts";
import { range } from "../support/data.ts";
import { HttpServer, TOKEN } from "../support/http.ts";
import { REPOSITORY, Sandbox } from "../support/sandbox.ts";
import { readWorkbook, valuesOf } from "../support/workbooks.ts";
import { MARCH, MODEL, RANKED, SALES, write } from "./setup.ts";

const LINES = `SELECT * FROM values('item String, day Date, amount Decimal(20, 2), margin Float64, n Int32',
  ('=1+1', '2025-03-04', 1200.5, 0.25, 3), ('007', '2025-03-05', -80, 0.125, 4))`;

test("a report is exported", async (t) => {
  const box = new Sandbox(t, SALES);
  const server = await HttpServer.start(box, { ASSAY_TOKEN: TOKEN, ASSAY_GATES: "off" });
  const caller = server.as();
  const ranked = (await caller.query(RANKED, MARCH)).result_id;
  const lines = (await caller.query(LINES)).result_id;
  const title = "Revenue: by region/shop [all of them], ranked";
  const { chart_id } = await caller.call("generate_chart", {
    result_id: ranked,
    chart_type: "bar",
    title,
  });
  const { report_id, path: page } = await write(
    caller,
    `North's revenue was 1,900.

{{chart:${chart_id}}}

{{table:${lines} title="${title}" amount.format=$0.00 amount.total=sum margin.format=0.0% n.title="=2+2"}}`,
    { title: "March close" },
  );
  const exported = (format: string, more = {}) =>
    caller.call("export_report", { report_id, format, ...more });
  const files: any[] = [];

  await t.test("as HTML by default", async () => {
    const html = await caller.call("export_report", { report_id });
    assert.deepEqual([html.path, html.format, html.bytes], [page, "html", fs.statSync(page).size]);
    assert.match((await caller.failure("export_report", { format: "docx" })).hint, /pdf, xlsx/);
  });

  await t.test("as a PDF, with its charts and its marks", async () => {
    const pdf = await exported("pdf");
    files.push(pdf);
    assert.match(path.basename(pdf.path), /^March_close_rep_\w+\.pdf$/);
    const text = execFileSync("pdftotext", ["-layout", pdf.path, "-"], { encoding: "utf8" });
    // Only the chart has the word South.
    assert.match(text, /South/);
    assert.match(text, /1,900\s*✕/);
    assert.match(text, /MARKED CLAIMS.*“1,900” in “North.s revenue was 1,900/s);
    assert.match(text, /=1\+1 .*\$1,200\.50/);
    assert.match(text, /1 ?\/ ?[12]\s*\f/);
    assert.doesNotMatch(text, /Dark theme/);
    const info = (file: string) => execFileSync("pdfinfo", [file], { encoding: "utf8" });
    assert.match(info(pdf.path), /Title: +March close\n.*\(A4\)/s);
    assert.match(info((await exported("pdf", { paper: "letter" })).path), /\(letter\)/);
    assert.equal((await server.fetch(pdf.url)).headers["content-type"], "application/pdf");
  });

  await t.test("as a workbook, with a typed sheet for each table and chart", async () => {
    const xlsx = await exported("xlsx");
    files.push(xlsx);
    const book = readWorkbook(xlsx.path);
    assert.deepEqual(Object.keys(book), [
      "Report",
      "Revenue  by region shop  all of",
      "Revenue  by region shop  al (2)",
    ]);
    const [about, table, chart] = Object.values(book);
    assert.match(JSON.stringify(valuesOf(about)), /March close.*“1,900”/);
    assert.deepEqual(table[0].at(-1)?.slice(0, 2), ["s", "=2+2"]);
    assert.deepEqual(table[1].slice(0, 4), [
      ["s", "=1+1", "General"],
      ["d", "2025-03-04T00:00:00", "yyyy-mm-dd"],
      ["n", 1200.5, '"$"#,##0.00'],
      ["n", 0.25, "#,##0.0%"],
    ]);
    assert.deepEqual(table[2][0].slice(0, 2), ["s", "007"]);
    assert.deepEqual(valuesOf(table)[3], ["Total", null, 1120.5, null, null]);
    assert.deepEqual(valuesOf(chart).slice(0, 7), [
      ["region", "revenue"],
      ["North", 1200],
      ["South", 800],
      [null, null],
      ["Title", title],
      ["SQL", RANKED],
      ["Parameter", 'month = "2025-03-01"'],
    ]);
    assert.match((await server.fetch(xlsx.url)).headers["content-type"], /spreadsheetml/);
  });

  await t.test("and its files are deleted with it", async () => {
    await caller.call("delete_report", { report_id });
    for (const file of [page, ...files.map((each) => each.path)]) assert.ok(!fs.existsSync(file));
    assert.deepEqual((await caller.call("list_exports")).exports, []);
  });
});

test("a chart's sheet has the model's titles and units", async (t) => {
  const box = new Sandbox(t, SALES);
  box.write({ "models/sales.yml": MODEL }, box.work);
  const server = await box.serve({ ASSAY_MODELS: "models" });
  const { chart_id, result_id } = await server.call("quick_metric_chart", {
    metrics: ["sales.revenue"],
    dimensions: ["sales.region"],
    order_by: ["sales.region"],
    chart_type: "bar",
    title: "Regions",
  });
  await write(server, `{{chart:${chart_id}}}`);
  const sheet = async () =>
    readWorkbook((await server.call("export_report", { format: "xlsx" })).path).Regions;
  const [titles, north] = await sheet();
  assert.deepEqual([titles[1][1], north[1]], ["Net sales", ["n", 1900, '"€"#,##0.00']]);
  await server.call("delete_result", { result_id });
  assert.deepEqual(valuesOf(await sheet())[1], ["North", 1900]);
});

test("without Chromium, a PDF is refused and the rest works", async (t) => {
  const server = await new Sandbox(t).serve({ ASSAY_CHROMIUM: "/nowhere/chromium" });
  await write(server, "Nothing to say.");
  const { code, message, hint } = await server.failure("export_report", { format: "pdf" });
  assert.match(`${code} ${message} ${hint}`, /^UNAVAILABLE .*PDFs need Chromium.*ASSAY_CHROMIUM/);
  await server.call("export_report", { format: "xlsx" });
});

test("older reports share one copy of the script, and are whole again on request", async (t) => {
  const box = new Sandbox(t, SALES);
  const env = { ASSAY_WHOLE_REPORT_FILES: "2", ASSAY_GATES: "off" };
  const [browser, server] = await Promise.all([launch(), box.serve(env)]);
  t.after(() => browser.close());
  const { chart_id } = await server.call("generate_chart", {
    sql: RANKED,
    ...MARCH,
    chart_type: "bar",
  });
  const make = () => write(server, `{{chart:${chart_id}}}`);
  const sent = await make();
  await server.call("export_report", { report_id: sent.report_id });
  const old = await make();
  const whole = fs.readFileSync(old.path, "utf8");
  const later = [];
  while (later.length < 10) later.push(await make());
  const areWhole = (reports: any[]) =>
    reports.map((report) => fs.statSync(report.path).size > 20_000);
  assert.deepEqual(areWhole([sent, old, ...later]), [
    true,
    ...range(9).map(() => false),
    true,
    true,
  ]);
  const folder = path.dirname(old.path);
  assert.equal(fs.readdirSync(folder).filter((name) => name.endsWith(".js")).length, 1);
  assert.equal(box.run(["verify", old.path]).status, 0);

  const shown = async (file: string) => {
    const page = await browser.newPage();
    await page.goto(pathToFileURL(file).href);
    return [await page.locator(".plot svg").count(), await page.locator("#detached").isVisible()];
  };
  const copy = path.join(box.work, "copy.html");
  fs.copyFileSync(old.path, copy);
  assert.deepEqual(await shown(old.path), [1, false]);
  assert.deepEqual(await shown(copy), [0, true]);

  const elsewhere = { ...env, ASSAY_HOME: path.join(box.root, "restored") };
  assert.equal(box.run(["backup", "all"]).status, 0);
  assert.equal(box.run(["restore", "all"], { env: elsewhere }).status, 0);
  assert.deepEqual(await shown(old.path.replace(box.home, elsewhere.ASSAY_HOME)), [1, false]);

  for (const each of [server, await box.serve(elsewhere)]) {
    const opened = await each.call("open_report", { report_id: old.report_id });
    assert.equal(fs.readFileSync(opened.path, "utf8"), whole);
  }
  fs.copyFileSync(old.path, copy);
  assert.match((await (await openFile(t, browser, copy)).textContent(".plot svg")) ?? "", /South/);
  await server.call("delete_report", { report_id: later[0].report_id });
  assert.deepEqual([fs.existsSync(later[0].path), await shown(later[1].path)], [false, [1, false]]);
});

test("a report of store format 6 is exported, and says why it cannot be rerun", async (t) => {
  const box = new Sandbox(t);
  const fixture = path.join(REPOSITORY, "tests/formats/6.tar.gz");
  execFileSync("tar", ["-xzf", fixture, "--no-same-owner", "-C", box.root]);
  const { token, report_id } = JSON.parse(fs.readFileSync(`${box.root}/kept.json`, "utf8"));
  const caller = (await HttpServer.start(box)).as(token);
  const book = readWorkbook(
    (await caller.call("export_report", { report_id, format: "xlsx" })).path,
  );
  assert.match(JSON.stringify(valuesOf(book["Chart 1"])), /cake.*SELECT item/);
  const { message } = await caller.failure("rerun_report", { report_id });
  assert.match(message, /earlier version of assay, which did not keep its Markdown/);
});

test("a sheet shows small numbers, a chart's format and a waterfall's total", async (t) => {
  const server = await new Sandbox(t).serve({ ASSAY_GATES: "off" });
  const { result_id } = await server.query(
    "SELECT * FROM values('k String, a Float64, b Float64, v Int32', ('x', 0.4, 0.004, 7), ('y', 2, 1, -2))",
  );
  const { chart_id } = await server.call("generate_chart", {
    result_id,
    chart_type: "waterfall",
    x_field: "k",
    y_field: "v",
    y_format: "$0",
    title: "Bridge",
  });
  await write(
    server,
    `{{table:${result_id} title=Small a.format=compact b.format=number}}\n\n{{chart:${chart_id}}}`,
  );
  const book = readWorkbook((await server.call("export_report", { format: "xlsx" })).path);
  assert.deepEqual([book.Small[1][1][2], book.Small[1][2][2]], ["#,##0.0", "#,##0.000"]);
  assert.deepEqual(book.Bridge[1][3], ["n", 7, '"$"#,##0']);
  assert.deepEqual(valuesOf(book.Bridge)[3], ["Total", null, null, 5]);
});
