// Replicas that share their state in PostgreSQL, each with a home of its own.
import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { test, type TestContext } from "node:test";
import { range, SHOP } from "../support/data.ts";
import { until } from "../support/engine.ts";
import {
  addToken,
  bearer,
  HttpCaller,
  HttpServer,
  makeReport,
  PING,
  posting,
  TOKEN,
} from "../support/http.ts";
import { Sandbox } from "../support/sandbox.ts";
import { PASSWORD, postgresShop } from "../support/warehouses.ts";

const database = await postgresShop();
let databases = 0;

async function replicas(t: TestContext, more = {}) {
  const name = `state${++databases}`;
  await database.sql(`CREATE DATABASE ${name}`);
  const box = new Sandbox(t, SHOP);
  const env = { ASSAY_STATE_URL: database.url("admin", name), ASSAY_TOKEN: TOKEN, ...more };
  const start = (home: string) =>
    HttpServer.start(box, { ...env, ASSAY_HOME: path.join(box.root, home) });
  const both = await Promise.all(["a", "b"].map(start));
  const token = addToken(box, "team", [], env);
  return { box, env, start, both, token, caller: new HttpCaller([...both], bearer(token)) };
}

test("two take alternate requests, and one is killed with nothing acknowledged lost", async (t) => {
  const { box, both, caller, token, start } = await replicas(t, { ASSAY_URL_SHOP: database.url() });
  const [doomed, survivor] = both;
  const report = await makeReport(caller);
  for (const replica of both) assert.equal(await replica.status(report.url), 200);
  const job = await doomed
    .as(token)
    .background("start_query", { sql: database.endless, source: "shop" });
  const status = () =>
    survivor.as(token).background("get_query_results", { query_id: job.query_id, wait_seconds: 0 });
  await until("the job runs", async () => (await status()).status === "running");

  const acknowledged: any[] = [];
  const writers = range(4).map(async () => {
    // Every other result is large enough to be a blob.
    for (let round = 0; ; round++) {
      const sql = `SELECT 'row ' || n AS item, n AS total FROM generate_series(1, ${round % 2 ? 1500 : 3}) AS n`;
      const { result_id, row_count } = await doomed
        .as(token)
        .query(sql, { source: "shop", max_rows: 2000 });
      acknowledged.push({ result_id, row_count });
      if (round % 2 === 0) acknowledged.push(await makeReport(doomed.as(token)));
    }
  });
  const failures = Promise.allSettled(writers);
  await until("some are written", () => acknowledged.length >= 24);
  doomed.process.kill("SIGKILL");
  for (const { reason } of (await failures) as any[]) assert.match(reason.code, /^ECONN|EPIPE/);
  await doomed.ended;
  fs.rmSync(path.join(box.root, "a"), { recursive: true, maxRetries: 5 });

  caller.replicas = [survivor, await start("c")];
  for (const { result_id, row_count, report_id, url } of [report, ...acknowledged]) {
    const stored = await caller.call("get_result", { result_id });
    if (!report_id) assert.equal(stored.row_count, row_count);
    if (!report_id) continue;
    assert.match(
      fs.readFileSync((await caller.call("open_report", { report_id })).path, "utf8"),
      /Takings/,
    );
    assert.equal(await survivor.status(url), 200);
  }
  const charts = acknowledged.flatMap(({ chart_id }) => chart_id ?? []);
  assert.equal(new Set(charts).size, charts.length);
  await until("the job is known to be lost", async () =>
    /INTERRUPTED/.test(JSON.stringify(await status())),
  );
  const { calls } = await survivor
    .as()
    .call("search_activity", { text: acknowledged.at(-1).result_id, tool: "execute_query" });
  assert.equal(calls[0].caller, "token:team");
  assert.ok(!fs.existsSync(path.join(box.root, "b", "assay.db")));
});

