// Copies of a file's rows refuse the sums that the file refuses, and allow the others.
import assert from "node:assert/strict";
import { test } from "node:test";
import { serve } from "../support/sandbox.ts";
import { clickHouseShop, postgresShop } from "../support/warehouses.ts";

type Server = Awaited<ReturnType<typeof serve>>;
// A statement on the table `t`, with its values, or with the refusal that it gets.
type Case = [sql: string, expected: unknown[] | RegExp];

const csv = (...lines: string[]) => [...lines, ""].join("\n");
const FILES = {
  "pay.csv": csv(
    "country,month,qty,amount,currency,fx_rate",
    "DE,1,1,10.10,EUR,2",
    "DE,2,2,20.20,eur,2",
    "FR,2,4,1.00,EUR,2",
    "US,1,4,100.00,USD,1",
    "US,2,1,50.00,USD,1",
  ),
  "customers_2025-01.csv": csv("id,as_of,credit", "1,2025-01-31,10", "2,2025-01-31,20"),
  "customers_2025-02.csv": csv("id,as_of,credit", "1,2025-02-28,11", "2,2025-02-28,22"),
  "o_2025-01.csv": csv("month,amount,fee", "1,10,1"),
  "o_2025-02.csv": csv("month,amount,fee", "2,20,2"),
  "o_2025-03.csv": csv("month,amount", "3,30"),
  "items.csv": csv("item,n", "2.1,1", "2.10,2"),
};
const MIXED = /pay\.csv: Column currency names several currencies/;
const TWICE = /repeat each other/;
const TOTAL = "SELECT sum(amount) FROM t";

async function expectCases(attempt: (sql: string) => ReturnType<Server["attempt"]>, cases: Case[]) {
  for (const [sql, expected] of cases) {
    const { error, rows } = await attempt(sql);
    if (expected instanceof RegExp) {
      assert.match(error ? `${error.message} ${error.hint}` : "Not refused", expected, sql);
    } else {
      assert.deepEqual(error ?? rows.flat(), expected, sql);
    }
  }
}

const onTable = (server: Server, table: string) => (sql: string) =>
  server.attempt("execute_query", { sql: sql.replace(/FROM t\b/, `FROM ${table}`) });
const onPart = (server: Server, t: object) => (sql: string) =>
  server.attempt("execute_query", { sql, using: { t } });

// Each makes a copy of a file's query, and gives the way to ask it.
const COPIES = {
  async scratch(server: Server, name: string, sql: string) {
    const { table } = await server.call("create_scratch_table", { name, sql, source: "local" });
    return onTable(server, table);
  },
  async cube(server: Server, name: string, sql: string) {
    await server.call("edit_cube", { name, sql, source: "local" });
    return onTable(server, `cubes.${name}`);
  },
  async sandbox(server: Server, sandbox_id: string, source_query: string) {
    await server.call("create_simulation_sandbox", { sandbox_id, source_query, table_name: "t" });
    return (sql: string) => server.attempt("query_sandbox", { sandbox_id, sql });
  },
  async result(server: Server, _name: string, sql: string) {
    return onPart(server, { result_id: (await server.query(sql)).result_id });
  },
  part: (server: Server, _name: string, sql: string) => Promise.resolve(onPart(server, { sql })),
};

const WHOLE: Case[] = [
  [TOTAL, /pay\.csv: Column currency names several currencies.*GROUP BY .currency./],
  ["SELECT sum(amount) FROM t WHERE currency IN ('EUR', 'USD')", MIXED],
  ["SELECT currency, sum(qty * amount) FROM t GROUP BY 1 HAVING currency = 'USD'", ["USD", 450]],
  ["SELECT sum(amount) FROM t WHERE currency = 'USD'", [150]],
  ["SELECT sum(amount * fx_rate) > 212, count(*) = 5 FROM t LIMIT 0", []],
];

