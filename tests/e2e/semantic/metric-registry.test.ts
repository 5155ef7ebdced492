// Cerebro's semantic registry.
import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { test } from "node:test";
import { gunzipSync } from "node:zlib";
import { startClickHouse } from "../../servers/clickhouse.ts";
import { startPostgres } from "../../servers/postgres.ts";
import { sha256 } from "../support/data.ts";
import { manifest, model } from "../support/dbt.ts";
import { assertEach, serveModels } from "../support/metrics.ts";
import { serve } from "../support/sandbox.ts";

const DATA = {
  "trips.csv":
    "date,from,depot,fare,driver\n2024-01-29,A,1,10,x\n2024-02-01,B,1,20,y\n2024-02-05,A,2,30,x\n",
  "repairs.csv": "date,cost\n2024-02-01,7\n2024-03-01,9\n",
  "depots.csv": "id,region\n1,north\n2,south\n",
};
const MANIFEST = manifest([model("trips")]);

function table(
  name: string,
  dimensions: string[],
  measures: Record<string, string> = {},
  semantic_status = "approved",
) {
  const dimension = (own: string) =>
    own === "date"
      ? { name: own, type: "time", type_params: { time_granularity: "day" } }
      : { name: own, type: "categorical", expr: own };
  return {
    name,
    relation_name: `\`${name}\``,
    module: "fleet",
    semantic_status,
    dimensions: dimensions.map(dimension),
    measures: Object.entries(measures).map(([expr, agg]) => ({ name: expr, agg, expr })),
  };
}

function metric(root_model: string, measure: string, fields: object = {}) {
  return {
    type: "simple",
    root_model,
    measure,
    quality_tier: "approved",
    semantic_status: "approved",
    allowed_dimensions: ["date", "from"],
    supported_time_grains: ["day", "week", "month"],
    default_filters: [],
    question_synonyms: [],
    ...fields,
  };
}

function link(right_model: string, cardinality: string, fields: object = {}) {
  return {
    name: `trips_${right_model}`,
    left_model: "trips",
    right_model,
    left_keys: ["depot"],
    right_keys: ["id"],
    cardinality,
    join_semantics: "left",
    quality_tier: "approved",
    safe_for_dimension_enrichment: true,
    ...fields,
  };
}

const CANDIDATE = { quality_tier: "candidate", semantic_status: "candidate" };
const REGISTRY = JSON.stringify(
  {
    metadata: { manifest_hash: sha256(MANIFEST) },
    models: {
      trips: table("trips", ["date", "from", "driver"], {
        fare: "sum",
        driver: "count_distinct",
        Tip: "sum",
      }),
      repairs: table("repairs", ["date"], { cost: "avg" }),
      drafts: table("drafts", ["date"], { cost: "sum" }, "candidate"),
      ...Object.fromEntries(
        Object.entries({
          depots: "region",
          stops: "stop",
          zones: "zone",
          east: "side",
          west: "side",
        }).map(([name, own]) => [name, table(name, [own])]),
      ),
    },
    metrics: {
      fares: metric("trips", "fare", { question_synonyms: ["takings", "money"] }),
      fares_from_a: metric("trips", "fare", { default_filters: [{ field: "from", value: "A" }] }),
      share_from_a: metric("trips", "", {
        type: "ratio",
        allowed_dimensions: ["date"],
        type_params: { numerator: "fares_from_a", denominator: { name: "fares" } },
      }),
      from: metric("trips", "fare"),
      tips: metric("trips", "Tip"),
      drivers: metric("trips", "driver", CANDIDATE),
      repair_cost: metric("repairs", "cost", { question_synonyms: ["money"] }),
      draft_cost: metric("drafts", "cost"),
    },
    relationships: [
      link("depots", "many_to_one"),
      link("stops", "one_to_many"),
      link("zones", "many_to_one", CANDIDATE),
      link("east", "many_to_one"),
      link("west", "many_to_one"),
    ],
    overrides: [{ type: "metric_alias", target: "fares", aliases: ["ticket income"] }],
  },
  null,
  1,
);

const serveRegistry = (t, files = {}, env = {}) =>
  serveModels(t, { "semantic_registry.json": REGISTRY, ...files }, env, DATA);

