// The audit log: one line a call, written before the reply, with no secrets.
import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { test } from "node:test";
import { INSTANT, namesOf, range, readJsonLines, sha256, SHOP } from "../support/data.ts";
import { ENDLESS, untilEndless } from "../support/engine.ts";
import { Sandbox } from "../support/sandbox.ts";

const REDACTED = "***REDACTED***";

function logFolder(box: Sandbox) {
  return path.join(box.home, "security_audit");
}

function entries(box: Sandbox, folder = logFolder(box)) {
  return fs
    .readdirSync(folder)
    .sort()
    .flatMap((name) => readJsonLines(path.join(folder, name)));
}

function sortedJson(value: unknown) {
  return JSON.stringify(value, (_, each) =>
    each?.constructor === Object
      ? Object.fromEntries(Object.entries(each).sort(([a], [b]) => (a < b ? -1 : 1)))
      : each,
  );
}

test("entries", async (t) => {
  const box = new Sandbox(t, SHOP);
  const server = await box.serve();
  const last = () => entries(box).at(-1);

  await t.test("a query", async () => {
    const sql = "SELECT count() FROM orders, eu.stores";
    const args = { sql, max_rows: 5 };
    const start = Date.now();
    const reply = await server.call("execute_query", args);
    const [{ timestamp, duration_ms, ...entry }, ...others] = entries(box);
    assert.deepEqual(entry, {
      transport: "stdio",
      auth_present: false,
      caller: "local",
      role: "admin",
      tool_name: "execute_query",
      risk_class: "read_only",
      visibility: "public",
      redacted_arg_summary: sortedJson(args),
      arg_hash: sha256(sortedJson(args)),
      result_hash: sha256(sortedJson(reply)),
      success: true,
      suspicious_flags: [],
      sql,
      source: "local",
      tables: ["default.orders", "eu.stores"],
      result_id: reply.result_id,
    });
    assert.deepEqual(others, []);
    assert.match(timestamp, INSTANT);
    assert.ok(start <= Date.parse(timestamp) && Date.parse(timestamp) <= Date.now());
    assert.ok(duration_ms > 0);
    const name = `security_audit_${timestamp.slice(0, 10)}.jsonl`;
    assert.deepEqual(fs.readdirSync(logFolder(box)), [name]);
    assert.equal(fs.statSync(path.join(logFolder(box), name)).mode & 0o777, 0o600);
  });

  await t.test("a refusal", async () => {
    const sql = "DROP TABLE orders";
    const error = await server.failure("execute_query", { sql });
    const entry = last();
    assert.deepEqual(
      [entry.success, entry.error, entry.sql, entry.result_id],
      [false, `NOT_READ_ONLY: ${error.message}`, sql, null],
    );
    assert.equal(entry.result_hash, sha256(sortedJson({ error })));
  });

  await t.test("an unknown tool is flagged", async () => {
    await server.request("tools/call", { name: "drop_everything" });
    const { tool_name, success, risk_class, suspicious_flags } = last();
    assert.deepEqual(
      [tool_name, success, risk_class, suspicious_flags],
      ["drop_everything", false, "read_only", ["unknown_tool"]],
    );
    await server.failure("call_tool", { name: "drop_more" });
    assert.deepEqual([last().tool_name, last().suspicious_flags], ["drop_more", ["unknown_tool"]]);
  });

  await t.test("other ways in name the tool that ran", async () => {
    const route = () => [last().tool_name, last().via, last().transport, last().tables];
    await server.call("call_tool", { name: "get_sample_data", arguments: { table: "orders" } });
    assert.deepEqual(route(), ["get_sample_data", "call_tool", "stdio", ["default.orders"]]);
    await server.result("resources/read", { uri: "assay://tables/eu/stores" });
    assert.deepEqual(route(), ["describe_table", "resources/read", "stdio", ["eu.stores"]]);
    box.run(["call", "list_databases"]);
    assert.deepEqual(route(), ["list_databases", undefined, "cli", []]);
  });

  await t.test("the summary is cut at 200, and the SQL and the hash are not", async () => {
    const sql = `SELECT 1 -- ${"x".repeat(500)}`;
    await server.query(sql);
    const entry = last();
    assert.deepEqual(
      [entry.redacted_arg_summary, entry.arg_hash, entry.sql],
      [sortedJson({ sql }).slice(0, 200), sha256(sortedJson({ sql })), sql],
    );
  });

  await t.test("secrets are redacted, and their lookalikes are not", async () => {
    const secret = "hunter2-7f3a";
    for (const name of [
      "password",
      "db_passwd",
      "api_key",
      "apiKey",
      "token",
      "access_token",
      "Authorization",
      "private_key",
      "client_secret",
    ]) {
      const params = { [name]: secret, token_symbol: "GNO", page_token: "p2" };
      const expected = sortedJson({ params: { ...params, [name]: REDACTED }, sql: "SELECT 1" });
      await server.attempt("execute_query", { sql: "SELECT 1", params });
      assert.deepEqual(
        [last().redacted_arg_summary, last().arg_hash],
        [expected, sha256(expected)],
      );
      await server.attempt("execute_query", { sql: "SELECT 1", params: JSON.stringify(params) });
      await server.attempt("call_tool", { name: "get_help", arguments: { list: [params] } });
    }
    await server.failure("execute_query", { sql: `CREATE USER u IDENTIFIED BY '${secret}'` });
    await server.query(`SELECT length('postgres://reader:${secret}@warehouse.invalid/shop') AS n`);
    await server.failure("execute_query", {
      sql: "SELECT {password:UInt8}",
      params: { password: secret },
    });
    assert.deepEqual(
      entries(box).filter((entry) => JSON.stringify(entry).includes(secret)),
      [],
    );
  });

  await t.test("the line is there when the reply arrives", async () => {
    for (const n of range(30)) {
      const { result_id } = await server.query(`SELECT ${n}`);
      assert.equal(last().result_id, result_id);
    }
  });

  await t.test("a cancelled call is logged, though never answered", async () => {
    const requestId = server.startQuery(ENDLESS);
    await untilEndless(server, 1);
    server.notify("notifications/cancelled", { requestId });
    await server.endInput();
    assert.deepEqual(
      [last().sql, last().success, last().error.split(":")[0]],
      [ENDLESS, false, "CANCELLED"],
    );
  });
});

