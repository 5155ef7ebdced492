// Alert rules, their sweeps, and the delivery of their notices to a webhook that the test hosts.
import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { test, type TestContext } from "node:test";
import { setTimeout } from "node:timers/promises";
import { range } from "../support/data.ts";
import { until } from "../support/engine.ts";
import { addToken, HttpServer, TOKEN } from "../support/http.ts";
import { Sandbox } from "../support/sandbox.ts";
import { inSqlite } from "../support/sqlite.ts";
import { bothShops } from "../support/warehouses.ts";
import { serveHttp } from "../support/web.ts";

const shops = await bothShops();
const SECRET_PATH = "/services/secret-5d1e";
const STOCK = {
  name: "low",
  sql: "SELECT item AS entity_key, units AS score FROM stock",
  threshold: 5,
  compare: "lt",
};

async function webhook(t: TestContext) {
  const hook = { seen: [] as any[], answer: (): unknown => 200, url: "" };
  const host = await serveHttp(t, async (request, response, body) => {
    hook.seen.push({
      ...JSON.parse(body),
      key: request.headers["idempotency-key"],
      type: request.headers["content-type"],
    });
    response.writeHead(Number(await hook.answer())).end("ok");
  });
  return Object.assign(hook, { url: `http://${host}${SECRET_PATH}` });
}

async function watch(t: TestContext, rules: object[], more = {}) {
  const box = new Sandbox(t);
  const stock = (units: Record<string, number | string>) =>
    box.write({
      "stock.csv": [
        "item,units",
        "plenty,99",
        ...Object.entries(units).map((row) => row.join()),
        "",
      ].join("\n"),
    });
  stock({});
  // JSON is YAML too.
  box.write({ "alerts.yaml": JSON.stringify({ alerts: rules }) }, box.work);
  const env = { ASSAY_ALERTS: "alerts.yaml", ...more };
  const server = await box.serve(env);
  const sweep = async (units?: Record<string, number | string>) => {
    if (units) stock(units);
    return (await server.call("run_alert_sweep")).summary;
  };
  const work = async () => (await server.call("run_alert_worker")).summary;
  return { box, env, server, stock, sweep, work };
}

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

test("a failed delivery is retried under its key, text stays text, and the URL stays secret", async (t) => {
  const hook = await webhook(t);
  const rule = {
    ...STOCK,
    webhook: "${HOOK}",
    message: "<https://example.com|Stock> of {entity}: {score}",
  };
  const { box, server, sweep, work } = await watch(t, [rule], { HOOK: hook.url });
  await sweep({ "<!channel> {score}": 1 });
  hook.answer = () => 503;
  assert.deepEqual(await work(), { done: 0, failed: 1, retrying: 1 });
  assert.match((await server.call("alert_events")).events[0].error, /HTTP 503/);
  hook.answer = () => 200;
  await server.call("mute_alert", { name: "low", minutes: 5 });
  assert.deepEqual([(await work()).done, (await sweep()).rules_evaluated], [0, 0]);
  await server.call("unmute_alert", { name: "low" });
  await server.call("set_alerts_enabled", { on: false });
  assert.deepEqual([(await work()).done, (await sweep()).rules_evaluated], [0, 0]);
  await server.call("set_alerts_enabled", { on: true });
  assert.equal((await work()).done, 1);
  assert.deepEqual(hook.seen[1], hook.seen[0]);
  assert.equal(hook.seen[0].text, "<https://example.com|Stock> of &lt;!channel&gt; {score}: 1");

  hook.answer = () => 404;
  await sweep({ other: 1 });
  assert.deepEqual([await work(), (await work()).failed], [{ done: 0, failed: 1, retrying: 0 }, 0]);
  const alert = await server.call("get_alert", { name: "low" });
  assert.deepEqual(
    alert.recent_events.map((event) => [event.status, event.attempts]),
    [
      ["failed", 1],
      ["fired", 2],
    ],
  );
  const kept = (fs.readdirSync(box.home, { recursive: true }) as string[])
    .map((name) => path.join(box.home, name))
    .filter((file) => fs.statSync(file).isFile());
  for (const text of [
    JSON.stringify(alert),
    server.stderr,
    ...kept.map((file) => fs.readFileSync(file, "latin1")),
  ])
    assert.ok(!text.includes(SECRET_PATH));
});

test("a retry keeps an entity's notices in order, and a mute stops a round", async (t) => {
  const hook = await webhook(t);
  const { server, sweep, work } = await watch(t, [
    { ...STOCK, webhook: hook.url, notify_recovery: true, cardinality: "aggregate" },
  ]);
  for (const tea of [1, 9, 0]) await sweep({ tea, unknown: "" });
  hook.answer = () => (hook.seen.length === 2 ? 503 : 200);
  assert.deepEqual(await work(), { done: 1, failed: 1, retrying: 1 });
  assert.match((await server.call("breaching_alerts")).warnings.join(), /not got through yet.*503/);
  hook.answer = () => server.call("mute_alert", { name: "low" }).then(() => 200);
  assert.equal((await work()).done, 1);
  hook.answer = () => 410;
  await server.call("unmute_alert", { name: "low" });
  await work();
  assert.deepEqual(
    hook.seen.map((each) => each.transition),
    ["enter_fail", "exit_fail", "exit_fail", "enter_fail"],
  );
  assert.match((await server.call("breaching_alerts")).warnings.join(), /was given up.*410/);
});

