// Casts that turn values into NULL say how many, and an error about a column says why it is text.
import assert from "node:assert/strict";
import { test } from "node:test";
import { range } from "../support/data.ts";
import { serve } from "../support/sandbox.ts";
import { clickHouseShop } from "../support/warehouses.ts";

/** 300 sales of 10, 92 refunds that are words, and 8 rows without an amount. */
const LEDGER = range(400).map((id) => ({
  id,
  kind: id < 300 ? "sale" : "refund",
  amount: id < 300 ? "10" : id < 392 ? "refunded" : null,
  day: id < 3 ? "soon" : "2025-01-31",
}));
const FILES = {
  "ledger.csv":
    "id,kind,amount,day\n" + LEDGER.map((row) => Object.values(row).join(",") + "\n").join(""),
};

/** A statement, its first cell, and the count that each of its casts gives. */
const CASES: [string, unknown, number[]][] = [
  ["SELECT sum(toFloat64(amount)) FROM ledger", 3000, [92]],
  ["SELECT sum(toFloat64(amount)) AS amount FROM ledger", 3000, [92]],
  ["SELECT sum(toInt64(amount)) FROM ledger WHERE id < 310", 3000, [10]],
  ["SELECT sum(toInt64(amount)) FROM ledger WHERE id < 320", 3000, [20]],
  ["SELECT sum(toDecimal64(amount, 2)) FROM ledger", "3000", [92]],
  ["SELECT sum(CAST(amount AS Nullable(Float64))) FROM ledger", 3000, [92]],
  ["SELECT sum(amount::Nullable(Int32)) FROM ledger", 3000, [92]],
  ["SELECT sum(toFloat64OrNull(amount)) FROM ledger", 3000, [92]],
  ["SELECT sum(toFloat64OrZero(amount)) FROM ledger", 3000, [92]],
  ["SELECT sum(toInt64OrDefault(amount)) FROM ledger", 3000, [92]],
  ["SELECT count(toInt8OrNull(toString(id))) FROM ledger", 128, [272]],
  ["SELECT count(accurateCastOrNull(id, 'UInt8')) FROM ledger", 256, [144]],
  ["SELECT count(toDate(day)), sum(toInt64(amount)) FROM ledger", 397, [3, 92]],
  ["SELECT count(toDate(day)) AS day, sum(toInt64(amount)) AS amount FROM ledger", 397, [3, 92]],
  ["SELECT countIf(toDate(day), id > 0), sum(toInt64(amount)) FROM ledger", 397, [2, 92]],
  ["SELECT toInt64(amount) AS v, toDate(day) FROM ledger WHERE v > 1 ORDER BY id", 10, [92, 3]],
  [
    "SELECT count(arrayMap(x -> toInt64OrNull(x), [amount, kind])), max(toDate(day)) FROM ledger",
    400,
    [492, 3],
  ],
  ["SELECT count(parseDateTimeBestEffortOrNull(day)) FROM ledger", 397, [3]],
  ["SELECT count() FROM ledger WHERE toFloat64(amount) > 1 AND toFloat64(amount) < 99", 300, [92]],
  ["SELECT toFloat64(amount) AS v, v * 2 AS w FROM ledger WHERE w > 1 ORDER BY id", 10, [92]],
  ["SELECT toDate(day) AS d, count() FROM ledger GROUP BY d ORDER BY d", "2025-01-31", [3]],
  ["SELECT toFloat64(max(amount)) FROM ledger GROUP BY kind ORDER BY kind", null, [1]],
  [
    "WITH a AS (SELECT * FROM ledger WHERE id < 305), b AS (SELECT toInt64(amount) AS v FROM a) SELECT sum(v) FROM b",
    3000,
    [5],
  ],
  ["SELECT count() FROM ledger AS a JOIN ledger AS b ON toInt64(a.amount) = b.id", 300, [92]],
  ["SELECT count(arrayMap(x -> toInt64OrNull(x), [amount, kind])) FROM ledger", 400, [492]],
  ["SELECT deltaSum(toFloat64(amount)) FROM ledger LIMIT 5", 0, [92]],
  ["WITH toFloat64(amount) AS v SELECT entropy(v) FROM ledger LIMIT 5", 0, [92]],
  // Values that the statement leaves out itself are not lost.
  ["SELECT sum(toFloat64(amount)) FROM ledger WHERE kind = 'sale'", 3000, []],
  ["SELECT sumIf(toFloat64(amount), kind = 'sale') FROM ledger", 3000, []],
  ["SELECT sum(if(amount = 'refunded', -1, toFloat64(amount))) FROM ledger", 2908, []],
  ["SELECT sum(CASE WHEN kind = 'sale' THEN toFloat64(amount) END) FROM ledger", 3000, []],
  ["SELECT toFloat64(amount) FROM ledger LIMIT 3", 10, []],
  ["SELECT sum(toFloat64(id)) FROM ledger", 79800, []],
];

