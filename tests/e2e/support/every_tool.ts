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

export const ENDS_THINGS = /delete|drop|destroy|remove|revoke|forget|cancel|clear|reset/;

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
  /** With what only a page is given. */
  whole: string;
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
  return {
    failed: Boolean(result.isError),
    text: result.content[0]?.text ?? "",
    whole: JSON.stringify(result),
  };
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
      return { failed: reply.status !== 200, text: reply.body, whole: reply.body };
    }
    assert.fail(`No page may call ${name}.`);
  };
}

/** Gives each of a key's names, which spaces separate, the key's values. */
export function byName(named: Record<string, unknown[]>): Record<string, unknown[]> {
  return Object.fromEntries(
    Object.entries(named).flatMap(([names, values]) =>
      names.split(" ").map((name) => [name, values]),
    ),
  );
}

export function filled(schema: any, text: string, number: number): unknown {
  const object = { [text]: text };
  return {
    string: text,
    integer: number,
    number,
    boolean: true,
    object,
    array: schema.items && [filled(schema.items, text, number)],
  }[schema.type as string];
}

function fits(value: unknown, schema: any) {
  return schema.type === (Array.isArray(value) ? "array" : typeof value);
}

/** The first has only what is required, and the others whatever else has a real value too. */
export function realArguments({ properties, required = [] }: any, real: Record<string, unknown[]>) {
  const choices = (name: string) =>
    (real[name] ?? []).filter((value) => fits(value, properties[name]));
  const pick = (names: string[], turn: number) =>
    Object.fromEntries(
      names.map((name) => [
        name,
        choices(name)[turn % choices(name).length] ?? filled(properties[name], "A plain text", 1),
      ]),
    );
  const known = Object.keys(properties).filter(
    (name) => choices(name).length > 0 && !["source", "database"].includes(name),
  );
  const turns = Array.from(
    { length: Math.max(1, ...known.map((name) => choices(name).length)) },
    (_, turn) => turn,
  );
  const all = turns.flatMap((turn) => [
    pick(required, turn),
    ...known.map((name) => pick([...required, name], turn)),
    pick([...required, ...known], turn),
  ]);
  return [...new Set(all.map((each) => JSON.stringify(each)))].map((each) => JSON.parse(each));
}

/** Calls a tool as an assistant does, or, if only pages have it, as a signed-in browser does. */
export async function callerFor(server: HttpServer, token: string) {
  const [assistant, page] = [server.as(token), await pageCaller(server, token)];
  return async (tool: DeclaredTool, args: object) =>
    tool.toolset
      ? outcomeOf(await assistant.result("tools/call", { name: tool.name, arguments: args }))
      : page(tool.name, args);
}
