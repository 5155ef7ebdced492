import assert from "node:assert/strict";
import { test } from "node:test";
import { range } from "../support/data.ts";
import { model, NODES, Project, SOURCE } from "../support/dbt.ts";
import { serve } from "../support/sandbox.ts";
import { bothShops } from "../support/warehouses.ts";

const shops = await bothShops();
const RAN = "2025-01-03T04:00:00Z";
const results = (all: object[], which = "build") =>
  JSON.stringify({ metadata: { generated_at: RAN }, args: { which }, results: all });
const RUN = [
  { unique_id: "model.shop.fct_orders", status: "success" },
  { unique_id: "test.shop.unique_fct_orders", status: "fail", failures: 2 },
];

test("describe_table has dbt's docs and exact statistics of a small table", async (t) => {
  const server = await new Project(t).serve();
  const reply = await server.call("describe_table", { table: "fct_orders" });
  assert.deepEqual(
    [reply.database, reply.model, reply.model_description],
    ["shop", "fct_orders", NODES[2].description],
  );
  assert.equal(reply.columns[1].description, "What the buyer paid, in euros.");
  assert.deepEqual(
    [reply.stats_rows, reply.stats_are_partial, reply.freshness.rows, reply.health.status],
    [3, false, 3, "unknown"],
  );
  assert.deepEqual(reply.column_stats.amount, {
    ndv: 2,
    null_pct: 33.33,
    min: 2.5,
    max: 4,
    top: [
      { value: 2.5, count: 1 },
      { value: 4, count: 1 },
    ],
  });
  assert.deepEqual(reply.column_stats.shop.top[0], { value: "Gent", count: 2 });
  assert.deepEqual(
    (await server.call("describe_table", { table: "fct_orders", lean: true })).column_stats,
    {},
  );
});

test("statistics of a large table say that they are partial", async (t) => {
  const server = await serve(t, { "big.csv": `n\n${range(10_001).join("\n")}\n` });
  const reply = await server.call("describe_table", { table: "big" });
  assert.deepEqual(
    [reply.stats_rows, reply.stats_are_partial, reply.column_stats.n.ndv],
    [10_000, true, 10_000],
  );
  assert.match(reply.notes.join(), /first 10000 rows only/);
});

test("health comes from the target folder's results, but not from a compile", async (t) => {
  const box = new Project(t);
  const server = await box.serve();
  const health = async (model_name = "fct_orders") =>
    (await server.call("get_model_details", { model_name })).health;
  box.put({ "run_results.json": results(RUN, "compile") });
  assert.equal((await health()).status, "unknown");

  const stale = {
    unique_id: SOURCE,
    status: "Warn",
    max_loaded_at: "2024-12-01T00:00:00+00:00",
    snapshotted_at: RAN,
  };
  box.put({ "run_results.json": results(RUN), "sources.json": results([stale]) });
  assert.deepEqual(await health(), {
    status: "failing",
    last_run: { status: "success", at: RAN },
    tests: {
      passed: 0,
      warned: 0,
      failed: 1,
      not_run: 0,
      failing: [{ test: "unique", column: "order_id", status: "fail", failures: 2, at: RAN }],
    },
    freshness: null,
    stale_sources: [
      { name: "till.sales", status: "warn", max_loaded_at: stale.max_loaded_at, checked_at: RAN },
    ],
    origins: ["dbt"],
  });
  assert.deepEqual(
    [(await health("till.sales")).freshness.status, (await health("stg_orders")).status],
    ["warn", "warning"],
  );
  const { freshness, warnings } = await server.call("describe_table", { table: "shop.fct_orders" });
  assert.deepEqual([freshness.last_synced, freshness.stale, warnings.length], [RAN, true, 1]);
});

test("get_dimension_values takes a search as text", async (t) => {
  const server = await new Project(t).serve();
  const values = async (search: string) =>
    (await server.call("get_dimension_values", { table: "fct_orders", column: "SHOP", search }))
      .values;
  assert.deepEqual(
    [await values("gEN"), await values("%"), await values("_"), await values("'")],
    [[{ value: "Gent", count: 2 }], [{ value: "Lyon 100%", count: 1 }], [], []],
  );
  assert.match(
    (await server.failure("get_dimension_values", { table: "fct_orders", column: "shops" })).hint,
    /Nearest: shop/,
  );
});

