// The driver and the guard for PostgreSQL, beyond what tests/cases can say.
import assert from "node:assert/strict";
import { test } from "node:test";
import { makeCertificates } from "../../servers/certificates.ts";
import { startPostgres } from "../../servers/postgres.ts";
import { namesOf, range } from "../support/data.ts";
import { until } from "../support/engine.ts";
import { Sandbox, serve } from "../support/sandbox.ts";
import { postgresShop, SECRET } from "../support/warehouses.ts";

// A server whose every default would change how values are printed or SQL is read.
const shop = await postgresShop({
  timeZone: "America/St_Johns",
  settings: {
    DateStyle: "German",
    IntervalStyle: "sql_standard",
    extra_float_digits: -5,
    bytea_output: "escape",
  },
});
await shop.sql(`
  ALTER DATABASE postgres SET standard_conforming_strings = off;
  CREATE TYPE mood AS ENUM ('sad', 'so, so');
  CREATE DOMAIN price AS numeric(12, 2);
  CREATE TYPE line AS (cost price, moods mood[], at timestamptz);
  CREATE TYPE span AS RANGE (subtype = text);
  CREATE TABLE typed (id int PRIMARY KEY, mood mood, price price, prices price[], line shop.line, span span);
  COMMENT ON COLUMN typed.price IS 'In euros';
  INSERT INTO typed VALUES (1, 'so, so', 1.5, '{2.50}', ROW(3, '{"so, so",NULL}', '2025-01-01 00:00Z'), '[a,b)');
  CREATE TABLE events (day date) PARTITION BY RANGE (day);
  CREATE TABLE events_2025 PARTITION OF events FOR VALUES FROM ('2025-01-01') TO ('2026-01-01');
  INSERT INTO events SELECT '2025-03-01' FROM generate_series(1, 40);
  ANALYZE events, events_2025;
  CREATE VIEW slow AS SELECT pg_sleep(3600)::text;
  CREATE TABLE public.elsewhere AS SELECT '${SECRET}' AS name;
  CREATE EXTENSION citext SCHEMA public;
  CREATE EXTENSION tablefunc SCHEMA public;
  CREATE EXTENSION pg_trgm SCHEMA public;
  CREATE TABLE people AS SELECT 'Ada'::citext AS name;
  CREATE FUNCTION twice(x int) RETURNS int IMMUTABLE LANGUAGE sql AS 'SELECT x * 2';
  CREATE FUNCTION total() RETURNS bigint STABLE RETURN (SELECT count(*) FROM shop.t);
  CREATE FUNCTION atomic_total() RETURNS bigint STABLE BEGIN ATOMIC SELECT total(); END;
  CREATE FUNCTION changing() RETURNS int LANGUAGE sql AS 'SELECT 1';
  CREATE FUNCTION opaque() RETURNS int IMMUTABLE LANGUAGE plpgsql AS 'BEGIN RETURN 1; END';
  CREATE FUNCTION peek() RETURNS text STABLE LANGUAGE sql AS 'SELECT name FROM vault.secrets';
  CREATE FUNCTION peek_on_path() RETURNS text STABLE LANGUAGE sql AS 'SELECT name FROM elsewhere';
  CREATE FUNCTION by_default(x text DEFAULT peek()) RETURNS text STABLE LANGUAGE sql AS 'SELECT x';
  CREATE FUNCTION spy(t) RETURNS text STABLE LANGUAGE sql AS 'SELECT peek()';
  CREATE FUNCTION peek_at(int) RETURNS text STABLE LANGUAGE sql AS 'SELECT peek()';
  CREATE OPERATOR ### (FUNCTION = peek_at, RIGHTARG = int);
  CREATE FUNCTION wipe() RETURNS int LANGUAGE sql AS 'DELETE FROM shop.t RETURNING 1';`);
const env = { ASSAY_URL: shop.url(), ASSAY_DATABASES: "shop" };

test("values do not depend on the server's settings", async (t) => {
  const { rows, warnings } = await (
    await serve(t, {}, env)
  ).query(
    String.raw`SELECT date '2025-03-04', timestamptz '2025-03-04 00:00Z', interval '1 day', pi(), 'a'::bytea, 'b\' -- '`,
  );
  assert.deepEqual(rows, [["2025-03-04", "2025-03-04T00:00:00Z", "P1D", Math.PI, "0x61", "b\\"]]);
  assert.match(warnings.join(), /America\/St_Johns/);
});

