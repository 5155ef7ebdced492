// What the hook is asked, on which roads, and what its answers do. These tests read files.
import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { generateKeyPairSync, sign } from "node:crypto";
import type { ServerResponse } from "node:http";
import { test } from "node:test";
import { namesOf, SHOP } from "../support/data.ts";
import { ENDLESS, until } from "../support/engine.ts";
import { addToken, bearer, serveShop, TOKEN } from "../support/http.ts";
import { type Environment, PROGRAM, Sandbox } from "../support/sandbox.ts";
import { serveHttp } from "../support/web.ts";
import { auditOf, startHook } from "./support.ts";

const ALLOW = { allow: true };
const DENY = { allow: false, message: "Not on Mondays." };

/** Unlike Sandbox.run(), it leaves this process free to answer as the hook. */
function run(box: Sandbox, args: string[], env: Environment) {
  return new Promise<string>((resolve) =>
    execFile(PROGRAM, args, box.options(env), (_error, out, errors) => resolve(out + errors)),
  );
}

test("the hook is told who asks for what, on one connection", async (t) => {
  const hook = await startHook(t, () => ALLOW);
  const server = await serveShop(t, {
    ...hook.env,
    ASSAY_HOOK_TOKEN: "hook-secret",
    ASSAY_HOOK_HEADERS: "X-Tenant,X-Absent",
  });
  const token = addToken(server.box, "ana", ["--role", "analyst"]);
  const caller = server.as(token, { "x-tenant": "acme", "x-other": "no" });
  await caller.call("call_tool", { name: "list_tables", arguments: { database: "default" } });
  assert.equal(hook.questions.length, 1);
  const { request_id, ...question } = hook.questions[0];
  assert.deepEqual(question, {
    method: "tools/call",
    caller: { id: "token:ana", role: "analyst", authenticated: true, database_role: null },
    claims: {},
    headers: { "x-tenant": "acme" },
    tool: "list_tables",
    arguments: { database: "default" },
    via: "call_tool",
    transport: "http",
    address: "127.0.0.1",
  });
  assert.equal(auditOf(server.box).at(-1).request_id, request_id);

  assert.deepEqual((await server.as().call("system_status")).hook, {
    url: hook.env.ASSAY_HOOK_URL,
    headers: ["x-tenant", "x-absent"],
    timeout_seconds: 5,
  });
  assert.deepEqual([[...hook.authorizations], hook.sockets.size], [["Bearer hook-secret"], 1]);
});

test("the hook is told a JWT's claims, and no header by default", async (t) => {
  const { publicKey, privateKey } = generateKeyPairSync("rsa", { modulusLength: 2048 });
  const keys = [{ kid: "k", ...publicKey.export({ format: "jwk" }) }];
  const provider = await serveHttp(t, (_, response) => response.end(JSON.stringify({ keys })));
  const hook = await startHook(t, () => ALLOW);
  const server = await serveShop(t, {
    ...hook.env,
    ASSAY_JWT_JWKS_URL: `http://${provider}/keys`,
    ASSAY_JWT_ISSUER: "https://id.example/",
    ASSAY_JWT_AUDIENCE: "assay",
  });
  const exp = Math.floor(Date.now() / 1000) + 600;
  const claims = { iss: "https://id.example/", aud: "assay", sub: "u", exp, tenant: "acme" };
  const signed = [{ alg: "RS256", kid: "k" }, claims]
    .map((part) => Buffer.from(JSON.stringify(part)).toString("base64url"))
    .join(".");
  const signature = sign("sha256", Buffer.from(signed), privateKey).toString("base64url");
  await server.as(`${signed}.${signature}`).call("list_sources");
  assert.deepEqual([hook.questions[0].claims, hook.questions[0].headers], [claims, {}]);
});

