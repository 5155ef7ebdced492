// What the HTTP server turns away: wrong hosts and origins, bad requests, and overload.
import assert from "node:assert/strict";
import { test } from "node:test";
import { ENDLESS, until, untilEndless } from "../support/engine.ts";
import { addToken, bearer, PING, posting, querying, serveShop, TOKEN } from "../support/http.ts";
import { Sandbox } from "../support/sandbox.ts";

const ping = (server, headers = {}) =>
  server.status("/mcp", posting(PING, { ...bearer(TOKEN), ...headers }));

test("on loopback, only its own names and its own pages are answered", async (t) => {
  const server = await serveShop(t);
  for (const host of ["localhost", "LOCALHOST:1", "127.0.0.1:8000", "[::1]:9"])
    assert.equal(await ping(server, { host }), 200, host);
  for (const host of [
    "rebound.example",
    "localhost.example",
    "localhost:x",
    "localhost:1@a.example",
  ])
    assert.equal(await ping(server, { host }), 421, host);
  assert.equal(await ping(server, { origin: server.url }), 200);
  for (const origin of ["http://localhost:1", "null", "https://a.example"])
    assert.equal(await ping(server, { origin }), 403, origin);
  assert.equal(
    await ping(server, { host: "rebound.example", origin: "http://rebound.example" }),
    403,
  );
  assert.equal(await ping(server, { "x-forwarded-host": "ignored.example" }), 200);
  for (const path of ["/health", "/livez", "/metrics"])
    assert.equal(await server.status(path, { headers: { host: "10.1.2.3", origin: "null" } }), 200);
});

test("listed origins get CORS, and others nothing", async (t) => {
  const server = await serveShop(t, {
    CLICKHOUSE_MCP_ALLOWED_ORIGINS: "https://App.example/, http://localhost:*",
  });
  const preflight = (origin: string) =>
    server.fetch("/mcp", {
      method: "OPTIONS",
      headers: { origin, "access-control-request-headers": "authorization, mcp-name" },
    });
  for (const origin of ["https://app.example", "http://localhost:5173"]) {
    const { status, headers } = await preflight(origin);
    assert.deepEqual(
      [status, headers["access-control-allow-origin"], headers["access-control-allow-headers"]],
      [204, origin, "authorization, mcp-name"],
    );
    const refused = await server.fetch("/mcp", posting(PING, { origin }));
    assert.equal(refused.status, 401);
    assert.match(refused.headers["access-control-expose-headers"], /WWW-Authenticate/);
  }
  for (const origin of ["https://app.example.org", "http://localhost"]) {
    const { status, headers } = await preflight(origin);
    assert.deepEqual([status, headers["access-control-allow-origin"]], [403, undefined]);
  }
});

test("a trusted proxy names the host and the client", async (t) => {
  const server = await serveShop(t, {
    ASSAY_TRUSTED_PROXIES: "127.0.0.0/8, 10.0.0.1",
    ASSAY_ALLOWED_HOSTS: "assay.example",
  });
  assert.equal(await ping(server), 421);
  for (const host of [
    "other.example",
    "",
    "assay.example, assay.example",
    ["assay.example", "assay.example"],
  ])
    assert.equal(await ping(server, { host: "assay.example", "x-forwarded-host": host }), 421);
  const caller = server.as(TOKEN, {
    "x-forwarded-host": "assay.example",
    "x-forwarded-proto": "https",
    "x-forwarded-for": "192.0.2.9, 198.51.100.7:4711, 10.0.0.1",
  });
  assert.match(
    (await caller.call("export_query", { sql: "SELECT 1" })).url,
    /^https:\/\/assay\.example\/exports\//,
  );
  assert.equal((await caller.call("search_activity")).calls[0].address, "198.51.100.7");
});

