// What the texts of a column become, and how amounts add up.
import assert from "node:assert/strict";
import { test } from "node:test";
import { range } from "../support/data.ts";
import { serve } from "../support/sandbox.ts";

const csv = (header: string, rows: string[]) => [header, ...rows, ""].join("\n");
const repeated = (count: number, row: string) => range(count).map(() => row);

test("amounts are numbers with a unit", async (t) => {
  const server = await serve(t, {
    "bank.csv": csv("usd;eur;share;plain", [
      "$1,500.00;-75,50 €;45%;7.50-",
      "($900.25);1.234,00\u00A0€;21.5%;'-20.25",
      "$ -;12,- €;0;900.00",
    ]),
    "mixed.csv": csv("item,amount", ["a,$5.00", "b,€7.00"]),
  });
  const sums = await server.query("SELECT sum(usd), sum(eur), sum(share), sum(plain) FROM bank");
  assert.deepEqual([sums.rows, sums.warnings], [[[599.75, 1170.5, 66.5, 872.25]], []]);
  const { columns } = await server.call("describe_table", { table: "bank" });
  assert.deepEqual(
    columns.map((column: any) => column.unit || ""),
    ["$", "€", "%", ""],
  );

  const error = await server.failure("execute_query", { sql: "SELECT sum(amount) FROM mixed" });
  assert.match(error.message + error.hint, /mixes currencies.*'\$5.00' \(line 2\).*'€7.00'/);
});

test("the call that a message names settles what is ambiguous", async (t) => {
  const server = await serve(t, {
    "marks.csv": csv("k,v", ["a,15.000", "b,500"]),
    "days.csv": csv("k,v", ["a,03/04/25", "b,05/06/25"]),
    "codes.csv": csv("k,v", ["a,2.1", "b,2.10"]),
    "gaps.csv": csv("k,v", ["a,1", "b,2", "c,unknown"]),
    "zones.csv": csv("k,v", ["a,2025-07-01 12:00:00Z", "b,2025-07-01 12:00:00"]),
  });
  const expected = {
    marks: [15000, 500],
    days: ["2025-04-03", "2025-06-05"],
    codes: ["2.1", "2.10"],
    gaps: [1, 2, null],
    zones: ["2025-07-01T14:00:00+02:00", "2025-07-01T12:00:00+02:00"],
  };
  for (const [table, values] of Object.entries(expected)) {
    const sql = `SELECT v FROM ${table} ORDER BY k`;
    const [warning] = (await server.query(sql)).warnings;
    const call = /set_table_options\((.*?\}\})\)/.exec(warning);
    assert.ok(call, `${table}: ${warning}`);
    await server.call("set_table_options", JSON.parse(call[1]));
    const { rows, warnings } = await server.query(sql);
    assert.deepEqual([rows.flat(), warnings], [values, []], table);
  }
});

test("types are honoured, and a value that does not fit is named", async (t) => {
  const server = await serve(t, {
    "t.csv": csv("zip,day,paid,price", ["00501,20250131,yes,0.10", "10115,20250201,no,0.25"]),
  });
  const types = { zip: "integer", day: "date", paid: "Bool", price: "Decimal(18, 2)" };
  await server.call("set_table_options", { table: "t", options: { types } });
  assert.deepEqual(await server.rows("SELECT * FROM t LIMIT 1"), [
    [501, "2025-01-31", true, "0.1"],
  ]);
  const error = await server.failure("set_table_options", {
    table: "t",
    options: { types: { price: "Decimal(18, 1)" } },
  });
  assert.match(error.message, /'0.25' \(line 3\) does not fit/);
});

