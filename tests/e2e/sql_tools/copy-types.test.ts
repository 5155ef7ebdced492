// Values that Parquet or ClickHouse has no plain type for, in cubes and scratch tables.
import assert from "node:assert/strict";
import { test } from "node:test";
import { serveModels } from "../support/metrics.ts";
import { serve } from "../support/sandbox.ts";
import { bothShops } from "../support/warehouses.ts";

const [clickHouse, postgres] = await bothShops();
await postgres.sql(`CREATE TABLE shop.terms (id int, born date, until date, ends timestamp, instant timestamptz, open date);
  INSERT INTO shop.terms VALUES
    (1, '1888-02-29', '9999-12-31', '9999-12-31 23:59:59', '9999-12-31 00:00Z', 'infinity'),
    (2, '1990-05-06', '2299-12-31', '0001-01-01 00:00', '1888-02-29 12:00Z', '2020-01-01'),
    (3, NULL, '2020-01-31', NULL, '2020-01-31 12:00Z', NULL)`);
const onPostgres = {
  ASSAY_DATA: undefined,
  ASSAY_URL: `${postgres.url()}?options=-cTimeZone%3DAmerica/Lima`,
};

test("wide integers and quotients stay numbers", async (t) => {
  const server = await serve(t, {
    "ledger.csv": "id,amt\n1,5000000000000000000\n2,5000000000000000000\n3,-7\n",
  });
  const sql =
    "SELECT id, amt, sum(toInt64(amt)) OVER (ORDER BY id) AS run, toDecimal64(id * 10, 2) / 2 AS half, toDecimal128(id * 10, 2) / 2 AS wide FROM ledger";
  await server.call("edit_cube", { name: "runs", sql });
  await server.call("create_scratch_table", { name: "runs", sql });
  for (const table of ["cubes.runs", "scratch.runs"]) {
    const { rows, warnings } = await server.query(
      `SELECT max(run), sum(run), sum(amt), max(half), sum(half), max(wide), sum(wide) FROM ${table}`,
    );
    assert.deepEqual(rows, [
      [
        "10000000000000000000",
        "24999999999999999993",
        "9999999999999999993",
        "15",
        "30",
        "15",
        "30",
      ],
    ]);
    assert.doesNotMatch(String(warnings), /text/);
    assert.deepEqual(
      await server.rows(`SELECT id FROM ${table} WHERE run > 6000000000000000000 ORDER BY run`),
      [[3], [2]],
    );
  }
});

test("the largest integers, enums, addresses and lists keep their order", async (t) => {
  const server = await serve(t, {}, { ASSAY_URL: clickHouse.url() });
  const sql = `SELECT number AS id, if(id = 0, toUInt256(9), bitNot(toUInt256(0))) AS huge, CAST(id, 'Enum8(''low'' = 0, ''high'' = 1)') AS level,
    toIPv4(concat('10.0.0.', toString(9 + id))) AS ip, [toInt128(9 + id)] AS list, if(id = 0, NULL, toInt128(1)) AS gap FROM numbers(2)`;
  await server.call("edit_cube", { name: "kinds", sql });
  const ask = (table: string) =>
    server.rows(`SELECT max(huge), max(level), max(ip), max(list), count(gap) FROM ${table}`);
  assert.deepEqual(await ask("cubes.kinds"), await ask(`(${sql})`));
});

