// One statement reads subqueries of other sources, and stored results.
import assert from "node:assert/strict";
import fs from "node:fs";
import { test, type TestContext } from "node:test";
import { until } from "../support/engine.ts";
import { type Environment, Sandbox } from "../support/sandbox.ts";
import { clickHouseShop, postgresShop, SECRET } from "../support/warehouses.ts";
import { BY_REGION, createCustomers, CUSTOMERS, JOINED, ORDERS, TOTALS } from "./using.ts";

const [clickhouse, postgres] = [await clickHouseShop(), await postgresShop()];
await createCustomers(postgres);
const SOURCES = { ASSAY_URL_CRM: postgres.url(), ASSAY_URL_EVENTS: clickhouse.url() };

async function open(t: TestContext, env: Environment = {}) {
  const box = new Sandbox(t, ORDERS);
  return Object.assign(await box.serve({ ...SOURCES, ...env }), { box });
}

const from = (source: string, sql: string) => ({ using: { c: { source, sql } } });
const callIn = ({ hint }: { hint: string }) => JSON.parse(hint.slice(hint.indexOf("{")));

test("a file joins PostgreSQL and ClickHouse, and the receipt has each part", async (t) => {
  const server = await open(t);
  assert.deepEqual(await server.rows(BY_REGION, JOINED), TOTALS);
  const names = { source: "events", sql: "SELECT * FROM t WHERE id < {n:Int64}", params: { n: 3 } };
  const { rows, result_id } = await server.query(
    "SELECT n.name, c.region, amount FROM orders JOIN c ON c.id = customer JOIN names AS n ON n.id = c.id WHERE amount > {least:Int64} ORDER BY 3",
    { params: { least: 10 }, using: { c: CUSTOMERS, names, unread: CUSTOMERS } },
  );
  assert.deepEqual(rows, [
    ["n2", "south", 20],
    ["n1", "north", 40],
  ]);
  const receipt = await server.call("get_result", { result_id });
  assert.deepEqual(receipt.tables, ["default.orders", "shop.customers", "shop.t"]);
  assert.deepEqual(receipt.using, {
    c: { ...CUSTOMERS, database: "shop" },
    names: { ...names, database: "shop" },
  });
  const left = fs.readdirSync(`${server.box.home}/engine`, { recursive: true } as any);
  assert.deepEqual(
    left.map(String).filter((name) => /inputs?[-_]/.test(name)),
    [],
  );
  assert.deepEqual(
    await server.rows("SELECT name FROM system.tables WHERE name LIKE 'input%'"),
    [],
  );
});

test("a name is read wherever a table can be, hides a table, and may not be a WITH name", async (t) => {
  const server = await open(t);
  const using = { c: CUSTOMERS, orders: { source: "crm", sql: "SELECT 7 AS amount" } };
  for (const [sql, rows] of [
    ["SELECT count() FROM c UNION ALL SELECT count() FROM `c`", [[3], [3]]],
    ["SELECT count() FROM c AS a, c b WHERE a.id < b.id", [[3]]],
    ["WITH d AS (SELECT id FROM c) SELECT 'c', (SELECT max(id) FROM d) AS c", [["c", 3]]],
    ["SELECT sum(amount), 7 IN orders FROM orders", [[7, 1]]],
    ["SELECT sum(amount) FROM default.orders", [[75]]],
  ] as const)
    assert.deepEqual(await server.rows(sql, { using }), rows, sql);
  const refusal = async (sql: string) => server.failure("execute_query", { sql, using });
  assert.match((await refusal("WITH c AS (SELECT 1) SELECT * FROM c")).message, /both/);
  assert.match((await refusal("SELECT 1 FROM default.orders o, orders")).message, /both/);
  assert.match((await refusal("SELECT 10 IN (orders)")).message, /cannot be read in this form/);
  assert.match((await refusal("SELECT regoin FROM c")).hint, /region/);
  assert.equal(
    (await server.failure("execute_query", { sql: "SELECT * FROM c" })).code,
    "NOT_FOUND",
  );
});

