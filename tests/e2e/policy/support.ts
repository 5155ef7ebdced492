import fs from "node:fs";
import path from "node:path";
import type { TestContext } from "node:test";
import { addToken, type HttpCaller, HttpServer, TOKEN } from "../support/http.ts";
import { type Environment, type Files, Sandbox } from "../support/sandbox.ts";

export type Role = "viewer" | "analyst" | "admin";

/** Replaces the sandbox's policy, and returns the setting that names it. An object is written as JSON, which is YAML. */
export function writePolicy(box: Sandbox, policy: string | object) {
  const file = path.join(box.work, "policy.yaml");
  fs.writeFileSync(`${file}.new`, typeof policy === "string" ? policy : JSON.stringify(policy));
  fs.renameSync(`${file}.new`, file);
  return { ASSAY_POLICY: file };
}

/**
 * Serves `files` over HTTP under `policy`, with a token for each of `roles`. The policy calls
 * `callers.ana` "token:ana", and `admin` "static-key". A new policy holds from the next call on.
 */
export async function serveTeam<Name extends string>(
  t: TestContext,
  files: Files,
  policy: string | object,
  roles: Record<Name, Role>,
  more: Environment = {},
) {
  const box = new Sandbox(t, files);
  const env = { ASSAY_TOKEN: TOKEN, ...writePolicy(box, policy), ...more };
  const tokens = {} as Record<Name, string>;
  const names = Object.keys(roles) as Name[];
  for (const name of names) tokens[name] = addToken(box, name, ["--role", roles[name]], env);
  const server = await HttpServer.start(box, env);
  const callers = {} as Record<Name, HttpCaller>;
  for (const name of names) callers[name] = server.as(tokens[name]);
  const setPolicy = (next: string | object) => void writePolicy(box, next);
  return { box, env, server, tokens, callers, admin: server.as(), setPolicy };
}
