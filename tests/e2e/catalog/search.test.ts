import assert from "node:assert/strict";
import { test } from "node:test";
import { jsonBytes, namesOf, range, SHOP } from "../support/data.ts";
import { model, NODES, ORDERS, Project } from "../support/dbt.ts";
import { until } from "../support/engine.ts";
import { SCALED_TIMEOUT } from "../support/program.ts";
import { serve } from "../support/sandbox.ts";
import type { Server } from "../support/server.ts";
import { serveHttp } from "../support/web.ts";

const found = async (server: Server, query: string, args = {}) =>
  namesOf((await server.call("search_models", { query, ...args })).results);

test("a question finds its model however it is worded", async (t) => {
  const box = new Project(t);
  box.write({ "words.yaml": "subscription: [membership, club card]\n" }, box.work);
  const server = await box.serve({ ASSAY_SYNONYMS: "words.yaml" });
  for (const [query, name] of Object.entries({
    "what were our daily revenues?": "fct_revenue_daily",
    "rev per day": "fct_revenue_daily",
    "subscritpion plans": "dim_customers",
    "club cards": "dim_customers",
    baskets: "fct_orders",
    ZURICH: "fct_orders",
    注文: "fct_orders",
    orders: "fct_orders",
    STG_ORDERS: "stg_orders",
  })) {
    assert.equal((await found(server, query))[0], name, query);
  }
  for (const query of ["xylophone", "weather at the plank tomorrow", "the of and", "?!"])
    assert.deepEqual(await found(server, query), [], query);
  assert.equal(
    (await server.failure("search_models", { query: "a".repeat(2001) })).code,
    "TOO_LARGE",
  );
  assert.deepEqual(
    (await server.call("search_models", { query: "euros" })).results[0].matched_columns,
    ["amount"],
  );
});

test("filters narrow a search or a listing, and a misspelt one is pointed out", async (t) => {
  const server = await new Project(t).serve();
  assert.deepEqual(await found(server, "", { tags: ["FINANCE"] }), [
    "fct_orders",
    "fct_revenue_daily",
  ]);
  assert.deepEqual(await found(server, "", { tags: ["finance", "tier1"] }), ["fct_orders"]);
  assert.deepEqual(await found(server, "orders", { module: "staging" }), ["stg_orders"]);
  assert.match(
    (await server.call("search_models", { module: "stagin" })).warnings.join(),
    /Nearest: staging/,
  );
});

test("a curated or much-queried model comes before its twin", async (t) => {
  const twins = [
    model("visits_x"),
    model("visits_y"),
    model("calls_x"),
    model("calls_y", { meta: { certified: true } }),
  ];
  const server = await new Project(t, twins, { "shop/visits_y.csv": ORDERS }).serve();
  assert.deepEqual(
    [(await found(server, "calls"))[0], (await found(server, "visits"))[0]],
    ["calls_y", "visits_x"],
  );
  await server.query("SELECT count() FROM shop.visits_y");
  const [best] = (await server.call("search_data", { query: "visits" })).matches;
  assert.deepEqual([best.object, best.usage_touches], ["shop.visits_y", 1]);
});

test("find gives metrics, models and tables that dbt does not know, and its advice can be followed", async (t) => {
  const server = await new Project(t, NODES, {
    "shop/fct_orders.csv": ORDERS,
    "order_notes.csv": "note\nlate\n",
  }).serve();
  const reply = await server.call("find", { query: "order value" });
  assert.deepEqual(namesOf(reply.top_metrics), ["order_total"]);
  assert.deepEqual(
    namesOf(reply.top_models)
      .filter((name) => name.includes("order"))
      .sort(),
    ["fct_orders", "order_notes", "stg_orders"],
  );
  for (const query of ["order value", "notes", "export a csv file", "xylophone"]) {
    const { tool, args } = (await server.call("find", { query })).recommended_action;
    await server.call(tool, args);
  }
  assert.equal(
    (await server.call("search_data", { query: "order value" })).matches[0].kind,
    "metric",
  );
});

test("without dbt, the tools work from the tables", async (t) => {
  const server = await serve(t, SHOP);
  assert.deepEqual(await found(server, "which cities have shops"), ["eu.stores"]);
  const { details } = await server.call("discover_models", { query: "prices" });
  assert.deepEqual(namesOf(details[0].columns), ["price", "id", "item"]);
  assert.deepEqual(
    namesOf(
      (await server.call("get_relevant_columns", { model_name: "orders", query: "prices" }))
        .columns,
    ),
    ["price", "id"],
  );
  assert.match(
    (await server.failure("get_model_details", { model_name: "ordrs" })).hint,
    /Nearest: orders/,
  );
  const { tables, total } = await server.call("profile_schema");
  assert.deepEqual(
    [total, tables.map((each: any) => [each.schema, each.table, each.est_rows, each.columns])],
    [
      2,
      [
        ["default", "orders", 3, 3],
        ["eu", "stores", 2, 1],
      ],
    ],
  );
});

