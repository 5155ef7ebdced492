// Scheduled reports, and posts to an alert's webhook.
import assert from "node:assert/strict";
import path from "node:path";
import { test, type TestContext } from "node:test";
import { webhook } from "../alerts/setup.ts";
import { until } from "../support/engine.ts";
import { addToken, HttpServer, TOKEN } from "../support/http.ts";
import { Sandbox } from "../support/sandbox.ts";
import type { Conversation } from "../support/server.ts";
import { inSqlite } from "../support/sqlite.ts";
import { postgresShop } from "../support/warehouses.ts";
import { citedIn, MARCH, RANKED, SALES, sales, write } from "./setup.ts";

const database = await postgresShop();

async function setUp(t: TestContext, more = {}) {
  const hook = await webhook(t);
  const box = new Sandbox(t, SALES);
  const quiet = { sql: "SELECT 0 AS score", threshold: 1, cadence: "slow" };
  const alerts = [
    { name: "finance", ...quiet, webhook: hook.url },
    { name: "logged", ...quiet },
  ];
  box.write({ "alerts.yaml": JSON.stringify({ alerts }) }, box.work);
  const env = {
    ASSAY_ALERTS: "alerts.yaml",
    ASSAY_SCHEDULE_SECONDS: "0.1",
    ASSAY_GATES: "off",
    ASSAY_TOKEN: TOKEN,
    ASSAY_TOKEN_ROLE: "admin",
    ...more,
  };
  const server = await HttpServer.start(box, env);
  let due = 0;
  const makeDue = () =>
    inSqlite(path.join(box.home, "assay.db"), `UPDATE report_schedules SET next_at = ${++due}`);
  return { hook, box, env, server, makeDue };
}

const schedulesOf = async (caller: Conversation) =>
  (await caller.call("list_report_schedules")).schedules;

async function salesReport(caller: Conversation, title = "Sales") {
  const { result_id } = await caller.query(RANKED, MARCH);
  const text = `North's revenue was 1,200.\n\nSouth had {{value:${result_id} revenue region=South}}.`;
  return write(caller, text, { title });
}

test("a scheduled version is made once, and its post names what the data contradicts", async (t) => {
  const { hook, box, env, server, makeDue } = await setUp(t);
  await HttpServer.start(box, { ...env, ASSAY_PUBLIC_URL: server.url });
  const owner = server.as();
  const { report_id } = await salesReport(owner, "Sales <!channel>");
  const { schedule_id } = await owner.call("schedule_report", {
    report_id,
    every: "quarter",
    alert: "finance",
  });
  box.write(sales({ North: 1500, South: 850 }));
  makeDue();
  await until("it is posted", () => hook.seen.length > 0);
  const [{ text, report, transition }] = hook.seen;
  assert.match(text, /^The report “Sales &lt;!channel&gt;” \(version 2\) is ready, but the data/);
  assert.match(text, /contradicts 1 claim in it:\n• “1,200” in .*1,?500/);
  assert.deepEqual(
    [transition, report.contradicted, text.endsWith(report.url)],
    ["report", 1, true],
  );
  assert.match((await server.fetch(report.url)).body, /South had.*850/);
  const events = JSON.stringify(await owner.call("alert_events"));
  assert.ok(!events.includes("token=") && !events.includes("1,200"));

  await until("the run is noted", async () => (await schedulesOf(owner))[0].last_report_id);
  const [schedule] = await schedulesOf(owner);
  assert.deepEqual([schedule.last_report_id, schedule.last_error], [report.report_id, null]);
  assert.match(schedule.next_run_at, /-(01|04|07|10)-01T06:00:00Z$/);
  assert.equal((await owner.call("list_reports")).reports.length, 2);

  box.write({ "sales.csv": "month,region,revenue\n2025-03-01,North,5\n" });
  makeDue();
  await until("the failure is posted", () => hook.seen.length > 1);
  assert.match(hook.seen[1].text, /could not be made \(NOT_FOUND\)\. list_report_schedules/);
  assert.doesNotMatch(hook.seen[1].text, /South|North/);

  await owner.call("stop_report_schedule", { schedule_id });
  assert.deepEqual(await schedulesOf(owner), []);
  await owner.call("schedule_report", { report_id, every: "quarter" });
  await owner.call("delete_report", { report_id });
  assert.deepEqual([await schedulesOf(owner), hook.seen.length], [[], 2]);
});

