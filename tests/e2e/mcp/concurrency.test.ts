// Slow queries: they hold up nothing else, and they really stop.
import assert from "node:assert/strict";
import { test } from "node:test";
import { range, SHOP } from "../support/data.ts";
import { ENDLESS, engineOf, SLOW, untilEndless } from "../support/engine.ts";
import { serve } from "../support/sandbox.ts";
import { payloadOf } from "../support/server.ts";

const PROMISED_MILLISECONDS = 1000;

test("a slow query delays no other request", async (t) => {
  const server = await serve(t, SHOP);
  const slow = server.startQuery(ENDLESS);
  await untilEndless(server, 1);
  assert.deepEqual(await server.result("ping"), {});
  await server.result("tools/list");
  assert.deepEqual(await server.rows("SELECT count() FROM orders"), [[3]]);
  assert.equal(server.hasAnswered(slow), false);
});

test("more slow queries than there are workers delay neither ping nor tools/list", async (t) => {
  const server = await serve(t, SHOP);
  const ids = range(100).map(() => server.startQuery("SELECT sleep(3)"));
  assert.deepEqual(await server.result("ping"), {});
  await server.result("tools/list");
  assert.deepEqual(
    ids.filter((id) => server.hasAnswered(id)),
    [],
  );
  for (const requestId of ids) server.notify("notifications/cancelled", { requestId });
  assert.deepEqual(await server.rows("SELECT count() FROM orders"), [[3]]);
});

test("concurrent calls each get their own answer, whichever of them fail", async (t) => {
  const server = await serve(t, SHOP);
  const fails = (n: number) => n % 7 === 3;
  const answers = await Promise.all(
    range(200).map((n) =>
      server.attempt("execute_query", {
        sql: "SELECT {n:UInt32}, intDiv(count(), {by:UInt8}) FROM orders",
        params: { n, by: fails(n) ? 0 : 1 },
      }),
    ),
  );
  assert.deepEqual(
    answers.map((answer) => answer.rows ?? answer.error.code),
    range(200).map((n) => (fails(n) ? "QUERY_FAILED" : [[n, 3]])),
  );
});

test("a cancelled query leaves the engine within a second, and gets no answer", async (t) => {
  const server = await serve(t);
  const engine = await engineOf(server);
  const cancelled = [];
  // A cancellation can meet a query at several stages, so one round would prove little.
  while (cancelled.length < 8) {
    const running = [server.startQuery(ENDLESS), server.startQuery(ENDLESS)];
    await untilEndless(server, 2);
    while (running.length > 0) {
      cancelled.push(running.shift());
      server.notify("notifications/cancelled", { requestId: cancelled.at(-1) });
      await untilEndless(server, running.length, PROMISED_MILLISECONDS);
    }
  }
  assert.equal(await engineOf(server), engine);
  await server.endInput();
  assert.deepEqual(
    cancelled.filter((id) => server.hasAnswered(id)),
    [],
  );
});

test("cancelling one query spares the others", async (t) => {
  const server = await serve(t);
  const requestId = server.startQuery(ENDLESS);
  await untilEndless(server, 1);
  const spared = server.startQuery(SLOW, { progressToken: 1 });
  await server.message((message) => message.method === "notifications/progress");
  server.notify("notifications/cancelled", { requestId });
  assert.deepEqual(payloadOf((await server.response(spared)).result).rows, [[0]]);
});

test("a timed-out query leaves the engine within a second", async (t) => {
  const server = await serve(t, {}, { ASSAY_QUERY_TIMEOUT: "4" });
  const engine = await engineOf(server);
  const id = server.startQuery(ENDLESS);
  await untilEndless(server, 1);
  const { error } = payloadOf((await server.response(id)).result);
  await untilEndless(server, 0, PROMISED_MILLISECONDS);
  assert.equal(error.code, "TIMEOUT");
  assert.match(error.message, /\b4 s/);
  assert.equal(await engineOf(server), engine);
});

test("a row cap stops the engine too", async (t) => {
  const server = await serve(t);
  const sql =
    "SELECT number AS endless FROM numbers(10000000000000) UNION ALL SELECT number FROM numbers(10000000000000)";
  const { row_count, truncated } = await server.query(sql, { max_rows: 3 });
  assert.deepEqual([row_count, truncated], [3, true]);
  await untilEndless(server, 0, PROMISED_MILLISECONDS);
});

test("progress comes only to a request that asks, and never after its answer", async (t) => {
  const server = await serve(t);
  const ids = [server.startQuery(SLOW), server.startQuery(SLOW, { progressToken: "mine" })];
  await server.endInput();
  const isProgress = (message) => message.method === "notifications/progress";
  assert.deepEqual(
    new Set(server.received.filter(isProgress).map(({ params }) => params.progressToken)),
    new Set(["mine"]),
  );
  assert.ok(
    server.received.findLastIndex(isProgress) <
      server.received.findIndex(({ id }) => id === ids[1]),
  );
});
