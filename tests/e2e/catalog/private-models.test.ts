import assert from "node:assert/strict";
import { test } from "node:test";
import { namesOf } from "../support/data.ts";
import { manifest, model, node, Project } from "../support/dbt.ts";
import { bothShops } from "../support/warehouses.ts";

const shops = await bothShops();
const HIDDEN = /id_bridge|salaries|payroll|whistle|hush/i;
const NODES = [
  model("t"),
  model("id_bridge", { reads: ["t"], meta: { expose_to_mcp: false }, description: "Hush." }),
  model("payroll", { alias: "salaries", config: { tags: "internal_only" } }),
  model("whistle_log", { tags: ["privacy:tier_internal"] }),
  model("bridged", {
    reads: ["id_bridge"],
    description: "Counts, from id_bridge.",
    meta: { from: ["id_bridge"] },
    raw_code: "select id from {{ ref('id_bridge') }} join {{ ref('payroll') }}",
    compiled_code: "select id from shop.id_bridge",
  }),
  node("test", "relationships_bridged_id_bridge", {
    reads: ["id_bridge", "bridged"],
    attached_node: "model.shop.bridged",
    relation_name: null,
  }),
  node("semantic_model", "pay", { reads: ["payroll"] }),
  node("metric", "hush_money", { reads: ["semantic_model.shop.pay"] }),
];
const TABLES = [
  "shop.id_bridge",
  "shop.salaries",
  "shop.whistle_log",
  "shop.id_bridge__dbt_backup",
  "vault.id_bridge",
];
const FILES = Object.fromEntries(
  [...TABLES, "shop.t", "shop.bridged"].map((table) => [
    `${table.replace(".", "/")}.csv`,
    "id\n1\n",
  ]),
);

for (const shop of shops) {
  for (const table of TABLES)
    await shop.sql(
      `CREATE TABLE ${table} ${shop.engine === "clickhouse" ? "ENGINE = Log" : ""} AS SELECT 1 AS id`,
    );
  await shop.sql("CREATE VIEW shop.bridged AS SELECT id FROM shop.id_bridge");
}
await shops[1].sql(
  "DROP TABLE shop.whistle_log; CREATE TABLE shop.whistle_log (id int) PARTITION BY LIST (id); CREATE TABLE shop.slice PARTITION OF shop.whistle_log DEFAULT",
);

for (const { name, env } of [
  { name: "embedded", env: {} },
  ...shops.map((shop) => ({
    name: shop.engine,
    env: { ASSAY_URL: shop.url(), ASSAY_DATA: undefined },
  })),
]) {
  test(`${name}: no reply tells of a private model`, async (t) => {
    const box = new Project(t, NODES, FILES);
    box.write(
      {
        "docs/models/id_bridge.md": "# Hush\nbridge",
        "docs/joins.md": "Join a bridge by id_bridge.",
      },
      box.work,
    );
    const server = await box.serve({ ...env, ASSAY_DOCS: "docs" });
    for (const [tool, args] of [
      ["find", { query: "bridge salary pay whistles money" }],
      ["search_data", { query: "id_bridge" }],
      ["search_models", {}],
      ["discover_models", { query: "bridge" }],
      ["get_model_details", { model_name: "bridged" }],
      ["get_model_details", { model_name: "id_bridge" }],
      ["get_model_details", { model_name: "id_bridg" }],
      ["get_relevant_columns", { model_name: "shop.salaries", query: "id" }],
      ["get_downstream_impact", { model_name: "t" }],
      ["get_model_subgraph", { model_name: "bridged", depth: 5 }],
      ["get_column_lineage", { model_name: "bridged", column: "id" }],
      ["list_tables", { database: "shop", include_detailed_columns: true }],
      ["profile_schema", {}],
      ["describe_table", { table: "shop.id_bridg" }],
      ["describe_table", { table: "shop.id_bridge" }],
      ["get_sample_data", { table: "shop.salaries" }],
      ["get_dimension_values", { table: "shop.salaries", column: "id" }],
      ["execute_query", { sql: "SELECT * FROM shop.salarie" }],
      ["execute_query", { sql: "SHOW CREATE TABLE shop.bridged" }],
      ["explain_query", { sql: "SELECT * FROM shop.bridged" }],
      ["search_docs", { topic: "bridge" }],
      ["get_docs_context", { full: true }],
      ["system_status", {}],
    ] as const) {
      const { query, ...reply } = await server.attempt(tool, args);
      assert.doesNotMatch(
        JSON.stringify(reply),
        query === undefined ? HIDDEN : /id_bridge|salaries|payroll|whistle_|hush/i,
        tool,
      );
    }
    assert.equal(
      (await server.call("list_databases")).databases.find((each: any) => each.name === "shop")
        .table_count,
      2,
    );
    assert.deepEqual(
      namesOf((await server.call("get_downstream_impact", { model_name: "t" })).results),
      ["bridged"],
    );
    const offered = await server.result("completion/complete", {
      ref: { type: "ref/resource", uri: "assay://tables/{database}/{table}" },
      argument: { name: "table", value: "" },
      context: { arguments: { database: "shop" } },
    });
    assert.deepEqual(offered.completion.values, ["bridged", "t"]);
  });

  test(`${name}: the guard refuses it, and the catalogs that would list it`, async (t) => {
    const server = await new Project(t, NODES, FILES).serve(env);
    const catalogs =
      name === "postgres"
        ? [
            "SELECT * FROM shop.slice",
            "SELECT (NULL::shop.salaries).*",
            "SELECT * FROM pg_class",
            "SELECT * FROM pg_stats",
            "SELECT 16500::regclass",
            "SELECT pg_get_viewdef('shop.bridged')",
          ]
        : [
            "SELECT * FROM system.tables",
            "SHOW TABLES FROM shop",
            "SELECT 1 IN shop.id_bridge",
            "DESCRIBE shop.id_bridge",
          ];
    for (const sql of [
      ...TABLES.map((table) => `SELECT * FROM ${table}`),
      "WITH x AS (SELECT id FROM id_bridge) SELECT (SELECT max(id) FROM x)",
      "SELECT * FROM information_schema.columns",
      ...catalogs,
    ]) {
      assert.equal(
        (await server.failure("execute_query", { sql, database: "shop" })).code,
        "NOT_ALLOWED",
        sql,
      );
    }
    assert.equal(
      (await server.failure("export_query", { sql: "SELECT * FROM shop.salaries" })).code,
      "NOT_ALLOWED",
    );
    assert.deepEqual(await server.rows("SELECT id, 'id_bridge' AS id_bridge FROM shop.bridged"), [
      [1, "id_bridge"],
    ]);
  });
}

