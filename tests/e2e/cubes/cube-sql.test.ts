// SQL over cubes of PostgreSQL that ClickHouse reads, against the same SQL on the server itself.
import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { test, type TestContext } from "node:test";
import { randomQueries } from "./random_sql.ts";
import { seeded } from "../support/chain.ts";
import { CASES } from "../support/metrics.ts";
import { mark } from "../support/sales.ts";
import { serve } from "../support/sandbox.ts";
import type { Conversation } from "../support/server.ts";
import { postgresShop } from "../support/warehouses.ts";

const read = (name: string) => fs.readFileSync(path.join(CASES, "cube-sql", name), "utf8");
const postgres = await postgresShop({ timeZone: "Europe/Berlin", locales: ["en_US", "pl_PL"] });
await postgres.sql(read("schema.sql"));

async function open(t: TestContext, url = postgres.url(), tables = "fg") {
  const server = await serve(t, {}, { ASSAY_DATA: undefined, ASSAY_URL: url });
  for (const name of tables) await server.call("edit_cube", { name, sql: `SELECT * FROM ${name}` });
  return server;
}

/** Functions such as ln() are computed in doubles, and a sum of doubles depends on its order. */
function settled(actual: unknown, expected: unknown) {
  const isNear =
    typeof actual === typeof expected &&
    /\./.test(`${actual}${expected}`) &&
    Math.abs(Number(actual) - Number(expected)) <= 1e-12 * Math.abs(Number(expected));
  return isNear || actual === expected ? expected : actual;
}

/** `@f` is the table f, or its cube. Gives the cube's error, and nothing when the answers agree. */
async function compare(server: Conversation, sql: string, args = {}) {
  const expected = await server.query(sql.replaceAll("@", "shop."), args);
  const actual = await server.attempt("execute_query", {
    sql: sql.replaceAll("@", "cubes."),
    ...args,
  });
  if (actual.error) return actual.error;
  const key = (row: unknown[]) =>
    JSON.stringify(
      row.map((cell) => (cell !== null && Number(cell) ? Number(cell).toPrecision(8) : cell)),
    );
  const inOrder = (rows: unknown[][]) =>
    /ORDER BY[^)]*$/.test(sql) ? rows : [...rows].sort((a, b) => (key(a) < key(b) ? -1 : 1));
  const rows = inOrder(expected.rows);
  const found = inOrder(actual.rows).map((row, at) =>
    row.map((cell, column) => settled(cell, rows[at]?.[column])),
  );
  assert.deepEqual(
    { sql, columns: actual.columns, rows: found },
    { sql, columns: expected.columns, rows },
  );
  return undefined;
}

test("what analysts write gives PostgreSQL's names and values", async (t) => {
  const server = await open(t);
  for (const sql of read("answered.sql").trim().split("\n"))
    await t.test(sql.slice(0, 100), async () =>
      assert.equal(await compare(server, sql), undefined),
    );
});

test("random statements give PostgreSQL's answer", async (t) => {
  const server = await open(t);
  const queries = randomQueries(
    Number(process.env.ASSAY_SEED ?? 1),
    process.env.ASSAY_STRESS === "full" ? 1500 : 60,
  );
  let answered = 0;
  for (const sql of queries) {
    if ((await server.attempt("execute_query", { sql: sql.replaceAll("@", "shop.") })).error)
      continue;
    const error = await compare(server, sql);
    if (error) assert.match(error.message, /over a cube/i, sql);
    else answered++;
  }
  assert.ok(answered > queries.length * 0.7, `${answered} of ${queries.length}`);
});

