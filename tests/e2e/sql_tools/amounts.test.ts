// A file's amounts stay exact in parts, stored results and copies, and beside a server's decimals.
import assert from "node:assert/strict";
import { test } from "node:test";
import { serve } from "../support/sandbox.ts";
import { clickHouseShop, postgresShop } from "../support/warehouses.ts";

const [clickhouse, postgres] = [await clickHouseShop(), await postgresShop()];
const FILES = {
  "big.csv": "qty,amount\n" + "999,1234567.89\n".repeat(100_000),
  "small.csv": "id,amount\n1,0.10\n2,0.20\n",
  "bank.csv": "id,a\n1,19.99\n2,0.29\n3,\n4,7.00\n",
  "net.csv": "net\n1.50\n10.05\n-1.50\n",
};
const SUMS = [
  ["big", 123456789000],
  ["small", 0.3],
] as const;

test("amounts stay exact through parts and stored results", async (t) => {
  const server = await serve(t, FILES);
  const total = (o: object) => server.rows("SELECT sum(amount) FROM o", { using: { o } });
  for (const [table, sum] of SUMS) {
    const part = { sql: `SELECT * FROM ${table}` };
    assert.deepEqual(await total(part), [[sum]]);
    assert.deepEqual(await total({ sql: "SELECT amount FROM p", using: { p: part } }), [[sum]]);
  }
  const stored = async (sql: string) => total({ result_id: (await server.query(sql)).result_id });
  assert.deepEqual(await stored("SELECT amount FROM small"), [[0.3]]);
  assert.deepEqual(await stored("SELECT amount / 8 AS amount FROM small WHERE id = 1"), [[0.0125]]);
});

for (const [place, env] of [
  ["in assay's store", {}],
  ["on a server", { ASSAY_URL: clickhouse.url(), ASSAY_SCRATCH_URL: clickhouse.url("admin") }],
] as const) {
  test(`a copy gives the sums of its file, ${place}`, async (t) => {
    const server = await serve(t, FILES, env);
    for (const [name, sum] of SUMS) {
      const sql = `SELECT * FROM ${name}`;
      const { table } = await server.call("create_scratch_table", { name, sql, source: "local" });
      assert.deepEqual(await server.rows(`SELECT sum(amount) FROM ${table}`), [[sum]]);
      await server.call("edit_cube", { name, sql: `SELECT amount FROM ${table}` });
      assert.deepEqual(await server.rows(`SELECT sum(amount) FROM cubes.${name}`), [[sum]]);
    }
  });
}

test("a sum that a product or a join makes too long for a float is exact", async (t) => {
  const server = await serve(t, FILES);
  for (const [sql, sum] of [
    ["SELECT sum(amount * qty) FROM big", "123333332211000"],
    [
      "SELECT sum(amount) FROM (SELECT * FROM big LIMIT 99999) AS b, numbers(99) AS n",
      "12222099888778.89",
    ],
    ["SELECT sum(toFloat64(amount) * qty) > 0 FROM big", 1],
  ] as const)
    assert.deepEqual(await server.rows(sql), [[sum]], sql);
});

test("half a cent is rounded away from zero", async (t) => {
  const server = await serve(t, FILES);
  assert.deepEqual(
    await server.rows("SELECT round(net * 0.19, 2), round(net * 0.1, 2), round(net, 4) FROM net"),
    [
      [0.29, 0.15, 1.5],
      [1.91, 1.01, 10.05],
      [-0.29, -0.15, -1.5],
    ],
  );
});

test("a file's amounts go together with a server's decimals", async (t) => {
  const server = await serve(t, FILES, { ASSAY_URL_CRM: postgres.url() });
  const part = (values: string) => ({
    source: "local",
    using: { c: { source: "crm", sql: `SELECT * FROM (VALUES ${values}) AS v (id, lim)` } },
  });
  const ledger = part("(1, 19.99), (2, 0.29), (3, 1.10)");
  for (const [sql, values] of [
    ["SELECT sum(coalesce(a, lim)) FROM bank JOIN c USING id", [21.38]],
    ["SELECT sum(if(a > 1, a, lim)), sum(lim) FROM bank JOIN c USING id", [21.38, 21.38]],
    ["SELECT sum(a) FROM (SELECT a FROM bank UNION ALL SELECT lim FROM c)", [48.66]],
    ["SELECT a FROM bank WHERE id = 1 UNION ALL SELECT lim FROM c WHERE id = 1", [19.99, 19.99]],
    ["SELECT a FROM bank JOIN c ON a = lim ORDER BY a", [0.29, 19.99]],
    ["SELECT a FROM bank WHERE a IN (SELECT lim FROM c) ORDER BY a", [0.29, 19.99]],
    ["SELECT sum(a - lim), sum(lim) FROM bank JOIN c USING id", [0, "21.38"]],
  ] as const)
    assert.deepEqual((await server.rows(sql, ledger)).flat(), values, sql);

  const sql = "SELECT a FROM bank JOIN c ON a = lim";
  const error = await server.failure("execute_query", { sql, ...part("(1, 19.990000000000001)") });
  assert.match(error.hint, /toDecimal128/);
});

test("a condition with an alias can be a key, and stand beside itself", async (t) => {
  const server = await serve(t, FILES);
  const sql = `SELECT id != 1 AS later, if(id != 1, 'later', 'first'), count() FROM bank
               GROUP BY later ORDER BY id != 1`;
  assert.deepEqual(await server.rows(sql), [
    [0, "first", 1],
    [1, "later", 3],
  ]);
});
