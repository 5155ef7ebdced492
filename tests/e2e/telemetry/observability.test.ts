// Health, metrics, logs, and the search of who asked what.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { test } from "node:test";
import { range } from "../support/data.ts";
import { until } from "../support/engine.ts";
import {
  addToken,
  bearer,
  type HttpServer,
  makeReport,
  PING,
  posting,
  querying,
  serveShop,
  TOKEN,
} from "../support/http.ts";
import { REPOSITORY } from "../support/sandbox.ts";
import { clickHouseShop, postgresShop } from "../support/warehouses.ts";

function promtool(args: string[], input?: string) {
  const { status, stdout, stderr } = spawnSync(
    path.join(REPOSITORY, "deps/.promtool/promtool"),
    args,
    { input, encoding: "utf8" },
  );
  assert.equal(status, 0, stdout + stderr);
}

async function useAndScrape(server: HttpServer) {
  const caller = server.as();
  await server.fetch((await makeReport(caller)).url);
  await server.fetch("/reports/chosen-by-a-caller");
  await caller.failure("execute_query", { sql: "SELECT throwIf(1)" });
  await caller.request("tools/call", { name: "chosen-by-a-caller" });
  await caller.request("chosen-by-a-caller");
  await server.fetch("/chosen-by-a-caller", { method: "PATCH" });
  const { body } = await server.fetch("/metrics");
  promtool(["check", "metrics"], body);
  assert.doesNotMatch(body, /chosen-by-a-caller|PATCH|static-key/);
  return body;
}

