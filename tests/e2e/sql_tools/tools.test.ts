// What each data and server tool returns.
import assert from "node:assert/strict";
import { test } from "node:test";
import { INSTANT, namesOf, RESULT_ID, sha256, SHOP } from "../support/data.ts";
import { ENDLESS } from "../support/engine.ts";
import { Sandbox, serve } from "../support/sandbox.ts";

const COLUMNS = [
  { name: "id", type: "Nullable(Int64)", default_kind: "", description: "" },
  { name: "item", type: "Nullable(String)", default_kind: "", description: "" },
  { name: "price", type: "Nullable(Float64)", default_kind: "", description: "" },
];

/** Checks the fields that differ from run to run, and returns the others. */
function steady({ elapsed_seconds, result_id, ...others }) {
  assert.ok(elapsed_seconds > 0);
  assert.match(result_id, RESULT_ID);
  return others;
}

test("schema tools", async (t) => {
  const server = await serve(t, SHOP);

  await t.test("list_databases", async () => {
    assert.deepEqual(await server.call("list_databases"), {
      source: "local",
      default_database: "default",
      databases: [
        { name: "default", table_count: 1 },
        { name: "eu", table_count: 1 },
      ],
      next_page_token: null,
    });
  });

  await t.test("list_tables", async () => {
    const orders = {
      name: "orders",
      database: "default",
      engine: "CSV",
      total_rows: 3,
      size: `${SHOP["orders.csv"].length} B`,
    };
    assert.deepEqual(await server.call("list_tables"), {
      database: "default",
      name_pattern: "",
      page_size: 50,
      include_detailed_columns: false,
      tables: [orders],
      next_page_token: null,
      warnings: [],
    });
    const detailed = await server.call("list_tables", { include_detailed_columns: true });
    assert.deepEqual(detailed.tables, [{ ...orders, columns: COLUMNS }]);
    assert.deepEqual(
      namesOf((await server.call("list_tables", { database: "eu", like: "%TOR%" })).tables),
      ["stores"],
    );
    const none = await server.call("list_tables", { name_pattern: "der" });
    assert.deepEqual(none.tables, []);
    assert.match(none.warnings.join(), /No table here matches der/);
  });

  await t.test("describe_table", async () => {
    assert.deepEqual(await server.call("describe_table", { table: "orders", lean: true }), {
      database: "default",
      table: "orders",
      model: null,
      model_description: "",
      materialization: "CSV",
      columns: COLUMNS,
      column_count: 3,
      column_stats: {},
      stats_rows: null,
      stats_are_partial: null,
      freshness: {
        rows: 3,
        rows_is_estimate: false,
        bytes: SHOP["orders.csv"].length,
        last_synced: null,
        stale: null,
      },
      health: null,
      next_page_token: null,
      notes: ["Read from orders.csv."],
      warnings: [],
    });
    for (const args of [{ table: "eu.stores" }, { table: "stores", database: "eu" }]) {
      assert.deepEqual(namesOf((await server.call("describe_table", args)).columns), ["city"]);
    }
  });

  await t.test("get_sample_data", async () => {
    assert.deepEqual(steady(await server.call("get_sample_data", { table: "orders", limit: 2 })), {
      columns: namesOf(COLUMNS),
      types: COLUMNS.map(({ type }) => type),
      rows: [
        [1, "tea", 2.5],
        [2, "cake", 4],
      ],
      row_count: 2,
      truncated: false,
      warnings: [],
      next_page_token: null,
    });
  });
});

test("query tools", async (t) => {
  const server = await serve(t, SHOP);

  await t.test("execute_query and get_result", async () => {
    const sql = "SELECT city FROM stores WHERE city != {other:String}";
    const params = { other: "Gent" };
    const start = Date.now();
    const reply = await server.query(sql, { params, database: "eu", source: "local" });
    assert.deepEqual(steady(reply), {
      columns: ["city"],
      types: ["Nullable(String)"],
      rows: [["Lyon"]],
      row_count: 1,
      truncated: false,
      warnings: [],
      next_page_token: null,
    });
    const { created_at, ...receipt } = await server.call("get_result", {
      result_id: reply.result_id,
    });
    assert.deepEqual(receipt, {
      ...reply,
      total_rows: 1,
      sql,
      params,
      source: "local",
      database: "eu",
      tables: ["eu.stores"],
      sha256: sha256('[["Lyon"]]'),
    });
    assert.match(created_at, INSTANT);
    assert.ok(start <= Date.parse(created_at) && Date.parse(created_at) <= Date.now());
    assert.equal((await server.failure("get_result", { result_id: "r_0" })).code, "NOT_FOUND");
  });

  await t.test("a call's database does not outlast it", async () => {
    assert.deepEqual(await server.rows("SELECT count() FROM stores", { database: "eu" }), [[2]]);
    assert.equal(
      (await server.failure("execute_query", { sql: "SELECT count() FROM stores" })).code,
      "NOT_FOUND",
    );
  });

  await t.test("parameters are values, never SQL", async () => {
    for (const text of [
      "' OR 1 = 1 --",
      "back\\slash\\n",
      "tab\tline\n",
      "\\N",
      "{x:String}",
      "売上\0",
    ]) {
      assert.deepEqual(
        await server.rows("SELECT {text:String}, {list:Array(String)}", {
          params: { text, list: [text] },
        }),
        [[text, [text]]],
      );
    }
    assert.equal(
      (await server.failure("execute_query", { sql: "SELECT {missing:UInt8}" })).code,
      "INVALID_ARGUMENT",
    );
  });

  await t.test("validate_sql", async () => {
    const validate = (sql: string) => server.call("validate_sql", { sql });
    const engine = "embedded ClickHouse";
    const tables = ["default.orders"];
    assert.deepEqual(await validate("SELECT id FROM orders"), {
      valid: true,
      safe_select: true,
      engine,
      tables,
      reason: null,
    });
    assert.deepEqual(await validate("SELECT prise FROM orders"), {
      valid: false,
      safe_select: true,
      engine,
      tables,
      reason: "There is no column prise.",
      code: "NOT_FOUND",
      hint: (await server.failure("execute_query", { sql: "SELECT prise FROM orders" })).hint,
    });
    const { valid, safe_select, code } = await validate("DROP TABLE orders");
    assert.deepEqual([valid, safe_select, code], [false, false, "NOT_READ_ONLY"]);
    // It would time out if it ran.
    assert.equal((await validate(ENDLESS)).valid, true);
  });

  await t.test("explain_query", async () => {
    const { lines, result_id, ...others } = await server.call("explain_query", { sql: ENDLESS });
    assert.deepEqual(others, { sql: ENDLESS, database: "default", truncated: false, warnings: [] });
    assert.match(lines.join("\n"), /Aggregating[^]*ReadFromSystemNumbers/);
    assert.deepEqual((await server.call("get_result", { result_id })).rows.flat(), lines);
    assert.equal(
      (await server.failure("explain_query", { sql: "DROP TABLE orders" })).code,
      "NOT_READ_ONLY",
    );
  });
});