test("what one replica makes, changes or removes, the other sees", async (t) => {
  const { box, env, both, caller, token } = await replicas(t);
  const [first, second] = both.map((replica) => replica.as(token));

  const exported = await first.call("export_query", {
    sql: "SELECT number AS n FROM numbers(500000)",
  });
  assert.equal((await both[1].fetch(exported.url)).body, fs.readFileSync(exported.path, "utf8"));

  for (const n of [1, 2]) {
    await first.call("create_scratch_table", {
      name: "kept",
      sql: `SELECT ${n} AS n`,
      overwrite: true,
    });
    assert.deepEqual(await second.rows("SELECT n FROM scratch.kept"), [[n]]);
  }
  await second.call("drop_scratch_table", { name: "kept" });
  assert.equal(
    (await first.failure("execute_query", { sql: "SELECT n FROM scratch.kept" })).code,
    "NOT_FOUND",
  );

  await caller.call("create_simulation_sandbox", {
    sandbox_id: "s",
    source_query: "SELECT 1 AS n",
    table_name: "t",
  });
  await caller.call("query_sandbox", { sandbox_id: "s", sql: "INSERT INTO t VALUES (2)" });
  assert.deepEqual(
    (await caller.call("query_sandbox", { sandbox_id: "s", sql: "SELECT sum(n) FROM t" })).rows,
    [[3]],
  );

  await first.call("save_query", { name: "odd", sql: "SELECT 1", description: "a\0b\u0001\u0002" });
  assert.equal(
    (await second.call("list_saved_queries")).queries[0].description,
    "a\0b\u0001\u0002",
  );

  const { query_id } = await first.background("start_query", {
    sql: "SELECT sum(sipHash64(number)) FROM numbers(10000000000000)",
  });
  await second.background("cancel_query", { query_id });
  assert.equal((await first.background("get_query_results", { query_id })).status, "cancelled");

  assert.equal(box.run(["token", "revoke", "team"], { env }).status, 0);
  for (const replica of both)
    assert.equal(await replica.status("/mcp", posting(PING, bearer(token))), 401);
});

test("of two callers who make one scratch table at once, one succeeds", async (t) => {
  const { both, token } = await replicas(t);
  const callers = [both[0].as(token), both[1].as()];
  const made = await Promise.all(
    callers.map((caller, n) =>
      caller.attempt("create_scratch_table", {
        name: "wanted",
        sql: `SELECT ${n} AS n, sleep(0.3)`,
      }),
    ),
  );
  const winners = range(2).filter((n) => !made[n].error);
  assert.deepEqual(await callers[0].rows("SELECT n FROM scratch.wanted"), [winners]);
});

test("a job outlives a break in its replica's connection to the store", async (t) => {
  const { both } = await replicas(t);
  const { query_id } = await both[0].as().background("start_query", { sql: "SELECT sleep(2)" });
  const status = (wait_seconds: number) =>
    both[1].as().background("get_query_results", { query_id, wait_seconds });
  await until("it runs", async () => (await status(0)).status === "running");
  await database.sql(
    "SELECT pg_terminate_backend(pid, 1000) FROM pg_stat_activity WHERE application_name = 'assay state'",
  );
  assert.equal((await status(30)).status, "completed");
});

test("state that shares a database with a source cannot be read by SQL", async (t) => {
  const box = new Sandbox(t);
  await (
    await HttpServer.start(box, { ASSAY_STATE_URL: database.url(), ASSAY_TOKEN: TOKEN })
  )
    .as()
    .query("SELECT 1");
  await database.sql("ANALYZE");
  // This process does not know that the state is there.
  const server = await box.serve({
    ASSAY_URL: `${database.url()}?options=-csearch_path%3Dshop,assay_state`,
  });
  for (const sql of [
    "TABLE assay_state.results",
    "SELECT NULL::assay_state.accounts",
    "SELECT most_common_vals FROM pg_stats",
    "TABLE pg_catalog.pg_statistic",
  ])
    assert.equal((await server.failure("execute_query", { sql })).code, "NOT_ALLOWED", sql);
  assert.equal((await server.failure("execute_query", { sql: "TABLE results" })).code, "NOT_FOUND");
  assert.equal(
    (await server.failure("describe_table", { database: "assay_state", table: "results" })).code,
    "NOT_ALLOWED",
  );
  for (const [tool, args] of [
    ["list_databases", {}],
    ["search_data", { query: "accounts" }],
  ] as const)
    assert.doesNotMatch(JSON.stringify(await server.call(tool, args)), /assay_state/);
});

test("while the store is down, replicas say so without a secret, and then recover", async (t) => {
  const { both, caller, token } = await replicas(t);
  const { result_id } = await caller.query("SELECT 1");
  await database.stop();
  await until("the probe fails", async () => (await both[0].status("/health")) === 503);
  assert.deepEqual((await both[0].fetch("/health")).json(), {
    status: "error",
    error: "The store cannot be reached.",
  });
  assert.equal(await both[0].status("/mcp", posting(PING, bearer(token))), 503);
  assert.equal(
    (await both[0].as().failure("execute_query", { sql: "SELECT 1" })).code,
    "UNAVAILABLE",
  );
  assert.equal(await both[0].status("/livez"), 200);
  await database.restart();
  for (const replica of both)
    assert.deepEqual((await replica.as(token).call("get_result", { result_id })).rows, [[1]]);
  await until("the probe passes", async () => (await both[0].status("/health")) === 200);
  for (const secret of [PASSWORD, encodeURIComponent(PASSWORD)])
    assert.ok(!both[0].stderr.includes(secret));
});
