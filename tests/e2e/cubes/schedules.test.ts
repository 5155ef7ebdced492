// The order of scheduled work, clocks that were wrong, and how much history a cube keeps.
import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { test, type TestContext } from "node:test";
import { range } from "../support/data.ts";
import { until } from "../support/engine.ts";
import { mark } from "../support/sales.ts";
import { type Environment, Sandbox } from "../support/sandbox.ts";
import { inSqlite } from "../support/sqlite.ts";
import { postgresShop } from "../support/warehouses.ts";

const HOUR = 3_600_000;
const DAY = 24 * HOUR;
const YEAR = 365 * DAY;
const EAGER = { ASSAY_SCHEDULE_SECONDS: "0.05" };
const shop = await postgresShop();

/** The metric m reads the cube c, which reads n.csv. */
async function open(t: TestContext, env: Environment = {}, minutes = 0) {
  const box = new Sandbox(t, { "n.csv": "n\n1\n" });
  const server = await box.serve({ ASSAY_SCHEDULE_SECONDS: "0", ...env });
  await server.call("edit_cube", { name: "c", sql: "SELECT n FROM n", refresh_minutes: minutes });
  await server.call("edit_metric", {
    name: "m",
    sql: "SELECT max(n) AS value FROM cubes.c",
    check_sql: "SELECT value < 2 AS ok FROM metric",
    observe_minutes: minutes,
  });
  const write = (n: number) => box.write({ "n.csv": `n\n${n}\n` });
  return {
    box,
    server,
    write,
    inStore: (sql: string) => inSqlite(path.join(box.home, "assay.db"), sql),
    refresh: (n: number) => (write(n), server.call("refresh_cube", { name: "c" })),
    value: async (as_of?: string) => (await server.call("metric", { name: "m", as_of })).value,
  };
}

const NEWEST = "ordinal = (SELECT MAX(ordinal) FROM snapshots)";

test("with equal periods, an observation follows the refreshes of all that it reads", async (t) => {
  await shop.sql("CREATE TABLE shop.stock AS SELECT 10 AS units, 0 AS pause");
  const box = new Sandbox(t);
  const server = await box.serve({ ...EAGER, ASSAY_URL: shop.url() });
  await server.call("edit_cube", {
    name: "raw",
    sql: "SELECT units FROM shop.stock, pg_sleep(pause)",
    refresh_minutes: 1440,
  });
  await server.call("edit_cube", {
    name: "clean",
    sql: "SELECT * FROM cubes.raw",
    refresh_minutes: 1440,
  });
  await server.call("edit_metric", {
    name: "units",
    sql: "SELECT sum(units) AS value FROM cubes.clean",
  });
  await server.call("edit_metric", {
    name: "kpi",
    sql: "SELECT {metric:units} AS value",
    check_sql: "SELECT value > 5 AS ok FROM metric",
    observe_minutes: 1440,
  });
  const observed = async () =>
    (await server.call("metric_history", { name: "kpi" })).observations.map((each) =>
      Number(each.value),
    );
  const inStore = (sql: string) => inSqlite(path.join(box.home, "assay.db"), sql);
  await until("it is observed", () =>
    inStore("SELECT job FROM attempts WHERE at > 1").includes("observe"),
  );

  await shop.sql("UPDATE shop.stock SET units = 3, pause = 1");
  // The observation is due now, the outer cube in a second, and the inner one in two.
  inStore(
    `UPDATE attempts SET at = ${Date.now() - DAY} + CASE WHEN job LIKE '%raw%' THEN 2000 WHEN job LIKE '%clean%' THEN 1000 ELSE 0 END`,
  );
  await until("it is observed again", async () => (await observed()).length === 2);
  assert.deepEqual(await observed(), [3, 10]);
  assert.equal((await server.call("breaching_kpis")).breaching.length, 1);
});

/** The daily KPI `units` passes at 10, its table now says 3, and both its jobs are due. */
async function dueKpi(t: TestContext, table: string) {
  await shop.sql(`CREATE TABLE shop.${table} AS SELECT 10 AS units`);
  const box = new Sandbox(t);
  const env = { ...EAGER, ASSAY_URL: shop.url() };
  const server = await box.serve({ ...env, ASSAY_SCHEDULE_SECONDS: "0" });
  await server.call("edit_cube", {
    name: "c",
    sql: `SELECT units FROM shop.${table}`,
    refresh_minutes: 1440,
  });
  await server.call("edit_metric", {
    name: "units",
    sql: "SELECT sum(units) AS value FROM cubes.c",
    check_sql: "SELECT value > 5 AS ok FROM metric",
    observe_minutes: 1440,
  });
  await server.call("materialize_metric", { name: "units" });
  await shop.sql(`UPDATE shop.${table} SET units = 3`);
  const inStore = (sql: string) => inSqlite(path.join(box.home, "assay.db"), sql);
  inStore(`UPDATE attempts SET at = at - ${DAY}`);
  const observed = async () =>
    (await server.call("metric_history", { name: "units" })).observations.map((each) =>
      Number(each.value),
    );
  return { box, env, server, inStore, observed };
}

