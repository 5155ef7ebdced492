// The two HTTP transports, on the wire and through the official clients.
import assert from "node:assert/strict";
import { once } from "node:events";
import { test } from "node:test";
import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { Client as ClientV1 } from "@modelcontextprotocol/sdk/client/index.js";
import { SSEClientTransport } from "@modelcontextprotocol/sdk/client/sse.js";
import { StreamableHTTPClientTransport as StreamableV1 } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import { ENDLESS, SLOW, until, untilEndless } from "../support/engine.ts";
import {
  addToken,
  bearer,
  eventsOf,
  HttpServer,
  PING,
  posting,
  querying,
  serveShop,
  TOKEN,
} from "../support/http.ts";
import { HANDSHAKES, payloadOf, STATELESS, statelessMeta } from "../support/server.ts";

const INFO = { name: "assay-e2e", version: "1" };
const version2 = (mode) => () => new Client(INFO, { versionNegotiation: { mode } });
const CLIENTS = [
  ["1.x client over Streamable HTTP", () => new ClientV1(INFO), StreamableV1, "/mcp"],
  ["1.x client over SSE", () => new ClientV1(INFO), SSEClientTransport, "/sse"],
  ["2.x client with a handshake", version2("legacy"), StreamableHTTPClientTransport, "/mcp"],
  [
    "2.x client pinned to stateless",
    version2({ pin: STATELESS }),
    StreamableHTTPClientTransport,
    "/mcp",
  ],
  ["2.x client left to choose", version2("auto"), StreamableHTTPClientTransport, "/mcp"],
] as any[];

for (const [name, make, Transport, path] of CLIENTS) {
  test(`the ${name} queries, hears progress and cancels`, async (t) => {
    const server = await serveShop(t);
    const client = make();
    await client.connect(
      new Transport(new URL(server.url + path), { requestInit: { headers: bearer(TOKEN) } }),
    );
    server.box.onClose(() => client.close());
    const query = (sql: string, options = {}) =>
      client.callTool(
        { name: "execute_query", arguments: { sql } },
        ...(client instanceof ClientV1 ? [undefined, options] : [options]),
      );

    assert.ok((await client.listTools()).tools.some((tool) => tool.name === "execute_query"));
    const { rows, result_id } = payloadOf(await query("SELECT count() FROM orders"));
    assert.deepEqual(rows, [[3]]);
    const { contents } = await client.readResource({ uri: `assay://results/${result_id}` });
    assert.deepEqual(JSON.parse(contents[0].text).rows, [[3]]);

    const progress: number[] = [];
    assert.deepEqual(
      payloadOf(await query(SLOW, { onprogress: (step) => progress.push(step.progress) })).rows,
      [[0]],
    );
    assert.ok(progress.length >= 2 && progress[0] < progress[1], String(progress));

    const abort = new AbortController();
    const endless = query(ENDLESS, { signal: abort.signal });
    await untilEndless(server.as(), 1);
    abort.abort();
    await assert.rejects(endless);
    await untilEndless(server.as(), 0, 10_000);
  });
}

function stateless(
  method: string,
  params: object = {},
  headers: object = {},
  revision = STATELESS,
) {
  const all = {
    ...bearer(TOKEN),
    "mcp-protocol-version": revision,
    "mcp-method": method,
    ...headers,
  };
  const given = Object.fromEntries(Object.entries(all).filter(([, value]) => value !== undefined));
  return posting({ id: 1, method, params: { ...params, _meta: statelessMeta(revision) } }, given);
}

async function openSse(server: HttpServer) {
  const stream = await server.stream("/sse", { headers: bearer(TOKEN) });
  await until("the endpoint comes", () => stream.text.includes("\n\n"));
  return Object.assign(stream, { endpoint: /^event: endpoint\ndata: (.*)/.exec(stream.text)[1] });
}

