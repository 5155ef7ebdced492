// Against a stand-in that follows Grafana's HTTP API docs, since Grafana cannot be installed here.
import assert from "node:assert/strict";
import { test, type TestContext } from "node:test";
import { SHOP } from "../support/data.ts";
import { startGrafana } from "../support/grafana.ts";
import { serve } from "../support/sandbox.ts";
import { postgresShop } from "../support/warehouses.ts";

const postgres = await postgresShop();

async function withGrafana(t: TestContext, env = {}) {
  const { grafana, host, settings } = await startGrafana(t);
  return { grafana, host, server: await serve(t, SHOP, { ...settings, ...env }) };
}

const KPI = {
  title: "Takings",
  role: "kpi",
  data_shape: "single_value",
  sql_query: "SELECT sum(price) AS value FROM orders",
};
const TREND = {
  title: "By item",
  role: "trend",
  data_shape: "time_series_multi",
  sql_query:
    "SELECT $__timeInterval(t) AS time, item AS label FROM (SELECT now() AS t, item FROM orders) WHERE $__timeFilter(t) AND item = '${item}'",
};
const ITEM = { name: "item", type: "custom", options: "cake, tea", default: "tea" };
const board = (panels: object[], more = {}) => ({
  dashboard: { uid: "shop", title: "Shop", panels, variables: [ITEM], ...more },
});

test("publishing is idempotent, and keeps a hand edit unless forced", async (t) => {
  const { server, grafana, host } = await withGrafana(t);
  const panels = [
    TREND,
    {
      ...KPI,
      thresholds: [
        { value: 9, color: "red" },
        { value: 2, color: "yellow" },
      ],
    },
    { ...KPI, title: "Narrow", width: 6, sparkline_sql: KPI.sql_query },
  ];
  const publish = (more = {}) => server.attempt("publish_grafana_dashboard", board(panels, more));
  assert.equal(
    (await server.call("preview_grafana_dashboard", board(panels))).sketch,
    "[Takings: stat, 18/24] [Narrow: stat, 6/24]\n[By item: timeseries, 24/24]",
  );
  const first = await publish();
  assert.deepEqual(
    [first.status, first.version, first.url],
    ["created", 1, `http://${host}/g/d/shop/shop`],
  );
  const [takings, , , trend] = grafana.saved.panels;
  assert.deepEqual(
    takings.fieldConfig.defaults.thresholds.steps.map((step) => step.value),
    [null, 2, 9],
  );
  assert.deepEqual(
    [
      trend.gridPos.y,
      trend.targets[0].rawSql,
      trend.targets[0].format,
      trend.transformations[0].id,
    ],
    [7, TREND.sql_query, 1, "partitionByValues"],
  );
  assert.match(grafana.queries.at(-1).rawSql, /\$__timeFilter\(t\) AND item = 'tea'/);
  assert.deepEqual(
    [(await publish()).status, (await publish({ title: "Other" })).status, grafana.saves],
    ["unchanged", "updated", 2],
  );

  grafana.saved = { ...grafana.saved, title: "By hand", version: 3 };
  assert.equal((await server.call("get_grafana_dashboard", { uid: "shop" })).edited_since, true);
  assert.match((await publish()).error.message, /edited in Grafana/);
  assert.deepEqual(
    [grafana.saved.title, (await publish({ force_overwrite: true })).version, grafana.saved.title],
    ["By hand", 4, "Shop"],
  );
  assert.match((await publish({ uid: "theirs" })).error.message, /did not publish/);
});

test("series are not stacked unasked, and a single value of several rows is warned of", async (t) => {
  const { server, grafana } = await withGrafana(t);
  const area = { ...TREND, viz: "timeseries_area" };
  const { panels } = await server.call(
    "publish_grafana_dashboard",
    board([
      { ...KPI, sql_query: `${KPI.sql_query} GROUP BY item` },
      area,
      { ...area, title: "Stacked", stacked: true },
    ]),
  );
  assert.deepEqual(
    [
      panels[0].status,
      grafana.saved.panels.slice(1).map((panel) => panel.fieldConfig.defaults.custom.stacking.mode),
    ],
    ["WARN", ["none", "normal"]],
  );
  assert.match(
    (await server.failure("preview_grafana_dashboard", board([KPI], { time_from: "last tuesday" })))
      .message,
    /no time for Grafana/,
  );
});

test("an illegal design, a write, and a failing or empty panel publish nothing", async (t) => {
  const { server, grafana } = await withGrafana(t, { ASSAY_DATABASES: "default" });
  const sql = (sql_query: string) => [{ ...KPI, sql_query }];
  for (const [args, expected] of [
    [board([{ ...KPI, viz: "piechart" }]), /kpi panel cannot show/],
    [board([{ ...KPI, viz: "gauge", data_shape: "single_value_bounded" }]), /needs min and max/],
    [board([{ ...TREND, data_shape: "category_state_over_time" }]), /value_mappings/],
    [
      board([KPI, KPI, { ...TREND, width: 7 }], { refresh: "5s" }),
      /at least 60 s.*twice.*width must/,
    ],
    [board([KPI], { uid: "../x" }), /uid must/],
    [board([KPI], { variables: [{ ...ITEM, options: "tea,' OR 1" }] }), /option may hold/],
    [board(sql("DROP TABLE orders")), /NOT_READ_ONLY/],
    [
      board(sql("SELECT 1 AS n FROM $db.stores"), {
        variables: [{ name: "db", type: "custom", options: "default,eu" }],
      }),
      /NOT_ALLOWED|NOT_FOUND/,
    ],
    [board(sql("SELECT $__conditionalAll(a, b)")), /macro \$__conditionalAll is not allowed/],
    [board(sql("SELECT $other")), /no variable/],
  ] as const)
    assert.match((await server.failure("publish_grafana_dashboard", args)).message, expected);
  assert.deepEqual(grafana.queries, []);
  const doubtful = board([
    { ...KPI, sql_query: "SELECT 1 AS broken" },
    { ...KPI, title: "None", sql_query: "SELECT 1 AS n LIMIT 0" },
    { ...TREND, sql_query: "SELECT 1 AS n" },
  ]);
  assert.deepEqual(
    (await server.call("verify_grafana_dashboard", doubtful)).panels.map((panel) => panel.status),
    ["FAIL", "EMPTY", "FAIL"],
  );
  assert.equal((await server.failure("publish_grafana_dashboard", doubtful)).code, "GATE_UNMET");
  assert.equal(grafana.saves, 0);
});

test("a PostgreSQL source has its own macros and targets, and a wrong token is not repeated", async (t) => {
  const { server, grafana } = await withGrafana(t, { ASSAY_URL: postgres.url() });
  const sql_query =
    "SELECT $__timeGroupAlias(at, $__interval), count(*) AS n FROM (SELECT now() AS at FROM t) AS timed WHERE $__timeFilter(at) GROUP BY 1";
  await server.call(
    "publish_grafana_dashboard",
    board([{ ...TREND, data_shape: "time_series_single", sql_query }]),
  );
  const { format, datasource } = grafana.saved.panels[0].targets[0];
  assert.deepEqual(
    [format, datasource],
    ["table", { type: "grafana-postgresql-datasource", uid: "pg" }],
  );
  const refused = await (
    await withGrafana(t, { GRAFANA_API_TOKEN: "glsa_wrong" })
  ).server.failure("get_grafana_dashboard", { uid: "shop" });
  assert.deepEqual(
    [refused.code, refused.message],
    ["UNAVAILABLE", "Grafana answered 401. Invalid API key"],
  );
});
