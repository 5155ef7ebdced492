// Research projects: their phases, evidence and gates.
import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { test } from "node:test";
import { range, SHOP } from "../support/data.ts";
import { addToken, serveShop } from "../support/http.ts";
import { Restarting } from "../support/restarting.ts";
import { Sandbox, serve } from "../support/sandbox.ts";
import type { Conversation } from "../support/server.ts";
import { inSqlite } from "../support/sqlite.ts";

const SPREAD = "SELECT sum(price) AS total, median(price) AS typical FROM orders";
const ACCEPTED = { result: { overall_decision: "accepted" } };

async function begin(server: Conversation, phases = ["mapping", "hypothesis", "execution"]) {
  const { project_id } = await server.call("start_research_project", {
    hypothesis: "Tea brings in most",
    scope: "All orders",
  });
  const call = (tool: string, args = {}) => server.call(tool, { project_id, ...args });
  const failure = (tool: string, args = {}) => server.failure(tool, { project_id, ...args });
  for (const phase of phases) {
    await call("plan_research_phase", { phase, plan_markdown: `The plan of ${phase}` });
    await call("execute_research_phase", { phase });
  }
  const keep = (sql: string, args = {}) =>
    server.query(sql, { research_project_id: project_id, persist_result: true, ...args });
  return { project_id, call, failure, keep };
}

test("a project runs from start to report, with the server killed between every two steps", async (t) => {
  const box = new Sandbox(t, SHOP);
  const server = new Restarting(box, { ASSAY_PROFILE: "cerebro" });
  const { project_id, call, failure, keep } = await begin(server);
  await call("capture_schema_snapshot", { database: "default", table: "orders" });
  const { result_ref_id } = await keep(SPREAD, { evidence_title: "Takings" });
  const evidence = await call("attach_research_evidence", {
    kind: "query_result",
    ref_id: result_ref_id,
    phase: "execution",
  });
  assert.equal(evidence.title, "Takings");
  await call("record_research_memory", { kind: "unit", statement: "Prices are in euros" });
  await call("record_research_finding", {
    title: "Takings are small",
    conclusion: "They come to 9",
    evidence_refs: [evidence],
    confidence: 0.9,
  });

  // Evidence outlasts every other result.
  inSqlite(path.join(box.home, "assay.db"), "UPDATE results SET created_at = 1");
  const [listed] = (await server.call("list_research_projects")).projects;
  assert.deepEqual(
    [listed.project_id, listed.next_step.tool],
    [project_id, "verify_research_phase"],
  );
  assert.equal((await call("verify_research_phase")).overall_status, "passed");
  const packet = await call("prepare_peer_review");
  assert.deepEqual(
    [packet.findings.length, packet.evidence_summaries.length, packet.unresolved_assumptions],
    [1, 2, ["Prices are in euros"]],
  );
  await call("record_peer_review", {
    result: {
      project_id,
      overall_decision: "accepted_with_warnings",
      challenged_claims: ["One <b>day</b> of orders"],
    },
  });
  const report = await call("publish_research_report", {
    title: "Takings",
    content_markdown: "The typical price is 2.5, and not 7.25.",
  });
  assert.deepEqual(
    report.unverified.map((figure) => figure.text),
    ["7.25"],
  );
  assert.match(fs.readFileSync(report.path, "utf8"), /Challenged in review: One (&|\\u0026)lt;b/);

  const project = await call("get_research_project");
  assert.deepEqual(
    [project.status, project.report_id, project.evidence_count, project.artifact_count],
    ["completed", report.report_id, 2, 2],
  );
  assert.deepEqual(new Set(Object.values(project.phase_statuses)), new Set(["completed"]));
  assert.match(
    (await failure("record_research_memory", { kind: "late", statement: "More" })).message,
    /completed/,
  );
  assert.equal((await server.call("list_research_projects")).count, 0);
});

