import assert from "node:assert/strict";
import { test } from "node:test";
import { namesOf } from "../support/data.ts";
import { model, NODES, Project } from "../support/dbt.ts";
import { serve } from "../support/sandbox.ts";
import { bothShops } from "../support/warehouses.ts";

const shops = await bothShops();
const idsOf = (reply: any) => reply.edges.map((edge: any) => edge.id);

test("lineage reaches sources, metrics and exposures, the nearest first", async (t) => {
  const server = await new Project(t).serve();
  const upstream = await server.call("get_upstream_lineage", { model_name: "fct_revenue_daily" });
  assert.deepEqual(upstream.results.map(Object.values), [
    ["fct_orders", "model", 1],
    ["stg_orders", "model", 2],
    ["till.sales", "source", 3],
  ]);
  const downstream = await server.call("get_downstream_impact", {
    model_name: "shop.fct_orders",
    max_results: 3,
  });
  assert.deepEqual(
    [namesOf(downstream.results), downstream.total, downstream.truncated],
    [["dim_customers", "fct_revenue_daily", "order_total"], 4, true],
  );

  const graph = (args: object) =>
    server.call("get_model_subgraph", { model_name: "stg_orders", ...args });
  assert.deepEqual(idsOf(await graph({})), ["till.sales->stg_orders", "stg_orders->fct_orders"]);
  assert.deepEqual(namesOf((await graph({ depth: 0 })).nodes), ["stg_orders"]);
  assert.deepEqual(namesOf((await graph({ depth: 5, include_kinds: ["exposure"] })).nodes), [
    "stg_orders",
    "board_pack",
  ]);
  assert.deepEqual(
    namesOf((await graph({ depth: 5, direction: "downstream", tags: ["tier1"] })).nodes),
    ["stg_orders", "fct_orders"],
  );
});

test("a column is traced both ways, and falls back where there is no compiled SQL", async (t) => {
  const server = await new Project(t).serve();
  const up = await server.call("get_column_lineage", {
    model_name: "fct_revenue_daily",
    column: "revenue",
    depth: 5,
  });
  assert.deepEqual([up.level, up.warnings], ["column", []]);
  assert.deepEqual(idsOf(up), [
    "fct_orders.amount->fct_revenue_daily.revenue",
    "stg_orders.amount->fct_orders.amount",
    "till.sales.cents->stg_orders.amount",
  ]);

  const down = await server.call("get_column_lineage", {
    model_name: "stg_orders",
    column: "sold_on",
    direction: "downstream",
    depth: 2,
  });
  assert.deepEqual(idsOf(down), [
    "stg_orders.sold_on->fct_orders.sold_on",
    "fct_orders->dim_customers",
    "fct_orders.sold_on->fct_revenue_daily.day",
  ]);
  assert.equal(down.level, "mixed");

  const bare = await server.call("get_column_lineage", {
    model_name: "dim_customers",
    column: "plan",
  });
  assert.deepEqual([bare.level, idsOf(bare)], ["model", ["fct_orders->dim_customers"]]);
  assert.match(bare.warnings.join(), /no compiled SQL/);
  assert.match(
    (
      await server.failure("get_column_lineage", {
        model_name: "fct_revenue_daily",
        column: "revenu",
      })
    ).hint,
    /Nearest: revenue/,
  );
});

test("a cycle is named, and stops nothing", async (t) => {
  const server = await new Project(t, [
    ...NODES,
    model("hen", { reads: ["egg"] }),
    model("egg", { reads: ["hen"] }),
  ]).serve();
  const { results, warnings } = await server.call("get_upstream_lineage", { model_name: "hen" });
  assert.deepEqual(namesOf(results), ["egg"]);
  assert.match(warnings.join(), /cycle: egg -> hen -> egg/);
  assert.match((await server.call("system_status")).problems.join(), /cycle/);
  assert.deepEqual(
    (await server.call("get_upstream_lineage", { model_name: "fct_orders" })).warnings,
    [],
  );
});

for (const shop of shops) {
  test(`${shop.engine}: without dbt, comments are searched and views are traced`, async (t) => {
    await shop.sql(
      "CREATE VIEW shop.doubled AS SELECT t.id * 2 AS twice, upper(name) AS loud FROM shop.t",
    );
    await shop.sql(
      shop.engine === "postgres"
        ? "COMMENT ON COLUMN shop.t.name IS 'The penguin''s nickname'"
        : "ALTER TABLE shop.t COMMENT COLUMN name 'The penguin''s nickname'",
    );
    const server = await serve(t, {}, { ASSAY_URL: shop.url(), ASSAY_DATABASES: "shop" });
    const { results } = await server.call("search_models", { query: "penguins" });
    assert.deepEqual(
      [results.length, results[0].table, results[0].matched_columns],
      [1, "shop.t", ["name"]],
    );
    assert.deepEqual((await server.call("search_data", { query: "secrets" })).matches, []);
    assert.deepEqual(
      namesOf((await server.call("get_downstream_impact", { model_name: "t" })).results),
      ["doubled"],
    );
    assert.deepEqual(
      idsOf(await server.call("get_column_lineage", { model_name: "doubled", column: "twice" })),
      ["t.id->doubled.twice"],
    );
    const managed = await new Project(t, [model("t")]).serve({ ASSAY_URL: shop.url() });
    assert.deepEqual(
      namesOf((await managed.call("get_downstream_impact", { model_name: "t" })).results),
      ["doubled"],
    );
  });
}

test("a materialized view leads to the table that it fills, and a backslash hides no table", async (t) => {
  const [clickHouse, postgres] = shops;
  await clickHouse.sql("CREATE TABLE vault.filled (id UInt8) ENGINE = Log");
  await clickHouse.sql(
    "CREATE MATERIALIZED VIEW vault.feed TO vault.filled AS SELECT id FROM vault.secrets",
  );
  await postgres.sql(
    "CREATE VIEW vault.filled AS SELECT replace(name, '\\', '/') FROM vault.secrets",
  );
  for (const [shop, names] of [
    [clickHouse, ["vault.feed", "vault.secrets"]],
    [postgres, ["vault.secrets"]],
  ] as const) {
    const server = await serve(t, {}, { ASSAY_URL: shop.url() });
    assert.deepEqual(
      namesOf((await server.call("get_upstream_lineage", { model_name: "filled" })).results),
      names,
    );
  }
});
