// Parquet values that ClickHouse would refuse or change if it were left to itself.
import assert from "node:assert/strict";
import { test } from "node:test";
import { parquetWriteBuffer } from "hyparquet-writer";
import { parquet } from "../support/data.ts";
import { Sandbox, serve } from "../support/sandbox.ts";

function oneColumn(element: object, data: unknown[]) {
  const schema = [
    { name: "root", num_children: 1 },
    { name: "x", repetition_type: "OPTIONAL", ...element },
  ];
  return new Uint8Array(parquetWriteBuffer({ schema, columnData: [{ name: "x", data }] }));
}

const dates = (...days: (number | null)[]) =>
  oneColumn({ type: "INT32", converted_type: "DATE" }, days);

test("dates beyond the engine's range are text, for as long as the file has them", async (t) => {
  const box = new Sandbox(t, { "t.parquet": dates(19723, 2932896, null) });
  const server = await box.serve();
  const far = await server.call("execute_query", { sql: "SELECT x FROM t ORDER BY x" });
  assert.deepEqual(far.rows, [["2024-01-01"], ["9999-12-31"], [null]]);
  assert.match(far.warnings.join(), /x is text/);

  box.write({ "t.parquet": dates(19723) });
  const near = await server.call("execute_query", { sql: "SELECT x FROM t" });
  assert.deepEqual(
    [near.types, near.rows, near.warnings],
    [["Nullable(Date32)"], [["2024-01-01"]], []],
  );
});

test("a sum beyond 64 bits is exact, and needs no warning", async (t) => {
  const server = await serve(t, {
    "t.parquet": oneColumn({ type: "INT64" }, [2n ** 63n - 1n, 5n]),
  });
  const { rows, warnings } = await server.query("SELECT sum(x), max(x) FROM t");
  assert.deepEqual([rows, warnings], [[["9223372036854775812", "9223372036854775807"]], []]);
});

test("a time of day gains no date", async (t) => {
  const logical_type = { type: "TIME", isAdjustedToUTC: false, unit: "MILLIS" };
  const server = await serve(t, {
    "t.parquet": oneColumn({ type: "INT32", logical_type }, [36_000_000, 47_045_250]),
  });
  assert.deepEqual(await server.rows("SELECT x FROM t ORDER BY x"), [
    ["10:00:00"],
    ["13:04:05.25"],
  ]);
});

test("one part of a data set says that it is one", async (t) => {
  const server = await serve(t, { "year=2024/a.parquet": parquet({ n: [1] }) });
  const { rows, warnings } = await server.call("execute_query", {
    sql: "FROM `year=2024`.a SELECT n",
  });
  assert.deepEqual(rows, [[1]]);
  assert.match(warnings.join(), /one part/);
});

test("a condition may stand twice in a WHERE", async (t) => {
  const server = await serve(t, {
    "t.parquet": parquet({ id: [1, 2, 3], k: [0, 5, 7], j: [1, 1, 2] }),
  });
  const sql = "SELECT id FROM t WHERE k > 0 AND (k > 0 OR j = 1) ORDER BY id";
  assert.deepEqual(await server.rows(sql), [[2], [3]]);
});
