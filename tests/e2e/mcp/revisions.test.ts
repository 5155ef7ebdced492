// A whole conversation in each protocol revision, checked against that revision's published schema.
import assert from "node:assert/strict";
import { test } from "node:test";
import { SHOP } from "../support/data.ts";
import { ENDLESS } from "../support/engine.ts";
import { McpSchema, REFERENCE_DATA, RESULTS } from "../support/mcp-schema.ts";
import { Sandbox } from "../support/sandbox.ts";
import {
  HANDSHAKES,
  NEWEST_HANDSHAKE,
  type Server,
  STATELESS,
  statelessMeta,
} from "../support/server.ts";

const skip = !REFERENCE_DATA && "ASSAY_REFERENCE_DATA does not name a folder with mcp-schema/";

const REQUESTS: [string, object?][] = [
  ["tools/list"],
  ["tools/call", { name: "execute_query", arguments: { sql: "SELECT * FROM orders" } }],
  ["tools/call", { name: "execute_query", arguments: { sql: "DROP TABLE orders" } }],
  ["prompts/list"],
  ["prompts/get", { name: "analyze_data", arguments: { topic: "tea" } }],
  ["resources/list"],
  ["resources/templates/list"],
  ["resources/read", { uri: "assay://guides/overview" }],
  ["resources/read", { uri: "assay://tables/eu/stores" }],
  [
    "completion/complete",
    { ref: { type: "ref/prompt", name: "write_query" }, argument: { name: "database", value: "" } },
  ],
];

async function provokeErrors(server: Server, revision: string) {
  const code = async (method: string, params?: object) =>
    (await server.request(method, params)).error?.code;
  assert.equal(await code("no/such/method"), -32601);
  assert.equal(await code("tools/call", { name: "no_such_tool" }), -32602);
  assert.equal(await code("tools/list", { cursor: "made up" }), -32602);
  assert.equal(await code("prompts/get", { name: "no_such_prompt" }), -32602);
  assert.equal(await code("prompts/get", { name: "analyze_data" }), -32602);
  for (const uri of ["assay://nothing", "assay://tables/eu/nothing", "assay://results/r_0"]) {
    assert.equal(await code("resources/read", { uri }), revision === STATELESS ? -32602 : -32002);
  }
  assert.equal(
    (await server.exchange('{"jsonrpc":"2.0","id":"cut short","method":')).error.code,
    -32700,
  );
  assert.equal((await server.exchange('{"jsonrpc":"2.0","id":"no method"}')).error.code, -32600);
  // The older schemas cannot express an error whose request had no readable id.
  if (revision >= NEWEST_HANDSHAKE) assert.equal((await server.exchange("?")).error.code, -32700);
  if (revision === STATELESS)
    assert.equal(await code("tools/list", { _meta: statelessMeta("1999-01-01") }), -32022);
}

async function converse(server: Server, revision: string) {
  const opening = await server.open(revision);
  if (revision === STATELESS) {
    server.start("subscriptions/listen", { notifications: { toolsListChanged: true } });
  } else {
    assert.equal(opening.protocolVersion, revision);
    assert.deepEqual(await server.result("ping"), {});
  }
  for (const [method, params] of REQUESTS) await server.result(method, params);
  await provokeErrors(server, revision);
  if (revision === "2025-03-26") {
    server.send([
      server.compose("ping"),
      server.compose("tools/list"),
      server.compose("no/such/method"),
    ]);
    assert.equal((await server.message(Array.isArray)).length, 3);
  }
  const requestId = server.startQuery(ENDLESS, { progressToken: "p" });
  const progress = await server.message((message) => message.method === "notifications/progress");
  assert.equal(progress.params.progressToken, "p");
  server.notify("notifications/cancelled", { requestId });
  assert.deepEqual(await server.endInput(), { code: 0, signal: null });
  assert.equal(server.hasAnswered(requestId), false);
}

function answerTo(server: Server, method: string) {
  const { id } = server.sent.find((request) => request.method === method);
  return structuredClone(server.received.find((message) => message.id === id && message.result));
}

for (const revision of [...HANDSHAKES, STATELESS]) {
  test(`revision ${revision}`, async (t) => {
    const server = new Sandbox(t, SHOP).spawn();
    await converse(server, revision);
    const schema = skip ? undefined : new McpSchema(revision);

    await t.test("every method of the revision is answered", () => {
      const absent =
        revision === STATELESS
          ? ["initialize", "ping"]
          : ["server/discover", "subscriptions/listen"];
      for (const method of Object.keys(RESULTS).filter((each) => !absent.includes(each))) {
        assert.equal(
          answerTo(server, method).result.resultType,
          revision === STATELESS ? "complete" : undefined,
          method,
        );
      }
    });

    await t.test("every message is valid", { skip }, () => {
      assert.deepEqual(
        server.received.flatMap((message) => schema.faults(message, server.sent)),
        [],
      );
    });

    await t.test("a spoiled message is not", { skip }, () => {
      const list = answerTo(server, "tools/list");
      delete list.result.tools[0].inputSchema;
      assert.deepEqual(schema.faults(list, server.sent), [
        "ListToolsResult/tools/0 must have required property 'inputSchema'",
      ]);

      const mistaken = {
        ...answerTo(server, "prompts/list"),
        id: answerTo(server, "tools/call").id,
      };
      assert.deepEqual(schema.faults(mistaken, server.sent), [
        "CallToolResult must have required property 'content'",
      ]);

      const progress = {
        jsonrpc: "2.0",
        method: "notifications/progress",
        params: { progressToken: 1, progress: "half" },
      };
      assert.deepEqual(schema.faults(progress, server.sent), [
        "ProgressNotification/params/progress must be number",
      ]);

      const error = { jsonrpc: "2.0", id: 1, error: { code: -32000 } };
      assert.match(
        schema.faults(error, server.sent).join(),
        /error must have required property 'message'$/,
      );
    });
  });
}
