import assert from "node:assert/strict";
import { test } from "node:test";
import { namesOf, SHOP } from "../support/data.ts";
import { Sandbox } from "../support/sandbox.ts";
import { bothShops } from "../support/warehouses.ts";

const [clickHouse, postgres] = await bothShops();

test("Parquet scratch joins two servers and a file, and outlives the process", async (t) => {
  const box = new Sandbox(t, SHOP);
  const env = {
    ASSAY_URL: clickHouse.url("reader"),
    ASSAY_URL_PG: postgres.url("reader"),
    ASSAY_DATABASES: "shop,default",
  };
  const first = await box.serve(env);
  const made = await first.call("create_scratch_table", { name: "a", sql: "SELECT * FROM t" });
  assert.deepEqual([made.table, made.source, made.row_count], ["scratch.a", "local", 1000]);
  await first.call("create_scratch_table", {
    name: "b",
    source: "pg",
    sql: "SELECT id, id * 1.25 AS cost FROM t",
  });
  await first.kill("SIGKILL");

  const server = await box.serve(env);
  const sql =
    "SELECT max(a.name), sum(cost) FROM orders JOIN scratch.a AS a ON a.id = orders.id JOIN scratch.b AS b ON b.id = a.id";
  assert.deepEqual(await server.rows(sql, { source: "local" }), [["n3", "7.5"]]);
  assert.deepEqual(namesOf((await server.call("list_scratch_tables")).tables), ["a", "b"]);
});

test("a folder of the user's cannot pass for scratch", async (t) => {
  const server = await new Sandbox(t, {
    "scratch/notes.csv": "a\n1\n",
    "shop/t.csv": "a\n1\n",
  }).serve({ ASSAY_DATABASES: "shop" });
  assert.equal(
    (await server.failure("execute_query", { sql: "SELECT * FROM scratch.notes" })).code,
    "NOT_FOUND",
  );
});

await postgres.sql(
  "CREATE SCHEMA scratch; GRANT USAGE ON SCHEMA scratch TO reader; ALTER DEFAULT PRIVILEGES IN SCHEMA scratch GRANT SELECT ON TABLES TO reader",
);
const SHELVES = [
  { name: "Parquet", env: { ASSAY_URL: postgres.url("reader") }, source: "local", shop: undefined },
  ...[clickHouse, postgres].map((shop) => ({
    name: shop.engine,
    env: { ASSAY_URL: shop.url("reader"), ASSAY_SCRATCH_URL: shop.url() },
    source: "default",
    shop,
  })),
];

for (const { name, env, source, shop } of SHELVES) {
  test(`${name}: a table is replaced whole, and only when asked`, async (t) => {
    const server = await new Sandbox(t).serve({ ...env, ASSAY_DATABASES: "shop" });
    const total = () =>
      server.attempt("execute_query", { sql: "SELECT count(*) FROM scratch.few", source });
    const create = (sql: string, overwrite = false) =>
      server.attempt("create_scratch_table", { name: "few", sql, overwrite });
    assert.deepEqual((await create("SELECT id FROM t WHERE id < 4")).warnings, []);
    assert.equal((await create("SELECT id FROM t")).error.code, "INVALID_ARGUMENT");
    assert.equal((await create("SELECT id % (id - 900) FROM t", true)).error.code, "QUERY_FAILED");
    assert.equal((await create("SELECT * FROM vault.secrets", true)).error.code, "NOT_ALLOWED");
    assert.deepEqual((await total()).rows, [[3]]);
    await create("SELECT id FROM t WHERE id < 0", true);
    assert.deepEqual((await total()).rows, [[0]]);
    await server.call("drop_scratch_table", { name: "few" });
    assert.equal((await total()).error.code, "NOT_FOUND");
    assert.equal(
      (await server.failure("create_scratch_table", { name: "a.b", sql: "SELECT 1" })).code,
      "INVALID_ARGUMENT",
    );
  });
  if (!shop) continue;

  test(`${name}: scratch joins the warehouse's tables, from any source, with exact values`, async (t) => {
    const server = await new Sandbox(t).serve({
      ...env,
      ASSAY_URL_CH: clickHouse.url(),
      ASSAY_URL_PG: postgres.url(),
    });
    const text = 'a\tb\\N\n"é';
    const sql =
      "SELECT id, {text:String} AS text, CAST('90071992547409.94' AS DECIMAL(20, 2)) AS d, 9007199254740993 AS i, DATE '2025-03-04' AS day, NULL AS nothing FROM shop.t WHERE id = 7";
    for (const from of ["ch", "pg"]) {
      await server.call("create_scratch_table", {
        name: `from_${from}`,
        source: from,
        sql,
        params: { text },
      });
      assert.deepEqual(
        await server.rows(
          `SELECT s.*, t.name FROM scratch.from_${from} AS s JOIN shop.t AS t ON t.id = s.id`,
        ),
        [[7, text, "90071992547409.94", "9007199254740993", "2025-03-04", null, "n7"]],
      );
    }
  });

  test(`${name}: a table that assay did not make is never touched`, async (t) => {
    const server = await new Sandbox(t).serve({ ...env, ASSAY_SCRATCH_DATABASE: "shop" });
    assert.equal(
      (
        await server.failure("create_scratch_table", {
          name: "t",
          sql: "SELECT 1",
          overwrite: true,
        })
      ).code,
      "NOT_ALLOWED",
    );
    assert.equal((await server.failure("drop_scratch_table", { name: "t" })).code, "NOT_FOUND");
    assert.equal(await shop.sql("SELECT count(*) FROM shop.t"), "1000\n");
  });
}

