// What a policy means for results, copies and names that assay keeps.
import assert from "node:assert/strict";
import { test, type TestContext } from "node:test";
import { namesOf } from "../support/data.ts";
import { manifest, model } from "../support/dbt.ts";
import { startGrafana } from "../support/grafana.ts";
import { askForPage, HttpServer, makeReport } from "../support/http.ts";
import type { Environment, Files } from "../support/sandbox.ts";
import type { Conversation } from "../support/server.ts";
import { clickHouseShop, postgresShop } from "../support/warehouses.ts";
import { serveTeam } from "./support.ts";

const FILES = {
  "people.csv": "id,region,email,salary,sales\n1,EMEA,a@x,5,10\n2,EMEA,b@x,6,20\n3,APAC,c@x,7,30\n",
  "payroll.csv": "id,bank\n1,first\n",
  "stores.csv": "city\nGent\n",
};
const BY_REGION = "SELECT region AS item, sum(sales) AS total FROM people GROUP BY region";
const PAY = "SELECT region AS item, sum(salary) AS total FROM people GROUP BY region";
const ROLES = { ana: "analyst", bo: "analyst", vic: "viewer", ida: "admin" } as const;
const NONE = { rules: [] };
const emea = (...to: string[]) => ({ name: "emea", to, table: "people", rows: "region = 'EMEA'" });
const noPay = (...to: string[]) => ({
  name: "no-pay",
  to,
  table: "people",
  columns: { salary: "deny" },
});

const team = (t: TestContext, rules: object[], env: Environment = {}, files: Files = FILES) =>
  serveTeam(t, files, { rules }, ROLES, { ASSAY_SCHEDULE_SECONDS: "0", ...env });

async function refused(caller: Conversation, tool: string, args: object, cause: RegExp) {
  const { code, message } = await caller.failure(tool, args);
  assert.equal(code, "NOT_ALLOWED", message);
  assert.match(message, cause);
}

const inStudio = (caller: Conversation, name: string, args: object) =>
  caller.attempt("call_app_tool", { app: "report_studio", name, arguments: args });

test("a result follows its maker's view, and its receipts name the rules", async (t) => {
  const { callers, admin, setPolicy, server } = await team(t, [emea("token:ana")]);
  const { ana } = callers;
  const { result_id, url } = await makeReport(ana, PAY);
  const read = () => ana.call("get_result", { result_id });
  assert.deepEqual([(await read()).rows, (await read()).rules], [[["EMEA", 11]], ["emea"]]);
  assert.match((await server.fetch(url)).body, /"rules":\["emea"\]/);
  const { calls } = await admin.call("search_activity", { tool: "execute_query" });
  assert.deepEqual(calls[0].rules, ["emea"]);

  for (const rules of [[], [emea("analyst"), { to: ["*"], table: "payroll", deny: true }]]) {
    setPolicy({ rules });
    assert.deepEqual((await read()).rows, [["EMEA", 11]]);
  }
  for (const [rule, cause] of [
    [{ name: "small", rows: "id < 2" }, /rows of default\.people that the rule small hides/],
    [{ name: "blur", columns: { salary: "mask" } }, /column of default\.people that the rule blur/],
    [{ deny: true }, /could not run its query now/],
  ] as const) {
    setPolicy({ rules: [emea("token:ana"), { to: ["analyst"], table: "people", ...rule }] });
    await refused(ana, "get_result", { result_id }, cause);
  }
});

test("links and background exports follow their maker's access now", async (t) => {
  const { callers, setPolicy, server, tokens } = await team(t, []);
  const { ana } = callers;
  const { query_id } = await ana.background("export_query", { sql: PAY, background: true });
  const { result } = await ana.background("get_query_results", { query_id, wait_seconds: 30 });
  const links = [result.url, (await makeReport(ana, PAY)).url];
  const headers = { authorization: `Bearer ${tokens.ida}` };
  const statuses = () => Promise.all(links.map((link) => server.status(link, { headers })));
  setPolicy({ rules: [noPay("token:bo", "viewer")] });
  assert.deepEqual(await statuses(), [200, 200]);
  setPolicy({ rules: [noPay("token:ana")] });
  assert.deepEqual(await statuses(), [403, 403]);
  await refused(ana, "get_query_results", { query_id }, /no-pay/);
  assert.equal((await ana.call("list_reports")).reports[0].title, "Withheld under the policy");
});

test("a cube serves whoever sees the same of what it read", async (t) => {
  const { callers, admin } = await team(t, [noPay("viewer", "token:ana"), emea("token:bo")]);
  await admin.call("edit_cube", { name: "sold", sql: BY_REGION });
  await admin.call("edit_cube", { name: "paid", sql: PAY });
  await admin.call("edit_metric", { name: "sold", sql: "SELECT sum(total) FROM cubes.sold" });
  assert.equal((await callers.vic.call("metric", { name: "sold" })).value, 60);
  assert.deepEqual(namesOf((await callers.vic.call("list_cubes")).cubes), ["sold"]);
  await refused(callers.vic, "describe_cube", { name: "paid" }, /no-pay/);
  await refused(callers.ana, "execute_query", { sql: "SELECT 1 FROM cubes.paid" }, /no-pay/);
  await refused(callers.bo, "metric", { name: "sold" }, /the rule emea/);
});