test("a denial holds on every road", async (t) => {
  const hook = await startHook(t, () => ALLOW);
  const server = await serveShop(t, hook.env);
  const caller = server.as();
  const { result_id } = await caller.query("SELECT 1");
  const { query_id } = await caller.background("start_query", { sql: "SELECT 1" });
  const exported = new URL((await caller.call("export_query", { sql: "SELECT 1" })).url).pathname;
  assert.equal(await server.status(exported, { headers: bearer(TOKEN) }), 200);
  hook.decide = () => DENY;

  const { code, message } = await caller.failure("execute_query", { sql: "SELECT 1" });
  assert.deepEqual([code, message], ["NOT_ALLOWED", DENY.message]);
  for (const [method, params] of [
    ["tools/list", {}],
    ["tools/call", { name: "call_tool", arguments: { name: "list_tables" } }],
    ["resources/read", { uri: `assay://results/${result_id}` }],
    ["tasks/get", { taskId: query_id }],
    ["tasks/list", {}],
  ] as const) {
    assert.match(JSON.stringify(await caller.request(method, params)), /Mondays/, method);
  }
  const { completion } = await caller.result("completion/complete", {
    ref: { type: "ref/resource", uri: "assay://tables/{database}/{table}" },
    argument: { name: "table", value: "" },
  });
  assert.deepEqual([completion.values, hook.questions.at(-1).method], [[], "completion/complete"]);
  assert.equal(await server.status(exported, { headers: bearer(TOKEN) }), 403);
  const page = await server.fetch("/app/hub/api/tool/get_viewer", {
    body: "{}",
    headers: { ...bearer(TOKEN), "content-type": "application/json" },
  });
  assert.deepEqual([page.status, hook.questions.at(-1).tool], [403, "get_viewer"]);
  assert.match(await run(server.box, ["call", "list_tables"], hook.env), /Mondays/);

  for (const [ASSAY_PROFILE, name] of [
    ["assay", "list_tables"],
    ["praxis", "list_tables"],
    ["cerebro", "list_tables"],
    ["rvbbit", "run_sql"],
    ["clickhouse", "run_chdb_select_query"],
  ]) {
    const other = await server.box.serve({
      ...hook.env,
      ASSAY_PROFILE,
      ASSAY_MODELS: server.box.work,
      CLICKHOUSE_ENABLED: "false",
      CHDB_ENABLED: "true",
    });
    assert.match(JSON.stringify(await other.request("tools/call", { name })), /Mondays/, name);
  }
});

test("scheduled work asks the hook", async (t) => {
  const hook = await startHook(t, ({ caller }) => (caller.id === "scheduler" ? DENY : ALLOW));
  const box = new Sandbox(t, SHOP);
  const server = await box.serve({ ...hook.env, ASSAY_SCHEDULE_SECONDS: "0.05" });
  await server.call("edit_metric", { name: "m", sql: "SELECT 1 AS value", observe_minutes: 60 });
  await until("the observation is refused", () => server.stderr.includes("Mondays"));
  assert.deepEqual((await server.call("metric_history", { name: "m" })).observations, []);
});

test("changed arguments pass the same checks, and a timeout holds", async (t) => {
  const hook = await startHook(t, () => ({ allow: true, arguments: { sql: "SELECT 7" } }));
  const server = await serveShop(t, hook.env);
  const caller = server.as();
  assert.deepEqual(await caller.rows("SELECT 1"), [[7]]);
  const { sql, hook: keys } = auditOf(server.box).at(-1);
  assert.deepEqual([sql, keys], ["SELECT 7", ["arguments"]]);

  const viewer = server.as(addToken(server.box, "vi", ["--role", "viewer"]));
  assert.equal((await viewer.failure("execute_query", { sql: "SELECT 1" })).code, "NOT_ALLOWED");
  for (const [reply, code] of [
    [{ arguments: { sql: "DROP TABLE orders" } }, "NOT_READ_ONLY"],
    [{ arguments: { sql: "SELECT 1", colour: "red" } }, "INVALID_ARGUMENT"],
    [{ arguments: { sql: ENDLESS }, timeout: 0.2 }, "TIMEOUT"],
  ] as const) {
    hook.decide = () => ({ allow: true, ...reply });
    const error = await caller.failure("execute_query", { sql: "SELECT 1" });
    assert.equal(error.code, code);
    if (code === "TIMEOUT") assert.match(error.message, /0\.2 s/);
  }
});

