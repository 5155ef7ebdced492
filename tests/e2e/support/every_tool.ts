// What a test needs to reach every tool of a profile.
import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { namesOf, REFERENCE_FILES } from "./data.ts";
import type { HttpServer } from "./http.ts";
import type { Environment, Sandbox } from "./sandbox.ts";

export const PROFILES = fs
  .readdirSync(new URL("../snapshots", import.meta.url))
  .map((file) => path.basename(file, ".json"));

export interface DeclaredTool {
  name: string;
  /** Empty for a tool that only pages call. */
  toolset: string;
  inputSchema: object;
  example?: object;
}

export interface Outcome {
  failed: boolean;
  text: string;
}

/** Writes the files that optional features read, and gives their settings. Add ASSAY_MODELS. */
export function everyFeature(
  box: Sandbox,
  profile: string,
  nodeUrl: string,
  clickHouseUrl: string,
): Environment {
  box.write({ ...REFERENCE_FILES, "dashboard/.keep": "" }, box.work);
  return {
    ASSAY_PROFILE: profile,
    ASSAY_PACKS: "none",
    ASSAY_DOCS: "docs",
    ASSAY_LESSONS: "lessons.json",
    ASSAY_QUERY_RULES: "rules",
    ASSAY_DOCUMENT_ROOTS: box.work,
    ASSAY_SCHEDULE_SECONDS: "0",
    GRAFANA_TOOLS_ENABLED: "true",
    DASHBOARD_BUILDER_ENABLED: "true",
    METRICS_DASHBOARD_PATH: "dashboard",
    RPC_SCAN_ENABLED: "true",
    RPC_URL_LOCAL: nodeUrl,
    ...(profile === "clickhouse" && { ASSAY_URL: clickHouseUrl, CHDB_ENABLED: "true" }),
  };
}

/** The tools that the settings enable. Fails if the profile assay lacks a documented one. */
export function declaredTools(box: Sandbox, env: Environment): DeclaredTool[] {
  const listed = box.run(["reference", "schemas"], { env });
  assert.equal(listed.status, 0, listed.stderr);
  const tools = JSON.parse(listed.stdout);
  if (env.ASSAY_PROFILE === "assay") {
    const documented = [...box.run(["reference", "tools"]).stdout.matchAll(/^## (\w+)$/gm)];
    assert.deepEqual(
      documented.map(([, name]) => name).filter((name) => !namesOf(tools).includes(name)),
      [],
      "These tools need a setting in everyFeature.",
    );
  }
  return tools;
}

export function outcomeOf(result: any): Outcome {
  return { failed: Boolean(result.isError), text: result.content[0]?.text ?? "" };
}

/** Signs in as a browser does, and calls each tool from an app that may call it. */
export async function pageCaller(server: HttpServer, token: string) {
  const entered = await server.fetch("/signin", {
    headers: { "content-type": "application/x-www-form-urlencoded" },
    body: new URLSearchParams({ token }).toString(),
  });
  const headers = {
    "content-type": "application/json",
    cookie: entered.headers["set-cookie"]?.[0].split(";")[0] ?? "",
  };
  const post = (app: string, name: string, args: object) =>
    server.fetch(`/app/${app}/api/tool/${name}`, { headers, body: JSON.stringify(args) });
  const viewer = await post("hub", "get_viewer", {});
  const apps: string[] = viewer.status === 200 ? viewer.json().apps : [];
  const appsOfTool = new Map<string, string[]>();
  return async (name: string, args: object): Promise<Outcome> => {
    for (const app of appsOfTool.get(name) ?? apps) {
      const reply = await post(app, name, args);
      if (/The app \w+ may not call/.test(reply.body)) continue;
      appsOfTool.set(name, [app]);
      return { failed: reply.status !== 200, text: reply.body };
    }
    assert.fail(`No page may call ${name}.`);
  };
}
