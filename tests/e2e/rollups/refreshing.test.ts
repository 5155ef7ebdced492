// Declaring rollups, and keeping them fresh.
import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { test } from "node:test";
import { until } from "../support/engine.ts";
import type { Sandbox } from "../support/sandbox.ts";
import { inSqlite } from "../support/sqlite.ts";
import {
  ask,
  backdate,
  DAILY,
  during,
  FILES,
  modelWith,
  open,
  REVENUE,
  SALES,
  whyNot,
} from "./support.ts";

const HOUR = 3_600_000;
const refresh = async (server: any, more = {}) =>
  (await server.call("refresh_rollup", { name: "sales.daily", ...more })).rollups[0];
const tablesOf = (box: Sandbox) => fs.readdirSync(path.join(box.home, "blobs/scratch")).length;

test("the reply and the receipt name the rollup and its time, until it is too old", async (t) => {
  const { box, env } = open(t, modelWith([DAILY]));
  const server = await box.serve(env);
  assert.deepEqual(await ask(server), [100, "source"]);
  assert.match(await whyNot(server), /not been built/);
  assert.equal((await server.call("list_rollups")).rollups[0].status, "missing");

  const { as_of, rows } = await refresh(server);
  assert.equal(rows, 4);
  box.write({ "sales.csv": `${SALES}5,1,tea,1,2024-03-02 00:00:00\n` });
  const reply = await server.call("run_query", { query: REVENUE });
  assert.deepEqual([reply.rows, reply.rollup], [[[100]], { name: "sales.daily", as_of }]);
  const receipt = await server.call("get_result", { result_id: reply.result_id });
  assert.match(
    receipt.warnings[0],
    RegExp(`^Answered from the rollup sales.daily, as of ${as_of}`),
  );
  assert.match(receipt.warnings[0], /files of \S*sales have changed/);
  assert.deepEqual((await server.call("execute_query", { sql: receipt.sql })).rows, [[101]]);

  backdate(box, as_of, Date.now() - HOUR);
  assert.deepEqual(await ask(server), [101, "source"]);
  assert.match(await whyNot(server), /older than/);
  assert.equal((await server.call("list_rollups")).rollups[0].status, "stale");
  await refresh(server);
  assert.deepEqual([await ask(server), tablesOf(box)], [[101, "sales.daily"], 1]);

  for (const model of [modelWith([]), modelWith([DAILY]).replace('"price"', '"price + 0"')]) {
    box.write({ "m.yml": model }, box.work);
    assert.equal((await server.attempt("reload_semantic_registry")).error, null);
    assert.deepEqual(await ask(server), [101, "source"]);
  }
});

test("the schedule builds a rollup, refreshes it, and drops one that is gone", async (t) => {
  const idle = { name: "idle", measures: ["sellers"], scheduled_refresh: false };
  const { box, env } = open(t, modelWith([DAILY, idle]), { ASSAY_SCHEDULE_SECONDS: "0.1" });
  const server = await box.serve(env);
  const list = async () => (await server.call("list_rollups")).rollups;
  await until("it is built", async () => (await list())[0].status === "fresh");
  box.write({ "sales.csv": `${SALES}5,1,tea,1,2024-03-02 00:00:00\n` });
  backdate(box, (await list())[0].as_of, Date.now() - HOUR);
  await until("it is refreshed", async () => (await list())[0].status === "fresh");
  assert.deepEqual(await ask(server), [101, "sales.daily"]);

  assert.equal((await list())[1].status, "missing");
  assert.deepEqual(await ask(server, { measures: ["sales.sellers"] }), [2, "source"]);
  await until("a query has it built", async () => (await list())[1].status === "fresh");
  await server.dispose();

  box.write({ "m.yml": modelWith([DAILY]) }, box.work);
  inSqlite(
    path.join(box.home, "assay.db"),
    "UPDATE dossiers SET body = json_set(body, '$.attempted_at', 1)",
  );
  const later = await box.serve(env);
  await until("it is dropped", () => tablesOf(box) === 1);
  assert.deepEqual(await ask(later), [101, "sales.daily"]);
});

