// ClickHouse's values, beyond tests/cases/arithmetic.jsonl. ASSAY_SEED tries other random ones.
import assert from "node:assert/strict";
import { test } from "node:test";
import { startCluster } from "../../servers/clickhouse.ts";
import { range } from "../support/data.ts";
import { Sandbox, serve } from "../support/sandbox.ts";
import { clickHouseShop } from "../support/warehouses.ts";

const clickHouse = await clickHouseShop({ queryLog: true });
const TARGETS = { embedded: undefined, "a locked account": clickHouse.url("reader") };

let state = Number(process.env.ASSAY_SEED ?? 20);
const below = (count: number) =>
  Math.floor(((state = (state * 48271) % 2147483647) / 2147483647) * count);
const pick = <T>(items: T[]) => items[below(items.length)];

/** An exact number: `units` / 10^`scale`. */
interface Exact {
  units: bigint;
  scale: number;
}
const scaled = ({ units, scale }: Exact, to: number) => units * 10n ** BigInt(to - scale);
function textOf({ units, scale }: Exact) {
  const digits = (units < 0n ? -units : units).toString().padStart(scale + 1, "0");
  const fraction = digits.slice(digits.length - scale).replace(/0+$/, "");
  return `${units < 0n ? "-" : ""}${digits.slice(0, digits.length - scale)}${fraction && "."}${fraction}`;
}
function combine(sign: string, a: Exact, b: Exact): Exact {
  const scale = Math.max(a.scale, b.scale);
  if (sign === "*") return { units: a.units * b.units, scale: a.scale + b.scale };
  return { units: scaled(a, scale) + (sign === "+" ? 1n : -1n) * scaled(b, scale), scale };
}

const integer = (bits: number, isSigned: boolean) => ({
  name: `${isSigned ? "" : "U"}Int${bits}`,
  least: isSigned ? -(2n ** BigInt(bits - 1)) : 0n,
  most: 2n ** BigInt(isSigned ? bits - 1 : bits) - 1n,
  scale: 0,
});
const decimal = (digits: number, scale: number) => ({
  name: `Decimal(${digits}, ${scale})`,
  least: 1n - 10n ** BigInt(digits),
  most: 10n ** BigInt(digits) - 1n,
  scale,
});
const INTEGERS = [8, 32, 64, 64, 64, 128, 256].flatMap((bits) => [
  integer(bits, true),
  integer(bits, false),
]);
const TYPES = [
  ...INTEGERS,
  decimal(9, 2),
  decimal(18, 2),
  decimal(18, 6),
  decimal(38, 2),
  decimal(38, 18),
];

function valueOf({ least, most, scale }: (typeof TYPES)[number], isLarge: boolean): Exact {
  const small = BigInt(below(100));
  return {
    units: isLarge
      ? pick([most, least, most / 2n + small, most / 1000n, least / 3n, small])
      : small,
    scale,
  };
}

interface Expression {
  sql: string;
  of(row: Exact[]): Exact;
}
function expression(depth: number): Expression {
  const column = below(3);
  if (depth === 0) return { sql: "abc"[column], of: (row) => row[column] };
  const [left, sign] = [expression(depth - 1), pick(["+", "-", "*"])];
  const constant = pick([1n, 100n, 4000000000n]);
  const right =
    below(4) === 0
      ? { sql: `${constant}`, of: () => ({ units: constant, scale: 0 }) }
      : expression(below(depth));
  return {
    sql: `(${left.sql} ${sign} ${right.sql})`,
    of: (row) => combine(sign, left.of(row), right.of(row)),
  };
}

for (const [target, url] of Object.entries(TARGETS)) {
  test(`${target}: random arithmetic gives the exact value or an overflow, and small values never fail`, async (t) => {
    const server = await serve(t, {}, { ASSAY_URL: url });
    let largeAnswers = 0;
    const rounds = process.env.ASSAY_STRESS ? 1500 : 120;
    for (const round of range(rounds)) {
      const isLarge = round % 4 !== 0;
      const types = range(3).map(() => pick(TYPES));
      const rows = range(2).map(() => types.map((type) => valueOf(type, isLarge)));
      const cast = (row: Exact[]) =>
        `SELECT ${row.map((value, at) => `materialize(CAST('${textOf(value)}', '${types[at].name}')) AS ${"abc"[at]}`)}`;
      const { sql, of } = expression(1 + below(2));
      const sums = below(2) === 0;
      const statement = `SELECT ${sums ? `sum(${sql})` : sql} AS v FROM (${rows.map(cast).join(" UNION ALL ")})`;
      const reply = await server.attempt("execute_query", { sql: statement });
      if (reply.error) {
        // Three factors of 18 places pass the 38 that ClickHouse allows.
        assert.match(
          reply.error.message,
          isLarge ? /overflow|out of bounds/i : /out of bounds/,
          statement,
        );
        continue;
      }
      const wanted = sums ? [combine("+", of(rows[0]), of(rows[1]))] : rows.map(of);
      assert.deepEqual(
        reply.rows.map(([value]) => String(value)).sort(),
        wanted.map(textOf).sort(),
        statement,
      );
      if (isLarge) largeAnswers += 1;
    }
    assert.ok(largeAnswers > rounds / 4, `only ${largeAnswers} answers`);
  });

  test(`${target}: a conversion between integers keeps the value or fails`, async (t) => {
    const server = await serve(t, {}, { ASSAY_URL: url });
    for (let round = 0; round < 80; round += 1) {
      const [from, to] = [pick(INTEGERS), pick(INTEGERS)];
      const wanted = pick(
        [valueOf(from, true).units, to.most, to.most + 1n, to.least, to.least - 1n].filter(
          (each) => each >= from.least && each <= from.most,
        ),
      );
      const sql = `SELECT ${pick([`to${to.name}(x)`, `x::${to.name}`])} FROM (SELECT materialize(CAST('${wanted}', '${from.name}')) AS x)`;
      const reply = await server.attempt("execute_query", { sql });
      const fits = wanted >= to.least && wanted <= to.most;
      assert.equal(
        reply.error?.code ?? String(reply.rows[0][0]),
        fits ? String(wanted) : "QUERY_FAILED",
        sql,
      );
    }
  });
}