test("ASSAY_DATABASES binds every tool", async (t) => {
  const server = await serve(t, SHOP, { ASSAY_DATABASES: "eu" });
  assert.deepEqual((await server.call("list_databases")).databases, [
    { name: "eu", table_count: 1 },
  ]);
  assert.deepEqual(await server.rows("SELECT count() FROM stores"), [[2]]);
  const calls = [
    ["list_tables", { database: "default" }],
    ["list_tables", { database: "system" }],
    ["describe_table", { table: "default.orders" }],
    ["get_sample_data", { table: "orders", database: "default" }],
    ["execute_query", { sql: "SELECT * FROM orders", database: "default" }],
    ["explain_query", { sql: "SELECT * FROM default.orders" }],
  ] as const;
  for (const [tool, args] of calls)
    assert.equal((await server.failure(tool, args)).code, "NOT_ALLOWED", tool);
  assert.equal(
    (await server.call("validate_sql", { sql: "SELECT * FROM default.orders" })).safe_select,
    false,
  );
  assert.doesNotMatch((await server.failure("describe_table", { table: "order" })).hint, /orders/);
  const { completion } = await server.result("completion/complete", {
    ref: { type: "ref/resource", uri: "assay://tables/{database}/{table}" },
    argument: { name: "table", value: "" },
    context: { arguments: { database: "default" } },
  });
  assert.deepEqual(completion.values, []);
});

test("system_status", async (t) => {
  const box = new Sandbox(t, SHOP);
  const server = await box.serve({ ASSAY_QUERY_TIMEOUT: "12.5" });
  assert.deepEqual(await server.call("system_status"), {
    version: box.run(["--version"]).stdout.trim().replace("assay ", ""),
    healthy: true,
    sources: [
      {
        name: "local",
        engine: "embedded ClickHouse",
        default_database: "default",
        warnings: [],
        tables: 2,
        tables_not_yet_read: 0,
        state: "starts on first need",
      },
    ],
    store: { format_version: 7, results: 0, result_bytes: 0 },
    limits: {
      query_timeout_seconds: 12.5,
      background_timeout_seconds: 3600,
      max_rows: 10000,
      max_response_bytes: 40000,
    },
    problems: [],
    models: [],
    policy: null,
    dbt: null,
    docs: null,
    lessons: null,
    embeddings: null,
  });

  await server.query("SELECT 1");
  const [{ fully_confined, confinement }] = (await server.call("system_status")).sources;
  await server.endInput();
  // What the kernel offers varies, but the status, the log and the doctor must agree about it.
  assert.equal(server.stderr.includes("cannot fully confine"), !fully_confined);
  assert.ok(
    box
      .run(["doctor"])
      .stdout.includes(`${fully_confined ? "ok  " : "note"}  Confinement: ${confinement}.`),
  );
});

test("get_help", async (t) => {
  const server = await serve(t, {}, { ASSAY_TOOLSETS: "all" });
  const guide = async (topic: string) =>
    (await server.result("resources/read", { uri: `assay://guides/${topic}` })).contents[0].text;
  const topics = ["overview", "sql", "postgres", "analysis", "research"];
  const { tools, ...overview } = await server.call("get_help");
  assert.deepEqual(overview, { topic: "overview", guide: await guide("overview"), topics });
  const forModels = (await server.result("tools/list")).tools.filter(
    (tool) => !tool._meta?.ui?.visibility,
  );
  assert.deepEqual(namesOf(tools), namesOf(forModels));
  assert.deepEqual(await server.call("get_help", { topic: "SQL" }), {
    topic: "sql",
    guide: await guide("sql"),
    topics,
    tools: [],
  });
  assert.match((await server.failure("get_help", { topic: "tea" })).hint, /overview, sql/);
});
