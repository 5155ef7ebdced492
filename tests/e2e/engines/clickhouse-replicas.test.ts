// A ClickHouse service behind a gateway. The gateways are stand-ins: see README.md.
import assert from "node:assert/strict";
import { test, type TestContext } from "node:test";
import { until } from "../support/engine.ts";
import { type Answerer, startGateway } from "../support/gateway.ts";
import { Sandbox, serve } from "../support/sandbox.ts";
import { clickHouseShop } from "../support/warehouses.ts";

const shop = await clickHouseShop({
  users: {
    documented: {
      settings: { readonly: 2 },
      grants: [
        "GRANT SELECT ON shop.*",
        "GRANT SELECT ON scratch.*",
        "GRANT CREATE TEMPORARY TABLE ON *.*",
      ],
    },
  },
});

const gateway = (t: TestContext, answer: Answerer, user = "reader") =>
  startGateway(t, shop, answer, user);

const isEndless = (sql: string) => sql.startsWith("SELECT") && sql.includes("AS endless");
const untilStopped = () =>
  until("the query has stopped", async () => (await shop.countEndless()) === 0);

for (const misses of [2, 70]) {
  test(`a query is killed though the first ${misses} connections go to other replicas`, async (t) => {
    const sockets = new Set();
    const url = await gateway(t, ({ sql, socket, forward }) => {
      const isElsewhere = sql.startsWith("KILL") && sockets.add(socket).size <= misses;
      return forward(isElsewhere ? "KILL QUERY WHERE query_id = 'none' ASYNC" : undefined);
    });
    const server = await serve(t, {}, { ASSAY_URL: url });
    const { query_id } = await server.call("start_query", { sql: shop.endless });
    await until("it runs", async () => (await shop.countEndless()) === 1);
    await server.call("cancel_query", { query_id });
    await untilStopped();
  });
}

test("a query is killed when the gateway gives up on it", async (t) => {
  const url = await gateway(t, async ({ sql, forward }) => {
    if (!isEndless(sql)) return forward();
    forward().catch(() => undefined);
    await until("it runs", async () => (await shop.countEndless()) === 1);
    return { status: 504, headers: {}, body: Buffer.from("Gateway Timeout") };
  });
  assert.equal(
    (await (await serve(t, {}, { ASSAY_URL: url })).failure("execute_query", { sql: shop.endless }))
      .code,
    "UNAVAILABLE",
  );
  await untilStopped();
});

test("the account of the manual takes a time limit and cancel-on-close, and reads a scratch table's latest rows", async (t) => {
  const sent: Record<string, URLSearchParams> = {};
  const url = await gateway(
    t,
    ({ sql, settings, forward }) => (
      (sent[/^SELECT.* AS (\w+) FROM/.exec(sql)?.[1] ?? ""] = settings),
      forward()
    ),
    "documented",
  );
  const server = await serve(t, {}, { ASSAY_URL: url, ASSAY_SCRATCH_URL: shop.url() });
  const { table } = await server.call("create_scratch_table", {
    name: "copy",
    sql: "SELECT id FROM t",
  });
  assert.deepEqual(await server.rows(`SELECT count() AS copied FROM ${table}`), [[1000]]);
  assert.deepEqual(await server.rows("SELECT count() AS live FROM t"), [[1000]]);
  assert.ok(Number(sent.live.get("max_execution_time")) > 0);
  assert.equal(sent.live.get("cancel_http_readonly_queries_on_client_close"), "1");
  assert.deepEqual(
    [sent.copied, sent.live].map((each) => each.get("select_sequential_consistency")),
    ["1", null],
  );
});

test("a locked account is refused a scratch table that a replica may lag behind", async (t) => {
  // This server has no replicated tables, so the gateway calls its own tables such.
  let isShared = false;
  const url = await gateway(t, ({ sql, forward }) =>
    forward(isShared ? sql.replace("^(Shared|Replicated)", "MergeTree") : sql),
  );
  const env = { ASSAY_URL: url, ASSAY_SCRATCH_URL: shop.url() };
  const box = new Sandbox(t);
  const server = await box.serve(env);
  const { table } = await server.call("create_scratch_table", {
    name: "lagging",
    sql: "SELECT id FROM t",
  });
  assert.deepEqual(await server.rows(`SELECT count() FROM ${table}`), [[1000]]);
  isShared = true;
  assert.match(
    (await (await box.serve(env)).failure("execute_query", { sql: `SELECT count() FROM ${table}` }))
      .message,
    /select_sequential_consistency/,
  );
});

test("an older server's error never becomes rows, however it starts", async (t) => {
  let failure = { status: 200, text: "" };
  const url = await gateway(t, async ({ sql, forward }) => {
    const answer = await forward();
    if (!sql.startsWith("SELECT toUInt8")) return answer;
    return {
      ...answer,
      status: failure.status,
      body: Buffer.concat([
        failure.status === 200 ? answer.body : Buffer.alloc(0),
        Buffer.from(failure.text),
      ]),
    };
  });
  const server = await serve(t, {}, { ASSAY_URL: url });
  for (const start of [
    "Poco::Exception. Code: 1000, e.code() = 0,",
    "std::exception. Code: 1001, type: std::runtime_error, e.what() =",
    "Unknown exception. Code: 1002, type:",
    "Code: 1001. std::exception:",
  ]) {
    for (const status of [200, 500]) {
      failure = { status, text: `${start} disk trouble (version 24.8.4.13 (official build))\n` };
      const error = await server.failure("execute_query", {
        sql: "SELECT toUInt8(1) FROM t",
        max_rows: 5000,
      });
      assert.match(`${error.code} ${error.message}`, /^QUERY_FAILED .*disk trouble/);
    }
  }
});

test("a service that is waking is said to be, and in ClickHouse Cloud a query waits for it", async (t) => {
  let wake = (): void => undefined;
  const awake = new Promise<void>((resolve) => (wake = resolve));
  const url = await gateway(t, ({ forward }) => awake.then(() => forward()));
  const box = new Sandbox(t);
  const error = await (
    await box.serve({ ASSAY_URL: url, ASSAY_QUERY_TIMEOUT: "1" })
  ).failure("execute_query", { sql: "SELECT 1" });
  assert.deepEqual([error.code, /two minutes to wake/.test(error.hint)], ["UNAVAILABLE", true]);

  const cloud = await box.serve({
    ASSAY_URL: `${url}?server_host_name=own.clickhouse.cloud`,
    ASSAY_QUERY_TIMEOUT: "5",
  });
  const rows = cloud.rows("SELECT count() FROM t");
  // It sleeps until the same time limit has passed for a later query.
  await (
    await box.serve({ ASSAY_URL: url, ASSAY_QUERY_TIMEOUT: "5" })
  ).failure("execute_query", { sql: "SELECT 1" });
  wake();
  assert.deepEqual(await rows, [[1000]]);
});

test("the status says when a server is older than 24.8", async (t) => {
  for (const [version, problems] of [
    ["24.3.18.7", 1],
    ["24.8.1.1", 0],
    ["24.10.1.1", 0],
  ] as const) {
    const url = await gateway(t, ({ sql, forward }) =>
      forward(sql.replace("version()", `'${version}'`)),
    );
    const status = await (await serve(t, {}, { ASSAY_URL: url })).call("system_status");
    assert.equal(
      status.problems.filter((each: string) => each.includes("older than 24.8")).length,
      problems,
    );
  }
});
