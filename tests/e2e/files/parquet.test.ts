// Parquet values that ClickHouse would refuse or change if it were left to itself.
import assert from "node:assert/strict";
import { test } from "node:test";
import { parquetWriteBuffer } from "hyparquet-writer";
import { parquet, range } from "../support/data.ts";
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

test("a condition may stand twice in a WHERE", async (t) => {
  const server = await serve(t, {
    "t.parquet": parquet({ id: [1, 2, 3], k: [0, 5, 7], j: [1, 1, 2] }),
  });
  const sql = "SELECT id FROM t WHERE k > 0 AND (k > 0 OR j = 1) ORDER BY id";
  assert.deepEqual(await server.rows(sql), [[2], [3]]);
});

test("a filter keeps the NaNs that meet it", async (t) => {
  const server = await serve(t, {
    "t.parquet": oneColumn({ type: "DOUBLE" }, [1, NaN, 1]),
    "set_1.parquet": oneColumn({ type: "DOUBLE" }, [1, NaN, 1]),
    "set_2.parquet": oneColumn({ type: "FLOAT" }, [1]),
  });
  for (const sql of [
    ...[
      "x != 1",
      "NOT (x < 5)",
      "x NOT IN (1)",
      "NOT (x BETWEEN 0 AND 5)",
      "(x < 5) = 0",
      "x IS NOT NULL AND (x > 9 OR x <> 1)",
    ].map((condition) => `SELECT x FROM t WHERE ${condition}`),
    "SELECT y FROM (SELECT x AS y, x != 1 AS is_odd FROM t) WHERE is_odd",
    "SELECT x FROM t GROUP BY x HAVING x != 1",
    "SELECT x FROM `set` WHERE x != 1",
  ])
    assert.deepEqual([sql, await server.rows(sql)], [sql, [["NaN"]]]);
});

/** Columns id, list, map and struct. Of every three rows, one is full, one NULL and one empty. */
function nested(rows: number) {
  const optional = (name: string, more: object) => ({ name, repetition_type: "OPTIONAL", ...more });
  const schema = [
    { name: "root", num_children: 4 },
    optional("id", { type: "INT32" }),
    optional("list", { converted_type: "LIST", num_children: 1 }),
    { name: "list", repetition_type: "REPEATED", num_children: 1 },
    optional("element", { type: "INT32" }),
    optional("map", { converted_type: "MAP", num_children: 1 }),
    { name: "key_value", repetition_type: "REPEATED", num_children: 2 },
    { name: "key", repetition_type: "REQUIRED", type: "BYTE_ARRAY", converted_type: "UTF8" },
    optional("value", { type: "INT32" }),
    optional("struct", { num_children: 1 }),
    optional("a", { type: "INT32" }),
  ];
  const column = (name: string, full: unknown, empty: unknown) => ({
    name,
    data: range(rows).map((id) => [full, null, empty][id % 3]),
  });
  const columnData = [
    { name: "id", data: range(rows) },
    column("list", [7, null], []),
    column("map", { k: 1 }, {}),
    column("struct", { a: 1 }, { a: null }),
  ];
  return new Uint8Array(
    parquetWriteBuffer({ schema, columnData, rowGroupSize: 1000, pageSize: 300 } as any),
  );
}

test("a NULL list, map or struct is NULL, and an empty one is not", async (t) => {
  const server = await serve(t, { "t.parquet": nested(3000) });
  const { rows, warnings } = await server.query("SELECT * FROM t WHERE id >= 2997 ORDER BY id");
  assert.deepEqual(rows, [
    [2997, [7, null], { k: 1 }, { a: 1 }],
    [2998, null, null, null],
    [2999, [], {}, { a: null }],
  ]);
  assert.deepEqual(warnings, []);
  const counted = await server.query(
    "SELECT count(list), count(map) AS maps, count(struct), count(DISTINCT list), sum(struct.a), avg(length(list)) FROM t",
  );
  assert.deepEqual(
    [counted.columns.slice(0, 2), counted.rows],
    [["count(list)", "maps"], [[2000, 2000, 2000, 2, 1000, 1]]],
  );
  assert.deepEqual(await server.rows("SELECT DISTINCT id % 3 FROM t WHERE list IS NULL"), [[1]]);
  assert.equal((await server.rows("SELECT list, count() FROM t GROUP BY list")).length, 3);
});

test("a list with NULLs is still taken by all that takes a list", async (t) => {
  const server = await serve(t, { "t.parquet": nested(6) });
  for (const [sql, value] of [
    ["SELECT sum(item) FROM t ARRAY JOIN list AS item", 14],
    ["SELECT sum(arrayJoin(list)) FROM default.t AS a", 14],
    ["SELECT count(list) FROM t WHERE has(list, 7)", 2],
    ["SELECT countIf(arrayExists(x -> x > 1, t.list)) FROM t", 2],
    ["SELECT sum(map['k']) FROM t", 2],
  ] as const)
    assert.deepEqual([sql, await server.rows(sql)], [sql, [[value]]]);
});

