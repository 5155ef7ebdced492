import assert from "node:assert/strict";
import fs from "node:fs";
import { sha256 } from "./data.ts";
import { addToken, bearer, HttpServer, makeReport } from "./http.ts";
import type { Environment, Sandbox } from "./sandbox.ts";

/** Nothing expires, however long ago a fixture was made. */
const LASTING = { ASSAY_RESULT_DAYS: "36500", ASSAY_LINK_HOURS: "87600", ASSAY_TRACE_DAYS: "36500" };

/** Stores one of everything, from SHOP. Returns what checkState needs to find it again. */
export async function fillState(box: Sandbox, env: Environment = {}) {
  const token = addToken(box, "keeper", ["--role=admin"], env);
  assert.equal(box.run(["user", "add", "keeper@shop.example"], { env: env as any, input: "a kept password" }).status, 0);
  const server = await HttpServer.start(box, { ...LASTING, ...env });
  const caller = server.as(token);
  const { report_id, chart_id, result_id } = await makeReport(caller);
  const large = (await caller.query("SELECT number FROM numbers(3000)", { max_rows: 3000 })).result_id;
  const exported = await caller.call("export_query", { sql: "SELECT * FROM orders" });
  const { query_id } = await caller.background("start_query", { sql: "SELECT 42" });
  await caller.background("get_query_results", { query_id, wait_seconds: 30 });
  await caller.call("save_query", { name: "kept", sql: "SELECT {n:Int32}", params: { n: 7 }, description: "a\0b" });
  await caller.call("create_scratch_table", { name: "kept", sql: "SELECT * FROM orders" });
  await caller.call("create_simulation_sandbox", { sandbox_id: "kept", source_query: "SELECT * FROM orders", table_name: "t" });
  await caller.call("query_sandbox", { sandbox_id: "kept", sql: "INSERT INTO t VALUES (4, 'pie', 6)" });
  await caller.call("log_reasoning", { step: "plan", content: "a kept note", analysis_id: "kept" });
  const kept = { token, report_id, chart_id, result_id, large, query_id, exported: [new URL(exported.url).pathname, exported.sha256] };
  return { kept, server };
}

export async function checkState(box: Sandbox, kept: any, env: Environment = {}) {
  const server = await HttpServer.start(box, { ...LASTING, ...env, ASSAY_DATA: undefined });
  const caller = server.as(kept.token);
  assert.deepEqual((await caller.call("get_result", { result_id: kept.result_id })).rows.sort(), [["cake", 4], ["tea", 5]]);
  assert.equal((await caller.call("get_result", { result_id: kept.large })).rows.length, 3000);
  assert.deepEqual((await caller.call("list_charts")).charts.map((chart) => chart.chart_id), [kept.chart_id]);
  assert.match(fs.readFileSync((await caller.call("open_report", { report_id: kept.report_id })).path, "utf8"), /Takings.*cake/s);
  assert.equal(sha256((await server.fetch(kept.exported[0], { headers: bearer(kept.token) })).body), kept.exported[1]);
  assert.deepEqual((await caller.background("get_query_results", { query_id: kept.query_id })).result.rows, [[42]]);
  assert.deepEqual((await caller.call("run_saved_query", { name: "kept" })).rows, [[7]]);
  assert.equal((await caller.call("list_saved_queries")).queries[0].description, "a\0b");
  assert.deepEqual(await caller.rows("SELECT sum(price) FROM scratch.kept"), [[9]]);
  assert.deepEqual((await caller.call("query_sandbox", { sandbox_id: "kept", sql: "SELECT sum(price) FROM t" })).rows, [[15]]);
  assert.match(JSON.stringify(await caller.call("get_reasoning_log", { analysis_id: "kept" })), /a kept note/);
  const { calls } = await caller.call("search_activity", { tool: "save_query", since: "2020-01-01" });
  assert.deepEqual(calls.map((call) => call.caller), ["token:keeper"]);
  assert.match(box.run(["user", "list"], { env: env as any }).stdout, /keeper@shop\.example +analyst/);
}
