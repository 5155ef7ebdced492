// Alert rules and their sweeps.
import assert from "node:assert/strict";
import path from "node:path";
import { test } from "node:test";
import { until } from "../support/engine.ts";
import { addToken, HttpServer, TOKEN } from "../support/http.ts";
import { inSqlite } from "../support/sqlite.ts";
import { STOCK, watch, webhook } from "./setup.ts";

test("an episode is told once, after its consecutive count, and again only after a recovery", async (t) => {
  const hook = await webhook(t);
  const { box, env, server, sweep, work } = await watch(t, [
    { ...STOCK, consecutive: 2, webhook: hook.url, notify_recovery: true },
  ]);
  const enqueued = [];
  for (const tea of [4, 5, 4, 3, 2, "", 1, 9, 0, 0]) enqueued.push((await sweep({ tea })).enqueued);
  assert.deepEqual(enqueued, [0, 0, 0, 1, 0, 0, 0, 1, 0, 1]);
  assert.equal((await (await box.serve(env)).call("run_alert_sweep")).summary.enqueued, 0);
  assert.deepEqual(
    (await server.call("alert_events")).events.map((event) => event.status),
    ["queued", "queued", "queued"],
  );

  assert.deepEqual([(await work()).done, (await work()).done], [3, 0]);
  assert.deepEqual(
    hook.seen.map((each) => [each.transition, each.entity, each.score]),
    [
      ["enter_fail", "tea", 3],
      ["exit_fail", "tea", 9],
      ["enter_fail", "tea", 0],
    ],
  );
  assert.deepEqual(
    [hook.seen[0].text, hook.seen[0].type],
    ["The alert low is failing for tea, at 3.", "application/json"],
  );
  assert.equal(new Set(hook.seen.map((each) => each.key)).size, 3);
  assert.deepEqual(
    (await server.call("get_result", { result_id: hook.seen[0].result_id })).rows[1],
    ["tea", 3],
  );
  const { entities } = await server.call("alert_state", { name: "low" });
  assert.deepEqual(
    entities.map((each) => [each.entity_key, each.last_status, each.consecutive]),
    [
      ["tea", "fail", 3],
      ["plenty", "pass", 0],
    ],
  );
  const [breach] = (await server.call("breaching_alerts")).breaching;
  assert.deepEqual([breach.name, breach.breaching_entities, breach.worst_score], ["low", 1, 0]);
  assert.equal((await server.call("alert_sweep_runs")).sweeps[0].sweep_id, 11);
});

test("a cap or a cooldown delays a notice, and never drops it", async (t) => {
  const { server, sweep, work } = await watch(t, [
    { ...STOCK, fan_out_cap: 2 },
    { ...STOCK, name: "any", cardinality: "aggregate", cooldown_seconds: 3600, cadence: "fast" },
  ]);
  const many = { a: 1, b: 1, c: 1, d: 1, e: 1 };
  const counts = async () =>
    Object.values(await sweep(many).then(({ enqueued, deferred }) => ({ enqueued, deferred })));
  assert.deepEqual(
    [await counts(), await counts(), await counts(), await counts()],
    [
      [2, 3],
      [2, 1],
      [1, 0],
      [0, 0],
    ],
  );
  assert.equal((await work()).done, 5);

  await server.call("set_alert_enabled", { name: "low", enabled: false });
  await server.call("set_alert_cadence", { name: "any", tier: "normal" });
  assert.deepEqual(await counts(), [1, 0]);
  assert.equal((await sweep({})).transitions, 1);
  assert.deepEqual(await counts(), [0, 1]);
});

test("a scheduled sweep that is killed stays due", async (t) => {
  const { box, env, server } = await watch(
    t,
    [{ name: "slow", sql: "SELECT sleep(1) + 1 AS score", threshold: 1 }],
    { ASSAY_SCHEDULE_SECONDS: "0.05" },
  );
  const store = path.join(box.home, "assay.db");
  await server.call("list_alerts");
  await until("the tier is known", () =>
    inSqlite(store, "SELECT job FROM attempts").includes("scheduled"),
  );
  inSqlite(store, "UPDATE attempts SET at = at - 900000");
  await until("it sweeps", () => inSqlite(store, "SELECT name FROM turns").includes("sweep"));
  server.process.kill("SIGKILL");
  const next = await box.serve(env);
  await until(
    "it is told",
    async () => (await next.call("alert_events")).events[0]?.status === "fired",
  );
});