test("a step out of turn names its cause and the next step, and stores nothing", async (t) => {
  const server = await serve(t, SHOP);
  const { call, failure } = await begin(server, ["mapping"]);
  const { result_id } = await server.query(SPREAD);
  const before = await call("get_research_project");
  for (const [tool, args, cause] of [
    [
      "plan_research_phase",
      { phase: "execution", plan_markdown: "Skip" },
      /in the phase hypothesis/,
    ],
    ["execute_research_phase", { phase: "hypothesis" }, /no plan yet/],
    ["execute_research_phase", { phase: "mapping" }, /in the phase hypothesis/],
    [
      "attach_research_evidence",
      { kind: "query_result", ref_id: result_id, phase: "execution" },
      /has not begun/,
    ],
    ["verify_research_phase", {}, /not completed yet/],
    ["prepare_peer_review", {}, /not completed yet/],
    ["record_peer_review", ACCEPTED, /not completed yet/],
    ["publish_research_report", { title: "T", content_markdown: "Text" }, /not completed yet/],
  ] as const) {
    const { code, message, hint } = await failure(tool, args);
    assert.equal(code, "GATE_UNMET");
    assert.match(message, cause);
    assert.match(hint, /plan_research_phase for the phase hypothesis/);
  }
  for (const kind of ["query_result", "chart", "report", "schema_snapshot"]) {
    const evidence_refs = [
      { kind: "query_result", ref_id: result_id },
      { kind, ref_id: "missing" },
    ];
    assert.equal(
      (await failure("record_research_finding", { title: "T", conclusion: "C", evidence_refs }))
        .code,
      "NOT_FOUND",
      kind,
    );
  }
  assert.match(
    (await failure("record_research_finding", { title: "T", conclusion: "C", evidence_refs: [] }))
      .message,
    /needs evidence/,
  );
  assert.deepEqual(await call("get_research_project"), before);
});

test("publication needs a passed verification and a review of the project as it is", async (t) => {
  const box = new Sandbox(t, SHOP);
  const { call, failure, keep } = await begin(await box.serve());
  const refusal = async () =>
    (await failure("publish_research_report", { title: "T", content_markdown: "Text" })).message;
  assert.equal((await call("verify_research_phase")).overall_status, "failed");
  assert.match(await refusal(), /Verification failed/);
  const { result_id } = await keep("SELECT count() FROM orders");
  assert.deepEqual(
    (await call("verify_research_phase")).checks.map((check) => check.status),
    ["passed", "warning", "passed"],
  );
  assert.match(await refusal(), /no peer review/);
  await call("record_peer_review", { result: { overall_decision: "rejected" } });
  assert.match(await refusal(), /rejected it/);

  const evidence_refs = [{ kind: "query_result", ref_id: result_id }];
  for (const change of [
    () => keep(SPREAD),
    () => call("record_research_finding", { title: "T", conclusion: "C", evidence_refs }),
    () => call("record_research_memory", { kind: "k", statement: "S" }),
    () =>
      call("attach_research_evidence", {
        ...evidence_refs[0],
        phase: "execution",
        summary: "It means the opposite",
      }),
  ]) {
    await call("prepare_peer_review");
    await call("record_peer_review", ACCEPTED);
    await change();
    assert.match(await refusal(), /voided/);
    assert.match(
      (await failure("record_peer_review", ACCEPTED)).message,
      /since the reviewer's packet/,
    );
  }
  await call("prepare_peer_review");
  await call("record_peer_review", ACCEPTED);
  inSqlite(
    path.join(box.home, "assay.db"),
    `UPDATE results SET inline_rows = '[4]' WHERE id = '${result_id}'`,
  );
  assert.match(await refusal(), /no longer passes.*damaged/);
});

test("a kept result has more rows than its reply, and parallel changes are all kept", async (t) => {
  const box = new Sandbox(t);
  const [server, other] = await Promise.all([box.serve(), box.serve()]);
  const { project_id, call, keep } = await begin(server, []);
  const reply = await keep("SELECT number FROM numbers(500)", { max_rows: 3 });
  assert.deepEqual(
    [
      reply.rows.length,
      reply.truncated,
      (await server.call("get_result", { result_id: reply.result_ref_id })).row_count,
    ],
    [3, true, 500],
  );
  await keep("SELECT number, repeat('x', 90) FROM numbers(5000)", { max_rows: 5000 });
  assert.equal(
    (await server.failure("execute_query", { sql: "SELECT 1", persist_result: true })).code,
    "INVALID_ARGUMENT",
  );
  await Promise.all(
    range(30).map((n) =>
      [server, other][n % 2].call("record_research_memory", {
        project_id,
        kind: "k",
        statement: String(n),
      }),
    ),
  );
  const pages = await server.pages("get_research_memory", { project_id, page_size: 7 });
  assert.equal(
    new Set(pages.flatMap((page) => page.memory.map((note) => note.statement))).size,
    30,
  );
  assert.equal((await call("get_research_evidence", { phase: "mapping" })).evidence.length, 2);
});

test("projects and their evidence are their caller's alone", async (t) => {
  const server = await serveShop(t);
  const [admin, analyst] = [server.as(), server.as(addToken(server.box, "ana"))];
  const { project_id, failure } = await begin(analyst, []);
  assert.equal((await admin.failure("get_research_project", { project_id })).code, "NOT_FOUND");
  assert.equal((await admin.call("list_research_projects", { status: "all" })).count, 0);
  const ref_id = (await admin.query(SPREAD)).result_id;
  assert.equal(
    (await failure("attach_research_evidence", { kind: "query_result", ref_id, phase: "mapping" }))
      .code,
    "NOT_FOUND",
  );
});
