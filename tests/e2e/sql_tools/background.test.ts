// Background queries, as tools and as MCP tasks.
import assert from "node:assert/strict";
import { test } from "node:test";
import { Client } from "@modelcontextprotocol/client";
import { TasksClientExtension } from "@modelcontextprotocol/client/ext/tasks";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { Client as ClientV1 } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport as TransportV1 } from "@modelcontextprotocol/sdk/client/stdio.js";
import { jsonBytes, range } from "../support/data.ts";
import { ENDLESS, SLOW, until, untilEndless } from "../support/engine.ts";
import { PROGRAM, Sandbox, serve } from "../support/sandbox.ts";
import { payloadOf, type Server, STATELESS } from "../support/server.ts";
import { bothShops } from "../support/warehouses.ts";

const INFO = { name: "assay-e2e", version: "1" };

async function start(server: Server, sql: string, args: object = {}) {
  return (await server.call("start_query", { sql, ...args })).query_id;
}

function end(server: Server, query_id: string) {
  return server.background("get_query_results", { query_id, wait_seconds: 50 });
}

for (const shop of await bothShops()) {
  const env = { ASSAY_URL: shop.url("reader") };

  test(`${shop.engine}: a result comes in pages, and survives kill -9`, async (t) => {
    const box = new Sandbox(t);
    const small = { ...env, ASSAY_MAX_RESPONSE_BYTES: "3000" };
    const first = await box.serve(small);
    const query_id = await start(first, "SELECT id, name FROM t ORDER BY id", { max_rows: 5000 });
    assert.equal((await end(first, query_id)).status, "completed");
    await first.kill("SIGKILL");

    const second = await box.serve(small);
    const rows: unknown[] = [];
    for (let page_token; page_token !== null;) {
      const page = await second.background("get_query_results", { query_id, page_token });
      assert.ok(jsonBytes(page) <= 3000);
      rows.push(...page.result.rows);
      page_token = page.next_page_token;
    }
    assert.deepEqual(
      rows,
      range(1000).map((index) => [index + 1, `n${index + 1}`]),
    );
  });

  test(`${shop.engine}: any process can cancel one, and it leaves the database within a second`, async (t) => {
    const box = new Sandbox(t);
    const [owner, other] = [await box.serve(env), await box.serve(env)];
    for (const canceller of [owner, other]) {
      const query_id = await start(owner, shop.endless);
      await until("it runs", async () => (await shop.countEndless()) === 1);
      assert.equal((await other.background("get_query_results", { query_id })).status, "running");
      assert.equal((await canceller.call("cancel_query", { query_id })).status, "cancelled");
      await until("it is gone", async () => (await shop.countEndless()) === 0, 1000);
      assert.equal((await end(owner, query_id)).error_code, "CANCELLED");
    }
  });
}

test("it has a time limit of its own", async (t) => {
  const server = await serve(t, {}, { ASSAY_QUERY_TIMEOUT: "1.2", ASSAY_BACKGROUND_TIMEOUT: "4" });
  await until(
    "the engine has started",
    async () => !(await server.attempt("execute_query", { sql: "SELECT 1" })).error,
  );
  assert.equal((await server.failure("execute_query", { sql: SLOW })).code, "TIMEOUT");
  assert.deepEqual((await end(server, await start(server, SLOW))).result.rows, [[0]]);
  const late = await end(server, await start(server, ENDLESS));
  assert.deepEqual([late.status, late.error_code, late.result], ["failed", "TIMEOUT", null]);
});

test("a refusal comes at once, a failure later, and an ended one cannot be cancelled", async (t) => {
  const server = await serve(t);
  assert.equal(
    (await server.failure("start_query", { sql: "DROP TABLE t" })).code,
    "NOT_READ_ONLY",
  );
  assert.equal((await server.failure("get_query_results", { query_id: "q_0" })).code, "NOT_FOUND");
  const query_id = await start(server, "SELECT throwIf(1, 'boom')");
  assert.match((await end(server, query_id)).error, /boom/);
  assert.equal((await server.call("cancel_query", { query_id })).status, "failed");
});

