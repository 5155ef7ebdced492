// The engine process, and the ways in which a server ends.
import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { test } from "node:test";
import { range, SHOP } from "../support/data.ts";
import {
  childrenOf,
  ENDLESS,
  engineOf,
  isRunning,
  SLOW,
  until,
  untilEndless,
} from "../support/engine.ts";
import { PROGRAM, Sandbox, serve } from "../support/sandbox.ts";
import { NEWEST_HANDSHAKE, payloadOf } from "../support/server.ts";

const CLEAN_EXIT = { code: 0, signal: null };

function workFolders(box: Sandbox) {
  return fs.readdirSync(path.join(box.home, "engine"));
}

test("the engine starts at the first query, and only once", async (t) => {
  const server = await serve(t, SHOP);
  await server.result("tools/list");
  await server.call("list_databases");
  assert.equal((await server.call("system_status")).sources[0].state, "starts on first need");
  assert.deepEqual(childrenOf(server.process.pid), []);

  const answers = await Promise.all(
    range(8).map((n) => server.rows(`SELECT count() + ${n} FROM orders`)),
  );
  assert.deepEqual(
    answers,
    range(8).map((n) => [[3 + n]]),
  );
  const [source] = (await server.call("system_status")).sources;
  assert.equal(source.state, "running");
  assert.deepEqual(childrenOf(server.process.pid), [source.process_id]);
});

test("a killed engine is replaced at the next query", async (t) => {
  const server = await serve(t, SHOP);
  assert.deepEqual(await server.rows("SELECT count() FROM orders"), [[3]]);
  const first = await engineOf(server);
  process.kill(first, "SIGKILL");
  await until("the engine is gone", () => !isRunning(first));
  assert.deepEqual(await server.rows("SELECT count() FROM orders"), [[3]]);
  assert.notEqual(await engineOf(server), first);
});

test("a query whose engine dies fails, and the next one works", async (t) => {
  const server = await serve(t, SHOP);
  const engine = await engineOf(server);
  const id = server.startQuery(ENDLESS, { progressToken: 1 });
  // A query that has only just begun is run again instead.
  await server.message((message) => message.method === "notifications/progress");
  process.kill(engine, "SIGKILL");
  assert.equal(payloadOf((await server.response(id)).result).error.code, "UNAVAILABLE");
  assert.deepEqual(await server.rows("SELECT count() FROM orders"), [[3]]);
});

test("after kill -9 the busy engine goes too, and the next server clears its files", async (t) => {
  const box = new Sandbox(t, SHOP);
  const server = await box.serve();
  const engine = await engineOf(server);
  server.startQuery(ENDLESS);
  await untilEndless(server, 1);
  server.process.kill("SIGKILL");
  await until("the engine is gone", () => !isRunning(engine), 5000);
  await server.exit();
  assert.equal(workFolders(box).length, 1);

  const next = await box.serve();
  assert.deepEqual(await next.rows("SELECT count() FROM orders"), [[3]]);
  await next.endInput();
  assert.deepEqual(workFolders(box), []);
});

test("at the end of input, pending calls are answered and the engine is stopped", async (t) => {
  const box = new Sandbox(t, SHOP);
  const server = await box.serve();
  const engine = await engineOf(server);
  const slow = server.startQuery(SLOW);
  const last = server.compose("tools/call", {
    name: "execute_query",
    arguments: { sql: "SELECT count() FROM orders" },
  });
  // The last line needs no line end.
  server.process.stdin.write(JSON.stringify(last));
  assert.deepEqual(await server.endInput(), CLEAN_EXIT);
  assert.deepEqual(payloadOf((await server.response(slow)).result).rows, [[0]]);
  assert.deepEqual(payloadOf((await server.response(last.id)).result).rows, [[3]]);
  assert.equal(isRunning(engine), false);
  assert.deepEqual(workFolders(box), []);
});

test("with no input at all, it prints nothing and exits 0", (t) => {
  const { status, stdout } = new Sandbox(t, SHOP).run([]);
  assert.deepEqual({ status, stdout }, { status: 0, stdout: "" });
});

