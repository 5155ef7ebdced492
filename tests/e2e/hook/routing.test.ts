// Routing by tenant, on a real ClickHouse and a real PostgreSQL.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import path from "node:path";
import { test, type TestContext } from "node:test";
import { writePolicy } from "../policy/support.ts";
import { namesOf } from "../support/data.ts";
import { until } from "../support/engine.ts";
import { addToken, bearer, HttpServer, makeReport, TOKEN } from "../support/http.ts";
import { type Environment, REPOSITORY, Sandbox } from "../support/sandbox.ts";
import { inSqlite } from "../support/sqlite.ts";
import { clickHouseShop, PASSWORD, postgresShop } from "../support/warehouses.ts";
import { auditOf, startHook, stateOf } from "./support.ts";

const TOTALS = { acme: 11, globex: 22, initech: 33 };
const ODD_PASSWORD = "it's a \\ hush=77";
const TOTAL = "SELECT max(price) FROM orders";
const account = (name: string) => ({
  settings: { readonly: 2 },
  grants: [`GRANT SELECT ON ${name}.*`, "GRANT SELECT ON system.processes"],
});
const [clickhouse, postgres] = await Promise.all([
  clickHouseShop({
    users: {
      acme: account("acme"),
      initech: account("initech"),
      locked: { ...account("acme"), settings: { readonly: 1 } },
      gate: { settings: { readonly: 2 }, grants: ["GRANT clerk", "GRANT chief"] },
    },
    roles: { clerk: ["GRANT SELECT ON shop.*"], chief: ["GRANT SELECT ON vault.*"] },
  }),
  postgresShop(),
]);
for (const name of ["acme", "initech"] as const) {
  await clickhouse.sql(`CREATE DATABASE ${name}`);
  await clickhouse.sql(
    `CREATE TABLE ${name}.orders ENGINE = Memory AS SELECT 'tea' AS item, ${TOTALS[name]} AS price, 1 AS ${name}_only`,
  );
}
await clickhouse.sql("CREATE TABLE shop.orders ENGINE = Memory AS SELECT 99 AS price");
for (const name of ["globex", "initech"] as const) {
  await postgres.sql(`
    CREATE ROLE ${name} LOGIN PASSWORD $$${ODD_PASSWORD}$$;
    CREATE SCHEMA ${name} AUTHORIZATION ${name};
    SET ROLE ${name};
    CREATE TABLE ${name}.orders AS SELECT 'tea' AS item, ${TOTALS[name]} AS price, 1 AS ${name}_only`);
}
await postgres.sql(`
  CREATE TABLE shop.notes AS SELECT id, name FROM shop.t;
  ALTER TABLE shop.notes ENABLE ROW LEVEL SECURITY;
  CREATE POLICY own ON shop.notes USING (name = current_setting('app.tenant', true));
  GRANT SELECT ON shop.notes TO reader`);

const FILES = { "ledger.csv": "file_only\n99\n" };
const SOURCES = { ASSAY_URL: clickhouse.url(), ASSAY_URL_EU: postgres.url(), ASSAY_TOKEN: TOKEN };

