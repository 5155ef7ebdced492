// What callers may do, and what each keeps from the others.
import assert from "node:assert/strict";
import path from "node:path";
import { test } from "node:test";
import { launch } from "../support/browser.ts";
import { namesOf } from "../support/data.ts";
import { until } from "../support/engine.ts";
import {
  addToken,
  bearer,
  HttpServer,
  makeReport,
  PING,
  posting,
  serveShop,
  TOKEN,
} from "../support/http.ts";
import { SALES, salesModel } from "../support/metrics.ts";
import { Sandbox } from "../support/sandbox.ts";
import { clickHouseShop, postgresShop } from "../support/warehouses.ts";

test("nothing of one caller's opens for another, admin or not", async (t) => {
  const server = await serveShop(t);
  const owner = server.as(addToken(server.box, "owner"));
  const { result_id, chart_id, report_id } = await makeReport(owner);
  const { query_id } = await owner.background("start_query", { sql: "SELECT 1" });
  const exported = new URL((await owner.call("export_query", { sql: "SELECT 1" })).url).pathname;
  await owner.call("save_query", { name: "mine", sql: "SELECT 1" });
  await owner.call("create_simulation_sandbox", {
    sandbox_id: "mine",
    source_query: "SELECT 1 AS n",
    table_name: "t",
  });
  await owner.call("log_reasoning", {
    step: "plan",
    content: "a private note",
    analysis_id: "shared-name",
  });

  for (const token of [addToken(server.box, "other"), TOKEN]) {
    const other = server.as(token, { "x-cerebro-owner": "token:owner" });
    for (const [tool, args] of [
      ["get_result", { result_id }],
      ["call_tool", { name: "get_result", arguments: { result_id } }],
      ["generate_chart", { result_id, chart_type: "bar", x_field: "item", y_field: "total" }],
      ["generate_report", { title: "Theirs", content_markdown: `{{chart:${chart_id}}}` }],
      ["open_report", { report_id }],
      ["read_page", { ids: [report_id] }],
      ["read_page", { ids: [chart_id] }],
      ["get_query_results", { query_id }],
      ["cancel_query", { query_id }],
      ["run_saved_query", { name: "mine" }],
      ["query_sandbox", { sandbox_id: "mine", sql: "SELECT * FROM t" }],
    ] as const)
      assert.equal((await other.failure(tool, args)).code, "NOT_FOUND", tool);
    assert.ok(
      (await other.request("resources/read", { uri: `assay://results/${result_id}` })).error,
    );
    assert.ok((await other.request("tasks/get", { taskId: query_id })).error);
    assert.deepEqual(
      [(await other.call("list_reports")).reports, (await other.call("list_charts")).charts],
      [[], []],
    );
    assert.doesNotMatch(
      JSON.stringify(await other.call("get_reasoning_log", { analysis_id: "shared-name" })),
      /private note/,
    );
    const offered = await other.result("completion/complete", {
      ref: { type: "ref/resource", uri: "assay://results/{result_id}" },
      argument: { name: "result_id", value: "" },
    });
    assert.deepEqual(offered.completion.values, []);
    for (const route of [`/reports/${report_id}`, exported])
      assert.equal(await server.status(route, { headers: bearer(token) }), 404);
  }
  assert.equal(
    (await owner.failure("execute_query", { sql: "SELECT query FROM system.processes" })).code,
    "NOT_ALLOWED",
  );
});

