// Tables, derived figures and warnings, as a report's reader sees them in Chromium.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import { test } from "node:test";
import { download, launch, openFile } from "../support/browser.ts";
import { serve } from "../support/sandbox.ts";
import { dataOf } from "./page-data.ts";

const FILES = {
  "sales.csv": "region,revenue,cost\n<b>EU</b>,1200,700\nUS,30000,900\n",
  "stock.csv": "shop,units\nOslo,5\nRome,7\nTotal,12\n",
};
const SALES = "SELECT * FROM sales ORDER BY revenue";

test("tables and receipts in a page", async (t) => {
  const [browser, server] = await Promise.all([launch(), serve(t, FILES)]);
  t.after(() => browser.close());
  const { result_id: id } = await server.query(SALES);
  const write = (content_markdown: string) =>
    server.call("generate_report", { title: "Sales", content_markdown });

  await t.test("each cell and total has a receipt, and the keyboard reaches it", async (t) => {
    const { path } = await write(
      `{{table:${id} region revenue total=true revenue.title=<i>Net</i>}}`,
    );
    const page = await openFile(t, browser, path, { viewport: { width: 390, height: 800 } });
    const dialog = page.getByRole("dialog");
    assert.equal(await page.locator("main :is(b, i)").count(), 0);
    const edges = await page
      .locator("td.numeric button")
      .evaluateAll((all) => all.map((cell) => Math.round(cell.getBoundingClientRect().right)));
    assert.deepEqual(edges, [edges[0], edges[0], edges[0]]);

    await page.getByRole("button", { name: "<b>EU</b>" }).focus();
    for (const key of ["ArrowDown", "ArrowRight", "Enter"]) await page.keyboard.press(key);
    assert.deepEqual(await dialog.locator("td").allTextContents(), ["US", "30000"]);
    assert.equal(await dialog.locator("mark").textContent(), "30000");
    assert.equal(await dialog.locator("pre").textContent(), SALES);
    await page.keyboard.press("Escape");

    await page.getByRole("button", { name: "31,200" }).click();
    assert.match(await dialog.innerText(), /sum of revenue\s+2 rows\s+31200/);
    await page.keyboard.press("Escape");
    const { text } = await download(page, () => page.getByRole("button", { name: "CSV" }).click());
    assert.equal(text, "\uFEFFregion,revenue\r\n<b>EU</b>,1200\r\nUS,30000\r\n");
  });

  await t.test("a calc's receipt has its formula, its cells and each query", async (t) => {
    const { result_id: plan } = await server.query("SELECT 40000 AS target");
    const { path } = await write(
      `{{calc:${id} revenue[region=US] / ${plan}.target format=percent}}`,
    );
    const page = await openFile(t, browser, path);
    await page.getByRole("button", { name: "75.0%" }).click();
    const dialog = page.getByRole("dialog");
    assert.match(
      await dialog.innerText(),
      /Formula\s+a \/ b\s+Computed\s+0\.75[^]*a\s+revenue where region = US\s+Row 2 of 2\s+30000/,
    );
    assert.deepEqual(await dialog.locator("pre").allTextContents(), [
      SALES,
      "SELECT 40000 AS target",
    ]);
  });

  await t.test("a contradicted figure stands apart, and gives the right value", async (t) => {
    const report = await write("It was 777. It was 888.");
    const [first] = dataOf(report).figures;
    const wrong = {
      ...first,
      verdict: "contradicted",
      reason: "Not <b>so</b>.",
      expected: "1,200",
    };
    const html = fs.readFileSync(report.path, "utf8");
    fs.writeFileSync(report.path, html.replace(JSON.stringify(first), JSON.stringify(wrong)));
    const page = await openFile(t, browser, report.path);
    const colours = await page
      .locator("button.unverified")
      .evaluateAll((all) => all.map((each) => getComputedStyle(each).backgroundColor));
    assert.equal(new Set(colours).size, 2);
    await page.getByRole("button", { name: "777 (contradicted)" }).click();
    assert.match(
      await page.getByRole("dialog").innerText(),
      /contradicted[^]*Why\s+Not <b>so<\/b>\.\s+Right value\s+1,200/i,
    );
  });

  await t.test("a result's warning goes wherever its numbers go", async (t) => {
    const { result_id, warnings } = await server.query("SELECT * FROM stock");
    assert.match(warnings[0], /left out.*set_table_options/);
    const { chart_id } = await server.call("generate_chart", { result_id, chart_type: "bar" });
    const report = await write(
      `{{value:${result_id} units shop=Oslo}}\n\n{{calc:${result_id} sum(units)}}\n\n` +
        `{{value:${id} cost region=US}}\n\n{{table:${result_id}}}\n\n{{chart:${chart_id}}}`,
    );
    assert.match(report.limitations.join(), /left out/);
    const page = await openFile(t, browser, report.path);
    for (const part of ["figure.data", "figure.chart", ".limitations"])
      assert.match(await page.locator(part).innerText(), /stock\.csv.*left out/, part);
    assert.doesNotMatch(await page.locator("main").innerText(), /set_table_options/);
    assert.deepEqual(await page.locator(".warned").allTextContents(), ["5", "12"]);
    await page.locator(".warned").last().click();
    assert.match(await page.getByRole("dialog").innerText(), /left out/);
  });

  await t.test(
    "in print, a long and wide table is whole, under a header on each page",
    async (t) => {
      const wide = Array.from({ length: 14 }, (_, at) => `number + 1000000 AS c${at}`).join();
      const sql = `SELECT concat('shop', toString(number)) AS outlet, ${wide}, 7 AS finale FROM numbers(150)`;
      const { result_id } = await server.query(sql, { max_rows: 150 });
      const page = await openFile(
        t,
        browser,
        (await write(`{{table:${result_id} total=true}}`)).path,
      );
      const input = await page.pdf({ format: "A4" });
      const text = execFileSync("pdftotext", ["-layout", "-", "-"], { input, encoding: "utf8" });
      const sheets = text.split("\f").filter((sheet) => sheet.trim());
      assert.ok(sheets.length > 1);
      for (const sheet of sheets) assert.match(sheet, /Outlet.*Finale/);
      assert.equal(text.match(/shop\d+/g)?.length, 150);
      assert.equal(text.match(/Total.*1,050/g)?.length, 1);
    },
  );
});
