import assert from "node:assert/strict";
import fs from "node:fs";
import { test } from "node:test";
import { type Environment, Sandbox, serve } from "../support/sandbox.ts";
import { inSqlite } from "../support/sqlite.ts";

const FILES = {
  "stock.csv": "day,shop,balance,sold\n2024-01-01,a,5,1\n2024-01-02,a,7,3\n2024-01-02,b,2,4\n",
  "shops.csv": "shop,city\na,Oslo\nb,Rome\n",
};
const SOLD = "SELECT shop, sum(sold) AS n FROM stock GROUP BY shop";
const gatesOf = (error: any) => [...error.message.matchAll(/(\w+): [A-Zc]/g)].map((m) => m[1]);

test("gates that block", async (t) => {
  const server = await serve(t, FILES, { ASSAY_PROFILE: "cerebro" });
  const chart = { sql: SOLD, chart_type: "bar" };
  const refusal = await server.failure("generate_chart", { ...chart, analysis_id: "one" });
  assert.equal(refusal.code, "GATE_UNMET");
  assert.deepEqual(gatesOf(refusal), ["discovery", "models_detailed", "tables_verified"]);
  assert.match(refusal.message, /Read 2 models/, "The warehouse has only two.");

  await server.call("discover_models", { query: "shop" });
  await server.call("describe_table", { table: "stock" });
  const ids = [(await server.call("generate_chart", chart)).chart_id];
  const report = () => ({
    title: "Sales",
    content_markdown: ids.map((id) => `{{chart:${id}}}`).join("\n\n"),
  });
  assert.deepEqual(gatesOf(await server.failure("generate_report", report())), [
    "min_charts",
    "exploratory_queries",
    "dimensional_breakdown",
    "relational_analysis",
  ]);
  await server.query(SOLD);
  await server.query("SELECT corr(balance, sold) FROM stock");
  for (const chart_type of ["pie", "line"])
    ids.push((await server.call("generate_chart", { sql: SOLD, chart_type })).chart_id);
  assert.deepEqual((await server.call("generate_report", report())).limitations, []);

  const other = await server.failure("generate_chart", { ...chart, analysis_id: "two" });
  assert.equal(other.code, "GATE_UNMET");
  await server.call("quick_chart", chart);
  const quality = await server.call("quality_metrics", { analysis_id: "one" });
  assert.deepEqual([quality.refusals, quality.reports, quality.exploratory_queries], [2, 1, 2]);
});

test("a gate reads the parts of using too", async (t) => {
  const server = await serve(t, FILES);
  const { chart_id } = await server.call("generate_chart", {
    sql: "SELECT shop, count() FROM s GROUP BY shop",
    using: { s: { sql: "SELECT shop FROM stock WHERE shop != ''" } },
    chart_type: "bar",
  });
  const content_markdown = `{{chart:${chart_id}}}`;
  const { unmet_gates } = await server.call("generate_report", { title: "T", content_markdown });
  assert.ok(unmet_gates.some((gap: any) => gap.gate === "residual_bucket_disclosure"));
});

test("by default, the reader is told of the data and not of the method", async (t) => {
  const write = async (env: Environment) => {
    const server = await serve(t, FILES, env);
    const { chart_id } = await server.call("generate_chart", { sql: SOLD, chart_type: "bar" });
    return server.call("generate_report", {
      title: "T",
      content_markdown: `{{chart:${chart_id}}}`,
    });
  };
  const plain = await write({});
  assert.deepEqual(plain.limitations, []);
  assert.doesNotMatch(fs.readFileSync(plain.path, "utf8"), /<h2>Known limitations/);
  assert.ok(plain.unmet_gates.some((gap: any) => gap.gate === "min_charts"));
  assert.doesNotMatch(JSON.stringify(plain), /correlation/);

  const cerebro = await write({ ASSAY_PROFILE: "cerebro", ASSAY_GATES: "note" });
  assert.ok(cerebro.limitations.includes("It rests on few views of the data."));
  assert.match(JSON.stringify(cerebro.unmet_gates), /correlation/);
});

