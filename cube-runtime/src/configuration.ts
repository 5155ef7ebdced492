// Runs cube.js.
import { checkAvailable, strictly } from "./faults";
import { Modules } from "./modules";
import { isStandIn } from "./packages";
import type { ConfigurationRequest, Json, JsonObject } from "./protocol";
import { parametersOf } from "./transpile";

type Options = Record<string, unknown>;

const isRewrite = (option: string): boolean => /^query(Rewrite|Transformer)$/.test(option);

function optionsOf(request: ConfigurationRequest): Options {
  const exported = strictly(() => new Modules(request).load(request.path));
  if (typeof exported !== "object" || exported === null || exported instanceof Promise)
    throw new Error("It must export an object of options.");
  const options: Options = {};
  for (const name in exported) {
    const value: unknown = Reflect.get(exported, name);
    if (value !== undefined && value !== null && !request.ignored.includes(name))
      options[name] = value;
  }
  return options;
}

/** Whether a hook may do one thing for this caller and another for that. */
function takesCaller(name: string, hook: unknown): boolean {
  if (typeof hook !== "function") return false;
  const parameters = isStandIn(hook) ? undefined : parametersOf(hook);
  if (!parameters) return true;
  const source = String(hook);
  if (/\barguments\b/.test(source) || parameters.some((each) => each.type === "RestElement"))
    return true;
  const context = parameters[isRewrite(name) ? 1 : 0];
  if (!context) return false;
  const pattern = context.type === "AssignmentPattern" ? context.left : context;
  if (pattern.type === "ObjectPattern") {
    return pattern.properties.some(
      (each) => !("key" in each && "name" in each.key && each.key.name === "dataSource"),
    );
  }
  if (pattern.type !== "Identifier") return true;
  const words = source.match(/[\w$]+(\??\.dataSource\b)?/g) ?? [];
  return words.filter((word) => word === pattern.name).length > 1;
}

async function call(options: Options, name: string, ...given: unknown[]): Promise<unknown> {
  const hook = options[name];
  if (typeof hook !== "function") throw new Error(`${name} must be a function.`);
  try {
    return await hook.apply(options, given);
  } finally {
    checkAvailable();
  }
}

const contextOf = (securityContext: JsonObject): object => ({
  securityContext,
  authInfo: securityContext,
});

/** Each option, and whether it depends on the caller. */
function describe(options: Options): JsonObject {
  const namespace = (options.jwt as Options | undefined)?.claimsNamespace;
  const entries = Object.entries(options).map(([name, value]) => [name, takesCaller(name, value)]);
  return { options: Object.fromEntries(entries), claimsNamespace: String(namespace ?? "") };
}

/** Calls what Cube does at the start of a request. Any of it may turn the caller away. */
async function admit(options: Options, securityContext: JsonObject): Promise<JsonObject> {
  for (const name of ["contextToAppId", "contextToOrchestratorId"]) {
    if (name in options) await call(options, name, contextOf(securityContext));
  }
  if ("contextToApiScopes" in options) {
    const usual = ["graphql", "meta", "data", "sql"];
    const scopes = await call(options, "contextToApiScopes", securityContext, usual);
    if (!Array.isArray(scopes) || !scopes.includes("data"))
      throw new Error("contextToApiScopes does not give the scope data.");
  }
  const reply: JsonObject = {};
  for (const [key, name] of [
    ["groups", "contextToGroups"],
    ["roles", "contextToRoles"],
  ] as const) {
    if (!(name in options)) continue;
    const names = (await call(options, name, contextOf(securityContext))) ?? [];
    if (!Array.isArray(names)) throw new Error(`${name} must return a list.`);
    reply[key] = names.filter((each) => typeof each === "string");
  }
  return reply;
}

/** JSON would turn these into null, or leave them out, and so change what a filter means. */
function refuseHoles(this: unknown, key: string, value: unknown): unknown {
  const isHole = value === undefined ? Array.isArray(this) : Number.isNaN(value);
  if (isHole) throw new Error(`queryRewrite put ${String(value)} into the query.`);
  if (typeof value === "function") throw new Error(`queryRewrite made ${key} a function.`);
  return value;
}

async function rewrite(options: Options, request: ConfigurationRequest): Promise<JsonObject> {
  const name = "queryRewrite" in options ? "queryRewrite" : "queryTransformer";
  const query = await call(options, name, request.query, contextOf(request.securityContext));
  if (typeof query !== "object" || query === null || Array.isArray(query))
    throw new Error(`${name} did not return a query.`);
  return { query: JSON.parse(JSON.stringify(query, refuseHoles)) as Json };
}

export async function runConfiguration(request: ConfigurationRequest): Promise<JsonObject> {
  const options = optionsOf(request);
  if (request.task === "describe") return describe(options);
  if (request.task === "admit") return admit(options, request.securityContext);
  return rewrite(options, request);
}
