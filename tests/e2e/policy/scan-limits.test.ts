import assert from "node:assert/strict";
import { test, type TestContext } from "node:test";
import { parquet, range } from "../support/data.ts";
import { until } from "../support/engine.ts";
import { type Environment, type Files, Sandbox } from "../support/sandbox.ts";
import type { Conversation } from "../support/server.ts";
import { clickHouseShop, postgresShop } from "../support/warehouses.ts";
import { serveTeam, writePolicy } from "./support.ts";

const ESTIMATED = /^The query would read about [\d.]+ [kMGT]B, which is more than your scan limit/;
const STOPPED = /^The query was stopped, and gives no rows: it read more than your scan limit/;

function limited(t: TestContext, limits: object, env: Environment = {}, files: Files = {}) {
  const box = new Sandbox(t, files);
  return box.serve({ ...env, ...writePolicy(box, { limits: [{ to: ["*"], ...limits }] }) });
}

async function refused(server: Conversation, sql: string, message: RegExp) {
  const error = await server.failure("execute_query", { sql });
  assert.equal(error.code, "TOO_LARGE", `${sql}: ${error.message}`);
  assert.match(error.message, message, sql);
  return error;
}

async function limitsOf(server: Conversation, source = 0) {
  return (await server.call("system_status")).sources[source].scan_limits;
}

/** The megabytes that `work` takes from the budget. */
async function charged(server: Conversation, work: () => Promise<unknown>) {
  const before = (await limitsOf(server)).left_today_gb;
  await work();
  return (before - (await limitsOf(server)).left_today_gb) * 1000;
}

function assertNear(megabytes: number, wanted: number) {
  assert.ok(Math.abs(megabytes - wanted) < wanted / 5, `${megabytes} MB, not about ${wanted}`);
}

const scrambled = (n: number) => (Math.imul(n + 1, 2654435761) >>> 0).toString(36).repeat(2) + n;
// 4.3 MB, of which the notes count as 3.2.
const EVENTS = {
  "events.csv": `kind,note\n${range(200_000)
    .map((n) => `${n % 3},${scrambled(n)}\n`)
    .join("")}`,
  "small.csv": "n\n1\n2\n",
};
const NOTES = "SELECT max(note) FROM events";

test("a file is charged for the columns that are read", async (t) => {
  const server = await limited(t, { max_scan_gb: 0.002 }, {}, EVENTS);
  assert.deepEqual(await server.rows("SELECT count(*) FROM events"), [[200_000]]);
  assert.deepEqual(await server.rows("SELECT max(kind) FROM events"), [[2]]);
  assert.deepEqual(await server.rows("SELECT n FROM small WHERE n > 2"), []);
  assert.equal((await server.rows("SELECT * FROM events LIMIT 10")).length, 10);
  await server.call("explain_query", { sql: NOTES });

  await refused(server, NOTES, ESTIMATED);
  await refused(server, "SELECT * FROM events ORDER BY note LIMIT 1", ESTIMATED);
  await refused(server, "SELECT kind FROM events WHERE note LIKE '%none%'", STOPPED);
  await refused(server, `SELECT (${NOTES})`, STOPPED);
  await refused(server, "SELECT sum(sipHash64(number)) FROM numbers(10000000000000)", STOPPED);
});

test("a filter on a folder's partition leaves the other files out", async (t) => {
  const part = parquet({ note: range(10_000).map(scrambled) });
  const files = Object.fromEntries(range(8).map((day) => [`logs/day=${day}/part-0.parquet`, part]));
  const server = await limited(t, { max_scan_gb: (3 * part.length) / 1e9 }, {}, files);
  assert.deepEqual(await server.rows("SELECT uniqExact(note) FROM logs WHERE day = 3"), [[10_000]]);
  const { hint } = await refused(server, "SELECT uniqExact(note) FROM logs", ESTIMATED);
  assert.match(hint, /filter on day /);
  await refused(server, "SELECT uniqExact(note) FROM logs WHERE day > 1", STOPPED);
});

