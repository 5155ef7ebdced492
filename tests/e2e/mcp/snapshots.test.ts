// The committed schemas and reference pages match the program.
import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { test } from "node:test";
import { breakingChanges } from "../support/compatibility.ts";
import { CUBE_MODEL } from "../support/metrics.ts";
import { REPOSITORY, Sandbox, serve } from "../support/sandbox.ts";

const CHAIN = { GNOSIS_RPC_URL: "http://127.0.0.1", RPC_SCAN_ENABLED: "true" };
const OPT_IN = {
  ...CHAIN,
  GRAFANA_TOOLS_ENABLED: "true",
  DASHBOARD_BUILDER_ENABLED: "true",
  METRICS_DASHBOARD_PATH: ".",
};
const PROFILES = {
  assay: { ...OPT_IN, ASSAY_TOOLSETS: "all", ASSAY_MODELS: CUBE_MODEL },
  cerebro: { ...CHAIN, ASSAY_PROFILE: "cerebro", ASSAY_MODELS: CUBE_MODEL },
  praxis: { ASSAY_PROFILE: "praxis", ASSAY_MODELS: CUBE_MODEL },
  rvbbit: { ASSAY_PROFILE: "rvbbit" },
  clickhouse: { ASSAY_PROFILE: "clickhouse", CLICKHOUSE_HOST: "127.0.0.1", CHDB_ENABLED: "true" },
};

// MCP gives the order of tools no meaning, so a snapshot is sorted by name.
const byName = (tools) => [...tools].sort((a, b) => (a.name < b.name ? -1 : 1));

for (const [profile, env] of Object.entries(PROFILES)) {
  const file = path.join(REPOSITORY, `tests/e2e/snapshots/${profile}.json`);
  const readSnapshot = () => JSON.parse(fs.readFileSync(file, "utf8"));

  test(`${profile}: the tools match their snapshot (ASSAY_UPDATE_SNAPSHOTS=1 refreshes it)`, async (t) => {
    const { tools } = await (await serve(t, {}, env)).result("tools/list");
    assert.deepEqual(breakingChanges(readSnapshot(), tools), []);
    if (process.env.ASSAY_UPDATE_SNAPSHOTS === "1")
      fs.writeFileSync(file, JSON.stringify(byName(tools), null, 2) + "\n");
    assert.deepEqual(byName(tools), readSnapshot());
  });
}

test("a refresh refuses what would break callers, and nothing else", () => {
  const tool = (properties: object, required?: string[]) => ({
    name: "t",
    inputSchema: { properties, required },
  });
  const a = { type: "string" };
  const b = { type: "array", items: { type: "string" } };
  const changesTo = (...tools: object[]) => breakingChanges([tool({ a, b }, ["a"])], tools);
  assert.deepEqual(changesTo(), ["t is gone"]);
  assert.deepEqual(changesTo(tool({ a })), ["t.b is gone"]);
  assert.deepEqual(changesTo(tool({ a: { type: "integer" }, b })), [
    "t.a changed from string to integer",
  ]);
  assert.deepEqual(changesTo(tool({ a, b: { ...b, items: { type: "object" } } })), [
    "t.b changed from array of string to array of object",
  ]);
  assert.deepEqual(changesTo(tool({ a, b, c: a }, ["a", "b", "c"])), [
    "t.b became required",
    "t.c became required",
  ]);
  assert.deepEqual(
    changesTo(tool({ a: { ...a, description: "New." }, b, c: a }), {
      ...tool({ a }, ["a"]),
      name: "u",
    }),
    [],
  );
});

for (const page of ["tools", "settings"]) {
  test(`docs/${page}.md is current (make docs refreshes it)`, (t) => {
    const { stdout } = new Sandbox(t).run(["reference", page]);
    assert.equal(fs.readFileSync(path.join(REPOSITORY, `docs/${page}.md`), "utf8"), stdout);
  });
}
