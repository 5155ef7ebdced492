import assert from "node:assert/strict";
import fs from "node:fs";
import { startAnvil } from "../../servers/anvil.ts";
import { sha256 } from "./data.ts";
import { addToken, bearer, HttpServer, makeReport } from "./http.ts";
import type { Environment, Sandbox } from "./sandbox.ts";
import { mark } from "./sales.ts";
import type { Conversation } from "./server.ts";

/** Nothing expires, however long ago a fixture was made. */
const LASTING = {
  ASSAY_RESULT_DAYS: "36500",
  ASSAY_LINK_HOURS: "87600",
  ASSAY_TRACE_DAYS: "36500",
  RPC_SCAN_SCRATCH_TTL_DAYS: "36500",
  RPC_SCAN_ENABLED: "true",
  RPC_URL_LOCAL: "http://127.0.0.1",
};

function withAlerts(box: Sandbox) {
  box.write(
    { "alerts.yaml": "alerts:\n  - { name: kept, metric: takings, by: item, threshold: 0 }\n" },
    box.root,
  );
  return { ASSAY_ALERTS: `${box.root}/alerts.yaml`, ASSAY_SCHEDULE_SECONDS: "0" };
}

async function fillGoverned(caller: Conversation) {
  await caller.call("edit_cube", { name: "kept", sql: "SELECT * FROM orders" });
  await caller.call("edit_metric", {
    name: "takings",
    sql: "SELECT sum(price) FROM cubes.kept",
    category: "Money",
  });
  await caller.call("materialize_metric", { name: "takings" });
  const then = await mark();
  await caller.call("edit_cube", { name: "kept", sql: "SELECT * FROM orders WHERE id > 1" });
  await caller.call("edit_metric", { name: "takings", sql: "SELECT max(price) FROM cubes.kept" });
  await caller.call("propose_metric", { name: "proposed", sql: "SELECT 1" });
  await caller.call("run_alert_sweep");
  await caller.call("run_alert_worker", { max_items: 1 });
  await caller.call("mute_alert", { name: "kept" });
  await caller.call("brain_grant", { role: "keepers", principal: "keeper" });
  const add = (title: string) =>
    caller.call("brain_ingest", {
      source: "kept",
      title,
      body: "A kept passage.",
      roles: ["keepers"],
    });
  await add("Shown");
  await caller.call("brain_exclude", { doc_id: (await add("Hidden")).doc_id, principal: "keeper" });
  const { project_id } = await caller.call("start_research_project", {
    hypothesis: "Tea sells",
    scope: "Orders",
  });
  await caller.call("plan_research_phase", {
    project_id,
    phase: "mapping",
    plan_markdown: "A kept plan",
  });
  const { ref_id } = await caller.call("capture_schema_snapshot", { project_id, table: "orders" });
  await caller.call("record_research_finding", {
    project_id,
    title: "Kept",
    conclusion: "It does",
    evidence_refs: [{ kind: "schema_snapshot", ref_id }],
  });
  await caller.call("storyteller_start_session");
  await caller.call("storyteller_record_context_brief", {
    audience: "The buyers",
    required_action: "Order more tea",
    mechanism: "memo",
  });
  await caller.call("create_live_app", {
    name: "Kept",
    html: "<p>First",
    source_files: { "a.js": "1" },
  });
  await caller.call("update_dashboard", { slug: "kept", html: "<p>Second" });
  await caller.call("record_dispatch_manifest", {
    intent: "full_report",
    is_external: true,
    analysis_id: "planned",
  });
  return { then, project_id, ref_id };
}

async function checkGoverned(caller: Conversation, { then, project_id, ref_id }: any) {
  const project = await caller.call("get_research_project", { project_id });
  assert.deepEqual(
    [project.plan_markdown, project.findings_count, project.next_step.tool],
    ["A kept plan", 1, "execute_research_phase"],
  );
  assert.equal(
    (await caller.call("get_schema_snapshot", { project_id, ref_id })).columns.length,
    3,
  );
  const app = await caller.call("get_live_app", { slug: "kept", version: 1 });
  assert.deepEqual(
    [app.latest_version, app.version.html, app.source_files],
    [2, "<p>First", ["a.js"]],
  );
  assert.equal(
    (await caller.call("get_dispatch_manifest", { analysis_id: "planned" })).gates[0].role,
    "reality_checker",
  );
  assert.equal((await caller.call("storyteller_status")).phase, "narrative");
  assert.equal((await caller.call("metric", { name: "takings" })).value, 4);
  assert.equal(
    (await caller.call("metric", { name: "takings", as_of: then, def_as_of: then })).value,
    9,
  );
  assert.equal((await caller.call("get_metric", { name: "takings" })).category, "Money");
  assert.equal((await caller.call("metric_history", { name: "takings" })).observations[0].value, 9);
  assert.equal((await caller.call("get_proposal", { proposal_id: 1 })).sql, "SELECT 1");
  const alert = await caller.call("get_alert", { name: "kept" });
  assert.deepEqual(
    [alert.muted, alert.breaching, alert.recent_events.map((event) => event.status)],
    [true, 2, ["queued", "fired"]],
  );
  assert.equal((await caller.call("alert_sweep_runs")).sweeps[0].enqueued, 2);
  assert.deepEqual(
    (await caller.call("ask_brain", { query: "passage" })).hits.map((hit) => hit.title),
    ["Shown"],
  );
}

