// Set-ups that share a state folder keep their work apart, and a source that has moved is adopted.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { test, type TestContext } from "node:test";
import { namesOf } from "../support/data.ts";
import { until } from "../support/engine.ts";
import { type Environment, PROGRAM, REPOSITORY, Sandbox } from "../support/sandbox.ts";
import type { Conversation } from "../support/server.ts";
import { inSqlite } from "../support/sqlite.ts";
import { clickHouseShop, PASSWORD, postgresShop } from "../support/warehouses.ts";

const [postgres, clickhouse] = [await postgresShop(), await clickHouseShop()];
for (const [name, amount] of [
  ["prod", 100],
  ["staging", 7],
] as const) {
  await postgres.sql(`CREATE DATABASE ${name}`);
  await postgres.sql(`CREATE TABLE orders AS SELECT ${amount} AS amount`, "admin", name);
  await clickhouse.sql(`CREATE DATABASE ${name}`);
  await clickhouse.sql(`CREATE TABLE ${name}.orders ENGINE = Memory AS SELECT ${amount} AS amount`);
}

const FILES = {
  "prod/orders.csv": "amount\n100\n",
  "staging/orders.csv": "amount\n7\n",
  "more/other.csv": "n\n1\n",
};
const folders = (box: Sandbox, ...names: string[]) => ({
  ASSAY_DATA: names.map((name) => path.join(box.data, name)).join(":"),
});
const onPostgres = (name: string) => ({
  ASSAY_DATA: undefined,
  ASSAY_URL: postgres.url("admin", name),
});
const KINDS: Record<string, (box: Sandbox, name: string) => Environment> = {
  PostgreSQL: (_, name) => onPostgres(name),
  ClickHouse: (_, name) => ({
    ASSAY_DATA: undefined,
    ASSAY_URL: clickhouse.url().replace(/shop$/, name),
  }),
  files: folders,
};

async function define(server: Conversation, more = {}) {
  await server.call("edit_cube", {
    name: "orders",
    sql: "SELECT * FROM orders",
    refresh_minutes: 60,
    ...more,
  });
  await server.call("edit_metric", {
    name: "revenue",
    sql: "SELECT sum(amount) AS value FROM cubes.orders",
    check_sql: "SELECT value > 50 AS ok FROM metric",
  });
  await server.call("materialize_metric", { name: "revenue" });
}

const revenue = async (server: Conversation) =>
  Number((await server.call("metric", { name: "revenue" })).value);
const history = async (server: Conversation) =>
  (await server.call("metric_history", { name: "revenue" })).observations.map((each) =>
    Number(each.value),
  );

async function copy(server: Conversation) {
  await server.call("create_scratch_table", { name: "kept", sql: "SELECT * FROM orders" });
  await server.call("create_simulation_sandbox", {
    sandbox_id: "s",
    source_query: "SELECT * FROM orders",
    table_name: "t",
  });
  const { result_id } = await server.query("SELECT amount FROM orders");
  return [
    ["get_result", { result_id }],
    ["query_sandbox", { sandbox_id: "s", sql: "SELECT amount FROM t" }],
  ] as const;
}

function twoSetUps(t: TestContext, kind: string, more: Environment = {}) {
  const box = new Sandbox(t, FILES);
  return {
    box,
    prod: { ...KINDS[kind](box, "prod"), ...more },
    staging: { ...KINDS[kind](box, "staging"), ...more },
  };
}