await postgres.sql(`
  CREATE TYPE shop.level AS ENUM ('low', 'high');
  CREATE TABLE shop.typed AS SELECT amount::numeric(12, 2), amount::numeric AS free, (amount || ' days')::interval AS wait,
    ARRAY[amount] AS list, 'ab'::char(5) AS code, 'low'::shop.level AS level FROM (VALUES (10), (20), (5)) AS v(amount)`);

test("a copy keeps a decimal's scale, and every query on it is told what it lost", async (t) => {
  const server = await new Sandbox(t).serve({
    ASSAY_URL: postgres.url(),
    ASSAY_URL_CH: clickHouse.url(),
  });
  await server.call("create_scratch_table", { name: "typed", sql: "SELECT * FROM typed" });
  const read = await server.query(
    "SELECT sum(amount) / 4, sum(free) / 16, countIf(code = 'ab') FROM scratch.typed",
    { source: "local" },
  );
  assert.deepEqual(read.rows, [["8.75", "2.1875", 3]]);
  assert.match(read.warnings.join(), /wait is interval at its source and text/);

  await server.call("create_scratch_table", {
    name: "wide",
    source: "ch",
    sql: "SELECT 1::Dynamic AS v, toDateTime(0, 'Asia/Tokyo') AS at",
  });
  const { warnings } = await server.query("SELECT * FROM scratch.wide", { source: "local" });
  assert.match(warnings.join(), /v is Dynamic/);
});

test("a scratch table and a cube cut days where their source does", async (t) => {
  const server = await new Sandbox(t).serve({
    ASSAY_URL: clickHouse.url(),
    ASSAY_URL_PG: `${postgres.url()}?options=-cTimeZone%3DAsia/Tokyo`,
  });
  const sql =
    "SELECT toDateTime('2024-03-01 00:30:00', 'Asia/Tokyo') AS at, toNullable(toDateTime64('2024-02-29 23:30:00', 6, 'America/Lima')) AS late";
  await server.call("create_scratch_table", { name: "zoned", sql });
  await server.call("create_scratch_table", {
    name: "of_postgres",
    source: "pg",
    sql: "SELECT timestamptz '2024-03-01 00:30+09' AS at, timestamptz '2024-02-29 23:30+09' AS late",
  });
  await server.call("edit_cube", { name: "zoned", sql });
  await server.call("edit_cube", { name: "again", sql: "SELECT * FROM cubes.zoned" });
  for (const table of ["scratch.zoned", "scratch.of_postgres", "cubes.zoned", "cubes.again"]) {
    const { rows, warnings } = await server.query(
      `SELECT toDate(at), toDate(late), toUnixTimestamp(at) FROM ${table} WHERE at >= '2024-03-01'`,
      { source: "local" },
    );
    assert.deepEqual(rows, [["2024-03-01", "2024-02-29", 1709220600]], table);
    assert.match(warnings.join(), /^\S+ is a copy, taken at \S+$/);
  }
});

