// RVBBIT's names, shapes, codes and variables.
import assert from "node:assert/strict";
import { test } from "node:test";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import { bearer, HttpServer, TOKEN } from "../support/http.ts";
import { mark } from "../support/sales.ts";
import { Sandbox } from "../support/sandbox.ts";
import { postgresShop } from "../support/warehouses.ts";

const database = await postgresShop();

test("with RVBBIT's variables, the official client gets its shapes, and failures as results", async (t) => {
  const server = await HttpServer.start(new Sandbox(t), {
    ASSAY_PROFILE: "rvbbit",
    ASSAY_DATA: undefined,
    WAREHOUSE_DSN: database.url("reader"),
    WAREHOUSE_SCHEMAS: "shop",
    WAREHOUSE_ROW_CAP: "700",
    WAREHOUSE_STMT_TIMEOUT_MS: "2500",
    WAREHOUSE_MCP_HOST: "127.0.0.1",
    WAREHOUSE_MCP_KEY: TOKEN,
  });
  assert.equal((await server.fetch("/health")).body, "ok");
  const client = new Client({ name: "test", version: "1" });
  await client.connect(
    new StreamableHTTPClientTransport(new URL("/mcp", server.url), {
      requestInit: { headers: bearer(TOKEN) },
    }),
  );
  t.after(() => client.close());
  const call = async (name: string, args = {}) => {
    const result: any = await client.callTool({ name, arguments: args });
    assert.equal(result.isError, false);
    return JSON.parse(result.content[0].text);
  };

  const rows = await call("run_sql", { sql: "SELECT id, name FROM t ORDER BY id" });
  assert.deepEqual(
    [rows.columns[1], rows.rows[0], rows.row_count, rows.truncated, rows.as_of_applied],
    [{ name: "name", type: "text" }, { id: 1, name: "n1" }, 700, true, null],
  );
  const table = await call("describe_table", { table: "shop.t" });
  assert.deepEqual(
    [table.table, table.samples.length, table.column_stats.id.ndv, table.freshness.rows],
    ["shop.t", 5, 1000, 1000],
  );
  assert.equal((await call("describe_table", { table: "shop.t", lean: true })).samples, undefined);
  const before = await mark();
  assert.equal((await call("edit_cube", { name: "names", sql: "SELECT * FROM t" })).rows, 1000);
  assert.equal(
    (
      await call("edit_metric", {
        name: "name_count",
        sql: "SELECT count(*) AS value FROM cubes.names",
      })
    ).version,
    1,
  );
  assert.deepEqual((await call("metric", { name: "name_count" })).result, {
    value: 1000,
    value_column: "value",
  });
  const { matches } = await call("search_data", { query: "name" });
  assert.deepEqual(
    [matches.map((match) => match.kind), matches[1].samples.length],
    [["metric", "cube", "db_table"], 5],
  );
  assert.deepEqual(
    (await call("validate_sql", { sql: "SELECT 1 FROM cubes.names" })).rvbbit_tables,
    ["cubes.names"],
  );
  assert.equal((await call("validate_sql", { sql: "DELETE FROM t" })).safe_select, false);
  const { results } = await call("run_sql_multi", {
    queries: { good: "SELECT 1 AS n", bad: "DROP TABLE t" },
  });
  assert.deepEqual([results.good.rows, results.bad.error.code], [[{ n: 1 }], "NOT_SELECT"]);
  assert.equal(
    (await call("capability_search", { query: "mute an alert" })).matches[0].name,
    "mute_alert",
  );

  for (const [code, tool, args] of [
    ["NOT_SELECT", "run_sql", { sql: "DELETE FROM t" }],
    ["INVALID_SQL", "run_sql", { sql: "SELEC 1" }],
    ["INVALID_SQL", "run_sql", { sql: "SELECT * FROM missing" }],
    ["NOT_AUTHORIZED", "run_sql", { sql: "SELECT * FROM vault.secrets" }],
    ["BAD_AS_OF", "run_sql", { sql: "SELECT * FROM cubes.names", as_of: before }],
    ["EXCEPTION", "run_sql", { sql: "SELECT pg_sleep(20)" }],
    ["BAD_QUERIES", "run_sql_multi", { queries: {} }],
    ["TABLE_NOT_FOUND", "describe_table", { table: "shop.missing" }],
    ["NOT_AUTHORIZED", "describe_table", { table: "vault.secrets" }],
    ["METRIC_NOT_FOUND", "metric", { name: "missing" }],
    ["METRIC_FAILED", "metric", { name: "name_count", as_of: before }],
    ["EDIT_FAILED", "edit_metric", { name: "name_count", sql: "SELECT {metric:missing}" }],
    ["CUBE_NOT_FOUND", "describe_cube", { name: "missing" }],
    ["PROPOSAL_NOT_FOUND", "get_proposal", { proposal_id: 9 }],
    ["ALERT_NOT_FOUND", "mute_alert", { name: "missing" }],
    ["BAD_TIER", "run_alert_sweep", { tier: "hourly" }],
    ["BAD_GRAIN", "scoreboard", { grain: "hour" }],
    ["BAD_AXES", "pivot", { metric: "name_count", rows: "nothing", cols: "name" }],
    ["PIVOT_TOO_LARGE", "cube_pivot", { cube: "names", rows: ["id"], cols: ["name"] }],
    ["NOT_VISIBLE", "brain_get_doc", { doc_id: 1 }],
    ["BAD_PATH", "brain_crawl_folder", { path: "docs" }],
  ] as const)
    assert.equal((await call(tool, args)).error?.code, code, `${tool} ${JSON.stringify(args)}`);
});