test("a search knows a file's columns as a query does, and says when it does not yet", async (t) => {
  const server = await serve(
    t,
    {
      "small.csv": "Day;Net price;Code\n31.01.2024;1,5;007\n",
      "large.csv": `quantity\n${"1234567\n".repeat(2_200_000)}`,
    },
    SCALED_TIMEOUT,
  );
  const typed = ({ columns }: any) =>
    columns.map((column: any) => [column.name, column.type ?? column.data_type]);
  const known = typed(await server.call("get_model_details", { model_name: "small" }));
  const { columns, types } = await server.query("SELECT * FROM small");
  assert.deepEqual(
    known,
    columns.map((name: string, at: number) => [name, types[at]]),
  );

  const search = () => server.call("search_data", { query: "quantity" });
  assert.match((await search()).warnings.join(), /by name alone.*: 1\./);
  await server.call("describe_table", { table: "large" });
  await until("the catalog is read again", async () => (await search()).warnings.length === 0);
  assert.equal((await search()).matches[0].object, "default.large");
});

test("every list is paged within the reply size, with its total", async (t) => {
  const columns = Object.fromEntries(range(400).map((index) => [`c${index}`, "long ".repeat(500)]));
  const wide = model("wide", {
    columns,
    description: "widget ".repeat(5000),
    raw_code: "select 1, ".repeat(9000),
  });
  const many = range(400).map((index) => model(`widget_${index}`, { reads: ["wide"] }));
  const server = await new Project(t, [wide, ...many]).serve({ ASSAY_MAX_RESPONSE_BYTES: "4000" });
  for (const [tool, args, list, count] of [
    ["search_models", { query: "widget", limit: 200 }, "results", 401],
    ["discover_models", { query: "widget" }, "results", 401],
    ["get_downstream_impact", { model_name: "wide" }, "results", 400],
    ["get_model_details", { model_name: "wide" }, "columns", 400],
  ] as const) {
    const pages = await server.pages(tool, args);
    assert.equal(new Set(namesOf(pages.flatMap((page) => page[list]))).size, count, tool);
    assert.ok(
      pages.every((page) => jsonBytes(page) <= 4000 && (page.total ?? page.column_count) === count),
      tool,
    );
  }
  const graph = await server.call("get_model_subgraph", { model_name: "wide" });
  assert.deepEqual(
    [graph.total, graph.truncated, graph.edges.length],
    [401, true, graph.nodes.length - 1],
  );
});

// A stand-in, built from OpenAI's API reference: its vectors tell of two topics.
test("embeddings find what words cannot, are kept, and may fail", async (t) => {
  const inputs: string[] = [];
  let status = 200;
  const host = await serveHttp(t, ({ url, headers }, response, body) => {
    const { model: name, input } = JSON.parse(body);
    const isSound =
      url === "/v1/embeddings" && headers.authorization === "Bearer sk-sesame" && name === "tiny";
    inputs.push(...input);
    const vector = (text: string) =>
      /subscription|loyalists/.test(text)
        ? [3, 0, 0]
        : text === "xylophone"
          ? [0, 0, 1]
          : [0, 1, 0];
    const data = input
      .map((text: string, index: number) => ({
        object: "embedding",
        index,
        embedding: vector(text),
      }))
      .reverse();
    response
      .writeHead(isSound ? status : 400)
      .end(JSON.stringify({ data, error: headers.authorization }));
  });
  const box = new Project(t, [...NODES, model("hidden_one", { tags: ["internal_only"] })]);
  const env = {
    ASSAY_EMBEDDINGS_URL: `http://${host}/v1`,
    ASSAY_EMBEDDINGS_MODEL: "tiny",
    ASSAY_EMBEDDINGS_KEY: "sk-sesame",
  };
  assert.deepEqual(await found(await box.serve(env), "loyalists"), ["dim_customers"]);
  assert.doesNotMatch(inputs.splice(0).join(), /hidden/);
  const server = await box.serve(env);
  assert.deepEqual([await found(server, "xylophone"), inputs], [[], ["xylophone"]]);

  status = 401;
  const reply = await server.call("search_models", { query: "takings" });
  assert.equal(reply.results[0].name, "fct_revenue_daily");
  assert.match(reply.warnings.join(), /words alone.*401/);
  assert.doesNotMatch(
    JSON.stringify([reply, await server.call("system_status")]) + server.stderr,
    /sesame/,
  );
});