test("the limit holds for background queries, exports and parts of using", async (t) => {
  const server = await limited(t, { max_scan_gb: 0.002 }, {}, EVENTS);
  const { query_id } = await server.call("start_query", { sql: NOTES });
  const job = await server.background("get_query_results", { query_id, wait_seconds: 50 });
  assert.match(job.error, /scan limit/);
  for (const [tool, args] of Object.entries({
    export_query: { sql: "SELECT * FROM events WHERE kind < 9" },
    execute_query: { sql: "SELECT * FROM part", using: { part: { sql: NOTES } } },
  }))
    assert.match((await server.failure(tool, args)).message, /scan limit/, tool);
});

test("a budget is one caller's, and holds across parallel calls and processes", async (t) => {
  const policy = { limits: [{ name: "thrift", to: ["*"], daily_scan_gb: 0.008 }] };
  const { box, env, callers } = await serveTeam(t, EVENTS, policy, {
    ana: "analyst",
    ben: "analyst",
  });
  const replies = await Promise.all(
    range(6).map(() => callers.ana.attempt("execute_query", { sql: NOTES })),
  );
  assert.equal(replies.filter((reply) => !reply.error).length, 2);
  const { resets_at, daily_scan_gb } = await limitsOf(callers.ana);
  assert.equal(daily_scan_gb, 0.008);
  assert.match(resets_at, /T00:00:00Z$/);
  const { message } = await refused(callers.ana, NOTES, /daily scan budget of 8 MB .* thrift/);
  assert.ok(message.endsWith(`It resets at ${resets_at}.`), message);
  assert.deepEqual(await callers.ana.rows("SELECT sum(n) FROM small"), [[3]]);
  assertNear(await charged(callers.ben, () => callers.ben.query(NOTES)), 3.2);
  // Reading all of a text file counts as its size.
  const whole = await charged(callers.ben, () => callers.ben.query("SELECT uniq(*) FROM events"));
  assertNear(whole, EVENTS["events.csv"].length / 1e6);

  const call = (sql: string) =>
    box.run(["call", "execute_query", JSON.stringify({ sql })], { env });
  assert.deepEqual([call(NOTES).status, call(NOTES).status], [0, 0]);
  assert.match(call(`${NOTES} WHERE kind < 9`).stdout, /was stopped.* daily scan budget/);
  assert.match(call("SELECT 1").stdout, /is used up/);
});

test("a cancelled query is charged", async (t) => {
  const server = await limited(t, { daily_scan_gb: 0.9 });
  const sql = "SELECT sum(sleepEachRow(0.000001)) FROM numbers(1000000000000)";
  const { query_id } = await server.call("start_query", { sql });
  const progress = "SELECT 1 FROM system.processes WHERE read_bytes > 10000000";
  await until("it has read 10 MB", async () => (await server.rows(progress)).length > 0);
  await server.call("cancel_query", { query_id });
  await until("it is charged", async () => (await limitsOf(server)).left_today_gb < 0.899);
});

for (const [who, policy] of Object.entries({
  "whose rows are filtered": { rules: [{ to: ["*"], table: "small", rows: "n = 1" }], limits: [] },
  "under min_group_size": { limits: [{ to: ["*"], min_group_size: 5 }] },
})) {
  test(`a caller ${who} hears no sizes`, async (t) => {
    const box = new Sandbox(t, EVENTS);
    const limits = [...policy.limits, { to: ["*"], max_scan_gb: 0.002, daily_scan_gb: 0.5 }];
    const server = await box.serve(writePolicy(box, { ...policy, limits }));
    const sql = "SELECT uniqExact(note) FROM events";
    await refused(server, sql, /^The query would read more than your scan limit of 2 MB/);
    await refused(server, `${sql} WHERE kind < 9`, STOPPED);
    assert.equal((await limitsOf(server)).left_today_gb, 0.5);
  });
}

