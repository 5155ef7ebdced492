// Each piece of bad input gets a clear error, and the next call works.
import assert from "node:assert/strict";
import { test, type TestContext } from "node:test";
import { SHOP } from "../support/data.ts";
import { serve } from "../support/sandbox.ts";

const MESSAGE_LIMIT = 16 << 20;
const SQL_LIMIT = 256 << 10;

async function setUp(t: TestContext, env = {}) {
  const server = await serve(t, SHOP, env);
  const check = (name: string, body: () => Promise<void>) =>
    t.test(name, async () => {
      await body();
      // The guard knows the first from the last time, and has to parse the second.
      assert.deepEqual(await server.rows("SELECT id, item FROM orders WHERE id = 2"), [
        [2, "cake"],
      ]);
      assert.deepEqual(await server.rows(`SELECT ${server.sent.length}`), [
        [server.sent.length - 1],
      ]);
    });
  return { server, check };
}

function ping(params: string) {
  return `{"jsonrpc":"2.0","id":"bad","method":"ping","params":${params}}`;
}

function pingOfSize(bytes: number) {
  return ping(`{"x":"${"x".repeat(bytes - ping('{"x":""}').length)}"}`);
}

function pingOfDepth(depth: number) {
  return ping(`{"x":${"[".repeat(depth - 2)}${"]".repeat(depth - 2)}}`);
}

const NOT_UTF8 = Buffer.from(ping('{"x":"\xff\xfe"}'), "latin1");
const MESSAGES = [
  { name: "text that is not JSON", line: "hello", code: -32700, says: /JSON/ },
  {
    name: "JSON that is cut short",
    line: ping("{}").slice(0, -1),
    id: "bad",
    code: -32700,
    says: /JSON/,
  },
  { name: "invalid UTF-8", line: NOT_UTF8, id: "bad", code: -32700, says: /not valid UTF-8/ },
  { name: "a NUL byte", line: "\0", code: -32700, says: /JSON/ },
  { name: "JSON that is no object", line: "42", code: -32600, says: /must be a JSON object/ },
  {
    name: "another JSON-RPC version",
    line: ping("{}").replace("2.0", "1.0"),
    id: "bad",
    code: -32600,
    says: /jsonrpc/,
  },
  {
    name: "an id that is an object",
    line: ping("{}").replace('"bad"', "{}"),
    code: -32600,
    says: /id must be/,
  },
  { name: "params that are a list", line: ping("[]"), id: "bad", code: -32602, says: /params/ },
  {
    name: "a byte over 16 MiB",
    line: pingOfSize(MESSAGE_LIMIT + 1),
    id: "bad",
    code: -32600,
    says: /16(\.0)? MiB/,
  },
  {
    name: "40 MiB with the id last",
    line: `{"method":"ping","params":{"x":"${"x".repeat(40 << 20)}"},"jsonrpc":"2.0","id":"bad"}`,
    id: "bad",
    code: -32600,
    says: /16(\.0)? MiB/,
  },
  { name: "nesting of 129", line: pingOfDepth(129), id: "bad", code: -32600, says: /128/ },
  {
    name: "nesting of a million",
    line: pingOfDepth(1_000_000),
    id: "bad",
    code: -32600,
    says: /128/,
  },
];

test("bad messages", async (t) => {
  const { server, check } = await setUp(t);
  for (const { name, line, id, code, says } of MESSAGES) {
    await check(name, async () => {
      const answer = await server.exchange(line);
      assert.deepEqual([answer.id, answer.error?.code], [id, code]);
      assert.match(answer.error.message, says);
    });
  }
  await check("the limits themselves are allowed", async () => {
    assert.deepEqual((await server.exchange(pingOfSize(MESSAGE_LIMIT))).result, {});
    assert.deepEqual((await server.exchange(pingOfDepth(128))).result, {});
  });
});

const nested = (depth: number) => `SELECT ${"(".repeat(depth)}7${")".repeat(depth)}`;
const sqlOfSize = (bytes: number) => "SELECT 7 -- ".padEnd(bytes, "x");