for (const [kind, copy] of Object.entries(COPIES)) {
  test(`a pitfall travels with the rows: ${kind}`, async (t) => {
    const server = await serve(t, FILES);
    await expectCases(await copy(server, "whole", "SELECT * FROM pay"), [
      ...WHOLE,
      ["SELECT sum(amount * fx_rate) > 212.5, count(), sum(qty) FROM t", [1, 5, 12]],
      ["SELECT sum(amount) FROM t WHERE country = 'US'", [150]],
    ]);
    await expectCases(await copy(server, "bare", "SELECT month, amount FROM pay"), [
      [TOTAL, /several currencies.*no longer have the column .currency./],
      ["SELECT count(), max(amount) FROM t", [5, 100]],
    ]);
    await expectCases(await copy(server, "lists", "SELECT * FROM customers"), [
      ["SELECT sum(credit) FROM t", TWICE],
      ["SELECT count() FROM t", TWICE],
      ["SELECT sum(credit) FROM t GROUP BY _file ORDER BY _file", [30, 33]],
    ]);
  });
}

test("what a copy refuses depends on the rows and columns that it took", async (t) => {
  const server = await serve(t, FILES);
  const of = (sql: string, ...cases: Case[]) => expectCases(onPart(server, { sql }), cases);
  await of("SELECT amount FROM pay WHERE country = 'US'", [TOTAL, [150]]);
  await of("SELECT amount * fx_rate AS amount FROM pay", [TOTAL, [212.6]]);
  await of("SELECT * REPLACE (amount * fx_rate AS amount) FROM pay", [TOTAL, [212.6]]);
  await of("SELECT amount FROM pay UNION ALL SELECT 1", [TOTAL, MIXED]);
  await of("SELECT 1 AS x UNION ALL SELECT amount FROM pay", ["SELECT sum(x) FROM t", MIXED]);
  await of("SELECT *, 1 AS one FROM (SELECT amount FROM pay WHERE qty = 2)", [TOTAL, [20.2]]);
  await of(
    "SELECT upper(currency) AS ccy, amount AS a FROM pay",
    ["SELECT sum(a) FROM t", /several currencies.*copied as .ccy./],
    ["SELECT sum(CASE ccy WHEN 'EUR' THEN a * 2 ELSE a END) FROM t", [212.6]],
  );
  await of("SELECT currency, sum(amount) FROM pay GROUP BY currency", [
    "SELECT sum(`sum(amount)`) FROM t",
    MIXED,
  ]);
  await of(
    "SELECT country, month, sum(amount) AS amount FROM pay GROUP BY ALL",
    ["SELECT sum(amount) FROM t GROUP BY country ORDER BY 1", [1, 30.3, 150]],
    ["SELECT sum(amount) FROM t GROUP BY month", MIXED],
  );
  await of("SELECT month, sumIf(amount, currency = 'USD') AS amount FROM pay GROUP BY month", [
    TOTAL,
    [150],
  ]);
  await of(
    "SELECT id, as_of, credit FROM customers",
    ["SELECT sum(credit) FROM t WHERE as_of > '2025-01-01'", TWICE],
    ["SELECT sum(credit), count() FROM t GROUP BY as_of ORDER BY as_of", [30, 2, 33, 2]],
  );
  await of(
    "SELECT _file, sum(credit) AS credit FROM customers GROUP BY _file",
    ["SELECT sum(credit) FROM t", TWICE],
    ["SELECT avg(credit), count() FROM t", [31.5, 2]],
  );
  await of("SELECT DISTINCT id FROM customers", ["SELECT count() FROM t", [2]]);
  await of(
    "SELECT amount, fee FROM o",
    ["SELECT sum(fee) FROM t", /lack\(s\) the column fee/],
    ["SELECT sum(fee) FROM t WHERE fee IS NOT NULL", [3]],
    [TOTAL, [60]],
  );
  await of("SELECT * FROM items", ["SELECT item, sum(n) FROM t GROUP BY 1", /'2\.10' \(line 3\)/]);
});