test("a hidden tool is not listed, found, explained or run", async (t) => {
  const hook = await startHook(t, () => ALLOW);
  const server = await new Sandbox(t, SHOP).serve(hook.env);
  const traces = async () => [
    namesOf((await server.result("tools/list")).tools).includes("describe_table"),
    namesOf((await server.call("search_tools", { query: "describe_table" })).matches).includes(
      "describe_table",
    ),
    (await server.call("get_tool_help", { names: ["describe_table"] })).tools.length > 0,
    /describe_table/.test((await server.failure("call_tool", { name: "describe_tabel" })).hint),
    !(await server.attempt("describe_table", { table: "orders" })).error,
    !(await server.request("resources/read", { uri: "assay://tables/default/orders" })).error,
  ];
  assert.deepEqual(await traces(), Array(6).fill(true));
  hook.decide = () => ({ allow: true, hide_tools: ["describe_table"] });
  assert.deepEqual(await traces(), Array(6).fill(false));

  hook.decide = () => ({ allow: true, hide_tools: ["call_tool", "get_result"] });
  assert.equal((await server.failure("call_tool", { name: "list_tables" })).code, "NOT_FOUND");
});

test("anything but a well-formed answer refuses the call", async (t) => {
  let answer = (response: ServerResponse): unknown => response.end(JSON.stringify(ALLOW));
  const host = await serveHttp(t, (request, response) =>
    request.url === "/" ? answer(response) : response.end(JSON.stringify(ALLOW)),
  );
  const box = new Sandbox(t, SHOP);
  const env = { ASSAY_HOOK_URL: `http://${host}` };
  assert.match(await run(box, ["doctor"], env), /The hook at \S+ answers/);
  const server = await box.serve(env);
  const saying = (body: string) => (response: ServerResponse) => response.end(body);
  const allowing = (more: object) => saying(JSON.stringify({ ...ALLOW, ...more }));
  const cases: [typeof answer, RegExp][] = [
    [(response) => response.writeHead(500).end(JSON.stringify(ALLOW)), /status 500/],
    [(response) => response.writeHead(307, { location: "/yes" }).end(), /status 307/],
    [(response) => response.destroy(), /could not be reached/],
    [saying(""), /in JSON/],
    [saying('{"allow": true, "credentials": {"password": "hush-41'), /in JSON/],
    [saying("true"), /true or false/],
    [saying('{"allow": "true"}'), /true or false/],
    [allowing({ message: "x".repeat(2 << 20) }), /too large/],
    [allowing({ sorce: "local" }), /unknown key sorce/],
    [allowing({ source: null }), /a source that is not/],
    [allowing({ source: "" }), /a source that is not/],
    [allowing({ source: "elsewhere" }), /source that this server lacks/],
    [allowing({ credentials: { password: "hush-41" } }), /user and password/],
    [allowing({ credentials: { user: "u", password: "hush-41" } }), /for files/],
    [allowing({ database_role: "hook:0123" }), /database role/],
    [allowing({ arguments: [] }), /arguments/],
    [allowing({ hide_tools: "find" }), /hide_tools/],
    [allowing({ timeout: 0 }), /timeout/],
    ...["readonly", "ReadOnly", "default_transaction_read_only", "role", "query", "a&b"].map(
      (name): (typeof cases)[0] => [allowing({ settings: { [name]: 0 } }), /may not set/],
    ),
  ];
  for (const [given, cause] of cases) {
    answer = given;
    const error = await server.failure("list_sources");
    assert.equal(error.code, "UNAVAILABLE");
    assert.match(error.message, cause);
  }
  assert.doesNotMatch(JSON.stringify([server.received, server.stderr, auditOf(box)]), /hush-41/);
  assert.match(await run(box, ["doctor"], env), /may not set.*Every call is refused/s);
  answer = allowing({});
  await server.call("list_sources");

  answer = () => undefined;
  const hasty = await box.serve({ ...env, ASSAY_HOOK_TIMEOUT: "0.05" });
  assert.match((await hasty.failure("list_sources")).message, /did not answer within 0.05 s/);
  assert.match(await run(box, ["doctor"], { ASSAY_HOOK_TOKEN: "t" }), /need ASSAY_HOOK_URL/);
});
