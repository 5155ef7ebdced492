// dbt's expose_to_mcp on a column.
import assert from "node:assert/strict";
import path from "node:path";
import { test, type TestContext } from "node:test";
import { manifest, model } from "../support/dbt.ts";
import { Sandbox } from "../support/sandbox.ts";
import type { Conversation } from "../support/server.ts";
import { writePolicy } from "./support.ts";

const PEOPLE = "id,email,salary\n1,ana@example.com,61000\n";
const HIDDEN = { meta: { expose_to_mcp: false } };

function people(columns: object, schema = "shop") {
  return { ...model("people", { schema, unique_id: `model.${schema}.people` }), columns };
}

function project(t: TestContext, ...models: object[]) {
  const box = new Sandbox(t, { "shop/people.csv": PEOPLE, "dev/people.csv": PEOPLE });
  const write = (text: string) => box.write({ "manifest.json": text }, box.work);
  write(manifest(models));
  return { box, write, env: { ASSAY_DBT_MANIFEST: path.join(box.work, "manifest.json") } };
}

const columnsOf = async (caller: Conversation, table = "shop.people") =>
  (await caller.query(`SELECT * FROM ${table}`)).columns;

test("a marked column is denied from the first query on, and follows the manifest", async (t) => {
  const { box, write, env } = project(t, people({ Salary: HIDDEN, not_built_yet: HIDDEN }));
  const server = await box.serve(env);
  assert.deepEqual(await columnsOf(server), ["id", "email"]);
  await server.failure("execute_query", { sql: "SELECT id FROM shop.people WHERE salary > 1" });
  assert.deepEqual(await columnsOf(server, "dev.people"), ["id", "email"]);

  write(manifest([people({ email: { config: HIDDEN } }), people({}, "dev")]));
  assert.deepEqual(await columnsOf(server), ["id", "salary"]);
  assert.deepEqual(await columnsOf(server, "dev.people"), ["id", "email", "salary"]);

  write("{broken");
  assert.deepEqual(await columnsOf(await box.serve(env)), ["id", "salary"]);
});

test("the marks hold together with a policy's rules", async (t) => {
  const { box, env } = project(t, people({ salary: HIDDEN }));
  const rules = [{ to: ["*"], table: "shop.people", columns: { email: "mask", salary: "hash" } }];
  const server = await box.serve({ ...env, ...writePolicy(box, { rules }) });
  assert.deepEqual(await server.rows("SELECT * FROM shop.people"), [[1, "***"]]);
});