test("chDB's file() is no way round a limit", async (t) => {
  const env = { ASSAY_PROFILE: "clickhouse", CLICKHOUSE_ENABLED: "false", CHDB_ENABLED: "true" };
  const box = new Sandbox(t, EVENTS);
  const limit = (more: object) => writePolicy(box, { limits: [{ to: ["*"], ...more }] });
  const server = await box.serve({ ...env, ...limit({ to: ["viewer"], max_scan_gb: 1 }) });
  const read = async () => {
    const query = "SELECT 'sum ' || toString(sum(n)) FROM file('small.csv')";
    const call = { name: "run_chdb_select_query", arguments: { query } };
    return JSON.stringify(await server.result("tools/call", call));
  };
  assert.match(await read(), /sum 3/);
  for (const name of ["max_scan_gb", "daily_scan_gb", "min_group_size"]) {
    limit({ [name]: 5 });
    assert.match(await read(), /A policy limits your queries/, name);
  }
});

/** A rule hides the first rows of shop.events, and hashes a key. Gives the reply for a sample. */
async function checkUnderRule(t: TestContext, url: string, max_scan_gb: number) {
  const box = new Sandbox(t);
  const policy = {
    rules: [{ to: ["*"], table: "shop.events", rows: "id > 1000", columns: { day: "hash" } }],
    limits: [{ to: ["*"], max_scan_gb }],
  };
  const server = await box.serve({ ASSAY_URL: url, ...writePolicy(box, policy) });
  const lookUp = (id: number) => server.rows(`SELECT id FROM events WHERE id = ${id}`);
  assert.deepEqual([await lookUp(77777), await lookUp(77)], [[[77777]], []]);
  const unsized = /^The query (would read|was stopped, and gives no rows: it read) more than your/;
  const { hint } = await refused(server, NOTES, unsized);
  assert.match(hint, /^A filter on id skips/);
  return server.attempt("get_sample_data", { table: "events", limit: 10 });
}

// Each thread reads ahead, so with several the bytes that a LIMIT reads would vary.
const ACCOUNTS = {
  open: { settings: { max_threads: 1 } },
  locked: { settings: { max_threads: 1, readonly: 1 } },
  blind: { settings: { max_threads: 1, readonly: 1 }, grants: ["GRANT SELECT ON shop.*"] },
};
const clickHouse = await clickHouseShop({
  users: { ...ACCOUNTS, capped: { settings: { max_rows_to_read: 100_000 } } },
});
// Each row has 8 bytes of id and about 55 of note. A month has 30,000 rows.
for (const sql of [
  `CREATE TABLE shop.events (id UInt64, day Date, note String) ENGINE = MergeTree
     PARTITION BY toYYYYMM(day) ORDER BY id`,
  `INSERT INTO shop.events SELECT number, toDate('2024-01-01') + intDiv(number, 1000),
     leftPad(toString(number), 52, 'x') FROM numbers(400000)`,
  "CREATE VIEW shop.seen AS SELECT * FROM shop.events",
  "CREATE TABLE shop.merged AS shop.events ENGINE = Merge(shop, '^events$')",
  "CREATE TABLE shop.held ENGINE = Memory AS SELECT * FROM shop.events",
])
  await clickHouse.sql(sql);

