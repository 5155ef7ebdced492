// Replies stay within their size, every cut is declared, and pages add up to the whole.
import assert from "node:assert/strict";
import { test } from "node:test";
import { jsonBytes, namesOf, range, sha256 } from "../support/data.ts";
import { serve } from "../support/sandbox.ts";
import type { Server } from "../support/server.ts";

const BYTES = 4000;
const SMALL_REPLIES = { ASSAY_MAX_RESPONSE_BYTES: `${BYTES}` };

const numbered = (prefix: string, count: number) =>
  range(count).map((n) => prefix + `${n}`.padStart(3, "0"));
const csvFiles = (names: string[]) =>
  Object.fromEntries(names.map((name) => [`${name}.csv`, "a\n1\n"]));

/** Measures the text as it was sent, for every tool result so far. */
function assertAllFit(server: Server, bytes = BYTES) {
  const texts = server.received.flatMap(({ result }) => result?.content?.[0].text ?? []);
  assert.notEqual(texts.length, 0);
  const oversize = texts.filter((text) => Buffer.byteLength(text) > bytes);
  assert.deepEqual(
    oversize.map((text) => `${Buffer.byteLength(text)} bytes: ${text.slice(0, 80)}`),
    [],
  );
}

function assertCut(reply: any, warning: RegExp) {
  assert.equal(reply.truncated, true);
  assert.match(reply.warnings.join("\n"), warning);
}

test("row caps", async (t) => {
  const server = await serve(t, {}, { ASSAY_MAX_ROWS: "150" });
  const numbers = (count: number, args = {}) =>
    server.query(`SELECT number FROM numbers(${count})`, args);
  const whole = await numbers(100);
  assert.deepEqual([whole.row_count, whole.truncated, whole.warnings], [100, false, []]);

  const cut = await numbers(101);
  assert.deepEqual(cut.rows.flat(), range(100));
  assertCut(cut, /more than these 100 rows.*raise max_rows/);
  assertCut(
    await server.call("get_result", { result_id: cut.result_id }),
    /more than these 100 rows/,
  );

  const atCeiling = await numbers(1000, { max_rows: 1000 });
  assert.equal(atCeiling.row_count, 150);
  assertCut(atCeiling, /ceiling/);
});

test("results larger than a reply", async (t) => {
  const server = await serve(t, {}, SMALL_REPLIES);
  const sql = "SELECT number, repeat('é\"\\n', number % 40) AS text FROM numbers(300)";
  const rows = range(300).map((n) => [n, 'é"\n'.repeat(n % 40)]);
  const first = await server.query(sql, { max_rows: 300 });
  const { result_id } = first;

  await t.test("get_result goes on where execute_query stopped", async () => {
    assertCut(first, new RegExp(`Only rows 1 to ${first.row_count} of 300 `));
    const rest = await server.pages("get_result", { result_id, page_token: first.next_page_token });
    assert.deepEqual(
      [first, ...rest].flatMap((page) => page.rows),
      rows,
    );
  });

  await t.test("get_result's pages add up to the hashed rows", async () => {
    const pages = await server.pages("get_result", { result_id });
    assert.deepEqual(
      pages.flatMap((page) => page.rows),
      rows,
    );
    for (const page of pages) {
      assert.deepEqual(
        [page.sha256, page.total_rows, page.row_count],
        [sha256(JSON.stringify(rows)), 300, page.rows.length],
      );
    }
    for (const page of pages.slice(0, -1)) assertCut(page, /Pass next_page_token/);
  });

  await t.test("a token works only for its own result", async () => {
    const other = await server.query(sql, { max_rows: 300 });
    for (const page_token of [other.next_page_token, "made up"]) {
      assert.equal(
        (await server.failure("get_result", { result_id, page_token })).code,
        "INVALID_ARGUMENT",
      );
    }
  });

  await t.test("a huge cell is cut, and its neighbours are not", async () => {
    const reply = await server.query("SELECT 7 AS n, repeat('売', 500000) AS huge, 'kept' AS word");
    const [[n, huge, word]] = reply.rows;
    assert.deepEqual([n, word], [7, "kept"]);
    assert.match(huge, /^売{500,}…$/);
    assertCut(reply, /column huge/);
    assert.deepEqual(
      (await server.call("get_result", { result_id: reply.result_id })).rows,
      reply.rows,
    );
    assertCut(await server.query("SELECT range(100000) AS list"), /column list/);
  });

  await t.test("long SQL is cut in its receipt", async () => {
    const reply = await server.query(`SELECT 7 -- ${"x".repeat(3 * BYTES)}`);
    const receipt = await server.call("get_result", { result_id: reply.result_id });
    assert.deepEqual(receipt.rows, [[7]]);
    assert.match(receipt.sql, /^SELECT 7 -- x+…$/);
    assertCut(receipt, /too long to show whole/);
  });

  await t.test("a long plan is cut", async () => {
    const union = range(150)
      .map((n) => `SELECT number + ${n} FROM numbers(5)`)
      .join(" UNION ALL ");
    assertCut(await server.call("explain_query", { sql: union }), /rest of the plan/);
  });

  await t.test("a row with too many columns is an error", async () => {
    const wide = `SELECT ${numbered("1 AS column_", 500).join()}`;
    assert.equal((await server.failure("execute_query", { sql: wide })).code, "TOO_LARGE");
  });

  assertAllFit(server);
});