test("copies of copies, pivots and metrics are checked", async (t) => {
  const server = await serve(t, FILES);
  await COPIES.cube(server, "pay", "SELECT month, upper(currency) AS currency, amount FROM pay");
  const sql = "SELECT month, amount FROM cubes.pay";
  await expectCases(await COPIES.scratch(server, "again", sql), [[TOTAL, MIXED]]);
  await expectCases(onPart(server, { sql: "SELECT * FROM scratch.again" }), [[TOTAL, MIXED]]);

  const pivot = { cube: "pay", measure: "amount", rows: ["month"] };
  assert.match((await server.attempt("cube_pivot", pivot)).error.message, MIXED);
  const apart = await server.call("cube_pivot", { ...pivot, cols: ["currency"] });
  assert.deepEqual(Object.values(apart.matrix[0].cells), [10.1, 100]);
  assert.deepEqual(Object.values(apart.col_totals), [31.3, 150]);
  assert.deepEqual([apart.matrix[0].total, apart.grand_total], [null, null]);
  assert.match(apart.warnings.join(" "), MIXED);

  const metric = { name: "paid", sql: "SELECT sum(amount) AS value FROM cubes.pay" };
  assert.match((await server.attempt("edit_metric", metric)).error.message, MIXED);
  await server.call("edit_metric", { ...metric, sql: `${metric.sql} WHERE currency = 'USD'` });
  assert.equal((await server.call("metric", { name: "paid" })).value, 150);

  await server.call("set_table_options", { table: "pay", options: { add_across: ["currency"] } });
  await expectCases(await COPIES.scratch(server, "free", "SELECT * FROM pay"), [[TOTAL, [181.3]]]);
});

test("a pitfall follows the writes in a sandbox", async (t) => {
  const server = await serve(t, FILES);
  const ask = await COPIES.sandbox(server, "box", "SELECT * FROM pay");
  const after = async (sql: string, ...cases: Case[]) => {
    await server.call("query_sandbox", { sandbox_id: "box", sql });
    await expectCases(ask, cases);
  };
  await expectCases(ask, [["CREATE TABLE u AS SELECT sum(amount) AS s FROM t", MIXED]]);
  await after("CREATE TABLE u AS SELECT amount AS a FROM t", ["SELECT sum(a) FROM u", MIXED]);
  await after("RENAME TABLE u TO w");
  await after("ALTER TABLE w RENAME COLUMN a TO b", ["SELECT sum(b) FROM w", MIXED]);
  await after("CREATE OR REPLACE TABLE w (c String, b Float64)", ["SELECT sum(b) FROM w", [null]]);
  await after(
    "INSERT INTO w SELECT currency, amount FROM t",
    ["SELECT sum(b) FROM w", MIXED],
    ["SELECT sum(b) FROM w WHERE c = 'USD'", [150]],
  );
  await after("ALTER TABLE w ADD COLUMN d Float64 DEFAULT b * 2", ["SELECT sum(d) FROM w", MIXED]);
  await after("ALTER TABLE w DROP COLUMN c", ["SELECT sum(b) FROM w", /no longer have the column/]);
  await after("CREATE VIEW v AS SELECT currency, amount AS a FROM t", [
    "SELECT sum(a) FROM v",
    MIXED,
  ]);
  await after("UPDATE t SET amount = amount * 2 WHERE currency = 'USD'", [TOTAL, MIXED]);
  await after("UPDATE t SET amount = amount * fx_rate", [
    "SELECT round(sum(amount)) FROM t",
    [363],
  ]);
});

for (const [name, start] of [
  ["ClickHouse", clickHouseShop],
  ["PostgreSQL", postgresShop],
] as const) {
  const shop = await start();
  test(`a copy that is kept in ${name} is checked`, async (t) => {
    const env = { ASSAY_URL: shop.url(), ASSAY_SCRATCH_URL: shop.url() };
    const server = await serve(t, FILES, env);
    await expectCases(await COPIES.scratch(server, "pay", "SELECT * FROM pay"), [
      ...WHOLE,
      [`SELECT SUM(${name === "PostgreSQL" ? "AMOUNT" : "amount"}) FROM t GROUP BY month`, MIXED],
    ]);
    const dollars = "SELECT * FROM pay WHERE country = 'US'";
    await expectCases(await COPIES.scratch(server, "usd", dollars), [[TOTAL, [150]]]);
    await server.call("edit_cube", { name: "bare", sql: "SELECT amount FROM scratch.pay" });
    await expectCases(onTable(server, "cubes.bare"), [[TOTAL, MIXED]]);
  });
}
