// A whole result as an Excel workbook, read back by openpyxl.
import assert from "node:assert/strict";
import { test } from "node:test";
import { peakMebibytes } from "../support/engine.ts";
import { serve } from "../support/sandbox.ts";
import { postgresShop } from "../support/warehouses.ts";
import { readWorkbook, valuesOf } from "../support/workbooks.ts";

const postgres = await postgresShop();

test("xlsx", async (t) => {
  // ASan holds on to 256 MiB of freed memory, unless it is told otherwise.
  const env = { ASSAY_URL_SHOP: postgres.url(), ASAN_OPTIONS: "quarantine_size_mb=1" };
  const server = await serve(t, { "a.csv": "a\n1\n" }, env);
  const save = (sql: string, more = {}) =>
    server.call("export_query", { sql, format: "xlsx", source: "local", ...more });
  const refusal = (sql: string) =>
    server.failure("export_query", { sql, format: "xlsx", source: "local" });

  await t.test("text stays text", async () => {
    const texts = ["=1+1", "+1", "-1", "@x", "007", "1e5", "2025-03-04", " a ", "a\r\nb", "<&>"];
    texts.push("é😀", "a\0b\u0001", "\uffff", "http://example.com", "{=A1}");
    const sql = 'SELECT arrayJoin({texts:Array(String)}) AS "=A1"';
    const book = readWorkbook((await save(sql, { params: { texts } })).path);
    assert.deepEqual(
      book.Result.map(([[type, value]]) => [type, value]),
      ["=A1", ...texts].map((text) => ["s", text]),
    );
    assert.deepEqual(valuesOf(book.Query)[0], ["SQL", sql]);
  });

  await t.test("text that looks like an escape is escaped", async () => {
    const { Result } = readWorkbook((await save("SELECT '_x0041_' AS a")).path);
    assert.deepEqual(valuesOf(Result)[1], ["_x0041_"]);
  });

  await t.test("a value is typed, unless Excel would change it", async () => {
    const cases: [string, string, unknown][] = [
      ["123456789012345", "n", 123456789012345],
      ["1234567890123456", "s", "1234567890123456"],
      ["1234567890123.45", "n", 1234567890123.45],
      ["90071992547409.94", "s", "90071992547409.94"],
      ["0.1::float8", "n", 0.1],
      ["'NaN'::float8", "s", "NaN"],
      ["true", "b", true],
      ["NULL::int", "n", null],
      ["date '1900-03-01'", "d", "1900-03-01T00:00:00"],
      ["date '1899-12-31'", "s", "1899-12-31"],
      ["date '1900-02-28'", "s", "1900-02-28"],
      ["date '9999-12-31'", "d", "9999-12-31T00:00:00"],
      ["'infinity'::date", "s", "infinity"],
      ["timestamp '2025-01-01 23:59:59.9999'", "d", "2025-01-01T23:59:59.999000"],
      ["timestamptz '2025-01-01 09:00:00+09'", "d", "2025-01-01T00:00:00"],
      ["ARRAY[1, 2]", "s", "[1,2]"],
    ];
    const columns = cases.map(([sql], at) => `${sql} AS c${at}`);
    const made = await save(`SELECT ${columns.join()}`, { source: "shop" });
    const [, row] = readWorkbook(made.path).Result;
    assert.deepEqual(
      row.map(([type, value]) => [type, value]),
      cases.map(([, type, value]) => [type, value]),
    );
    assert.deepEqual([row[0][2], row[14][2]], ["0", 'yyyy-mm-dd hh:mm:ss" UTC"']);
    assert.deepEqual(
      made.warnings.map((warning: string) => /column (\w+)/.exec(warning)?.[1]).sort(),
      ["c1", "c10", "c12", "c13", "c3", "c5", "c9"],
    );
  });

  await t.test("Excel's limits are refused by name, in flat memory", async () => {
    const { exports } = await server.call("list_exports");
    await save("SELECT repeat('é', 32767) AS long");
    const long = await refusal("SELECT repeat('😀', 16384) AS long");
    assert.match(long.message, /32,767 characters.* column long/);
    const before = peakMebibytes(server.process.pid);
    const rows = await refusal("SELECT number FROM numbers(1048576)");
    assert.match(`${rows.code} ${rows.message}`, /^TOO_LARGE .*1,048,576 rows/);
    assert.equal((await save("SELECT number FROM numbers(1048575)")).row_count, 1048575);
    const added = peakMebibytes(server.process.pid) - before;
    assert.ok(added <= 50, `${added} MiB`);
    assert.equal((await server.call("list_exports")).exports.length, exports.length + 2);
  });
});
