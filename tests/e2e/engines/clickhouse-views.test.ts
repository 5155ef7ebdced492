// Exact values from what a ClickHouse server defines: views, ALIAS columns and SQL functions.
import assert from "node:assert/strict";
import { test } from "node:test";
import { range } from "../support/data.ts";
import { serve } from "../support/sandbox.ts";
import { clickHouseShop } from "../support/warehouses.ts";

const grants = ["GRANT SELECT ON shop.*"];
const clickHouse = await clickHouseShop({
  users: {
    unlocked: { grants },
    filtered: { settings: { readonly: 1 }, grants, filters: { "shop.doubled": "id = 1" } },
    tables_only: {
      settings: { readonly: 1 },
      grants: ["GRANT SHOW ON shop.*", "GRANT SELECT ON shop.big", "GRANT SELECT ON shop.orders"],
    },
  },
});
const as = (t: any, user: string) => serve(t, {}, { ASSAY_URL: clickHouse.url(user) });
const DEPTH = 34;
const OWN_RIGHTS = "DEFINER = admin SQL SECURITY DEFINER";

for (const statement of [
  ...["shop", "vault"].flatMap((database) => [
    `CREATE TABLE ${database}.orders (id Int32, amount Int32) ENGINE = ReplacingMergeTree ORDER BY id`,
    `SYSTEM STOP MERGES ${database}.orders`,
    `INSERT INTO ${database}.orders VALUES (1, 100)`,
    `INSERT INTO ${database}.orders VALUES (1, 30)`,
  ]),
  "CREATE VIEW shop.tuned AS SELECT amount FROM shop.orders SETTINGS max_threads = 1",
  "CREATE VIEW shop.level0 AS SELECT amount FROM shop.orders",
  ...range(DEPTH).map((n) => `CREATE VIEW shop.level${n + 1} AS SELECT * FROM shop.level${n}`),
  "CREATE VIEW shop.by_id AS SELECT amount FROM shop.orders WHERE id = {id:Int32}",
  "CREATE VIEW shop.called AS SELECT amount FROM shop.by_id(id = 1)",
  "CREATE TABLE shop.merged_views (amount Int32) ENGINE = Merge('shop', '^level0$')",
  "CREATE VIEW shop.merged AS SELECT amount FROM merge('shop', '^orders$')",
  `CREATE VIEW shop.hidden ${OWN_RIGHTS} AS SELECT amount FROM vault.orders`,
  `CREATE VIEW shop.hidden_final ${OWN_RIGHTS} AS SELECT amount FROM vault.orders FINAL`,
  `CREATE VIEW shop.hidden_setting ${OWN_RIGHTS} AS SELECT amount FROM vault.orders SETTINGS final = 1`,
  `CREATE VIEW shop.hidden_plain ${OWN_RIGHTS} AS SELECT id * 30 AS amount FROM vault.secrets`,
  "CREATE VIEW shop.plain_by_id AS SELECT id AS amount FROM shop.t WHERE id = {id:Int32}",
  "CREATE VIEW shop.plain_called AS SELECT amount FROM shop.plain_by_id(id = 30)",

  "CREATE TABLE shop.big (x Int64, twice Int64 ALIAS x * 2, half Int64 ALIAS intDiv(x, 2)) ENGINE = MergeTree ORDER BY x",
  "INSERT INTO shop.big VALUES (5000000000000000000), (5000000000000000000)",
  "CREATE VIEW shop.totals AS SELECT sum(x), sum(x) + 1 AS next FROM shop.big",
  "CREATE VIEW shop.outer_totals AS SELECT * FROM shop.totals",
  "CREATE VIEW shop.narrowed (id Int8) AS SELECT id FROM shop.t WHERE id = 300",
  "CREATE VIEW shop.doubled AS SELECT id, id * 2 AS twice FROM shop.t",
  "CREATE VIEW shop.zeros AS SELECT min(a.id) + 1 AS least, countIf(b.name = '') AS unmatched FROM shop.t AS a LEFT JOIN shop.t AS b ON b.id = -a.id WHERE a.id < 3 " +
    "UNION ALL SELECT min(id) + 1, count() FROM shop.t WHERE id < 0",
  "CREATE VIEW shop.unreal AS SELECT count() AS n FROM shop.t WHERE toDate(id) < '2025-02-30'",
  "CREATE FUNCTION times AS (a, b) -> a * b",
  "CREATE FUNCTION tripled AS (b) -> times(b, 3)",
])
  await clickHouse.sql(statement);

const total = (from: string) => `SELECT sum(amount) FROM ${from}`;
const NOT_REPLACEABLE = ["hidden", "merged_views"];

test("a view is read as FINAL whatever its settings and depth, even by a locked account", async (t) => {
  const server = await as(t, "narrow");
  for (const from of ["tuned", `level${DEPTH}`, "level0 FINAL", "merged", "called"]) {
    const { rows, warnings } = await server.query(total(from));
    assert.deepEqual(rows, [[30]], from);
    assert.match(warnings.join(), /was read as FINAL/, from);
  }
});