test("a refresh is tried again after an outage, and nothing is observed until it has worked", async (t) => {
  const { box, env, server, inStore, observed } = await dueKpi(t, "outage");
  await shop.stop();
  try {
    await box.serve(env);
    await until("the refresh has failed", () =>
      inStore("SELECT job FROM attempts WHERE error <> ''").includes("refresh"),
    );
    assert.match(
      (await server.failure("materialize_metric", { name: "units" })).message,
      /the cube c, whose last refresh failed/,
    );
    assert.match(
      (await server.call("breaching_kpis")).warnings.join(),
      /units may be breaching too/,
    );
  } finally {
    await shop.restart();
  }
  await until("it is observed again", async () => (await observed()).length === 2);
  assert.deepEqual(await observed(), [3, 10]);
});

test("a set-up that may not read a cube's tables leaves its jobs alone", async (t) => {
  const { box, env, server, inStore, observed } = await dueKpi(t, "limited");
  const limited = await box.serve({ ...env, ASSAY_DATABASES: "public" });
  await limited.call("edit_metric", { name: "z", sql: "SELECT 1", observe_minutes: 60 });
  await until("it has done its own job", () =>
    inStore("SELECT job FROM attempts WHERE at > 1").includes("observe z"),
  );
  assert.equal((await server.call("describe_cube", { name: "c" })).health.last_error, null);
  await box.serve(env);
  await until("it is observed again", async () => (await observed()).length === 2);
  assert.deepEqual(await observed(), [3, 10]);
});

test("a sweep that comes before its cube's refresh is repeated after it", async (t) => {
  const { box, server, write, inStore } = await open(t, {}, 60);
  box.write({ "alerts.yaml": "alerts:\n  - { name: high, metric: m }\n" }, box.root);
  const live = await box.serve({ ...EAGER, ASSAY_ALERTS: path.join(box.root, "alerts.yaml") });
  await until("the tier is known", () => inStore("SELECT job FROM attempts").includes("scheduled"));
  inStore(`UPDATE attempts SET at = at - ${HOUR} WHERE job LIKE 'scheduled%'`);
  await until(
    "the old snapshot is judged",
    async () => (await live.call("alert_sweep_runs")).sweeps.length === 1,
  );
  write(5);
  inStore(`UPDATE attempts SET at = at - ${HOUR} WHERE job LIKE 'refresh%'`);
  await until(
    "the new one is judged",
    async () => (await live.call("breaching_alerts")).breaching.length === 1,
  );
  assert.match(inStore("SELECT job FROM attempts"), /repeated/);
  assert.equal((await server.call("describe_cube", { name: "c" })).health.snapshots, 2);
});

test("the audit line of edit_cube names what it copied", async (t) => {
  const { box } = await open(t);
  const folder = path.join(box.home, "security_audit");
  const lines = () =>
    fs
      .readdirSync(folder)
      .flatMap((name) => fs.readFileSync(path.join(folder, name), "utf8").split("\n"));
  await until("it is written", () =>
    lines().some(
      (line) =>
        line.includes('"edit_cube"') &&
        line.includes('"source":"local"') &&
        line.includes('"tables":["default.n"]'),
    ),
  );
});

test("a refresh that hangs holds up no other work", async (t) => {
  await shop.sql(
    "CREATE TABLE shop.slow AS SELECT 0 AS pause; CREATE TABLE shop.quick AS SELECT 1 AS n",
  );
  const box = new Sandbox(t);
  const server = await box.serve({ ...EAGER, ASSAY_URL: shop.url() });
  await server.call("edit_cube", {
    name: "a_slow",
    sql: "SELECT pause AS endless FROM shop.slow, pg_sleep(pause)",
    refresh_minutes: 60,
  });
  await server.call("edit_cube", {
    name: "b_quick",
    sql: "SELECT n FROM shop.quick",
    refresh_minutes: 60,
  });
  await server.call("edit_metric", {
    name: "m",
    sql: "SELECT sum(n) FROM cubes.b_quick",
    observe_minutes: 60,
  });
  const inStore = (sql: string) => inSqlite(path.join(box.home, "assay.db"), sql);
  await until("it is observed", () =>
    inStore("SELECT job FROM attempts WHERE at > 1").includes("observe"),
  );
  await shop.sql("UPDATE shop.slow SET pause = 36000; UPDATE shop.quick SET n = 2");
  inStore(`UPDATE attempts SET at = at - ${HOUR}`);
  await until(
    "the other cube is refreshed and observed",
    async () =>
      Number((await server.call("metric_history", { name: "m" })).observations[0].value) === 2,
  );
  await until("the slow one is still running", async () => (await shop.countEndless()) === 1);
});