// `locked` can change no setting, and `blind` cannot see its running queries either.
for (const user of Object.keys(ACCOUNTS)) {
  const env = { ASSAY_URL: clickHouse.url(user) };

  test(`ClickHouse, as ${user}: cheap queries run, and a scan is refused`, async (t) => {
    const server = await limited(t, { max_scan_gb: 0.01 }, env);
    for (const [sql, count] of Object.entries({
      "SELECT * FROM events LIMIT 10": 10,
      "SELECT * FROM seen LIMIT 10": 10,
      "SELECT * FROM events ORDER BY id LIMIT 3": 3,
      "SELECT * FROM events WHERE id = 77777": 1,
      "SELECT max(note) FROM events WHERE day BETWEEN '2024-02-01' AND '2024-02-20'": 1,
      "SELECT count() FROM events": 1,
      "SELECT count() FROM held": 1,
      "SELECT sum(id) FROM events": 1,
      "SELECT * FROM numbers(10000000000) LIMIT 2": 2,
      "SELECT sum(number) FROM numbers(10000000000 - 9999999990)": 1,
    }))
      assert.equal((await server.rows(sql)).length, count, sql);
    await server.call("explain_query", { sql: NOTES });

    const { hint } = await refused(server, NOTES, ESTIMATED);
    assert.match(hint, /filter on id or day .* shop\.events/);
    for (const table of ["seen", "merged", "held"])
      await refused(server, `SELECT max(note) FROM ${table}`, ESTIMATED);
    await refused(server, "SELECT sum(number) FROM numbers(10000000000)", ESTIMATED);
    const unsure = user === "blind" ? ESTIMATED : STOPPED;
    await refused(server, "SELECT id FROM events WHERE note LIKE '%none%'", unsure);
    await refused(
      server,
      `WITH e AS (SELECT * FROM events) SELECT (SELECT max(note) FROM e)`,
      unsure,
    );
    const lifted = { sql: `${NOTES} WHERE note LIKE '%1%' SETTINGS max_bytes_to_read = 0` };
    assert.match((await server.failure("execute_query", lifted)).code, /NOT_|TOO_LARGE/);
    if (user === "blind") return;
    await refused(
      server,
      "SELECT sum(sipHash64(number)) AS endless FROM numbers(1e6 * 1e7)",
      STOPPED,
    );
    assert.equal(await clickHouse.countEndless(), 0);
  });

  test(`ClickHouse, as ${user}: the budget is charged what was read`, async (t) => {
    const server = await limited(t, { daily_scan_gb: 0.099 }, env);
    assertNear(await charged(server, () => server.query("SELECT sum(id) FROM events")), 3.2);
    // The server reads two granules for it, of the table's 25 MB.
    const first = await charged(server, () => server.query("SELECT * FROM events LIMIT 5"));
    assert.ok(first < 2, `${first} MB`);
    const failing = { sql: "SELECT throwIf(max(note) != '') FROM events" };
    assertNear(await charged(server, () => server.failure("execute_query", failing)), 22);
    const all = { sql: "SELECT note FROM events" };
    assertNear(await charged(server, () => server.call("export_query", all)), 22);
  });

  test(`ClickHouse, as ${user}: under a rule a lookup runs, and a refusal has no size`, async (t) => {
    const { row_count, error } = await checkUnderRule(t, env.ASSAY_URL, 0.01);
    // A rule is a filter, which only an account that can be watched may try.
    assert.equal(error?.code ?? row_count, user === "blind" ? "TOO_LARGE" : 10);
  });
}

test("ClickHouse: an account's own limit does not tell how many rows a rule hides", async (t) => {
  const box = new Sandbox(t);
  const rule = (table: string) =>
    writePolicy(box, { rules: [{ to: ["*"], table, rows: "id % 2 = 1" }] });
  const server = await box.serve({ ASSAY_URL: clickHouse.url("capped"), ...rule("shop.t") });
  const told = async () => (await server.failure("execute_query", { sql: NOTES })).message;
  assert.match(await told(), /max rows: 100.*current rows/);
  rule("shop.events");
  assert.match(await told(), /max rows: 100\.00 thousand\.$/);
});

