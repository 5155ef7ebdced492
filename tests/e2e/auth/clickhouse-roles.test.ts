// What a ClickHouse account's own grants and settings could give a caller beyond their database role.
import assert from "node:assert/strict";
import { test, type TestContext } from "node:test";
import { addToken, HttpServer, TOKEN } from "../support/http.ts";
import { Sandbox, serve } from "../support/sandbox.ts";
import { clickHouseShop } from "../support/warehouses.ts";

const account = (grants: string[], settings = {}) => ({
  settings: { readonly: 1, ...settings },
  grants: ["shoppers", ...grants].map((right) => `GRANT ${right}`),
});
const LENIENT_CACHE = {
  use_query_cache: 1,
  query_cache_system_table_handling: "save",
  query_cache_nondeterministic_function_handling: "save",
};
const shop = await clickHouseShop({
  roles: { shoppers: ["GRANT SELECT ON shop.*"] },
  users: {
    wide: account(["SELECT ON *.*"]),
    column: account(["SELECT(name) ON vault.secrets"]),
    dictionary: account(["dictGet ON vault.*"]),
    within: account(["SELECT ON shop.t", "SELECT(query_id, user, query) ON system.processes"]),
    cached: account([], LENIENT_CACHE),
    strict: account([], { use_query_cache: 1 }),
    writes: account([], { ...LENIENT_CACHE, enable_reads_from_query_cache: 0 }),
  },
});
const sql = "SELECT count() FROM t";

async function callers(t: TestContext, url: string) {
  const box = new Sandbox(t);
  const server = await HttpServer.start(box, { ASSAY_URL: url, ASSAY_TOKEN: TOKEN });
  return [server.as(), server.as(addToken(box, "shopper", ["--database-role", "shoppers"]))];
}

test("a caller with a role is refused while the account itself may read more than that role", async (t) => {
  for (const user of ["wide", "column", "dictionary"]) {
    const [admin, shopper] = await callers(t, shop.url(user));
    const error = await shopper.failure("execute_query", { sql: "SELECT name FROM vault.secrets" });
    assert.equal(error.code, "NOT_ALLOWED", user);
    assert.match(error.hint, /move them to a role/, user);
    assert.doesNotMatch(JSON.stringify(await shopper.attempt("list_databases", {})), /vault/);
    assert.deepEqual(await admin.rows(sql), [[1000]]);
  }
  const [, shopper] = await callers(t, shop.url("within"));
  assert.deepEqual(await shopper.rows(sql), [[1000]]);
});

test("an account that is locked to the query cache is refused, unless it never reads from it", async (t) => {
  for (const user of ["cached", "strict"]) {
    const server = await serve(t, {}, { ASSAY_URL: shop.url(user) });
    const { message, hint } = await server.failure("execute_query", { sql });
    assert.match(`${message} ${hint}`, /locked to use_query_cache=1.*readonly=2/, user);
  }
  assert.deepEqual(await (await serve(t, {}, { ASSAY_URL: shop.url("writes") })).rows(sql), [
    [1000],
  ]);

  const [admin, shopper] = await callers(t, `${shop.url("cached")}?query_cache=true`);
  assert.deepEqual(await admin.rows(sql), [[1000]]);
  assert.match((await shopper.failure("execute_query", { sql })).message, /use_query_cache=1/);
});
