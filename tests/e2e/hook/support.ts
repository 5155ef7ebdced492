import fs from "node:fs";
import path from "node:path";
import type { TestContext } from "node:test";
import type { Sandbox } from "../support/sandbox.ts";
import { serveHttp } from "../support/web.ts";

/** A hook that answers what `decide` gives, which a test may replace. It keeps each question. */
export async function startHook(t: TestContext, decide: (question: any) => unknown) {
  const hook = {
    decide,
    questions: [] as any[],
    authorizations: new Set<unknown>(),
    sockets: new Set<unknown>(),
    env: { ASSAY_HOOK_URL: "" },
  };
  const host = await serveHttp(t, (request, response, body) => {
    hook.questions.push(JSON.parse(body));
    hook.authorizations.add(request.headers.authorization);
    hook.sockets.add(request.socket);
    response.end(JSON.stringify(hook.decide(JSON.parse(body))));
  });
  hook.env.ASSAY_HOOK_URL = `http://${host}/decide`;
  return hook;
}

/** Every file of assay's state, audit log included, as one text. */
export function stateOf(box: Sandbox, folder = box.home): string {
  return fs
    .readdirSync(folder, { withFileTypes: true })
    .filter((entry) => entry.name !== "engine")
    .map((entry) => {
      const file = path.join(folder, entry.name);
      return entry.isDirectory() ? stateOf(box, file) : fs.readFileSync(file, "latin1");
    })
    .join("");
}

export function auditOf(box: Sandbox) {
  return stateOf(box, path.join(box.home, "security_audit"))
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));
}