test("Streamable HTTP", async (t) => {
  const server = await serveShop(t);
  const outcome = async (options) => {
    const reply = await server.fetch("/mcp", options);
    return [reply.status, reply.json().error?.code];
  };

  await t.test("each handshake revision is served, whatever session id it comes with", async () => {
    for (const protocolVersion of HANDSHAKES) {
      const opened = await server.fetch(
        "/mcp",
        posting({
          id: 1,
          method: "initialize",
          params: { protocolVersion, capabilities: {}, clientInfo: INFO },
        }),
      );
      assert.equal(opened.json().result.protocolVersion, protocolVersion);
      const caller = server.as(TOKEN, {
        "mcp-protocol-version": protocolVersion,
        "mcp-session-id": "stale",
      });
      assert.deepEqual(await caller.rows("SELECT 1"), [[1]]);
    }
    const notified = await server.fetch("/mcp", posting({ method: "notifications/initialized" }));
    assert.deepEqual([notified.status, notified.body], [202, ""]);
    for (const method of ["GET", "DELETE", "PUT"])
      assert.equal(await server.status("/mcp", { method, headers: bearer(TOKEN) }), 405);
  });

  await t.test("the stateless revision's headers must agree with the body", async () => {
    const call = (headers) =>
      outcome(
        stateless("tools/call", { name: "list_tables" }, { "mcp-name": "list_tables", ...headers }),
      );
    assert.deepEqual(await call({}), [200, undefined]);
    assert.deepEqual(await call({ "mcp-name": `=?base64?${btoa("list_tables")}?=` }), [
      200,
      undefined,
    ]);
    for (const name of ["mcp-name", "mcp-method", "mcp-protocol-version"]) {
      for (const value of [undefined, "2025-11-25", "=?base64?=", "=?base64?!!?="])
        assert.deepEqual(await call({ [name]: value }), [400, -32020], name);
    }
    assert.deepEqual(await outcome(stateless("tools/list", {}, {}, "2031-01-01")), [400, -32022]);
    assert.deepEqual(
      await outcome(posting(PING, { ...bearer(TOKEN), "mcp-protocol-version": "1999" })),
      [400, -32022],
    );
    for (const method of ["no/such", "initialize", "logging/setLevel"])
      assert.deepEqual(await outcome(stateless(method)), [404, -32601]);
    assert.deepEqual(await outcome(posting({ id: 1, method: "no/such" })), [200, -32601]);
  });

  await t.test("a batch is for 2025-03-26 alone", async () => {
    const batch = [
      PING,
      { method: "notifications/initialized" },
      { ...querying("SELECT 7"), id: 2 },
    ].map((each) => ({ jsonrpc: "2.0", ...each }));
    const [pong, rows] = (await server.fetch("/mcp", posting(batch))).json();
    assert.deepEqual([pong.result, payloadOf(rows.result).rows], [{}, [[7]]]);
    assert.deepEqual(
      await outcome(posting(batch, { ...bearer(TOKEN), "mcp-protocol-version": "2025-06-18" })),
      [400, -32600],
    );
    assert.deepEqual(await outcome(posting(Array(101).fill(batch[0]))), [400, -32600]);
  });

  await t.test("the answer takes a form that the client accepts", async () => {
    const slow = querying("SELECT sleep(0.7)", { progressToken: "p" });
    const ask = (accept: string, message: object) =>
      server.fetch("/mcp", posting(message, { ...bearer(TOKEN), accept }));
    assert.deepEqual(payloadOf((await ask("application/json", slow)).json().result).rows, [[0]]);
    assert.equal(eventsOf((await ask("*/*", slow)).body)[0].params.progressToken, "p");
    assert.deepEqual(eventsOf((await ask("text/event-stream", PING)).body), [
      { jsonrpc: "2.0", id: 1, result: {} },
    ]);
    assert.equal((await ask("text/html", PING)).status, 406);
  });

  await t.test("a dropped request stops its query", async () => {
    const abort = new AbortController();
    const dropped = server.fetch("/mcp", { ...posting(querying(ENDLESS)), signal: abort.signal });
    await untilEndless(server.as(), 1);
    abort.abort();
    await assert.rejects(dropped);
    await untilEndless(server.as(), 0, 10_000);
  });

  await t.test(
    "only its own client can cancel a request, though others share its token",
    async () => {
      const open = async () => {
        const { headers } = await server.fetch(
          "/mcp",
          posting({
            id: 0,
            method: "initialize",
            params: { protocolVersion: HANDSHAKES[2], capabilities: {}, clientInfo: INFO },
          }),
        );
        return { ...bearer(TOKEN), "mcp-session-id": headers["mcp-session-id"] };
      };
      const [own, other] = [await open(), await open()];
      const abort = new AbortController();
      const unnamed = server.fetch("/mcp", { ...posting(querying(ENDLESS)), signal: abort.signal });
      const running = server.fetch("/mcp", posting(querying(ENDLESS), own));
      await untilEndless(server.as(), 2);
      const cancel = { method: "notifications/cancelled", params: { requestId: 1 } };
      for (const headers of [
        other,
        bearer(TOKEN),
        { ...own, ...bearer(addToken(server.box, "other")) },
      ])
        await server.fetch("/mcp", posting(cancel, headers));
      await server.as().query("SELECT sleep(0.2)");
      await untilEndless(server.as(), 2, 1);
      abort.abort();
      await assert.rejects(unnamed);
      await server.fetch("/mcp", posting(cancel, own));
      assert.equal(payloadOf((await running).json().result).error.code, "CANCELLED");
    },
  );

  await t.test("a chunked request may come a byte at a time", async () => {
    const { socket, answer } = await server.connect();
    socket
      .setNoDelay()
      .write(
        "GET /livez HTTP/1.1\r\nHost: localhost\r\nConnection: close\r\nTransfer-Encoding: chunked\r\n\r\n",
      );
    for (const byte of "0\r\n\r\n") {
      socket.write(byte);
      // One thread reads every socket, so by this answer it has read that byte.
      assert.equal(await server.status("/livez"), 200);
    }
    assert.match(await answer, /^HTTP\/1.1 200/);
  });

  await t.test("requests that come together on one connection are answered in order", async () => {
    const { socket, answer } = await server.connect();
    socket.write(
      "HEAD /livez HTTP/1.1\r\nHost: localhost\r\n\r\nGET /none HTTP/1.1\r\nHost: localhost\r\n\r\nGET /livez HTTP/1.0\r\n\r\n",
    );
    assert.deepEqual((await answer).match(/HTTP\/1.1 \d+|"ok"/g), [
      "HTTP/1.1 200",
      "HTTP/1.1 404",
      "HTTP/1.1 200",
      '"ok"',
    ]);
  });
});

