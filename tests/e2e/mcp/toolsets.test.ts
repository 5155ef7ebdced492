// What tools/list shows, and how the other tools are reached.
import assert from "node:assert/strict";
import { once } from "node:events";
import net from "node:net";
import { test } from "node:test";
import { jsonBytes, namesOf, SHOP } from "../support/data.ts";
import { REPOSITORY, Sandbox, serve } from "../support/sandbox.ts";
import type { Server } from "../support/server.ts";

const SCHEMA = ["list_databases", "list_tables", "get_sample_data"];
const QUERY = ["execute_query", "get_result", "validate_sql", "explain_query"];
const REPORTS = ["generate_charts", "generate_report", "read_page", "verify_numbers", "check_text"];
const ALWAYS = ["search_tools", "get_tool_help", "call_tool"];

async function listed(server: Server) {
  return (await server.result("tools/list")).tools;
}

test("core is the default, and stays within 20 tools and 14,000 bytes", async (t) => {
  const result = await (await serve(t, SHOP)).result("tools/list");
  assert.deepEqual(namesOf(result.tools), [
    "find",
    "search_models",
    "describe_table",
    ...SCHEMA,
    ...QUERY,
    "get_help",
    ...REPORTS,
    "system_status",
    ...ALWAYS,
  ]);
  assert.ok(result.tools.length <= 20);
  assert.ok(jsonBytes(result) <= 14_000, `${jsonBytes(result)} bytes`);
});

test("every input schema is plain, and every tool is described", async (t) => {
  const keywords = ["type", "items", "description", "default", "minimum", "maximum", "enum"];
  for (const tool of await listed(await serve(t, SHOP, { ASSAY_TOOLSETS: "all" }))) {
    const { type, properties, required = [], ...others } = tool.inputSchema;
    assert.match(tool.name, /^[a-z][a-z0-9_]{0,63}$/);
    assert.ok(tool.title && tool.description, tool.name);
    assert.equal(typeof tool.annotations.readOnlyHint, "boolean");
    assert.deepEqual([type, others], ["object", {}], tool.name);
    assert.deepEqual(
      required.filter((name) => !(name in properties)),
      [],
      tool.name,
    );
    for (const [name, property] of Object.entries<any>(properties)) {
      const where = `${tool.name}.${name}`;
      assert.ok(
        ["string", "integer", "number", "boolean", "object", "array"].includes(property.type),
        where,
      );
      assert.equal("items" in property, property.type === "array", where);
      assert.ok(property.description, where);
      assert.deepEqual(
        Object.keys(property).filter((key) => !keywords.includes(key)),
        [],
        where,
      );
    }
  }
});

test("ASSAY_TOOLSETS chooses what is listed", async (t) => {
  const box = new Sandbox(t);
  const names = async (ASSAY_TOOLSETS: string) =>
    namesOf(await listed(await box.serve({ ASSAY_TOOLSETS })));
  assert.deepEqual(await names("schema"), [
    "describe_table",
    "profile_schema",
    "get_dimension_values",
    "list_sources",
    ...SCHEMA,
    "set_table_options",
    ...ALWAYS,
  ]);
  assert.deepEqual(await names("Server, query"), [
    ...QUERY.slice(0, 2),
    "delete_result",
    ...QUERY.slice(2),
    "run_sql_multi",
    "get_help",
    "load_tools",
    "system_status",
    ...ALWAYS,
  ]);
  assert.deepEqual(await names("tools"), ALWAYS);
});

test("a tool that is not listed", async (t) => {
  const server = await serve(t, SHOP, { ASSAY_TOOLSETS: "tools" });
  const everything = (await listed(await serve(t, SHOP, { ASSAY_TOOLSETS: "all" }))).filter(
    (tool) => !tool._meta?.ui?.visibility,
  );
  const { description, inputSchema } = everything.find(({ name }) => name === "explain_query");
  const through = (name: string, args?: unknown) =>
    server.attempt("call_tool", { name, arguments: args });

  await t.test("is found by search_tools", async () => {
    const search = async (query: string, limit?: number) =>
      (await server.call("search_tools", { query, limit })).matches;
    const [{ score, ...match }, ...others] = await search("why is my query slow", 3);
    assert.deepEqual(match, {
      name: "explain_query",
      description,
      params: Object.keys(inputSchema.properties),
    });
    assert.deepEqual(
      others.map((other) => other.score <= score),
      [true, true],
    );
    assert.deepEqual(await search("zebra"), []);
    for (const { name } of everything) assert.deepEqual(namesOf(await search(name, 1)), [name]);
  });

  await t.test("is described by get_tool_help", async () => {
    const { warnings, ...help } = await server.call("get_tool_help", {
      names: ["explain_query", "get_reslt"],
    });
    assert.deepEqual(help, {
      tools: [
        {
          name: "explain_query",
          description,
          schema: inputSchema,
          toolset: "query",
          risk_class: "read_only",
        },
      ],
      missing: ["get_reslt"],
    });
    assert.match(warnings.join(), /Nearest: get_result/);
  });

  await t.test("runs by name and through call_tool", async () => {
    const sql = "SELECT count() FROM orders";
    assert.deepEqual(await server.rows(sql), [[3]]);
    assert.deepEqual((await through("execute_query", { sql })).rows, [[3]]);
    assert.deepEqual((await through("execute_query", JSON.stringify({ sql }))).rows, [[3]]);
    assert.deepEqual(await through("list_databases"), await server.call("list_databases"));
  });

  await t.test("meets the same checks through call_tool", async () => {
    for (const args of [{ sql: "DROP TABLE orders" }, { sq: "SELECT 1" }]) {
      assert.deepEqual(
        (await through("execute_query", args)).error,
        await server.failure("execute_query", args),
      );
    }
    assert.equal((await through("no_such_tool")).error.code, "NOT_FOUND");
    assert.equal((await through("call_tool", { name: "get_help" })).error.code, "INVALID_ARGUMENT");
  });
});

test("core keeps within its limits with metrics, dbt and a second source", async (t) => {
  const box = new Sandbox(t, SHOP);
  box.write({ "manifest.json": "{}" }, box.work);
  const dbt = { ASSAY_DBT_MANIFEST: `${box.work}/manifest.json` };
  const metrics = { ASSAY_MODELS: `${REPOSITORY}/examples/flights` };
  // Listing tools needs no database, only its address.
  const listener = net.createServer((socket) => socket.destroy()).listen(0, "127.0.0.1");
  await once(listener, "listening");
  t.after(() => listener.close());
  const ASSAY_URL_OTHER = `postgres://127.0.0.1:${(listener.address() as any).port}/shop`;
  for (const env of [{}, dbt, metrics, { ...dbt, ...metrics }]) {
    const server = await box.serve({ ...env, ASSAY_URL_OTHER });
    const result = await server.result("tools/list");
    assert.ok(result.tools.length <= 20, `${result.tools.length} tools`);
    assert.ok(jsonBytes(result) <= 14_000, `${jsonBytes(result)} bytes`);
  }
});