test("metrics of several roots are joined on their periods, and a default filter touches only its own", async (t) => {
  const server = await serveRegistry(t);
  const result = await server.call("query_metrics", {
    metrics: ["Ticket Income", "fares_from_a", "share_from_a", "repair_cost"],
    dimensions: ["month"],
  });
  assert.deepEqual(result.rows, [
    ["2024-01-01", 10, 10, 1, null],
    ["2024-02-01", 50, 30, 0.6, 7],
    ["2024-03-01", null, null, null, 9],
  ]);
  assert.deepEqual(
    [result.resolved_metrics[0], result.planner_mode, result.root_models, result.repair_traces],
    ["fares", "multi_branch_aggregate_join", ["trips", "repairs"], []],
  );
  const rows = async (args: object) =>
    (await server.call("query_metrics", { metrics: ["takings"], ...args })).rows;
  assert.deepEqual(
    await rows({
      dimensions: ["day"],
      filters: [{ column: "day", operator: ">", value: "2024-01-29" }],
    }),
    [
      ["2024-02-05", 30],
      ["2024-02-01", 20],
    ],
  );
  assert.deepEqual(
    await rows({
      dimensions: ["week", "from"],
      filters: [{ field: "takings", op: ">=", value: 20 }],
      order_by: ["fares DESC"],
    }),
    [
      ["2024-02-05", "A", 30],
      ["2024-01-29", "B", 20],
    ],
  );
  assert.deepEqual(await rows({ filters: [{ field: "from", value: "B" }] }), [[20]]);
  assert.deepEqual(await rows({ dimensions: ["region"], start_time: "2024-02-01" }), [
    ["north", 20],
    ["south", 30],
  ]);
});

test("only what is approved and safe runs, and a gap gives its reason", async (t) => {
  const server = await serveRegistry(t);
  for (const [metrics, dimension, message] of [
    ["drivers", "date", /drivers is not approved/],
    ["draft_cost", "date", /its root model drafts is not approved/],
    ["money", "date", /2 metrics are called money/],
    ["profit", "date", /There is no metric profit/],
    ["fares", "driver", /may not be broken down by driver/],
    ["share_from_a", "from", /share_from_a may not be broken down by from/],
    ["fares", "year", /has no values by year/],
    ["fares", "stop", /trips_stops would multiply/],
    ["fares", "zone", /trips_zones is not approved/],
    ["fares", "side", /two paths of equal cost lead to east and west/],
  ] as const) {
    const error = await server.failure("query_metrics", { metrics, dimensions: [dimension] });
    assert.match(error.message, message);
    assert.match(error.message, /^semantic_coverage_gap: /);
  }
  const { rows, warnings } = await server.call("query_metrics", {
    metrics: ["drivers"],
    allow_candidate: true,
  });
  assert.deepEqual(
    [rows, warnings],
    [[[2]], ["drivers is a candidate, which nobody has approved yet."]],
  );
  assert.equal(
    (await server.failure("query_metrics", { metrics: ["draft_cost"], allow_candidate: true }))
      .code,
    "NOT_ALLOWED",
  );

  const preflight = (query: string) => server.call("preflight_analytics_request", { query });
  const ready = await preflight("weekly takings");
  assert.deepEqual(
    [ready.route, ready.recommended_metrics, ready.recommended_dimensions],
    ["semantic_ready", ["fares"], ["date__week"]],
  );
  const hybrid = await preflight("takings and drivers in the rain");
  assert.deepEqual(
    [hybrid.route, hybrid.uncovered_topics, hybrid.provisional_topics],
    ["hybrid_ready", ["drivers", "rain"], ["drivers"]],
  );
  const gap = await preflight("how is the weather");
  assert.deepEqual(
    [gap.route, gap.fallback_reason],
    ["semantic_coverage_gap", "semantic_coverage_gap"],
  );
});

test("a registry that was made from another manifest runs nothing, until they match again", async (t) => {
  const server = await serveRegistry(
    t,
    { "dbt/manifest.json": MANIFEST },
    { DBT_MANIFEST_PATH: "dbt/manifest.json" },
  );
  const fares = { metrics: ["fares"] };
  assert.deepEqual((await server.call("query_metrics", fares)).rows, [[60]]);
  server.rewrite({ "dbt/manifest.json": MANIFEST + "\n" });
  const reload = await server.background("reload_semantic_registry", {});
  assert.deepEqual(
    [
      reload.execution_available,
      reload.stale_reason,
      reload.manifest_hash_before,
      reload.manifest_hash_after,
    ],
    [false, "manifest_hash_mismatch", sha256(MANIFEST), sha256(MANIFEST + "\n")],
  );
  assert.match((await server.failure("query_metrics", fares)).message, /^manifest_hash_mismatch: /);
  const { route, fallback_reason } = await server.call("preflight_analytics_request", {
    query: "fares",
  });
  assert.deepEqual([route, fallback_reason], ["semantic_unavailable", "manifest_hash_mismatch"]);
  const { top_metrics } = await server.call("find", { query: "fares" });
  assert.deepEqual(new Set(top_metrics.map(({ executable }) => executable)), new Set([false]));
  server.rewrite({ "dbt/manifest.json": MANIFEST });
  assert.deepEqual((await server.call("query_metrics", fares)).rows, [[60]]);
});