test("a viewer has metrics, charts and reports, and no way to SQL", async (t) => {
  const box = new Sandbox(t, SALES);
  box.write({ "model.yml": salesModel() }, box.work);
  const server = await HttpServer.start(box, {
    ASSAY_TOKEN: TOKEN,
    ASSAY_MODELS: box.work,
    ASSAY_TOOLSETS: "all",
  });
  const viewer = server.as(addToken(box, "viewer", ["--role=viewer"]));
  const { rows, result_id } = await viewer.call("run_query", {
    query: { measures: ["sales.revenue"], dimensions: ["shops.city"] },
  });
  assert.equal(rows.length, 2);
  const chart = { chart_type: "bar", x_field: "shops.city", y_field: "sales.revenue" };
  const { chart_id } = await viewer.call("generate_chart", { result_id, ...chart });
  await viewer.call("generate_report", {
    title: "Revenue",
    content_markdown: `{{chart:${chart_id}}}`,
  });

  const sql = "SELECT * FROM sales";
  for (const [tool, args] of [
    ["execute_query", { sql }],
    ["call_tool", { name: "execute_query", arguments: { sql } }],
    ["get_sample_data", { table: "sales" }],
    ["export_query", { sql }],
    ["quick_chart", { sql, ...chart }],
    ["generate_chart", { sql, ...chart }],
    ["query_metrics", { metrics: ["sales.revenue"], where: ["1 = 1"] }],
    ["run_query", { query: { dimensions: ["sales.item"], ungrouped: true } }],
    ["search_activity", {}],
  ] as const)
    assert.equal((await viewer.failure(tool, args)).code, "NOT_ALLOWED", tool);
  const claims = [{ label: "n", value: 3, check_query: "SELECT count() FROM sales" }];
  const checked = await viewer.call("verify_numbers", { claims_json: JSON.stringify(claims) });
  assert.deepEqual(
    checked.results.map(({ status, computed }) => [status, computed]),
    [["unverifiable", null]],
  );
  assert.doesNotMatch(
    JSON.stringify(await viewer.call("describe_table", { table: "sales" })),
    /cake/,
  );

  const listed = namesOf((await viewer.result("tools/list")).tools);
  assert.ok(listed.includes("run_query") && !listed.includes("execute_query"));
  assert.equal(
    (await server.as(addToken(box, "analyst")).failure("search_activity")).code,
    "NOT_ALLOWED",
  );
});

test("an owner label keeps traces apart within a caller, and grants nothing", async (t) => {
  const server = await serveShop(t);
  const [east, west] = ["east", "west"].map((label) =>
    server.as(TOKEN, { "x-cerebro-owner": label }),
  );
  const { result_id } = await east.query("SELECT 1", { analysis_id: "east's" });
  assert.equal(
    (await west.call("log_reasoning", { step: "s", content: "c" })).analysis_id,
    "default",
  );
  assert.equal(
    (await east.call("log_reasoning", { step: "s", content: "c" })).analysis_id,
    "east's",
  );
  await west.call("get_result", { result_id });
  assert.equal(
    await server.status("/mcp", posting(PING, { "x-cerebro-owner": "static-key" })),
    401,
  );
  server.box.run(["call", "list_tables"], { env: { CEREBRO_OWNER: "desk" } });
  assert.deepEqual(
    (await west.call("search_activity", { caller: "desk" })).calls.map((call) => [
      call.caller,
      call.transport,
    ]),
    [["local", "cli"]],
  );
});

test("a link opens one report or export, for a time", async (t) => {
  const server = await serveShop(t);
  const [report, second] = [await makeReport(server.as()), await makeReport(server.as())];
  const link = new URL(report.url);
  const token = link.searchParams.get("token");
  assert.deepEqual([link.origin, link.pathname], [server.url, `/reports/${report.report_id}`]);

  const page = await server.fetch(report.url);
  assert.deepEqual(
    [page.status, page.headers["referrer-policy"], page.headers["cache-control"]],
    [200, "no-referrer", "no-store"],
  );
  assert.ok(!(report.url + page.body).includes(TOKEN) && !page.body.includes(token));
  const browser = await launch();
  t.after(() => browser.close());
  const tab = await browser.newPage();
  await tab.goto(report.url);
  await tab.locator("figure canvas, figure svg").first().waitFor();

  for (const route of [
    link.pathname,
    `/reports/${second.report_id}?token=${token}`,
    `${link.pathname.slice(0, -1)}?token=${token}`,
    `${link.pathname}?token=9${token}`,
    `/mcp?token=${token}`,
  ])
    assert.equal(await server.status(route), 401, route);
  assert.equal(await server.status("/mcp", posting(PING, bearer(token))), 401);
  assert.equal(
    await server.status(`/reports/${report.report_id.slice(4, 14)}?token=${TOKEN}`),
    200,
  );

  const exported = await server
    .as()
    .call("export_query", { sql: "SELECT number AS n FROM numbers(300000)" });
  const file = await server.fetch(exported.url);
  assert.equal(
    file.headers["content-disposition"],
    `attachment; filename="${path.basename(exported.path)}"`,
  );
  assert.deepEqual([file.body.length, file.body.trimEnd().slice(-6)], [exported.bytes, "299999"]);
  assert.ok(!server.stderr.includes(token));

  const brief = await HttpServer.start(server.box, {
    ASSAY_TOKEN: TOKEN,
    ASSAY_LINK_HOURS: "0.0001",
  });
  assert.equal(await brief.status(report.url), 200);
  const { url } = await brief.as().call("open_report", { report_id: report.report_id });
  await until("it expires", async () => /has expired/.test((await brief.fetch(url)).body));
  assert.equal(await brief.status(url), 401);
});

