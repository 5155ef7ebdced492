// The metrics and cubes of assay.yaml.
import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { test } from "node:test";
import { until } from "../support/engine.ts";
import { addToken, HttpServer, TOKEN } from "../support/http.ts";
import { Sandbox } from "../support/sandbox.ts";
import type { Conversation } from "../support/server.ts";
import { postgresShop } from "../support/warehouses.ts";
import { faultOf, PEOPLE, writeConfig } from "./support.ts";

const valueOf = async (server: Conversation, name: string, args = {}) =>
  (await server.call("metric", { name, ...args })).value;

const payroll = (cube = "", sql = "SELECT * FROM people") => `
metrics:
  share:
    sql: SELECT {metric:pay} / 100
  pay:
    sql: SELECT count(*) AS people, sum(pay) AS value FROM cubes.staff WHERE pay >= {least}
    params: {least: 0}
    check_sql: SELECT value > 50 AS ok FROM metric
cubes:
  staff:
    sql: ${sql}
    ${cube}
`;

test("the file's metrics read its cubes and each other, and no tool changes them", async (t) => {
  const box = new Sandbox(t, PEOPLE);
  writeConfig(box, payroll());
  const server = await box.serve();
  assert.equal(await valueOf(server, "share"), 0.7);
  const pay = await server.call("metric", { name: "pay", params: { least: 20 } });
  assert.deepEqual([pay.value, pay.status, pay.version], [60, "pass", 1]);
  assert.deepEqual(await server.rows("SELECT count() FROM cubes.staff"), [[3]]);
  assert.deepEqual((await server.call("system_status")).problems, []);

  for (const [tool, name, line] of [
    ["edit_metric", "pay", 5],
    ["edit_cube", "staff", 10],
  ]) {
    const { code, message } = await server.failure(String(tool), { name, sql: "SELECT 1" });
    assert.equal(code, "NOT_ALLOWED");
    assert.match(message, new RegExp(`defined in .*assay\\.yaml, line ${line}\\.`));
  }
  await server.call("edit_metric", { name: "twice", sql: "SELECT 2 * {metric:pay}" });
  assert.equal(await valueOf(server, "twice"), 140);
});

test("a change makes the next version, and each server keeps to its own file", async (t) => {
  const box = new Sandbox(t, PEOPLE);
  const start = (text: string) => {
    writeConfig(box, text);
    return box.serve();
  };
  const first = await start(payroll());
  assert.equal(await valueOf(first, "pay"), 70);
  const second = await start(
    payroll("", "SELECT * FROM people WHERE region = 'EMEA'").replace("least: 0", "least: 15"),
  );
  const changed = await second.call("metric", { name: "pay" });
  assert.deepEqual([changed.value, changed.version], [20, 2]);
  assert.equal((await second.call("metric", { name: "share" })).version, 1);
  assert.equal(await valueOf(first, "pay"), 70);
  await second.call("materialize_metric", { name: "pay" });

  const third = await start("max_rows: 5\n");
  assert.match((await third.failure("metric", { name: "pay" })).message, /pay is retired/);
  const gone = await third.failure("execute_query", { sql: "SELECT * FROM cubes.staff" });
  assert.match(gone.message, /staff is retired/);
  assert.match(JSON.stringify(await third.call("metric_history", { name: "pay" })), /"value":20\b/);
  assert.equal((await third.call("edit_metric", { name: "pay", sql: "SELECT 5" })).version, 3);
  assert.equal(await valueOf(second, "pay"), 20);
});

test("a viewer groups a cube by its dimensions, and changing them takes no snapshot", async (t) => {
  const box = new Sandbox(t, PEOPLE);
  const token = addToken(box, "vic", ["--role", "viewer"]);
  const start = async (dimensions: string) => {
    writeConfig(box, payroll(`dimensions: ${dimensions}`));
    return (await HttpServer.start(box, { ASSAY_TOKEN: TOKEN })).as(token);
  };
  const pivot = (row: string) => ({ cube: "staff", rows: [row], measure: "pay" });
  const vic = await start("[region]");
  const { table_rows } = await vic.call("cube_pivot", pivot("region"));
  assert.match(JSON.stringify(table_rows), /"EMEA".*:30\b/);
  assert.deepEqual(
    (await vic.call("metric", { name: "pay", group_by: ["region"] })).result.map(
      ({ region, value }) => [region, value],
    ),
    [
      ["APAC", 40],
      ["EMEA", 30],
    ],
  );
  const refusal = await vic.failure("cube_pivot", pivot("email"));
  assert.equal(refusal.code, "NOT_ALLOWED");
  const { snapshots } = await vic.call("describe_cube", { name: "staff" });

  const later = await start("[email]");
  assert.match(JSON.stringify(await later.call("cube_pivot", pivot("email"))), /bo@example/);
  assert.equal((await later.failure("cube_pivot", pivot("region"))).code, "NOT_ALLOWED");
  assert.deepEqual((await later.call("describe_cube", { name: "staff" })).snapshots, snapshots);
});

