// How often the embedded engine is asked, and that a plan serves only the statements that it fits.
import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { test } from "node:test";
import { Sandbox, serve } from "../support/sandbox.ts";
import type { Server } from "../support/server.ts";

/** The rows of `sql`, and how many statements the engine ran for them, or how many of those failed. */
async function counted(server: Server, sql: string, event = "Query") {
  const count = async () =>
    (await server.rows(`SELECT value FROM system.events WHERE event = '${event}'`))[0][0] as number;
  const [first, second] = [await count(), await count()];
  const rows = await server.rows(sql);
  return { rows, statements: (await count()) - second - (second - first) };
}

test("a statement that differs only in its numbers is not analysed again", async (t) => {
  const server = await serve(t, { "t.csv": "x\n1\n2\n300\n" });
  const sql = (n: number) => `SELECT sum(x * ${n}) AS total, count() FROM t WHERE x < ${n + 200}`;
  assert.deepEqual(await server.rows(sql(70)), [[210, 2]]);
  assert.deepEqual(await counted(server, sql(71)), { rows: [[213, 2]], statements: 1 });
  assert.deepEqual(await counted(server, sql(101)), { rows: [[30603, 3]], statements: 1 });
});

test("a number that decides a check, a type, a name or a key gets a plan of its own", async (t) => {
  const server = await serve(t);
  const answers = async (sql: (n: number) => string, numbers: number[]) => {
    const replies = [];
    for (const n of numbers) replies.push(await server.query(sql(n)));
    return replies;
  };
  const checks = await answers(
    (n) => `SELECT materialize(toInt32(2000000000)) * ${n} * 4000000000 AS v`,
    [1, 2, 3],
  );
  assert.deepEqual(
    checks.map(({ rows }) => rows[0][0]),
    ["8000000000000000000", "16000000000000000000", "24000000000000000000"],
  );
  const scales = await answers(
    (n) => `WITH 0 AS zero SELECT toDecimal64(materialize(1), zero + ${n}) / 3 AS v`,
    [16, 17],
  );
  for (const { rows } of scales) assert.deepEqual(rows, [["0.333333333333333333"]]);
  const names = await answers((n) => `SELECT number + ${n} FROM numbers(1)`, [4, 5]);
  assert.deepEqual(
    names.map(({ columns, rows }) => [columns, rows]),
    [4, 5].map((n) => [[`plus(number, ${n})`], [[n]]]),
  );
  const keys = await answers(
    (n) => `SELECT number + ${n} AS k FROM numbers(1) GROUP BY ROLLUP(number + ${n}) ORDER BY k`,
    [4, 5],
  );
  assert.deepEqual(
    keys.map(({ rows }) => rows),
    [4, 5].map((n) => [[n], [null]]),
  );
});

test("a known plan that overflows is not run a second time before it is widened", async (t) => {
  const server = await serve(t, { "t.csv": "x\n5000000000000000000\n5000000000000000000\n" });
  const sql = "SELECT sum(toInt64(x)) AS total FROM t";
  await server.rows(sql);
  await server.rows(sql);
  assert.deepEqual(await counted(server, sql, "FailedQuery"), {
    rows: [["10000000000000000000"]],
    statements: 1,
  });
});

test("a growing file is read once for a query and its analyses", async (t) => {
  const box = new Sandbox(t, { "log.csv": `n\n${"1\n".repeat(50_000)}` });
  const server = await box.serve();
  const sql = "SELECT toDecimal64(sum(n), 2) / count() AS mean FROM log";
  await server.rows(sql);
  const file = path.join(box.data, "log.csv");
  fs.appendFileSync(file, "1\n");
  const once = await counted(server, sql);
  const writer = setInterval(() => {
    fs.appendFileSync(file, "1\n");
  }, 1);
  try {
    assert.deepEqual(await counted(server, sql), { rows: [["1"]], statements: once.statements });
  } finally {
    clearInterval(writer);
  }
});

test("what a statement's casts lost is counted in one scan", async (t) => {
  const server = await serve(t, { "t.csv": "a,b,c\n1,2,3\nx,y,z\n" });
  const statementsFor = async (sql: string) => {
    await server.rows(sql);
    return (await counted(server, sql)).statements;
  };
  assert.equal(
    await statementsFor("SELECT sum(toInt64(a)) AS a, max(toInt64(b)), min(toInt64(c)) FROM t"),
    await statementsFor("SELECT sum(toInt64(a)) AS a FROM t"),
  );
});