test("an SSE session is its caller's, and ends its query when it goes", async (t) => {
  const server = await serveShop(t, {}, ["--sse"]);
  assert.match(server.stdout, /\/sse\n/);
  const stream = await openSse(server);
  assert.equal(
    await server.status(stream.endpoint, posting(PING, bearer(addToken(server.box, "other")))),
    404,
  );
  assert.equal(await server.status(stream.endpoint, posting(PING, {})), 401);
  assert.equal(await server.status("/messages/", posting(PING)), 400);
  const params = { protocolVersion: "2024-11-05", capabilities: {}, clientInfo: INFO };
  assert.equal(
    await server.status(stream.endpoint, posting({ id: 0, method: "initialize", params })),
    202,
  );
  await until("it is answered", () => eventsOf(stream.text).length === 1);
  await server.fetch(stream.endpoint, posting(querying(ENDLESS)));
  await untilEndless(server.as(), 1);
  stream.response.destroy();
  await untilEndless(server.as(), 0, 10_000);
  assert.equal(await server.status(stream.endpoint, posting(PING)), 404);
});

test("SIGTERM lets running work end, closes the streams, and takes nothing new", async (t) => {
  const server = await serveShop(t);
  const subscription = await server.stream(
    "/mcp",
    stateless("subscriptions/listen", { notifications: {} }),
  );
  const session = await openSse(server);
  const { query_id } = await server.as().background("start_query", { sql: "SELECT sleep(2.5)" });
  const running = await server.stream("/mcp", posting(querying(SLOW, { progressToken: 1 })));
  server.process.kill("SIGTERM");
  await until("it drains", () => server.stderr.includes("Draining"));
  await assert.rejects(server.fetch("/livez"), { code: "ECONNREFUSED" });

  await Promise.all([running.ended, subscription.ended, session.ended]);
  assert.deepEqual(payloadOf(eventsOf(running.text).at(-1).result).rows, [[0]]);
  assert.deepEqual(
    eventsOf(subscription.text).map((each) => each.method ?? each.id),
    ["notifications/subscriptions/acknowledged", 1],
  );
  assert.deepEqual(await server.ended, [0, null]);
  // The token's caller is not the command line's, so the store is asked through a new server.
  const next = await HttpServer.start(server.box, { ASSAY_TOKEN: TOKEN });
  assert.equal((await next.as().background("get_query_results", { query_id })).status, "completed");
});

test("a second signal ends the drain of background queries", async (t) => {
  const server = await serveShop(t, { ASSAY_DRAIN_TIMEOUT: "3600" });
  await server.as().background("start_query", { sql: ENDLESS });
  server.process.kill("SIGTERM");
  await until("it drains", () => server.stderr.includes("Draining"));
  server.process.kill("SIGTERM");
  await until("it ends", () => server.process.exitCode === 0);
});

test("work that outlasts the drain is cancelled, and told so", async (t) => {
  const server = await serveShop(t, { ASSAY_DRAIN_TIMEOUT: "0.2" });
  // The job comes first, so that both run in the engine process that is asked about them.
  await server.as().background("start_query", { sql: ENDLESS });
  await untilEndless(server.as(), 1);
  const running = server.as().failure("execute_query", { sql: ENDLESS });
  await untilEndless(server.as(), 2);
  const idle = await server.connect();
  server.process.kill("SIGTERM");
  await once(idle.socket, "close");
  assert.equal((await running).code, "CANCELLED");
  assert.deepEqual(await server.ended, [0, null]);
});
