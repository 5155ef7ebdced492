import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { test, type TestContext } from "node:test";
import { range } from "./support/data.ts";
import { childrenOf, until } from "./support/engine.ts";
import { Sandbox } from "./support/sandbox.ts";
import type { Server } from "./support/server.ts";
import { bothShops } from "./support/warehouses.ts";

const shops = await bothShops();

function sandbox(server: Server, sandbox_id = "s") {
  return (sql: string) => server.attempt("query_sandbox", { sandbox_id, sql });
}

async function withCopy(t: TestContext, env: object = {}) {
  const box = new Sandbox(t);
  const all = { ASSAY_URL: shops[0].url(), ...env };
  const server = await box.serve(all);
  await server.call("create_simulation_sandbox", { sandbox_id: "s", source_query: "SELECT * FROM t" });
  return { box, server, run: sandbox(server), another: () => box.serve(all) };
}

for (const shop of shops) {
  test(`${shop.engine}: a copy can be changed, and its source stays as it was`, async (t) => {
    const server = await new Sandbox(t).serve({ ASSAY_URL: shop.url() });
    const made = await server.call("create_simulation_sandbox", { sandbox_id: "s", source_query: "SELECT * FROM t", table_name: "rows" });
    assert.deepEqual([made.table, made.row_count], ["rows", 1000]);
    const run = sandbox(server);
    const affected = async (sql: string) => (await run(sql)).rows_affected;
    assert.equal(await affected("UPDATE rows SET id = id * 2, name = concat(name, ', WHERE') WHERE id <= 10"), 10);
    assert.equal(await affected("DELETE FROM rows WHERE id > 100;"), 900);
    assert.equal(await affected("INSERT INTO rows VALUES (-5, 'x'), (-5, 'y')"), 2);
    assert.equal(await affected("UPDATE rows SET name = 'all'"), 102);
    const { rows, result_id } = await run("SELECT sum(id), uniqExact(name) FROM rows");
    assert.deepEqual(rows, [[5050 + 55 - 10, 1]]);
    assert.equal((await server.call("get_result", { result_id })).source, "sandbox:s");
    assert.equal(await shop.sql("SELECT sum(id) FROM shop.t"), "500500\n");
  });
}

test("what was acknowledged survives kill -9, and every process sees it", async (t) => {
  const { server, run, another } = await withCopy(t);
  const other = sandbox(await another());
  assert.deepEqual((await other("SELECT count() FROM data")).rows, [[1000]]);
  for (const sql of [
    "DELETE FROM data WHERE id > 3",
    "CREATE TABLE rates (id INT, rate DOUBLE)",
    "INSERT INTO rates VALUES (1, 0.5), (2, NULL)",
    "CREATE TABLE gone (a INT)",
    "CREATE VIEW z AS SELECT id, rate FROM data JOIN rates USING id",
    "CREATE VIEW a AS SELECT * FROM z",
    "CREATE VIEW broken AS SELECT * FROM gone",
    "DROP TABLE gone",
  ]) {
    assert.equal((await run(sql)).error, undefined, sql);
  }
  await server.kill("SIGKILL");
  assert.deepEqual((await other("SELECT * FROM a ORDER BY id")).rows, [[1, 0.5], [2, null]]);
});

test("a write that fails changes nothing, and one that loses digits says so", async (t) => {
  const { run } = await withCopy(t);
  for (const sql of [
    "INSERT INTO data SELECT number, toString(throwIf(number = 3000000)) FROM numbers(4000000)",
    "UPDATE data SET id = intDiv(1, id - 500)",
    "UPDATE data SET id = 1e30",
    "UPDATE data SET id = NULL",
    "INSERT INTO data VALUES (NULL, 'x')",
    "UPDATE data AS d SET id = 1",
  ]) {
    assert.ok((await run(sql)).error, sql);
  }
  assert.deepEqual((await run("SELECT sum(id), count() FROM data")).rows, [[500500, 1000]]);
  assert.match((await run("UPDATE data SET id = id * 1.5")).warnings.join(), /lost digits to fit Int64: 500/);
});

