// The driver for ClickHouse servers and clusters.
import assert from "node:assert/strict";
import { after, test } from "node:test";
import { makeCertificates } from "../../servers/certificates.ts";
import { startCluster } from "../../servers/clickhouse.ts";
import { startTlsProxy } from "../../servers/tls_proxy.ts";
import { serve } from "../support/sandbox.ts";
import { clickHouseShop, PASSWORD, SECRET } from "../support/warehouses.ts";

const shop = await clickHouseShop({
  queryLog: true,
  users: {
    two: { settings: { readonly: 2 } },
    capped: { settings: { max_rows_to_read: 10, read_overflow_mode: "break", max_block_size: 5 } },
    locked: { settings: { readonly: 1, max_result_rows: 10, result_overflow_mode: "break" } },
    cached: { settings: { use_query_cache: 1 } },
  },
});
const certificates = makeCertificates("warehouse.test", "admin");
after(() => certificates.close());

const FAILS_LATE = "SELECT number, throwIf(number = 3000000, 'late failure') FROM numbers(4000000)";

for (const options of ["", "?compress=true"]) {
  test(`an error after the first rows is an error, never a short result ${options}`, async (t) => {
    const server = await serve(t, {}, { ASSAY_URL: shop.url("reader") + options });
    for (const format of ["csv", "parquet"]) {
      const error = await server.failure("export_query", { sql: FAILS_LATE, format });
      assert.deepEqual([error.code, error.message], ["QUERY_FAILED", "late failure."]);
    }
    const lookalike = "\r\n__exception__\r\nCode: 1. DB::Exception: no (version 1)\n";
    assert.deepEqual(await server.rows("SELECT {text:String}", { params: { text: lookalike } }), [
      [lookalike],
    ]);
  });
}

test("every query carries an id, and values travel as parameters", async (t) => {
  const server = await serve(t, {}, { ASSAY_URL: shop.url("two") });
  assert.deepEqual(
    await server.rows("SELECT length({text:String}) AS marked", { params: { text: "a\t'b" } }),
    [[4]],
  );
  await shop.sql("SYSTEM FLUSH LOGS");
  const ids = await shop.sql(
    "SELECT DISTINCT substring(query_id, 1, 6) FROM system.query_log WHERE user = 'two'",
  );
  assert.equal(ids, "assay-\n");
});

test("an account's settings cannot silently shorten a result, or serve an old one", async (t) => {
  const as = (user: string, options = "") => serve(t, {}, { ASSAY_URL: shop.url(user) + options });
  assert.match(
    (await (await as("capped")).failure("execute_query", { sql: "SELECT sum(id) FROM t" })).message,
    /Limit for rows/,
  );
  assert.match(
    (await (await as("locked")).failure("execute_query", { sql: "SELECT id FROM t" })).message,
    /result_overflow_mode=break/,
  );

  // This server keeps no cache, so the setting that each query ran with has to tell.
  await (await as("cached")).query("SELECT 'fresh' AS marked");
  await (await as("cached", "?query_cache=true")).query("SELECT 'asked' AS marked");
  await shop.sql("SYSTEM FLUSH LOGS");
  const ran =
    "FROM system.query_log WHERE type = 'QueryFinish' AND user = 'cached' AND query LIKE 'SELECT % AS marked%'";
  assert.equal(
    await shop.sql(`SELECT Settings['use_query_cache'] = '1' ${ran} ORDER BY query DESC`),
    "0\n1\n",
  );
});

test("a user's function is judged by its body", async (t) => {
  await shop.sql("CREATE FUNCTION twice AS (x) -> x * 2");
  await shop.sql("CREATE FUNCTION peek AS (x) -> (SELECT max(name) FROM vault.secrets)");
  await shop.sql("CREATE FUNCTION wrapped AS (x) -> peek(x)");
  const env = { ASSAY_URL: shop.url(), ASSAY_DATABASES: "shop" };
  const server = await serve(t, {}, env);
  assert.deepEqual(await server.rows("SELECT twice(4), sumIf(id, id < 3) FROM t"), [[8, 3]]);
  for (const sql of ["SELECT peek(1)", "SELECT wrapped(1)", "SELECT arrayMap(peek, [1])"])
    assert.equal((await server.failure("execute_query", { sql })).code, "NOT_ALLOWED", sql);
  assert.deepEqual(
    await (await serve(t, {}, { ...env, ASSAY_ALLOWED_FUNCTIONS: "peek" })).rows("SELECT peek(1)"),
    [[SECRET]],
  );
});