for (const ending of ["SIGKILL", "SIGTERM", "end of input"] as const) {
  test(`running and waiting ones that are cut off by ${ending} say so`, async (t) => {
    const box = new Sandbox(t);
    const first = await box.serve({ ASSAY_BACKGROUND_QUERIES: "1" });
    const ids = [await start(first, ENDLESS), await start(first, "SELECT 1")];
    await untilEndless(first, 1);
    assert.equal(
      (await first.background("get_query_results", { query_id: ids[1] })).status,
      "pending",
    );
    await (ending === "end of input" ? first.endInput() : first.kill(ending));
    const second = await box.serve();
    for (const id of ids) {
      const { status, error, error_code } = await end(second, id);
      assert.deepEqual([status, error_code], ["failed", "INTERRUPTED"]);
      assert.match(error, /interrupted/);
    }
  });
}

test("on the command line, it has ended by the time the command has", (t) => {
  const box = new Sandbox(t);
  const { query_id } = JSON.parse(
    box.run(["call", "start_query", JSON.stringify({ sql: SLOW })]).stdout,
  );
  assert.deepEqual(
    JSON.parse(box.run(["call", "get_query_results", JSON.stringify({ query_id })]).stdout).result
      .rows,
    [[0]],
  );
});

test("the 2.x client runs it through the tasks extension", async (t) => {
  const box = new Sandbox(t);
  const tasks = new TasksClientExtension();
  const client = new Client(INFO, {
    versionNegotiation: { mode: { pin: STATELESS } },
    extensions: [tasks],
  });
  box.onClose(() => client.close());
  await client.connect(
    new StdioClientTransport({ command: PROGRAM, stderr: "ignore", ...box.options() } as any),
  );
  const begin = async (sql: string) =>
    ((await tasks.callTool({ name: "start_query", arguments: { sql } })) as any).task.taskId;
  const finish = (id: string) => tasks.waitFor(id, { pollIntervalMs: 20 }) as Promise<any>;

  assert.deepEqual(payloadOf((await finish(await begin("SELECT 6 * 7"))).result).result.rows, [
    [42],
  ]);
  const failed = await finish(await begin("SELECT throwIf(1, 'boom')"));
  assert.deepEqual(
    [failed.status, payloadOf(failed.result).error.code],
    ["completed", "QUERY_FAILED"],
  );
  const endless = await begin(ENDLESS);
  assert.equal((await tasks.get(endless)).status, "working");
  await tasks.cancel(endless);
  assert.equal((await finish(endless)).status, "cancelled");
  await assert.rejects(tasks.get("q_0"), { code: -32602 });
  assert.equal(
    (await tasks.callTool({ name: "execute_query", arguments: { sql: "SELECT 1" } })).kind,
    "result",
  );
});

test("a client that does not declare the extension gets no task", async (t) => {
  const server = new Sandbox(t).spawn();
  await server.open(STATELESS);
  const taskId = await start(server, "SELECT 1");
  assert.equal((await server.request("tasks/get", { taskId })).error.code, -32021);
});

test("the 1.x client runs it as a task of 2025-11-25", async (t) => {
  const box = new Sandbox(t);
  const client = new ClientV1(INFO);
  box.onClose(() => client.close());
  await client.connect(
    new TransportV1({ command: PROGRAM, stderr: "ignore", ...box.options() } as any),
  );
  const { tasks } = client.experimental;
  const stream = (sql: string) =>
    tasks.callToolStream({ name: "start_query", arguments: { sql } }, undefined, { task: {} });
  const last = async (sql: string) => {
    let message: any;
    for await (message of stream(sql));
    return message;
  };
  assert.deepEqual(payloadOf((await last("SELECT 6 * 7")).result).result.rows, [[42]]);
  assert.equal((await last("DROP TABLE t")).type, "error");
  const { taskId } = ((await stream(ENDLESS).next()).value as any).task;
  assert.equal((await tasks.cancelTask(taskId)).status, "cancelled");
  await assert.rejects(tasks.cancelTask(taskId), { code: -32602 });
  assert.deepEqual(
    (await tasks.listTasks()).tasks.map((task) => task.status),
    ["cancelled", "failed", "completed"],
  );
});