test("a sandbox reaches no file, server or other sandbox", async (t) => {
  const { box, server, run } = await withCopy(t);
  box.write({ "canary.csv": "word\ncanary\n" }, box.work);
  const [canary, written] = ["canary.csv", "written.csv"].map((name) => path.join(box.work, name));
  for (const sql of [
    `SELECT * FROM file('${canary}')`,
    `INSERT INTO data SELECT 1, file('${canary}')`,
    `INSERT INTO FUNCTION file('${written}') SELECT 1`,
    `INSERT INTO data FROM INFILE '${canary}'`,
    `CREATE TABLE x AS file('${canary}')`,
    `CREATE TABLE x (word String) ENGINE = File(CSV, '${canary}')`,
    `CREATE TABLE x AS SELECT * FROM data, url('http://127.0.0.1:${shops[0].port}/')`,
    "CREATE TABLE x AS SELECT * FROM system.disks",
    "CREATE DATABASE x",
    "SYSTEM SHUTDOWN",
    "DELETE FROM data; DROP TABLE data",
    "SELECT * FROM shop.t",
  ]) {
    assert.match((await run(sql)).error?.code, /NOT_ALLOWED|NOT_READ_ONLY/, sql);
  }
  assert.equal(fs.existsSync(written), false);

  await server.call("create_simulation_sandbox", { sandbox_id: "other", source_query: "SELECT 1", table_name: "one" });
  assert.equal((await sandbox(server, "other")("SELECT * FROM data")).error.code, "NOT_FOUND");
  const children = childrenOf(server.process.pid);
  assert.equal(children.length, 2);
  for (const pid of children) assert.match(fs.readFileSync(`/proc/${pid}/status`, "utf8"), /Seccomp:\s+2/);

  process.kill(children[0], "SIGKILL");
  await until("it answers again", async () => (await run("SELECT count() FROM data")).rows?.[0][0] === 1000);
});

test("four run at once, and the others keep their data until they are destroyed", async (t) => {
  const { box, server, run } = await withCopy(t, { ASSAY_MAX_SANDBOX_GB: "0.001" });
  const create = (sandbox_id: string, source_query = "SELECT 1") => server.attempt("create_simulation_sandbox", { sandbox_id, source_query });
  for (const index of range(4)) await create(`more-${index}`);
  assert.equal(childrenOf(server.process.pid).length, 4);
  assert.equal((await create("s")).error.code, "INVALID_ARGUMENT");
  assert.equal((await create("../s")).error.code, "INVALID_ARGUMENT");
  assert.equal((await create("big", "SELECT * FROM numbers(1000000000)")).error.code, "TOO_LARGE");
  assert.equal((await run("INSERT INTO data SELECT rand64() % 1000000007, '' FROM numbers(1000000)")).error.code, "TOO_LARGE");
  assert.deepEqual((await run("SELECT count() FROM data")).rows, [[1000]]);

  const { sandboxes } = await server.call("list_sandboxes");
  assert.deepEqual(sandboxes.at(-1).tables, [{ name: "data", row_count: 1000 }]);
  for (const { sandbox_id } of sandboxes) assert.equal((await server.call("destroy_sandbox", { sandbox_id })).destroyed, true);
  assert.equal((await server.call("destroy_sandbox", { sandbox_id: "s" })).destroyed, false);
  assert.equal((await run("SELECT 1")).error.code, "NOT_FOUND");
  assert.deepEqual([childrenOf(server.process.pid), fs.readdirSync(path.join(box.home, "blobs/sandboxes"))], [[], []]);
});

test("a number or date that its column cannot hold is refused", async (t) => {
  const { run, another } = await withCopy(t);
  await run("CREATE TABLE v (n UInt8, big Int64, cost Decimal(9, 2), day Date, at DateTime('Asia/Tokyo'), r Float64, drawn UInt32 MATERIALIZED rand())");
  const good = await run("INSERT INTO v VALUES (200, 9223372036854775807, 19.99, '2024-02-29', now(), 1e-3), (1 + 1, -5, 7, today(), '2024-01-01 09:00:00', NULL)");
  assert.deepEqual([good.error, good.rows_affected, good.warnings], [undefined, 2, []]);
  for (const sql of [
    "INSERT INTO v (n) VALUES (300)",
    "INSERT INTO v (n) SELECT -1",
    "INSERT INTO v (big) VALUES (99999999999999999999)",
    "INSERT INTO v (big) SELECT 'abc'",
    "INSERT INTO v (r) SELECT 'abc'",
    "INSERT INTO v (n, day) VALUES (1, '2024-13-45')",
    "INSERT INTO v (at) VALUES ('1950-01-01 00:00:00')",
    "UPDATE v SET day = '1960-01-01'",
    "UPDATE v SET day = '2024-02-30'",
    "ALTER TABLE v UPDATE n = n + 100 WHERE 1, DELETE WHERE 0",
  ]) {
    assert.match((await run(sql)).error?.message ?? "", /cannot hold|of its own/, sql);
  }
  assert.match((await run("INSERT INTO v (cost) VALUES (1.239)")).warnings.join(), /cost that lost digits/);
  assert.equal((await run("UPDATE v SET day = day + 1, at = at + 60")).rows_affected, 3);
  const all = "SELECT *, drawn FROM v ORDER BY drawn";
  assert.deepEqual((await sandbox(await another())(all)).rows, (await run(all)).rows);
});

test("a copy cuts days where its source does", async (t) => {
  const server = await new Sandbox(t).serve({ ASSAY_URL: `${shops[1].url()}?options=-cTimeZone%3DAsia/Tokyo` });
  await server.call("create_simulation_sandbox", { sandbox_id: "s", source_query: "SELECT timestamptz '2024-03-01 00:30+09' AS at" });
  assert.deepEqual((await sandbox(server)("SELECT toDate(at) FROM data")).rows, [["2024-03-01"]]);
});
