// Runs the example in each tool's declaration, in every profile, on the demo's data.
import assert from "node:assert/strict";
import { test } from "node:test";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import { namesOf } from "../support/data.ts";
import {
  type DeclaredTool,
  declaredTools,
  type Outcome,
  outcomeOf,
  pageCaller,
  PROFILES,
} from "../support/every_tool.ts";
import { addToken, bearer, HttpServer } from "../support/http.ts";
import type { Environment, Sandbox } from "../support/sandbox.ts";
import { Ids } from "./ids.ts";
import { BEFORE, inOrder, type Step } from "./order.ts";
import { setUp } from "./setup.ts";

/** Some profiles put an error in an ordinary reply, and so do batches and checks. */
const FAILURE_IN_REPLY =
  /"error": ?(\{|"[^"])|"(unverified|failures)":\[\{|"(valid|all_pass)":false|"queries_failed":[1-9]|"(status|verdict)":"(failed|BLOCK)"/;

/** Calls as an admin: by the official client, or as a page does if only pages have the tool. */
async function connect(box: Sandbox, env: Environment) {
  const token = addToken(box, "admin", ["--role=admin"]);
  const server = await HttpServer.start(box, env);
  const client = new Client({ name: "assay-e2e", version: "1" });
  const requestInit = { headers: bearer(token) };
  await client.connect(
    new StreamableHTTPClientTransport(new URL("/mcp", server.url), { requestInit }),
  );
  box.onClose(() => client.close());
  const page = await pageCaller(server, token);
  return async ({ name, toolset }: DeclaredTool, args: Record<string, unknown>) =>
    toolset ? outcomeOf(await client.callTool({ name, arguments: args })) : page(name, args);
}

for (const profile of PROFILES) {
  test(`${profile}: every tool has an example, and it succeeds`, async (t) => {
    const { box, env, node } = await setUp(t, profile);
    const tools = declaredTools(box, env);
    assert.deepEqual(
      namesOf(tools.filter((tool) => !tool.example)),
      [],
      "These tools have no example.",
    );

    const call = await connect(box, env);
    const ids = new Ids(node.transaction);
    const run = async (step: Step) => {
      const [name, changes] = typeof step === "string" ? [step, {}] : step;
      const tool = tools.find((each) => each.name === name);
      assert.ok(tool, `order.ts names ${name}, which this profile lacks.`);
      const args = ids.fillIn({ ...tool.example, ...changes });
      const { failed, text } = await call(tool, args);
      ids.learn(text);
      return {
        failed: failed || FAILURE_IN_REPLY.test(text),
        text: `${name} ${JSON.stringify(args)} gave ${text.slice(0, 1000)}`,
      };
    };

    const outcomes: Outcome[] = [];
    for (const name of inOrder(namesOf(tools))) {
      // Only an unfinished scan can be resumed.
      if (name === "rpc_scan_resume") {
        node.refusesLogs = true;
        await run(["rpc_scan_logs", { sync_wait_seconds: 25 }]);
        node.refusesLogs = false;
      }
      for (const step of [...(BEFORE[name] ?? []), name]) outcomes.push(await run(step));
    }
    const failures = outcomes.filter(({ failed }) => failed).map(({ text }) => text);
    assert.equal(failures.length, 0, failures.join("\n\n"));
  });
}