test("a native port, a missing role and a missing grant each name their cause", async (t) => {
  const cause = async (url: string, sql = "SELECT 1") =>
    (await serve(t, {}, { ASSAY_URL: url })).failure("execute_query", { sql });
  const native = shop.url().replace(`:${shop.port}`, `:${shop.tcpPort}`);
  assert.match((await cause(native)).message, /native-protocol port/);
  assert.match(
    (await cause(native.replace("clickhouse:", "clickhouses:"))).hint,
    /another protocol/,
  );
  assert.match((await cause(`${shop.url()}?role=analysts`)).message, /role.*analysts/);
  assert.equal(
    (await cause(shop.url("narrow"), "SELECT * FROM vault.secrets")).code,
    "NOT_ALLOWED",
  );
});

test("TLS, with a CA, a server name, a client certificate and a proxy path", async (t) => {
  const proxy = await startTlsProxy(shop.port, {
    ...certificates.server,
    prefix: "/clickhouse",
    clientAuthority: certificates.authority,
  });
  t.after(() => proxy.close());
  const env = {
    CLICKHOUSE_HOST: "127.0.0.1",
    CLICKHOUSE_PORT: `${proxy.port}`,
    CLICKHOUSE_USER: "admin",
    CLICKHOUSE_PASSWORD: PASSWORD,
    CLICKHOUSE_PROXY_PATH: "clickhouse",
    CLICKHOUSE_CA_CERT: certificates.authority,
    CLICKHOUSE_SERVER_HOST_NAME: "warehouse.test",
    CLICKHOUSE_CLIENT_CERT: certificates.client.certificate,
    CLICKHOUSE_CLIENT_CERT_KEY: certificates.client.key,
    CLICKHOUSE_TLS_MODE: "proxy",
  };
  const attempt = async (changes: object) =>
    (await serve(t, {}, { ...env, ...changes })).attempt("execute_query", {
      sql: "SELECT count() FROM shop.t",
    });

  assert.deepEqual((await attempt({})).rows, [[1000]]);
  assert.deepEqual(
    [proxy.requests[0].serverName, proxy.requests[0].clientName],
    ["warehouse.test", "admin"],
  );
  assert.ok(proxy.requests.every(({ path }) => !path.includes("p%40ss")));
  assert.deepEqual(
    (await attempt({ CLICKHOUSE_CA_CERT: undefined, CLICKHOUSE_VERIFY: "false" })).rows,
    [[1000]],
  );
  assert.deepEqual(
    (await attempt({ CLICKHOUSE_CA_CERT: undefined, SSL_CERT_FILE: certificates.authority })).rows,
    [[1000]],
  );

  assert.match(
    (await attempt({ CLICKHOUSE_CA_CERT: undefined })).error.message,
    /Cannot trust the TLS certificate/,
  );
  assert.match(
    (await attempt({ CLICKHOUSE_SERVER_HOST_NAME: undefined })).error.message,
    /Cannot trust the TLS certificate/,
  );
  assert.match(
    (await attempt({ CLICKHOUSE_CLIENT_CERT_KEY: certificates.server.key })).error.message,
    /client certificate/,
  );
  assert.match(
    JSON.stringify(
      await attempt({ CLICKHOUSE_CLIENT_CERT: undefined, CLICKHOUSE_CLIENT_CERT_KEY: undefined }),
    ),
    /certificate/,
  );
  assert.match((await attempt({ CLICKHOUSE_PROXY_PATH: undefined })).error.hint, /proxy path/);

  await attempt({ CLICKHOUSE_TLS_MODE: undefined });
  const { headers } = proxy.requests.at(-1) ?? assert.fail();
  assert.deepEqual(
    [
      headers["x-clickhouse-ssl-certificate-auth"],
      headers["x-clickhouse-user"],
      headers.authorization,
    ],
    ["on", "admin", undefined],
  );
});

test("a Distributed table reads both shards, and fails clearly with one down", async (t) => {
  const cluster = await startCluster({
    users: { lenient: { settings: { skip_unavailable_shards: 1 } } },
  });
  t.after(() => cluster.close());
  const [first, second] = cluster.shards;
  for (const [index, shard] of cluster.shards.entries())
    await shard.sql(
      `CREATE TABLE part ENGINE = MergeTree ORDER BY n AS SELECT number AS n FROM numbers(${index * 500 + 1}, 500)`,
    );
  await first.sql("CREATE TABLE whole AS part ENGINE = Distributed(pair, default, part)");
  const sql = "SELECT count(), sum(n) FROM whole";
  const servers = await Promise.all(
    ["reader", "lenient"].map((user) => serve(t, {}, { ASSAY_URL: first.url(user) })),
  );
  for (const server of servers) assert.deepEqual(await server.rows(sql), [[1000, 500500]]);

  await second.stop();
  for (const server of servers) {
    const error = await server.failure("execute_query", { sql });
    assert.equal(error.code, "UNAVAILABLE");
    assert.match(error.message, /shard/);
  }
  await second.restart();
  assert.deepEqual(await servers[0].rows(sql), [[1000, 500500]]);
});
