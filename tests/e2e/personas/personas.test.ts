// Personas, prompts, packs, and the reviews that a dispatcher's manifest requires.
import assert from "node:assert/strict";
import path from "node:path";
import { test } from "node:test";
import { CUBE_MODEL } from "../support/metrics.ts";
import { Restarting } from "../support/restarting.ts";
import { Sandbox, serve } from "../support/sandbox.ts";
import { simulateMix } from "../support/simulated_mix.ts";

const FILES = { "sales.csv": "day,sold\n2024-01-01,1\n2024-01-02,3\n" };

test("every tool, argument and role that a persona or a prompt names exists", async (t) => {
  const server = await serve(t, FILES, {
    ASSAY_TOOLSETS: "all",
    ASSAY_PACKS: "gnosis",
    GRAFANA_TOOLS_ENABLED: "true",
    RPC_URL_LOCAL: "http://127.0.0.1",
    RPC_SCAN_ENABLED: "true",
    ASSAY_MODELS: CUBE_MODEL,
  });
  const tools = new Map<string, string[]>(
    (await server.result("tools/list")).tools.map((tool) => [
      tool.name,
      Object.keys(tool.inputSchema.properties),
    ]),
  );
  const roles = (await server.call("get_agent_persona")).personas.map((each) => each.role);
  assert.equal(roles.length, 36);
  const texts = new Map<string, string>();
  for (const role of roles)
    texts.set(role, (await server.call("get_agent_persona", { role })).persona);
  for (const { name, arguments: blanks } of (await server.result("prompts/list")).prompts) {
    const { messages } = await server.result("prompts/get", {
      name,
      arguments: Object.fromEntries(blanks.map((blank) => [blank.name, `<${blank.name}>`])),
    });
    texts.set(name, messages[0].content.text);
    for (const blank of blanks)
      assert.ok(
        messages[0].content.text.includes(`<${blank.name}>`),
        `${name} drops ${blank.name}`,
      );
  }
  const faults = [];
  let calls = 0;
  for (const [name, text] of texts) {
    if (/\{\{include/.test(text)) faults.push(`${name} has an unfilled include`);
    for (const [, word, list] of text.matchAll(/`([a-z0-9_]+)(?:\(([^`]*)\))?`/g)) {
      calls += Number(list !== undefined);
      if (
        !tools.has(word) &&
        (list !== undefined || (roles.includes(name) && !roles.includes(word)))
      )
        faults.push(`${name}: ${word}`);
      for (const argument of list?.split(", ").filter(Boolean) ?? [])
        if (!tools.get(word)?.includes(argument)) faults.push(`${name}: ${word}(${argument})`);
    }
  }
  assert.deepEqual(faults, []);
  assert.ok(calls > 100);
  assert.match(texts.get("adopt_persona_analytics_reporter"), /\{\{value:RESULT_ID column\}\}/);
});

test("an operator's personas and packs join the built-in ones", async (t) => {
  const box = new Sandbox(t, FILES);
  box.write(
    {
      "own/Pricing_Reviewer.MD":
        "\ufeff# Pricing\r\n\r\nCheck prices.\r\n\r\n{{include:rules/quality}}\r\n",
      "own/ui_designer.md": "Use bars only.",
      "faulty/a.md": "{{include:rules/none}}",
      "shop/pack.yaml":
        "prompts:\n  - {name: returns, arguments: {item: Which.}}\nresources:\n  - {uri: 'shop://policy'}\n  - {uri: 'shop://tables/', tool: list_tables, variables: [database]}\ndefaults:\n  - {with: [data], set: {max_rows: 1}}\n  - {with: [url], set: {query_timeout: 0}}\n",
      "shop/prompts/returns.md": "Returns of {{item}}.",
      "shop/resources/policy.md": "Thirty days.",
      "broken/pack.yaml": "prompts:\n  - name: gone\n",
    },
    box.work,
  );
  const server = await box.serve({
    ASSAY_PERSONAS: path.join(box.work, "own"),
    ASSAY_PACKS: "shop",
  });
  const { personas } = await server.call("get_agent_persona");
  assert.deepEqual(
    [personas.length, personas.find((each) => each.role === "pricing_reviewer").summary],
    [25, "Check prices."],
  );
  assert.match(
    (await server.call("get_agent_persona", { role: "Pricing reviewer" })).persona,
    /Rules for every figure/,
  );
  assert.equal(
    (await server.call("get_agent_persona", { role: "ui_designer" })).persona,
    "Use bars only.",
  );
  assert.match(
    (await server.call("get_agent_persona", { role: "defi_analyst" })).warnings[0],
    /pack gnosis, which is off/,
  );
  assert.match(
    (await server.failure("get_agent_persona", { role: "growht_analyst" })).hint,
    /growth_analyst/,
  );
  assert.equal(
    (await server.result("prompts/get", { name: "returns", arguments: { item: "{{item}}" } }))
      .messages[0].content.text,
    "Returns of {{item}}.",
  );
  assert.equal(
    (await server.result("resources/read", { uri: "shop://policy" })).contents[0].text,
    "Thirty days.",
  );
  assert.match(
    (await server.result("resources/read", { uri: "shop://tables/default" })).contents[0].text,
    /sales/,
  );
  assert.equal((await server.query("SELECT * FROM sales")).row_count, 1);
  for (const [env, expected] of [
    [{ ASSAY_PERSONAS: "faulty" }, /a\.md cannot include rules\/none/],
    [{ ASSAY_PACKS: "broken" }, /line 2: the pack has no prompts\/gone\.md/],
    [{ ASSAY_PACKS: "nowhere" }, /there is no pack nowhere/],
  ] as const)
    assert.match(box.run(["call", "get_help"], { env }).stderr, expected);
});

test("a manifest's reviews are enforced, across restarts", async (t) => {
  const server = new Restarting(new Sandbox(t, { ...FILES, "mix.csv": simulateMix(2).csv }), {
    ASSAY_GATES: "off",
  });
  const gates = async (plan: object) =>
    (
      await server.call("record_dispatch_manifest", { abandon_reason: "Another request.", ...plan })
    ).gates.map((gate) => gate.role);
  for (const [plan, expected] of [
    [{ intent: "quick_answer", sectors: ["a", "A", "b"] }, []],
    [{ intent: "full_report", sectors: ["a", "b", "c"] }, ["reality_checker"]],
    [
      { intent: "full_report", is_external: true, specialists: ["statistical_reviewer"] },
      ["statistical_reviewer"],
    ],
    [{ intent: "unified measurement" }, ["mmm_causal_reviewer", "unified_causal_reviewer"]],
    [{ intent: "specialist_topic", specialists: ["chain_forensics"] }, ["forensic_reviewer"]],
    [{ intent: "lite_report", parallelism: "parallel" }, ["reality_checker"]],
  ] as const)
    assert.deepEqual(await gates(plan), expected);
  const chart = async () =>
    (await server.call("generate_chart", { sql: "SELECT * FROM sales" })).chart_id;
  const report = async (id: string, args = {}) =>
    (
      await server.attempt("generate_report", {
        title: "Sales",
        content_markdown: `{{chart:${id}}}`,
        ...args,
      })
    ).error?.message;
  const review = (verdict: string) =>
    server.call("record_review", { role: "reality_checker", verdict, notes: "Totals checked." });
  const first = await chart();
  assert.match(await report(first), /reality_checker has not passed/);
  assert.match(
    (await server.failure("record_dispatch_manifest", { intent: "quick_answer" })).hint,
    /abandon_reason/,
  );
  await review("BLOCK");
  assert.match(await report(first), /has blocked/);
  assert.equal((await review("PASS")).may_report, true);
  assert.equal(await report(first), undefined);
  assert.match(await report(await chart()), /made after its review/);

  await gates({ intent: "mmm" });
  assert.match(
    (
      await server.failure("record_review", {
        role: "mmm_causal_reviewer",
        verdict: "PASS",
        notes: "Fine.",
      })
    ).hint,
    /review_causal_dag/,
  );
  assert.match(await report(first), /review_causal_dag/);
  const { model_id } = await server.call("fit_mmm", {
    sql: "SELECT * FROM mix",
    kpi: "sales",
    media: ["m0"],
    controls: ["price"],
    resamples: 20,
  });
  await server.call("review_causal_dag", {
    model_id,
    edges: [
      { from: "m0", to: "sales" },
      { from: "price", to: "sales" },
    ],
  });
  assert.equal(await report(first), undefined);
  await gates({ intent: "research" });
  assert.match(await report(first), /publish_research_report/);
  assert.equal(await report(first, { analysis_id: "another chat" }), undefined);
});

test("a lookup whose query fails does not answer that nothing matches", async (t) => {
  const box = new Sandbox(t, FILES);
  const list = `{name: codes, sql: "SELECT toInt32({code:String}) AS code"}`;
  box.write(
    {
      "shop/pack.yaml": `lookups:\n  - {name: find_code, description: Find one., argument: {code: Which.}, lists: [${list}]}\n`,
    },
    box.work,
  );
  const server = await box.serve({ ASSAY_PACKS: "shop" });
  assert.deepEqual((await server.call("find_code", { code: "7" })).codes, [{ code: 7 }]);
  assert.match((await server.failure("find_code", { code: "seven" })).message, /seven/);
});