test("a start of an id that fits several reports is a conflict", async (t) => {
  const server = await serveShop(t);
  const seen = new Set<string>();
  let digit = "";
  while (seen.size < seen.add((digit = (await makeReport(server.as())).report_id[4])).size)
    continue;
  assert.equal(await server.status(`/reports/${digit}`, { headers: bearer(TOKEN) }), 409);
});

test("on PostgreSQL, each caller's database role holds on every road, over one connection", async (t) => {
  const database = await postgresShop();
  await database.sql(`
    CREATE ROLE odd; CREATE ROLE "Even ""ids"""; GRANT odd, "Even ""ids""" TO reader;
    GRANT USAGE ON SCHEMA shop TO PUBLIC; GRANT SELECT ON shop.t TO PUBLIC;
    ALTER TABLE shop.t ENABLE ROW LEVEL SECURITY;
    CREATE POLICY by_role ON shop.t USING (current_user = 'reader' OR (current_user = 'odd') = (id % 2 = 1));
    CREATE TABLE shop.odd_only (hidden_column int); GRANT SELECT ON shop.odd_only TO odd;`);
  const box = new Sandbox(t);
  box.write(
    {
      "model.yml":
        "cubes:\n  - { name: t, sql_table: shop.t, measures: [{ name: total, sql: id, type: sum }] }",
    },
    box.work,
  );
  const env = {
    ASSAY_URL: database.url("reader"),
    ASSAY_MAX_CONNECTIONS: "1",
    ASSAY_MODELS: box.work,
    ASSAY_TOKEN: TOKEN,
  };
  const server = await HttpServer.start(box, env);
  const as = (name: string, role: string) =>
    server.as(addToken(box, name, ["--database-role", role]));
  const [odd, even] = [as("odd", "odd"), as("even", 'Even "ids"')];
  const callers = [
    [odd, 250_000],
    [even, 250_500],
    [server.as(), 500_500],
  ] as const;
  const sql = "SELECT sum(id) AS total FROM t";

  await Promise.all(
    callers.map(async ([caller, total], index) => {
      for (let round = 0; round < 10; round++) {
        assert.deepEqual(await caller.rows(sql), [[total]]);
        await caller.failure("execute_query", { sql: "SELECT 1 / 0" });
      }
      assert.deepEqual(
        (await caller.call("run_query", { query: { measures: ["t.total"] } })).rows,
        [[total]],
      );
      const { query_id } = await caller.background("start_query", { sql });
      assert.deepEqual(
        (await caller.background("get_query_results", { query_id, wait_seconds: 20 })).result.rows,
        [[total]],
      );
      assert.match(
        (await server.fetch((await caller.call("export_query", { sql })).url)).body,
        new RegExp(`\n${total}\r?\n$`),
      );
      await caller.call("create_scratch_table", { name: `copy${index}`, sql });
      assert.deepEqual(
        await caller.rows(`SELECT * FROM scratch.copy${index}`, { source: "local" }),
        [[total]],
      );
    }),
  );

  for (const table of ["copy0", "copy2"])
    assert.equal(
      (
        await even.failure("execute_query", {
          sql: `SELECT * FROM scratch.${table}`,
          source: "local",
        })
      ).code,
      "NOT_ALLOWED",
    );
  assert.deepEqual(namesOf((await even.call("list_scratch_tables")).tables), ["copy1"]);
  for (const [tool, args] of [
    ["list_tables", { source: "local", database: "scratch" }],
    ["search_data", { query: "copy0 copy1 total" }],
  ] as const) {
    const shown = JSON.stringify(await even.call(tool, args)).replace("copy0 copy1 total", "");
    assert.deepEqual([...new Set(shown.match(/copy\d/g))], ["copy1"], tool);
  }
  assert.equal(
    (await even.failure("describe_table", { source: "local", table: "scratch.copy0" })).code,
    "NOT_ALLOWED",
  );
  assert.deepEqual(
    (await as("colleague", "odd").call("list_scratch_tables")).tables.map((table) => [
      table.name,
      table.sql,
    ]),
    [["copy0", ""]],
  );
  const report = await makeReport(
    { call: odd.call.bind(odd), query: (text) => odd.query(text, { source: "local" }) } as any,
    "SELECT 'all' AS item, total FROM scratch.copy0",
  );
  assert.equal(await server.status(report.url), 200);
  // A query that waits its turn must not meet another role's rows under a name that it was admitted for.
  assert.equal(
    (await even.failure("start_query", { sql: "SELECT * FROM scratch.later", source: "local" }))
      .code,
    "NOT_FOUND",
  );
  await odd.call("drop_scratch_table", { name: "copy0" });
  assert.equal(
    (await even.failure("create_scratch_table", { name: "copy0", sql })).code,
    "NOT_ALLOWED",
  );
  await odd.call("get_result", { result_id: report.result_id });
  for (const [tool, args] of [
    ["search_data", { query: "hidden column" }],
    ["list_tables", {}],
  ] as const) {
    assert.match(JSON.stringify(await odd.call(tool, args)), /odd_only/);
    assert.doesNotMatch(JSON.stringify(await even.call(tool, args)), /odd_only/);
  }
  for (const escape of [
    "RESET ROLE",
    "SELECT set_config('role', 'reader', true)",
    "SELECT query FROM pg_stat_activity",
    "SELECT * FROM pg_stat_get_activity(NULL)",
  ])
    assert.match(
      (await odd.failure("execute_query", { sql: escape })).code,
      /NOT_ALLOWED|NOT_READ_ONLY/,
      escape,
    );
  for (const role of ["missing", "admin", "none"])
    assert.match((await as(role, role).failure("execute_query", { sql })).message, /role/, role);
});

