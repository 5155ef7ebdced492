// Reports made through the tools, as their readers see them in Chromium.
import assert from "node:assert/strict";
import { test } from "node:test";
import type { Page } from "playwright-core";
import { download, launch, openApp, openFile } from "../support/browser.ts";
import { serve } from "../support/sandbox.ts";

const TOTALS =
  "SELECT carrier, sum(delay) AS minutes FROM flights GROUP BY carrier ORDER BY minutes DESC";
const DAILY = "SELECT day, sum(delay) AS minutes FROM flights GROUP BY day ORDER BY day";
const ROUTES =
  "SELECT carrier, origin, sum(delay) AS minutes FROM flights GROUP BY carrier, origin";
const ONE = "SELECT sum(delay) AS minutes FROM flights";
const BY_CARRIER = { sql: TOTALS, x_field: "carrier", y_field: "minutes" };
const BY_DAY = { sql: DAILY, x_field: "day", y_field: "minutes" };
const BY_ROUTE = { sql: ROUTES, x_field: "carrier", y_field: "origin" };

/** Each type's arguments, and some text that only a drawn chart shows. */
const CHARTS: Record<string, [object, string]> = {
  line: [BY_DAY, "Jan"],
  area: [BY_DAY, "Jan"],
  bar: [BY_CARRIER, "Alaska"],
  pie: [BY_CARRIER, "Alaska"],
  treemap: [BY_CARRIER, "Alaska"],
  funnel: [BY_CARRIER, "Alaska"],
  scatter: [
    { sql: "SELECT miles, delay FROM flights", x_field: "miles", y_field: "delay" },
    "miles",
  ],
  heatmap: [BY_ROUTE, "SEA"],
  calendar: [BY_DAY, "2024"],
  gauge: [{ sql: ONE, y_field: "minutes" }, "4,321"],
  sankey: [BY_ROUTE, "SEA"],
  graph: [BY_ROUTE, "SEA"],
  numberDisplay: [{ sql: ONE, y_field: "minutes" }, "4,321"],
};
const FLIGHTS = `day,carrier,origin,miles,delay
2024-01-01,Alaska,SEA,950,1200
2024-01-02,Alaska,ORD,1720,1147
2024-01-03,Delta,SEA,2180,1358
2024-01-04,United,ORD,730,616
`;
const PHONE = { viewport: { width: 390, height: 800 } };
const POINTS = ["Delays cluster", "Carriers differ", "Airports differ"];

const overflow = (page: Page) =>
  page.evaluate(() => document.documentElement.scrollWidth - document.documentElement.clientWidth);