test("after a refresh under a clock that was an hour ahead, the last refresh is served", async (t) => {
  const { server, inStore, refresh, value } = await open(t);
  const first = await mark();
  await refresh(2);
  inStore(`UPDATE snapshots SET taken_at = taken_at + ${HOUR} WHERE ${NEWEST}`);
  assert.equal(await value(), 2);
  await refresh(3);
  const third = await mark();
  await refresh(4);
  assert.deepEqual(
    [await value(), await value(third), await server.rows("SELECT n FROM cubes.c")],
    [4, 3, [[4]]],
  );
  assert.equal((await server.call("cube_pivot", { cube: "c", measure: "n" })).grand_total, 4);
  // Whether the second had been taken by then, no one can say.
  assert.match(
    (await server.failure("metric", { name: "m", as_of: first })).message,
    /wrong clock/,
  );
});

test("a refresh under a clock that was a year behind rewrites no history", async (t) => {
  const { inStore, refresh, value } = await open(t);
  const first = await mark();
  await refresh(2);
  await refresh(3);
  inStore(`UPDATE snapshots SET taken_at = taken_at - ${YEAR} WHERE ${NEWEST}`);
  assert.deepEqual([await value(), await value(first)], [3, 1]);
});

test("refreshes under a clock that is a year ahead retire no history", async (t) => {
  const { inStore, refresh, value } = await open(t);
  const first = await mark();
  await refresh(2);
  inStore(`UPDATE snapshots SET taken_at = taken_at - ${YEAR}`);
  for (const n of [3, 4, 5]) await refresh(n);
  inStore(`UPDATE snapshots SET taken_at = taken_at + ${YEAR}`);
  assert.deepEqual([await value(), await value(first)], [5, 1]);
});

test("after a jump of a year and back, schedules run, and health does not say ok until they have", async (t) => {
  const { box, server, write, inStore, value } = await open(t, {}, 60);
  box.write(
    { "alerts.yaml": "alerts:\n  - { name: high, metric: m, cooldown_seconds: 60 }\n" },
    box.root,
  );
  const env = { ...EAGER, ASSAY_ALERTS: path.join(box.root, "alerts.yaml") };
  const earlier = await box.serve(env);
  await until("both jobs are known", () =>
    /observe.*scheduled/.test(inStore("SELECT job FROM attempts WHERE at > 1 ORDER BY job")),
  );
  earlier.process.kill("SIGTERM");
  await earlier.ended;
  for (const [table, column] of [
    ["attempts", "at"],
    ["snapshots", "taken_at"],
    ["observations", "data_time"],
    ["definitions", "created_at"],
  ])
    inStore(`UPDATE ${table} SET ${column} = ${column} + ${YEAR}`);
  assert.equal((await server.call("describe_cube", { name: "c" })).health.status, "stale");

  write(5);
  const later = await box.serve(env);
  await until(
    "the KPI is observed anew",
    async () => (await server.call("breaching_kpis")).breaching.length === 1,
  );
  await until(
    "the alerts are swept",
    async () => (await later.call("alert_sweep_runs")).sweeps.length >= 1,
  );
  const { observations } = await server.call("metric_history", { name: "m" });
  assert.deepEqual(
    observations.map((each) => each.value),
    [5, 1],
  );
  assert.deepEqual(
    [await value(), (await server.call("describe_cube", { name: "c" })).health.status],
    [5, "ok"],
  );
  await server.call("edit_metric", { name: "m", sql: "SELECT max(n) * 10 AS value FROM cubes.c" });
  assert.equal((await server.call("metric", { name: "m", def_as_of: await mark() })).value, 50);
});

test("more refreshes than snapshots leave the whole period covered, and each midnight exact", async (t) => {
  const { server, inStore, refresh, value } = await open(t, {
    ASSAY_CUBE_SNAPSHOTS: "8",
    ASSAY_CUBE_DAYS: "30",
  });
  // Snapshot n is taken n * 6 hours after `start`, so every fourth is the last of its day.
  const start = (Math.floor(Date.now() / DAY) - 10) * DAY - HOUR;
  const at = (n: number, later = 0) => new Date(start + n * 6 * HOUR + later).toISOString();
  for (const n of range(17).map((each) => each + 1)) {
    if (n > 1) await refresh(n);
    inStore(`UPDATE snapshots SET taken_at = ${Date.parse(at(n))} WHERE ${NEWEST}`);
  }
  const { health } = await server.call("describe_cube", { name: "c" });
  assert.deepEqual(
    [health.snapshots, Date.parse(health.oldest_snapshot_at)],
    [8, Date.parse(at(1))],
  );
  for (const n of [4, 8, 12, 16]) assert.equal(await value(at(n, HOUR).slice(0, 10)), n);
  assert.equal(await value(at(1, 1)), 1);
  const between = await server.query("SELECT n FROM cubes.c", { as_of: at(5, 1) });
  assert.deepEqual(between.rows, [[4]]);
  assert.match(between.warnings.join(), /thinned out, so these are its rows of/);

  inStore(`UPDATE snapshots SET taken_at = taken_at - ${40 * DAY}`);
  await refresh(18);
  assert.equal((await server.call("describe_cube", { name: "c" })).health.snapshots, 2);
});