/** Stores one of everything, from SHOP. Returns what checkState needs to find it again. */
export async function fillState(box: Sandbox, env: Environment = {}) {
  const token = addToken(box, "keeper", ["--role=admin"], env);
  assert.equal(
    box.run(["user", "add", "keeper@shop.example"], { env: env as any, input: "a kept password" })
      .status,
    0,
  );
  const node = await startAnvil();
  box.onClose(() => node.close());
  await node.ask("anvil_setStorageAt", node.sender, "0x0", `0x${"f".repeat(64)}`);
  const server = await HttpServer.start(box, {
    ...LASTING,
    ...withAlerts(box),
    RPC_URL_LOCAL: node.url,
    ...env,
  });
  const caller = server.as(token);
  const { report_id, chart_id, result_id } = await makeReport(caller);
  const large = (await caller.query("SELECT number FROM numbers(3000)", { max_rows: 3000 }))
    .result_id;
  const exported = await caller.call("export_query", { sql: "SELECT * FROM orders" });
  const { query_id } = await caller.background("start_query", { sql: "SELECT 42" });
  await caller.background("get_query_results", { query_id, wait_seconds: 30 });
  await caller.call("save_query", {
    name: "kept",
    sql: "SELECT {n:Int32}",
    params: { n: 7 },
    description: "a\0b",
  });
  await caller.call("create_scratch_table", { name: "kept", sql: "SELECT * FROM orders" });
  await caller.call("create_simulation_sandbox", {
    sandbox_id: "kept",
    source_query: "SELECT * FROM orders",
    table_name: "t",
  });
  await caller.call("query_sandbox", {
    sandbox_id: "kept",
    sql: "INSERT INTO t VALUES (4, 'pie', 6)",
  });
  await caller.call("log_reasoning", { step: "plan", content: "a kept note", analysis_id: "kept" });
  const { job_id } = await caller.call("rpc_read_storage", {
    addresses: [node.sender],
    slots: [0],
    sync_wait_seconds: 25,
  });
  const kept = {
    job_id,
    token,
    report_id,
    chart_id,
    result_id,
    large,
    query_id,
    exported: [new URL(exported.url).pathname, exported.sha256],
  };
  return { kept: { ...kept, governed: await fillGoverned(caller) }, server };
}

export async function checkState(box: Sandbox, kept: any, env: Environment = {}) {
  const server = await HttpServer.start(box, {
    ...LASTING,
    ...withAlerts(box),
    ...env,
    ASSAY_DATA: undefined,
  });
  const caller = server.as(kept.token);
  assert.deepEqual((await caller.call("get_result", { result_id: kept.result_id })).rows.sort(), [
    ["cake", 4],
    ["tea", 5],
  ]);
  assert.equal((await caller.call("get_result", { result_id: kept.large })).rows.length, 3000);
  assert.deepEqual(
    (await caller.call("list_charts")).charts.map((chart) => chart.chart_id),
    [kept.chart_id],
  );
  assert.match(
    fs.readFileSync((await caller.call("open_report", { report_id: kept.report_id })).path, "utf8"),
    /Takings.*cake/s,
  );
  assert.equal(
    sha256((await server.fetch(kept.exported[0], { headers: bearer(kept.token) })).body),
    kept.exported[1],
  );
  assert.deepEqual(
    (await caller.background("get_query_results", { query_id: kept.query_id })).result.rows,
    [[42]],
  );
  assert.deepEqual((await caller.call("run_saved_query", { name: "kept" })).rows, [[7]]);
  assert.equal((await caller.call("list_saved_queries")).queries[0].description, "a\0b");
  assert.deepEqual(await caller.rows("SELECT sum(price) FROM scratch.kept"), [[9]]);
  assert.deepEqual(
    (await caller.call("query_sandbox", { sandbox_id: "kept", sql: "SELECT sum(price) FROM t" }))
      .rows,
    [[15]],
  );
  assert.match(
    JSON.stringify(await caller.call("get_reasoning_log", { analysis_id: "kept" })),
    /a kept note/,
  );
  if (kept.job_id)
    assert.equal(
      (await caller.call("rpc_scan_status", { job_id: kept.job_id })).summary.samples[0].value_uint,
      String(2n ** 256n - 1n),
    );
  if (kept.governed) await checkGoverned(caller, kept.governed);
  const { calls } = await caller.call("search_activity", {
    tool: "save_query",
    since: "2020-01-01",
  });
  assert.deepEqual(
    calls.map((call) => call.caller),
    ["token:keeper"],
  );
  assert.match(
    box.run(["user", "list"], { env: env as any }).stdout,
    /keeper@shop\.example +analyst/,
  );
}