test("a view that cannot be replaced by its SELECT is read with the setting final", async (t) => {
  const server = await as(t, "unlocked");
  for (const from of NOT_REPLACEABLE) {
    const { rows, warnings } = await server.query(total(from));
    assert.deepEqual(rows, [[30]], from);
    assert.match(warnings.join(), /was read as FINAL/, from);
  }
});

test("an account that cannot set final is refused such a view, unless it needs no FINAL", async (t) => {
  const server = await as(t, "narrow");
  for (const from of NOT_REPLACEABLE) {
    const error = await server.failure("execute_query", { sql: total(from) });
    assert.match(error.message, new RegExp(`^shop.${from} may count rows that have been replaced`));
    assert.match(error.hint, /final: false/);
    assert.deepEqual(await server.rows(total(from), { final: false }), [[130]], from);
  }
  for (const from of ["hidden_final", "hidden_setting", "hidden_plain", "plain_called"]) {
    const { rows, warnings } = await server.query(total(from));
    assert.deepEqual([rows, warnings], [[[30]], []], from);
  }
});

test("arithmetic in a view, an ALIAS column or a SQL function does not wrap", async (t) => {
  const server = await as(t, "narrow");
  for (const view of ["totals", "outer_totals"]) {
    const { columns, rows } = await server.query(`SELECT * FROM ${view}`);
    assert.deepEqual(columns, ["sum(x)", "next"]);
    assert.deepEqual(rows, [["10000000000000000000", "10000000000000000001"]]);
  }
  const functions = await server.query("SELECT tripled(x) FROM big LIMIT 1");
  assert.deepEqual(functions.rows, [["15000000000000000000"]]);
  assert.deepEqual(await server.rows("SELECT max(b.half) FROM big AS b"), [
    ["2500000000000000000"],
  ]);
  assert.deepEqual(await server.rows("SELECT shop.totals.next FROM shop.totals"), [
    ["10000000000000000001"],
  ]);
  assert.deepEqual((await server.query("SELECT *, half FROM big")).columns, ["x", "half"]);
  // These columns have a declared type, which the right value does not fit.
  for (const sql of [
    "SELECT twice FROM big",
    "SELECT *, twice FROM big",
    "SELECT id FROM narrowed",
  ])
    assert.match((await server.failure("execute_query", { sql })).message, /overflow/, sql);
});

test("a view keeps the zeros that its author may rely on", async (t) => {
  const server = await as(t, "narrow");
  assert.deepEqual(await server.rows("SELECT * FROM zeros ORDER BY least"), [
    [1, 0],
    [2, 2],
  ]);
});

test("checking a view changes neither its row policy nor who may read it", async (t) => {
  const filtered = await as(t, "filtered");
  assert.deepEqual(await filtered.rows("SELECT sum(id) FROM doubled"), [[1]]);
  const unchecked = await filtered.failure("execute_query", { sql: "SELECT twice FROM doubled" });
  assert.match(unchecked.message, /cannot check/);
  const tablesOnly = await as(t, "tables_only");
  for (const view of ["totals", "level0"]) {
    const error = await tablesOnly.failure("execute_query", { sql: `SELECT * FROM ${view}` });
    assert.equal(error.code, "NOT_ALLOWED", view);
  }
});

test("a date that does not exist is refused inside a view too", async (t) => {
  const server = await as(t, "narrow");
  const error = await server.failure("execute_query", { sql: "SELECT n FROM unreal" });
  assert.match(error.message, /2025-02-30 is not a real date/);
});

test("min and max of times before 1970 stay right, however often they are asked for", async (t) => {
  await clickHouse.sql(
    "CREATE TABLE shop.people (team Int64, born DateTime64(3, 'UTC')) ENGINE = MergeTree ORDER BY team",
  );
  await clickHouse.sql("INSERT INTO shop.people VALUES (1, '1966-01-01'), (1, '1990-01-01')");
  const [first, last] = ["1966-01-01T00:00:00Z", "1990-01-01T00:00:00Z"];
  const list = "MIN(born), max(born), maxIf(born, team = 1), minIf(born, team = 2)";
  const own =
    "(SELECT toInt64(number < 9) AS team, toDateTime64(if(number > 0, '1990-01-01', '1966-01-01'), 3, 'UTC') AS born FROM numbers(2))";
  for (const [server, from] of [
    [await as(t, "narrow"), "people"],
    [await as(t, "unlocked"), "people"],
    [await serve(t, {}), own],
  ] as const) {
    // ClickHouse compiles an aggregate at its fourth use.
    for (const round of range(6)) {
      const { columns, rows } = await server.query(`SELECT ${list} FROM ${from} GROUP BY team`);
      assert.deepEqual(
        [columns[1], rows],
        ["max(born)", [[first, last, last, null]]],
        `round ${round}`,
      );
    }
  }
});