test("a bad setting for HTTP stops start-up, and is named", (t) => {
  const box = new Sandbox(t);
  for (const [name, value] of [
    ["ASSAY_TRUSTED_PROXIES", "*"],
    ["ASSAY_TRUSTED_PROXIES", "0.0.0.0/0"],
    ["ASSAY_TRUSTED_PROXIES", "::ffff:0:0/96"],
    ["ASSAY_TRUSTED_PROXIES", "fe80::1%eth0"],
    ["ASSAY_ALLOWED_HOSTS", "https://a.example"],
    ["ASSAY_ALLOWED_ORIGINS", "*"],
    ["ASSAY_PUBLIC_URL", "https://a.example/path"],
    ["ASSAY_JWT_JWKS_URL", "http://a.example/keys"],
    ["ASSAY_JWT_ISSUER", "https://alone.example"],
    ["ASSAY_JWT_ROLES", "staff=boss"],
    ["ASSAY_STATE_URL", "clickhouse://user:hidden@localhost"],
  ]) {
    const { status, stderr } = box.run(["--http", "--port=0"], { env: { [name]: value } });
    assert.equal(status, 2, value);
    assert.ok(stderr.includes(name) && !stderr.includes("hidden"), stderr);
  }
});

test("bad requests", async (t) => {
  const server = await serveShop(t, { ASSAY_READ_TIMEOUT: "0.5" });
  const head = (lines: string) =>
    `POST /mcp HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer ${TOKEN}\r\nContent-Type: application/json\r\nConnection: close\r\n${lines}\r\n\r\n`;
  const statusesOf = async (bytes: string) => {
    const { socket, answer } = await server.connect();
    socket.write(bytes);
    return (await answer).match(/(?<=^HTTP\/1.1 )\d+/gm)?.join();
  };

  await t.test("a body is limited however it is sent", async () => {
    assert.equal(await statusesOf(head("Content-Length: 16777217\r\nExpect: 100-continue")), "413");
    assert.equal(
      await server.status("/mcp", { ...posting(PING), body: Buffer.alloc(17 << 20, " ") }),
      413,
    );
    const chunked = posting(PING, { ...bearer(TOKEN), "transfer-encoding": "chunked" });
    assert.equal(
      await server.status("/mcp", { ...chunked, body: Buffer.alloc(17 << 20, " ") }),
      413,
    );
    assert.equal(
      await server.status("/mcp", { ...chunked, body: String(chunked.body).padEnd(16 << 20) }),
      200,
    );
    assert.equal(await server.status("/token", { body: "x".repeat(70_000) }), 413);
    assert.equal(await ping(server, { cookie: "x".repeat(33_000) }), 431);
  });

  await t.test("a slow sender is told so", async () => {
    assert.equal(await statusesOf("POST /mcp HTTP/1.1\r\nHost: loc"), "408");
    assert.equal(await statusesOf(`${head("Content-Length: 100")}{`), "408");
    assert.equal(await statusesOf(head("Content-Length: 100\r\nExpect: 100-continue")), "100,408");
    assert.equal(await statusesOf(""), undefined);
  });

  await t.test("what is not HTTP, or not JSON-RPC", async () => {
    assert.equal(await statusesOf("HELLO\r\n\r\n"), "400");
    assert.equal(
      await statusesOf(`${head("Content-Length: 5\r\nTransfer-Encoding: chunked")}0\r\n\r\n`),
      "400",
    );
    assert.equal(await statusesOf(head("Transfer-Encoding: gzip")), "400");
    assert.equal(await ping(server, { "content-type": "text/plain" }), 415);
    for (const [body, code] of [
      ["{", -32700],
      ["", -32700],
      ["7", -32600],
      ["[".repeat(1000), -32600],
    ] as const) {
      const reply = await server.fetch("/mcp", { ...posting(PING), body });
      assert.deepEqual([reply.status, reply.json().error.code], [400, code], body.slice(0, 9));
    }
  });

  await t.test("no path leads to a file", async () => {
    const get = (path: string) => server.status(path, { headers: bearer(TOKEN) });
    for (const path of [
      "/reports/../assay.db",
      "/exports/..%2f..%2fassay.db",
      "/exports/%2e%2e",
      "/exports/..%5cx",
      "/reports/a%00",
      "/reports/%ff",
      "/%",
    ])
      assert.equal(await get(path), 400, path);
    for (const path of [
      "/exports/assay.db",
      "/exports/%2fetc%2fpasswd",
      "/reports/%25",
      "/reports/",
      "/blobs/exports",
    ])
      assert.equal(await get(path), 404, path);
  });
});

test("a client that has its answer finds the server's last place free", async (t) => {
  const server = await serveShop(t, { ASSAY_MAX_REQUESTS: "1" });
  for (let turn = 0; turn < 500; turn++) assert.equal(await ping(server, bearer(TOKEN)), 200);
});

