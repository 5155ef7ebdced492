// A source that has moved is adopted, with its work.
import assert from "node:assert/strict";
import { test } from "node:test";
import { Sandbox } from "../support/sandbox.ts";
import { PASSWORD } from "../support/warehouses.ts";
import {
  clickhouse,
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