test("by default, a mistake in a chart's SQL becomes a known limitation", async (t) => {
  const server = await serve(t, FILES);
  const review = async (sql: string, title = "A chart") => {
    const { chart_id } = await server.call("generate_chart", { sql, title, chart_type: "bar" });
    const content_markdown = `{{chart:${chart_id}}}`;
    const report = await server.call("generate_report", { title: "T", content_markdown });
    const isTold = /<h2>Known limitations.*“A chart”/.test(fs.readFileSync(report.path, "utf8"));
    return [report.unmet_gates.map((gap: any) => gap.gate), isTold];
  };
  const [stock, residual] = ["stock_flow_discipline", "residual_bucket_disclosure"];
  const monthly = "SELECT toStartOfMonth(day) AS month, sum(balance) FROM stock GROUP BY month";
  const labelled = "SELECT shop, count() FROM stock WHERE shop != '' GROUP BY shop";
  const related = "SELECT 'r', corr(balance, sold) FROM stock WHERE day > '2020-01-01'";
  const cases: [string, string, boolean, string?][] = [
    [stock, monthly, true],
    [stock, monthly, false, "Balance, summed across dates"],
    [stock, "SELECT day, sum(balance) FROM stock GROUP BY day", false],
    [stock, "SELECT shop, sum(balance) FROM stock WHERE day = '2024-01-02' GROUP BY 1", false],
    [residual, labelled, true],
    [residual, labelled, false, "Rows, excluding unnamed shops"],
    ["stationarity_on_correlations", related, true],
  ];
  for (const [gate, sql, isUnmet, title] of cases) {
    const [gates, isTold] = await review(sql, title);
    assert.deepEqual([gates.includes(gate), isTold], [isUnmet, isUnmet], sql);
  }
});

test("the volume gate watches the tables that a pack or a setting names", async (t) => {
  const rows = "pool,volume\na,1\nb,2\n";
  const files = { "fct_execution_pools_daily.csv": rows, "swaps.csv": rows };
  const cases: [Environment, string[]][] = [
    [{}, []],
    [{ ASSAY_PACKS: "gnosis" }, ["fct_execution_pools_daily"]],
    [{ ASSAY_ROUTED_VOLUME_TABLES: "swaps" }, ["swaps"]],
  ];
  for (const [env, expected] of cases) {
    const server = await serve(t, files, env);
    const watched = [];
    for (const table of ["fct_execution_pools_daily", "swaps"]) {
      const sql = `SELECT pool, sum(volume) FROM ${table} GROUP BY pool`;
      const { chart_id } = await server.call("generate_chart", { sql, chart_type: "bar" });
      const content_markdown = `{{chart:${chart_id}}}`;
      const report = await server.call("generate_report", { title: "T", content_markdown });
      if (report.unmet_gates.some((gap: any) => gap.gate === "aggregator_volume_dedup"))
        watched.push(table);
    }
    assert.deepEqual(watched, expected);
  }
});

test("a metric that fits must be tried for each new question", async (t) => {
  const box = new Sandbox(t, FILES);
  const cube =
    "cubes: [{name: stock, sql_table: stock, measures: [{name: sold, type: sum, sql: sold}]}]";
  box.write({ "stock.yml": cube }, box.work);
  const server = await box.serve({ ASSAY_GATES: "block", ASSAY_MODELS: box.work });
  const unmet = async () => gatesOf(await server.failure("generate_chart", { sql: SOLD }));
  const preflight = () => server.call("preflight_analytics_request", { query: "sold" });
  assert.ok((await unmet()).includes("routing"));

  assert.equal((await preflight()).route, "semantic_ready");
  assert.equal((await unmet())[0], "semantic_attempt");
  await server.failure("query_metrics", { no_such_argument: 1 });
  assert.equal((await unmet())[0], "discovery", "Even a refused attempt counts.");
  await server.call("find", { query: "sold" });
  assert.equal((await unmet())[0], "models_detailed", "A search starts no new question.");
  await preflight();
  assert.equal((await unmet())[0], "semantic_attempt");
});