function countsIn(warnings: string[]) {
  assert.doesNotMatch(warnings.join(), /could not count/);
  return warnings.flatMap((text) => /turned (\d+) value/.exec(text)?.slice(1) ?? []).map(Number);
}

const clickHouse = await clickHouseShop();
await clickHouse.sql(`CREATE TABLE shop.ledger (id Int64, kind String, amount Nullable(String), day Nullable(String))
                      ENGINE = MergeTree ORDER BY id`);
await clickHouse.sql(
  `INSERT INTO shop.ledger FORMAT JSONEachRow ${LEDGER.map((row) => JSON.stringify(row)).join("\n")}`,
);

for (const [place, env, args] of [
  ["in files", {}, {}],
  ["on a server", { ASSAY_URL: clickHouse.url("reader") }, { database: "shop" }],
] as const) {
  test(`a cast says how many values it could not read, ${place}`, async (t) => {
    const server = await serve(t, FILES, env);
    for (const [sql, first, counts] of CASES) {
      const { rows, warnings } = await server.query(sql, { ...args, max_rows: 400 });
      assert.deepEqual([sql, rows[0][0], countsIn(warnings)], [sql, first, counts]);
    }
  });
}

test("a count reads no table that its statement does not, and reads a view as a view", async (t) => {
  await clickHouse.sql(
    "CREATE TABLE shop.secrets ENGINE = Log AS SELECT arrayJoin(['a@hidden', 'b@hidden']) AS email",
  );
  await clickHouse.sql("CREATE VIEW shop.doubled AS SELECT id * 2 AS id, amount FROM shop.ledger");
  const server = await serve(t, {}, { ASSAY_URL: clickHouse.url("reader") });
  const warningsOf = async (sql: string) =>
    (await server.query(sql, { database: "shop" })).warnings;
  const shadow = "WITH secrets AS (SELECT materialize('x') AS email)";
  for (const select of [
    "SELECT toInt64OrNull(email) AS secrets FROM secrets",
    "SELECT toInt64OrNull(email) AS n, n + 1 AS secrets FROM secrets",
    "SELECT * FROM (SELECT toInt64OrNull(email) AS secrets FROM secrets)",
  ]) {
    assert.deepEqual(await warningsOf(`${shadow} ${select}`), [
      "toInt64OrNull(email) turned 1 value(s) that it cannot read into NULL, such as 'x'.",
    ]);
  }
  assert.deepEqual(
    countsIn(await warningsOf("SELECT sum(toInt64(amount)) FROM doubled WHERE id < 620")),
    [10],
  );
});

test("the count names the cast and a value, and stays with the receipt", async (t) => {
  const server = await serve(t, FILES);
  const { result_id } = await server.query(
    "SELECT sum(toFloat64(amount)) FROM ledger WHERE id < {last:Int64}",
    { params: { last: 301 } },
  );
  assert.equal(
    (await server.call("get_result", { result_id })).warnings.at(-1),
    "toFloat64(amount) turned 1 value(s) that it cannot read into NULL, such as 'refunded'.",
  );
});

test("a cast that cannot be counted says so", async (t) => {
  const server = await serve(t, FILES);
  const { warnings } = await server.query(`
    WITH RECURSIVE r AS (SELECT '1' AS s UNION ALL SELECT 'x' FROM r WHERE toInt64OrNull(s) = 1)
    SELECT count() FROM r`);
  assert.match(warnings.join(), /toInt64OrNull\(s\) gives NULL .* could not count/);
});

test("an error about a column that stayed text says why, and what settles it", async (t) => {
  const server = await serve(t, {
    ...FILES,
    "visits.csv": "day,n\n03/04/2024,1\n05/06/2024,2\n",
  });
  const failure = async (sql: string) => (await server.failure("execute_query", { sql })).message;
  assert.match(await failure("SELECT sum(amount) FROM ledger"), /Column amount .*'refunded'/);
  const month = await failure("SELECT toMonth(day) FROM visits");
  assert.ok(
    month.includes('set_table_options({"table":"visits","options":{"date_order":"dmy"}})'),
    month,
  );
  assert.doesNotMatch(await failure("SELECT lower(n) FROM visits"), /Column day/);
});
