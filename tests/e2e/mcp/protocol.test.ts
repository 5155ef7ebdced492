// Choosing a revision, and what differs between revisions.
import assert from "node:assert/strict";
import { test } from "node:test";
import { Sandbox, serve } from "../support/sandbox.ts";
import {
  HANDSHAKES,
  NEWEST_HANDSHAKE,
  payloadOf,
  STATELESS,
  statelessMeta,
} from "../support/server.ts";

const SUPPORTED = [...HANDSHAKES, STATELESS].reverse();
const SUBSCRIPTION = "io.modelcontextprotocol/subscriptionId";

test("initialize offers the newest handshake for a version that has none", async (t) => {
  const box = new Sandbox(t);
  for (const wanted of ["1999-01-01", "2099-01-01", STATELESS]) {
    assert.equal(
      (await box.spawn().request("initialize", { protocolVersion: wanted })).result.protocolVersion,
      NEWEST_HANDSHAKE,
    );
  }
  assert.equal(
    (await box.spawn().request("initialize", { protocolVersion: 3 })).error.code,
    -32602,
  );
});

test("server/discover names every revision", async (t) => {
  const result = await new Sandbox(t).spawn().open(STATELESS);
  assert.deepEqual(result.supportedVersions, SUPPORTED);
  assert.equal(result._meta["io.modelcontextprotocol/serverInfo"].name, "assay");
});

test("a stateless call needs no message before it", async (t) => {
  const params = { name: "execute_query", arguments: { sql: "SELECT 7" }, _meta: statelessMeta() };
  const result = await new Sandbox(t).spawn().result("tools/call", params);
  assert.equal(result.resultType, "complete");
  assert.deepEqual(payloadOf(result).rows, [[7]]);
});

test("an unknown stateless version gets -32022 and the choices", async (t) => {
  const server = new Sandbox(t).spawn();
  for (const method of ["server/discover", "tools/list"]) {
    const { error } = await server.request(method, { _meta: statelessMeta("2099-01-01") });
    assert.equal(error.code, -32022);
    assert.deepEqual(error.data, { supported: SUPPORTED, requested: "2099-01-01" });
  }
  assert.equal((await server.open(STATELESS)).resultType, "complete");
});

test("without a handshake, each request needs its whole _meta", async (t) => {
  const server = new Sandbox(t).spawn();
  await server.result("tools/list", { _meta: statelessMeta() });
  const halves = Object.entries(statelessMeta()).map((entry) => Object.fromEntries([entry]));
  for (const _meta of [undefined, {}, ...halves]) {
    const { error } = await server.request("tools/list", { _meta });
    assert.equal(error.code, -32602);
    assert.match(error.message, /initialize.*_meta/);
  }
  assert.deepEqual(await server.result("ping"), {});
});

test("cache hints come only in the stateless revision, and data is never cached", async (t) => {
  const server = await serve(t, { "t.csv": "a\n1\n" });
  const hints = async (method: string, params: object) => {
    const { ttlMs, cacheScope } = await server.result(method, params);
    return [ttlMs, cacheScope];
  };
  const _meta = statelessMeta();
  for (const method of [
    "tools/list",
    "prompts/list",
    "resources/list",
    "resources/templates/list",
  ]) {
    assert.deepEqual(await hints(method, { _meta }), [300_000, "private"]);
    assert.deepEqual(await hints(method, {}), [undefined, undefined]);
  }
  assert.deepEqual(await hints("resources/read", { uri: "assay://tables/default/t", _meta }), [
    0,
    "private",
  ]);
});

test("2025-03-26 answers a batch with one array, leaving out notifications", async (t) => {
  const server = new Sandbox(t).spawn();
  await server.open("2025-03-26");
  const notification = { jsonrpc: "2.0", method: "notifications/initialized" };
  const query = server.compose("tools/call", {
    name: "execute_query",
    arguments: { sql: "SELECT 7" },
  });
  const ping = server.compose("ping");
  server.send([notification]);
  const answers = await server.exchange(JSON.stringify([query, notification, ping, 5]));
  const answer = (id: unknown) => answers.find((each) => each.id === id);
  assert.equal(answers.length, 3);
  assert.deepEqual(payloadOf(answer(query.id).result).rows, [[7]]);
  assert.deepEqual(answer(ping.id).result, {});
  assert.equal(answer(null).error.code, -32600);
  assert.equal((await server.exchange("[]")).error.code, -32600);
});

test("the other revisions refuse a batch", async (t) => {
  const box = new Sandbox(t);
  for (const revision of SUPPORTED.filter((each) => each !== "2025-03-26")) {
    const server = box.spawn();
    await server.open(revision);
    assert.equal(
      (await server.exchange(JSON.stringify([server.compose("tools/list")]))).error.code,
      -32600,
      revision,
    );
    assert.equal((await server.call("get_help")).topic, "overview");
  }
});

test("a subscription is acknowledged, and closed at the end unless it was cancelled", async (t) => {
  const server = new Sandbox(t).spawn();
  await server.open(STATELESS);
  const listen = () =>
    server.start("subscriptions/listen", { notifications: { toolsListChanged: true } });
  const [kept, cancelled] = [listen(), listen()];
  server.notify("notifications/cancelled", { requestId: cancelled });
  await server.result("tools/list");
  assert.deepEqual(
    server.received.filter((message) => message.method),
    [kept, cancelled].map((id) => ({
      jsonrpc: "2.0",
      method: "notifications/subscriptions/acknowledged",
      params: { notifications: {}, _meta: { [SUBSCRIPTION]: id } },
    })),
  );
  assert.equal(server.hasAnswered(kept), false);
  await server.endInput();
  assert.equal((await server.response(kept)).result._meta[SUBSCRIPTION], kept);
  assert.equal(server.hasAnswered(cancelled), false);
});

test("the handshake revisions have no subscriptions/listen", async (t) => {
  const server = await serve(t);
  assert.equal(
    (await server.request("subscriptions/listen", { notifications: {} })).error.code,
    -32601,
  );
});

test("ids come back as they were sent", async (t) => {
  const server = await serve(t);
  for (const id of [0, -1, Number.MAX_SAFE_INTEGER, "", "7", 'é"\n']) {
    const answer = await server.exchange(JSON.stringify({ jsonrpc: "2.0", id, method: "ping" }));
    assert.deepEqual(answer, { jsonrpc: "2.0", id, result: {} });
  }
});

test("notifications, responses and blank lines get no answer", async (t) => {
  const server = await serve(t);
  server.notify("notifications/unheard_of");
  server.notify("notifications/cancelled", { requestId: 999 });
  server.send({ jsonrpc: "2.0", id: 998, result: {} });
  server.process.stdin.write('\n\r\n{"jsonrpc":"2.0","id":"crlf","method":"ping"}\r\n');
  await server.endInput();
  assert.deepEqual(server.received.slice(1), [{ jsonrpc: "2.0", id: "crlf", result: {} }]);
});