test("NULL lists are found in each file of a data set, and last in a copy", async (t) => {
  const server = await serve(t, { "d/n=1/a.parquet": nested(3), "d/n=2/a.parquet": nested(6) });
  const nulls = (table: string) =>
    server.rows(`SELECT n, id FROM ${table} WHERE list IS NULL AND struct IS NULL ORDER BY n, id`);
  const expected = [
    [1, 1],
    [2, 1],
    [2, 4],
  ];
  assert.deepEqual(await nulls("d"), expected);
  await server.call("create_scratch_table", { name: "kept", sql: "SELECT * FROM d" });
  assert.deepEqual(await nulls("scratch.kept"), expected);
});

test("a test for a NULL list inside a struct or a list is refused where there is one", async (t) => {
  const list = (name: string) => [
    { name, repetition_type: "OPTIONAL", converted_type: "LIST", num_children: 1 },
    { name: "list", repetition_type: "REPEATED", num_children: 1 },
  ];
  const number = { name: "element", repetition_type: "OPTIONAL", type: "INT32" };
  const schema = [
    { name: "root", num_children: 2 },
    { name: "s", repetition_type: "OPTIONAL", num_children: 1 },
    ...[...list("tags"), number, ...list("grid"), ...list("element"), number],
  ];
  const file = (gap: null | never[]) => {
    const columnData = [
      { name: "s", data: [{ tags: [1] }, { tags: gap }] },
      { name: "grid", data: [[[1], gap], null] },
    ];
    return new Uint8Array(parquetWriteBuffer({ schema, columnData } as any));
  };
  const server = await serve(t, { "d/a.parquet": file([]), "d/b.parquet": file(null) });
  for (const select of [
    "countIf(s.tags IS NULL) FROM @",
    "2 - count(s.tags) FROM @",
    "countIf(x IS NULL) FROM @ ARRAY JOIN grid AS x",
    "countIf(arrayExists(x -> isNull(x), grid)) FROM @",
  ]) {
    assert.deepEqual(await server.rows(`SELECT ${select.replace("@", "d.a")}`), [[0]]);
    for (const table of ["d", "d.b"]) {
      const sql = `SELECT ${select.replace("@", table)}`;
      assert.match((await server.failure("execute_query", { sql })).message, /miss those NULLs/);
    }
  }
  const sql = "SELECT countIf(empty(s.tags)), countIf(grid IS NULL) FROM d.b";
  assert.deepEqual(await server.rows(sql), [[1, 1]]);
});

test("a column that cannot be read is left out by name, and the others work", async (t) => {
  const schema = [
    { name: "root", num_children: 3 },
    { name: "id", type: "INT32" },
    { name: "shape", type: "BYTE_ARRAY", logical_type: { type: "GEOMETRY" } },
    { name: "blob", type: "FIXED_LEN_BYTE_ARRAY", type_length: 300 },
  ].map((element) => ({ repetition_type: "REQUIRED", ...element }));
  const columnData = [
    { name: "id", data: [3] },
    { name: "shape", data: [{ type: "Point", coordinates: [1, 2] }] },
    { name: "blob", data: [new Uint8Array(300)] },
  ];
  const server = await serve(t, {
    "t.parquet": new Uint8Array(parquetWriteBuffer({ schema, columnData } as any)),
  });
  const { rows, warnings } = await server.query("SELECT id, length(blob) FROM t");
  assert.deepEqual(rows, [[3, 300]]);
  assert.match(warnings.join(), /Column shape is left out/);
  const { message } = await server.failure("execute_query", { sql: "SELECT shape FROM t" });
  assert.match(message, /Column shape is left out: the engine cannot read/);
});

test("a footer that asks for too much is refused by name", async (t) => {
  // In Thrift's compact protocol: field 2, a list of 2^21 structs, each of which is empty.
  const footer = Buffer.concat([Buffer.from("29fc80808001", "hex"), Buffer.alloc(2 ** 21 + 1)]);
  const length = Buffer.alloc(4);
  length.writeUInt32LE(footer.length);
  const magic = Buffer.from("PAR1");
  const server = await serve(t, {
    "t_1.parquet": Buffer.concat([magic, footer, length, magic]),
    "t_2.parquet": parquet({ n: [1] }),
  });
  const { message } = await server.failure("execute_query", { sql: "SELECT * FROM t" });
  assert.match(message, /t_1\.parquet.*more than 100000 columns/);
  assert.deepEqual(await server.rows("SELECT n FROM t_2"), [[1]]);
});
