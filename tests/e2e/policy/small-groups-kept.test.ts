// min_group_size for what is made from a query's rows, and for what assay keeps.
import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { test } from "node:test";
import { Sandbox } from "../support/sandbox.ts";
import { BY_TEAM, limitOf, LONE, open, pay, withheld } from "./staff.ts";

test("exports, copies, charts, dashboards, custom tools and the Metric Lab get only large groups", async (t) => {
  const tools = new Sandbox(t, {
    "tools.yaml": `tools:
  - name: pay_of
    description: A team's pay.
    parameters: {team: {type: String}}
    sql: SELECT sumIf(salary, team = {team:String}) FROM staff`,
  });
  const { ana, admin } = await open(t, { ASSAY_CUSTOM_TOOLS: path.join(tools.data, "tools.yaml") });
  const sql = `${BY_TEAM} WHERE team IS NOT NULL GROUP BY team ORDER BY team`;
  const large = [
    ["ops", pay("ops")],
    ["sales", pay("sales")],
  ];

  const exported = await ana.call("export_query", { sql });
  assert.deepEqual(
    fs.readFileSync(exported.path, "utf8").replaceAll('"', "").trim().split(/\r?\n/).slice(1),
    large.map(String),
  );
  assert.equal(withheld(exported), 1);
  const copiesOf = (part: string) =>
    [
      ["create_scratch_table", { name: "teams", sql: part }],
      ["create_simulation_sandbox", { sandbox_id: "teams", table_name: "t", source_query: part }],
      ["execute_query", { sql: "SELECT sum(salary) FROM t", using: { t: { sql: part } } }],
    ] as const;
  const raw = "SELECT * FROM staff";
  for (const [tool, args] of [
    ...copiesOf(raw),
    ["export_query", { sql: raw }],
    ["get_sample_data", { table: "staff" }],
  ] as const)
    assert.match((await ana.failure(tool, args)).message, /does not aggregate/, tool);

  // A total of a copy without legal would pass for the whole, even to an admin.
  for (const [tool, args] of copiesOf(sql))
    assert.match((await ana.failure(tool, args)).message, /would lack 1 group/, tool);
  for (const [tool, args] of copiesOf(sql.replace("ORDER", "HAVING count(*) >= 5 ORDER")))
    assert.equal(withheld(await ana.call(tool, args)), 0, tool);
  assert.deepEqual(await ana.rows("SELECT * FROM scratch.teams ORDER BY 1"), large);

  const { result_id } = await ana.query(sql);
  const chart = { result_id, x_field: "team", y_field: "salary" };
  assert.match(
    JSON.stringify(await ana.call("generate_chart", { ...chart, chart_type: "bar" })),
    /are not drawn/,
  );
  for (const [tool, args] of [
    ["generate_chart", { ...chart, chart_type: "pie" }],
    ["generate_chart", { ...chart, chart_type: "waterfall" }],
    ["execute_query", { sql: "SELECT sum(salary) FROM t", using: { t: { result_id } } }],
    ["generate_report", { title: "Pay", content_markdown: `{{calc:${result_id} sum(salary)}}` }],
  ] as const)
    assert.match((await ana.failure(tool, args)).message, /small groups are withheld/, tool);

  const { slug } = await admin.call("publish_dashboard", {
    name: "Pay",
    html: "<p>",
    shared: true,
  });
  const page = await ana.call("call_app_tool", {
    app: "dashboard",
    name: "dashboard_query",
    arguments: { slug, arguments: { sql }, can_leak: false },
  });
  assert.deepEqual(page.rows.map(Object.values), large);
  const explored = await ana.call("call_app_tool", {
    app: "metric_lab",
    name: "explore",
    arguments: { table: "staff", measures: ["sum:salary"], dimensions: ["team"] },
  });
  assert.deepEqual(
    [explored.rows, withheld(explored)],
    [[large[1], large[0], [null, pay(null)]], 1],
  );
  assert.deepEqual((await ana.call("pay_of", { team: "ops" })).rows, [[pay("ops")]]);
  assert.deepEqual((await ana.call("pay_of", { team: "legal" })).rows, []);
});

test("what was kept without the limit, or under a lower one, is not shown", async (t) => {
  const { ana, vic, admin, setPolicy } = await open(t);
  const sql = `${BY_TEAM} GROUP BY team HAVING count(*) >= 6`;
  const results: string[] = [];
  for (const policy of [{ rules: [] }, limitOf(2), limitOf(5), limitOf(6)]) {
    setPolicy(policy);
    results.push((await ana.query(sql)).result_id);
    await ana.call("create_scratch_table", { name: `copy${results.length}`, sql });
  }
  setPolicy(limitOf(5));
  for (const [at, result_id] of results.entries()) {
    const replies = [
      await ana.attempt("get_result", { result_id }),
      await ana.attempt("execute_query", { sql: `SELECT * FROM scratch.copy${at + 1}` }),
    ];
    for (const { error } of replies) assert.equal(error?.code, at < 2 ? "NOT_ALLOWED" : undefined);
  }

  await admin.call("edit_metric", {
    name: "legal",
    sql: "SELECT sum(salary) AS value FROM staff WHERE team = 'legal'",
    check_sql: "SELECT value < 0 AS ok FROM metric",
  });
  await admin.call("materialize_metric", { name: "legal" });
  for (const [tool, args] of [
    ["metric_history", { name: "legal" }],
    ["scoreboard", {}],
    ["breaching_kpis", {}],
  ] as const) {
    const [whole, limited] = [await admin.call(tool, args), await vic.call(tool, args)];
    assert.match(JSON.stringify(whole), new RegExp(LONE));
    assert.deepEqual(whole.warnings, []);
    assert.doesNotMatch(JSON.stringify(limited), new RegExp(LONE));
    assert.match(limited.warnings.join(), /^The recorded values of legal are withheld/, tool);
  }
});

test("under a limit for everyone, no cube or alert passes over a small group", async (t) => {
  const alerts = new Sandbox(t, {
    "alerts.yaml": `alerts:
  - {name: high, sql: "SELECT site || team AS entity_key, max(salary) AS score FROM staff WHERE team IS NOT NULL GROUP BY 1", threshold: 100000}`,
  });
  const { admin, setPolicy } = await open(t, {
    ASSAY_ALERTS: path.join(alerts.data, "alerts.yaml"),
    ASSAY_SCHEDULE_SECONDS: "0",
  });
  setPolicy({ limits: [{ to: ["*"], min_group_size: 5 }] });
  const cubeBy = (column: string) => ({
    name: "pay",
    sql: `SELECT ${column}, sum(salary) AS salary FROM staff GROUP BY 1`,
  });
  assert.match((await admin.failure("edit_cube", cubeBy("team"))).message, /would lack 1 group/);
  await admin.call("edit_cube", cubeBy("site"));
  assert.deepEqual(await admin.rows("SELECT sum(salary) FROM cubes.pay"), [[pay()]]);
  const swept = await admin.attempt("run_alert_sweep");
  assert.match(JSON.stringify(swept), /small groups are withheld/);
});