const STATEMENTS = [
  {
    name: "a byte over 256 KiB",
    sql: sqlOfSize(SQL_LIMIT + 1),
    code: "TOO_LARGE",
    says: /256(\.0)? KiB/,
  },
  { name: "nesting of 129", sql: nested(129), code: "TOO_LARGE", says: /128/ },
  { name: "nesting of 100,000", sql: nested(100_000), code: "TOO_LARGE", says: /128/ },
  { name: "no statement", sql: " ", code: "INVALID_SQL", says: /empty|no statement/i },
  {
    name: "a syntax error",
    sql: "SELECT * FROM orders WHERE",
    code: "INVALID_SQL",
    says: /syntax/i,
  },
  {
    name: "an unknown table",
    sql: "SELECT * FROM order",
    code: "NOT_FOUND",
    says: /Nearest: default\.orders/,
  },
  {
    name: "an unknown column",
    sql: "SELECT prise FROM orders",
    code: "NOT_FOUND",
    says: /prise.*Nearest: price/,
  },
  {
    name: "a failure at the first row",
    sql: "SELECT intDiv(1, id - 1) FROM orders",
    code: "QUERY_FAILED",
    says: /Division by zero/,
  },
  {
    name: "a failure after some rows",
    sql: "SELECT number, throwIf(number = 300000) FROM numbers(400000) WHERE number % 10000 = 0",
    code: "QUERY_FAILED",
    says: /throwIf/,
  },
  {
    name: "too much memory",
    sql: "SELECT length(groupArray(number)) FROM numbers(1000000000)",
    code: "TOO_LARGE",
    says: /memory/i,
  },
];

test("bad SQL", async (t) => {
  const { server, check } = await setUp(t, { ASSAY_MAX_QUERY_MEMORY_GB: "0.1" });
  for (const { name, sql, code, says } of STATEMENTS) {
    await check(name, async () => {
      const error = await server.failure("execute_query", { sql });
      assert.equal(error.code, code, error.message);
      assert.match(`${error.message} ${error.hint}`, says);
    });
  }
  await check("the limits themselves are allowed", async () => {
    assert.deepEqual(await server.rows(sqlOfSize(SQL_LIMIT)), [[7]]);
    assert.deepEqual(await server.rows(nested(128)), [[7]]);
  });
});

const sql = "SELECT 1";
const ARGUMENTS: [string, unknown, string][] = [
  ["execute_query", {}, "execute_query needs the argument sql."],
  ["execute_query", { sql: null }, "execute_query needs the argument sql."],
  ["execute_query", { sql: [sql] }, "sql must be a string."],
  ["execute_query", { sql, max_rows: "ten" }, "max_rows must be a whole number."],
  ["execute_query", { sql, max_rows: 1.5 }, "max_rows must be a whole number."],
  ["execute_query", { sql, max_rows: 0 }, "max_rows must be at least 1."],
  ["execute_query", { sql, params: "[1]" }, "params must be an object."],
  ["execute_query", [sql], "The arguments must be a JSON object."],
  [
    "list_tables",
    { include_detailed_columns: "maybe" },
    "include_detailed_columns must be true or false.",
  ],
  ["get_tool_help", { names: [{}] }, "names must be a list of strings."],
  ["system_status", { verbose: true }, "system_status has no argument verbose."],
];

test("arguments", async (t) => {
  const { server, check } = await setUp(t);
  for (const [tool, args, message] of ARGUMENTS) {
    await check(`${tool} ${JSON.stringify(args)}`, async () => {
      const error = await server.failure(tool, args);
      assert.deepEqual([error.code, error.message], ["INVALID_ARGUMENT", message]);
    });
  }

  await check("an unknown name gets the nearest ones", async () => {
    assert.match(
      (await server.failure("execute_query", { sql, maxrows: 1 })).hint,
      /^Nearest: max_rows/,
    );
    assert.match(
      (await server.failure("execute_query", { sql, source: "locl" })).hint,
      /^Nearest: local/,
    );
    assert.match((await server.failure("list_tables", { database: "eur" })).hint, /^Nearest: eu/);
    assert.match(
      (await server.failure("describe_table", { table: "oders" })).hint,
      /^Nearest: default\.orders/,
    );
    const { error } = await server.request("tools/call", { name: "execute_qeury" });
    assert.match(error.message, /Nearest: execute_query/);
  });

  await check("what has a certain meaning is forgiven", async () => {
    const five = "SELECT number FROM numbers(5)";
    assert.deepEqual(await server.rows(five, { max_rows: "2" }), [[0], [1]]);
    assert.equal(
      (await server.query(five, { max_rows: null, source: null, params: null })).row_count,
      5,
    );
    assert.equal((await server.query(five, { max_rows: 1e30 })).row_count, 5);
    assert.deepEqual(await server.rows("SELECT {n:UInt8}", { params: '{"n": 7}' }), [[7]]);
    assert.deepEqual((await server.call("execute_query", '{"sql": "SELECT 7"}')).rows, [[7]]);
    const listing = await server.call("list_tables", {
      include_detailed_columns: "True",
      page_size: 5000,
    });
    assert.deepEqual([listing.include_detailed_columns, listing.page_size], [true, 200]);
    assert.equal(
      (await server.call("get_tool_help", { names: "get_help" })).tools[0].name,
      "get_help",
    );
  });
});