test("a copy of PostgreSQL cuts days in its zone, however that is spelled", async (t) => {
  // Each zone, with half an hour past its midnight.
  const zones = [
    ["Europe/Berlin", "+01"],
    ["CET", "+01"],
    ["UTC-3", "+03"],
    ["<+05:30>-05:30", "+05:30"],
    ["UTC+3:30", "-03:30"],
    // Like `localtime`, a link to some zone's file.
    ["posixrules", "-05"],
  ];
  const server = await new Sandbox(t).serve(
    Object.fromEntries(
      zones.map(([zone], n) => [
        `ASSAY_URL_PG${n}`,
        `${postgres.url()}?options=${encodeURIComponent(`-cTimeZone=${zone}`)}`,
      ]),
    ),
  );
  for (const [n, [zone, offset]] of zones.entries()) {
    const part = { source: `pg${n}`, sql: `SELECT timestamptz '2024-03-01 00:30${offset}' AS at` };
    await server.call("create_scratch_table", { name: `t${n}`, ...part });
    await server.call("edit_cube", { name: `t${n}`, ...part });
    for (const table of [`scratch.t${n}`, `cubes.t${n}`, "part"]) {
      const { rows } = await server.query(`SELECT toDate(at), toHour(at) FROM ${table}`, {
        source: "local",
        using: table === "part" ? { part } : undefined,
      });
      assert.deepEqual(rows, [["2024-03-01", 0]], `${table} in ${zone}`);
    }
  }
});

test("a copy of instants is refused in a zone that is only a summer-time rule", async (t) => {
  const server = await new Sandbox(t).serve({
    ASSAY_URL_PG: `${postgres.url()}?options=-cTimeZone%3DCET-1CEST`,
  });
  const part = { source: "pg", sql: "SELECT timestamptz '2024-07-01 00:30+02' AS at" };
  for (const [tool, args] of Object.entries({
    create_scratch_table: { name: "t", ...part },
    edit_cube: { name: "t", ...part },
    execute_query: { sql: "SELECT toDate(at) FROM part", source: "local", using: { part } },
  }))
    assert.match((await server.failure(tool, args)).message, /time zone 'CET-1CEST'/, tool);
  await server.call("export_query", { ...part, format: "parquet" });
  const sql = `SELECT at::timestamp FROM (${part.sql}) AS own`;
  await server.call("create_scratch_table", { name: "t", source: "pg", sql });
  assert.deepEqual(await server.rows("SELECT toDate(at) FROM scratch.t", { source: "local" }), [
    ["2024-07-01"],
  ]);
});

test("PostgreSQL's own types are kept on PostgreSQL", async (t) => {
  const server = await new Sandbox(t).serve({
    ASSAY_URL: postgres.url(),
    ASSAY_SCRATCH_URL: postgres.url(),
  });
  const made = await server.call("create_scratch_table", {
    name: "typed",
    sql: "SELECT * FROM typed",
  });
  assert.match(
    made.warnings.join(),
    /^Column level is level at its source and text in the copy[^C]*$/,
  );
  assert.deepEqual(
    await server.rows(
      "SELECT max(wait), sum(list[1]), count(*) FILTER (WHERE code = 'ab') FROM scratch.typed",
    ),
    [["P20D", 35, 3]],
  );
});

test("a copy, and a copy of it, are readable only while their origin is", async (t) => {
  const box = new Sandbox(t);
  const wide = await box.serve({ ASSAY_URL: postgres.url() });
  await wide.call("create_scratch_table", { name: "first", sql: "SELECT * FROM vault.secrets" });
  await wide.call("create_scratch_table", {
    name: "second",
    source: "local",
    sql: "SELECT * FROM scratch.first",
  });
  const narrow = await box.serve({ ASSAY_URL: postgres.url(), ASSAY_DATABASES: "shop" });
  for (const name of ["first", "second"])
    assert.equal(
      (
        await narrow.failure("execute_query", {
          source: "local",
          sql: `SELECT * FROM scratch.${name}`,
        })
      ).code,
      "NOT_ALLOWED",
    );
});

for (const shop of [clickHouse, postgres]) {
  test(`${shop.engine}: someone else's table under a scratch name is neither changed nor read`, async (t) => {
    const server = await new Sandbox(t).serve({
      ASSAY_URL: shop.url(),
      ASSAY_SCRATCH_URL: shop.url(),
      ASSAY_DATABASES: "shop",
    });
    await server.call("create_scratch_table", { name: "z", sql: "SELECT 1 AS a" });
    await shop.sql("DROP TABLE scratch.z");
    const storage = shop.engine === "clickhouse" ? "ENGINE = Log" : "";
    for (const name of ["z", "theirs"])
      await shop.sql(`CREATE TABLE scratch.${name} ${storage} AS SELECT 7 AS a`);
    assert.equal((await server.failure("drop_scratch_table", { name: "z" })).code, "NOT_ALLOWED");
    assert.equal(
      (
        await server.failure("create_scratch_table", {
          name: "z",
          sql: "SELECT 2",
          overwrite: true,
        })
      ).code,
      "NOT_ALLOWED",
    );
    assert.equal(await shop.sql("SELECT a FROM scratch.z"), "7\n");
    assert.equal(
      (await server.failure("execute_query", { sql: "SELECT * FROM scratch.theirs" })).code,
      "NOT_ALLOWED",
    );
  });
}