test("only what a reply shows counts for the gates", async (t) => {
  const server = await serve(t, FILES);
  await server.call("search_models", { query: "shop", limit: 1 });
  await server.call("open_model_lineage", { seed_model: "stock" });
  await server.call("explain_query", { sql: SOLD });
  const before = await server.call("quality_metrics");
  assert.deepEqual(
    [before.models_uncovered, before.models_detailed, before.exploratory_queries],
    [1, 0, 0],
  );
  await server.call("get_result", { result_id: (await server.query(SOLD)).result_id });
  assert.equal((await server.call("quality_metrics")).exploratory_queries, 1);
});

test("a model that a search found is examined or set aside", async (t) => {
  const server = await serve(t, FILES);
  const exclusions: [string, object][] = [
    ["record_model_exclusion", { model_name: "shops" }],
    ["record_model_exclusion_batch", { model_names: ["default.SHOPS"] }],
    ["exclude_models_by_prefix", { prefix: "sh" }],
    ["exclude_all_discovered_except", { keep: ["stock"] }],
  ];
  for (const [analysis_id, args] of exclusions) {
    await server.call("search_models", { query: "shop", analysis_id });
    const { excluded, uncovered } = await server.call(analysis_id, args);
    assert.deepEqual([excluded, uncovered], [["shops"], ["stock"]]);
    await server.query(SOLD);
    assert.equal((await server.call("quality_metrics")).models_uncovered, 0);
  }
});

test("the trace has calls and notes", async (t) => {
  const server = await serve(t, FILES, { THINKING_ALWAYS_ON: "false" });
  await server.call("log_reasoning", { step: "plan", content: "Look at sales", analysis_id: "a" });
  await server.failure("execute_query", { sql: "SELECT nope" });
  await server.call("set_thinking_mode", { enabled: false });
  assert.equal((await server.call("log_reasoning", { step: "s", content: "Hush" })).logged, false);
  const { steps } = await server.call("get_reasoning_log", { session_id: "a" });
  assert.deepEqual(
    steps.map((step: any) => [step.tool_name, step.success, step.content]),
    [
      ["log_reasoning", true, "Look at sales"],
      ["execute_query", false, undefined],
      ["set_thinking_mode", true, undefined],
      ["log_reasoning", true, undefined],
    ],
  );
  const { tools } = await server.call("get_performance_stats");
  const query = tools.find((tool: any) => tool.tool_name === "execute_query");
  assert.deepEqual([query.calls, query.failures], [1, 1]);
});

test("a module's models are set aside together", async (t) => {
  const server = await serve(t, { ...FILES, "eu/shop_costs.csv": "shop,cost\na,1\n" });
  const { results } = await server.call("search_models", { query: "shop" });
  const { module } = results.find((hit: any) => hit.name.endsWith("shop_costs"));
  const { excluded, uncovered } = await server.call("exclude_module", { module });
  assert.deepEqual([excluded, uncovered], [["shop_costs"], ["shops", "stock"]]);
});

test("old steps expire, whoever made them", (t) => {
  const box = new Sandbox(t, FILES);
  const inStore = (sql: string) => inSqlite(`${box.home}/assay.db`, sql);
  const step = (label: string) =>
    assert.equal(
      box.run(["call", "list_databases", "{}"], { env: { CEREBRO_OWNER: label } }).status,
      0,
    );
  const age = (days: number) => inStore(`UPDATE steps SET at = at - ${days} * 86400000000`);
  for (const label of ["a", "b", "c"]) step(label);
  age(20);
  step("b");
  assert.equal(inStore("SELECT count(*), count(DISTINCT owner) FROM steps"), "[(4, 3)]");
  age(20);
  step("d");
  assert.equal(inStore("SELECT count(*), count(DISTINCT owner) FROM steps"), "[(2, 2)]");
});
