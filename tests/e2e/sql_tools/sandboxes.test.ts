import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { test, type TestContext } from "node:test";
import { range } from "../support/data.ts";
import { childrenOf, until } from "../support/engine.ts";
import { Sandbox } from "../support/sandbox.ts";
import type { Server } from "../support/server.ts";
import { bothShops } from "../support/warehouses.ts";

const shops = await bothShops();

function sandbox(server: Server, sandbox_id = "s") {
  return (sql: string) => server.attempt("query_sandbox", { sandbox_id, sql });
}

async function withCopy(t: TestContext, env: object = {}) {
  const box = new Sandbox(t);
  const all = { ASSAY_URL: shops[0].url(), ...env };
  const server = await box.serve(all);
  await server.call("create_simulation_sandbox", {
    sandbox_id: "s",
    source_query: "SELECT * FROM t",
  });
  return { box, server, run: sandbox(server), another: () => box.serve(all) };
}

for (const shop of shops) {
  test(`${shop.engine}: a copy can be changed, and its source stays as it was`, async (t) => {
    const server = await new Sandbox(t).serve({ ASSAY_URL: shop.url() });
    const made = await server.call("create_simulation_sandbox", {
      sandbox_id: "s",
      source_query: "SELECT * FROM t",
      table_name: "rows",
    });
    assert.deepEqual([made.table, made.row_count], ["rows", 1000]);
    const run = sandbox(server);
    const affected = async (sql: string) => (await run(sql)).rows_affected;
    assert.equal(
      await affected("UPDATE rows SET id = id * 2, name = concat(name, ', WHERE') WHERE id <= 10"),
      10,
    );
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
  assert.deepEqual((await other("SELECT * FROM a ORDER BY id")).rows, [
    [1, 0.5],
    [2, null],
  ]);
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
  assert.match(
    (await run("UPDATE data SET id = id * 1.5")).warnings.join(),
    /lost digits to fit Int64: 500/,
  );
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

  await server.call("create_simulation_sandbox", {
    sandbox_id: "other",
    source_query: "SELECT 1",
    table_name: "one",
  });
  assert.equal((await sandbox(server, "other")("SELECT * FROM data")).error.code, "NOT_FOUND");
  const children = childrenOf(server.process.pid);
  assert.equal(children.length, 2);
  for (const pid of children)
    assert.match(fs.readFileSync(`/proc/${pid}/status`, "utf8"), /Seccomp:\s+2/);

  process.kill(children[0], "SIGKILL");
  await until(
    "it answers again",
    async () => (await run("SELECT count() FROM data")).rows?.[0][0] === 1000,
  );
});

test("four run at once, and the others keep their data until they are destroyed", async (t) => {
  const { box, server, run } = await withCopy(t, { ASSAY_MAX_SANDBOX_GB: "0.001" });
  const create = (sandbox_id: string, source_query = "SELECT 1") =>
    server.attempt("create_simulation_sandbox", { sandbox_id, source_query });
  for (const index of range(4)) await create(`more-${index}`);
  assert.equal(childrenOf(server.process.pid).length, 4);
  assert.equal((await create("s")).error.code, "INVALID_ARGUMENT");
  assert.equal((await create("../s")).error.code, "INVALID_ARGUMENT");
  assert.equal((await create("big", "SELECT * FROM numbers(1000000000)")).error.code, "TOO_LARGE");
  assert.equal(
    (await run("INSERT INTO data SELECT rand64() % 1000000007, '' FROM numbers(1000000)")).error
      .code,
    "TOO_LARGE",
  );
  assert.deepEqual((await run("SELECT count() FROM data")).rows, [[1000]]);

  const { sandboxes } = await server.call("list_sandboxes");
  assert.deepEqual(sandboxes.at(-1).tables, [{ name: "data", row_count: 1000 }]);
  for (const { sandbox_id } of sandboxes)
    assert.equal((await server.call("destroy_sandbox", { sandbox_id })).destroyed, true);
  assert.equal((await server.call("destroy_sandbox", { sandbox_id: "s" })).destroyed, false);
  assert.equal((await run("SELECT 1")).error.code, "NOT_FOUND");
  assert.deepEqual(
    [childrenOf(server.process.pid), fs.readdirSync(path.join(box.home, "blobs/sandboxes"))],
    [[], []],
  );
});

test("a number or date that its column cannot hold is refused", async (t) => {
  const { run, another } = await withCopy(t);
  await run(
    "CREATE TABLE v (n UInt8, big Int64, cost Decimal(9, 2), day Date, at DateTime('Asia/Tokyo'), r Float64, drawn UInt32 MATERIALIZED rand())",
  );
  const good = await run(
    "INSERT INTO v VALUES (200, 9223372036854775807, 19.99, '2024-02-29', now(), 1e-3), (1 + 1, -5, 7, today(), '2024-01-01 09:00:00', NULL)",
  );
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
  assert.match(
    (await run("INSERT INTO v (cost) VALUES (1.239)")).warnings.join(),
    /cost that lost digits/,
  );
  assert.equal((await run("UPDATE v SET day = day + 1, at = at + 60")).rows_affected, 3);
  const all = "SELECT *, drawn FROM v ORDER BY drawn";
  assert.deepEqual((await sandbox(await another())(all)).rows, (await run(all)).rows);
});

test("a copy cuts days where its source does", async (t) => {
  const server = await new Sandbox(t).serve({
    ASSAY_URL: `${shops[1].url()}?options=-cTimeZone%3DAsia/Tokyo`,
  });
  await server.call("create_simulation_sandbox", {
    sandbox_id: "s",
    source_query: "SELECT timestamptz '2024-03-01 00:30+09' AS at",
  });
  assert.deepEqual((await sandbox(server)("SELECT toDate(at) FROM data")).rows, [["2024-03-01"]]);
});

test("a change of type that would wrap, cut or clamp a value is refused", async (t) => {
  const { run } = await withCopy(t);
  for (const [value, type, kept] of [
    ["toInt64(300)", "UInt8"],
    ["toUInt8(200)", "Int8"],
    ["toInt64(-1)", "Nullable(UInt64)"],
    ["2.6", "Int64"],
    ["1e300", "Float32"],
    ["9007199254740993", "Float64"],
    ["toDecimal64('1.239', 3)", "Decimal(9, 2)"],
    ["'300'", "UInt8"],
    ["'2024-02-30'", "Date"],
    ["toDate32('1950-01-01')", "Date"],
    ["toDateTime('2024-01-01 10:00:00')", "Date"],
    ["toDateTime64('2024-01-01 10:00:00.5', 3)", "DateTime"],
    ["toDateTime64('2200-01-01 00:00:00', 0)", "DateTime"],
    ["[[1, 300]]", "Array(Array(UInt8))"],
    ["map('a', (1, 300))", "Map(String, Tuple(UInt8, UInt8))"],
    ["toInt64(2)", "Bool"],
    ["toInt64(255)", "UInt8", 255],
    ["toInt64(1)", "Bool", true],
    ["19.99", "Decimal(9, 2)", "19.99"],
    ["toDecimal64('0.1', 3)", "Float64", 0.1],
    ["'007'", "UInt8", 7],
    ["toDateTime('2024-01-10 00:00:00')", "Date", "2024-01-10"],
    ["'2024-01-10 10:20:00'", "DateTime64(3)", "2024-01-10T10:20:00Z"],
    ["[1, NULL]", "Array(Nullable(Int64))", [1, null]],
    ["toInt64(300)", "String", "300"],
  ]) {
    await run(`CREATE OR REPLACE TABLE v AS SELECT 1 AS id, ${value} AS x`);
    const before = (await run("SELECT x FROM v")).rows;
    const { error } = await run(`ALTER TABLE v MODIFY COLUMN x ${type}`);
    assert.match(
      error?.message ?? "done",
      kept === undefined ? /cannot hold/ : /^done/,
      `${value} as ${type}: ${error?.message}`,
    );
    assert.deepEqual(
      (await run("SELECT x FROM v")).rows,
      kept === undefined ? before : [[kept]],
      `${value} as ${type}`,
    );
  }
});

test("so is a default, a new table or a nested value that would", async (t) => {
  const { run } = await withCopy(t);
  await run(
    "CREATE TABLE v (id Int64, small UInt8 DEFAULT id, list Array(UInt8) NOT NULL, r Float32, m Map(String, UInt8) NOT NULL)",
  );
  assert.equal(
    (await run("INSERT INTO v VALUES (300, 1, [1, 2], 0.1, {'a': 1})")).error,
    undefined,
  );
  for (const sql of [
    "ALTER TABLE data ADD COLUMN small UInt8 DEFAULT id",
    "ALTER TABLE data ADD COLUMN small UInt8 ALIAS id",
    "ALTER TABLE data ALTER COLUMN id TYPE UInt8",
    "CREATE TABLE w (id UInt8) AS SELECT id FROM data",
    "INSERT INTO v (id) VALUES (300)",
    "INSERT INTO v (id, list) VALUES (1, [300])",
    "INSERT INTO v (id, m) VALUES (1, {'a': 300})",
    "INSERT INTO v (id, r) VALUES (1, 1e300)",
    "UPDATE v SET list = [id]",
    "UPDATE v SET r = 1e300",
  ]) {
    assert.match((await run(sql)).error?.message ?? "", /cannot hold/, sql);
  }
  await run("CREATE TABLE w (id UInt16) AS SELECT id FROM data");
  assert.deepEqual((await run("SELECT sum(id), toTypeName(any(id)) FROM w")).rows, [
    [500500, "Nullable(UInt16)"],
  ]);
});

test("an assignment keeps every digit that fits and rounds the rest, and a view follows a wider type", async (t) => {
  const { run } = await withCopy(t);
  for (const sql of [
    "CREATE TABLE v (n UInt8, cost Decimal(9, 2), fine Decimal(38, 18))",
    "CREATE VIEW z AS SELECT * FROM v",
    "CREATE VIEW a AS SELECT * FROM z",
    "INSERT INTO v SELECT 2.6, 19.99, 0",
    "INSERT INTO v VALUES (0, -1.235, 1.123456789012345678)",
    "UPDATE v SET fine = 2.123456789012345678, cost = cost * 1.1 WHERE n = 3",
    "ALTER TABLE v MODIFY COLUMN n Nullable(Int64)",
    "UPDATE v SET n = n * 100",
  ]) {
    assert.equal((await run(sql)).error, undefined, sql);
  }
  assert.deepEqual((await run("SELECT * FROM a ORDER BY n")).rows, [
    [0, "-1.24", "1.123456789012345678"],
    [300, "21.99", "2.123456789012345678"],
  ]);
});

test("arithmetic that would wrap is refused in a write, and exact in a read", async (t) => {
  const { run } = await withCopy(t);
  await run("UPDATE data SET id = 5000000000000000000 WHERE id <= 2");
  for (const sql of [
    "UPDATE data SET id = id * 2",
    "UPDATE data SET name = toString(toUInt8(id))",
    "INSERT INTO data SELECT sum(id), '' FROM data",
    "INSERT INTO data VALUES (toInt64(5000000000000000000) * 2, '')",
    "CREATE TABLE w AS SELECT id + id FROM data",
    "ALTER TABLE data ADD COLUMN twice Int64 DEFAULT id * 2",
  ]) {
    assert.match((await run(sql)).error?.message ?? "", /cannot hold|overflow/, sql);
  }
  assert.deepEqual((await run("SELECT sum(id) FROM data WHERE id > 1000")).rows, [
    ["10000000000000000000"],
  ]);
  assert.equal((await run("UPDATE data SET id = id * 2 WHERE id <= 1000")).rows_affected, 998);
  await run("CREATE TABLE w AS SELECT max(id + 1) FROM data");
  const { columns, rows } = await run("SELECT * FROM w");
  assert.deepEqual([columns, rows], [["max(plus(id, 1))"], [["5000000000000000001"]]]);
});
