// Charts as their readers see them in Chromium.
import assert from "node:assert/strict";
import { test } from "node:test";
import type { Locator } from "playwright-core";
import { launch, openFile } from "../support/browser.ts";
import { serve } from "../support/sandbox.ts";
import { CHARTS, LEDGER } from "./ledger.ts";

/** The box of each element in a chart's picture, in pixels from its top left corner. */
const boxes = (chart: Locator, selector: string) =>
  chart.locator(`.plot svg ${selector}`).evaluateAll((all) =>
    all.map((each) => {
      const frame = (each.closest("svg") ?? each).getBoundingClientRect();
      const { left, right, top, bottom } = each.getBoundingClientRect();
      return {
        text: each.textContent ?? "",
        left: left - frame.left,
        right: right - frame.left,
        top: top - frame.top,
        bottom: bottom - frame.top,
        isCut:
          left < frame.left - 1 ||
          right > frame.right + 1 ||
          top < frame.top - 2 ||
          bottom > frame.bottom + 2,
      };
    }),
  );
const texts = (chart: Locator) => chart.locator(".plot svg text").allTextContents();

async function assertShows(chart: Locator, ...wanted: string[]) {
  const shown = await texts(chart);
  for (const text of wanted) assert.ok(shown.includes(text), `${text} is not among ${shown}`);
}

