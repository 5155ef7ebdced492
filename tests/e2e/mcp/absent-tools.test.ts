// A tool that the settings leave out says which setting brings it.
import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { test } from "node:test";
import { namesOf, REFERENCE_FILES } from "../support/data.ts";
import { CUBE_MODEL } from "../support/metrics.ts";
import { REPOSITORY, Sandbox } from "../support/sandbox.ts";

const NODE = { ASSAY_RPC_URL_GNOSIS: "http://127.0.0.1" };
const VALUES = {
  ...NODE,
  ASSAY_MODELS: CUBE_MODEL,
  ASSAY_DOCS: "docs",
  ASSAY_LESSONS: "lessons.json",
  ASSAY_QUERY_RULES: "rules",
  ASSAY_DOCUMENT_ROOTS: "docs",
  ASSAY_METRICS_DASHBOARD_PATH: ".",
  ASSAY_SEMANTIC_ENABLED: "true",
  ASSAY_RPC_SCAN_ENABLED: "true",
  ASSAY_GRAFANA_TOOLS_ENABLED: "true",
  ASSAY_DASHBOARD_BUILDER_ENABLED: "true",
};
const documented = [
  ...fs.readFileSync(path.join(REPOSITORY, "docs/tools.md"), "utf8").matchAll(/^## (\w+)$/gm),
].map(([, name]) => name);

function serveWith(t, env) {
  const box = new Sandbox(t);
  box.write(REFERENCE_FILES, box.work);
  return box.serve({ ASSAY_TOOLSETS: "all", ...env });
}
const listed = async (server) => namesOf((await server.result("tools/list")).tools);
async function hintFor(server, name) {
  const { code, hint } = await server.failure("call_tool", { name, arguments: {} });
  assert.equal(code, "NOT_FOUND", name);
  return hint;
}

for (const [title, env] of Object.entries({
  "no settings": {},
  "a node and metrics off": { ...NODE, ASSAY_SEMANTIC_ENABLED: "false" },
})) {
  test(`with ${title}, doing what the hint says brings each absent tool`, async (t) => {
    const server = await serveWith(t, env);
    const present = await listed(server);
    const byHint = new Map();
    for (const name of documented.filter((name) => !present.includes(name))) {
      const hint = await hintFor(server, name);
      assert.ok(
        (await server.call("get_tool_help", { names: [name] })).warnings[0].endsWith(hint),
        name,
      );
      assert.ok((await server.call("load_tools", { names: [name] })).note.endsWith(hint), name);
      assert.ok((await server.request("tools/call", { name })).error.message.endsWith(hint), name);
      byHint.set(hint, [...(byHint.get(hint) ?? []), name]);
    }
    assert.ok([...byHint.values()].flat().includes("query_metrics"));
    for (const [hint, names] of byHint) {
      const settings = hint.replace("<CHAIN>", "GNOSIS").match(/ASSAY_\w+/g) ?? [];
      const offered = await listed(
        await serveWith(t, {
          ...env,
          ...Object.fromEntries(settings.map((name) => [name, VALUES[name]])),
        }),
      );
      assert.deepEqual(
        names.filter((name) => !offered.includes(name)),
        [],
        hint,
      );
    }
  });
}

test("with models named but metrics off, the hint names the switch", async (t) => {
  const server = await serveWith(t, { ASSAY_MODELS: CUBE_MODEL, ASSAY_SEMANTIC_ENABLED: "false" });
  assert.match(await hintFor(server, "query_metrics"), /ASSAY_SEMANTIC_ENABLED/);
});

test("a misspelt tool gets the nearest names, and a broken bundle is called broken", async (t) => {
  const server = await serveWith(t, { ASSAY_QUERY_RULES: "docs" });
  assert.match(await hintFor(server, "execute_qery"), /execute_query/);
  assert.match(
    await hintFor(server, "get_clickhouse_query_rules"),
    /could not be read\. system_status/,
  );
  assert.match(JSON.stringify(await server.call("system_status")), /bundle_manifest/);
});