test("report pages", async (t) => {
  const [browser, server] = await Promise.all([launch(), serve(t, { "flights.csv": FLIGHTS })]);
  t.after(() => browser.close());
  const chart = async (chart_type: string, args: object) =>
    (await server.call("generate_chart", { chart_type, title: `Delay as ${chart_type}`, ...args }))
      .chart_id;
  const report = async (content_markdown: string, title = "Delays") =>
    (await server.call("generate_report", { title, content_markdown })).path;

  const ids: Record<string, string> = {};
  for (const [type, [args]] of Object.entries(CHARTS)) ids[type] = await chart(type, args);
  const everyChart = Object.values(ids)
    .map((id) => `{{chart:${id}}}`)
    .join("\n");
  const dashboard = await report(`{{grid:2}}\n${everyChart}\n{{/grid}}`);

  await t.test("every chart type is drawn, in both themes and at phone width", async (t) => {
    // West of UTC, where a date read as local time would fall on the day before.
    const page = await openFile(t, browser, dashboard, { timezoneId: "America/Los_Angeles" });
    for (const [type, [, text]] of Object.entries(CHARTS)) {
      const drawn = page.locator(`[data-chart="${ids[type]}"] :is(.plot svg, .value)`);
      assert.ok((await drawn.textContent())?.includes(text), type);
    }
    assert.doesNotMatch(await page.locator("main").innerText(), /Dec|NaN|undefined/);

    const bars = page.locator(`[data-chart="${ids.bar}"] svg`);
    const light = await bars.innerHTML();
    await page.getByRole("button", { name: "Dark theme" }).click();
    assert.equal(await page.locator("html").getAttribute("data-theme"), "dark");
    assert.notEqual(await bars.innerHTML(), light);

    await page.setViewportSize(PHONE.viewport);
    await page.waitForFunction(() =>
      [...document.querySelectorAll(".plot svg")].every((svg) => svg.clientWidth < 390),
    );
    assert.equal(await overflow(page), 0);
  });

  await t.test("an essay is laid out, and fits a phone", async (t) => {
    const { path } = await server.call("generate_research_report", {
      title: "Where delay comes from",
      deck: "A look at the carriers.",
      key_takeaways: POINTS,
      footnotes: [{ id: "a", text: "Departures only." }],
      content_markdown: [
        "## Carriers\n\nSome are later than others.[^a]",
        `{{figure:${ids.bar} caption="By carrier" source="Flights"}}`,
        "{{pullquote}}\nDelay compounds.\n{{/pullquote}}",
        "{{callout kind=warning}}\nA small sample.\n{{/callout}}",
        `| ${"Heading | ".repeat(12)}\n|${"---|".repeat(12)}\n| ${"cell | ".repeat(12)}`,
        `https://example.com/${"long".repeat(40)}`,
      ].join("\n\n"),
    });
    const page = await openFile(t, browser, path, { ...PHONE, colorScheme: "dark" });
    for (const part of [".takeaways", ".plot svg", ".pullquote", ".callout", ".table", "#note-1"]) {
      assert.ok(await page.locator(`.research ${part}`).isVisible(), part);
    }
    assert.equal(await page.locator("html").getAttribute("data-theme"), "dark");
    assert.equal(await overflow(page), 0);
  });

  await t.test("a story's stage follows its steps, and shows everything on a phone", async (t) => {
    const { path } = await server.call("generate_case_study_report", {
      title: "A bad week",
      deck: "How delay built up.",
      key_points: POINTS,
      content_markdown: [
        `{{scene chart=${ids.line} side=left}}`,
        `{{step chart=${ids.line}}}\nIt began early.\n{{/step}}`,
        `{{step chart=${ids.bar} state=Delta}}\nOne carrier stood out.\n{{/step}}`,
        "{{/scene}}",
        "And then it passed.\n\n".repeat(10),
      ].join("\n"),
    });
    const page = await openFile(t, browser, path);
    const [line, bar] = [ids.line, ids.bar].map((id) =>
      page.locator(`.story .stage [data-chart="${id}"]`),
    );
    assert.deepEqual([await line.isVisible(), await bar.isVisible()], [true, false]);
    await page
      .locator(".step")
      .last()
      .evaluate((step) => step.scrollIntoView({ block: "center" }));
    await bar.waitFor();
    assert.equal(await line.isVisible(), false);
    assert.equal(await bar.locator('path[fill-opacity="0.2"]').count(), 2);

    await page.setViewportSize(PHONE.viewport);
    await line.waitFor();
    assert.ok(await bar.isVisible());
    assert.equal(await overflow(page), 0);
  });

  await t.test("each kind of figure opens its receipt", async (t) => {
    const { result_id } = await server.query(TOTALS);
    const cell = (row: number) => `{{value:${result_id} minutes row=${row}}}`;
    const claim = {
      label: "Lead",
      value: 1978,
      formula: "2 * (a - b)",
      components: { a: cell(1), b: cell(2) },
    };
    await server.call("verify_numbers", { claims_json: JSON.stringify([claim]) });
    const prose = `Alaska lost ${cell(1)} minutes, Delta 1,358. Both ways, that makes 1,978.\n\nThe lounge budget is 98,765.4.`;
    const page = await openFile(t, browser, await report(prose));
    const dialog = page.getByRole("dialog");

    await page.locator("button.cited").click();
    assert.equal(await dialog.locator("mark").textContent(), "2347");
    assert.deepEqual(await dialog.locator("td").allTextContents(), ["Alaska", "2347"]);
    assert.equal(await dialog.locator("pre").textContent(), TOTALS);
    assert.match(await dialog.locator(".facts").innerText(), /Run at\s+\d.*\s+Source\s+local/);
    await page.keyboard.press("Escape");
    await page.locator("button.cited:focus").waitFor();

    await page.keyboard.press("Tab");
    await page.keyboard.press("Enter");
    assert.match(await dialog.innerText(), /weaker than cited/);
    assert.equal(await dialog.locator("mark").textContent(), "1358");
    await dialog.getByRole("button", { name: "Close" }).click();

    await page.locator("button.verified").click();
    assert.match(await dialog.innerText(), /Lead\s+Formula\s+2 \* \(a - b\).*\s+Computed\s+1,?978/);
    await page.keyboard.press("Escape");

    await page.locator("button.unverified").click();
    assert.match(await dialog.innerText(), /98,765\.4[^]*no result/);
  });

  await t.test("closing a receipt gives the focus back once, and at once", async (t) => {
    const { result_id } = await server.query(TOTALS);
    const prose = `Alaska lost {{value:${result_id} minutes row=1}} minutes, Delta 1,358.`;
    const page = await openFile(t, browser, await report(prose));
    // A scripted click does not move the focus, as a real one does not in every browser.
    await page.locator("button.cited").dispatchEvent("click");
    // The event "close" comes later than the closing, and a reader may have moved on by then.
    const focused = await page.getByRole("dialog").evaluate(async (dialog: HTMLDialogElement) => {
      const announced = new Promise((resolve) => dialog.addEventListener("close", resolve));
      dialog.close();
      const first = document.activeElement.textContent;
      document.querySelector<HTMLElement>("button.matched").focus();
      await announced;
      return [first, document.activeElement.textContent];
    });
    assert.deepEqual(focused, ["2,347", "1,358"]);
  });

  await t.test("a chart gives its data, its SQL and a CSV that is safe to open", async (t) => {
    const sql =
      "SELECT name, toDecimal64(amount, 2) AS amount FROM values('name String, amount String', " +
      `('=1+1', '-1.25'), ('a,"b"', '2'), ('-x', '3'), ('@y', '4'))`;
    const id = await chart("bar", {
      sql,
      x_field: "name",
      y_field: "amount",
      title: "Net / gross",
    });
    const page = await openFile(t, browser, await report(`{{chart:${id}}}`));
    const press = (name: string) => page.getByRole("button", { name, exact: true }).click();

    await press("Data");
    assert.deepEqual(await page.locator("dialog tbody tr:first-child td").allTextContents(), [
      "=1+1",
      "-1.25",
    ]);
    await press("Close");
    await press("SQL");
    assert.equal(await page.locator("dialog[open] pre").textContent(), sql);
    await press("Close");
    assert.deepEqual(await download(page, () => press("CSV")), {
      name: "net-gross.csv",
      text: `\uFEFFname,amount\r\n'=1+1,-1.25\r\n"a,""b""",2\r\n'-x,3\r\n'@y,4\r\n`,
    });
  });

  await t.test("a gap stays a gap, and a point between two gaps shows", async (t) => {
    const sql = "SELECT number AS x, if(x IN (9, 11), NULL, x) AS y FROM numbers(20)";
    const id = await chart("line", { sql, x_field: "x", y_field: "y" });
    const page = await openFile(t, browser, await report(`{{chart:${id}}}`));
    const line = await page.locator('.plot path[stroke="#0072b2"][fill="none"]').getAttribute("d");
    assert.equal(line?.match(/M/g)?.length, 3);
    const dots = await page
      .locator('.plot path[fill="#0072b2"]')
      .evaluateAll((all) => all.filter((dot) => dot.getBoundingClientRect().width > 3).length);
    assert.equal(dots, 1);
  });

  await t.test("markup in titles, column names and cells stays text", async (t) => {
    const markup = "</script><img src=x onerror=alert()>";
    const sql = `SELECT arrayJoin(['${markup}', '{a|b}']) AS "<i>name</i>", 7 AS "<u>{c}</u>"`;
    const args = { sql, x_field: "<i>name</i>", y_field: "<u>{c}</u>", title: markup };
    const [bar, pie] = [await chart("bar", args), await chart("pie", args)];
    const prose = `{{chart:${bar}}}\n\n{{chart:${pie}}}\n\nSee ${markup} and [this](javascript:alert()).`;
    const page = await openFile(t, browser, await report(prose, markup));
    const injected = () => page.locator('img, i, u, a[href^="javascript"]').count();

    assert.equal(await page.title(), markup);
    assert.equal(await page.locator("h1").textContent(), markup);
    assert.deepEqual(await page.locator("figcaption").allTextContents(), [markup, markup]);
    const plots = await page.locator(".plot svg").allTextContents();
    assert.deepEqual(
      plots.map((text) => text.includes("{a|b}")),
      [true, true],
    );
    await page.locator('.plot path[fill="#0072b2"]').first().hover();
    assert.equal(await page.locator(".tip").textContent(), `${markup}<u>{c}</u>7`);
    await page.getByRole("button", { name: "Data" }).first().click();
    assert.deepEqual(await page.locator("dialog th").allTextContents(), [
      "<i>name</i>",
      "<u>{c}</u>",
    ]);
    assert.equal(await page.locator("dialog td").first().textContent(), markup);
    assert.equal(await injected(), 0);
  });

  const toolResult = (name: string, args: object) =>
    server.result("tools/call", { name, arguments: args });

  await t.test("the MCP App shows a report, and asks its host for the rest", async (t) => {
    // Large enough to come in several pieces.
    const sql = "SELECT number AS x, sin(x / 50) AS y FROM numbers(2000)";
    const id = await chart("line", { sql, x_field: "x", y_field: "y", max_rows: 2000 });
    const content_markdown = `{{chart:${id}}}\n\n{{chart:${ids.bar}}}\n\nDelta lost 1,358 minutes. [More](https://example.com/)`;
    const result = await toolResult("generate_report", { title: "Delays", content_markdown });
    const { page, app } = await openApp(t, browser, server, result);

    await app.locator(".plot svg").nth(1).waitFor();
    assert.equal(await app.locator("html").getAttribute("data-theme"), "dark");
    await page.evaluate("bridge.setHostContext({ theme: 'light' })");
    await app.locator('html[data-theme="light"]').waitFor();
    await page.waitForFunction("document.querySelector('iframe').height > 700");

    await app.locator("button.matched").click();
    assert.equal(await app.locator("dialog mark").textContent(), "1358");
    await app.getByRole("button", { name: "Close" }).click();
    await app.getByRole("link", { name: "More" }).click();
    await app.getByRole("button", { name: "CSV" }).last().click();
    await page.waitForFunction("asked.length === 2");
    const [link, file]: any[] = await page.evaluate("asked");
    assert.equal(link.url, "https://example.com/");
    assert.match(file.contents[0].resource.text, /^carrier,minutes\r\nAlaska,2347\r\n/);
  });

  await t.test("the MCP App shows a lone chart, and a tool's error as text", async (t) => {
    const drawn = await toolResult("generate_chart", { ...BY_CARRIER, chart_type: "bar" });
    const { page, app } = await openApp(t, browser, server, drawn);
    await app.locator(".answer .plot svg").waitFor();

    const failed = await toolResult("generate_chart", {
      ...BY_CARRIER,
      chart_type: "bar",
      y_field: "<b>",
    });
    await page.evaluate((result) => (window as any).bridge.sendToolResult(result), failed);
    assert.match(await app.getByRole("alert").innerText(), /<b>/);
  });
});