test("dates and times are those that were written", async (t) => {
  const server = await serve(t, {
    "terms.csv": csv("id,since,until,seen", [
      "1,12/30/24,2025-03-01,2025-01-31 22:30:00 -0500",
      "2,3/14/25,9999-12-31,2025-07-31 23:30:00 -0400",
      "3,1/2/99,0001-01-01,NULL",
      "4,,2999-12-31,",
    ]),
  });
  assert.deepEqual(await server.rows("SELECT since, until, seen, toMonth(seen) FROM terms"), [
    ["2024-12-30", "2025-03-01", "2025-01-31T22:30:00-05:00", 1],
    ["2025-03-14", "9999-12-31", "2025-07-31T23:30:00-04:00", 7],
    ["1999-01-02", "0001-01-01", null, null],
    [null, "2999-12-31", null, null],
  ]);
  for (const [condition, ids] of [
    ["until = '9999-12-31'", [2]],
    ["until > toDate('2026-01-01')", [2, 4]],
    ["'9999-12-31' > until", [1, 3, 4]],
    ["until BETWEEN '2026-01-01' AND '9999-12-31'", [2, 4]],
    ["until < '1900-01-01'", [3]],
    ["until IN ('0001-01-01', '9999-12-31')", [2, 3]],
    ["toYear(until) = 9999", [2]],
  ] as const) {
    const rows = await server.rows(`SELECT id FROM terms WHERE ${condition} ORDER BY id`);
    assert.deepEqual(rows.flat(), ids, condition);
  }
});

test("sums of amounts are right to the last digit", async (t) => {
  const server = await serve(t, {
    "big.csv": csv("g,qty,amount", repeated(100_000, "a,3,1234567.89")),
    "small.csv": csv("id,amount,fee", ["1,0.10,0.001", "2,0.20,0.002", "3,-0.30,inf"]),
    "long.csv": csv("id,amount", [...repeated(1001, "1,9999999999999.99"), "2,0.10", "2,0.20"]),
  });
  const cases: [string, unknown[]][] = [
    ["SELECT sum(amount), sumIf(amount, qty = 3) FROM big", [123456789000, 123456789000]],
    [
      "SELECT SUM(amount * qty), sum(amount * 1.1) FROM big GROUP BY g",
      [370370367000, 135802467900],
    ],
    ["SELECT round(sum(amount / 3), 2) FROM big", [41152263000]],
    ["SELECT sum(amount) FROM small", [0]],
    ["SELECT sum(amount) FILTER (WHERE id < 3), sum(DISTINCT amount) FROM small", [0.3, 0]],
    ["SELECT sum(amount) OVER (ORDER BY id) FROM small ORDER BY id", [0.1, 0.3, 0]],
    ["SELECT sum(CASE WHEN id < 3 THEN amount ELSE 0 END) FROM small", [0.3]],
    ["SELECT sumIf(amount, id < 3) - (SELECT max(amount) FROM small) FROM small", [0.1]],
    ["SELECT count() FROM small WHERE amount + 0.1 = 0.3", [1]],
    [
      "WITH c AS (SELECT id, sum(amount) s FROM small GROUP BY id) SELECT sum(abs(s)) FROM c",
      [0.6],
    ],
    ["SELECT sum(b.amount) FROM small a JOIN small b ON a.id = b.id + 1", [0.3]],
    // Values with more digits than the column's keep them.
    ["SELECT sum(v) FROM (SELECT amount v FROM small UNION ALL SELECT 0.0005)", [0.0005]],
    ["SELECT sum(amount) FROM (SELECT amount / 8 AS amount FROM small WHERE id = 1)", [0.0125]],
    ["SELECT sum(s.amount) FROM small JOIN (SELECT 1 id, 1 / 8 amount) s USING id", [0.125]],
    [
      "SELECT COLUMNS('id|amount|fee') APPLY (x -> sum(x)) FROM small WHERE id = 1",
      [1, 0.1, 0.001],
    ],
    ["SELECT sum(fee), sum(amount / 0) FROM small WHERE id = 3", ["Infinity", "-Infinity"]],
    ["SELECT amount * 2, amount * 2 + 1 FROM small WHERE id = 1 GROUP BY amount * 2", [0.2, 1.2]],
    // A sum is a float for as long as a float holds it.
    ["SELECT sum(amount) FROM long WHERE id = 2", [0.3]],
    ["SELECT sum(amount) FROM long", ["10009999999999990.29"]],
    ["SELECT round(corr(amount, amount * 2), 6) FROM long", [1]],
  ];
  for (const [sql, values] of cases) assert.deepEqual((await server.rows(sql)).flat(), values, sql);
});

