// Plants marked values where a policy hides them, stores them in every way that assay can, and then
// looks for them in the replies of every tool that the registry holds.
import assert from "node:assert/strict";
import { after, test, type TestContext } from "node:test";
import { startAnvil } from "../../servers/anvil.ts";
import {
  byName,
  callerFor,
  type DeclaredTool,
  declaredTools,
  ENDS_THINGS,
  everyFeature,
  PROFILES,
  realArguments,
} from "../support/every_tool.ts";
import { addToken, HttpServer, makeReport } from "../support/http.ts";
import { type Environment, Sandbox } from "../support/sandbox.ts";
import type { Conversation } from "../support/server.ts";
import { clickHouseShop, postgresShop } from "../support/warehouses.ts";
import { writePolicy } from "./support.ts";

const IN_COLUMNS = /zqmail|zqphone|7770001112\d\d|zqpay/;
const IN_ROWS = /zqrow|zqregion/;
const ANYWHERE = new RegExp(`${IN_COLUMNS.source}|${IN_ROWS.source}`);
const PEOPLE = [
  [1, "EMEA", "Ana", "zqmail1@shop.example", "zqphone1", 777000111201, 10],
  [2, "EMEA", "Bo", "zqmail2@shop.example", "zqphone2", 777000111202, 20],
  [3, "zqregion", "zqrow", "zqmail3@shop.example", "zqphone3", 777000111203, 30],
];
const FILES = {
  "people.csv": ["id,region,name,email,phone,salary,sales", ...PEOPLE, ""].join("\n"),
  "payroll.csv": "id,bank\n1,zqpay\n",
};
const MODEL = `cubes:
  - name: staff
    sql_table: people
    measures: [{ name: top, sql: salary, type: max }, { name: sold, sql: sales, type: sum }]
    dimensions: [{ name: id, sql: id, type: number, primary_key: true }, { name: email, sql: email, type: string }, { name: name, sql: name, type: string }]
`;
const ALERTS = `alerts:
  - { name: kept, sql: "SELECT concat(email, name) AS entity_key, salary AS score FROM people", threshold: 0 }
  - { name: broken, sql: "SELECT 'a' AS entity_key, CAST(concat(email, name) AS integer) AS score FROM people WHERE id = 3", threshold: 0 }
`;
const EVERYTHING = "SELECT * FROM people";
const PAIRS = "SELECT concat(email, name) AS item, salary AS total FROM people";
const FAILING = "SELECT CAST(concat(email, name) AS integer) FROM people WHERE id = 3";
// These would replace what the others are to find, so they come after them.
const CHANGES_THINGS =
  /^(edit|refresh|update|set|materialize|run_alert|accept|create|rename|share)/;
const LINK = /\/(exports|reports)\/[^"\\\s?]+\?[^"\\\s)]+/g;
const TAKES_LONG = /capture_live_app|render_pdf|thumbnail|export_report/;

const hidingColumns = (to: string[]) => [
  { to, table: "people", columns: { email: "hash", phone: "mask", salary: "deny" } },
  { to, table: "payroll", deny: true },
];
const hidingRows = (to: string[]) => [{ to, table: "people", rows: "region = 'EMEA'" }];
const POLICY = {
  rules: [...hidingColumns(["token:ana", "viewer"]), ...hidingRows(["token:eve"])],
  limits: [{ to: ["token:gus"], min_group_size: 5 }],
};

const node = await startAnvil();
after(() => node.close());

async function plant(server: { sql(text: string): Promise<string> }, ending: string) {
  const rows = PEOPLE.map((row) => `(${JSON.stringify(row).slice(1, -1).replaceAll('"', "'")})`);
  for (const statement of [
    `CREATE TABLE shop.people (id bigint, region text, name text, email text, phone text, salary bigint, sales bigint) ${ending}`,
    `INSERT INTO shop.people VALUES ${rows.join(", ")}`,
    `CREATE TABLE shop.payroll (id bigint, bank text) ${ending}`,
    "INSERT INTO shop.payroll VALUES (1, 'zqpay')",
    "CREATE VIEW shop.contacts AS SELECT name, email FROM shop.people",
  ])
    await server.sql(statement);
}

