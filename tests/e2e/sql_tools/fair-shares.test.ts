// One caller cannot take all of a source's connections, an engine or the disk.
import assert from "node:assert/strict";
import fs from "node:fs";
import { test, type TestContext } from "node:test";
import { ENDLESS, isRunning, until, untilEndless } from "../support/engine.ts";
import { addToken, serveShop } from "../support/http.ts";
import type { Environment } from "../support/sandbox.ts";
import { bothShops } from "../support/warehouses.ts";

const shops = await bothShops();
/** Runs for hours, and takes no processor. */
const IDLE = "SELECT sum(sleep(0.5)) AS endless FROM numbers(10000000000000)";

async function withCallers(t: TestContext, env: Environment = {}) {
  const server = await serveShop(t, env);
  const [ana, bob] = ["ana", "bob"].map((name) =>
    server.as(addToken(server.box, name, ["--role", "admin"])),
  );
  return { server, ana, bob };
}

for (const shop of shops) {
  for (const [tool, running] of [
    ["export_query", 5],
    ["execute_query", 8],
  ] as const) {
    test(`${shop.engine}: one caller's twelve slow calls of ${tool} leave room for others`, async (t) => {
      await until("earlier queries have ended", async () => (await shop.countEndless()) === 0);
      const { ana, bob } = await withCallers(t, {
        ASSAY_URL: shop.url(),
        ASSAY_QUERY_TIMEOUT: "600",
      });
      // They end with the server.
      for (let count = 0; count < 12; count++)
        ana
          .attempt(tool, { sql: shop.engine === "postgres" ? shop.endless : IDLE })
          .catch(() => undefined);
      await until("they run", async () => (await shop.countEndless()) >= running);
      assert.deepEqual(await bob.rows("SELECT 1"), [[1]]);
      assert.equal((await bob.call("export_query", { sql: "SELECT * FROM t" })).row_count, 1000);
      if (tool === "export_query") assert.deepEqual(await ana.rows("SELECT 1"), [[1]]);
      assert.equal(await shop.countEndless(), running);
    });
  }
}

test("one caller's background queries leave a worker for another's", async (t) => {
  const { ana, bob } = await withCallers(t);
  for (let count = 0; count < 4; count++) await ana.call("start_query", { sql: ENDLESS });
  await untilEndless(ana, 2);
  const { query_id } = await bob.call("start_query", { sql: "SELECT 1" });
  assert.deepEqual(
    (await bob.background("get_query_results", { query_id, wait_seconds: 50 })).result.rows,
    [[1]],
  );
});

// One call of a function, which looks at no cancellation during its thousand rows.
const UNSTOPPABLE =
  "SELECT arrayMap(x -> editDistance(repeat('ab', 30000 + x % 2), repeat('ba', 30000)), range(1000))";
const TRICKLE = "SELECT number AS endless, sleepEachRow(0.00001) FROM numbers(10000000000000)";

test("a query that will not stop ends no export", async (t) => {
  const { server, ana, bob } = await withCallers(t, { ASSAY_QUERY_TIMEOUT: "3" });
  const { query_id } = await bob.call("export_query", { sql: TRICKLE, background: true });
  await untilEndless(bob, 1);
  await ana.query("SELECT 1");
  const common = (await ana.call("system_status")).sources[0].process_id;
  const replacements = () =>
    server.log().filter((line) => /did not stop/.test(line.message)).length;
  for (const [at, caller] of [ana, bob].entries()) {
    assert.equal((await caller.failure("execute_query", { sql: UNSTOPPABLE })).code, "TIMEOUT");
    await until("its process is given up", () => replacements() === at + 1 && !isRunning(common));
    assert.deepEqual(await caller.rows("SELECT 1"), [[1]]);
    assert.equal(
      (await bob.background("get_query_results", { query_id, wait_seconds: 1 })).status,
      "running",
    );
  }
});

test("one caller's large results evict only their own", async (t) => {
  const { ana, bob } = await withCallers(t, { ASSAY_RESULT_MEGABYTES: "1" });
  const large = async () =>
    (
      await ana.query("SELECT number, toString(sipHash64(number)) FROM numbers(5000)", {
        max_rows: 5000,
      })
    ).result_id;
  const [small, first] = [(await bob.query("SELECT 42")).result_id, await large()];
  for (let count = 0; count < 15; count++) await large();
  assert.deepEqual((await bob.call("get_result", { result_id: small })).rows, [[42]]);
  assert.equal((await ana.failure("get_result", { result_id: first })).code, "NOT_FOUND");
  assert.equal((await ana.call("get_result", { result_id: await large() })).rows[1][0], 1);
});

test("a caller's exports are bounded together, and a deletion makes room", async (t) => {
  const { ana, bob } = await withCallers(t, { ASSAY_MAX_EXPORT_GB: "0.001" });
  const args = { sql: "SELECT repeat('x', 900) FROM numbers(1000)" };
  const [first, second] = [
    await ana.call("export_query", args),
    await ana.call("export_query", args),
  ];
  assert.equal((await ana.failure("export_query", args)).code, "TOO_LARGE");
  await bob.call("export_query", args);
  await ana.call("delete_export", { name: first.path });
  await ana.call("export_query", args);
  assert.equal(fs.statSync(second.path).size, second.bytes);
});

test("a caller's scratch tables are bounded together, and dropping one makes room", async (t) => {
  const { ana, bob } = await withCallers(t, { ASSAY_MAX_EXPORT_GB: "0.001" });
  const table = (name: string) => ({
    name,
    sql: "SELECT sipHash64(number) AS h FROM numbers(80000)",
  });
  for (const name of ["a", "b"]) await ana.call("create_scratch_table", table(name));
  assert.equal((await ana.failure("create_scratch_table", table("c"))).code, "TOO_LARGE");
  await bob.call("create_scratch_table", table("d"));
  await ana.call("drop_scratch_table", { name: "a" });
  await ana.call("create_scratch_table", table("c"));
});