const TYPED = {
  crm: `SELECT * FROM (VALUES (9007199254740993, 12345678901234567890.123456789, 0.1::float8 + 0.2::float8, true,
    date '2024-02-29', timestamptz '2024-03-01 00:30:00.25+09', timestamp '9999-12-31 23:59:59', 'it''s \\ é',
    ARRAY[1, NULL, 9007199254740993], ARRAY['a"b', NULL], ARRAY[1.25, 1e-9], ARRAY[0.1::float8], ARRAY[date '2024-01-02']),
    (NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{}', NULL, '{}', '{}', '{}')) AS v`,
  events: `SELECT toUInt256('1${"0".repeat(70)}') AS a, toDecimal128('-1.000000000000000001', 18) AS b,
    0.1 + 0.2 AS c, toFloat32(0.1) AS d, -inf AS e, toDateTime64('1969-12-31 23:59:59.75', 3, 'Asia/Tokyo') AS f,
    toDate32('1950-01-02') AS g, [1, NULL] AS h, map('k', [toDate('2024-01-01')]) AS i, (1, 'x') AS j,
    toUUID('61f0c404-5cb3-11e7-907b-a6006ad3dba0') AS k, toIPv4('10.0.0.1') AS l, CAST('b', 'Enum8(\\'b\\' = -3)') AS m,
    toLowCardinality(toUInt8(1)) AS n, toFixedString(unhex('ff00'), 2) AS o, NULL AS p, [] AS q, true AS r, map(1, 2, 1, 3) AS s`,
};

test("values arrive exactly, from a subquery and from its stored result", async (t) => {
  const server = await open(t);
  for (const [source, sql] of Object.entries(TYPED)) {
    const { rows, result_id } = await server.query(sql, { source });
    const live = await server.query("SELECT * FROM c", from(source, sql));
    const stored = await server.query("SELECT * FROM c", { using: { c: { result_id } } });
    assert.deepEqual(live.rows, rows, source);
    assert.deepEqual([stored.rows, stored.types], [rows, live.types], source);
  }
  const sums = "SELECT sum(n), count(n), countIf(has(tags, 'b')) FROM c";
  const cents = (rows: number) =>
    `SELECT 1234567.89 AS n, ARRAY['a', 'b'] AS tags FROM generate_series(1, ${rows})`;
  assert.deepEqual(await server.rows(sums, from("crm", cents(100_000))), [
    ["123456789000", 100_000, 100_000],
  ]);
  assert.deepEqual(await server.rows(sums, from("crm", cents(0))), [[null, 0, 0]]);
});

test("an instant is cut into the days of its source's zone", async (t) => {
  await postgres.sql(
    `CREATE ROLE tokyo LOGIN PASSWORD 'x'; ALTER ROLE tokyo SET timezone = 'Asia/Tokyo'`,
  );
  const url = Object.assign(new URL(postgres.url()), { username: "tokyo", password: "x" });
  const server = await open(t, { ASSAY_URL_CRM: url.href });
  const sql = "SELECT timestamptz '2024-03-01 00:30+09' AS at";
  const { result_id } = await server.query(sql, { source: "crm" });
  for (const c of [{ source: "crm", sql }, { result_id }]) {
    const { rows, warnings } = await server.query("SELECT toDate(at) FROM c", { using: { c } });
    assert.deepEqual([rows, warnings], [[["2024-03-01"]], []]);
  }
});

test("a column that is kept as text is not sorted as text, even through a copy", async (t) => {
  const server = await open(t);
  const spans = from("crm", "SELECT n * interval '1 day' AS span FROM generate_series(9, 10) AS n");
  assert.deepEqual(await server.rows("SELECT span FROM c", spans), [["P9D"], ["P10D"]]);
  await server.call("create_scratch_table", { name: "s", sql: "SELECT span FROM c", ...spans });
  const { result_id } = await server.query(spans.using.c.sql, { source: "crm" });
  const stored = async (sql: string, args = {}) => ({
    using: { c: { result_id: (await server.query(sql, { source: "local", ...args })).result_id } },
  });
  for (const args of [
    spans,
    await stored("SELECT * FROM scratch.s"),
    await stored("SELECT * FROM c", spans),
    { using: { c: { result_id } } },
    from("local", "SELECT * FROM scratch.s"),
    { using: { c: { sql: "SELECT * FROM c", ...spans } } },
  ]) {
    const error = await server.failure("execute_query", {
      sql: "SELECT max(span) FROM c",
      ...args,
    });
    assert.match(error.message, /span is interval at its source/);
  }
});

test("a stored result with binary strings is refused, and text that looks like them is not", async (t) => {
  const server = await open(t);
  const stored = async (sql: string) => ({
    using: { c: { result_id: (await server.query(sql, { source: "events" })).result_id } },
  });
  const sql = "SELECT length(k) FROM c";
  const binary = await stored("SELECT unhex('ff') AS k");
  assert.match((await server.failure("execute_query", { sql, ...binary })).message, /binary/);
  assert.deepEqual(await server.rows(sql, await stored("SELECT '0xff' AS k")), [[4]]);
});

