// Long work that ends while the state database is down.
import assert from "node:assert/strict";
import fs from "node:fs";
import { test } from "node:test";
import { until } from "../support/engine.ts";
import { Sandbox } from "../support/sandbox.ts";
import { postgresShop } from "../support/warehouses.ts";

const [shop, state] = [await postgresShop(), await postgresShop()];
// It runs until a row is put in shop.gate.
await shop.sql(`CREATE TABLE shop.gate (id int);
  CREATE FUNCTION shop.wait() RETURNS int LANGUAGE plpgsql AS 'BEGIN WHILE NOT EXISTS (SELECT FROM shop.gate) LOOP PERFORM pg_sleep(0.02); END LOOP; RETURN 42; END';
  CREATE VIEW shop.gated AS SELECT shop.wait() AS answer`);

test("a background query and an export keep their results, and a waiting one still runs", async (t) => {
  const env = {
    ASSAY_URL: shop.url(),
    ASSAY_STATE_URL: state.url(),
    ASSAY_BACKGROUND_QUERIES: "2",
  };
  const server = await new Sandbox(t).serve(env);
  const sql = "SELECT answer AS endless FROM shop.gated";
  const jobs = [
    await server.call("start_query", { sql }),
    await server.call("export_query", { sql, background: true }),
    await server.call("start_query", { sql: "SELECT 7" }),
  ];
  const running = async () =>
    Number(await shop.sql("SELECT count(*) FROM pg_stat_activity WHERE wait_event = 'PgSleep'"));
  await until("two run", async () => (await running()) === 2);
  await state.stop();
  await shop.sql("INSERT INTO shop.gate VALUES (1)");
  await until("they have ended", async () => (await shop.countEndless()) === 0);
  assert.equal(
    (await server.failure("get_query_results", { query_id: jobs[0].query_id })).code,
    "UNAVAILABLE",
  );
  await state.restart();

  const results = [];
  await until("the store is back", async () => !(await server.attempt("list_exports")).error);
  for (const { query_id } of jobs)
    results.push(
      (await server.background("get_query_results", { query_id, wait_seconds: 50 })).result,
    );
  assert.deepEqual(
    [results[0].rows, fs.readFileSync(results[1].path, "utf8").match(/\d+/)[0], results[2].rows],
    [[[42]], "42", [[7]]],
  );
});