test("charts on a page", async (t) => {
  const [browser, server] = await Promise.all([launch(), serve(t, LEDGER)]);
  t.after(() => browser.close());
  const reportOf = async (charts: object[]) => {
    const made = await server.call("generate_charts", { charts });
    assert.deepEqual(made.failures, []);
    const content_markdown = made.charts
      .map((one: any) => `{{chart:${one.chart_id}}}`)
      .join("\n\n");
    return (await server.call("generate_report", { title: "Accounts", content_markdown })).path;
  };
  const names = Object.keys(CHARTS);
  const file = await reportOf(Object.values(CHARTS));

  await t.test("values are labelled in their units, and drawn where they belong", async (t) => {
    const page = await openFile(t, browser, file);
    const chart = (name: string) => page.locator("figure.chart").nth(names.indexOf(name));
    const legend = (name: string) => chart(name).locator(".legend .entry").allTextContents();

    await assertShows(chart("stacked"), "$930k", "$630k", "$330k", "$1.89M");
    assert.deepEqual(await legend("stacked"), ["region", "North", "South", "West"]);
    await assertShows(chart("shares"), "49.2%", "33.3%", "17.5%", "100%");
    await assertShows(chart("net"), "$4.3M", "($3.6M)", "Net $692.0k");
    assert.deepEqual(await legend("combined"), [
      "profit",
      "mean margin (right axis)",
      "Goal: 25% (right axis)",
    ]);
    const zeros = (await boxes(chart("combined"), "text")).filter(({ text }) =>
      ["$0", "0%"].includes(text),
    );
    assert.deepEqual([zeros.length, zeros[0].top], [2, zeros[1].top]);

    const [target] = await boxes(chart("line"), "path[stroke-dasharray]");
    const tick = (await boxes(chart("line"), "text")).find(({ text }) => text === "$1M");
    assert.ok(tick && Math.abs(target.top - (tick.top + tick.bottom) / 2) < 2);

    await assertShows(chart("waterfall"), "€900k", "-€520k", "€380k", "-€410k", "+€95k", "€65k");
    const [revenue, gross] = await boxes(chart("waterfall"), 'path[fill="#0072b2"]');
    const [, salaries] = await boxes(chart("waterfall"), 'path[fill="#d55e00"]');
    const euros = (y: number) =>
      Math.round((900 * (revenue.bottom - y)) / (revenue.bottom - revenue.top));
    assert.deepEqual([gross.top, salaries.top, salaries.bottom].map(euros), [380, 380, -30]);

    await chart("shares").getByText("49.2%").hover();
    assert.match(
      (await chart("shares").locator(".tip").textContent()) ?? "",
      /^Q1 2024North49.2% \(\$930,000\)/,
    );
    // A total of the parts that are left would pass for the whole.
    await chart("stacked").getByRole("button", { name: "West" }).click();
    assert.ok(!(await texts(chart("stacked"))).some((text) => /\$1\.(89|56)M/.test(text)));
  });

  await t.test("under a line, the bars are labelled first", async (t) => {
    const page = await openFile(t, browser, file, { viewport: { width: 500, height: 800 } });
    const shown = await texts(page.locator("figure.chart").nth(names.indexOf("combined")));
    assert.ok(
      shown.some((text) => /^\$246(\.0)?k$/.test(text)),
      shown.join(),
    );
  });

  for (const width of [360, 700, 1200]) {
    await t.test(`no label is cut or covers another at ${width} pixels`, async (t) => {
      const page = await openFile(t, browser, file, { viewport: { width, height: 800 } });
      for (const [at, name] of names.entries()) {
        const labels = await boxes(page.locator("figure.chart").nth(at), "text");
        assert.ok(labels.length > 6, name);
        for (const a of labels) {
          assert.ok(!a.isCut && !/…|\.\.\./.test(a.text), `${name}: ${a.text} is cut`);
          const covered = labels.find(
            (b) =>
              a !== b &&
              Math.min(a.right, b.right) - Math.max(a.left, b.left) > 1 &&
              Math.min(a.bottom, b.bottom) - Math.max(a.top, b.top) > 3,
          );
          assert.equal(covered?.text, undefined, `${name}: ${a.text}`);
        }
      }
    });
  }

  await t.test("ticks follow the grain of the data, in any time zone", async (t) => {
    const hours = "toDateTime('2024-01-08 22:00:00', 'America/New_York') + number * 3600";
    const grains: [string, number, string][] = [
      ["addYears(toDate('2022-01-01'), number)", 3, "2022|2023|2024"],
      ["addYears(toDate('2022-04-01'), number)", 2, "Apr|2022|Apr|2023"],
      ["addQuarters(toDate('2023-10-01'), number)", 3, "Q4|2023|Q1|2024|Q2"],
      ["addMonths(toDate('2024-01-01'), number)", 3, "Jan|2024|Feb|Mar"],
      ["toLastDayOfMonth(addMonths(toDate('2023-12-01'), number))", 3, "Dec|2023|Jan|2024|Feb"],
      ["toDate('2024-01-22') + number * 7", 3, "22 Jan|2024|29 Jan|5 Feb"],
      ["toDate('2024-02-28') + number", 3, "28 Feb|2024|29 Feb|1 Mar"],
      ["toDate('2024-01-15') + number", 330, "Feb|2024|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec"],
      [hours, 3, "22:00|8 Jan 2024|23:00|00:00|9 Jan 2024"],
    ];
    const charts = grains.flatMap(([x, count]) =>
      ["line", "bar"].map((chart_type) => ({
        sql: `SELECT ${x} AS t, 1 + number % 2 AS y FROM numbers(${count})`,
        chart_type,
        y_format: "$",
      })),
    );
    const ticked = await reportOf(charts);
    for (const timezoneId of ["America/Los_Angeles", "Pacific/Kiritimati"]) {
      const page = await openFile(t, browser, ticked, { timezoneId });
      for (const at of charts.keys()) {
        const shown = await texts(page.locator("figure.chart").nth(at));
        const ticks = shown.filter((text) => text !== "y" && !text.startsWith("$"));
        assert.equal(ticks.join("|"), grains[Math.floor(at / 2)][2]);
      }
    }
  });

  await t.test("a number is shown in its unit", async (t) => {
    const card = (value: string, y_format?: string) => ({
      sql: `SELECT ${value} AS v FROM sales`,
      chart_type: "numberDisplay",
      y_format,
    });
    const cards = [card("sum(revenue)"), card("sum(revenue)", "$0.0a"), card("avg(margin)")];
    const page = await openFile(t, browser, await reportOf(cards));
    assert.deepEqual(await page.locator(".chart .value").allTextContents(), [
      "$9,180,000",
      "$9.2M",
      "26.5%",
    ]);
  });
});
