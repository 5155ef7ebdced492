// A column that a sandbox holds as text is never sorted or compared as text.
import assert from "node:assert/strict";
import { test } from "node:test";
import { Sandbox } from "../support/sandbox.ts";
import { postgresShop } from "../support/warehouses.ts";

const postgres = await postgresShop();
const WAITS = "SELECT id, id * interval '1 day' AS wait FROM shop.t WHERE id IN (9, 10)";

test("a sandbox refuses to order a text column, wherever its values have gone", async (t) => {
  const box = new Sandbox(t);
  let server = await box.serve({ ASSAY_URL: postgres.url() });
  const run = (sql: string, sandbox_id = "s") =>
    server.attempt("query_sandbox", { sandbox_id, sql });
  const refuses = async (sql: string, sandbox_id = "s") =>
    assert.match(
      (await run(sql, sandbox_id)).error?.message ?? "",
      /is interval at its source/,
      sql,
    );
  await server.call("create_simulation_sandbox", { sandbox_id: "s", source_query: WAITS });
  for (const sql of [
    "SELECT id FROM data ORDER BY wait",
    "DELETE FROM data WHERE wait > 'P9D'",
    "UPDATE data SET id = 0 WHERE wait < 'P9D'",
    "CREATE TABLE longest AS SELECT max(wait) FROM data",
    "CREATE VIEW longest AS SELECT max(wait) FROM data",
  ])
    await refuses(sql);

  for (const sql of [
    "CREATE TABLE copied AS SELECT wait AS a FROM data",
    "CREATE VIEW viewed AS SELECT wait AS b FROM data",
    "CREATE TABLE filled (c String, d String)",
    "INSERT INTO filled (c) SELECT wait FROM data",
    "UPDATE filled SET d = c WHERE 1",
    "CREATE TABLE converted AS SELECT toInt32(extract(toString(wait), '[0-9]+')) AS wait FROM data",
    "ALTER TABLE data RENAME COLUMN wait TO e",
    "RENAME TABLE data TO moved",
  ])
    assert.equal((await run(sql)).error, undefined, sql);
  server = await box.serve({ ASSAY_URL: postgres.url() });
  for (const [column, table] of Object.entries({
    a: "copied",
    b: "viewed",
    c: "filled",
    d: "filled",
    e: "moved",
  }))
    await refuses(`SELECT max(${column}) FROM ${table}`);
  assert.deepEqual((await run("SELECT e FROM moved ORDER BY id")).rows, [["P9D"], ["P10D"]]);
  assert.deepEqual((await run("SELECT max(wait) FROM converted")).rows, [[10]]);

  await server.call("create_scratch_table", { name: "waits", sql: WAITS });
  await server.call("create_simulation_sandbox", {
    sandbox_id: "again",
    source: "local",
    source_query: "SELECT * FROM scratch.waits",
  });
  await refuses("SELECT max(wait) FROM data", "again");
});