for (const kind of Object.keys(KINDS)) {
  test(`${kind}: staging can neither read nor change prod's cubes and metrics, and has its own`, async (t) => {
    const { box, ...env } = twoSetUps(t, kind);
    const [prod, staging] = [await box.serve(env.prod), await box.serve(env.staging)];
    await define(prod);
    await prod.call("propose_metric", { name: "proposed", sql: "SELECT 1" });
    assert.deepEqual(
      [(await staging.call("list_cubes")).cubes, (await staging.call("list_proposals")).proposals],
      [[], []],
    );
    for (const [tool, args] of [
      ["metric", { name: "revenue" }],
      ["refresh_cube", { name: "orders" }],
      ["drop_cube_snapshots", { name: "orders" }],
      ["execute_query", { sql: "SELECT * FROM cubes.orders" }],
    ] as const) {
      const { message, hint } = await staging.failure(tool, args);
      assert.match(`${message} ${hint}`, /another source.*assay adopt/, tool);
    }
    await define(staging);
    await staging.call("refresh_cube", { name: "orders" });
    assert.deepEqual(
      [await revenue(prod), await revenue(staging), await history(prod), await history(staging)],
      [100, 7, [100], [7]],
    );
    assert.deepEqual(
      [
        (await prod.call("breaching_kpis")).breaching.length,
        (await staging.call("breaching_kpis")).breaching.length,
      ],
      [0, 1],
    );
    assert.equal((await prod.call("describe_cube", { name: "orders" })).health.snapshots, 1);
  });

  test(`${kind}: staging can neither read nor remove prod's results and copies`, async (t) => {
    const { box, ...env } = twoSetUps(t, kind);
    const [prod, staging] = [await box.serve(env.prod), await box.serve(env.staging)];
    const reads = [
      ...(await copy(prod)),
      ["execute_query", { sql: "SELECT amount FROM scratch.kept", source: "local" }] as const,
    ];
    const changes = [
      ["drop_scratch_table", { name: "kept" }],
      ["create_scratch_table", { name: "kept", sql: "SELECT * FROM orders", overwrite: true }],
      ["destroy_sandbox", { sandbox_id: "s" }],
    ] as const;
    for (const [tool, args] of [...reads, ...changes])
      assert.match((await staging.failure(tool, args)).message, /another source/, tool);
    assert.deepEqual((await staging.call("list_scratch_tables")).tables, []);
    for (const [tool, args] of reads)
      assert.deepEqual((await prod.call(tool, args)).rows, [[100]], tool);
  });
}

test("each set-up runs its own schedules and alerts", async (t) => {
  const { box, ...env } = twoSetUps(t, "files");
  box.write(
    {
      "alerts.yaml": `alerts:\n  - { name: low, sql: "SELECT 'all' AS entity_key, amount AS score FROM orders", threshold: 50, compare: lt }\n`,
    },
    box.root,
  );
  const more = { ASSAY_ALERTS: path.join(box.root, "alerts.yaml") };
  const prod = await box.serve({ ...env.prod, ...more, ASSAY_SCHEDULE_SECONDS: "0" });
  await define(prod);
  await prod.call("run_alert_sweep");
  const staging = await box.serve({ ...env.staging, ...more, ASSAY_SCHEDULE_SECONDS: "0.05" });
  await define(staging);
  const inStore = (sql: string) => inSqlite(path.join(box.home, "assay.db"), sql);
  await until("the tier is known", () => inStore("SELECT job FROM attempts").includes("scheduled"));
  inStore("UPDATE attempts SET at = at - 3600000");
  const snapshots = async (server: Conversation) =>
    (await server.call("describe_cube", { name: "orders" })).health.snapshots;
  const breaching = async (server: Conversation) =>
    namesOf((await server.call("breaching_alerts")).breaching);
  await until(
    "staging has done its work",
    async () => (await snapshots(staging)) === 2 && (await breaching(staging)).length === 1,
  );
  await staging.call("mute_alert", { name: "low" });
  await staging.call("set_alerts_enabled", { on: false });

  assert.deepEqual(
    [
      await snapshots(prod),
      await revenue(prod),
      await breaching(prod),
      (await prod.call("alert_events")).events,
    ],
    [1, 100, [], []],
  );
  const { alerts, alerts_enabled } = await prod.call("list_alerts");
  assert.deepEqual(
    [alerts[0].muted, alerts_enabled, (await prod.call("alert_sweep_runs")).sweeps.length],
    [false, true, 1],
  );
});

test("verify does not compare a report with another source", async (t) => {
  const { box, prod, staging } = twoSetUps(t, "files");
  const server = await box.serve(prod);
  const { result_id } = await server.query("SELECT amount FROM orders");
  const report = await server.call("generate_report", {
    title: "Takings",
    content_markdown: `{{value:${result_id} amount}}`,
  });
  assert.match(
    box.run(["verify", report.path], { env: prod }).stdout,
    /1 the same, 0 moved, 0 could not/,
  );
  assert.match(
    box.run(["verify", report.path], { env: staging }).stdout,
    /another source.*0 the same, 0 moved, 1 could not/s,
  );
});