for (const shop of shops) {
  const storage = shop.engine === "clickhouse" ? "ENGINE = Log" : "";

  test(`${shop.engine}: values are counted exactly, with a receipt, and a view is sampled only on request`, async (t) => {
    await shop.sql("CREATE VIEW shop.thirds AS SELECT NULLIF(id % 3, 0) AS n FROM shop.t");
    const server = await serve(t, {}, { ASSAY_URL: shop.url() });
    const reply = await server.call("get_dimension_values", {
      table: "thirds",
      column: "n",
      limit: 2,
    });
    assert.deepEqual(
      [reply.values, reply.total, reply.truncated],
      [
        [
          { value: 1, count: 334 },
          { value: 2, count: 333 },
        ],
        3,
        true,
      ],
    );
    assert.deepEqual((await server.call("get_result", { result_id: reply.result_id })).tables, [
      "shop.thirds",
    ]);
    assert.equal(
      (await server.call("get_dimension_values", { table: "t", column: "id", search: "99" })).total,
      19,
    );
    assert.deepEqual((await server.call("describe_table", { table: "thirds" })).column_stats, {});
    assert.equal(
      (await server.call("describe_table", { table: "thirds", sample_views: true })).column_stats.n
        .null_pct,
      33.3,
    );
    const { tables } = await server.call("profile_schema", { schema: "shop" });
    assert.deepEqual(
      tables.map((each: any) => [each.table, each.est_rows, each.columns]),
      [
        ["t", 1000, 2],
        ["thirds", null, 1],
      ],
    );
  });

  test(`${shop.engine}: health comes from Elementary's latest rows`, async (t) => {
    await shop.sql(
      shop.engine === "postgres" ? "CREATE SCHEMA elementary" : "CREATE DATABASE elementary",
    );
    await shop.sql(
      `CREATE TABLE elementary.dbt_run_results (unique_id text, status text, generated_at text) ${storage}`,
    );
    await shop.sql(
      "INSERT INTO elementary.dbt_run_results VALUES ('model.shop.fct_orders', 'success', '2025-01-02 00:00:00'), ('model.shop.fct_orders', 'error', '2025-01-01 00:00:00')",
    );
    await shop.sql(
      `CREATE TABLE elementary.elementary_test_results (model_unique_id text, test_unique_id text, status text, detected_at timestamp) ${storage}`,
    );
    const row = (status: string, day: number) =>
      `('model.shop.fct_orders', 'test.shop.unique_fct_orders', '${status}', '2025-01-0${day} 00:00:00')`;
    await shop.sql(
      `INSERT INTO elementary.elementary_test_results VALUES ${row("fail", 1)}, ${row("pass", 2)}, ${row("warn", 2)}`,
    );
    const box = new Project(t, [...NODES, model("hidden", { tags: ["internal_only"] })]);
    const older = {
      metadata: { generated_at: "2024-01-01T00:00:00Z" },
      results: [{ ...RUN[1], status: "pass" }],
    };
    box.put({ "run_results.json": JSON.stringify(older) });
    const server = await box.serve({
      ASSAY_URL: shop.url(),
      ASSAY_ELEMENTARY_DATABASE: "elementary",
    });
    const { health } = await server.call("get_model_details", { model_name: "fct_orders" });
    assert.deepEqual(
      [health.status, health.last_run.status, health.tests.warned, health.origins],
      ["warning", "success", 1, ["dbt", "elementary"]],
    );
    assert.equal(
      (await server.failure("execute_query", { sql: "SELECT * FROM elementary.dbt_run_results" }))
        .code,
      "NOT_ALLOWED",
    );
  });
}

test("values are found as they are shown, and instants are ordered across a change of clocks", async (t) => {
  const [clickHouse, postgres] = shops;
  await postgres.sql("CREATE TABLE shop.odd AS SELECT true AS flag, '{}'::json AS doc");
  await clickHouse.sql(
    "CREATE TABLE shop.odd ENGINE = Log AS SELECT toDateTime(arrayJoin([1761438600, 1761441000]), 'Europe/Zurich') AS at",
  );
  const server = await serve(t, {}, { ASSAY_URL: clickHouse.url(), ASSAY_URL_PG: postgres.url() });
  const total = async (args: object) =>
    (await server.call("get_dimension_values", { table: "odd", ...args })).total;
  assert.equal(await total({ source: "pg", column: "flag", search: "true" }), 1);
  assert.equal(await total({ source: "pg", column: "doc" }), 1);
  assert.equal(await total({ column: "at", search: "2025-10-26T02:1" }), 1);
  assert.equal(
    (await server.call("describe_table", { table: "odd" })).column_stats.at.min,
    "2025-10-26T02:30:00+02:00",
  );
});