test("a queued notice keeps its words when its rule becomes another", async (t) => {
  const hook = await webhook(t);
  const { box, server, sweep, work } = await watch(t, [{ ...STOCK, webhook: hook.url }]);
  assert.match((await server.call("breaching_alerts")).warnings.join(), /not been swept yet/);
  await sweep({ tea: 1 });
  const other = {
    name: "low",
    sql: "SELECT 'tea' AS entity_key, 1000 AS score",
    threshold: 100,
    message: "Refunds: {score}",
    webhook: hook.url,
  };
  box.write({ "alerts.yaml": JSON.stringify({ alerts: [other] }) }, box.work);
  await sweep();
  await work();
  assert.deepEqual(
    hook.seen.map((each) => each.text),
    ["The alert low is failing for tea, at 1.", "Refunds: 1000"],
  );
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

for (const shop of shops) {
  test(`${shop.engine}: with two replicas, killed during sweeps and deliveries, each episode has one key`, async (t) => {
    const [RULES, ENTITIES, EPISODES] = [12, 3, 4];
    const hook = await webhook(t);
    await shops[1].sql(`CREATE DATABASE state_${shop.engine}`);
    await shop.sql(
      `CREATE TABLE shop.episode ${shop.engine === "postgres" ? "(n int)" : "(n Int32) ENGINE = Memory"}`,
    );
    const box = new Sandbox(t);
    const sql = `SELECT n AS entity_key, (SELECT count(*) FROM episode) AS score FROM ${shop.series(ENTITIES)}`;
    const alerts = range(RULES).map((n) => ({
      name: `rule${n}`,
      sql,
      expr: "score % 2 = 1",
      webhook: hook.url,
    }));
    box.write({ "alerts.yaml": JSON.stringify({ alerts }) }, box.work);
    const env = {
      ASSAY_URL: shop.url(),
      ASSAY_STATE_URL: shops[1].url("admin", `state_${shop.engine}`),
      ASSAY_TOKEN: TOKEN,
      ASSAY_ALERTS: "alerts.yaml",
    };
    let homes = 0;
    const start = () =>
      HttpServer.start(box, { ...env, ASSAY_HOME: path.join(box.root, `home${++homes}`) });
    const survivor = await start();
    const kill = async (
      doomed: HttpServer,
      call: Promise<unknown>,
      moment: () => Promise<unknown>,
    ) => {
      const ended = Promise.allSettled([call, doomed.ended]);
      await moment();
      doomed.process.kill("SIGKILL");
      await ended;
    };

    for (const episode of range(EPISODES)) {
      const [sweeper, worker] = await Promise.all([start(), start()]);
      await sweeper.as().call("run_alert_sweep");
      await shop.sql("INSERT INTO shop.episode VALUES (1)");
      const rival = survivor.as().call("run_alert_sweep");
      await kill(sweeper, sweeper.as().call("run_alert_sweep"), () => setTimeout(episode * 8));
      await rival;
      await survivor.as().call("run_alert_sweep");

      // The webhook has the second notice, and its sender dies before it hears so.
      const before = hook.seen.length;
      hook.answer = () => (hook.seen.length === before + 2 ? worker.ended.then(() => 200) : 200);
      await kill(worker, worker.as().call("run_alert_worker"), () =>
        until("two are sent", () => hook.seen.length === before + 2),
      );
      await until("all are delivered", async () => {
        await survivor.as().call("run_alert_worker");
        return (await survivor.as().call("list_alerts")).alerts.every(
          (alert) => alert.pending === 0,
        );
      });
      await shop.sql("INSERT INTO shop.episode VALUES (1)");
      await survivor.as().call("run_alert_sweep");
    }

    const episodes = RULES * ENTITIES * EPISODES;
    const distinct = (of: (each: any) => unknown) =>
      new Set(hook.seen.map((each) => JSON.stringify(of(each)))).size;
    assert.deepEqual(
      [
        distinct((each) => [each.rule, each.entity, each.score]),
        distinct((each) => each.key),
        hook.seen.length,
      ],
      [episodes, episodes, episodes + EPISODES],
    );
  });
}

test("a viewer is not told a webhook's host, and no one the scores of a table that is out of reach", async (t) => {
  const hook = await webhook(t);
  const { box, env, sweep, work } = await watch(t, [{ ...STOCK, webhook: hook.url }], {
    ASSAY_SCHEDULE_SECONDS: "0",
  });
  await sweep({ tea: 1 });
  await work();
  const server = await HttpServer.start(box, { ...env, ASSAY_TOKEN: TOKEN });
  const viewer = server.as(addToken(box, "viewer", ["--role=viewer"]));
  const narrow = await box.serve({ ...env, ASSAY_DATABASES: "other" });
  const namesHost = async (caller) =>
    JSON.stringify(await caller.call("get_alert", { name: "low" })).includes("127.0.0.1");
  assert.deepEqual([await namesHost(server.as()), await namesHost(viewer)], [true, false]);
  for (const [caller, count] of [
    [viewer, 1],
    [narrow, 0],
  ] as const) {
    const lists = [
      (await caller.call("alert_state", { name: "low" })).entities.filter(
        (each) => each.last_status === "fail",
      ),
      (await caller.call("alert_events")).events,
      (await caller.call("breaching_alerts")).breaching,
    ];
    assert.deepEqual(
      lists.map((list) => list.length),
      [count, count, count],
    );
  }
});