test("metrics, exports, scratch tables and sandboxes get the right sum too", async (t) => {
  const box = new Sandbox(t, { "big.csv": "x\n5000000000000000000\n5000000000000000000\n" });
  box.write(
    {
      "model/big.yml":
        "cubes:\n  - { name: big, sql_table: big, measures: [{ name: total, sql: x, type: sum }] }\n",
    },
    box.work,
  );
  const server = await box.serve({ ASSAY_MODELS: "model" });
  const right = [["10000000000000000000"]];
  assert.deepEqual((await server.call("query_metrics", { metrics: ["big.total"] })).rows, right);
  await server.call("create_scratch_table", {
    name: "total",
    sql: "SELECT sum(x) AS total FROM big",
  });
  assert.deepEqual(await server.rows("SELECT toString(total) FROM scratch.total"), right);
  await server.call("create_simulation_sandbox", {
    sandbox_id: "s",
    source_query: "SELECT * FROM big",
    table_name: "t",
  });
  assert.deepEqual(
    (await server.call("query_sandbox", { sandbox_id: "s", sql: "SELECT sum(x) FROM t" })).rows,
    right,
  );

  const inSandbox = (sql: string) => server.attempt("query_sandbox", { sandbox_id: "s", sql });
  for (const sql of [
    "CREATE TABLE small (x Int32)",
    "INSERT INTO small VALUES (2000000000)",
    "CREATE VIEW squares AS SELECT x * x AS square FROM small",
  ])
    assert.equal((await inSandbox(sql)).error, undefined);
  assert.deepEqual((await inSandbox("SELECT * FROM squares")).rows, [["4000000000000000000"]]);
  for (const sql of [
    "ALTER TABLE small MODIFY COLUMN x Nullable(Int64)",
    "UPDATE small SET x = x * 2 WHERE 1",
  ])
    assert.equal((await inSandbox(sql)).error, undefined);
  assert.match((await inSandbox("SELECT * FROM squares")).error.message, /overflow/);
});

test("the clickhouse profile keeps the server's own answers", async (t) => {
  const server = await serve(t, {}, { ASSAY_PROFILE: "clickhouse", ASSAY_URL: clickHouse.url() });
  const result = await server.result("tools/call", {
    name: "run_query",
    arguments: { query: "SELECT min(id) FROM shop.t WHERE id < 0" },
  });
  assert.deepEqual(JSON.parse(result.content[0].text).rows, [[0]]);
});

test("a check leaves a table's index and its parts' own figures in use", async (t) => {
  await clickHouse.sql(
    "CREATE TABLE shop.events (at DateTime64(3), day Date) ENGINE = MergeTree ORDER BY at PARTITION BY day SETTINGS index_granularity = 64",
  );
  await clickHouse.sql(
    "INSERT INTO shop.events SELECT now() - number * 60 AS at, toDate(at) FROM numbers(50000)",
  );
  const server = await serve(t, {}, { ASSAY_URL: clickHouse.url("reader") });
  const statements = [
    "count() AS lean FROM events WHERE at > now() - INTERVAL 1 HOUR",
    "count() AS lean FROM events WHERE toDate(at) = today() - 3",
    "max(day) AS lean FROM events",
  ];
  for (const statement of statements) await server.query(`SELECT ${statement}`);
  await clickHouse.sql("SYSTEM FLUSH LOGS");
  const read = await clickHouse.sql(
    "SELECT read_rows FROM system.query_log WHERE type = 'QueryFinish' AND user = 'reader' AND query LIKE 'SELECT%AS lean%'",
  );
  assert.deepEqual(
    read
      .trim()
      .split("\n")
      .map((rows) => Number(rows) < 5000),
    [true, true, true],
    read,
  );
});

async function replacingTable(sql: (text: string) => Promise<string>, name: string, key = 1) {
  await sql(
    `CREATE TABLE ${name} (id Int32, amount Int32, version Int32) ENGINE = ReplacingMergeTree(version) ORDER BY id`,
  );
  await sql(`SYSTEM STOP MERGES ${name}`);
  await sql(`INSERT INTO ${name} VALUES (${key}, 100, 1)`);
  await sql(`INSERT INTO ${name} VALUES (${key}, 30, 2)`);
}