const postgres = await postgresShop();
// 11 MB in `events`, and the same in four partitions.
await postgres.sql(`
  CREATE TABLE shop.events AS SELECT id, DATE '2024-01-01' + id / 250 AS day, id % 3 AS kind,
    lpad(id::text, 60, 'x') AS note FROM generate_series(1, 100000) AS id;
  ALTER TABLE shop.events ADD PRIMARY KEY (id);
  CREATE INDEX ON shop.events (day);
  CREATE TABLE shop.parts (LIKE shop.events) PARTITION BY RANGE (id);
  ${range(4)
    .map(
      (n) => `CREATE TABLE shop.part${n} PARTITION OF shop.parts
        FOR VALUES FROM (${n * 25000 + 1}) TO (${n * 25000 + 25001});`,
    )
    .join("")}
  INSERT INTO shop.parts SELECT * FROM shop.events;
  CREATE VIEW shop.seen AS SELECT * FROM shop.events;
  GRANT SELECT ON ALL TABLES IN SCHEMA shop TO reader;
  ANALYZE;`);

test("PostgreSQL: a query counts the pages of its plan's scans", async (t) => {
  const server = await limited(t, { max_scan_gb: 0.005 }, { ASSAY_URL: postgres.url("reader") });
  for (const [sql, count] of Object.entries({
    "SELECT * FROM events LIMIT 10": 10,
    "SELECT * FROM parts WHERE kind = 1 LIMIT 10": 10,
    "SELECT * FROM events ORDER BY id DESC LIMIT 3": 3,
    "SELECT * FROM seen WHERE id = 77777": 1,
    "SELECT max(id) FROM events": 1,
    "SELECT EXISTS (SELECT FROM events)": 1,
    "SELECT max(note) FROM events WHERE day BETWEEN '2024-02-01' AND '2024-02-20'": 1,
    "SELECT max(note) FROM parts WHERE id < 20000": 1,
    "SELECT e.note FROM t JOIN events e USING (id) WHERE t.name = 'n5'": 1,
  }))
    assert.equal((await server.rows(sql)).length, count, sql);
  await server.call("explain_query", { sql: NOTES });

  assert.match((await refused(server, NOTES, ESTIMATED)).hint, /filter on id or day /);
  assert.match((await refused(server, "SELECT max(note) FROM parts", ESTIMATED)).hint, /on id /);
  for (const sql of [
    "SELECT max(note) FROM seen",
    "SELECT * FROM events ORDER BY note LIMIT 1",
    "SELECT * FROM events WHERE md5(note) = 'none' LIMIT 1",
    "SELECT * FROM events LIMIT 1 OFFSET 90000",
    "SELECT note, count(*) OVER () FROM events LIMIT 1",
    `SELECT (${NOTES})`,
    `EXPLAIN ANALYZE VERBOSE ${NOTES}`,
    `/* timed */ explain (FORMAT JSON, ANALYSE) (${NOTES});`,
    `EXPLAIN ("analyze" on) ${NOTES}`,
  ])
    await refused(server, sql, ESTIMATED);
  await server.query(`EXPLAIN (VERBOSE) ${NOTES}`);
  await server.query("EXPLAIN ANALYZE SELECT * FROM events WHERE id = 5");
});

test("PostgreSQL: under a rule a lookup runs, and a refusal has no size", async (t) => {
  assert.equal((await checkUnderRule(t, postgres.url("reader"), 0.005)).row_count, 10);
});

test("PostgreSQL: a budget that names a source is for that source alone", async (t) => {
  const env = { ASSAY_URL: postgres.url("reader") };
  const server = await limited(t, { source: "default", daily_scan_gb: 0.025 }, env, EVENTS);
  assert.ok((await charged(server, () => server.query("SELECT * FROM events WHERE id = 5"))) < 0.2);
  assertNear(await charged(server, () => server.query(`EXPLAIN ANALYZE ${NOTES}`)), 11);
  const failing = { sql: "SELECT 1 / (max(length(note)) - 60) FROM events" };
  assertNear(await charged(server, () => server.failure("execute_query", failing)), 11);
  await refused(server, NOTES, /daily scan budget of 25 MB on the source default/);
  await server.query(NOTES, { source: "local" });
});
