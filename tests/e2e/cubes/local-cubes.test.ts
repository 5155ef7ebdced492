// Cubes of local files: refreshes, joins, names and scope.
import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { test } from "node:test";
import { setTimeout } from "node:timers/promises";
import { namesOf, range, SHOP } from "../support/data.ts";
import { until } from "../support/engine.ts";
import { mark } from "../support/sales.ts";
import { Sandbox, serve } from "../support/sandbox.ts";
import { inSqlite } from "../support/sqlite.ts";

test("a reader never sees part of a refresh, and old snapshots are thinned out", async (t) => {
  const box = new Sandbox(t, { "n.csv": "n\n0\n" });
  const [writer, reader] = await Promise.all(
    range(2).map(() => box.serve({ ASSAY_CUBE_SNAPSHOTS: "5" })),
  );
  await writer.call("edit_cube", { name: "c", sql: "SELECT n FROM n, numbers(20000) AS many" });
  const first = await mark();
  const refreshes = (async () => {
    for (const n of range(7)) {
      box.write({ "n.csv": `n\n${n + 1}\n` });
      await writer.call("refresh_cube", { name: "c" });
    }
  })();
  await until("the last is read", async () => {
    const [[count, least, most]] = await reader.rows("SELECT count(), min(n), max(n) FROM cubes.c");
    assert.deepEqual([count, least], [20000, most]);
    return most === 7;
  });
  await refreshes;
  assert.equal(fs.readdirSync(path.join(box.home, "blobs/scratch")).length, 5);
  assert.deepEqual(await reader.rows("SELECT max(n) FROM cubes.c", { as_of: first }), [[0]]);
});

test("of two servers, one refreshes a cube and observes a metric when they are due", async (t) => {
  const box = new Sandbox(t, SHOP);
  const [server] = await Promise.all(
    range(2).map(() => box.serve({ ASSAY_SCHEDULE_SECONDS: "0.05" })),
  );
  await server.call("edit_cube", { name: "c", sql: "SELECT * FROM orders", refresh_minutes: 60 });
  await server.call("edit_metric", {
    name: "m",
    sql: "SELECT count() FROM cubes.c",
    observe_minutes: 60,
  });
  const observed = async () =>
    (await server.call("metric_history", { name: "m" })).observations.map((each) => [
      each.value,
      each.trigger,
    ]);
  await until("it is observed", async () => (await observed()).length === 1);
  box.write({ "orders.csv": "id,item,price\n1,tea,2\n" });
  inSqlite(
    path.join(box.home, "assay.db"),
    "UPDATE attempts SET at = at - 3600000 WHERE job LIKE 'refresh%'",
  );
  await until("it is refreshed", async () => (await server.call("list_cubes")).cubes[0].rows === 1);
  assert.equal((await server.call("describe_cube", { name: "c" })).health.snapshots, 2);
  assert.deepEqual(await observed(), [[3, "schedule"]]);
});

test("a join that matches nothing leaves later queries right", async (t) => {
  const box = new Sandbox(t, {
    "o.csv": "region,cust,amount\nEU,1,10\nEU,2,20\nUS,1,70\nUS,3,300\n",
    "c.csv": "cust,tier\n1,gold\n2,free\n9,gold\n",
  });
  const server = await box.serve();
  for (const name of "oc") await server.call("edit_cube", { name, sql: `SELECT * FROM ${name}` });
  // ClickHouse caches nothing about a file that has just changed.
  await setTimeout(4000);
  await server.query(
    "SELECT sum(amount) FROM cubes.o o JOIN cubes.c c ON c.cust = o.cust WHERE o.region = 'US' AND c.tier = 'free'",
  );
  assert.deepEqual(await server.rows("SELECT sum(amount) FROM cubes.o WHERE region = 'US'"), [
    [370],
  ]);
});

test("a real database named cubes stays readable, and no cube can hide its tables", async (t) => {
  const server = await serve(t, { ...SHOP, "cubes/old.csv": "n\n5\n" });
  await server.call("edit_cube", { name: "fresh", sql: "SELECT * FROM orders" });
  assert.deepEqual(
    await server.rows("SELECT n, (SELECT count() FROM cubes.fresh) FROM cubes.old"),
    [[5, 3]],
  );
  assert.deepEqual(namesOf((await server.call("list_tables", { database: "cubes" })).tables), [
    "fresh",
    "old",
  ]);
  assert.match(
    (await server.failure("edit_cube", { name: "old", sql: "SELECT 1" })).message,
    /would hide/,
  );
});

test("a cube is read under ASSAY_DATABASES only while its tables may be", async (t) => {
  const box = new Sandbox(t, { ...SHOP, "vault/pay.csv": "n\n5\n" });
  const wide = await box.serve();
  await wide.call("edit_cube", { name: "open", sql: "SELECT * FROM orders" });
  await wide.call("edit_cube", { name: "closed", sql: "SELECT * FROM vault.pay" });
  await wide.call("edit_metric", { name: "pay", sql: "SELECT sum(n) FROM cubes.closed" });
  await wide.call("materialize_metric", { name: "pay" });
  const narrow = await box.serve({ ASSAY_DATABASES: "default" });
  assert.equal((await narrow.call("describe_table", { table: "cubes.open" })).column_count, 3);
  assert.deepEqual(namesOf((await narrow.call("list_cubes")).cubes), ["open"]);
  assert.deepEqual(namesOf((await narrow.call("list_tables", { database: "cubes" })).tables), [
    "open",
  ]);
  assert.deepEqual((await narrow.call("metric_history", { name: "pay" })).observations, []);
  for (const [tool, args] of [
    ["execute_query", { sql: "SELECT * FROM cubes.closed" }],
    ["describe_cube", { name: "closed" }],
    ["cube_pivot", { cube: "closed" }],
    ["metric", { name: "pay" }],
  ] as const)
    assert.equal((await narrow.failure(tool, args)).code, "NOT_ALLOWED", tool);
});
