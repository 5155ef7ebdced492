import assert from "node:assert/strict";
import { test } from "node:test";
import { Sandbox } from "../support/sandbox.ts";

const ORDERS = `cubes:
  - {name: orders, sql_table: orders, measures: [{name: total, sql: amount, type: sum}]}`;
const query = { query: { measures: ["orders.total"] } };

for (const [file, option, text] of [
  ["cube.js", "queryRewrite", "module.exports = { queryRewrite: (query) => query };"],
  ["cube.py", "query_rewrite", "@config('query_rewrite')\ndef rewrite(query, ctx): return query"],
]) {
  test(`a ${file} that rewrites queries stops them until the operator decides`, async (t) => {
    const box = new Sandbox(t, { "orders.csv": "id,amount\n1,10\n2,500\n" });
    box.write({ "model/orders.yml": ORDERS, [file]: text }, box.work);
    const env = { ASSAY_MODELS: "model" };
    const error = await (await box.serve(env)).failure("run_query", query);
    assert.match(error.message, new RegExp(`${file} sets ${option}`));
    const decided = await box.serve({ ...env, ASSAY_CUBE_IGNORED_OPTIONS: option });
    assert.deepEqual((await decided.call("run_query", query)).rows, [[510]]);
  });
}
