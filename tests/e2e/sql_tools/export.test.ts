import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { test } from "node:test";
import { parquetMetadata, parquetReadObjects } from "hyparquet";
import { compressors } from "hyparquet-compressors";
import { sha256 } from "../support/data.ts";
import { peakMebibytes } from "../support/engine.ts";
import { Sandbox, serve } from "../support/sandbox.ts";
import { bothShops } from "../support/warehouses.ts";

const [clickHouse, postgres] = await bothShops();
const SOURCES = [
  { engine: "embedded", url: undefined, series: clickHouse.series },
  ...[clickHouse, postgres].map((shop) => ({
    engine: shop.engine,
    url: shop.url("reader"),
    series: shop.series,
  })),
];

function bufferOf(file: string) {
  return new Uint8Array(fs.readFileSync(file)).buffer;
}

function readParquet(file: string) {
  return parquetReadObjects({ file: bufferOf(file), compressors });
}

for (const { engine, url, series } of SOURCES) {
  const env = { ASSAY_URL: url };

  test(`${engine}: CSV keeps every value, and no text can run as a formula`, async (t) => {
    const box = new Sandbox(t);
    const texts = ["=1+1", "+1", "-1", "@x", " =1", "\t1", "＝1", 'a,"b"\nc', "", "é"];
    const columns = texts.map((_, index) => `concat({t${index}:String}, '') AS t${index}`);
    const made = await (
      await box.serve(env)
    ).call("export_query", {
      sql: `SELECT ${columns.join()}, -5 AS "=n", -1.5 AS f, NULL AS nothing, 9007199254740993 AS big, DATE '2025-03-04' AS day`,
      params: Object.fromEntries(texts.map((text, index) => [`t${index}`, text])),
      name: "odd-ones",
    });
    const content = fs.readFileSync(made.path, "utf8");
    assert.equal(
      content,
      `t0,t1,t2,t3,t4,t5,t6,t7,t8,t9,"'=n",f,nothing,big,day\n` +
        `"'=1+1","'+1","'-1","'@x","' =1","'\t1","'＝1","a,""b""\nc","","é",-5,-1.5,,9007199254740993,2025-03-04\n`,
    );
    assert.deepEqual(
      [made.row_count, made.bytes, made.sha256],
      [1, Buffer.byteLength(content), sha256(content)],
    );
    assert.match(made.warnings.join(), /formulas: 8/);
    assert.equal(path.dirname(made.path), path.join(box.home, "blobs/exports"));
    assert.equal(fs.statSync(made.path).mode & 0o777, 0o600);
  });

  test(`${engine}: Parquet keeps the rows in order, beyond any row cap, and also none`, async (t) => {
    const server = await serve(t, {}, env);
    const save = (where: string) =>
      server.call("export_query", {
        sql: `SELECT n, n FROM ${series(200_000)} WHERE ${where} ORDER BY 1 DESC`,
        format: "Parquet",
      });
    const all = await save("n > 0");
    assert.deepEqual([all.row_count, all.columns], [200_000, ["n", "n_2"]]);
    const rows = await readParquet(all.path);
    assert.equal(rows.length, 200_000);
    assert.ok(rows.every((row, index) => Number(row.n) === 200_000 - index));
    const none = await save("n < 0");
    assert.deepEqual([none.row_count, await readParquet(none.path)], [0, []]);
  });

  test(`${engine}: ten million rows add at most 50 MiB to the server`, async (t) => {
    // ASan holds on to 256 MiB of freed memory, unless it is told otherwise.
    const server = await serve(t, {}, { ...env, ASAN_OPTIONS: "quarantine_size_mb=1" });
    await server.query("SELECT 1");
    const before = peakMebibytes(server.process.pid);
    for (const format of ["csv", "parquet"]) {
      const made = await server.call("export_query", {
        sql: `SELECT n, 'some text' AS s FROM ${series(10_000_000)}`,
        format,
      });
      assert.equal(made.row_count, 10_000_000);
    }
    const added = peakMebibytes(server.process.pid) - before;
    assert.ok(added <= 50, `${added} MiB`);
  });
}

