import assert from "node:assert/strict";
import { test } from "node:test";
import { jsonBytes, namesOf, range, SHOP } from "../support/data.ts";
import { Sandbox, serve } from "../support/sandbox.ts";

test("run_sql_multi keeps each query's rows, receipt or error apart", async (t) => {
  const server = await serve(t, SHOP);
  const queries = {
    total: "SELECT sum(price) AS total, 1 AS total_ FROM orders",
    write: "DROP TABLE orders",
    typo: "SELECT * FROM order",
    odd: 5,
    twins: "SELECT id, id FROM orders LIMIT 1",
  };
  const { results } = await server.call("run_sql_multi", { queries });
  assert.deepEqual(Object.keys(results), Object.keys(queries));
  assert.deepEqual(results.total.rows, [{ total: 9, total_: 1 }]);
  assert.deepEqual(namesOf(results.total.columns), ["total", "total_"]);
  assert.deepEqual((await server.call("get_result", { result_id: results.total.result_id })).rows, [
    [9, 1],
  ]);
  assert.deepEqual(
    [results.write.error.code, results.typo.error.code, results.odd.error.code],
    ["NOT_READ_ONLY", "NOT_FOUND", "INVALID_ARGUMENT"],
  );
  assert.deepEqual(results.twins.rows, [{ id: 1, id_2: 1 }]);
});

test("its summary mode gives counts and a preview, and no rows", async (t) => {
  const server = await serve(t);
  const { results } = await server.call("run_sql_multi", {
    queries: { a: "SELECT number AS n FROM numbers(700)" },
    result_mode: "summary",
    preview_rows: 2,
  });
  const { columns, preview, row_count, truncated, rows } = results.a;
  assert.deepEqual(
    [columns, preview, row_count, truncated, rows],
    [["n"], [{ n: 0 }, { n: 1 }], 700, false, undefined],
  );
});

test("its queries share one reply's size, and each cut says so", async (t) => {
  const server = await serve(t);
  const many = (count: number) =>
    Object.fromEntries(
      range(count).map((index) => [
        `q${index}`,
        `SELECT number FROM numbers(${index === 0 ? 30 : 900})`,
      ]),
    );
  const reply = await server.call("run_sql_multi", { queries: many(24) });
  assert.ok(jsonBytes(reply) > 30_000);
  const [small, ...large] = Object.values<any>(reply.results);
  assert.deepEqual([small.row_count, small.truncated], [30, false]);
  for (const part of large)
    assert.deepEqual(
      [part.truncated, part.row_count, part.warnings.length],
      [true, part.rows.length, 1],
    );
  for (const args of [
    { queries: many(25) },
    { queries: {} },
    { queries: many(1), as_of: "2025-01-01" },
    { queries: many(1), result_mode: "x" },
  ])
    assert.equal((await server.failure("run_sql_multi", args)).code, "INVALID_ARGUMENT");
});

test("a saved query survives kill -9, and runs on the data as it is now", async (t) => {
  const box = new Sandbox(t, SHOP);
  const first = await box.serve();
  const sql = "SELECT count() FROM orders WHERE item = {item:String} AND id >= {from:UInt8}";
  await first.call("save_query", {
    name: "by-item",
    sql,
    params: { from: 1 },
    description: "Orders of an item",
  });
  await first.call("save_query", {
    name: "cities",
    sql: "SELECT count() FROM stores",
    database: "eu",
  });
  await first.kill("SIGKILL");

  box.write({ "eu/stores.csv": "city\nGent\n" });
  const server = await box.serve();
  const run = async (name: string, params?: object) =>
    (await server.call("run_saved_query", { name, params })).rows;
  assert.deepEqual(
    [
      await run("cities"),
      await run("by-item", { item: "tea" }),
      await run("by-item", { item: "tea", from: 2 }),
    ],
    [[[1]], [[2]], [[1]]],
  );
  assert.match((await server.failure("run_saved_query", { name: "by-item" })).message, /item/);
  assert.match((await server.failure("run_saved_query", { name: "citys" })).hint, /cities/);
  const { queries } = await server.call("list_saved_queries");
  assert.deepEqual(
    queries.map((each: any) => [each.name, each.database, each.description]),
    [
      ["by-item", "default", "Orders of an item"],
      ["cities", "eu", ""],
    ],
  );
});

test("save_query checks first, and replaces only when told to", async (t) => {
  const server = await serve(t, SHOP, { ASSAY_MAX_RESPONSE_BYTES: "2000" });
  await server.call("save_query", { name: "a", sql: "SELECT 1" });
  for (const [args, code] of [
    [{ name: "a", sql: "SELECT 2" }, "INVALID_ARGUMENT"],
    [{ name: "a", sql: "DROP TABLE orders", overwrite: true }, "NOT_READ_ONLY"],
    [{ name: "b", sql: "SELECT nope FROM orders" }, "NOT_FOUND"],
    [{ name: "b", sql: "SELECT {x:UInt8} FROM nope" }, "NOT_FOUND"],
    [{ name: "b", sql: "SELECT {x:UInt8}, {y:UInt8}", params: { x: 300 } }, "INVALID_ARGUMENT"],
    [{ name: "../b", sql: "SELECT 1" }, "INVALID_ARGUMENT"],
  ] as const) {
    assert.equal((await server.failure("save_query", args)).code, code);
  }
  assert.deepEqual((await server.call("run_saved_query", { name: "a" })).rows, [[1]]);
  await server.call("save_query", { name: "a", sql: "SELECT 2", overwrite: true });
  assert.deepEqual((await server.call("run_saved_query", { name: "a" })).rows, [[2]]);
  await server.call("delete_saved_query", { name: "a" });

  const names = range(40).map((index) => `q${10 + index}`);
  for (const name of names) await server.call("save_query", { name, sql: "SELECT 1" });
  assert.deepEqual(
    (await server.pages("list_saved_queries")).flatMap((page) => namesOf(page.queries)),
    names,
  );
});
