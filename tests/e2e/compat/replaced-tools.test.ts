// docs/replaced-tools.md says of each replaced tool whether it is here, and is right.
import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { test } from "node:test";
import { REFERENCE_FILES } from "../support/data.ts";
import { CUBE_MODEL } from "../support/metrics.ts";
import { REPOSITORY, Sandbox } from "../support/sandbox.ts";

const EVERYTHING = {
  clickhouse: { CLICKHOUSE_HOST: "127.0.0.1", CHDB_ENABLED: "true" },
  praxis: { ASSAY_MODELS: CUBE_MODEL },
  cerebro: {
    ASSAY_MODELS: CUBE_MODEL,
    ASSAY_DOCS: "docs",
    ASSAY_LESSONS: "lessons.json",
    CLICKHOUSE_AGENT_SKILLS_PATH: "rules",
    GNOSIS_RPC_URL: "http://127.0.0.1",
    RPC_SCAN_ENABLED: "true",
    GRAFANA_TOOLS_ENABLED: "true",
    DASHBOARD_BUILDER_ENABLED: "true",
    METRICS_DASHBOARD_PATH: ".",
  },
  rvbbit: {},
};
const page = fs.readFileSync(path.join(REPOSITORY, "docs/replaced-tools.md"), "utf8");
const namesIn = (text: string) => [...text.matchAll(/`([a-z_]+)`/g)].map(([, name]) => name);

for (const [profile, env] of Object.entries(EVERYTHING)) {
  test(`${profile}: what is said to be here is, and what is said to be absent is not`, async (t) => {
    const box = new Sandbox(t);
    box.write(REFERENCE_FILES, box.work);
    const server = await box.serve({ ASSAY_PROFILE: profile, ...env });
    const offered = new Set((await server.result("tools/list")).tools.map((tool) => tool.name));
    const section = page.split("\n## ").find((part) => part.startsWith(`Profile \`${profile}\``));
    const rows = [...section.matchAll(/^\| (`.*) \| (.*) \|$/gm)];
    const faults = [];
    for (const [, tools, here] of rows) {
      assert.match(here, /^(The same|Absent|Only for Report Studio)/);
      faults.push(
        ...namesIn(tools).filter((name) => offered.has(name) !== here.startsWith("The same")),
        ...namesIn(here).filter((name) => !offered.has(name)),
      );
      for (const name of here.startsWith("Only") ? namesIn(tools) : []) {
        const { error } = await server.attempt("call_app_tool", { app: "report_studio", name });
        if (error && error.code !== "INVALID_ARGUMENT") faults.push(name);
      }
    }
    assert.deepEqual(faults, []);
    const listed = rows.flatMap(([, tools]) => namesIn(tools));
    assert.equal(new Set(listed).size, listed.length);
    assert.equal(listed.length, { clickhouse: 4, praxis: 3, cerebro: 206, rvbbit: 87 }[profile]);
  });
}