test("a cube of PostgreSQL computes with any year of four digits", async (t) => {
  const server = await serve(t, {}, onPostgres);
  await server.call("edit_cube", { name: "terms", sql: "SELECT * FROM terms" });
  await server.call("edit_cube", { name: "again", sql: "SELECT * FROM cubes.terms" });
  const same = async (list: string, cube = "terms") =>
    assert.deepEqual(
      await server.rows(`SELECT ${list} FROM cubes.${cube} ORDER BY id`),
      await server.rows(`SELECT ${list} FROM shop.terms ORDER BY id`),
    );
  for (const list of [
    "*",
    "until > now(), ends > now(), instant > now(), until > current_date",
    "until - born, until - 1, until = '9999-12-31', born < '1890-01-01', until IN ('9999-12-31', '2020-01-31')",
    "date_trunc('year', until)::date, date_trunc('month', born), date_trunc('day', ends)",
    "extract(year FROM until), extract(doy FROM until), extract(dow FROM born), extract(year FROM age(until, born))",
    "ends::date, instant::date, until::text, to_char(born, 'YYYY-MM'), max(until) OVER (), open > '2021-01-01'",
  ])
    await t.test(list, () => same(list));
  await same("until - born", "again");
  for (const beyond of [
    "until + 1",
    "extract(year FROM until + 1)",
    "(until + 1)::text",
    "until + interval '1 month'",
    "ends + interval '1 hour'",
    "(ends + interval '1 hour')::date",
    "extract(year FROM ends::timestamptz AT TIME ZONE 'UTC')",
    "(until + 1)::timestamp",
  ]) {
    await t.test(`${beyond} is right or refused`, async () => {
      const { error } = await server.attempt("execute_query", {
        sql: `SELECT ${beyond} FROM cubes.terms`,
      });
      if (error) assert.match(error.message, /out of range|year 9999/);
      else await same(beyond);
    });
  }
  for (const value of ["open > now()", "open - born", "date_trunc('year', open)", "open::date"])
    assert.match(
      (await server.failure("execute_query", { sql: `SELECT ${value} FROM cubes.terms` })).hint,
      /infinity.*NULLIF/,
      value,
    );
});

test("a statement that PostgreSQL rejects is told why, and never changes meaning unasked", async (t) => {
  const server = await serve(t, {}, onPostgres);
  await server.call("edit_cube", { name: "terms", sql: "SELECT * FROM terms" });
  const told = async (sql: string) => (await server.query(sql)).warnings.join();
  assert.match(
    await told("SELECT count(*) AS n FROM cubes.terms HAVING n > 2"),
    /ClickHouse's meaning throughout, since PostgreSQL takes the alias n only/,
  );
  assert.match(
    await told("SELECT countIf(id = 1) FROM cubes.terms"),
    /since PostgreSQL has no function countIf/,
  );
  assert.match(
    await told("SELECT id FROM cubes.terms LIMIT 1 BY id"),
    /since PostgreSQL cannot parse it .*BY/,
  );
  for (const [value, construct] of [
    ["log(100)", /log\(\)/],
    ["2.5::int", /a cast/],
    ["1 NOT IN (2, NULL)", /NOT IN/],
  ] as const) {
    const { message } = await server.failure("execute_query", {
      sql: `SELECT ${value}, count(*) AS n FROM cubes.terms HAVING n > 2`,
    });
    assert.match(message, /alias n/);
    assert.match(message, construct);
  }
  assert.match(
    await told("SELECT id / 2 FROM cubes.terms"),
    /except that \/ of integers keeps its fraction/,
  );
  assert.doesNotMatch(await told("SELECT (id / 2)::int, id / 2.0 FROM cubes.terms"), /fraction/);
});

test("a metric cuts the last day of 2299 to its year, and names the years that a filter takes", async (t) => {
  const model = `cubes:
  - name: days
    sql: SELECT toDate32('2299-12-31') AS day
    dimensions: [{ name: day, sql: day, type: time }]
    measures: [{ name: count, type: count }]
`;
  const server = await serveModels(t, { "m.yml": model }, { ASSAY_URL: clickHouse.url() });
  const query = {
    measures: ["days.count"],
    timeDimensions: [{ dimension: "days.day", granularity: "year" }],
  };
  assert.deepEqual((await server.call("run_query", { query })).rows, [["2299-01-01T00:00:00", 1]]);
  const filters = [
    { member: "days.day", operator: "inDateRange", values: ["1900-01-01", "9999-12-31"] },
  ];
  assert.match(
    (await server.failure("run_query", { query: { ...query, filters } })).message,
    /9999-12-31 .* years go from 1900 to 2298/,
  );
});