test("the size cap stops an endless result", async (t) => {
  const server = await serve(t, {}, { ASSAY_MAX_ROWS: "10000000" });
  const reply = await server.query("SELECT repeat('x', 1000) FROM numbers(10000000000000)", {
    max_rows: 10_000_000,
  });
  assertCut(reply, /stopped after \d+ rows, at the 8(\.0)? MiB limit/);
  assert.ok(jsonBytes(reply) > 38_000, "The reply leaves its room unused.");
  assertAllFit(server, 40_000);
});

test("listings", async (t) => {
  const tables = numbered("table_", 120);
  const databases = numbered("region_", 150);
  const columns = numbered("column_é_", 200);
  const files = {
    ...csvFiles([...tables, ...databases.map((name) => `${name}/t`)]),
    "wide.csv": `${columns.join()}\n${range(200).join()}\n`,
  };
  const server = await serve(t, files, SMALL_REPLIES);
  const names = (pages: any[], list: string) => pages.flatMap((page) => namesOf(page[list]));

  await t.test("list_tables pages by count", async () => {
    const pages = await server.pages("list_tables", { name_pattern: "table\\_0%", page_size: 25 });
    assert.deepEqual(
      pages.map((page) => page.tables.length),
      [25, 25, 25, 25],
    );
    assert.deepEqual(names(pages, "tables"), tables.slice(0, 100));
    const foreign = { name_pattern: "%", page_token: pages[0].next_page_token };
    assert.equal((await server.failure("list_tables", foreign)).code, "INVALID_ARGUMENT");
  });

  await t.test("list_tables pages by size", async () => {
    assert.deepEqual(names(await server.pages("list_tables", { page_size: 200 }), "tables"), [
      "table", // The numbered files together.
      ...tables,
      "wide",
    ]);
    const wide = await server.call("list_tables", { like: "wide", include_detailed_columns: true });
    assert.deepEqual(namesOf(wide.tables), ["wide"]);
    assert.match(wide.warnings.join(), /describe_table has them/);
  });

  await t.test("list_databases pages by size", async () => {
    assert.deepEqual(names(await server.pages("list_databases"), "databases"), [
      "default",
      ...databases,
    ]);
  });

  await t.test("describe_table pages by size", async () => {
    const pages = await server.pages("describe_table", { table: "wide" });
    assert.deepEqual(names(pages, "columns"), columns);
    assert.match(
      pages[0].warnings.join(),
      new RegExp(`^${200 - pages[0].columns.length} more columns`),
    );
  });

  await t.test("completion stops at 100", async () => {
    const { completion } = await server.result("completion/complete", {
      ref: { type: "ref/prompt", name: "write_query" },
      argument: { name: "database", value: "region" },
    });
    assert.deepEqual(completion, { values: databases.slice(0, 100), total: 150, hasMore: true });
  });

  assertAllFit(server);
});

test("errors, problems and help fit a reply too", async (t) => {
  const broken = Object.fromEntries(numbered("broken_", 100).map((name) => [`${name}.json`, "{"]));
  const server = await serve(t, broken, { ...SMALL_REPLIES, ASSAY_TOOLSETS: "all" });
  const long = "x".repeat(5 * BYTES);
  const calls = [
    ["system_status", {}],
    ["list_tables", {}],
    ["execute_query", { sql: `SELECT ${long}` }],
    ["execute_query", { sql: `SELECT ${long}(1)` }],
    ["execute_query", { sql: `SELECT * FROM ${long}` }],
    ["execute_query", { sql: `SELECT toInt8('${long}')` }],
    ["execute_query", { sql: `SELECT 1 1 '${long}'` }],
    ["execute_query", { sql: "SELECT 1", [long]: 1 }],
    ["validate_sql", { sql: `SELECT * FROM ${long}` }],
    ["get_result", { result_id: long }],
    ["get_help", {}],
    ["get_help", { topic: "sql" }],
    ["search_tools", { query: "table query result tool server", limit: 25 }],
    ["get_tool_help", { names: namesOf((await server.result("tools/list")).tools).slice(0, 16) }],
  ] as const;
  for (const [tool, args] of calls) await server.attempt(tool, args);
  assertAllFit(server);
});