test("every function that takes a float takes an amount", async (t) => {
  // These values are exact in binary, so that floats and amounts must give equal results.
  const server = await serve(t, { "t.csv": csv("v", ["0.25", "1.5", "2.75"]) });
  const FLOATS = "(SELECT toNullable(arrayJoin([0.25, 1.5, 2.75])) AS v)";
  const outcome = async (select: string, from: string) => {
    const sql = select.replaceAll("@", from);
    const { error, types, rows } = await server.attempt("execute_query", { sql });
    return error ? undefined : { types, rows };
  };
  const isAlike = async (select: string) => {
    const expected = await outcome(select, FLOATS);
    if (expected) assert.deepEqual(await outcome(select, "t"), expected, select);
    return expected !== undefined;
  };

  const functions = await server.rows(
    `SELECT name, is_aggregate FROM system.functions
     WHERE alias_to = '' AND arguments ILIKE '%float%' AND NOT match(name, '(?i)rand|sleep|sample')`,
    { max_rows: 1000 },
  );
  let taken = 0;
  for (const [name, isAggregate] of functions) {
    // A product and a sum of amounts are what assay rewrites. The sum is no half, which round()
    // takes away from zero for an amount, and to the even digit for a float.
    const x = isAggregate ? "v * 2" : "sum(v + 0.25)";
    const isTaken =
      (await isAlike(`SELECT ${name}(${x}) AS r FROM @`)) ||
      (await isAlike(`SELECT ${name}(${x}, ${x}) AS r FROM @`));
    if (isTaken) taken += 1;
  }
  assert.ok(taken > 100, `Only ${taken} functions were tried.`);

  for (const select of [
    "SELECT if(v > 1, v, 0.5), coalesce(v, 0.5), greatest(v, 0.5), [v, 0.5], v / 0 FROM @",
    "SELECT quantile(0.5)(v), stddevPop(v), corr(v, v * 2), pow(sum(v), 2), log(max(v)) FROM @",
    "SELECT * FROM (SELECT v + 1 AS w FROM @ UNION ALL SELECT 0.5) ORDER BY w",
    "SELECT count() FROM @ AS a JOIN (SELECT 3.0 AS w) AS b ON a.v * 2 = b.w",
    "SELECT avg(v) OVER w, sum(v + 1) OVER w, lag(v) OVER w FROM @ WINDOW w AS (ORDER BY v)",
  ]) {
    assert.ok(await isAlike(select), select);
  }
});

test("a column that names several currencies is told of, and one currency is not", async (t) => {
  const euros = repeated(200_000, "1.50,eur");
  const server = await serve(t, {
    "one.csv": csv("amount,Currency", [...euros, "2,EUR", "3,€", "4,", "5,NULL"]),
    "two.csv": csv("amount,Currency", [...euros, "2,usd"]),
  });
  assert.deepEqual((await server.query("SELECT sum(amount) FROM one")).warnings, []);
  const { warnings } = await server.query("SELECT max(amount) FROM two");
  assert.match(warnings.join(), /several currencies.*'eur' \(line 2\) and 'usd' \(line 200002\)/);
});

