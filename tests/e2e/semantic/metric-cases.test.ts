// Answers that Cube and MetricFlow computed. tests/cases/README.md says how.
import assert from "node:assert/strict";
import path from "node:path";
import { test } from "node:test";
import { readJsonLines } from "../support/data.ts";
import {
  assertCubeCase,
  assertEach,
  assertMetricCase,
  CASES,
  enginesWith,
  metricArguments,
  SHOP_DATA,
  shopFiles,
} from "../support/metrics.ts";
import { serve } from "../support/sandbox.ts";

const REFERENCE = process.env.ASSAY_REFERENCE_DATA ?? "";
const casesOf = (set: string, file = "cases.jsonl") => readJsonLines(path.join(CASES, set, file));
const engines = { ...(await enginesWith(SHOP_DATA, "shop")), "the embedded engine": {} };

for (const [engine, env] of Object.entries(engines)) {
  for (const set of ["cube", "cube-extended"]) {
    test(`${set}: Cube's answers and refusals, on ${engine}`, async (t) => {
      const server = await serve(t, shopFiles(), {
        ...env,
        ASSAY_MODELS: path.join(CASES, set, "model"),
      });
      await assertEach(
        casesOf(set).filter(({ only }) => (only ?? engine) === engine),
        (given) => assertCubeCase(server, given),
      );
      await assertEach(casesOf(set, "cases-rejected.jsonl"), async ({ query }) => {
        assert.match(
          (await server.failure("run_query", { query })).code,
          /INVALID_ARGUMENT|NOT_FOUND/,
        );
      });
    });
  }

  test(`FILTER_PARAMS: Cube's answers, on ${engine}`, async (t) => {
    const ASSAY_MODELS = path.join(CASES, "cube-filter-params/model");
    const server = await serve(t, shopFiles(), { ...env, ASSAY_MODELS });
    await assertEach(casesOf("cube-filter-params"), (given) => assertCubeCase(server, given));
  });

  for (const manifest of ["semantic_manifest.json", "legacy_manifest.json"]) {
    test(`${manifest}: MetricFlow's answers and refusals, on ${engine}`, async (t) => {
      const server = await serve(t, shopFiles("shop/"), {
        ...env,
        ASSAY_MODELS: path.join(CASES, "dbt", manifest),
      });
      await assertEach(casesOf("dbt"), (given) => assertMetricCase(server, given));
      await assertEach(casesOf("dbt", "cases-rejected.jsonl"), async (given) => {
        assert.match(
          (await server.failure("query_metrics", metricArguments(given))).code,
          /INVALID_ARGUMENT|NOT_FOUND/,
        );
      });
    });
  }
}

/** MetricFlow leaves out the first day of this case, because its offset leads to before the range. */
function corrected(given) {
  if (given.name !== "metrics/cumulative_time_offset_metric_with_time_constraint") return given;
  const first = { metric_time__day: "2019-12-20T00:00:00", every_2_days_bookers_2_days_ago: 3 };
  return { ...given, rows: [first, ...given.rows] };
}

test(
  "MetricFlow's own integration cases",
  { skip: !REFERENCE && "ASSAY_REFERENCE_DATA is not set" },
  async (t) => {
    const folder = path.join(REFERENCE, "metricflow-oracle");
    for (const [engine, env] of Object.entries(await enginesWith(folder, "mf"))) {
      await t.test(`on ${engine}`, async (own) => {
        const server = await serve(
          own,
          {},
          { ...env, ASSAY_MODELS: path.join(folder, "semantic_manifest.json") },
        );
        await assertEach(readJsonLines(path.join(folder, "cases.jsonl")), (given) =>
          assertMetricCase(server, corrected(given)),
        );
      });
    }
  },
);