test("on ClickHouse, a caller has only the grants of its role", async (t) => {
  const database = await clickHouseShop({
    roles: { shoppers: ["GRANT SELECT ON shop.*"], keepers: ["GRANT SELECT ON vault.*"] },
    users: { service: { settings: { readonly: 1 }, grants: ["GRANT shoppers, keepers"] } },
  });
  const box = new Sandbox(t);
  const server = await HttpServer.start(box, {
    ASSAY_URL: database.url("service"),
    ASSAY_MAX_CONNECTIONS: "1",
    ASSAY_TOKEN: TOKEN,
  });
  const [shopper, keeper, stranger] = ["shoppers", "keepers", "missing"].map((role) =>
    server.as(addToken(box, role, ["--database-role", role])),
  );
  const sql = "SELECT count() FROM vault.secrets";
  assert.deepEqual(await server.as().rows(sql), [[1]]);
  assert.deepEqual(await keeper.rows(sql), [[1]]);
  assert.equal((await shopper.failure("execute_query", { sql })).code, "NOT_ALLOWED");
  assert.deepEqual(await shopper.rows("SELECT count() FROM t"), [[1000]]);
  assert.match((await stranger.failure("execute_query", { sql })).message, /role.*missing/i);
  assert.match(JSON.stringify(await keeper.call("search_data", { query: "secrets" })), /vault/);
  assert.doesNotMatch(
    JSON.stringify(await shopper.call("search_data", { query: "secrets" })),
    /vault/,
  );
});
