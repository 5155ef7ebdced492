// Cerebro's fields, its lean list with load_tools, and the work that it stored.
import assert from "node:assert/strict";
import { test } from "node:test";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { SSEClientTransport } from "@modelcontextprotocol/sdk/client/sse.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import { ToolListChangedNotificationSchema } from "@modelcontextprotocol/sdk/types.js";
import { bearer, serveShop, TOKEN } from "../support/http.ts";
import { PROGRAM, Sandbox, serve } from "../support/sandbox.ts";
import { STATELESS } from "../support/server.ts";

const FILES = { "sales.csv": "day,sold\n2024-01-01,1\n2024-01-02,3\n" };
const CEREBRO = { ASSAY_PROFILE: "cerebro", ASSAY_GATES: "off" };

test("replies have Cerebro's fields and codes", async (t) => {
  const server = await serve(t, FILES, CEREBRO);
  const reply = await server.query("SELECT number AS n FROM numbers(400)", { max_rows: 300 });
  assert.deepEqual(
    [
      reply.sql,
      reply.database,
      reply.row_count,
      reply.rows_returned,
      reply.rows.length,
      reply.truncated,
      reply.fetch_mode,
      reply.result_ref_id,
    ],
    ["SELECT number AS n FROM numbers(400)", "default", 300, 200, 200, true, "rows", null],
  );
  assert.deepEqual(reply.warnings.slice(0, 3), [
    "limit_applied",
    "more_rows_available",
    "tool_row_cap_applied",
  ]);
  const small = await server.query("SELECT *, 'a|b' AS c FROM sales", { explain_context: true });
  assert.deepEqual(
    [small.warnings, small.context.map((each) => each.name)],
    [[], ["default.sales"]],
  );
  assert.ok(small.summary_markdown.includes("| 2024-01-02 | 3 | a\\|b |"));
  assert.deepEqual(await server.call("list", { kind: "tables" }), await server.call("list_tables"));
  assert.deepEqual(
    (await server.call("list", { kind: "saved_queries", database: "dbt" })).queries,
    [],
  );

  const { chart_id } = await server.call("generate_chart", { sql: "SELECT * FROM sales" });
  const report = await server.call("generate_report", {
    title: "Sales",
    subtitle: "So far",
    content_markdown: `{{chart:${chart_id}}}`,
  });
  assert.deepEqual(
    [report.queries[chart_id].sql, report.charts[chart_id].series.length, report.subtitle],
    ["SELECT * FROM sales", 1, "So far"],
  );
  assert.match(report.sections_html, /<h1>Sales/);
  const claims = [
    { value: 4, formula: "a + b", components: { a: 1, b: 3 }, check_query: "SELECT 5" },
    { value: 4, formula: "a +" },
  ];
  assert.match(
    (await server.call("verify_numbers", { claims_json: JSON.stringify(claims) })).summary_markdown,
    /ARITHMETIC PASS\. CHECK MISMATCH.*\n.*FORMULA ERROR/,
  );
});

for (const kind of ["stdio", "http", "sse"]) {
  test(`${kind}: load_tools tells the official client, which then sees the tools`, async (t) => {
    const env = { ...CEREBRO, LEAN_CORE_ENABLED: "true", ASSAY_HOST: "127.0.0.1" };
    const client = new Client({ name: "test", version: "1" });
    t.after(() => client.close());
    const options = { requestInit: { headers: bearer(TOKEN) } };
    const url = kind === "stdio" ? "" : (await serveShop(t, env)).url;
    await client.connect(
      kind === "stdio"
        ? new StdioClientTransport({
            command: PROGRAM,
            ...(new Sandbox(t).options(env) as object),
            stderr: "ignore",
          })
        : kind === "http"
          ? new StreamableHTTPClientTransport(new URL("/mcp", url), options)
          : new SSEClientTransport(new URL("/sse", url), options),
    );
    const names = async () => (await client.listTools()).tools.map((tool) => tool.name);
    const before = await names();
    assert.ok(
      before.length <= 20 &&
        before.includes("load_tools") &&
        client.getServerCapabilities().tools.listChanged,
    );
    const told = new Promise((resolve) =>
      client.setNotificationHandler(ToolListChangedNotificationSchema, resolve),
    );
    const { note, ...reply } = (
      await client.callTool({
        name: "load_tools",
        arguments: { names: ["fit_mmm", "find", "fit_mm"] },
      })
    ).structuredContent as any;
    assert.deepEqual(reply, {
      unhidden: ["fit_mmm"],
      unknown: ["fit_mm"],
      already_core: ["find"],
      list_changed_emitted: true,
    });
    assert.match(note, /Nearest: fit_mmm/);
    await told;
    assert.deepEqual((await names()).sort(), [...before, "fit_mmm"].sort());
  });
}

