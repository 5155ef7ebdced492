// The profile that stands in for mcp-clickhouse.
import assert from "node:assert/strict";
import { once } from "node:events";
import fs from "node:fs";
import http from "node:http";
import type { AddressInfo } from "node:net";
import path from "node:path";
import { test, type TestContext } from "node:test";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { startClickHouse } from "../../servers/clickhouse.ts";
import { namesOf, range, SHOP } from "../support/data.ts";
import { type Environment, PROGRAM, Sandbox } from "../support/sandbox.ts";
import { clickHouseShop, PASSWORD } from "../support/warehouses.ts";

const shop = await clickHouseShop({ timeZone: "Asia/Tokyo" });
const ORIGINAL = {
  CLICKHOUSE_HOST: "127.0.0.1",
  CLICKHOUSE_PORT: `${shop.port}`,
  CLICKHOUSE_USER: "admin",
  CLICKHOUSE_PASSWORD: PASSWORD,
  CLICKHOUSE_SECURE: "false",
};
const CHDB = { CLICKHOUSE_ENABLED: "false", CLICKHOUSE_HOST: undefined, CHDB_ENABLED: "true" };

/** An existing host's configuration, with only the command changed. */
async function connect(t: TestContext, env: Environment = {}, box = new Sandbox(t, SHOP)) {
  const client = new Client({ name: "assay-e2e", version: "1" });
  box.onClose(() => client.close());
  const command = path.join(path.dirname(PROGRAM), "mcp-clickhouse");
  await client.connect(
    new StdioClientTransport({
      command,
      stderr: "ignore",
      ...box.options({ ...ORIGINAL, ...env }),
    } as any),
  );
  const { tools } = await client.listTools();
  const call = async (name: string, args: object = {}) => {
    const { content, isError, structuredContent } = (await client.callTool({
      name,
      arguments: { ...args },
    })) as any;
    if (isError) return content[0].text;
    assert.deepEqual(structuredContent, { result: content[0].text });
    return JSON.parse(content[0].text);
  };
  return {
    client,
    tools,
    call,
    run: (query: string, params?: object) => call("run_query", { query, params }),
    chdb: (query: string) => call("run_chdb_select_query", { query }),
  };
}

test("it has the original's name, tools and shapes", async (t) => {
  const { client, tools, call, run } = await connect(t);
  assert.equal(client.getServerVersion()?.name, "mcp-clickhouse");
  assert.deepEqual(namesOf(tools), ["list_databases", "list_tables", "run_query"]);
  assert.deepEqual((await client.listPrompts()).prompts, []);
  assert.deepEqual(
    await call("list_databases"),
    (await shop.sql("SHOW DATABASES")).trim().split("\n"),
  );
  assert.deepEqual(
    await run(
      "SELECT {n:UInt64} AS n, [9007199254740991] AS a, toDecimal64('1.5', 2) AS d, toDateTime('2025-06-10 03:15:00') AS t, nan AS f",
      { n: "9007199254740993" },
    ),
    {
      columns: ["n", "a", "d", "t", "f"],
      rows: [["9007199254740993", [9007199254740991], "1.5", "2025-06-10 03:15:00+09:00", "NaN"]],
    },
  );
  assert.equal((await run("SELECT number FROM numbers(50000)")).rows.length, 50_000);
  assert.match(
    await run("SELECT * FROM shop.nope"),
    /^Query execution failed: There is no table shop.nope/,
  );
  assert.match(await run("SELECT 1", { unused: 1 }), /no placeholder/);

  const { tables, total_tables, next_page_token } = await call("list_tables", { database: "shop" });
  assert.deepEqual(
    [total_tables, next_page_token, tables[0].total_rows, tables[0].sorting_key],
    [1, null, 1000, "id"],
  );
  assert.equal(
    Object.keys(tables[0]).join(" "),
    "database name engine create_table_query dependencies_database dependencies_table engine_full sorting_key primary_key " +
      "total_rows total_bytes total_bytes_uncompressed parts active_parts total_marks comment columns",
  );
  assert.deepEqual(tables[0].columns[1], {
    database: "shop",
    table: "t",
    name: "name",
    column_type: "String",
    default_kind: "",
    default_expression: "",
    comment: "",
  });
  assert.deepEqual(await call("list_tables", { database: "no'pe" }), {
    tables: [],
    next_page_token: null,
    total_tables: 0,
  });
});

test("list_tables pages and filters, and refuses a token that is wrong", async (t) => {
  await shop.sql("CREATE DATABASE many");
  for (const index of range(6))
    await shop.sql(`CREATE TABLE many.t${index} (a UInt8) ENGINE = Memory`);
  const { call } = await connect(t);
  const search = { database: "many", like: "t%", not_like: "%3", include_detailed_columns: false };
  const first = await call("list_tables", { ...search, page_size: 2 });
  const page_token = first.next_page_token;
  const rest = await call("list_tables", { ...search, page_token });
  assert.deepEqual(namesOf([...first.tables, ...rest.tables]), ["t0", "t1", "t2", "t4", "t5"]);
  assert.deepEqual(
    [rest.total_tables, rest.next_page_token, rest.tables[0].columns],
    [5, null, []],
  );
  for (const change of [
    { page_token: "made-up" },
    { database: "shop" },
    { like: "%" },
    { not_like: null },
    { include_detailed_columns: true },
  ])
    assert.match(await call("list_tables", { ...search, page_token, ...change }), /page_token/);
  assert.match(await call("list_tables", { ...search, page_size: 0 }), /page_size/);
});