test("what was read under a narrower view does not pass for the whole", async (t) => {
  const rules = [emea("token:ana", "token:bo", "token:ida")];
  const { callers, admin, setPolicy } = await team(t, rules);
  const { ana, bo, ida } = callers;
  await admin.call("edit_cube", { name: "sold", sql: BY_REGION });
  await admin.call("edit_metric", { name: "sold", sql: "SELECT sum(sales) FROM people" });
  await refused(ida, "refresh_cube", { name: "sold" }, /view of your own \(emea\)/);
  await refused(ida, "edit_cube", { name: "other", sql: BY_REGION }, /view of your own/);
  await refused(ana, "materialize_metric", { name: "sold" }, /view of your own/);
  await refused(ida, "run_alert_sweep", {}, /view of your own/);
  await ida.call("edit_cube", { name: "stores", sql: "SELECT * FROM stores" });
  assert.equal((await admin.call("describe_cube", { name: "sold" })).health.status, "ok");

  await ana.call("create_scratch_table", { name: "part", sql: BY_REGION });
  const sql = "SELECT sum(total) FROM scratch.part";
  assert.deepEqual(await bo.rows(sql), [[30]]);
  await refused(admin, "execute_query", { sql }, /rules \(emea\) that hid rows/);
  const { report_id: report_ref } = await makeReport(ana, BY_REGION);
  await inStudio(ana, "share_report_archive_entry", { report_ref });
  assert.equal((await inStudio(bo, "get_report_archive_entry", { report_ref })).error, undefined);
  const { error } = await inStudio(admin, "get_report_archive_entry", { report_ref });
  assert.match(error.message, /that hid rows/);

  // Nor once the rule is gone, even for whoever made it.
  setPolicy({ rules: [emea("*")] });
  await admin.call("refresh_cube", { name: "sold" });
  await admin.call("materialize_metric", { name: "sold" });
  setPolicy(NONE);
  await refused(admin, "execute_query", { sql: "SELECT * FROM cubes.sold" }, /that hid rows/);
  await admin.call("materialize_metric", { name: "sold" });
  const { observations } = await admin.call("metric_history", { name: "sold" });
  assert.deepEqual(
    observations.map(({ value }: { value: number }) => value),
    [60],
  );
});

test("an alert's withheld state is not given as no breach", async (t) => {
  const { box, env, tokens, setPolicy } = await team(t, [emea("viewer")]);
  const rule =
    "{ name: high, sql: 'SELECT email AS entity_key, sales AS score FROM people', threshold: 15 }";
  box.write({ "alerts.yaml": `alerts: [${rule}]` }, box.work);
  const server = await HttpServer.start(box, { ...env, ASSAY_ALERTS: "alerts.yaml" });
  await server.as().call("run_alert_sweep");
  const { alerts, warnings } = await server.as(tokens.vic).call("list_alerts");
  assert.equal(alerts[0].breaching, null);
  assert.match(warnings.join(), /The state of the alert high is withheld.*emea/);

  setPolicy({ rules: [emea("*")] });
  await server.as().call("run_alert_sweep");
  const { events } = await server.as(tokens.vic).call("alert_events");
  assert.deepEqual(
    events.map(({ entity_key }: { entity_key: string }) => entity_key),
    ["b@x"],
  );
});

test("a page that could leak gets no more than its author may read", async (t) => {
  const { callers, admin } = await team(t, [emea("token:ana")]);
  await callers.ana.call("publish_dashboard", { name: "Narrow", html: "<p>A page" });
  await admin.call("publish_dashboard", { name: "Wide", html: "<p>A page" });
  const ask = (reader: Conversation, slug: string) => askForPage(reader, slug, { can_leak: true });
  assert.match((await ask(callers.bo, "narrow")).error.message, /another database role or view/);
  assert.deepEqual((await ask(callers.ana, "wide")).rows, [{ n: 1 }]);
});

test("dbt's docs, models and search leave out what is denied", async (t) => {
  const rules = [noPay("viewer"), { to: ["viewer"], table: "payroll", deny: true }];
  const { box, env, tokens } = await team(t, rules);
  const columns = { region: "Where.", salary: "Yearly wage." };
  const nodes = [
    model("people", { schema: "default", columns, reads: ["payroll"] }),
    model("payroll", { schema: "default", description: "Each wage." }),
  ];
  const cubes = `cubes:
  - { name: staff, sql_table: people, measures: [{ name: wage, sql: salary, type: sum }, { name: sold, sql: sales, type: sum }] }
  - { name: banks, sql_table: payroll, measures: [{ name: wage_count, type: count }] }`;
  box.write({ "manifest.json": manifest(nodes), "model/cubes.yml": cubes }, box.work);
  const more = { ASSAY_DBT_MANIFEST: "manifest.json", ASSAY_MODELS: "model" };
  const server = await HttpServer.start(box, { ...env, ...more });
  for (const [tool, args] of [
    ["find", { query: "wage" }],
    ["search_data", { query: "wage" }],
    ["get_model_details", { model_name: "people" }],
    ["get_upstream_lineage", { model_name: "people" }],
    ["list_metrics", {}],
  ] as const) {
    const reply = async (token?: string) => JSON.stringify(await server.as(token).call(tool, args));
    const denied = /salary|payroll|\.wage/;
    assert.match(await reply(), denied, tool);
    assert.doesNotMatch(await reply(tokens.vic), denied, tool);
  }
  const sold = await server.as(tokens.vic).call("query_metrics", { metrics: ["staff.sold"] });
  assert.deepEqual(sold.rows, [[60]]);
});