test("the stateless revision's list stays as it is", async (t) => {
  const server = new Sandbox(t).spawn();
  await server.open(STATELESS);
  const before = await server.result("tools/list");
  assert.equal(
    (await server.call("load_tools", { names: ["measure"] })).list_changed_emitted,
    false,
  );
  assert.deepEqual(await server.result("tools/list"), before);
});

test("saved queries and research folders are imported once, and can be finished", async (t) => {
  const box = new Sandbox(t, FILES);
  const result = {
    kind: "query_result",
    ref_id: "qry_0123456789ab",
    phase: "execution",
    title: "Sold",
  };
  const chart = { kind: "chart", ref_id: "chart_1", phase: null, title: "Trend" };
  const phases = (...statuses: string[]) =>
    Object.fromEntries(
      ["mapping", "hypothesis", "execution", "verification", "publication"].map((phase, at) => [
        phase,
        { phase, status: statuses[at] ?? "completed", plan_markdown: `Do ${phase}.` },
      ]),
    );
  const project = (project_id: string, statuses: string[]) => ({
    project_id,
    hypothesis: "Sales grow.",
    scope: "2024",
    target_models: [],
    phases: phases(...statuses),
  });
  const files = {
    "saved_queries.json": {
      queries: {
        total: { sql: "SELECT sum(sold) FROM sales", database: "default", description: "All." },
        wipe: { sql: "DROP TABLE sales", database: "default" },
        "a b": { sql: "SELECT 1" },
      },
    },
    "research_projects/rp_aaaaaaaaaaaa/project.json": project("rp_aaaaaaaaaaaa", [
      "completed",
      "completed",
      "completed",
      "pending",
      "pending",
    ]),
    "research_projects/rp_aaaaaaaaaaaa/evidence.json": [result, chart],
    "research_projects/rp_aaaaaaaaaaaa/findings.json": [
      {
        id: "find_1",
        title: "Up",
        conclusion: "They do.",
        confidence: 0.9,
        evidence_refs: [result, chart],
      },
    ],
    "research_projects/rp_aaaaaaaaaaaa/artifacts/query_results/qry_0123456789ab.json": {
      sql: "SELECT sum(sold) AS n FROM sales",
      database: "default",
      columns: ["n"],
      rows: [["12345678901234567890.5"]],
      row_count: 1,
    },
    "research_projects/rp_bbbbbbbbbbbb/project.json": project("rp_bbbbbbbbbbbb", []),
    "research_projects/rp_cccccccccccc/project.json": project("rp_cccccccccccc", []),
    "research_projects/rp_cccccccccccc/memory.json": "no list",
  };
  box.write(
    Object.fromEntries(
      Object.entries(files).map(([name, value]) => [`.cerebro/${name}`, JSON.stringify(value)]),
    ),
    box.work,
  );
  const { status, stdout } = box.run(["import", ".cerebro"]);
  assert.deepEqual(
    [status, stdout.trim().split("\n").at(-1)],
    [1, "4 imported, 0 here already, 2 failed."],
  );
  assert.match(box.run(["import", ".cerebro"]).stdout, /0 imported, 4 here already, 2 failed/);

  const server = await box.serve();
  assert.deepEqual((await server.call("run_saved_query", { name: "total" })).rows, [[4]]);
  assert.equal((await server.failure("run_saved_query", { name: "wipe" })).code, "NOT_READ_ONLY");
  const { workflows } = await server.call("list_resumable_workflows");
  assert.deepEqual(
    workflows.map((each) => [each.workflow_id, each.next_step.tool]),
    [["rp_aaaaaaaaaaaa", "verify_research_phase"]],
  );
  assert.equal(
    (await server.call("get_workflow_resume_hint", { workflow_id: "rp_bbbbbbbbbbbb" })).finished,
    true,
  );
  const args = { project_id: "rp_aaaaaaaaaaaa" };
  assert.deepEqual(
    (await server.call("get_research_findings", args)).findings[0].evidence_refs.map(
      (each) => each.ref_id,
    ),
    [result.ref_id],
  );
  assert.match(
    (await server.call("get_research_memory", args)).memory[0].statement,
    /chart_1 was not imported/,
  );
  assert.deepEqual((await server.call("get_result", { result_id: result.ref_id })).tables, [
    "default.sales",
  ]);
  await server.call("verify_research_phase", args);
  await server.call("record_peer_review", { ...args, result: { overall_decision: "accepted" } });
  const published = await server.call("publish_research_report", {
    ...args,
    title: "Sales",
    content_markdown: `They came to {{value:${result.ref_id} n}}.`,
  });
  assert.equal(published.figures.cited, 1);
});