test("its variables for the time limit and the result's size hold", async (t) => {
  const { run } = await connect(t, {
    CLICKHOUSE_MCP_QUERY_TIMEOUT: "1",
    CLICKHOUSE_MCP_MAX_RESULT_BYTES: "2000",
    CLICKHOUSE_DATABASE: "shop",
  });
  assert.equal(await run(shop.endless), "Query timed out after 1 seconds");
  const cut = await run("SELECT * FROM t ORDER BY id");
  assert.deepEqual(
    [cut.truncated, cut.max_result_bytes, cut.rows.at(-1)],
    [true, 2000, [cut.rows.length, `n${cut.rows.length}`]],
  );
  assert.ok(JSON.stringify(cut).length <= 2000);
});

const DESTRUCTIVE = [
  "DROP TABLE vault.w",
  "truncate table vault.w",
  "DELETE FROM vault.w WHERE 1",
  "ALTER TABLE vault.w UPDATE s = '' WHERE 1",
  "ALTER TABLE vault.w /* x */ DROP COLUMN s",
  "CREATE OR REPLACE TABLE vault.w (a UInt8) ENGINE = Memory",
  "REPLACE TABLE vault.w (a UInt8) ENGINE = Memory",
  "ALTER TABLE vault.w CLEAR COLUMN s",
  "ALTER TABLE vault.w REPLACE PARTITION tuple() FROM vault.w",
  "DETACH TABLE vault.w PERMANENTLY",
];

test("writing takes one opt-in, and destroying takes both", async (t) => {
  const create =
    "CREATE TABLE vault.w (s String) ENGINE = MergeTree ORDER BY tuple() SETTINGS index_granularity = 64";
  for (const env of [{}, { CLICKHOUSE_ALLOW_DROP: "true" }, { CLICKHOUSE_ALLOW_WRITE_ACCESS: "1" }])
    assert.match(await (await connect(t, env)).run(create), /not a read-only/);
  const both = { CLICKHOUSE_ALLOW_WRITE_ACCESS: "True", CLICKHOUSE_ALLOW_DROP: "true" };
  const plain = await new Sandbox(t).serve({ ...ORIGINAL, ...both });
  assert.equal((await plain.failure("execute_query", { sql: create })).code, "NOT_READ_ONLY");
  assert.match(
    await (await connect(t, { ...both, CLICKHOUSE_USER: "reader" })).run(create),
    /readonly/,
  );

  const { run, tools } = await connect(t, { CLICKHOUSE_ALLOW_WRITE_ACCESS: "true" });
  assert.equal(tools.at(-1)?.annotations?.readOnlyHint, false);
  assert.deepEqual(await run(create), { columns: [], rows: [] });
  await run("INSERT INTO vault.w VALUES ('DROP; it') -- delete");
  await run(
    "INSERT INTO vault.w SELECT concat({update:String}, toString(truncate(1.5))) AS `drop`",
    { update: "n" },
  );
  for (const sql of DESTRUCTIVE) assert.match(await run(sql), /CLICKHOUSE_ALLOW_DROP/, sql);
  assert.match(await run("INSERT INTO vault.w SELECT * FROM file('x.csv')"), /not allowed/);
  assert.deepEqual((await run("SELECT s FROM vault.w ORDER BY s")).rows, [["DROP; it"], ["n1"]]);
  assert.match(await run("ALTER TABLE vault.w MODIFY TTL toDate(0)"), /CLICKHOUSE_ALLOW_DROP/);
  await run(`INSERT INTO vault.w (s) FORMAT JSONEachRow {"s":"x"}`);
  await run("INSERT INTO vault.w FORMAT TSV\nit's\nDROP TABLE vault.w\n");
  assert.deepEqual(
    (await run("SELECT count() FROM vault.w WHERE s IN ('x', 'it''s', 'DROP TABLE vault.w')")).rows,
    [[3]],
  );
  assert.match(await run("SELECT 1 UNION SELECT 2"), /ALL or DISTINCT/);

  const scoped = await connect(t, { ...both, ASSAY_DATABASES: "shop" });
  for (const sql of [
    "DROP TABLE vault.w",
    "DROP DATABASE vault",
    "TRUNCATE vault.w",
    "CREATE TABLE x AS vault.w",
    "RENAME TABLE t TO vault.t",
    "INSERT INTO t SELECT 1, s FROM vault.w",
  ])
    assert.match(await scoped.run(sql), /not permitted|Only tables/, sql);
  await (await connect(t, both)).run("DROP TABLE vault.w");
  assert.equal(await shop.sql("EXISTS vault.w"), "0\n");
});