test("PostgreSQL's values keep their types in Parquet", async (t) => {
  const box = new Sandbox(t);
  const made = await (
    await box.serve({ ASSAY_URL: postgres.url() })
  ).call("export_query", {
    format: "parquet",
    sql: `SELECT * FROM (VALUES
      (9007199254740993, 90071992547409.94, 0.1::float8, true, date '1901-02-03', timestamptz '2025-01-01 09:00:00.000001+09', timestamp '2025-01-01 09:00', ARRAY[1], 'NaN'::numeric),
      (NULL, -0.001, '-Infinity', NULL, NULL, NULL, NULL, NULL, 1)) AS v(i, d, f, b, day, instant, clock, list, odd)`,
  });
  assert.match(made.warnings.join(), /Column odd is kept as text/);
  const zoned = (name: string) =>
    (
      parquetMetadata(bufferOf(made.path)).schema.find((each) => each.name === name)
        ?.logical_type as any
    ).isAdjustedToUTC;
  assert.deepEqual([zoned("instant"), zoned("clock")], [true, false]);
  fs.copyFileSync(made.path, path.join(box.data, "copy.parquet"));
  assert.deepEqual(await (await box.serve()).rows("SELECT * FROM copy"), [
    [
      "9007199254740993",
      "90071992547409.94",
      0.1,
      true,
      "1901-02-03",
      "2025-01-01T00:00:00.000001Z",
      "2025-01-01T09:00:00",
      "[1]",
      "NaN",
    ],
    [null, "-0.001", "-Infinity", null, null, null, null, null, "1"],
  ]);
});

test("ClickHouse's own types are in a form that another reader understands", async (t) => {
  const server = await serve(t, {}, { ASSAY_URL: clickHouse.url("reader") });
  const id = "00000000-0000-7000-8000-00000000002a";
  const made = await server.call("export_query", {
    format: "parquet",
    sql: `SELECT toUInt256('18446744073709551617') AS wide, [toUUID('${id}')] AS ids, toIPv4('10.0.0.1') AS ip, CAST('b', 'Enum8(''a'' = 1, ''b'' = 2)') AS e,
      unhex('ff') AS bytes, toDateTime('2025-01-01 09:00:00', 'Asia/Tokyo') AS at, toDate('2025-03-04') AS day, NULL AS nothing, [] AS none, toLowCardinality('x') AS low`,
  });
  assert.deepEqual(await readParquet(made.path), [
    {
      wide: "18446744073709551617",
      ids: [id],
      ip: "10.0.0.1",
      e: "b",
      bytes: "0xff",
      at: new Date("2025-01-01T00:00Z"),
      day: new Date("2025-03-04"),
      nothing: null,
      none: [],
      low: "x",
    },
  ]);
});

test("a refused, failed or oversize export leaves no file", async (t) => {
  const box = new Sandbox(t);
  const server = await box.serve({ ASSAY_URL: postgres.url(), ASSAY_MAX_EXPORT_GB: "0.001" });
  for (const [args, code] of [
    [{ sql: "DELETE FROM t" }, "NOT_READ_ONLY"],
    [{ sql: "SELECT 1", format: "ods" }, "INVALID_ARGUMENT"],
    [{ sql: "SELECT 1", name: "../up" }, "INVALID_ARGUMENT"],
    [{ sql: `SELECT 1 / (50000 - n) FROM ${postgres.series(60_000)}` }, "QUERY_FAILED"],
    [{ sql: `SELECT n FROM ${postgres.series(2_000_000_000)}` }, "TOO_LARGE"],
  ] as const) {
    assert.equal((await server.failure("export_query", args)).code, code);
  }
  const files = (fs.readdirSync(box.home, { recursive: true }) as string[]).filter((name) =>
    /export|spool/.test(name),
  );
  assert.deepEqual(files, []);
});

test("an export can run in the background, and an old one expires", async (t) => {
  const box = new Sandbox(t);
  const server = await box.serve({ ASSAY_RESULT_DAYS: "0.00001" });
  const { query_id } = await server.call("export_query", {
    sql: "SELECT 1 AS a",
    background: true,
  });
  const { result } = await server.background("get_query_results", { query_id, wait_seconds: 50 });
  assert.equal(fs.readFileSync(result.path, "utf8"), "a\n1\n");
  await server.query("SELECT sleep(1)");
  await server.call("export_query", { sql: "SELECT 2" });
  assert.equal(fs.existsSync(result.path), false);
});