test("a table that replaces its rows is read as FINAL, unless the call or a profile says otherwise", async (t) => {
  await replacingTable(clickHouse.sql, "shop.orders");
  await clickHouse.sql(
    "CREATE TABLE shop.all_orders AS shop.orders ENGINE = Merge('shop', '^orders$')",
  );
  await clickHouse.sql(
    "CREATE MATERIALIZED VIEW shop.filler TO shop.orders AS SELECT toInt32(id) AS id, 0 AS amount, 0 AS version FROM shop.t",
  );
  await clickHouse.sql(
    "CREATE VIEW shop.staged AS SELECT o.amount AS amount FROM shop.orders AS o LEFT JOIN shop.t ON t.id = -o.id WHERE t.name = ''",
  );
  await clickHouse.sql("CREATE VIEW shop.mart AS SELECT * FROM shop.staged");
  for (const user of ["admin", "narrow"]) {
    const server = await serve(t, {}, { ASSAY_URL: clickHouse.url(user) });
    const total = await server.query("SELECT sum(amount) FROM orders");
    assert.deepEqual(total.rows, [[30]]);
    assert.match(total.warnings.join(), /shop\.orders was read as FINAL.*final: false/);
    const raw = await server.query("SELECT sum(amount) FROM orders", { final: false });
    assert.deepEqual([raw.rows, raw.warnings], [[[130]], []]);
    for (const from of [
      "shop.orders AS o FINAL",
      "all_orders",
      "filler",
      "staged",
      "mart AS m WHERE m.amount > 0",
      "t JOIN orders o ON o.id = t.id",
      "(SELECT * FROM `orders`)",
      "orders PREWHERE amount > 0 WHERE id = 1 OR id = 2",
    ])
      assert.deepEqual(await server.rows(`SELECT sum(amount) FROM ${from}`), [[30]], from);
    assert.deepEqual(await server.rows("SELECT count() FROM orders PREWHERE amount = 100"), [[0]]);
    assert.deepEqual(await server.rows("SELECT (1, 100, 1) IN orders"), [[0]]);
    assert.deepEqual(
      await server.rows(
        "WITH orders AS (SELECT amount * 2 AS amount FROM orders) SELECT sum(amount) FROM orders",
      ),
      [[60]],
    );
    assert.deepEqual((await server.query("SELECT count() FROM t")).warnings, []);
  }
  const cerebro = await serve(
    t,
    {},
    { ASSAY_PROFILE: "cerebro", ASSAY_PACKS: "none", ASSAY_URL: clickHouse.url() },
  );
  const kept = await cerebro.result("tools/call", {
    name: "execute_query",
    arguments: { sql: "SELECT sum(amount) FROM orders", database: "shop" },
  });
  assert.deepEqual(kept.structuredContent.rows, [[130]]);
});

test("a Distributed table is read as FINAL when the tables behind it replace their rows", async (t) => {
  const cluster = await startCluster();
  t.after(() => cluster.close());
  for (const [key, shard] of cluster.shards.entries()) {
    await replacingTable(shard.sql, "replacing", key);
    await shard.sql("CREATE TABLE plain ENGINE = MergeTree ORDER BY id AS SELECT * FROM replacing");
    await shard.sql("CREATE VIEW viewed AS SELECT * FROM replacing");
  }
  const [first] = cluster.shards;
  for (const name of ["replacing", "plain", "viewed"])
    await first.sql(
      `CREATE TABLE all_${name} AS ${name} ENGINE = Distributed(pair, default, ${name})`,
    );
  const server = await serve(t, {}, { ASSAY_URL: first.url("reader") });
  assert.deepEqual(await server.rows("SELECT sum(amount) FROM all_replacing"), [[60]]);
  const plain = await server.query(
    "SELECT sum(amount), min(amount * 2) FROM all_plain WHERE id < 2 + 3",
  );
  assert.deepEqual([plain.rows, plain.warnings], [[[260, 60]], []]);

  const sql = "SELECT sum(amount) FROM all_viewed";
  const refusal = await server.failure("execute_query", { sql });
  assert.match(refusal.message, /all_viewed may count rows that have been replaced/);
  const unlocked = await serve(t, {}, { ASSAY_URL: first.url("admin") });
  assert.deepEqual(await unlocked.rows(sql), [[60]]);
});

test("a statement that is run again is checked for the types that its file has now", async (t) => {
  const box = new Sandbox(t, { "t.csv": "x\n0.5\n0.25\n" });
  const server = await box.serve();
  const sql = "SELECT sum(x * 100000000000), avg(x) FROM t";
  for (const round of range(3))
    assert.deepEqual(await server.rows(sql), [[75000000000, 0.375]], `round ${round}`);
  box.write({ "t.csv": "x\n1000000000\n3000000000\n" });
  for (const round of range(3))
    assert.deepEqual(
      await server.rows(sql),
      [["400000000000000000000", 2000000000]],
      `round ${round}`,
    );
});