test("final: false reaches the parts", async (t) => {
  await clickhouse.sql(
    `CREATE TABLE shop.latest (id Int64) ENGINE = ReplacingMergeTree ORDER BY id`,
  );
  await clickhouse.sql("SYSTEM STOP MERGES shop.latest");
  for (let time = 0; time < 2; time++) await clickhouse.sql("INSERT INTO shop.latest VALUES (1)");
  const server = await open(t);
  const count = (final: boolean) =>
    server.rows("SELECT count() FROM c", { ...from("events", "SELECT * FROM latest"), final });
  assert.deepEqual([await count(true), await count(false)], [[[1]], [[2]]]);
});

test("a truncated result is refused, with the part that fetches it whole", async (t) => {
  const server = await open(t);
  const { result_id } = await server.query("SELECT id FROM t", { source: "crm" });
  const sql = "SELECT count() FROM c";
  const error = await server.failure("execute_query", { sql, using: { c: { result_id } } });
  assert.equal(error.code, "TOO_LARGE");
  assert.deepEqual(await server.rows(sql, { using: { c: callIn(error) } }), [[1000]]);
});

test("each part passes its own guard, and a bad one is named", async (t) => {
  const server = await open(t, { ASSAY_DATABASES_CRM: "shop", ASSAY_DATABASES_EVENTS: "shop" });
  const refusal = (using: object, args = {}) =>
    server.failure("execute_query", { sql: "SELECT * FROM c", using, ...args });
  for (const [c, code] of [
    [{ source: "crm", sql: "SELECT * FROM vault.secrets" }, "NOT_ALLOWED"],
    [{ source: "events", sql: "SELECT * FROM vault.secrets" }, "NOT_ALLOWED"],
    [{ source: "crm", sql: "DELETE FROM t RETURNING id" }, "NOT_READ_ONLY"],
    [{ source: "events", sql: "SHOW TABLES" }, "INVALID_ARGUMENT"],
    [{ source: "crm", sql: "SELECT 1 / (1000 - id) FROM t" }, "QUERY_FAILED"],
    [{ source: "cmr", sql: "SELECT 1" }, "NOT_FOUND"],
    [{ result_id: "r_0000000000000000" }, "NOT_FOUND"],
    [{ result_id: "r_0000000000000000", sql: "SELECT 1" }, "INVALID_ARGUMENT"],
    [{ source: "crm", query: "SELECT 1" }, "INVALID_ARGUMENT"],
    [{ sql: 1 }, "INVALID_ARGUMENT"],
  ] as const) {
    const error = await refusal({ c });
    assert.deepEqual(
      [error.code, error.message.slice(0, 11)],
      [code, "In using.c:"],
      error.message,
    );
    assert.ok(!JSON.stringify(error).includes(SECRET));
  }
  assert.equal((await refusal({ c: [] })).code, "INVALID_ARGUMENT");
  assert.equal((await refusal({ "c d": CUSTOMERS })).code, "INVALID_ARGUMENT");
  assert.match((await refusal({ c: CUSTOMERS }, { as_of: "2025-01-01" })).message, /as_of/);
  const many = Array.from({ length: 21 }, (_, at) => [`c${at}`, CUSTOMERS]);
  assert.equal((await refusal(Object.fromEntries(many))).code, "TOO_LARGE");
});

test("the limits of time and size, and a cancellation, stop a part", async (t) => {
  const small = await open(t, { ASSAY_MAX_EXPORT_GB: "0.001" });
  const sql = "SELECT count() FROM c";
  const endlessRows = from("events", "SELECT number FROM system.numbers");
  assert.equal((await small.failure("execute_query", { sql, ...endlessRows })).code, "TOO_LARGE");

  const endless = { sql, ...from("crm", postgres.endless) };
  const id = small.start("tools/call", { name: "execute_query", arguments: endless });
  await until("the part runs", async () => (await postgres.countEndless()) === 1);
  small.notify("notifications/cancelled", { requestId: id });
  await until("it has stopped", async () => (await postgres.countEndless()) === 0);

  const hurried = await open(t, { ASSAY_QUERY_TIMEOUT: "1" });
  assert.equal((await hurried.failure("execute_query", endless)).code, "TIMEOUT");
  await until("it has stopped", async () => (await postgres.countEndless()) === 0);
});

test("calls at once keep their own rows, and share one connection without deadlock", async (t) => {
  const server = await open(t, { ASSAY_MAX_CONNECTIONS: "1", ASSAY_QUERY_TIMEOUT: "600" });
  const numbers = Array.from({ length: 20 }, (_, at) => at);
  const sums = numbers.map(async (n) => {
    const part = (source: string) => ({ source, sql: `SELECT ${n} AS n` });
    const using = { a: part("crm"), b: part("crm"), c: part("local") };
    return (await server.rows("SELECT a.n + b.n + c.n FROM a, b, c", { using }))[0][0] / 3;
  });
  assert.deepEqual(await Promise.all(sums), numbers);
  const probe = { sql: "SELECT 1 IN _assay_inputs.input_1" };
  assert.match((await server.failure("execute_query", probe)).message, /no table/);
});