test("a checked expression around arrayJoin, as generate_series has, gives each row once", async (t) => {
  const server = await serve(t, { "a.csv": "n\n3\n" });
  assert.deepEqual(await server.rows("SELECT toInt8(arrayJoin([n * n, n + 1])) FROM a"), [
    [9],
    [4],
  ]);
});

test("a column that a scratch table holds as text is used only where text gives the same answer", async (t) => {
  await postgres.sql("CREATE TYPE shop.level AS ENUM ('low', 'high')");
  const server = await serve(t, {}, { ...onPostgres, ASSAY_URL_CH: clickHouse.url() });
  await server.call("create_scratch_table", {
    name: "kinds",
    sql: `SELECT * FROM (VALUES (1, interval '9 days', '9'::jsonb, 'low'::level, date '9999-12-31', 2.00::numeric(9, 2), ARRAY[9]),
      (2, interval '10 days', '10', 'high', '1888-02-29', 1, ARRAY[10])) AS v(id, wait, doc, level, until, price, list)`,
  });
  await server.call("create_scratch_table", {
    name: "mixed",
    source: "ch",
    sql: "SELECT CAST(toInt64(9 + number), 'Variant(Int64, String)') AS either FROM numbers(2)",
  });
  const source = "local";
  await server.call("create_scratch_table", {
    name: "again",
    source,
    sql: "SELECT wait AS pause FROM scratch.kinds",
  });
  for (const sql of [
    "SELECT max(wait) FROM scratch.kinds",
    "SELECT id FROM scratch.kinds WHERE wait = '9 days'",
    "SELECT id FROM scratch.kinds AS k WHERE k.doc > '9'",
    "SELECT length(list) FROM scratch.kinds",
    "SELECT id FROM scratch.kinds ORDER BY level",
    "SELECT id FROM scratch.kinds ORDER BY toNullable(level)",
    "SELECT id, level FROM scratch.kinds ORDER BY 2",
    "SELECT * FROM scratch.kinds ORDER BY ALL",
    "SELECT * APPLY max FROM scratch.kinds",
    "SELECT DISTINCT wait FROM scratch.kinds",
    "SELECT rank() OVER (ORDER BY wait) FROM scratch.kinds",
    "SELECT max(w) FROM (SELECT wait AS w FROM scratch.kinds)",
    "WITH k AS (SELECT * FROM scratch.kinds) SELECT min(doc) FROM k",
    "SELECT max(w) FROM (SELECT '' AS w UNION ALL SELECT wait FROM scratch.kinds)",
    "SELECT (SELECT any(wait) FROM scratch.kinds) > 'P10D'",
    "SELECT id FROM scratch.kinds WHERE until > '2020-1-5'",
    "SELECT max(either) FROM scratch.mixed",
    "SELECT max(pause) FROM scratch.again",
  ])
    assert.match(
      (await server.failure("execute_query", { sql, source })).message,
      /text in the copy/,
      sql,
    );
  for (const [sql, rows] of [
    [
      "SELECT wait, doc FROM (SELECT * FROM scratch.kinds) ORDER BY id",
      [
        ["P9D", "9"],
        ["P10D", "10"],
      ],
    ],
    [
      "SELECT count(*), count(wait), max(toInt64(doc)) FROM scratch.kinds WHERE list IS NOT NULL",
      [[2, 2, 10]],
    ],
    [
      "SELECT level, count() FROM scratch.kinds WHERE level IN ('low') GROUP BY level",
      [["low", 1]],
    ],
    ["SELECT min(until), countIf(until = '9999-12-31') FROM scratch.kinds", [["1888-02-29", 1]]],
    ["SELECT toInt64(either) AS either FROM scratch.mixed ORDER BY either", [[9], [10]]],
    ["SELECT price / 3 FROM scratch.kinds WHERE id = 1", [["0.666666666666666666"]]],
  ] as const) {
    const reply = await server.query(sql, { source });
    assert.deepEqual(reply.rows, rows, sql);
    assert.doesNotMatch(String(reply.warnings), /quotient/);
  }
});
