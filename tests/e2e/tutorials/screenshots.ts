// Writes the pictures in docs/images, from the real program on demo and test data. README.md has the command.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { after, test, type TestContext } from "node:test";
import type { Page } from "playwright-core";
import { launch, openFile, signIn } from "../support/browser.ts";
import { account, startChain } from "../support/chain.ts";
import { Project } from "../support/dbt.ts";
import { examplesOf, runExamples } from "../support/examples.ts";
import { HttpServer, TOKEN } from "../support/http.ts";
import { readPage } from "../support/markdown.ts";
import { type Environment, PROGRAM, REPOSITORY, Sandbox } from "../support/sandbox.ts";

const browser = await launch();
after(() => browser.close());

/** Waits for `selector`, and then for the charts' animations to end. */
async function save(page: Page, name: string, selector: string, height = 680) {
  await page.setViewportSize({ width: 1100, height });
  await page.locator(selector).first().waitFor();
  await page.waitForTimeout(3000);
  assert.doesNotMatch(
    await page.locator("body").innerText(),
    /assay-test-/,
    "The page shows a local path.",
  );
  const compact = execFileSync("pngquant", ["--nofs", "--speed=1", "--strip", "96", "-"], {
    input: await page.screenshot(),
  });
  fs.writeFileSync(path.join(REPOSITORY, `docs/images/${name}.png`), compact);
}

/** A server, and a function that calls a tool which opens an app and follows its link. */
async function serveApps(t: TestContext, box: Sandbox, env: Environment) {
  const caller = (await HttpServer.start(box, { ASSAY_TOKEN: TOKEN, ...env })).as();
  const open = async (tool: string, args = {}) =>
    signIn(t, browser, (await caller.call(tool, args)).url, TOKEN);
  return { caller, open };
}

const PANELS = `
  panel("total", "SELECT count() AS value FROM flights", number);
  panel("largest", "SELECT uniqExact(origin) AS value FROM flights", number);
  panel("split", "SELECT origin AS label, count() AS value FROM flights GROUP BY label ORDER BY value DESC LIMIT 12", chart("bar"));
`;

test("the demo's report", async (t) => {
  const box = new Sandbox(t);
  const report = box
    .run(["demo"], { env: { ASSAY_DATA: undefined } })
    .stdout.match(/\/\S+\.html/)[0];
  await save(await openFile(t, browser, report), "report", ".plot svg", 970);
});

test("the first tutorial's report", async (t) => {
  const tutorial = "docs/tutorials/files-to-report.md";
  const home = await runExamples(t, tutorial, examplesOf(readPage(tutorial)));
  const report = JSON.parse(
    fs.readFileSync(path.join(home, "assay-tutorial/files/report.json"), "utf8"),
  );
  const page = await openFile(t, browser, report.path);
  await page.setViewportSize({ width: 1100, height: 680 });
  await page.getByText("$6,345").click();
  await save(page, "tutorial-report", ".plot svg");
});

test("the apps, on the demo's flights", async (t) => {
  const { caller, open } = await serveApps(t, new Sandbox(t), {
    ASSAY_DATA: path.join(path.dirname(PROGRAM), "demo"),
    ASSAY_MODELS: path.join(REPOSITORY, "examples/flights"),
  });
  for (const [title, chart_type, sql] of [
    [
      "Delays through the day",
      "line",
      "SELECT toHour(date) AS hour, round(avg(delay), 1) AS mean_delay FROM flights WHERE hour > 4 GROUP BY hour ORDER BY hour",
    ],
    [
      "Where flights leave from",
      "bar",
      "SELECT origin, count() AS flights FROM flights GROUP BY origin ORDER BY flights DESC LIMIT 8",
    ],
  ]) {
    const { chart_id } = await caller.call("generate_chart", { title, chart_type, sql });
    await caller.call("generate_report", { title, content_markdown: `{{chart:${chart_id}}}` });
  }
  const html = (await caller.call("dashboard_template")).template_html
    .replace(/(\n {2}panel\(.*)+\n/, PANELS)
    .replace(">Total<", ">Flights<")
    .replace(">Largest<", ">Airports<")
    .replace(">By label<", ">Busiest airports<");
  const { slug } = await caller.call("publish_dashboard", { name: "Departures", html });
  await save(await open("open_dashboard", { slug }), "dashboard", "iframe", 720);
  await save(await open("open_hub"), "hub", ".thumbnail img", 820);
  const studio = await open("open_report_studio");
  await studio.getByRole("link", { name: /Where flights/ }).click();
  await save(studio, "report-studio", ".preview .plot svg", 730);
  await save(await open("open_data_catalog", { entity: "flights" }), "data-catalog", "tbody tr");
  const question = {
    metrics: ["flights.mean_delay"],
    dimensions: ["flights.departed_at__week", "flights.haul"],
  };
  await save(await open("open_metric_lab_from_metrics", question), "metric-lab", ".plot svg");
});

test("the lineage of a dbt model", async (t) => {
  const box = new Project(t);
  const { open } = await serveApps(t, box, { ASSAY_DBT_MANIFEST: box.target });
  await save(
    await open("open_model_lineage", { seed_model: "stg_orders", depth: 2 }),
    "model-lineage",
    ".node",
  );
});

test("a contract on a local chain", async (t) => {
  const chain = await startChain([], t);
  const address = await chain.deploy("Token");
  await chain.ask("anvil_setBlockTimestampInterval", 86_400);
  for (const amount of [1500n, 400n, 2200n, 900n, 3000n])
    await chain.write(address, "Token", "mint", [account(1), amount]);
  const { box, env } = chain.prepare(t);
  const page = await (await serveApps(t, box, env)).open("open_contract_explorer", { address });
  await page.getByRole("button", { name: "balanceOf(address)", exact: true }).click();
  await page.getByLabel("address", { exact: true }).fill(account(1));
  await page.keyboard.press("Enter");
  await page.getByLabel("History", { exact: true }).selectOption("all");
  await save(page, "contract-explorer", ".plot svg", 1020);
});