test("a new mark holds at once, for copies too, and outlasts a broken manifest and a restart", async (t) => {
  const box = new Project(t, [model("t")], FILES);
  const server = await box.serve();
  await server.call("create_scratch_table", { name: "copy", sql: "SELECT * FROM shop.t" });
  await server.call("create_simulation_sandbox", {
    sandbox_id: "s",
    source_query: "SELECT * FROM scratch.copy",
  });
  const { result_id } = await server.query("SELECT * FROM shop.t");
  box.put({
    "manifest.json": manifest([model("t", { config: { meta: { expose_to_mcp: "False" } } })]),
  });
  for (const table of ["shop.t", "scratch.copy"])
    assert.equal(
      (await server.failure("execute_query", { sql: `SELECT * FROM ${table}` })).code,
      "NOT_ALLOWED",
    );
  assert.equal((await server.failure("get_result", { result_id })).code, "NOT_ALLOWED");
  assert.equal(
    (await server.failure("query_sandbox", { sandbox_id: "s", sql: "SELECT * FROM data" })).code,
    "NOT_ALLOWED",
  );
  assert.deepEqual((await server.call("search_data", { query: "copy" })).matches, []);
  box.remove("manifest.json");
  assert.equal(
    (await (await box.serve()).failure("execute_query", { sql: "SELECT * FROM shop.t" })).code,
    "NOT_ALLOWED",
  );
});

test("a public table keeps a name that a private one has elsewhere", async (t) => {
  const open = model("id_bridge", {
    unique_id: "source.shop.v.id_bridge",
    source_name: "v",
    schema: "vault",
  });
  const server = await new Project(t, [...NODES, open], FILES).serve();
  assert.deepEqual(await server.rows("SELECT * FROM vault.id_bridge"), [[1]]);
  assert.equal(
    (await server.failure("execute_query", { sql: "SELECT * FROM shop.id_bridge" })).code,
    "NOT_ALLOWED",
  );
});

test("models outside ASSAY_DATABASES are not shown", async (t) => {
  const server = await new Project(
    t,
    [model("t"), model("ledger", { schema: "vault" })],
    FILES,
  ).serve({ ASSAY_DATABASES: "shop" });
  assert.deepEqual(namesOf((await server.call("search_models")).results), ["t"]);
});

test("the profile clickhouse does not list one", async (t) => {
  const server = await new Project(t, NODES).serve({
    ASSAY_URL: shops[0].url(),
    ASSAY_PROFILE: "clickhouse",
  });
  const { content } = await server.result("tools/call", {
    name: "list_tables",
    arguments: { database: "shop" },
  });
  assert.deepEqual(namesOf(JSON.parse(content[0].text).tables), ["bridged", "t"]);
  assert.doesNotMatch(content[0].text, HIDDEN);
});