test("two servers append whole lines to one log, named by the UTC day", async (t) => {
  const box = new Sandbox(t);
  const folder = path.join(box.root, "audit");
  // At any moment, the day in one of these zones is not UTC's.
  const servers = await Promise.all(
    ["Pacific/Kiritimati", "Etc/GMT+12"].map((TZ) => box.serve({ TZ, ASSAY_AUDIT_DIR: folder })),
  );
  const replies = await Promise.all(
    servers.flatMap((server) =>
      range(40).map((n) => server.query(`SELECT ${n} -- ${"x".repeat(9000)}`)),
    ),
  );
  const logged = entries(box, folder);
  const ids = (items: any[]) => items.map(({ result_id }) => result_id).sort();
  assert.deepEqual(ids(logged), ids(replies));
  const days = new Set(
    logged.map(({ timestamp }) => `security_audit_${timestamp.slice(0, 10)}.jsonl`),
  );
  assert.deepEqual(new Set(fs.readdirSync(folder)), days);
});

test("a call that cannot be logged gives no result, until the log is mended", async (t) => {
  const box = new Sandbox(t, SHOP);
  const server = await box.serve();
  const sql = "SELECT item FROM orders WHERE id = 2";
  assert.deepEqual(await server.rows(sql), [["cake"]]);
  // Permissions would not stop root.
  fs.rmSync(logFolder(box), { recursive: true });
  fs.writeFileSync(logFolder(box), "");

  const error = await server.failure("execute_query", { sql });
  assert.equal(error.code, "UNAVAILABLE");
  assert.match(error.message, /could not be audited/);
  assert.equal(
    (await server.request("resources/read", { uri: "assay://tables/eu/stores" })).error.code,
    -32603,
  );
  const doctor = box.run(["doctor"]);
  assert.equal(doctor.status, 1);
  assert.match(doctor.stdout, /FIX .*security_audit/);

  fs.rmSync(logFolder(box));
  assert.deepEqual(await server.rows(sql), [["cake"]]);
  assert.deepEqual(
    entries(box).map((entry) => entry.sql),
    [sql],
  );
});

test("the log does not become a table when it lies inside the served folder", async (t) => {
  const box = new Sandbox(t, SHOP);
  const server = await box.serve({ ASSAY_HOME: path.join(box.data, "state") });
  await server.query("SELECT * FROM orders");
  assert.deepEqual(namesOf((await server.call("list_databases")).databases), ["default", "eu"]);
});

test("a secret parameter does not come back through the engine's error", async (t) => {
  const box = new Sandbox(t);
  const server = await box.serve();
  const error = await server.failure("execute_query", {
    sql: "SELECT 1 = {api_key:String}",
    params: { api_key: "hunter2" },
  });
  assert.match(error.message, /Cannot convert.*REDACTED/);
  assert.doesNotMatch(JSON.stringify([error, entries(box)]), /hunter2/);
});