test("a sandbox keeps amounts right to their last digit, through its writes and views", async (t) => {
  const server = await serve(t, { "pay.csv": csv("k,amount", ["a,0.10", "b,0.20", "c,1100.35"]) });
  const sandbox_id = "box";
  await server.call("create_simulation_sandbox", { sandbox_id, source_query: "SELECT * FROM pay" });
  const run = (sql: string) => server.call("query_sandbox", { sandbox_id, sql });
  const row = async (sql: string) => (await run(sql)).rows[0];
  const small = (table: string) => row(`SELECT sum(amount) FROM ${table} WHERE k < 'c'`);
  assert.deepEqual(await small("data"), [0.3]);

  await run("CREATE VIEW total AS SELECT sum(amount) AS s FROM data WHERE k < 'c'");
  await run("CREATE VIEW plain AS SELECT k, amount FROM data");
  await run("CREATE VIEW above AS SELECT k, amount * 3 AS amount FROM plain");
  await run("CREATE TABLE copied AS SELECT * FROM data");
  await run("RENAME TABLE copied TO moved");
  assert.deepEqual(await row("SELECT s FROM total"), [0.3]);
  assert.deepEqual(await small("plain"), [0.3]);
  assert.deepEqual(await small("above"), [0.9]);
  assert.deepEqual(await small("moved"), [0.3]);

  // Each write adds digits, which no sum may round off.
  await run("UPDATE data SET amount = amount * 1.1");
  assert.deepEqual(await row("SELECT groupArray(amount) FROM data"), [[0.11, 0.22, 1210.385]]);
  await run("INSERT INTO data VALUES ('b', 0.00007)");
  assert.deepEqual(await row("SELECT s FROM total"), [0.33007]);
  assert.deepEqual(await small("above"), [0.99021]);
  await run("UPDATE data SET amount = amount / 3 WHERE k = 'a'");
  assert.ok(Math.abs((await small("plain"))[0] - (0.11 / 3 + 0.22007)) < 1e-15);
});

test("NULLs and conditions fall on the right rows in every kind of sum of amounts", async (t) => {
  const cents = range(3000).map((i) => (i % 7 === 0 || i % 11 === 3 ? null : (i * 7919) % 100_003));
  const rows = cents.map(
    (each, i) => `${i},${Math.floor(i / 500)},${each === null ? "" : (each / 100).toFixed(2)}`,
  );
  const server = await serve(t, { "pay.csv": csv("i,k,amount", rows) });
  const total = (from: number, to: number, counts: (row: number) => boolean = () => true) => {
    const some = cents.filter((each, i) => each !== null && i >= from && i <= to && counts(i));
    return some.length === 0
      ? null
      : some.reduce<number>((sum, each) => sum + (each ?? 0), 0) / 100;
  };
  const group = (i: number) => Math.floor(i / 500) * 500;
  for (const [sum, expected] of [
    ["sum(amount) OVER (ORDER BY i)", (i: number) => total(0, i)],
    ["sum(amount) OVER (ORDER BY i ROWS 2 PRECEDING)", (i: number) => total(i - 2, i)],
    ["sum(amount) OVER (PARTITION BY k)", (i: number) => total(group(i), group(i) + 499)],
    [
      "sumIf(amount, i % 2 = 1) OVER (PARTITION BY k)",
      (i: number) => total(group(i), group(i) + 499, (j) => j % 2 === 1),
    ],
    ["round(sum(amount / 1) OVER (ORDER BY i), 2)", (i: number) => total(0, i)],
  ] as const) {
    const found = await server.query(
      `SELECT * FROM (SELECT i, ${sum} FROM pay) WHERE i % 31 = 0 ORDER BY i`,
    );
    assert.deepEqual(
      found.rows,
      range(97).map((n) => [n * 31, expected(n * 31)]),
      sum,
    );
  }
  const grouped = await server.query(
    "SELECT sum(amount), sumIf(amount, i % 2 = 1) FROM (SELECT * FROM pay ORDER BY k) GROUP BY k ORDER BY k",
  );
  assert.deepEqual(
    grouped.rows,
    range(6).map((k) => [
      total(k * 500, k * 500 + 499),
      total(k * 500, k * 500 + 499, (j) => j % 2 === 1),
    ]),
  );
});
