// The delivery of notices to a webhook: retries, order, replicas and secrets.
import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { test } from "node:test";
import { setTimeout } from "node:timers/promises";
import { range } from "../support/data.ts";
import { until } from "../support/engine.ts";
import { addToken, HttpServer, TOKEN } from "../support/http.ts";
import { Sandbox } from "../support/sandbox.ts";
import { bothShops } from "../support/warehouses.ts";
import { SECRET_PATH, STOCK, watch, webhook } from "./setup.ts";

const shops = await bothShops();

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