test("what has no translation is refused by name", async (t) => {
  const server = await open(t);
  for (const [sql, construct] of [
    ["SELECT initcap(name) FROM cubes.f", /function initcap\(text\)/],
    ["SELECT k, array_agg(id) FROM cubes.f GROUP BY k", /function array_agg/],
    ["SELECT doc ->> 'a' FROM cubes.f", /operator ->> for \(jsonb/],
    ["SELECT id FROM cubes.f ORDER BY took", /ORDER BY of interval/],
    ["SELECT count(DISTINCT doc) FROM cubes.f", /DISTINCT of jsonb/],
    ["SELECT ratio::text FROM cubes.f", /numeric without a fixed scale/],
    ["SELECT name::bytea FROM cubes.f", /cast to bytea/],
    ["SELECT name SIMILAR TO 'a%' FROM cubes.f", /SIMILAR TO/],
    [String.raw`SELECT name ~ '\w' FROM cubes.f`, /regular expression/],
    ["SELECT to_char(day, 'J') FROM cubes.f", /to_char format/],
    ["SELECT day > '03/04/2025' FROM cubes.f", /date '03\/04\/2025'/],
    ["SELECT instant AT TIME ZONE '+02' FROM cubes.f", /time zone '\+02'/],
    ["SELECT k FROM cubes.f EXCEPT ALL SELECT k FROM cubes.g", /EXCEPT ALL/],
    ["WITH RECURSIVE r AS (SELECT k FROM cubes.f) SELECT * FROM r", /RECURSIVE/],
    ["SELECT 1 FROM cubes.f, LATERAL (SELECT f.k) l", /LATERAL/],
    ["SELECT (SELECT count(*) FROM cubes.g WHERE f.k IS NULL) FROM cubes.f", /outer column/],
    ["SELECT sum(id) OVER (ORDER BY k GROUPS 1 PRECEDING) FROM cubes.f", /GROUPS/],
    ["SELECT 1_000 FROM cubes.f", /numeric literal/],
  ] as const) {
    const error = await server.failure("execute_query", { sql });
    assert.match(
      `${error.code} ${error.message}`,
      new RegExp(`^INVALID_SQL .*${construct.source}`),
      sql,
    );
  }
  for (const [value, cause] of [
    ["id / k", /division by zero/],
    ["price / k", /division by zero/],
    ["ln(k)", /logarithm/],
    ["name::int", /Invalid input/],
    ["big::int", /out of range/],
    ["price::numeric(3, 1)", /overflow/],
  ] as const)
    assert.match(
      (await server.failure("execute_query", { sql: `SELECT ${value} FROM cubes.f` })).message,
      cause,
    );
  assert.match(
    (await server.failure("execute_query", { sql: "SELECT prize FROM cubes.f" })).hint,
    /price/,
  );
  assert.equal(
    (
      await server.failure("execute_query", {
        sql: "WITH d AS (DELETE FROM cubes.f RETURNING id) SELECT 1 FROM cubes.f",
      })
    ).code,
    "NOT_READ_ONLY",
  );
});

test("a quotient keeps its fraction, a subquery needs no alias, and ClickHouse's own SQL still runs", async (t) => {
  const server = await open(t);
  assert.deepEqual(
    await server.rows("SELECT id / 2, length(name) FROM (SELECT * FROM cubes.f) WHERE id = 1"),
    [[0.5, 6]],
  );
  for (const sql of [
    "SELECT count() FROM cubes.f WHERE k = 1",
    "SELECT countIf(k = 1) FROM cubes.f",
    "SELECT count(*) AS n FROM cubes.f GROUP BY k HAVING n > 2",
  ]) {
    const { rows, warnings } = await server.query(sql);
    assert.deepEqual(rows, [[3]]);
    assert.match(warnings.join(), /this ran as ClickHouse SQL/);
  }
});

test("parameters, receipts, as_of, cubes of cubes and assay's own SQL keep that meaning", async (t) => {
  const server = await open(t);
  const params = { ids: [1, 3, 7], text: "it's \\ {x}", since: "2024-01-01", rate: 0.5 };
  const sql =
    "SELECT id, length(name || {text:String}), price * {rate:numeric} FROM @f WHERE id IN {ids:Array(Int64)} AND day > {since:Date} AND name !~ 'x\\\\'";
  assert.equal(await compare(server, sql, { params }), undefined);
  for (const as_of of [undefined, await mark()]) {
    const { result_id, rows } = await server.query(`${sql.replace("@", "cubes.")} ORDER BY id`, {
      params,
      as_of,
    });
    const receipt = await server.call("get_result", { result_id });
    assert.deepEqual(await server.rows(receipt.sql, { source: receipt.source, params }), rows);
  }

  await postgres.sql("CREATE VIEW shop.again AS SELECT * FROM shop.f");
  await server.call("edit_cube", { name: "again", sql: "SELECT * FROM cubes.f" });
  assert.equal(
    await compare(
      server,
      "SELECT instant::date, mood, word, price::text, sum(big) OVER (), r FROM @again ORDER BY mood, word",
    ),
    undefined,
  );

  const months = await server.rows(
    "SELECT date_trunc('month', instant)::date, avg(price) FROM shop.f GROUP BY 1 ORDER BY 1",
  );
  const pivot = await server.call("cube_pivot", {
    cube: "f",
    rows: ["instant__month"],
    measure: "price",
    aggregate: "avg",
  });
  assert.deepEqual(
    pivot.table_rows.map((row) => [row.dimensions.instant__month, row.values["avg:price"]]),
    months,
  );
  await server.call("edit_metric", {
    name: "letters",
    sql: "WITH own AS (SELECT * FROM cubes.f) SELECT sum(length(name)) AS value FROM own",
  });
  const sliced = await server.call("metric", { name: "letters", group_by: ["mood"] });
  assert.deepEqual(
    sliced.result.map(Object.values),
    await server.rows("SELECT mood, sum(length(name)) FROM shop.f GROUP BY 1 ORDER BY 1"),
  );
});

test("a metric is sliced into many segments of a wide cube", async (t) => {
  const server = await open(t, postgres.url(), "");
  await server.call("edit_cube", {
    name: "wide",
    sql: "SELECT n::text AS part, f.* FROM f, generate_series(1, 120) AS n",
  });
  await server.call("edit_metric", {
    name: "total",
    sql: "WITH own AS (SELECT * FROM cubes.wide) SELECT sum(id) AS value FROM own",
  });
  const { result } = await server.call("metric", { name: "total", group_by: ["part"] });
  assert.deepEqual(result[0], { part: "1", value: 36 });
});

test("journeys are attributed over a cube as over its table", async (t) => {
  const server = await open(t, postgres.url(), "f");
  const credit = async (table: string) => {
    const touches_sql = `SELECT k AS user_id, instant AS touched_at, code AS channel FROM ${table}`;
    const conversions_sql = `SELECT k AS user_id, instant + INTERVAL '1 day' AS converted_at, price AS value FROM ${table}`;
    const { result_id } = await server.call("attribute_conversions", {
      touches_sql,
      conversions_sql,
      identity_grain: "user",
      sweep: false,
    });
    return (await server.call("get_result", { result_id })).rows;
  };
  assert.deepEqual(await credit("cubes.f"), await credit("shop.f"));
});

test("text follows the locale of its database", async (t) => {
  for (const [name, locale] of [
    ["plain", "LOCALE 'C'"],
    ["english", "LOCALE_PROVIDER icu ICU_LOCALE 'en-US'"],
  ]) {
    await postgres.sql(`CREATE DATABASE ${name} TEMPLATE template0 ${locale}`);
    await postgres.sql(
      `CREATE SCHEMA shop; ALTER DATABASE ${name} SET search_path = shop; ${read("schema.sql")}`,
      "admin",
      name,
    );
    const server = await open(t, postgres.url("admin", name), "f");
    assert.equal(
      await compare(
        server,
        "SELECT name, upper(name), lower(name), city < 'B', min(city) OVER () FROM @f ORDER BY name",
      ),
      undefined,
    );
  }
});

test("spaces and punctuation sort as the source's collation has them", async (t) => {
  const random = seeded(1);
  const words = (signs: string) => {
    const letters = [..."aabbAB12é", ...signs];
    const word = () => Array.from({ length: random(5) }, () => letters[random(letters.length)]);
    return Array.from({ length: 600 }, () => `$w$${word().join("")}$w$`).join(", ");
  };
  await postgres.sql("CREATE DATABASE glibc TEMPLATE template0 LOCALE 'en_US.UTF-8'");
  await postgres.sql(
    `CREATE SCHEMA shop; ALTER DATABASE glibc SET search_path = shop;
    CREATE COLLATION pg_catalog."pl_PL" (locale = 'pl_PL.UTF-8');
    CREATE TABLE shop.f AS SELECT plain, wide, plain COLLATE "en-x-icu" AS icu, plain COLLATE "pl_PL" AS polish
    FROM unnest(ARRAY[${words(" -_.,'&/(+")}, 'New York', 'Newark', NULL, '1-é', '1é', '12é', '1-2é'], ARRAY[${words(" -’–«€£😀я")}]) AS t(plain, wide)`,
    "admin",
    "glibc",
  );
  const server = await open(t, postgres.url("admin", "glibc"), "f");
  for (const sql of [
    "SELECT plain FROM @f ORDER BY plain",
    "SELECT DISTINCT wide FROM @f ORDER BY wide DESC",
    "SELECT icu FROM @f ORDER BY icu",
    "SELECT plain, rank() OVER (ORDER BY plain) AS place FROM @f ORDER BY place",
    "SELECT min(plain), max(plain) FROM @f WHERE plain LIKE 'New%'",
    "SELECT count(*) FROM @f a, @f b WHERE a.plain < b.plain AND a.plain LIKE 'a%' AND b.plain LIKE '%b'",
    "SELECT string_agg(plain, '|' ORDER BY plain) FROM @f WHERE length(plain) = 2",
    "SELECT polish FROM @f WHERE plain IN ('a', 'b', 'A', 'B', 'Newark') ORDER BY polish",
  ])
    assert.equal(await compare(server, sql, { max_rows: 1000 }), undefined, sql);
  const error = await compare(server, "SELECT polish FROM @f ORDER BY polish");
  assert.match(error?.message, /spaces or punctuation cannot be ordered/);
});