test("options, Grafana and the audit log are no way round", async (t) => {
  const { settings } = await startGrafana(t);
  const { callers, admin } = await team(t, [noPay("token:ida")], settings);
  const options = { types: { id: "text" } };
  await refused(callers.ida, "set_table_options", { table: "people", options }, /policy hides/);
  const panel = { title: "Pay", role: "kpi", data_shape: "single_value" };
  const panels = [{ ...panel, sql_query: "SELECT max(salary) AS value FROM people" }];
  const dashboard = { uid: "pay", title: "Pay", panels };
  const { message } = await callers.ida.failure("publish_grafana_dashboard", { dashboard });
  assert.match(message, /Grafana reads with its own account/);
  await admin.query("SELECT 1 FROM people WHERE salary = 7");
  const search = { tool: "execute_query" };
  assert.equal((await admin.call("search_activity", search)).calls.length, 1);
  assert.deepEqual((await callers.ida.call("search_activity", search)).calls, []);
});

test("a schema snapshot stays readable under the rules that it was made under", async (t) => {
  const { callers, setPolicy } = await team(t, [noPay("analyst")]);
  const { ana } = callers;
  const { project_id } = await ana.call("start_research_project", { hypothesis: "A", scope: "B" });
  const { ref_id } = await ana.call("capture_schema_snapshot", { project_id, table: "people" });
  assert.equal((await ana.call("get_schema_snapshot", { project_id, ref_id })).columns.length, 4);
  setPolicy({ rules: [{ ...noPay("analyst"), columns: { email: "deny" } }] });
  await refused(ana, "get_schema_snapshot", { project_id, ref_id }, /no-pay/);
});

const ON_ANY = {
  kept: [
    "SELECT count(*) FROM people",
    "SELECT p.region, sum(p.sales * 2) AS people FROM people AS p GROUP BY 1 ORDER BY people DESC",
    "SELECT sum(sales) * (2) FROM shop.people WHERE id IN (SELECT id FROM people)",
  ],
  withheld: [
    "SELECT max(p.salary) FROM people AS p",
    "SELECT * FROM people",
    "SELECT id, p.* FROM people AS p",
    "SELECT DISTINCT ON (id) * FROM people",
    "SELECT bonus FROM people",
    "SELECT pay FROM wages",
  ],
};

for (const { start, statements, withheld } of [
  {
    start: clickHouseShop,
    statements: [
      "CREATE TABLE shop.people (id Int32, region String, sales Int32, salary Int32, bonus Int32 ALIAS salary) ENGINE = MergeTree ORDER BY id",
    ],
    withheld: ["SELECT COLUMNS('^sal') FROM people", "SELECT (1, 'a', 2, 3) IN people"],
  },
  {
    start: postgresShop,
    statements: [
      "CREATE TABLE shop.people (id serial, region text, sales int, salary int, bonus int GENERATED ALWAYS AS (salary * 2) STORED)",
      "CREATE FUNCTION shop.top() RETURNS int STABLE LANGUAGE sql AS 'SELECT max(salary) FROM shop.people'",
    ],
    withheld: [
      "SELECT p::text FROM people p",
      "SELECT to_json(people) FROM people",
      "SELECT d FROM people AS p (a, b, c, d)",
      "SELECT j::text FROM (people CROSS JOIN t) AS j",
      "SELECT id FROM people NATURAL JOIN t",
      "TABLE people",
      "SELECT top(), id FROM people",
    ],
  },
]) {
  test(`${start.name}: a column's rule bears only on what may have read the column`, async (t) => {
    const shop = await start();
    for (const sql of [
      ...statements,
      "CREATE VIEW shop.wages AS SELECT salary AS pay FROM shop.people",
    ])
      await shop.sql(sql);
    const { admin, setPolicy } = await team(t, [], { ASSAY_URL: shop.url("admin") }, {});
    const all = [...ON_ANY.kept, ...ON_ANY.withheld, ...withheld];
    const ids = new Map<string, string>();
    for (const sql of all) ids.set(sql, (await admin.query(sql)).result_id);
    setPolicy({ rules: [noPay("*")] });
    const readable = async () => {
      const found: string[] = [];
      for (const [sql, result_id] of ids)
        if (!(await admin.attempt("get_result", { result_id })).error) found.push(sql);
      return found;
    };
    assert.deepEqual(await readable(), ON_ANY.kept);
    await shop.sql("DROP VIEW shop.wages");
    assert.deepEqual(await readable(), ON_ANY.kept);
  });
}
