// Static tokens, the first admin, and users' roles.
import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { test } from "node:test";
import { SHOP } from "../support/data.ts";
import { until } from "../support/engine.ts";
import {
  addToken,
  bearer,
  HttpServer,
  makeReport,
  PING,
  posting,
  serveShop,
  TOKEN,
  whoami,
} from "../support/http.ts";
import { Sandbox } from "../support/sandbox.ts";

test("with nothing configured, loopback gets a lasting token and a connect line", async (t) => {
  const box = new Sandbox(t, SHOP);
  const server = await HttpServer.start(box);
  const token = new RegExp(
    `claude mcp add --transport http assay ${server.url}/mcp --header 'Authorization: Bearer (\\w+)'`,
  ).exec(server.stdout)[1];
  const refused = await server.fetch("/mcp", posting(PING, {}));
  assert.deepEqual(
    [refused.status, refused.headers["www-authenticate"]],
    [401, 'Bearer realm="assay"'],
  );
  const { result_id } = await server.as(token).query("SELECT 1");
  const { stdout } = box.run(["call", "get_result", JSON.stringify({ result_id })]);
  assert.deepEqual(JSON.parse(stdout).rows, [[1]]);
  assert.equal(fs.statSync(path.join(box.home, "token")).mode & 0o777, 0o600);
  assert.ok(!server.stderr.includes(token));
  assert.ok((await HttpServer.start(box)).stdout.includes(token));
});

test("the first admin keeps their access and reports when others are let in", async (t) => {
  const box = new Sandbox(t, SHOP);
  const first = await HttpServer.start(box);
  const token = /Bearer (\w+)/.exec(first.stdout)[1];
  const { report_id, url } = await makeReport(first.as(token));
  const colleague = addToken(box, "colleague");
  for (const env of [
    {},
    { ASSAY_LOGIN_PASSWORD: "the shared one" },
    { ASSAY_TOKEN: TOKEN, ASSAY_TOKEN_ROLE: "viewer" },
  ]) {
    const restarted = await HttpServer.start(box, env);
    assert.ok(!(restarted.stdout + restarted.stderr).includes(token));
    assert.deepEqual(
      [(await whoami(restarted, token)).json().role, await restarted.status(url)],
      ["admin", 200],
    );
    await restarted.as(token).call("open_report", { report_id });
    assert.deepEqual((await restarted.as(colleague).call("list_reports")).reports, []);
  }
  assert.equal(
    (await whoami(await HttpServer.start(box, { ASSAY_TOKEN: TOKEN }), token)).status,
    401,
  );
  assert.equal(
    (
      await whoami(
        await HttpServer.start(box, { ASSAY_TOKEN: token, ASSAY_TOKEN_ROLE: "viewer" }),
        token,
      )
    ).json().role,
    "viewer",
  );
  fs.rmSync(path.join(box.home, "token"));
  const without = await HttpServer.start(box);
  assert.deepEqual([(await whoami(without, token)).status, await without.status(url)], [401, 401]);
});

test("HTTP is open only when that is asked for", async (t) => {
  const box = new Sandbox(t, SHOP);
  const refusal = (args: string[], env = {}) => {
    const { status, stderr } = box.run(["--http", "--port=0", ...args], { env });
    assert.equal(status, 2);
    return stderr;
  };
  assert.match(refusal(["--host=0.0.0.0"]), /Nobody could sign in.*assay token add/);
  assert.match(
    refusal(["--host=0.0.0.0"], { ASSAY_TOKEN: " ", ALLOW_INSECURE_REMOTE_TRANSPORT: "1" }),
    /Nobody could sign in/,
  );
  assert.match(refusal(["--no-auth"], { MCP_AUTH_TOKEN: TOKEN }), /turned off, and also set up/);
  assert.match(
    refusal(["--host=0.0.0.0"], { ASSAY_LOGIN_PASSWORD: TOKEN }),
    /https ASSAY_PUBLIC_URL/,
  );
  assert.match(
    refusal(["--profile=clickhouse"], { FASTMCP_SERVER_AUTH: "a.Provider" }),
    /only the JWT verifier/,
  );

  const open = await HttpServer.start(box, {}, ["--http", "--no-auth"]);
  assert.deepEqual((await open.fetch("/auth/whoami")).json(), {
    caller: "anonymous",
    role: "analyst",
    database_role: null,
    label: null,
  });
  assert.match(open.stderr, /Sign-in is off/);
});