test("overload is refused with Retry-After, and the probes still answer", async (t) => {
  const server = await serveShop(t, {
    ASSAY_CALLER_CONCURRENCY: "2",
    ASSAY_MAX_REQUESTS: "4",
    ASSAY_CALLER_STREAMS: "1",
  });
  const [first, second] = ["first", "second"].map((name) => bearer(addToken(server.box, name)));
  const refusal = async (path: string, options) => {
    const { status, headers } = await server.fetch(path, options);
    return [status, headers["retry-after"]];
  };
  const abort = new AbortController();
  const occupy = (headers) =>
    server
      .fetch("/mcp", { ...posting(querying(ENDLESS), headers), signal: abort.signal })
      .catch(() => undefined);

  await server.stream("/sse", { headers: first, signal: abort.signal });
  assert.deepEqual(await refusal("/sse", { headers: first }), [429, "1"]);
  const running = [occupy(first), occupy(first)];
  await untilEndless(server.as(), 2);
  assert.deepEqual(
    await refusal("/mcp", posting(PING, { ...first, "x-cerebro-owner": "someone else" })),
    [429, "1"],
  );
  assert.equal(await ping(server, second), 200);
  assert.equal(
    await server.status(
      "/mcp",
      posting({ method: "notifications/cancelled", params: { requestId: 9 } }, first),
    ),
    202,
  );

  running.push(occupy(second), occupy(second));
  await until("four run", async () =>
    /in_progress\{method="POST",path="\/mcp"\} 4/.test((await server.fetch("/metrics")).body),
  );
  assert.deepEqual(await refusal("/mcp", posting(PING)), [503, "1"]);
  assert.equal(await server.status("/livez"), 200);
  abort.abort();
  await Promise.all(running);
  await until("there is room again", async () => (await ping(server, first)) === 200);
});

test("a caller's rate is limited, batches included", async (t) => {
  const server = await serveShop(t, { ASSAY_CALLER_RATE: "4" });
  assert.equal(
    await server.status("/mcp", posting(Array(3).fill({ jsonrpc: "2.0", ...PING }))),
    200,
  );
  assert.equal(await ping(server), 200);
  const { status, headers } = await server.fetch("/mcp", posting(PING));
  assert.equal(status, 429);
  assert.ok(Number(headers["retry-after"]) >= 1 && Number(headers["retry-after"]) <= 15);
  assert.equal(await ping(server, bearer(addToken(server.box, "other"))), 200);
});

test("strangers who stall on large bodies give way", async (t) => {
  const server = await serveShop(t);
  const stalled = [];
  for (let count = 0; count < 16; count++) {
    const { socket, answer } = await server.connect();
    socket.write(`POST /mcp HTTP/1.1\r\nHost: localhost\r\nContent-Length: ${16 << 20}\r\n\r\n`);
    await new Promise((sent) => socket.write(Buffer.alloc((16 << 20) - 1), sent));
    stalled.push({ socket, answer });
  }
  const large = { ...posting(PING), body: String(posting(PING).body).padEnd(12 << 20) };
  assert.equal(await server.status("/mcp", large), 200);
  assert.match(await stalled[0].answer, /^HTTP\/1.1 503/);
  for (const { socket } of stalled) socket.end();
});

test("one caller's background queries do not keep another's waiting", async (t) => {
  const server = await serveShop(t, { ASSAY_BACKGROUND_QUERIES: "1" });
  const other = server.as(addToken(server.box, "other"));
  const start = async (caller, sql: string) =>
    (await caller.background("start_query", { sql })).query_id;
  const [first] = [await start(server.as(), ENDLESS), await start(server.as(), ENDLESS)];
  const query_id = await start(other, "SELECT 1");
  await server.as().background("cancel_query", { query_id: first });
  assert.equal(
    (await other.background("get_query_results", { query_id, wait_seconds: 30 })).status,
    "completed",
  );
});

test("connections beyond the limit are told to come back", async (t) => {
  const server = await serveShop(t, { ASSAY_MAX_SOCKETS: "2" });
  const held = [await server.connect(), await server.connect()];
  assert.match(await (await server.connect()).answer, /^HTTP\/1.1 503 .*Retry-After: 1/s);
  for (const { socket } of held) socket.end();
  await until("there is room again", async () => (await ping(server)) === 200);
});