test("the example routes each tenant to its own account", async (t) => {
  const folder = path.join(REPOSITORY, "examples/hook");
  const secrets = {
    ASSAY_HOOK_TOKEN: "s3",
    ACME_PASSWORD: PASSWORD,
    GLOBEX_PASSWORD: ODD_PASSWORD,
  };
  const hook = spawn(process.execPath, ["tenants.mjs", "tenants.json", "0"], {
    cwd: folder,
    env: secrets,
  });
  t.after(() => hook.kill());
  const ASSAY_HOOK_URL = String((await once(hook.stdout, "data"))[0]).trim();
  assert.equal((await fetch(ASSAY_HOOK_URL, { method: "POST", body: "{}" })).status, 401);
  const box = new Sandbox(t, FILES);
  const server = await HttpServer.start(box, { ...SOURCES, ...secrets, ASSAY_HOOK_URL });
  const [acme, globex, stranger] = ["acme", "globex", "stranger"].map((name) =>
    server.as(addToken(box, name)),
  );

  assert.deepEqual([await acme.rows(TOTAL), await globex.rows(TOTAL)], [[[11]], [[22]]]);
  assert.deepEqual(await acme.rows("SELECT currentUser()"), [["acme"]]);
  assert.deepEqual(await globex.rows("SELECT session_user"), [["globex"]]);
  for (const tenant of [acme, globex]) {
    const error = await tenant.failure("execute_query", { sql: "SELECT * FROM initech.orders" });
    assert.equal(error.code, "NOT_ALLOWED");
  }
  assert.equal((await globex.failure("export_query", { sql: TOTAL })).code, "NOT_FOUND");
  assert.match((await stranger.failure("list_tables")).message, /belongs to no tenant/);
  assert.deepEqual(auditOf(box).find((line) => line.tool_name === "execute_query").hook, [
    "source",
    "database",
    "credentials",
  ]);
  assert.doesNotMatch(stateOf(box) + server.stderr, new RegExp(`hush=77|${PASSWORD}`));
});

/** One token, whose routing the header X-Route gives. Only the routing keeps its calls apart. */
async function serveRouted(t: TestContext, env: Environment = {}, box = new Sandbox(t, FILES)) {
  const hook = await startHook(t, ({ headers }) => ({
    allow: true,
    ...JSON.parse(headers["x-route"] ?? "{}"),
  }));
  const server = await HttpServer.start(box, {
    ...SOURCES,
    ...hook.env,
    ASSAY_HOOK_HEADERS: "x-route",
    ...env,
  });
  const routed = (route: object) => server.as(TOKEN, { "x-route": JSON.stringify(route) });
  return { box, server, routed };
}

const routeOf = (source: string, user: string) => ({
  source,
  database: user,
  credentials: { user, password: source === "eu" ? ODD_PASSWORD : PASSWORD },
});