/** Stores the marked values in one of everything. Returns the arguments that name those. */
async function keepEverything(admin: Conversation) {
  const { report_id, chart_id, result_id } = await makeReport(admin, PAIRS);
  const titled = await admin.call("generate_report", {
    title: `Mail {{value:${result_id} item total=777000111203}}`,
    content_markdown: `{{chart:${chart_id}}}`,
  });
  const results = [result_id];
  for (const sql of [EVERYTHING, "SELECT * FROM payroll"])
    results.push((await admin.query(sql)).result_id);
  await admin.call("export_query", { sql: EVERYTHING });
  const { query_id } = await admin.background("start_query", { sql: EVERYTHING });
  await admin.background("get_query_results", { query_id, wait_seconds: 30 });
  await admin.call("save_query", { name: "kept", sql: EVERYTHING });
  await admin.call("create_scratch_table", { name: "kept", sql: EVERYTHING });
  await admin.call("create_simulation_sandbox", {
    sandbox_id: "kept",
    source_query: EVERYTHING,
    table_name: "t",
  });
  await admin.call("edit_cube", { name: "kept", sql: EVERYTHING });
  await admin.call("edit_cube", { name: "banks", sql: "SELECT bank FROM payroll" });
  await admin.call("edit_metric", { name: "top", sql: "SELECT max(salary) FROM cubes.kept" });
  await admin.call("edit_metric", { name: "live", sql: "SELECT max(salary) FROM people" });
  for (const name of ["top", "live"])
    results.push((await admin.call("materialize_metric", { name })).result_id);
  await admin.call("propose_cube", { name: "proposed", sql: EVERYTHING });
  await admin.call("run_alert_sweep");
  results.push((await admin.call("alert_events", { name: "kept" })).events[0].result_id);
  await admin.call("publish_dashboard", {
    name: "Kept",
    html: `<script>rvbbitQuery("${EVERYTHING}")</script>`,
  });
  await admin.call("publish_dashboard", {
    name: "Figures",
    kind: "materialized",
    html: `<p>${PEOPLE[2]}`,
  });
  const fromPage = (name: string, app: string, args: object) =>
    admin.attempt("call_app_tool", { app, name, arguments: args });
  await fromPage("dashboard_query", "dashboard", { slug: "kept", arguments: { sql: FAILING } });
  for (const report_ref of [report_id, titled.report_id])
    await fromPage("share_report_archive_entry", "report_studio", { report_ref });
  const { project_id } = await admin.call("start_research_project", {
    hypothesis: "Pay differs",
    scope: "People",
  });
  const { ref_id } = await admin.call("capture_schema_snapshot", { project_id, table: "people" });
  const copies = ["SELECT * FROM cubes.kept", "SELECT * FROM scratch.kept", "SELECT * FROM t"];
  return byName({
    "name metric cube": ["kept", "top", "live", "banks", "broken"],
    "table model model_name": ["people", "payroll", "contacts", "scratch.kept", "cubes.kept"],
    slug: ["kept", "figures"],
    sandbox_id: ["kept"],
    "report report_id report_ref": [report_id, titled.report_id, "rep_missing"],
    ids: [[report_id], [chart_id]],
    "sql source_query": [EVERYTHING, FAILING, "SELECT * FROM contacts", ...copies],
    using: results.slice(0, 2).map((id) => ({ t: { result_id: id } })),
    query: [
      "people",
      PAIRS,
      { measures: ["staff.top"], dimensions: ["staff.email", "staff.name"] },
    ],
    queries: [[{ sql: EVERYTHING }]],
    arguments: [{ sql: EVERYTHING }],
    "metrics names": [["staff.top"], ["staff.sold"], ["top"]],
    "dimensions group_by": [
      ["staff.email", "staff.name"],
      ["email", "name"],
    ],
    "column rows cols dimension": ["email", "name", ["email", "name"]],
    x_field: ["item"],
    y_field: ["total"],
    chart_type: ["bar"],
    chart_id: [chart_id],
    content_markdown: [`{{chart:${chart_id}}}`],
    result_id: results,
    query_id: [query_id],
    "project_id workflow_id": [project_id],
    ref_id: [ref_id],
    proposal_id: [1],
    wait_ms: [0],
  });
}

/** The calls of `tools` whose replies, or the reports and exports that they link to, hold a marked value. */
async function sightings(
  server: HttpServer,
  token: string,
  tools: DeclaredTool[],
  real: Record<string, unknown[]>,
  marked: RegExp,
) {
  const call = await callerFor(server, token);
  const found: string[] = [];
  for (const tool of tools) {
    const candidates = realArguments(tool.inputSchema, real);
    for (const args of TAKES_LONG.test(tool.name) ? candidates.slice(0, 1) : candidates) {
      const { text, whole } = await call(tool, args);
      const place = `${tool.name} ${JSON.stringify(args)}`;
      assert.doesNotMatch(text, /"INTERNAL"/, place);
      let seen = whole;
      const headers = { authorization: `Bearer ${token}` };
      for (const link of new Set(text.match(LINK)))
        seen += (await server.fetch(link, { headers })).body;
      if (marked.test(seen.replaceAll(",", ""))) found.push(place);
    }
  }
  return found;
}