test("a schedule's times and relative dates follow its zone", async (t) => {
  const { server, makeDue } = await setUp(t);
  const owner = server.as();
  const { result_id } = await owner.query(
    "SELECT concat(toString({a:Date}), ' ', toString({b:Date}), ' ', toString({c:Date})) AS days",
    { params: { a: "2020-01-01", b: "2020-01-01", c: "2020-01-01" } },
  );
  const { report_id } = await write(owner, `{{value:${result_id} days}}`);
  const params = {
    a: { start_of: "2 months ago" },
    b: { end_of: "last month" },
    c: { day_after: "last month" },
  };
  const timing = { every: "month", day: 31, at: "23:30", timezone: "Pacific/Honolulu" };
  const made = await owner.call("schedule_report", { report_id, params, ...timing });
  // There it is the last day of a month, and in UTC the first of the next.
  assert.match(made.next_run_at, /-01T09:30:00Z$/);
  const next = new Date(made.next_run_at);
  const day = (months: number, date: number) =>
    new Date(Date.UTC(next.getUTCFullYear(), next.getUTCMonth() + months, date))
      .toISOString()
      .slice(0, 10);
  assert.deepEqual(made.next_params, { a: day(-3, 1), b: day(-1, 0), c: day(-1, 1) });

  // A run that comes late is for the time at which it was due.
  makeDue();
  await until("it has run", async () => (await schedulesOf(owner))[0].last_report_id);
  assert.deepEqual(citedIn(await owner.call("open_report")), [
    `${day(-4, 1)} ${day(-2, 0)} ${day(-2, 1)}`,
  ]);

  for (const [wrong, cause] of [
    [{ every: "fortnight" }, /every cannot be/],
    [{ every: "week", day: 8 }, /from 1 to 7/],
    [{ at: "noonish" }, /time of day/],
    [{ timezone: "Mars/Olympus" }, /no timezone/],
    [{ params: { z: 1 } }, /takes the param z/],
    [{ params: { a: { start_of: "whenever" } } }, /period of whole days/],
    [{ alert: "logged" }, /has no webhook/],
    [{ alert: "nobody" }, /no alert nobody/],
  ] as const) {
    const error = await owner.failure("schedule_report", { report_id, every: "day", ...wrong });
    assert.match(error.message, cause);
  }
});

test("a schedule has its owner's rights, and ends with them", async (t) => {
  await database.sql(`CREATE ROLE clerks; GRANT clerks TO reader;
    GRANT USAGE ON SCHEMA shop TO clerks; GRANT SELECT ON shop.t TO clerks;
    ALTER TABLE shop.t ENABLE ROW LEVEL SECURITY;
    CREATE POLICY few ON shop.t TO clerks USING (id <= 10)`);
  const { hook, box, env, server, makeDue } = await setUp(t, { ASSAY_URL: database.url() });
  const clerk = server.as(addToken(box, "clerk", ["--database-role=clerks"], env));
  const { result_id } = await clerk.query("SELECT count(*) AS n FROM shop.t");
  const { report_id } = await write(clerk, `{{value:${result_id} n}}`);
  const daily = { report_id, every: "quarter" };
  assert.equal(
    (await clerk.failure("schedule_report", { ...daily, alert: "finance" })).code,
    "NOT_ALLOWED",
  );
  const { schedule_id } = await clerk.call("schedule_report", daily);
  const other = server.as(addToken(box, "other", ["--no-database-role"], env));
  assert.deepEqual(await schedulesOf(other), []);
  assert.equal((await other.failure("stop_report_schedule", { schedule_id })).code, "NOT_FOUND");

  await database.sql("DELETE FROM shop.t WHERE id = 1");
  makeDue();
  await until("it has run", async () => (await schedulesOf(clerk))[0].last_report_id);
  assert.deepEqual(citedIn(await clerk.call("open_report")), ["9"]);

  await database.sql("REVOKE SELECT ON shop.t FROM clerks");
  makeDue();
  await until("it has failed", async () => (await schedulesOf(clerk))[0].last_error);
  assert.equal((await clerk.call("list_reports")).reports.length, 2);

  const own = await write(other, "Nothing to say.");
  await other.call("schedule_report", { ...daily, report_id: own.report_id, alert: "finance" });
  for (const name of ["clerk", "other"]) box.run(["token", "revoke", name], { env });
  makeDue();
  await until("both have ended", async () => (await schedulesOf(server.as())).length === 0);
  await until("the channel is told", () => hook.seen.length > 0);
  assert.match(hook.seen[0].text, /has ended, because its owner can no longer sign in/);
  assert.equal(inSqlite(path.join(box.home, "assay.db"), "SELECT count(*) FROM reports"), "[(3,)]");
});

test("a report is posted at once, or waits for the webhook", async (t) => {
  const { hook, server } = await setUp(t, { ASSAY_SCHEDULE_SECONDS: "0" });
  const owner = server.as();
  const { report_id } = await salesReport(owner);
  const post = { report_id, alert: "finance" };
  assert.equal((await owner.call("post_report", post)).status, "delivered");
  assert.match(hook.seen[0].text, /^The report “Sales” \(version 1\) is ready\.\nhttp/);
  hook.answer = () => 404;
  assert.match((await owner.failure("post_report", post)).message, /HTTP 404/);
  hook.answer = () => 503;
  const { status, idempotency_key } = await owner.call("post_report", post);
  hook.answer = () => 200;
  await owner.call("run_alert_worker");
  assert.deepEqual(
    [status, ...hook.seen.slice(2).map((seen) => seen.key)],
    ["queued", idempotency_key, idempotency_key],
  );
});

test("a post that waits is dropped once its report or its owner is gone", async (t) => {
  const { hook, box, env, server } = await setUp(t);
  const admin = server.as();
  const leaver = server.as(addToken(box, "leaver", [], env));
  await admin.call("mute_alert", { name: "finance" });
  const post = async (caller: Conversation, title: string) => {
    const { report_id } = await salesReport(caller, title);
    await caller.call("post_report", { report_id, alert: "finance" });
    return report_id;
  };
  await post(leaver, "Revoked");
  const report_id = await post(admin, "Deleted");
  await post(admin, "Kept");
  await admin.call("delete_report", { report_id });
  box.run(["token", "revoke", "leaver"], { env });
  await admin.call("unmute_alert", { name: "finance" });
  await until("the last is posted", () => hook.seen.some((seen) => /Kept/.test(seen.text)));
  assert.equal(hook.seen.length, 1);
  assert.match(JSON.stringify(await admin.call("alert_events")), /report was deleted/);
});