for (const [source, name, other] of [
  ["default", "acme", "eu"],
  ["eu", "globex", "default"],
] as const) {
  const rows = [[TOTALS[name]]];

  test(`a caller who is routed to ${source} reaches no other source`, async (t) => {
    const model = `cubes: [{name: orders, sql_table: orders, measures: [{name: top, sql: price, type: max}]}]`;
    const box = new Sandbox(t, FILES);
    box.write({ "model.yml": model }, box.work);
    const { server, routed } = await serveRouted(t, { ASSAY_MODELS: box.work }, box);
    const [own, operator] = [routed(routeOf(source, name)), server.as()];
    const foreign = { sql: "SELECT max(price) AS value FROM initech.orders", source: other };
    await operator.call("edit_metric", { name: "foreign", ...foreign });
    await operator.call("edit_metric", {
      name: "top",
      sql: "SELECT max(price) AS value FROM orders",
    });
    await operator.call("save_query", { name: "foreign", ...foreign });
    const { result_id } = await operator.call("execute_query", foreign);
    assert.match(
      JSON.stringify(await operator.call("find", { query: "ledger" })),
      /ledger\b.*local/,
    );

    for (const [tool, args] of [
      ["execute_query", foreign],
      ["execute_query", { sql: "SELECT 1", source: other.toUpperCase() }],
      ["execute_query", { sql: "SELECT * FROM p", using: { p: foreign } }],
      ["execute_query", { sql: "SELECT * FROM p", using: { p: { result_id } } }],
      ["execute_query", { sql: "SELECT * FROM ledger", source: "local" }],
      ["execute_query", { sql: "SHOW TABLES", source: "local" }],
      ["start_query", foreign],
      ["create_scratch_table", { name: "loot", ...foreign }],
      ["edit_cube", { name: "loot", ...foreign }],
      ["list_tables", { source: other }],
      ["list_tables", { source: "local" }],
      ["describe_table", { table: "ledger", source: "local" }],
      ["get_result", { result_id }],
      ["run_saved_query", { name: "foreign" }],
      ["metric", { name: "foreign" }],
    ] as const) {
      assert.equal((await own.failure(tool, args)).code, "NOT_ALLOWED", JSON.stringify(args));
    }
    assert.deepEqual(namesOf((await own.call("list_sources")).sources), [source]);
    assert.deepEqual(namesOf((await own.call("system_status")).sources), [source]);
    const seen = JSON.stringify([
      await own.call("search_data", { query: "orders file only" }),
      await own.call("list_databases"),
      await own.call("list_databases", { source: "local" }),
      await own.failure("execute_query", { sql: "SELECT * FROM ledge" }),
      await own.failure("execute_query", { sql: "SELECT * FROM scratch.ledge", source: "local" }),
      await own.failure("describe_table", { table: "scratch.ledge", source: "local" }),
      await own.failure("describe_table", { table: "ledge", source: "local" }),
      await own.failure("describe_table", { table: "ledge" }),
      await own.failure("get_sample_data", { table: "scratch.ledge", source: "local" }),
    ]);
    assert.match(seen, new RegExp(`${name}_only`));
    assert.doesNotMatch(seen, /initech|ledger|file_only/);

    // All that names no source is read from the caller's own.
    assert.deepEqual(await own.rows("SELECT * FROM p", { using: { p: { sql: TOTAL } } }), rows);
    assert.equal((await own.call("metric", { name: "top" })).value, TOTALS[name]);
    assert.deepEqual((await own.call("query_metrics", { metrics: ["orders.top"] })).rows, rows);
    assert.deepEqual(namesOf((await own.call("list_tables")).tables), ["orders"]);
  });

  test(`what is kept from ${source} is shown only under its routing`, async (t) => {
    const { box, server, routed } = await serveRouted(t, { ASSAY_SCHEDULE_SECONDS: "0.05" });
    const route = routeOf(source, name);
    const own = routed(route);
    const { result_id, report_id, url } = await makeReport(
      own,
      "SELECT item, price AS total FROM orders",
    );
    const { query_id } = await own.background("start_query", { sql: TOTAL });
    const { result } = await own.background("get_query_results", { query_id, wait_seconds: 30 });
    assert.deepEqual(result.rows, rows);
    await own.call("create_scratch_table", { name: "copy", sql: TOTAL });
    await own.call("edit_cube", {
      name: "c",
      sql: "SELECT price FROM orders",
      refresh_minutes: 60,
    });
    const exported = await own.call("export_query", { sql: TOTAL });
    const reads = [
      ["get_result", { result_id }],
      ["get_query_results", { query_id }],
      ["open_report", { report_ref: report_id }],
      ["execute_query", { sql: "SELECT * FROM scratch.copy", source: "local" }],
      ["execute_query", { sql: "SELECT * FROM cubes.c" }],
    ] as const;

    // The operator's account may read the same tables, so no grant stands in its way.
    for (const reader of [routeOf(source, "initech"), { source }, {}, route]) {
      for (const [tool, args] of reads) {
        const { error } = await routed(reader).attempt(tool, args);
        assert.equal(/^NOT_(ALLOWED|FOUND)$/.test(error?.code), reader !== route, tool);
      }
      for (const link of [url, exported.url]) {
        const headers = { ...bearer(TOKEN), "x-route": JSON.stringify(reader) };
        const status = await server.status(new URL(link).pathname, { headers });
        assert.equal(status, reader === route ? 200 : 403);
      }
    }
    assert.deepEqual([await server.status(url), await server.status(exported.url)], [200, 200]);
    const tagged = source === "eu" ? { application_name: "r2" } : { log_comment: "r2" };
    await routed({ ...route, settings: tagged }).call("get_result", { result_id });

    // The scheduler has no routing of its own, and refreshes the cube under the tenant's.
    const inStore = (sql: string) => inSqlite(path.join(box.home, "assay.db"), sql);
    inStore("UPDATE attempts SET at = at - 7200000");
    await until("it is refreshed", () =>
      auditOf(box).some((line) => line.transport === "schedule" && line.success),
    );
    assert.deepEqual(await own.rows("SELECT * FROM cubes.c"), rows);

    const replica = await serveRouted(t, {}, box);
    assert.equal(await replica.server.status(url), 503);
    await replica.routed(route).call("list_sources");
    assert.equal(await replica.server.status(url), 200);
  });

  test(`a query on ${source} is stopped as the account that ran it`, async (t) => {
    const shop = source === "eu" ? postgres : clickhouse;
    const { routed } = await serveRouted(t);
    const own = routed(routeOf(source, name));
    const { query_id } = await own.background("start_query", { sql: shop.endless });
    await until("it runs", async () => (await shop.countEndless()) === 1);
    await own.background("cancel_query", { query_id });
    await until("it has stopped", async () => (await shop.countEndless()) === 0);
  });

  test(`a policy holds for a caller who is routed to ${source}`, async (t) => {
    const box = new Sandbox(t, FILES);
    const rule = { to: ["*"], table: "orders", rows: "price < 30", columns: { item: "mask" } };
    const policy = { rules: [rule], limits: [{ to: ["*"], max_scan_gb: 1, daily_scan_gb: 1 }] };
    const { server, routed } = await serveRouted(t, writePolicy(box, policy), box);
    const own = routed(routeOf(source, name));
    const sql = "SELECT item, price AS total FROM orders";
    assert.deepEqual(await own.rows(sql), [["***", TOTALS[name]]]);
    assert.deepEqual(await routed(routeOf(source, "initech")).rows(sql), []);

    const { url } = await own.call("export_query", { sql });
    assert.equal(await server.status(url), 200);
    writePolicy(box, { rules: [{ ...rule, rows: "price < 5" }] });
    assert.equal(await server.status(url), 403);
  });

  test(`the base password of ${source} is not tried for another account`, async (t) => {
    const { routed } = await serveRouted(t, { PGPASSWORD: PASSWORD });
    for (const password of ["", "hush-wrong"]) {
      const caller = routed({ source, credentials: { user: "reader", password } });
      const error = await caller.failure("execute_query", { sql: "SELECT 1" });
      assert.equal(error.code, "UNAVAILABLE");
      assert.doesNotMatch(JSON.stringify(error), /hush-wrong/);
    }
  });
}