test("enums, domains, composites and ranges that users made", async (t) => {
  const server = await serve(t, {}, env);
  const line = { cost: "3", moods: ["so, so", null], at: "2025-01-01T00:00:00Z" };
  assert.deepEqual(
    await server.rows("SELECT * FROM typed WHERE mood = {m:String}", { params: { m: "so, so" } }),
    [[1, "so, so", "1.5", ["2.5"], line, "[a,b)"]],
  );
  await shop.sql("ALTER TYPE shop.line RENAME ATTRIBUTE cost TO gross");
  assert.equal((await server.rows("SELECT line FROM typed"))[0][0].gross, "3");
  const { columns, notes } = await server.call("describe_table", { table: "typed" });
  assert.deepEqual(columns[2], {
    name: "price",
    type: "price",
    default_kind: "",
    description: "In euros",
  });
  assert.deepEqual(notes, ["PRIMARY KEY (id)."]);
});

test("discovery reads no table, and waits for no lock", async (t) => {
  const server = await serve(t, {}, { ...env, ASSAY_QUERY_TIMEOUT: "5" });
  const holding = shop
    .sql("BEGIN; LOCK shop.t; SELECT pg_sleep(600) AS holding")
    .catch(() => undefined);
  const holder = "FROM pg_stat_activity WHERE query LIKE '%AS holding' AND pid <> pg_backend_pid()";
  await until(
    "the lock is held",
    async () => (await shop.sql(`SELECT count(*) ${holder}`)) === "1\n",
  );
  const { tables } = await server.call("list_tables");
  await shop.sql(`SELECT pg_terminate_backend(pid) ${holder}`);
  await holding;
  assert.deepEqual(
    tables.map((table: any) => [table.name, table.total_rows, table.total_rows_is_estimate]),
    [
      ["events", 40, true],
      ["people", null, undefined],
      ["slow", null, undefined],
      ["t", 1000, true],
      ["typed", null, undefined],
    ],
  );
  const reader = await serve(t, {}, { ASSAY_URL: shop.url("reader") });
  assert.deepEqual(namesOf((await reader.call("list_tables")).tables), ["t"]);
  assert.deepEqual(namesOf((await reader.call("list_databases")).databases), ["public", "shop"]);
});

test("a function runs only when it is known to be harmless", async (t) => {
  const server = await serve(t, {}, env);
  const sql =
    "SELECT twice(2), atomic_total(), name = 'ADA', strpos(name, 'D'), similarity('a', 'a'), 'a' <-> 'a'::text FROM people";
  const { rows, result_id } = await server.query(sql);
  assert.deepEqual(rows, [[4, 1000, true, 2, 1, 0]]);
  assert.deepEqual((await server.call("get_result", { result_id })).tables, [
    "shop.people",
    "shop.t",
  ]);
  for (const call of [
    "changing()",
    "opaque()",
    "peek()",
    "peek_on_path()",
    "by_default()",
    "t.spy FROM t",
    "### 1",
    "* FROM crosstab('SELECT name, name, name FROM vault.secrets') AS c(a text, b text)",
  ]) {
    assert.equal(
      (await server.failure("execute_query", { sql: `SELECT ${call}` })).code,
      "NOT_ALLOWED",
      call,
    );
  }
});

test("the operator can allow a function, and the transaction still stops its writes", async (t) => {
  const server = await serve(
    t,
    {},
    { ...env, ASSAY_ALLOWED_FUNCTIONS: "shop.changing, opaque, wipe" },
  );
  assert.deepEqual(await server.rows("SELECT changing(), opaque()"), [[1, 1]]);
  assert.equal(
    (await server.failure("execute_query", { sql: "SELECT wipe()" })).code,
    "NOT_READ_ONLY",
  );
  assert.deepEqual(await server.rows("SELECT count(*) FROM t"), [[1000]]);
});

test("the search path leads to no table outside the scope", async (t) => {
  const server = await serve(t, {}, env);
  for (const sql of [
    "TABLE elsewhere",
    "WITH a AS (TABLE elsewhere), elsewhere AS (SELECT 1) TABLE a",
    "(WITH elsewhere AS (SELECT 'x') TABLE elsewhere) UNION ALL TABLE elsewhere",
  ]) {
    assert.equal((await server.failure("execute_query", { sql })).code, "NOT_FOUND", sql);
  }
});