test("a refresh key's SQL, from the cube, decides once its interval has passed", async (t) => {
  const refresh_key = { sql: "SELECT max(id) FROM {CUBE.sql()}", every: "1 second" };
  const { box, env } = open(t, modelWith([DAILY], { refresh_key }));
  const server = await box.serve(env);
  backdate(box, (await refresh(server)).as_of, Date.now() - 100 * HOUR);
  assert.deepEqual(await ask(server), [100, "sales.daily"]);
  box.write({ "sales.csv": `${SALES}5,1,tea,1,2024-03-02 00:00:00\n` });
  await until("the key is asked again", async () => (await ask(server))[1] === "source");
});

test("an incremental refresh reads its window, new partitions and rows without a time", async (t) => {
  const refresh_key = { every: "1 day", incremental: true, update_window: "7 day" };
  const { box, env } = open(
    t,
    modelWith([{ ...DAILY, partition_granularity: "month", refresh_key }]),
  );
  const server = await box.serve(env);
  const [january, february] = [
    during("2024-01-01", "2024-01-31"),
    during("2024-02-01", "2024-02-29"),
  ];
  // On 5 March, February is still within the window.
  backdate(box, (await refresh(server)).as_of, Date.UTC(2024, 2, 5));
  const added = "5,1,tea,1000,2024-05-02 00:00:00\n6,1,tea,2000,2023-01-02 00:00:00\n";
  box.write({ "sales.csv": SALES.replace(/,(\d)0,/g, ",$11,") + added });
  const { as_of, refreshed_at } = await refresh(server);
  assert.equal(as_of, "2024-03-05T00:00:00Z");
  assert.deepEqual(await ask(server, january), [10, "sales.daily"]);
  assert.deepEqual(await ask(server, february), [21, "sales.daily"]);
  const all = await server.call("run_query", { query: REVENUE });
  assert.deepEqual([all.rows, all.rollup.as_of], [[[3103]], as_of]);
  assert.ok(all.warnings[0].includes(`from 2024-02-01 00:00:00 on are as of ${refreshed_at}`));

  box.write({ "sales.csv": SALES.replace(/,(\d)0,/g, ",$12,") + added });
  await refresh(server);
  assert.deepEqual([await ask(server), tablesOf(box)], [[3104, "sales.daily"], 3]);
  await refresh(server, { full: true });
  assert.deepEqual([await ask(server), tablesOf(box)], [[3108, "sales.daily"], 1]);
});

test("a query that reaches outside the build range goes to the source", async (t) => {
  const rollup = {
    ...DAILY,
    partition_granularity: "month",
    build_range_start: { sql: "SELECT toDate('2024-02-15')" },
    build_range_end: { sql: "SELECT toDateTime('2024-02-20 10:00:00')" },
  };
  const { box, env } = open(t, modelWith([rollup]));
  const server = await box.serve(env);
  assert.equal((await refresh(server)).rows, 1);
  assert.deepEqual(await ask(server, during("2024-02-01", "2024-02-29")), [20, "sales.daily"]);
  assert.deepEqual(await ask(server, during("2024-01-31", "2024-02-29")), [30, "source"]);
  assert.deepEqual(await ask(server, during("2024-02-01", "2024-03-01")), [50, "source"]);
  assert.match(await whyNot(server), /build range/);
});