test("input may be a file, or closed", (t) => {
  const box = new Sandbox(t, SHOP);
  const requests = [
    { method: "initialize", params: { protocolVersion: NEWEST_HANDSHAKE } },
    ...range(200).map((n) => ({
      method: "tools/call",
      // Padded, so that the file takes several reads.
      params: { name: "execute_query", arguments: { sql: `SELECT ${n}${" ".repeat(1000)}` } },
    })),
  ];
  const file = path.join(box.work, "requests");
  const lines = requests.map((request, id) => JSON.stringify({ jsonrpc: "2.0", id, ...request }));
  fs.writeFileSync(file, lines.join("\n"));
  const shell = (script) => box.run(["-c", script, PROGRAM, file], { program: "/bin/sh" });

  const { status, stdout } = shell('exec "$0" < "$1"');
  assert.equal(status, 0);
  const replies = stdout
    .trimEnd()
    .split("\n")
    .map((line) => JSON.parse(line));
  assert.deepEqual(
    replies
      .sort((a, b) => a.id - b.id)
      .slice(1)
      .map(({ result }) => payloadOf(result).rows),
    range(200).map((n) => [[n]]),
  );
  assert.equal(shell('exec "$0" <&-').status, 0);
});

for (const signal of ["SIGTERM", "SIGINT"] as const) {
  test(`${signal} during a query leaves nothing behind`, async (t) => {
    const box = new Sandbox(t, SHOP);
    const server = await box.serve({ ASSAY_QUERY_TIMEOUT: "600" });
    await server.query("SELECT * FROM orders");
    const engine = await engineOf(server);
    server.startQuery(ENDLESS);
    await untilEndless(server, 1);
    assert.deepEqual(await server.kill(signal), CLEAN_EXIT);
    assert.equal(isRunning(engine), false);
    assert.deepEqual(workFolders(box), []);
    assert.deepEqual(fs.readdirSync(box.work), []);
  });
}

test("a client that stops reading ends the server", async (t) => {
  const server = await serve(t);
  const engine = await engineOf(server);
  server.process.stdout.destroy();
  server.startQuery("SELECT 1");
  assert.deepEqual(await server.exit(), CLEAN_EXIT);
  assert.equal(isRunning(engine), false);
});

test("a signal ends a server whose replies nobody reads", async (t) => {
  const box = new Sandbox(t);
  const server = await box.serve({ ASSAY_MAX_RESPONSE_BYTES: "4000000" });
  const engine = await engineOf(server);
  server.process.stdout.removeAllListeners("data").pause();
  // Each reply is far more than a pipe holds.
  const sql = "SELECT repeat('x', 1000000) AS a, a AS b, 'unread'";
  for (let n = 0; n < 3; n++) server.startQuery(sql);
  const audit = path.join(box.home, "security_audit");
  const audited = () =>
    fs.readdirSync(audit).map((file) => fs.readFileSync(path.join(audit, file), "utf8"));
  await until(
    "all are answered",
    () =>
      audited()
        .join("")
        .match(/unread.*\n/g)?.length === 3,
  );
  server.process.kill("SIGTERM");
  await until("it has ended", () => server.process.exitCode !== null);
  server.process.stdout.destroy();
  assert.deepEqual(await server.exit(), CLEAN_EXIT);
  assert.equal(isRunning(engine), false);
  assert.deepEqual(workFolders(box), []);
});

test("debug logging and engine errors stay off stdout", async (t) => {
  const server = await serve(t, SHOP, { ASSAY_LOG_LEVEL: "debug" });
  await server.failure("execute_query", { sql: "SELECT no_such_function(1)" });
  await server.query("SELECT * FROM orders");
  await server.endInput();
  // Output that is not JSON-RPC fails any test, when its server is disposed of.
  assert.deepEqual(
    server.received.map((message) => message.id),
    [1, 2, 3],
  );
});