test("each form of condition is read, and a broken one stops no other and recovers nothing", async (t) => {
  const { box, server, sweep } = await watch(t, [
    {
      name: "by_expr",
      sql: "SELECT item AS entity_key, units FROM stock;",
      expr: "units < 5 -- few",
    },
    {
      name: "by_status",
      sql: "SELECT item AS entity_key, if(units < 5, 'FAIL', 'pass') AS status FROM stock",
    },
    { name: "by_check", metric: "least" },
    { name: "by_slice", metric: "least", by: "item", threshold: 5, compare: "lte" },
    { name: "keyless", sql: "SELECT units AS score FROM stock", threshold: 1, notify_errors: true },
    { name: "scoreless", sql: "SELECT min(units), 'pass' AS status FROM stock", threshold: 5 },
  ]);
  await server.call("edit_metric", {
    name: "least",
    sql: "SELECT min(units) FROM stock",
    check_sql: "SELECT {metric:self} >= 5 AS ok",
  });
  const { enqueued, errors } = await sweep({ tea: 2 });
  assert.deepEqual([enqueued, errors], [5, 2]);
  box.write({ "stock.csv": "other\n1\n" });
  const broken = await sweep();
  assert.deepEqual([broken.errors, broken.transitions, broken.enqueued], [6, 0, 0]);
  const { breaching, warnings } = await server.call("breaching_alerts");
  assert.deepEqual([breaching.length, warnings.length], [4, 6]);
  assert.equal((await sweep({ tea: 2 })).enqueued, 0);

  const preview = await server.call("preview_alert_condition", {
    query: STOCK.sql,
    expr: "score < 5",
  });
  assert.deepEqual(
    [preview.breaching, preview.rows[0]],
    [1, { entity_key: "tea", score: 2, status: "fail" }],
  );
  assert.equal(
    (await server.background("preview_alert_condition", { query: "SELECT nothing" })).valid,
    false,
  );
  assert.equal(
    (await server.failure("preview_alert_condition", { query: "DROP TABLE stock" })).code,
    "NOT_READ_ONLY",
  );
  assert.equal(
    (await server.call("preview_metric_observation", { metric: "least" })).observation.status,
    "fail",
  );
  assert.deepEqual((await server.call("metric_history", { name: "least" })).observations, []);
});

test("a faulty file names its line, and a later fault leaves the last rules in service", async (t) => {
  const { box, env, server } = await watch(t, [STOCK]);
  assert.equal((await server.call("get_alert", { name: "low" })).version, 1);
  const write = (text: string) => box.write({ "alerts.yaml": text }, box.work);
  write(
    "\uFEFFalerts:\r\n  - Name: Low\r\n    SQL: SELECT 1 AS score\r\n    threshold: 7\r\n    cadence: Slow\r\n",
  );
  const edited = await server.call("get_alert", { name: "low" });
  assert.deepEqual(
    [edited.version, edited.condition_spec.threshold, edited.cadence_tier],
    [2, 7, "slow"],
  );
  for (const [line, expected] of [
    ["treshold: 1", /line 4: an alert has no key treshold.*threshold/],
    ["threshold: 1,500", /line 4: threshold must be a number/],
    ["metric: m", /either sql or metric/],
    ["consecutive: 0", /at least 1/],
    ["action: webhook", /has no webhook/],
    ["webhook: ftp://host/secret-5d1e", /webhook must be/],
    ["webhook:http://host/secret-5d1e:", /no key webhook…/],
    ["webhook: ${http://host/secret-5d1e}", /name of a variable/],
    ["webhook:", /webhook has no value/],
    ['message: "{entity_key}"', /cannot hold \{entity_key\}.*entity/],
    ["webhook: ${MISSING}", /MISSING is not set/],
  ] as const) {
    write(`alerts:\n  - name: low\n    sql: SELECT 1\n    ${line}\n`);
    const { status, stderr } = box.run(["call", "list_alerts"], { env });
    assert.deepEqual([status, stderr.includes("secret-5d1e")], [2, false]);
    assert.match(stderr, expected);
    const listed = await server.call("list_alerts", { tier: "slow" });
    assert.equal(listed.count, 1);
    assert.match(listed.warnings[0], expected);
  }
});

test("a server sweeps and delivers by itself, and only an admin can silence it", async (t) => {
  const hook = await webhook(t);
  const { box, env, stock } = await watch(t, [{ ...STOCK, action: "webhook" }], {
    ASSAY_ALERT_WEBHOOK_URL: hook.url,
    ASSAY_SCHEDULE_SECONDS: "0.05",
  });
  const server = await HttpServer.start(box, { ...env, ASSAY_TOKEN: TOKEN });
  const analyst = server.as(addToken(box, "analyst"));
  stock({ tea: 1 });
  const store = path.join(box.home, "assay.db");
  await until("the tier is known", () =>
    inSqlite(store, "SELECT job FROM attempts").includes("sweep normal"),
  );
  inSqlite(store, "UPDATE attempts SET at = at - 900000");
  await until(
    "it is delivered",
    async () => (await analyst.call("alert_events")).events[0]?.status === "fired",
  );
  assert.deepEqual([hook.seen.length, (await analyst.call("alert_sweep_runs")).count], [1, 1]);
  for (const [tool, args] of [
    ["mute_alert", { name: "low" }],
    ["set_alerts_enabled", { on: false }],
    ["run_alert_sweep", {}],
  ] as const)
    assert.equal((await analyst.failure(tool, args)).code, "NOT_ALLOWED");
});