test("settings and roles hold for one request, on a connection that is shared", async (t) => {
  const { routed } = await serveRouted(t, {
    ASSAY_URL: clickhouse.url("gate"),
    ASSAY_URL_EU: postgres.url("reader"),
    ASSAY_MAX_CONNECTIONS: "1",
  });
  const notes = (settings: object) =>
    routed({ source: "eu", settings }).rows("SELECT id FROM shop.notes");
  assert.deepEqual(await notes({ "app.tenant": "n5" }), [[5]]);
  assert.deepEqual(await notes({ "app.tenant": "n6" }), [[6]]);
  assert.deepEqual(await notes({}), []);

  const count = "SELECT count() FROM shop.t";
  const settings = { additional_table_filters: "{'shop.t': 'id <= 3'}" };
  assert.deepEqual(await routed({ settings }).rows(count), [[3]]);
  assert.deepEqual(await routed({}).rows(count), [[1000]]);
  // ClickHouse's settings are not sent to the other source.
  await routed({ settings }).query("SELECT 1", { source: "eu" });

  for (const route of [{}, { source: "default" }]) {
    assert.deepEqual(await routed({ ...route, database_role: "clerk" }).rows(count), [[1000]]);
    const chief = routed({ ...route, database_role: "chief" });
    assert.equal((await chief.failure("execute_query", { sql: count })).code, "NOT_ALLOWED");
  }
});

