// The tab scaffolder, on a metrics dashboard's project.
import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { test, type TestContext } from "node:test";
import { Sandbox } from "../support/sandbox.ts";

const TABS = `# Sales tabs
tabs:
  - name: Overview # first
    order: 1
    metrics: []

  # About costs
  - name: Costs
    order: 5 # after the rest
    # an inner remark
    note: "not # one"
footer: kept # the end
`;
const SQL = "SELECT '`${process.exit()}\\\\' AS `a b` FROM api_sales_daily";
const QUERY = {
  id: "sales",
  name: 'It\'s "sales"',
  query: SQL,
  chart_type: "line",
  x_field: "day",
  stacked: false,
  is_time_series: true,
  extra_properties: { "a: 1, b": [1] },
};
const blueprint = (name: string, order: number, more = {}) => ({
  blueprint_json: JSON.stringify({
    dashboard_id: "SALES",
    tab: {
      name,
      order,
      time_ranges: true,
      metrics: [{ id: "sales", grid_row: "1", grid_column: "1 / span 12" }],
    },
    queries: [QUERY],
    ...more,
  }),
});

async function project(t: TestContext, tabs = TABS) {
  const box = new Sandbox(t, {
    "api_sales_daily.csv": "day,value\n2025-01-01,3\n",
    "raw.csv": "a\n1\n",
  });
  box.write(
    {
      "site/public/dashboard.yml":
        "Sales:\n  source: /boards/sales.yml\nOut:\n  source: ../../outside.yml\n",
      "site/public/boards/sales.yml": tabs,
      "outside.yml": "tabs:\n",
    },
    box.work,
  );
  const at = (file: string) => path.join(box.work, "site", file);
  const server = await box.serve({
    DASHBOARD_BUILDER_ENABLED: "true",
    METRICS_DASHBOARD_PATH: at(""),
  });
  return { server, at, tabs: () => fs.readFileSync(at("public/boards/sales.yml"), "utf8") };
}

test("a tab goes in by its order, with its SQL as text and every comment kept", async (t) => {
  const { server, at, tabs } = await project(t);
  assert.deepEqual(
    (await server.call("discover_dashboard_metrics")).models.map((each) => [
      each.name,
      each.suggested_chart,
    ]),
    [["api_sales_daily", "line"]],
  );
  assert.deepEqual(
    (
      await server.call("scaffold_dashboard_tab", blueprint("New: #1", 3, { dry_run: true }))
    ).actions.map((each) => each.action),
    ["create", "update"],
  );
  assert.deepEqual([tabs(), fs.existsSync(at("src"))], [TABS, false]);
  await server.call("scaffold_dashboard_tab", blueprint("New: #1", 3));
  const item = (name: string, order: number) =>
    `  - name: "${name}"\n    order: ${order}\n    timeRanges: true\n    metrics:\n      - id: "sales"\n        gridRow: "1"\n        gridColumn: "1 / span 12"\n        minHeight: "450px"\n`;
  const added = TABS.replace("[]\n", `[]\n${item("New: #1", 3)}`);
  assert.equal(tabs(), added);
  const { default: metric } = await import(
    `data:text/javascript,${encodeURIComponent(fs.readFileSync(at("src/queries/sales.js"), "utf8"))}`
  );
  assert.deepEqual(metric, {
    id: "sales",
    name: QUERY.name,
    chartType: "line",
    xField: "day",
    isTimeSeries: true,
    "a: 1, b": [1],
    query: SQL,
  });
  assert.deepEqual(
    [(await server.call("scaffold_dashboard_tab", blueprint("New: #1", 3))).changed, tabs()],
    [false, added],
  );
  await server.call("scaffold_dashboard_tab", blueprint("costs", 5));
  assert.equal(
    tabs(),
    added.replace(
      / {2}- name: Costs[^]*one"\n/,
      `  # after the rest\n  # an inner remark\n${item("costs", 5)}`,
    ),
  );
});

test("a hand-written query is kept unless overwrite is set, and one that cannot run is warned of", async (t) => {
  const { server, at } = await project(t);
  fs.mkdirSync(at("src/queries"), { recursive: true });
  fs.writeFileSync(at("src/queries/sales.js"), "mine");
  assert.match(
    (await server.failure("scaffold_dashboard_tab", blueprint("New", 3))).message,
    /did not write/,
  );
  assert.equal(fs.readFileSync(at("src/queries/sales.js"), "utf8"), "mine");
  const { warnings } = await server.call(
    "scaffold_dashboard_tab",
    blueprint("New", 3, {
      overwrite: true,
      queries: [{ ...QUERY, query: "SELECT nope FROM raw" }],
    }),
  );
  assert.match(warnings[0], /sales does not run now/);
});

test("files as people save them are edited in their own style", async (t) => {
  for (const text of [
    "",
    "title: a",
    "tabs: [] # none\n",
    "\ufefftabs:\r\n- name: A\r\n  order: 9\r\n",
    "tabs:\n    -\n      name: A\n      order: 0",
  ]) {
    const { server, tabs } = await project(t, text);
    await server.call("scaffold_dashboard_tab", blueprint("New", 3));
    assert.equal((await server.call("scaffold_dashboard_tab", blueprint("New", 3))).changed, false);
    for (const line of text.split(/(?<=\n)/))
      assert.ok(tabs().includes(line.replace("[] ", "")), tabs());
    assert.equal(/(?<!\r)\n/.test(tabs()), !text.includes("\r"));
  }
});

test("nothing is written when any check fails, or outside the folder", async (t) => {
  const { server, at, tabs } = await project(t);
  for (const [more, expected] of [
    [{ dashboard_id: "Sale" }, /no dashboard Sale/],
    [{ dashboard_id: "Out" }, /leads out of/],
    [{ queries: [QUERY, { ...QUERY, id: "wipe", query: "DROP TABLE raw" }] }, /^wipe: /],
    [{ queries: [{ ...QUERY, id: "../../x" }] }, /lower-case letters/],
    [{ queries: [{ ...QUERY, extra_properties: { query: "x" } }] }, /cannot set query/],
    [
      {
        tab: {
          name: "a",
          order: 1,
          metrics: [{ id: "sales", grid_row: "1", grid_column: "7 / span 7" }],
        },
      },
      /12 columns/,
    ],
  ] as const)
    assert.match(
      (await server.failure("scaffold_dashboard_tab", blueprint("New", 3, more))).message,
      expected,
    );
  assert.equal(fs.existsSync(at("src")), false);
  fs.symlinkSync(at(".."), at("src"));
  assert.equal(
    (await server.failure("scaffold_dashboard_tab", blueprint("New", 3))).code,
    "NOT_ALLOWED",
  );
  assert.equal(tabs(), TABS);
});