test("named tokens are kept hashed, and count from when they are added until they are revoked", async (t) => {
  const server = await serveShop(t);
  const { box } = server;
  const token = addToken(box, "Finance", ["--role", "viewer", "--database-role", "fin"]);
  assert.deepEqual((await whoami(server, token)).json(), {
    caller: "token:finance",
    role: "viewer",
    database_role: "fin",
    label: null,
  });
  assert.match(box.run(["token", "list"]).stdout, /finance +viewer +fin +20.* never/);
  for (const file of ["assay.db", "assay.db-wal"])
    assert.ok(!fs.readFileSync(path.join(box.home, file), "latin1").includes(token.slice(6)));
  assert.match(box.run(["token", "add", "FINANCE"]).stderr, /exists already/);
  assert.equal(box.run(["token", "add", "x", "--role", "boss"]).status, 2);
  assert.equal(box.run(["token", "add", "x", "--database-role", ""]).status, 2);
  assert.match(box.run(["token", "revoke", "finanse"]).stderr, /no token of that name.*finance/);
  assert.ok(!box.run(["token", "revoke", token]).stderr.includes(token));

  assert.equal(box.run(["token", "revoke", "finance"]).status, 0);
  const refused = await whoami(server, token);
  assert.equal(refused.status, 401);
  assert.match(refused.headers["www-authenticate"], /error="invalid_token"/);

  const brief = addToken(box, "brief", ["--days", "0.00002"]);
  assert.equal((await whoami(server, brief)).status, 200);
  await until("it expires", async () => (await whoami(server, brief)).status === 401);
});

test("?token= works on /mcp, and no token is logged", async (t) => {
  const server = await serveShop(t, { ASSAY_LOG_LEVEL: "debug" });
  assert.equal(await server.status(`/mcp?token=${TOKEN}`, posting(PING, {})), 200);
  assert.equal(await server.status(`/mcp?token=${TOKEN}x`, posting(PING, {})), 401);
  assert.equal(await server.status(`/mcp?token=${TOKEN}`, posting(PING, bearer("wrong"))), 401);
  assert.equal(await server.status(`/mcp?token=${TOKEN}&token=${TOKEN}`, posting(PING, {})), 400);
  assert.equal(await server.status(`/sse?token=${TOKEN}`), 401);
  assert.equal(await server.status(`/${TOKEN}`), 404);
  await until("all are logged", () => server.log().filter((line) => line.status).length === 6);
  assert.ok(
    !(server.stderr + server.stdout + (await server.fetch("/metrics")).body).includes(TOKEN),
  );
});

test("a user's role changes at once, and their work stays", async (t) => {
  const server = await serveShop(t);
  const [email, password] = ["lead@example.com", "their own password"];
  assert.equal(server.box.run(["user", "add", email], { input: password }).status, 0);
  const signedIn = await server.fetch("/signin", {
    headers: { "content-type": "application/x-www-form-urlencoded" },
    body: new URLSearchParams({ email, password }).toString(),
  });
  const headers = {
    cookie: signedIn.headers["set-cookie"][0].split(";")[0],
    "content-type": "application/json",
  };
  const call = (app: string, tool: string, args: object) =>
    server.fetch(`/app/${app}/api/tool/${tool}`, { headers, body: JSON.stringify(args) });
  const { result_id } = (
    await call("metric_lab", "explore", {
      sql: "SELECT item, sum(price) FROM orders GROUP BY item",
    })
  ).json();
  const { report_id } = (
    await call("metric_lab", "save_exploration", { title: "Takings", result_id, chart_type: "bar" })
  ).json();
  assert.equal((await call("hub", "search_activity", {})).status, 403);
  assert.equal(server.box.run(["user", "role", email, "admin"]).status, 0);
  assert.equal(
    (await call("hub", "search_activity", { tool: "change_role" })).json().calls.length,
    1,
  );
  assert.equal(await server.status(`/reports/${report_id}`, { headers }), 200);
  for (const [who, role, cause] of [
    [email, "king", /king/],
    ["nobody@example.com", "admin", /no user/],
  ] as const) {
    const { status, stderr } = server.box.run(["user", "role", who, role]);
    assert.notEqual(status, 0);
    assert.match(stderr, cause);
  }
});