test("a routed query is watched, and killed at its scan limit, as its own account", async (t) => {
  const box = new Sandbox(t, FILES);
  const policy = writePolicy(box, { limits: [{ to: ["*"], max_scan_gb: 0.01 }] });
  // The source's own account can neither see a query nor kill one.
  const { routed } = await serveRouted(t, { ...policy, ASSAY_URL: clickhouse.url("narrow") }, box);
  const sql = "SELECT sum(sipHash64(number)) AS endless FROM numbers(1e6 * 1e7)";
  for (const route of [
    { ...routeOf("default", "locked"), database: "acme" },
    { ...routeOf("default", "acme"), settings: { max_bytes_to_read: 0 } },
  ]) {
    const { code, message } = await routed(route).failure("execute_query", { sql });
    assert.equal(code, "TOO_LARGE", message);
    assert.match(message, /^The query was stopped.* scan limit of 10 MB/);
    await until("it has stopped", async () => (await clickhouse.countEndless()) === 0);
  }
});

test("a limit that the hook gave one call does not stand in for assay's on the next", async (t) => {
  const { routed } = await serveRouted(t, { ASSAY_MAX_QUERY_MEMORY_GB: "2" });
  const memory = async (settings: object) =>
    (await routed({ settings }).rows("SELECT toFloat64(getSetting('max_memory_usage'))"))[0][0];
  assert.equal(await memory({ max_memory_usage: 5e8 }), 5e8);
  const usual = await memory({});
  assert.ok(usual >= 2e9 && usual < 3e9, String(usual));
  assert.equal(await memory({ max_memory_usage: 9e9 }), usual);
});

test("a link opens under the database role that the hook gave its maker", async (t) => {
  const { server, routed } = await serveRouted(t, { ASSAY_URL: clickhouse.url("gate") });
  const sql = "SELECT id FROM vault.secrets";
  const { url } = await routed({ database_role: "chief" }).call("export_query", { sql });
  assert.equal(await server.status(url), 200);
});

test("where a frame could leak, a tenant's page gets only that tenant's rows", async (t) => {
  const { box, server } = await serveRouted(t);
  const admin = (name: string, tenant: string) =>
    server.as(addToken(box, name, ["--role", "admin"]), {
      "x-route": JSON.stringify(routeOf("default", tenant)),
    });
  const html = "<p>Totals</p>";
  await admin("author", "acme").call("publish_dashboard", { name: "page", html, shared: true });
  const query = {
    app: "dashboard",
    name: "dashboard_query",
    arguments: { slug: "page", arguments: { sql: `SELECT (${TOTAL}) AS top` }, can_leak: true },
  };
  assert.deepEqual((await admin("peer", "acme").call("call_app_tool", query)).rows, [{ top: 11 }]);
  const { code } = await admin("rival", "initech").failure("call_app_tool", query);
  assert.equal(code, "NOT_ALLOWED");
});

test("PostgreSQL's connections are kept for each account, within the limit", async (t) => {
  const { routed } = await serveRouted(t, {
    ASSAY_URL_EU: `${postgres.url()}?application_name=pooled`,
    ASSAY_MAX_CONNECTIONS: "2",
  });
  const sessions = async (routes: object[]) => {
    for (const route of routes) await routed(route).query("SELECT 1");
    const sql = "SELECT usename, pid FROM pg_stat_activity WHERE application_name = 'pooled'";
    return (await postgres.sql(`${sql} ORDER BY 1`)).trim();
  };
  const tenants = [routeOf("eu", "globex"), routeOf("eu", "initech")];
  const first = await sessions(tenants);
  assert.match(first, /^globex\t\d+\ninitech\t\d+$/);
  assert.equal(await sessions([...tenants, ...tenants]), first);
  await sessions([{ source: "eu" }]);
  await until("the oldest has closed", async () =>
    /^admin\t\d+\ninitech\t\d+$/.test(await sessions([])),
  );
});
