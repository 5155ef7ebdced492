import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { test } from "node:test";
import { jsonBytes, namesOf, range } from "../support/data.ts";
import { REPOSITORY, Sandbox } from "../support/sandbox.ts";
import { bothShops } from "../support/warehouses.ts";

const TOOLS = `
tools:
  - name: find_rows
    description: Rows by id or name.
    database: shop
    parameters:
      from_id: { type: UInt64, description: The first id. }
      name: { type: String, default: "" }
      share: { type: Float64, default: 0.5 }
      since: { type: Date, default: 2024-01-01 }
    sql: |
      SELECT id, {share:Float64} AS share, {since:Date} AS since FROM t
      WHERE id >= {from_id:UInt64} AND ({name:String} = '' OR name = {name:String})
      ORDER BY id;  -- {not_one:String}
  - name: echo
    description: Gives its number back.
    parameters: { n: UInt64 }
    sql: SELECT {n:UInt64}
`;

function withTools(box: Sandbox, yaml: string | Uint8Array, env: object = {}) {
  box.write({ "tools.yaml": yaml }, box.work);
  return { CUSTOM_TOOLS_PATH: "tools.yaml", ...env };
}

const shops = await bothShops();
for (const shop of shops) {
  test(`${shop.engine}: a YAML tool has a typed schema, and binds its values`, async (t) => {
    const box = new Sandbox(t);
    const server = await box.serve(withTools(box, TOOLS, { ASSAY_URL: shop.url("reader") }));
    const { inputSchema } = (await server.result("tools/list")).tools.find(
      (tool: any) => tool.name === "find_rows",
    );
    assert.deepEqual(inputSchema.required, ["from_id"]);
    assert.deepEqual(
      Object.values<any>(inputSchema.properties).map((each) => [each.type, each.default]),
      [
        ["integer", undefined],
        ["string", ""],
        ["number", 0.5],
        ["string", "2024-01-01"],
      ],
    );

    const all = await server.call("find_rows", { from_id: 1 });
    assert.deepEqual(
      [all.row_count, all.truncated, all.rows[0]],
      [200, true, [1, 0.5, "2024-01-01"]],
    );
    assert.deepEqual(
      (await server.call("find_rows", { from_id: "3", name: "n7", share: 2 })).rows,
      [[7, 2, "2024-01-01"]],
    );
    assert.deepEqual(
      (await server.call("find_rows", { from_id: 1, name: "n7' OR '1'='1" })).rows,
      [],
    );
    assert.deepEqual((await server.call("echo", { n: "18446744073709551615" })).rows, [
      ["18446744073709551615"],
    ]);
    for (const args of [
      {},
      { from_id: -1 },
      { from_id: 1.5 },
      { from_id: "1 OR 1" },
      { from_id: 1, since: "03/04/2024" },
      { from: 1 },
    ])
      assert.equal((await server.failure("find_rows", args)).code, "INVALID_ARGUMENT");
    assert.deepEqual(namesOf((await server.call("list_custom_tools")).tools), [
      "echo",
      "find_rows",
    ]);
  });

  test(`${shop.engine}: a tool that could never run stops start-up, with its line and cause`, (t) => {
    const box = new Sandbox(t);
    for (const [from, to, cause] of [
      [
        "SELECT {n:UInt64}",
        "SELECT {n:UInt64}, {m:String}",
        /line 15: the tool echo.*\{m:String\} is not declared/,
      ],
      ["SELECT {n:UInt64}", "SELECT {n:String}", /declared as UInt64/],
      ["SELECT {n:UInt64}", "SELECT '{n:UInt64}'", /n has no placeholder/],
      ["SELECT {n:UInt64}", "DELETE FROM t WHERE id = {n:UInt64}", /not a read-only/],
      ["name: echo", "name: execute_query", /Another tool has that name/],
      ["name: echo", "name: find_rows", /Another tool has that name/],
      ["name: echo", "name: Echo it", /lower-case/],
      ["default: 0.5", "default: half", /share must be a number/],
      ["default: 2024-01-01", "default: yesterday", /since:Date/],
      ["default: 0.5", "defualt: 0.5", /line 9.*no key defualt.*default/],
      ["database: shop", "source: nowhere", /no source nowhere/],
      ["database: shop", "database: vault", /not permitted/],
      ["tools:", "tools: [", /tools.yaml, line \d+/],
    ] as const) {
      const env = withTools(box, TOOLS.replace(from, to), {
        ASSAY_URL: shop.url(),
        ASSAY_DATABASES: "shop",
      });
      const { status, stderr } = box.run([], { env });
      assert.equal(status, 2, to);
      assert.match(stderr, cause);
    }
  });
}

test("a file as Windows saves it loads the same", async (t) => {
  const windows = `\uFEFF${TOOLS.replaceAll("\n", "\r\n")}`;
  for (const content of [windows, Buffer.from(windows, "utf16le")]) {
    const box = new Sandbox(t);
    assert.deepEqual(
      (await (await box.serve(withTools(box, content))).call("echo", { n: 4 })).rows,
      [[4]],
    );
  }
});

test("core stays within its limits however many there are, and all can be called", async (t) => {
  const box = new Sandbox(t);
  const yaml = JSON.stringify({
    tools: range(50).map((n) => ({
      name: `tool_${n}`,
      description: "A number.",
      sql: `SELECT ${n}`,
    })),
  });
  const server = await box.serve(withTools(box, yaml));
  const listed = await server.result("tools/list");
  assert.ok(listed.tools.length === 20 && jsonBytes(listed) <= 14_000);
  assert.deepEqual((await server.call("call_tool", { name: "tool_49" })).rows, [[49]]);
});

test("doctor finds a tool whose table is missing", (t) => {
  const box = new Sandbox(t);
  const { status, stdout } = box.run(["doctor"], {
    env: withTools(box, TOOLS.replace("FROM t", "FROM tt"), { ASSAY_URL: shops[1].url() }),
  });
  assert.equal(status, 1);
  assert.match(stdout, /FIX +find_rows: There is no table shop.tt/);
});

test("the example runs on the demo data", async (t) => {
  const box = new Sandbox(t);
  const yaml = fs.readFileSync(path.join(REPOSITORY, "examples/custom_tools.yaml"));
  const server = await box.serve(
    withTools(box, yaml, { ASSAY_DATA: path.join(REPOSITORY, "build/demo") }),
  );
  assert.equal((await server.call("busiest_routes", { origin: "SFO" })).rows[0][0], "LAX");
});