test("a column that needs quotes is repaired by one retry, which is shown", async (t) => {
  const postgres = await startPostgres();
  t.after(() => postgres.close());
  await postgres.sql('CREATE TABLE trips AS SELECT 5 AS "Tip"');
  const server = await serveRegistry(t, {}, { ASSAY_URL: postgres.url() });
  const {
    rows,
    repair_traces: [trace, ...more],
  } = await server.call("query_metrics", { metrics: ["tips"] });
  assert.deepEqual(
    [rows, trace.attempt, trace.repair_action, trace.success, more],
    [[[5]], 1, "qualify_identifiers", true, []],
  );
  assert.match((await server.failure("query_metrics", { metrics: ["fares"] })).message, /fare/);
});

test("a resource has its page from the docs index, and none from outside", async (t) => {
  const index = [
    { type: "metric", title: "fares", keywords: ["cash"], path: "pages/fares.html" },
    { type: "model", title: "trips", path: "pages/../pages/fares.html" },
  ];
  const server = await serveRegistry(t, {
    "semantic_docs_index.json": JSON.stringify(index),
    "pages/fares.html": "<p>Gross.</p>",
  });
  const read = async (uri: string) =>
    JSON.parse((await server.result("resources/read", { uri })).contents[0].text);
  assert.deepEqual((await read("assay://semantic-metric/fares")).docs, {
    title: "fares",
    keywords: ["cash"],
    path: "pages/fares.html",
    html: "<p>Gross.</p>",
  });
  assert.equal((await read("assay://semantic-model/trips")).docs.html, null);
  assert.equal(
    (await read("assay://semantic-relationship/trips_stops")).cardinality,
    "one_to_many",
  );
  assert.equal((await read("assay://semantic-module/fleet")).total_models, 8);
});

const REFERENCE = process.env.ASSAY_REFERENCE_DATA;
test(
  "dbt-cerebro: each approved metric compiles to SQL that ClickHouse parses, unless its root is not approved",
  { skip: !REFERENCE && "ASSAY_REFERENCE_DATA is not set" },
  async (t) => {
    const folder = path.join(REFERENCE, "dbt-cerebro");
    const { metrics, models } = JSON.parse(
      gunzipSync(fs.readFileSync(path.join(folder, "semantic_registry.json.gz"))).toString(),
    );
    const [server, clickHouse] = [
      await serve(t, {}, { ASSAY_MODELS: folder }),
      await startClickHouse(),
    ];
    t.after(() => clickHouse.close());
    const statements: string[] = [];
    let refused = 0;
    await assertEach(
      Object.values<any>(metrics).filter((each) => each.quality_tier === "approved"),
      async ({ name, root_model, allowed_dimensions }) => {
        const root = models[root_model];
        // Three of them allow a dimension that their model lacks.
        const dimensions = allowed_dimensions.filter((own) =>
          root.dimensions.some((each) => each.name === own),
        );
        const { compiled_sql, error } = await server.attempt("explain_metric_query", {
          metrics: [name],
          dimensions,
        });
        server.received.length = 0;
        if (root.semantic_status === "approved")
          return void statements.push(compiled_sql ?? assert.fail(error.message));
        assert.match(error.message, /its root model \w+ is not approved/);
        refused += 1;
      },
    );
    assert.deepEqual([statements.length, refused], [1329, 54]);
    for (let at = 0; at < statements.length; at += 40) {
      const list = statements
        .slice(at, at + 40)
        .map((sql) => `'${sql.replaceAll("\\", "\\\\").replaceAll("'", "\\'")}'`);
      assert.equal(
        await clickHouse.sql(
          `SELECT s FROM (SELECT arrayJoin([${list.join()}]) AS s) WHERE formatQueryOrNull(s) IS NULL`,
        ),
        "",
      );
    }
  },
);