test("the metrics count what happened, and the dashboard uses only those", async (t) => {
  const server = await serveShop(t);
  const scraped = await useAndScrape(server);
  const lines = scraped.trimEnd().split("\n");
  assert.deepEqual(
    lines.filter((line) => !/^(# \w+ )?assay_/.test(line)),
    [],
  );
  assert.doesNotMatch(scraped, /orders/);
  for (const line of [
    'assay_http_requests_total{method="POST",path="/mcp",status="200"} 6',
    'assay_http_requests_in_progress{method="POST",path="/mcp"} 0',
    'assay_mcp_tool_calls_total{status="error",tool_name="execute_query"} 1',
    'assay_mcp_tool_errors_total{code="QUERY_FAILED"} 1',
    'assay_query_errors_total{source="local"} 1',
    'assay_query_rows_returned_sum{source="local"} 2',
    'assay_report_token_auth_total{status="denied"} 1',
    'assay_security_suspicious_calls_total{flag_type="unknown_tool",tool_name="unknown"} 1',
  ])
    assert.ok(lines.includes(line), line);

  const { panels, templating } = JSON.parse(
    fs.readFileSync(path.join(REPOSITORY, "deploy/grafana-dashboard.json"), "utf8"),
  );
  const queries: string[] = panels
    .flatMap((panel) => panel.targets ?? [])
    .map((target) => target.expr);
  assert.ok(queries.length > 10);
  for (const query of queries) {
    const name = /assay_\w+/.exec(query)[0];
    const series = lines.find((line) => new RegExp(`^${name}[{ ]`).test(line));
    assert.ok(series, name);
    const labels = [...query.matchAll(/by \((.*?)\)/g)].flatMap((found) => found[1].split(", "));
    for (const label of labels)
      assert.ok(label === "instance" || series.includes(`${label}="`), `${name}: ${label}`);
  }
  for (const name of JSON.stringify([panels, templating]).match(/assay_\w+/g))
    assert.ok(scraped.includes(name), name);
  const rules = queries.map((query) => ({
    record: "checked",
    expr: query.replaceAll("$__rate_interval", "5m").replaceAll("$__range", "1h"),
  }));
  server.box.write(
    { "rules.json": JSON.stringify({ groups: [{ name: "dashboard", rules }] }) },
    server.box.work,
  );
  promtool(["check", "rules", "--lint=none", path.join(server.box.work, "rules.json")]);
});

test("the profile cerebro keeps its names, and names tables only to an admin", async (t) => {
  const server = await serveShop(t, {
    ASSAY_PROFILE: "cerebro",
    ASSAY_HOST: "127.0.0.1",
    ASSAY_GATES: "note",
  });
  const open = await useAndScrape(server);
  const scrapeAs = async (token: string) =>
    (await server.fetch("/metrics", { headers: bearer(token) })).body;
  for (const body of [
    open,
    await scrapeAs(addToken(server.box, "ana")),
    await scrapeAs("a-wrong-token"),
  ]) {
    assert.doesNotMatch(body, /orders|"default"/);
    assert.match(body, /table_access_total{database="withheld",table_name="withheld"} 1/);
  }
  const scraped = await scrapeAs(TOKEN);
  promtool(["check", "metrics"], scraped);
  assert.doesNotMatch(scraped, /^assay_/m);
  for (const line of [
    'cerebro_mcp_requests_total{method="tools/call",status="success"} 4',
    'cerebro_clickhouse_query_duration_seconds_count{audience="tool",database="default",fetch_mode="rows",status="success"} 1',
    'cerebro_clickhouse_table_access_total{database="default",table_name="orders"} 1',
  ])
    assert.ok(scraped.includes(line), line);
  assert.equal((await server.fetch("/health")).json().clickhouse_connected, true);
});

test("the log and the audit line carry the request's ids", async (t) => {
  const server = await serveShop(t);
  const trace = "0af7651916cd43dd8448eb211c80319c";
  const traceparent = `00-${trace}-00f067aa0ba902b7-01`;
  const given = await server.fetch(
    "/mcp",
    posting(querying("SELECT 1"), { ...bearer(TOKEN), "x-request-id": "lb-17", traceparent }),
  );
  assert.equal(given.headers["x-request-id"], "lb-17");
  const made = await server.fetch(
    "/mcp",
    posting(querying("SELECT 2", { traceparent }), {
      ...bearer(TOKEN),
      "x-request-id": '"odd" id',
    }),
  );
  assert.match(made.headers["x-request-id"] as string, /^[0-9a-f]{16}$/);
  for (const request_id of ["lb-17", made.headers["x-request-id"]]) {
    await until("it is logged", () => server.log().some((line) => line.request_id === request_id));
    const { timestamp, duration_ms, ...line } = server
      .log()
      .find((each) => each.request_id === request_id);
    assert.ok(Date.parse(timestamp) > 0 && duration_ms > 0);
    assert.deepEqual(line, {
      level: "info",
      message: "request",
      request_id,
      trace_id: trace,
      caller: "static-key",
      mcp_method: "tools/call",
      tool: "execute_query",
      method: "POST",
      path: "/mcp",
      status: 200,
      address: "127.0.0.1",
    });
    const { calls } = await server.as().call("search_activity", { text: request_id });
    assert.deepEqual(
      calls.map((call) => [call.trace_id, call.transport, call.auth_present]),
      [[trace, "http", true]],
    );
  }
});

test("/health probes the database, once for many, and tells nothing of it", async (t) => {
  const database = await postgresShop({ settings: { log_statement: "all" } });
  const server = await serveShop(t, { ASSAY_URL: database.url(), ASSAY_MAX_CONNECTIONS: "1" });
  await server.as().background("start_query", { sql: database.endless });
  await until("the pool is in use", async () => (await database.countEndless()) === 1);
  const replies = await Promise.all(range(50).map(() => server.fetch("/health")));
  assert.deepEqual(
    [...new Set(replies.map(({ status, body }) => status + body))],
    ['200{"status":"ok"}'],
  );
  assert.ok(
    Number(
      await database.sql("SELECT count(*) FROM pg_stat_activity WHERE application_name = 'assay'"),
    ) <= 2,
  );

  await database.stop();
  await until("it fails", async () => (await server.status("/health")) === 503);
  assert.deepEqual((await server.fetch("/health")).json(), {
    status: "error",
    error: "The database cannot be reached.",
  });
  assert.equal(await server.status("/livez"), 200);
  await database.restart();
  await until(
    "it recovers",
    async () => (await server.status("/health", { method: "HEAD" })) === 200,
  );
});

test("a busy embedded engine is healthy", async (t) => {
  const server = await serveShop(t);
  const busy = Promise.all(range(40).map(() => server.as().query("SELECT sleep(1.4)")));
  await until("they run", async () =>
    /in_progress.*mcp"\} 40/.test((await server.fetch("/metrics")).body),
  );
  assert.equal(await server.status("/health"), 200);
  await busy;
});

test("the profile clickhouse serves HTTP from its own variables, with its own /health", async (t) => {
  const database = await clickHouseShop();
  const env = {
    ASSAY_PROFILE: "clickhouse",
    ASSAY_URL: database.url(),
    ASSAY_TOKEN: undefined,
    CLICKHOUSE_MCP_SERVER_TRANSPORT: "http",
    CLICKHOUSE_MCP_AUTH_TOKEN: TOKEN,
  };
  const server = await serveShop(t, env, []);
  assert.equal((await server.fetch("/health")).body, "OK");
  assert.match(
    (await server.as().result("tools/call", { name: "list_databases" })).content[0].text,
    /shop/,
  );
  assert.equal(await server.status(`/mcp?token=${TOKEN}`, posting(PING, {})), 401);
  assert.equal(
    await server.status("/mcp", posting(PING, { ...bearer(TOKEN), origin: server.url })),
    403,
  );
  assert.match(
    server.box.run(["--host=0.0.0.0", "--port=0"], { env: env as any }).stderr,
    /CLICKHOUSE_MCP_ALLOWED_HOSTS/,
  );
  await database.stop();
  await until(
    "it fails",
    async () => (await server.fetch("/health")).body === "ERROR. The database cannot be reached.",
  );
});

for (const place of ["files", "PostgreSQL"]) {
  test(`search_activity finds who asked what, in ${place}`, async (t) => {
    const env = place === "files" ? {} : { ASSAY_STATE_URL: (await postgresShop()).url() };
    const server = await serveShop(t, env);
    const desk = server.as(addToken(server.box, "desk", [], env));
    await desk.query("SELECT count() FROM orders");
    await desk.failure("execute_query", { sql: "DROP TABLE orders" });
    await desk.call("run_sql_multi", { queries: { stores: "SELECT * FROM eu.stores" } });
    await desk.query(`SELECT length('${"x".repeat(200_000)}') AS long_one`);
    for (let start = 0; start < 600; start += 50)
      await Promise.all(
        range(50).map((n) => desk.call("get_help", { analysis_id: `n${start + n}` })),
      );
    const admin = server.as();
    const found = async (args: object) =>
      (await admin.call("search_activity", { caller: "DESK", ...args })).calls.map(
        (call) => call.sql ?? call.tool_name,
      );

    assert.deepEqual(await found({ table: "orders" }), ["SELECT count() FROM orders"]);
    assert.deepEqual(await found({ table: "eu.stores" }), ["run_sql_multi"]);
    assert.deepEqual(await found({ status: "error", since: "1h" }), ["DROP TABLE orders"]);
    assert.deepEqual(
      await found({ text: "drop table", until: "2999-01-01", since: "2020-01-01T00:00:00+02:00" }),
      ["DROP TABLE orders"],
    );
    for (const args of [{ until: "1h" }, { caller: "des" }, { since: "2999-01-01" }])
      assert.deepEqual(await found(args), []);
    assert.equal(
      (await admin.call("search_activity", { caller: "desk", text: "long_one" })).truncated,
      true,
    );
    for (const args of [{ since: "last week" }, { until: "2026-02-30" }, { status: "bad" }])
      assert.equal((await admin.failure("search_activity", args)).code, "INVALID_ARGUMENT");

    const calls = (await admin.pages("search_activity", { tool: "get_help", limit: 1000 })).flatMap(
      (page) => page.calls,
    );
    assert.deepEqual(
      [calls.length, new Set(calls.map((call) => call.request_id)).size],
      [600, 600],
    );
  });
}
