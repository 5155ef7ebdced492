// Finding and reading metrics, what is hidden, and the profile praxis.
import assert from "node:assert/strict";
import fs from "node:fs";
import { test } from "node:test";
import { jsonBytes, namesOf } from "../support/data.ts";
import { manifest, model } from "../support/dbt.ts";
import { CUBE_MODEL, DBT_MODEL, salesModel, serveModels, shopFiles } from "../support/metrics.ts";
import { serve } from "../support/sandbox.ts";
import { measures, serveSales, serveShop } from "./setup.ts";

test("metrics are found by a question, and can be read", async (t) => {
  const server = await serveSales(t);
  const found = await server.call("find", { query: "revenue by city per month" });
  assert.deepEqual(
    [found.route, found.top_metrics[0]],
    ["semantic_ready", { name: "sales.revenue", label: "Revenue", executable: true }],
  );
  assert.equal(
    (await server.call(found.recommended_action.tool, found.recommended_action.args)).row_count,
    3,
  );
  assert.deepEqual(
    namesOf((await server.call("discover_metrics", { query: "takings" })).results),
    measures,
  );
  const { results, operators } = await server.call("search_model", {
    question: "what did the tills take",
  });
  assert.deepEqual(
    [results[0].name, results[0].members[0].note, operators.time.includes("inDateRange")],
    ["sales", "Prefer this.", true],
  );
  assert.deepEqual(
    (await server.call("describe_model")).models.map(({ name, member_count }) => [
      name,
      member_count,
    ]),
    [
      ["shops", 2],
      ["sales", 3],
    ],
  );
  const { contents } = await server.result("resources/read", {
    uri: "assay://semantic-metric/sales.revenue",
  });
  const details = JSON.parse(contents[0].text);
  assert.deepEqual(
    [details.definition, details.allowed_dimensions],
    [{ agg: "sum", expr: "price" }, ["sales.item", "sales.sold_at", "shops.city"]],
  );
  const overview = await server.result("resources/read", {
    uri: "assay://semantic-graph-overview",
  });
  assert.deepEqual(JSON.parse(overview.contents[0].text).relationships, [
    ["sales", "many_to_one", "shops"],
  ]);
});

test("a metric is recommended only when the question names it", async (t) => {
  const server = await serve(t, {}, { ASSAY_MODELS: CUBE_MODEL });
  for (const [query, metrics] of Object.entries({
    "how many orders per month": ["orders.count"],
    "average payment by method": ["payments.avg_payment"],
    "net revenue and buyers last 7 days": ["orders.net_revenue", "orders.buyers"],
    "what rate of tax applies": [],
  })) {
    const { recommended_metrics, recommended_dimensions: dimensions } = await server.call(
      "preflight_analytics_request",
      { query },
    );
    assert.deepEqual(recommended_metrics, metrics, query);
    if (metrics.length > 0) await server.call("explain_metric_query", { metrics, dimensions });
  }
});

test("with models, core has the metric tools and keeps its limits; without, preflight says so", async (t) => {
  const { tools } = await (await serveShop(t)).result("tools/list");
  assert.ok(
    ["query_metrics", "run_query", "search_model", "get_metric_details"].every((name) =>
      namesOf(tools).includes(name),
    ),
  );
  assert.ok(
    tools.length <= 20 && jsonBytes({ tools }) <= 14000,
    `${tools.length} tools in ${jsonBytes({ tools })} bytes`,
  );
  assert.equal(
    (await (await serve(t)).call("preflight_analytics_request", { query: "revenue" })).route,
    "semantic_disabled",
  );
});

test("what reads a private dbt model is hidden", async (t) => {
  const hidden = manifest([
    model("customers", { meta: { expose_to_mcp: false } }),
    model("orders"),
  ]);
  const server = await serveModels(
    t,
    { "manifest.json": hidden, "semantic_manifest.json": fs.readFileSync(DBT_MODEL) },
    { ASSAY_DBT_MANIFEST: "manifest.json" },
    shopFiles("shop/"),
  );
  assert.deepEqual((await server.call("query_metrics", { metrics: ["order_count"] })).rows, [
    [200],
  ]);
  const { code, message } = await server.failure("query_metrics", {
    metrics: ["order_count"],
    dimensions: ["customer__tier"],
  });
  assert.deepEqual([code, /customer__country/.test(message)], ["NOT_FOUND", false]);
  assert.ok(!namesOf((await server.call("describe_model")).models).includes("customers"));
});

test("so is a cube, a member or a join that reaches one", async (t) => {
  const cubes = salesModel(
    '      - { name: top_rent, type: max, sql: "(SELECT max(rent) FROM shops)" }',
    '  - { name: copy, sql: "SELECT * FROM shops", measures: [{ name: count, type: count }] }',
  );
  const files = {
    "manifest.json": manifest([model("shops", { meta: { expose_to_mcp: false } })]),
    "m.yml": cubes,
  };
  const server = await serveModels(t, files, { ASSAY_DBT_MANIFEST: "manifest.json" });
  assert.deepEqual(
    namesOf((await server.call("discover_metrics", { query: "" })).results),
    measures,
  );
  assert.equal(
    (await server.failure("get_metric_details", { metric_name: "sales.top_rent" })).code,
    "NOT_FOUND",
  );
  assert.equal(
    (
      await server.failure("explain_metric_query", {
        query: { measures, joinHints: [["sales", "shops"]] },
      })
    ).code,
    "NOT_FOUND",
  );
});

test("the profile praxis has its three tools, in text, and takes no SQL", async (t) => {
  const server = await serve(t, shopFiles(), {
    ASSAY_MODELS: CUBE_MODEL,
    ASSAY_PROFILE: "praxis",
    MAX_ROWS: "50",
  });
  const call = async (name: string, args = {}) => {
    const { content, isError } = await server.result("tools/call", { name, arguments: args });
    assert.equal(isError, false);
    return content[0].text;
  };
  assert.deepEqual(namesOf((await server.result("tools/list")).tools), [
    "search_model",
    "describe_model",
    "run_query",
  ]);
  for (const name of ["execute_query", "call_tool", "query_metrics"])
    assert.ok((await server.request("tools/call", { name, arguments: { sql: "SELECT 1" } })).error);
  assert.match(await call("describe_model"), /^- sales \(view, \d+ members\) — Orders with/m);
  const found = await call("search_model", { question: "revenue by channel" });
  assert.match(
    found,
    /^## sales \(view\)[^]*\| sales\.channel \| dimension \| string \| .*notContains/,
  );
  assert.doesNotMatch(found, /\(cube\)/);

  const [reply, warnings] = (
    await call("run_query", {
      query: { measures: ["orders.max_amount"], dimensions: ["orders.id"], limit: 99999 },
    })
  ).split("\n\nWarnings:");
  const { columns, rows, ...rest } = JSON.parse(reply);
  assert.deepEqual(columns, [
    { id: "orders.id", label: "Id", kind: "dimension" },
    { id: "orders.max_amount", label: "Max Amount", kind: "measure" },
  ]);
  assert.deepEqual(
    [Object.keys(rows[0]), rows.length, rest],
    [["orders.id", "orders.max_amount"], 30, { rows_returned: 30, rows_total: 50, sql: rest.sql }],
  );
  assert.match(warnings, /more than these 50 rows[^]*No view covers[^]*a limit and no order/);
  assert.match(
    await call("run_query", { query: { measures: ["orders.cont"], sql: "SELECT 1" } }),
    /^QUERY REJECTED:\n- A query has no key sql.*\n- There is no measure orders\.cont\. Nearest: orders\.count/,
  );
});