test("doctor names each declaration that cannot be built, and its cube still answers", async (t) => {
  const faults: [object, RegExp][] = [
    [{ type: "original_sql" }, /type is original_sql/],
    [{ measures: ["revenu"] }, /no measure sales.revenu/],
    [{ measures: "revenue" }, /measures must be a list/],
    [{ dimension: ["item"] }, /no key dimension\b.*dimensions/],
    [{ granularity: undefined }, /go together/],
    [{ refresh_key: { every: "often" } }, /often, cannot be read/],
    [{ refresh_key: { incremental: true } }, /needs a partition_granularity/],
    [{ refresh_key: { sql: "SELECT max(absent) FROM sales" } }, /absent/],
    [{ refresh_key: { sql: "DROP TABLE sales" } }, /read/i],
    [{ measures: ["revenue", "shops.rent"] }, /does not answer shops.rent/],
  ];
  const rollups = faults.map(([keys], at) => ({ ...DAILY, name: `r${at}`, ...keys }));
  const { box, env } = open(t, modelWith(rollups));
  const lines = box.run(["doctor"], { env }).stdout.split(/m\.yml:\d+: The rollup /);
  for (const [at, [, cause]] of faults.entries())
    assert.match(lines.filter((line) => line.startsWith(`sales.r${at}`)).join(" "), cause);

  const server = await box.serve(env);
  const built = (await server.call("refresh_rollup")).rollups.map(({ status }) => status);
  assert.deepEqual(built, [...Array(7).fill("invalid"), "failing", "failing", "fresh"]);
  assert.deepEqual(await ask(server), [100, "sales.r9"]);
  assert.match((await server.failure("refresh_rollup", { name: "sales.r1" })).message, /revenu/);
  assert.equal((await server.failure("refresh_rollup", { name: "absent" })).code, "NOT_FOUND");
});

test("a registry declares a rollup too", async (t) => {
  const approved = { quality_tier: "approved", semantic_status: "approved" };
  const sales = {
    ...approved,
    dimensions: [
      { name: "sold_at", type: "time", type_params: { time_granularity: "day" } },
      { name: "item", type: "categorical" },
    ],
    measures: [{ name: "price", agg: "sum" }],
    pre_aggregations: [{ ...DAILY, measures: ["revenue"] }],
  };
  const revenue = { ...approved, root_model: "sales", measure: "price" };
  const { box, env } = open(t, "", { ASSAY_MODELS: "r.json" }, FILES);
  box.write({ "r.json": JSON.stringify({ models: { sales }, metrics: { revenue } }) }, box.work);
  const server = await box.serve(env);
  await refresh(server);
  const { rows, rollup } = await server.call("query_metrics", {
    metrics: ["revenue"],
    dimensions: ["sold_at__month"],
    filters: [{ field: "item", op: "=", value: "tea" }],
  });
  assert.deepEqual(rows, [
    ["2024-01-01", 10],
    ["2024-03-01", 30],
    [null, 40],
  ]);
  assert.equal(rollup.name, "sales.daily");
});

test("a cube without a refresh_key allows an hour, though a joined cube's key is unchanged", async (t) => {
  const model = JSON.parse(
    modelWith([{ name: "cities", measures: ["revenue"], dimensions: ["shops.city"] }]),
  );
  model.cubes[0].refresh_key = { sql: "SELECT max(id) FROM shops" };
  const { box, env } = open(t, JSON.stringify(model));
  const server = await box.serve(env);
  await server.call("refresh_rollup", { name: "sales.cities" });
  assert.deepEqual(await ask(server), [100, "sales.cities"]);
  const { rollup } = await server.call("run_query", { query: REVENUE });
  backdate(box, rollup.as_of, Date.now() - 2 * HOUR);
  assert.deepEqual(await ask(await box.serve(env)), [100, "source"]);
});

test("a rollup's answer tells nothing of the rows of an earlier query", async (t) => {
  const measures = [
    { name: "revenue", sql: "toInt64OrNull(concat(item, toString(price)))", type: "sum" },
  ];
  const { box, env } = open(t, modelWith([DAILY], { measures }));
  const server = await box.serve(env);
  await server.call("refresh_rollup", { name: "sales.daily" });
  const of = (item: string) =>
    server.call("run_query", {
      query: {
        ...REVENUE,
        filters: [{ member: "sales.item", operator: "equals", values: [item] }],
      },
    });
  await of("cake");
  const { rollup, warnings } = await of("tea");
  assert.equal(rollup.name, "sales.daily");
  assert.doesNotMatch(warnings.join(" "), /cake/);
});