test("a new password or a further data folder is the same source", async (t) => {
  const box = new Sandbox(t, FILES);
  await postgres.sql(`CREATE ROLE other LOGIN SUPERUSER PASSWORD '${PASSWORD}'`);
  const again = {
    ASSAY_URL:
      postgres.url("other", "prod").replace(encodeURIComponent(PASSWORD), "another") +
      "?connect_timeout=9",
    ...folders(box, "more"),
  };
  for (const [first, second] of [
    [{ ASSAY_DATA: undefined, ASSAY_URL: postgres.url("other", "prod") }, again],
    [folders(box, "prod"), folders(box, "more", "prod/")],
  ]) {
    const home = { ASSAY_HOME: fs.mkdtempSync(path.join(box.root, "home")) };
    const before = await box.serve({ ...first, ...home });
    await define(before);
    const reads = await copy(before);
    await postgres.sql("ALTER ROLE other PASSWORD 'another'");
    const after = await box.serve({ ...second, ...home });
    for (const [tool, args] of reads)
      assert.deepEqual((await after.call(tool, args)).rows, [[100]], tool);
    await after.call("refresh_cube", { name: "orders" });
    await after.call("materialize_metric", { name: "revenue" });
    assert.deepEqual([await revenue(after), await history(after)], [100, [100, 100]]);
  }
});

test("another account, role or options is another source, until it is adopted", async (t) => {
  await postgres.sql(`CREATE ROLE renamed LOGIN SUPERUSER PASSWORD '${PASSWORD}'`);
  const box = new Sandbox(t);
  await define(await box.serve(onPostgres("prod")));
  const env = { ASSAY_DATA: undefined, ASSAY_URL: postgres.url("renamed", "prod") };
  for (const ASSAY_URL of [
    env.ASSAY_URL,
    `${postgres.url("admin", "prod")}?options=-c%20app.tenant%3D7`,
  ])
    assert.match(
      (await (await box.serve({ ...env, ASSAY_URL })).failure("refresh_cube", { name: "orders" }))
        .message,
      /another source/,
    );
  assert.equal(box.run(["adopt"], { env }).status, 0);
  assert.equal(await revenue(await box.serve(env)), 100);

  const other = new Sandbox(t);
  const prod = KINDS.ClickHouse(other, "prod");
  await define(await other.serve(prod));
  for (const ASSAY_URL of [
    clickhouse
      .url("admin")
      .replace(/\/\/\w+/, "//another")
      .replace(/shop$/, "prod"),
    `${prod.ASSAY_URL}?role=tenant`,
  ])
    assert.match(
      other.run(["call", "refresh_cube", '{"name": "orders"}'], { env: { ...prod, ASSAY_URL } })
        .stdout,
      /another source/,
    );
});

test("a set-up that lacks a folder does not own the work, and one with a link to it does", async (t) => {
  const box = new Sandbox(t, FILES);
  await define(await box.serve(folders(box, "prod", "more")));
  box.write({ "more/orders.csv": FILES["staging/orders.csv"] });
  assert.match(
    (await (await box.serve(folders(box, "more"))).failure("refresh_cube", { name: "orders" }))
      .message,
    /another source/,
  );
  fs.symlinkSync("prod", path.join(box.data, "link"));
  assert.equal(await revenue(await box.serve(folders(box, "link", "more"))), 100);
});

test("a folder whose name is not UTF-8 is one source", (t) => {
  const box = new Sandbox(t);
  const script = `export ASSAY_DATA="$PWD/$(printf 'caf\\351')"; mkdir "$ASSAY_DATA"; for n in 1 2; do "$0" call execute_query '{"sql": "SELECT 7"}' || exit; done`;
  execFileSync("sh", ["-c", script, PROGRAM], box.options());
  assert.match(
    inSqlite(path.join(box.home, "assay.db"), "SELECT COUNT(*) || ' known' FROM known_sources"),
    /\b1 known/,
  );
});

test("adopt merges two set-ups that define one name only when told which", async (t) => {
  const { box, prod, staging } = twoSetUps(t, "files");
  const servers = [await box.serve(prod), await box.serve(staging)];
  for (const server of servers) await define(server);
  assert.match(
    box.run(["adopt"], { env: staging }).stderr,
    /work of their own.*the cube orders, the metric revenue/,
  );
  assert.deepEqual(await Promise.all(servers.map(revenue)), [100, 7]);
  assert.match(
    box.run(["adopt", "--from", "local:1"], { env: staging }).stdout,
    /the older is in service: the cube orders/,
  );
});