async function search(t: TestContext, source: Environment, otherProfiles: string[] = []) {
  const box = new Sandbox(t, source.ASSAY_URL ? {} : FILES);
  box.write({ "model/staff.yml": MODEL, "alerts.yaml": ALERTS }, box.work);
  const policyFile = writePolicy(box, { rules: [] }).ASSAY_POLICY;
  const envOf = (profile: string) => ({
    ...everyFeature(box, profile, node.url, source.ASSAY_URL ?? ""),
    ...source,
    ASSAY_POLICY: policyFile,
    ASSAY_MODELS: "model",
    ASSAY_ALERTS: "alerts.yaml",
  });
  const env = envOf("assay");
  const [admin, ana, eve, gus, vic] = Object.entries({
    admin: "admin",
    ana: "analyst",
    eve: "analyst",
    gus: "analyst",
    vic: "viewer",
  }).map(([name, role]) => addToken(box, name, ["--role", role], env));
  const server = await HttpServer.start(box, env);
  const real = await keepEverything(server.as(admin));
  const tools = declaredTools(box, env);
  const lasting = tools.filter(({ name }) => !ENDS_THINGS.test(name));
  const reading = lasting.filter(({ name }) => !CHANGES_THINGS.test(name));
  const inOrder = [...new Set([...reading, ...lasting])];

  // Without a policy, the same search finds them on each of these roads.
  const assertFinds = async (token: string, marked: RegExp, names: string) => {
    const roads = names.split(/\s+/);
    const checked = reading.filter(({ name }) => roads.includes(name));
    const seen = await sightings(server, token, checked, real, marked);
    assert.deepEqual([...new Set(seen.map((place) => place.split(" ")[0]))].sort(), roads);
  };
  await assertFinds(
    admin,
    ANYWHERE,
    `alert_events alert_state alert_sweep_runs cube_pivot describe_cube describe_table
    execute_query export_query get_dashboard get_dimension_values get_query_results
    get_report_archive_entry get_result list_report_archive list_reports live_app_logs metric
    metric_history query_metrics query_sandbox read_page search_activity`,
  );
  await assertFinds(vic, IN_COLUMNS, "get_report_archive_entry metric metric_history");
  for (const mark of IN_COLUMNS.source.split("|"))
    await assertFinds(ana, new RegExp(mark), "get_sample_data");
  for (const mark of IN_ROWS.source.split("|"))
    await assertFinds(eve, new RegExp(mark), "get_sample_data");

  writePolicy(box, POLICY);
  assert.deepEqual(await sightings(server, vic, inOrder, real, IN_COLUMNS), []);
  assert.deepEqual(await sightings(server, ana, inOrder, real, IN_COLUMNS), []);
  assert.deepEqual(await sightings(server, eve, inOrder, real, IN_ROWS), []);
  // No group of the three people is large enough.
  assert.deepEqual(await sightings(server, gus, inOrder, real, ANYWHERE), []);
  const known = new Set(tools.map((tool) => JSON.stringify([tool.name, tool.inputSchema])));
  for (const profile of otherProfiles) {
    const own = declaredTools(box, envOf(profile)).filter(
      (tool) =>
        !known.has(JSON.stringify([tool.name, tool.inputSchema])) && !ENDS_THINGS.test(tool.name),
    );
    const other = await HttpServer.start(box, envOf(profile));
    assert.deepEqual(await sightings(other, ana, own, real, IN_COLUMNS), [], profile);
  }

  writePolicy(box, { rules: [...hidingColumns(["*"]), ...hidingRows(["*"])] });
  const all = [...new Set([...inOrder, ...tools])].filter(({ name }) => name !== "revoke_token");
  assert.deepEqual(await sightings(server, admin, all, real, ANYWHERE), []);
}

test("files: no tool shows a marked value", (t) => search(t, {}));

test("ClickHouse: no tool of any profile shows a marked value", async (t) => {
  const shop = await clickHouseShop();
  await plant(shop, "ENGINE = MergeTree ORDER BY id");
  await search(
    t,
    { ASSAY_URL: shop.url(), ASSAY_SCRATCH_URL: shop.url() },
    PROFILES.filter((profile) => profile !== "assay"),
  );
});

test("PostgreSQL: no tool shows a marked value", async (t) => {
  const shop = await postgresShop();
  await plant(shop, "");
  await search(t, { ASSAY_URL: shop.url("admin") });
});
