// Other people's real dbt artifacts. README.md says where they are expected.
import assert from "node:assert/strict";
import path from "node:path";
import { test } from "node:test";
import { namesOf, readJsonLines } from "../support/data.ts";
import { serve } from "../support/sandbox.ts";

const DATA = process.env.ASSAY_REFERENCE_DATA ?? "";
const options = { skip: !DATA && "ASSAY_REFERENCE_DATA is not set" };
const project = (folder: string) => ({ ASSAY_DBT_MANIFEST: path.join(DATA, folder) });

for (const [folder, counts] of Object.entries({
  "dbt-cerebro": {
    schema_version: 12,
    models: 1276,
    private_models: 34,
    disabled_models: 1,
    sources: 92,
    seeds: 35,
    tests: 2116,
    metrics: 0,
    has_catalog: true,
  },
  "dbt-manifests/v7-bigquery": { schema_version: 7, models: 5, metrics: 0, has_catalog: false },
  "dbt-manifests/v9-bigquery": { schema_version: 9, models: 34, metrics: 0, has_catalog: false },
  "dbt-manifests/v10-bigquery": { schema_version: 10, models: 6, metrics: 0, has_catalog: false },
  "dbt-manifests/v11-postgres": {
    schema_version: 11,
    models: 4,
    disabled_models: 1,
    metrics: 0,
    has_catalog: false,
  },
  "dbt-manifests/v12-duckdb-1.11": { models: 13, metrics: 19, has_catalog: true },
  "dbt-manifests/v12-duckdb-1.12": { models: 13, metrics: 23, has_catalog: true },
  "dbt-manifests/v12-duckdb-2.0": { models: 38, disabled_models: 1, metrics: 1, has_catalog: true },
})) {
  test(`${folder} loads whole`, options, async (t) => {
    const { dbt, problems } = await (await serve(t, {}, project(folder))).call("system_status");
    assert.deepEqual([dbt, problems], [{ ...dbt, ...counts }, []]);
  });
}

test("at least 20 of the 30 questions have a right model in the top five", options, async (t) => {
  const server = await serve(t, {}, project("dbt-cerebro"));
  let hits = 0;
  for (const { question, relevant } of readJsonLines(path.join(DATA, "dbt-cerebro/search.jsonl"))) {
    const { results } = await server.call("search_models", { query: question, limit: 5 });
    if (namesOf(results).some((name) => relevant.includes(name))) hits += 1;
  }
  t.diagnostic(`${hits} of 30`);
  assert.ok(hits >= 20, `${hits} of 30`);
});

test("a model's name means its latest version", options, async (t) => {
  const server = await serve(t, {}, project("dbt-manifests/v12-duckdb-2.0"));
  const table = async (model_name: string) =>
    (await server.call("get_model_details", { model_name })).table;
  assert.deepEqual(
    [await table("customers"), await table("customers.v1"), await table("int_model_1")],
    ["main_marts.customers_v3", "main_marts.customers_v1", null],
  );
});

test("columns are traced through DuckDB's and BigQuery's SQL", options, async (t) => {
  for (const [folder, model_name, column, sources] of [
    ["v12-duckdb-1.12", "orders", "is_food_order", ["order_items.is_food_item"]],
    ["v7-bigquery", "customers", "customer_lifetime_value", ["stg_payments.amount"]],
  ] as const) {
    const server = await serve(t, {}, project(`dbt-manifests/${folder}`));
    const { edges, level } = await server.call("get_column_lineage", { model_name, column });
    assert.deepEqual(
      [level, edges.map((edge: any) => `${edge.source_model}.${edge.source_column}`)],
      ["column", sources],
    );
  }
});
