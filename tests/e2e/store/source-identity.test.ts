// Set-ups that share a state folder keep their work apart.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { test } from "node:test";
import { namesOf } from "../support/data.ts";
import { until } from "../support/engine.ts";
import { type Environment, PROGRAM, REPOSITORY, Sandbox } from "../support/sandbox.ts";
import type { Conversation } from "../support/server.ts";
import { inSqlite } from "../support/sqlite.ts";
import { PASSWORD } from "../support/warehouses.ts";
import {
  copy,
  define,
  FILES,
  folders,
  history,
  KINDS,
  onPostgres,
  postgres,
  revenue,
  twoSetUps,
} from "./two_sources.ts";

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