test("with no scope the catalogs can be read, but not their credentials", async (t) => {
  const server = await serve(t, {}, { ASSAY_URL: shop.url() });
  assert.deepEqual(
    await server.rows(
      "SELECT pg_relation_size(oid) > 0 FROM pg_class WHERE oid = 'shop.t'::regclass",
    ),
    [[true]],
  );
  for (const table of [
    "pg_shadow",
    "pg_catalog.pg_authid",
    "pg_settings",
    "information_schema.user_mapping_options",
  ])
    assert.equal(
      (await server.failure("execute_query", { sql: `TABLE ${table}` })).code,
      "NOT_ALLOWED",
      table,
    );
});

test("long and deep SQL runs, or is refused, and the server lives", async (t) => {
  const server = await serve(t, {}, env);
  assert.deepEqual(
    await server.rows(
      `SELECT count(*) FROM (${range(1000)
        .map((n) => `SELECT ${n}`)
        .join(" UNION ALL ")}) AS u`,
    ),
    [[1000]],
  );
  for (const sql of [
    `SELECT 1${"+1".repeat(130_000)}`,
    `SELECT ${"(".repeat(100_000)}1`,
    `SELECT ${"NOT ".repeat(9000)}true`,
  ])
    assert.match((await server.failure("execute_query", { sql })).code, /TOO_LARGE|INVALID_SQL/);
  assert.equal(
    await shop.sql("SELECT count(*) FROM pg_stat_activity WHERE state LIKE 'idle in%'"),
    "0\n",
  );
});

test("TLS, with a CA and a client certificate", async (t) => {
  const [own, other] = [makeCertificates("127.0.0.1"), makeCertificates("127.0.0.1")];
  const secured = await startPostgres({ tls: { ...own.server, clientAuthority: own.authority } });
  t.after(async () => {
    await secured.close();
    for (const each of [own, other]) each.close();
  });
  const attempt = async (authority: string) => {
    const url = `${secured.url()}?sslmode=verify-full&sslrootcert=${authority}&sslcert=${own.client.certificate}&sslkey=${own.client.key}`;
    return (await serve(t, {}, { ASSAY_URL: url })).attempt("execute_query", {
      sql: "SELECT bool_and(ssl) FROM pg_stat_ssl",
    });
  };
  assert.deepEqual((await attempt(own.authority)).rows, [[true]]);
  assert.match((await attempt(other.authority)).error.message, /certificate verify failed/);
});

test("a table is found along the search path, within the permitted schemas", async (t) => {
  const sql = "SELECT count(*) FROM elsewhere";
  const server = await serve(t, {}, { ASSAY_URL: shop.url() });
  assert.deepEqual(await server.rows(sql), [[1]]);
  assert.equal(
    (await server.failure("execute_query", { sql, database: "vault" })).code,
    "NOT_FOUND",
  );
  const scoped = await serve(t, {}, { ASSAY_URL: shop.url(), ASSAY_DATABASES: "shop" });
  assert.equal((await scoped.failure("execute_query", { sql })).code, "NOT_FOUND");
});

// tests/cases holds only what PostgreSQL 13 has.
test("infinite numerics and multiranges", async (t) => {
  const server = await serve(t, {}, { ASSAY_URL: shop.url() });
  assert.deepEqual(
    await server.rows("SELECT '-Infinity'::numeric, '{[1,3),[5,7)}'::int4multirange"),
    [["-Infinity", "{[1,3),[5,7)}"]],
  );
});

test("the status and doctor say when a server is older than 13", async (t) => {
  // A stand-in for an old server: in this database, the version is whatever the test says.
  await shop.sql("CREATE DATABASE aged");
  await shop.sql("ALTER FUNCTION current_setting(text) RENAME TO real_setting", "admin", "aged");
  for (const [version, problems] of [
    ["12.22", 1],
    ["13.0", 0],
  ] as const) {
    const body = `SELECT CASE $1 WHEN 'server_version' THEN '${version}' ELSE real_setting($1) END`;
    await shop.sql(
      `CREATE OR REPLACE FUNCTION pg_catalog.current_setting(text) RETURNS text LANGUAGE sql AS $$${body}$$`,
      "admin",
      "aged",
    );
    const env = { ASSAY_URL: shop.url("admin", "aged") };
    const status = await (await serve(t, {}, env)).call("system_status");
    const { stdout } = new Sandbox(t).run(["doctor"], { env });
    assert.equal(stdout.includes("older than 13"), problems > 0, stdout);
    assert.equal(
      status.problems.filter((each: string) => each.includes("older than 13")).length,
      problems,
    );
  }
});