test("what it cannot honour stops start-up", (t) => {
  for (const [env, cause] of [
    [{}, /CLICKHOUSE_HOST/],
    [{ ...ORIGINAL, MCP_MIDDLEWARE_MODULE: "guard" }, /middleware/],
    [{ ...CHDB, ASSAY_CHDB_HOSTS: "*" }, /ASSAY_CHDB_HOSTS/],
  ] as const) {
    const { status, stderr } = new Sandbox(t).run(["--profile", "clickhouse"], { env });
    assert.equal(status, 2);
    assert.match(stderr, cause);
  }
});

test("the chDB tool's file() reads only the served data", async (t) => {
  const box = new Sandbox(t, { ...SHOP, ".env": "canary=1\n", "eu/more.csv": "city\nPisa\n" });
  box.write({ "canary.csv": "word\ncanary\n" }, box.work);
  fs.symlinkSync(path.join(box.work, "canary.csv"), path.join(box.data, "link.csv"));
  const { client, tools, chdb } = await connect(
    t,
    { ...CHDB, ASSAY_HOME: path.join(box.data, "state") },
    box,
  );
  assert.deepEqual(namesOf(tools), ["run_chdb_select_query"]);
  assert.match(
    ((await client.getPrompt({ name: "chdb_initial_prompt" })).messages[0].content as any).text,
    /10 raw rows/,
  );

  assert.deepEqual(
    await chdb("SELECT sum(price) AS total, toUInt64(-1) AS big FROM file('orders.csv')"),
    [{ total: 9, big: "18446744073709551615" }],
  );
  assert.deepEqual(
    await chdb(`SELECT count() AS n FROM file('${box.data}/eu/*.csv', 'CSVWithNames')`),
    [{ n: 3 }],
  );
  assert.deepEqual(await chdb("SELECT 1 WHERE 0"), []);
  for (const from of [
    "'../work/canary.csv'",
    `'${box.work}/canary.csv'`,
    "'link.csv'",
    "'.env', LineAsString",
    "'state/security_audit/*'",
    "concat('../work/', 'canary.csv')",
  ])
    assert.match(
      (await chdb(`SELECT * FROM file(${from})`)).message,
      /No served file|plain string/,
      from,
    );
  for (const sql of [
    "CREATE TABLE x (a UInt8) ENGINE = Memory",
    "SELECT file('orders.csv')",
    "SELECT nope",
  ])
    assert.equal((await chdb(sql)).status, "error", sql);
});

test("its url() and s3() read only listed hosts, and follow no redirect", async (t) => {
  const seen: string[] = [];
  const listen = async (name: string, redirect?: string) => {
    const server = http.createServer((request, response) => {
      seen.push(name);
      if (request.url?.includes("moved"))
        response.writeHead(302, { location: `http://${redirect}/bucket/a.csv` }).end();
      else
        response
          .writeHead(200, {
            "content-length": 6,
            "last-modified": new Date(0).toUTCString(),
            etag: '"1"',
          })
          .end("n\n4\n5\n");
    });
    await once(server.listen(0, "127.0.0.1"), "listening");
    t.after(() => server.close().closeAllConnections());
    return `127.0.0.1:${(server.address() as AddressInfo).port}`;
  };
  const unlisted = await listen("unlisted");
  const listed = await listen("listed", unlisted);
  const { chdb } = await connect(t, { ...CHDB, ASSAY_CHDB_HOSTS: listed });
  for (const reader of ["url", "s3"]) {
    assert.deepEqual(
      await chdb(
        `SELECT sum(n) AS n FROM ${reader}('http://${listed}/bucket/a.csv', 'CSVWithNames')`,
      ),
      [{ n: 9 }],
    );
    for (const host of [unlisted, `${listed}@${unlisted}`, `{${listed},${unlisted}}`])
      assert.match(
        (await chdb(`SELECT * FROM ${reader}('http://${host}/bucket/a.csv')`)).message,
        /ASSAY_CHDB_HOSTS/,
      );
  }
  assert.equal((await chdb(`SELECT * FROM url('http://${listed}/moved.csv')`)).status, "error");
  assert.ok(!seen.includes("unlisted"));
});

test("CHDB_DATA_PATH's tables can be read, and stay", async (t) => {
  const maker = await startClickHouse();
  t.after(() => maker.close());
  await maker.sql("CREATE DATABASE kept");
  await maker.sql("CREATE TABLE kept.t ENGINE = MergeTree ORDER BY n AS SELECT 7 AS n");
  await maker.stop();
  for (const turn of range(2)) {
    const { client, chdb } = await connect(t, { ...CHDB, CHDB_DATA_PATH: maker.dataFolder });
    assert.deepEqual(await chdb("SELECT n FROM kept.t"), [{ n: 7 }], `turn ${turn}`);
    await client.close();
  }
});