test("a new server keeps the file's schedules, though nobody calls it", async (t) => {
  const box = new Sandbox(t, PEOPLE);
  writeConfig(box, payroll().replace("params:", "observe_minutes: 60\n    params:"));
  const server = await box.serve({ ASSAY_SCHEDULE_SECONDS: "0.1" });
  await until("it has a store", () => fs.existsSync(path.join(box.home, "assay.db")));
  await until("it has recorded the metric", async () =>
    /"value":70\b/.test(JSON.stringify(await server.call("metric_history", { name: "pay" }))),
  );
});

test("a metric and a cube may be on a named PostgreSQL source", async (t) => {
  const box = new Sandbox(t, PEOPLE);
  writeConfig(
    box,
    `sources: [{name: crm, url: "\${CRM_URL}"}]
cubes: [{name: first_ten, source: crm, sql: SELECT * FROM t WHERE id <= 10}]
metrics:
  - {name: live, source: crm, sql: "SELECT count(*) FROM t WHERE id <= {most}", params: {most: 7}}
  - {name: copied, sql: SELECT max(id ^ 2) FROM cubes.first_ten}
`,
  );
  const server = await box.serve({ CRM_URL: (await postgresShop()).url() });
  assert.equal(await valueOf(server, "live"), 7);
  // Only PostgreSQL has this operator.
  assert.equal(await valueOf(server, "copied"), 100);
});

test("doctor and system_status name each definition that does not run", async (t) => {
  const box = new Sandbox(t, PEOPLE);
  writeConfig(
    box,
    `metrics:
  good: {sql: SELECT 1}
  typo: {sql: SELECT sum(wage) FROM people}
  many: {sql: SELECT pay FROM people}
cubes:
  staff: {sql: SELECT * FROM people, dimensions: [regoin]}
  loop: {sql: SELECT * FROM cubes.loop}
`,
  );
  const { status, stdout } = box.run(["doctor"]);
  assert.equal(status, 1);
  assert.match(stdout, /ok +The metric good/);
  const server = await box.serve();
  const { problems } = await server.call("system_status");
  assert.equal(problems.length, 4, problems.join("\n"));
  for (const said of [stdout, problems.join("\n")]) {
    assert.match(said, /metric typo .*line 3\).*wage/);
    assert.match(said, /metric many .*line 4\).*row/);
    assert.match(said, /cube staff .*line 6\).*regoin.*region/);
    assert.match(said, /cube loop .*line 7\).*Circular/);
  }
  assert.equal(await valueOf(server, "good"), 1);
});

test("a wrong definition stops start-up, and names its line", (t) => {
  const box = new Sandbox(t, PEOPLE);
  for (const [text, says] of [
    ["metrics:\n  a: {grain: x}", /line 2: metrics\.a needs the key sql/],
    ["metrics:\n  a:\n    sql: {p}", /line 3: metrics\.a\.sql must be text.*quotes/],
    ["metrics:\n  a b: {sql: SELECT 1}", /line 2: metrics\.a b is wrong/],
    ["metrics:\n  a: {sql: SELECT 1, source: locl}", /line 2: metrics\.a is wrong.*local/],
    ["cubes:\n  a: {sql: SELECT 1, params: {}}", /line 2: cubes\.a\.params is not a key/],
    ["cubes:\n  a: {sql: SELECT 1, refresh_minutes: -1}", /line 2: .* a whole number from 0/],
    ["cubes:\n  a: {sql: SELECT 1}\n  A: {sql: SELECT 2}", /line 3: .* which line 2 has too/],
  ] as const)
    assert.match(faultOf(box, text), says);
});