test("an earlier format's observations of a named source go to the first source of that name", async (t) => {
  const box = new Sandbox(t, FILES);
  const env = { ASSAY_URL_DW: postgres.url("admin", "prod") };
  const server = await box.serve(env);
  await server.call("edit_metric", {
    name: "revenue",
    sql: "SELECT sum(amount) FROM orders",
    source: "dw",
  });
  await server.call("materialize_metric", { name: "revenue" });
  server.process.kill("SIGTERM");
  await server.ended;
  const inStore = (sql: string) => inSqlite(path.join(box.home, "assay.db"), sql);
  for (const sql of ["UPDATE observations SET source_ids = ''", "DELETE FROM known_sources"])
    inStore(sql);
  assert.deepEqual(await history(await box.serve(env)), [100]);
  assert.match(inStore("SELECT source_ids FROM observations"), /dw:1/);
});

test("a cube keeps its source when the default changes, and a further source is told apart too", async (t) => {
  const box = new Sandbox(t, FILES);
  await define(await box.serve(folders(box, "prod")));
  const both = await box.serve({ ...onPostgres("staging"), ...folders(box, "prod") });
  await both.call("refresh_cube", { name: "orders" });
  assert.equal(await revenue(both), 100);

  const named = (name: string) =>
    box.serve({ ...folders(box, "more"), ASSAY_URL_DW: postgres.url("admin", name) });
  const [prod, staging] = [await named("prod"), await named("staging")];
  for (const server of [prod, staging]) await define(server, { source: "dw" });
  assert.deepEqual(
    [await revenue(prod), await history(prod), await revenue(staging), await history(staging)],
    [100, [100], 7, [7]],
  );
});

test("doctor tells of a source that has moved, and one command adopts its work", async (t) => {
  const box = new Sandbox(t);
  await postgres.sql("CREATE DATABASE old TEMPLATE prod");
  const at = (name: string) => ({
    ...onPostgres(name),
    ASSAY_SCRATCH_URL: postgres.url("admin", name),
  });
  const before = await box.serve(at("old"));
  await define(before);
  const reads = [
    ...(await copy(before)),
    ["execute_query", { sql: "SELECT amount FROM scratch.kept" }] as const,
  ];
  before.process.kill("SIGTERM");
  await before.ended;
  await postgres.sql("ALTER DATABASE old RENAME TO moved");

  const env = at("moved");
  const after = await box.serve(env);
  assert.equal((await after.failure("metric", { name: "revenue" })).code, "NOT_FOUND");
  assert.match(
    box.run(["doctor"], { env }).stdout,
    /default:1 at postgres:\/\/admin@localhost:\d+\/old.*assay adopt --from default:1/,
  );
  assert.equal(box.run(["adopt"], { env }).status, 0);
  assert.deepEqual([await revenue(after), await history(after)], [100, [100]]);
  for (const [tool, args] of reads)
    assert.deepEqual((await after.call(tool, args)).rows, [[100]], tool);
  await after.call("refresh_cube", { name: "orders" });
  assert.doesNotMatch(box.run(["doctor"], { env }).stdout, /adopt/);
  assert.equal(box.run(["adopt"], { env }).status, 2);
});

test("adopt asks which source, when several could have moved", async (t) => {
  const { box, prod, staging } = twoSetUps(t, "files");
  for (const env of [prod, staging]) await define(await box.serve(env));
  box.write({ "moved/orders.csv": FILES["staging/orders.csv"] });
  const env = folders(box, "moved");
  assert.match(
    box.run(["adopt"], { env }).stderr,
    /Several.*local:1 at .*prod; local:2 at .*staging/,
  );
  assert.equal(box.run(["adopt", "--from", "local:2"], { env }).status, 0);
  assert.deepEqual(
    [await revenue(await box.serve(env)), await revenue(await box.serve(prod))],
    [7, 100],
  );
});

test("the work in a format 6 store goes to the first source of its name, and to no other", async (t) => {
  const box = new Sandbox(t, FILES);
  execFileSync("tar", [
    "-xzf",
    path.join(REPOSITORY, "tests/formats/6.tar.gz"),
    "--no-same-owner",
    "-C",
    box.root,
  ]);
  const cubes = async (env: Environment) =>
    namesOf((await (await box.serve(env)).call("list_cubes")).cubes);
  assert.deepEqual(
    [
      await cubes(onPostgres("prod")),
      await cubes(folders(box, "prod")),
      await cubes(folders(box, "staging")),
    ],
    [[], ["kept"], []],
  );
});