test("servers are joined where no file is served, and a server as main source gives the call", async (t) => {
  const server = await open(t, {
    ASSAY_DATA: undefined,
    ASSAY_URL: postgres.url(),
    ASSAY_URL_CRM: undefined,
    ASSAY_DATABASES: "shop",
  });
  const n = { source: "events", sql: "SELECT * FROM t" };
  const sql = "SELECT max(name) FROM customers JOIN n USING (id)";
  const both = { using: { n, customers: { sql: "SELECT * FROM customers" } } };
  assert.deepEqual(await server.rows(sql, { source: "local", ...both }), [["n3"]]);
  const { rows, warnings } = await server.query(sql, both);
  assert.deepEqual(rows, [["n3"]]);
  assert.match(warnings.join(), /as ClickHouse SQL/);
  for (const source of [undefined, "default"]) {
    const error = await server.failure("execute_query", { sql, source, using: { n } });
    assert.equal(error.code, "INVALID_ARGUMENT");
    assert.deepEqual((await server.call("execute_query", callIn(error))).rows, [["n3"]]);
  }
});

test("naming another source's table gives the call that joins it", async (t) => {
  const server = await open(t, { ASSAY_DATABASES_CRM: "shop", ASSAY_DATABASES_EVENTS: "shop" });
  const joining = (orders: string, customers: string) =>
    `SELECT region, sum(amount) FROM ${orders} JOIN ${customers} c ON c.id = customer GROUP BY 1 ORDER BY 1`;
  for (const args of [
    { sql: joining("orders", "crm.customers") },
    { sql: joining("orders", "customers") },
    { sql: joining("orders", "crm.shop.customers") },
    { sql: joining("orders", "customers"), source: "crm" },
    { sql: joining("local.orders", "crm.customers"), source: "events" },
  ]) {
    const call = callIn(await server.failure("execute_query", args));
    assert.deepEqual((await server.call("execute_query", call)).rows, TOTALS, args.sql);
  }
  for (const table of ["secrets", "crm.secrets", "crm.vault.secrets"]) {
    const { hint } = await server.failure("execute_query", { sql: `SELECT * FROM ${table}` });
    assert.doesNotMatch(hint, /using/);
  }
  const slip = await server.failure("execute_query", {
    sql: "SELECT id FROM customers WHERE id = = 1",
  });
  assert.equal(slip.code, "INVALID_SQL");
  assert.doesNotMatch(slip.hint, /using/);
});

test("every tool that takes SQL takes using", async (t) => {
  const server = await open(t);
  const args = { sql: BY_REGION, ...JOINED };
  assert.equal((await server.call("validate_sql", args)).valid, true);
  assert.equal(
    (await server.call("validate_sql", { ...args, sql: "SELECT x FROM c" })).valid,
    false,
  );
  assert.match((await server.call("explain_query", args)).lines.join(), /Join/);

  const { query_id } = await server.call("start_query", args);
  const job = await server.background("get_query_results", { query_id, wait_seconds: 50 });
  assert.deepEqual(job.result.rows, TOTALS);

  const queries = { n: "SELECT count() AS n FROM c", m: "SELECT count() AS m FROM orders" };
  const { results } = await server.call("run_sql_multi", { queries, ...JOINED });
  assert.deepEqual([results.n.rows, results.m.rows], [[{ n: 3 }], [{ m: 4 }]]);

  const { path } = await server.call("export_query", { ...args, format: "csv" });
  assert.match(fs.readFileSync(path, "utf8"), /"north",55\n"south",20/);
  await server.call("create_scratch_table", { name: "joined", ...args });
  assert.deepEqual(await server.rows("SELECT * FROM scratch.joined ORDER BY 1"), TOTALS);
  const sandbox = { sandbox_id: "s", source_query: BY_REGION, ...JOINED };
  assert.equal((await server.call("create_simulation_sandbox", sandbox)).row_count, 2);

  const { result_id } = await server.query(CUSTOMERS.sql, { source: "crm" });
  const sql = "SELECT count() FROM c WHERE region = {region:String}";
  await server.call("save_query", { name: "in_region", sql, using: { c: { result_id } } });
  await server.call("delete_result", { result_id });
  const again = { name: "in_region", params: { region: "north" } };
  assert.deepEqual((await server.call("run_saved_query", again)).rows, [[2]]);
});
