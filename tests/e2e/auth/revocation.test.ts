// What ends with a caller's access, what a name that is used again gets, and what the audit log keeps of both.
import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { test } from "node:test";
import { SHOP } from "../support/data.ts";
import { until } from "../support/engine.ts";
import { addToken, bearer, HttpServer, makeReport, serveShop, TOKEN } from "../support/http.ts";
import { type Environment, Sandbox } from "../support/sandbox.ts";
import type { Conversation } from "../support/server.ts";
import { inSqlite } from "../support/sqlite.ts";
import { postgresShop } from "../support/warehouses.ts";

const EMAIL = "lead@shop.example";
const PASSWORD = "their own password";

function run(box: Sandbox, args: string[], options = {}) {
  const { status, stdout, stderr } = box.run(args, options);
  assert.equal(status, 0, stderr);
  return stdout.trim();
}

function submit(server: HttpServer, fields: Record<string, string>) {
  return server.fetch("/signin", {
    headers: { "content-type": "application/x-www-form-urlencoded" },
    body: new URLSearchParams(fields).toString(),
  });
}

async function cookieOf(server: HttpServer, fields: Record<string, string>) {
  return { cookie: (await submit(server, fields)).headers["set-cookie"][0].split(";")[0] };
}

function callFromPage(
  server: HttpServer,
  headers: object,
  app: string,
  tool: string,
  args: object = {},
) {
  return server.fetch(`/app/${app}/api/tool/${tool}`, {
    headers: { "content-type": "application/json", ...headers },
    body: JSON.stringify(args),
  });
}

async function makeLinks(caller: Conversation) {
  return [
    (await makeReport(caller)).url,
    (await caller.call("export_query", { sql: "SELECT 1" })).url,
  ];
}

const statuses = (server: HttpServer, links: string[]) =>
  Promise.all(links.map((link) => server.status(link)));

/** A link that someone makes in a browser. */
async function linkFromPage(server: HttpServer, session: object) {
  const { result_id } = (
    await callFromPage(server, session, "metric_lab", "explore", {
      sql: "SELECT item, sum(price) AS price FROM orders GROUP BY item",
    })
  ).json();
  const saved = await callFromPage(server, session, "metric_lab", "save_exploration", {
    title: "Takings",
    result_id,
    chart_type: "bar",
    x_field: "item",
    y_field: "price",
  });
  assert.equal(saved.status, 200, saved.body);
  return saved.json().url;
}

for (const place of ["ASSAY_HOME", "a shared store"]) {
  test(`in ${place}, a revoked token's links and sessions end, and its name starts empty`, async (t) => {
    const env: Environment =
      place === "ASSAY_HOME" ? {} : { ASSAY_STATE_URL: (await postgresShop()).url() };
    const server = await serveShop(t, env);
    const { box } = server;
    const token = addToken(box, "desk", [], env);
    const first = server.as(token);
    const [links, others] = [await makeLinks(first), await makeLinks(server.as())];
    const session = await cookieOf(server, { token });
    const { result_id } = await first.query("SELECT 1");
    await first.call("save_query", { name: "mine", sql: "SELECT 1" });
    await first.call("create_scratch_table", { name: "mine", sql: "SELECT 1 AS n" });
    await first.call("publish_dashboard", { name: "Mine", html: "<p>Mine" });
    for (const principal of ["desk", "token:desk"])
      await server.as().call("brain_grant", { role: principal, principal });
    await server.as().call("brain_ingest", {
      source: "notes",
      title: "Pay",
      body: "A closed passage.",
      roles: ["desk", "token:desk"],
    });
    const hits = async (caller: Conversation) =>
      (await caller.call("ask_brain", { query: "passage" })).hits.length;
    assert.deepEqual(
      [
        await statuses(server, links),
        await server.status("/", { headers: session }),
        await hits(first),
      ],
      [[200, 200], 200, 1],
    );

    run(box, ["token", "revoke", "desk"], { env });
    assert.deepEqual(
      [await statuses(server, links), await server.status("/", { headers: session })],
      [[401, 401], 303],
    );
    assert.match((await server.fetch(links[0])).body, /link has been revoked/);

    const again = addToken(box, "Desk", ["--database-role=north"], env);
    const second = server.as(again);
    assert.deepEqual(await statuses(server, [...links, ...others]), [401, 401, 200, 200]);
    assert.equal(
      (await server.fetch("/auth/whoami", { headers: bearer(again) })).json().caller,
      "token:desk",
    );
    assert.equal((await second.failure("get_result", { result_id })).code, "NOT_FOUND");
    assert.deepEqual(
      [
        (await second.call("list_reports")).reports,
        (await second.call("list_saved_queries")).queries,
        await hits(second),
      ],
      [[], [], 0],
    );
    for (const link of links)
      assert.equal(await server.status(new URL(link).pathname, { headers: bearer(again) }), 404);
    assert.deepEqual(await statuses(server, await makeLinks(second)), [200, 200]);
    await server.as().call("brain_grant", { role: "desk", principal: "token:desk" });
    assert.equal(await hits(second), 1);

    run(box, ["token", "revoke", "desk"], { env });
    const third = server.as(addToken(box, "desk", [], env));
    assert.deepEqual((await third.call("list_reports")).reports, []);
    for (const [tool, args] of [
      ["drop_scratch_table", { name: "mine" }],
      ["delete_dashboard", { slug: "mine" }],
    ] as const)
      assert.equal((await third.failure(tool, args)).code, "NOT_ALLOWED", tool);
  });
}

test("a name that an earlier version revoked starts empty too", async (t) => {
  const server = await serveShop(t);
  const { result_id } = await server.as(addToken(server.box, "desk")).query("SELECT 1");
  for (const table of ["accounts", "account_names"])
    inSqlite(path.join(server.box.home, "assay.db"), `DELETE FROM ${table}`);
  assert.equal(
    (await server.as(addToken(server.box, "desk")).failure("get_result", { result_id })).code,
    "NOT_FOUND",
  );
});

test("an import goes to whoever has the name now, or gets it next", async (t) => {
  const server = await serveShop(t);
  const { box } = server;
  box.write(
    {
      "saved_queries.json": JSON.stringify({
        queries: { kept: { sql: "SELECT 1", database: "default" } },
      }),
    },
    box.work,
  );
  for (let round = 0; round < 2; round++) {
    run(box, ["import", "saved_queries.json", "--for", "token:desk"]);
    assert.deepEqual(
      (await server.as(addToken(box, "desk")).call("run_saved_query", { name: "kept" })).rows,
      [[1]],
    );
    run(box, ["token", "revoke", "desk"]);
  }
});

test("a rotated token keeps its role and work, and its old secret's links end", async (t) => {
  const server = await serveShop(t);
  const { box } = server;
  const old = addToken(box, "desk", ["--role=admin", "--database-role=north"]);
  const { url, report_id } = await makeReport(server.as(old));
  const token = run(box, ["token", "rotate", "Desk"]);
  assert.deepEqual(
    [await server.status("/auth/whoami", { headers: bearer(old) }), await server.status(url)],
    [401, 401],
  );
  assert.deepEqual((await server.fetch("/auth/whoami", { headers: bearer(token) })).json(), {
    caller: "token:desk",
    role: "admin",
    database_role: "north",
    label: null,
  });
  const fresh = (await server.as(token).call("open_report", { report_id })).url;
  assert.deepEqual(await statuses(server, [fresh, fresh.replace(/-\w+$/, "")]), [200, 401]);
  assert.match(box.run(["token", "rotate", "dusk"]).stderr, /no token of that name.*desk/);

  inSqlite(path.join(box.home, "assay.db"), "UPDATE accounts SET expires_at = 1");
  assert.equal(await server.status(fresh), 401);
  assert.match(box.run(["token", "rotate", "desk"]).stderr, /has expired.*--days/);
  await server
    .as(run(box, ["token", "rotate", "desk", "--days=30"]))
    .call("open_report", { report_id });
});

test("a user's links end with their password or their removal, and a guest's with the shared password", async (t) => {
  const server = await serveShop(t, { ASSAY_LOGIN_PASSWORD: "the shared one" });
  const { box } = server;
  const enter = () => cookieOf(server, { email: EMAIL, password: PASSWORD });
  const reports = async () =>
    (await callFromPage(server, await enter(), "hub", "list_report_archive")).json().total;
  run(box, ["user", "add", EMAIL], { input: PASSWORD });
  for (const action of ["password", "remove"]) {
    const link = await linkFromPage(server, await enter());
    assert.equal(await server.status(link), 200);
    run(box, ["user", action, EMAIL], { input: PASSWORD });
    assert.equal(await server.status(link), 401, action);
    if (action === "password") assert.equal(await reports(), 1);
  }
  run(box, ["user", "add", EMAIL], { input: PASSWORD });
  assert.equal(await reports(), 0);

  const links = [
    await linkFromPage(
      server,
      await cookieOf(server, { email: "guest@shop.example", password: "the shared one" }),
    ),
    ...(await makeLinks(server.as())),
  ];
  assert.deepEqual(await statuses(server, links), [200, 200, 200]);
  const changed = await HttpServer.start(box, {
    ASSAY_TOKEN: `${TOKEN}-2`,
    ASSAY_LOGIN_PASSWORD: "another",
  });
  assert.deepEqual(await statuses(changed, links), [401, 401, 401]);
});

test("Stop sharing ends a report's links, and sharing it again does not bring them back", async (t) => {
  const server = await serveShop(t);
  const token = addToken(server.box, "desk");
  const [report, other] = [await makeReport(server.as(token)), await makeReport(server.as(token))];
  for (const [shared, status] of [
    [true, 200],
    [false, 401],
    [true, 401],
  ]) {
    await callFromPage(server, bearer(token), "report_studio", "share_report_archive_entry", {
      report_ref: report.report_id,
      shared,
    });
    assert.deepEqual(await statuses(server, [report.url, other.url]), [status, 200]);
  }
  assert.equal(
    await server.status(
      (await server.as(token).call("open_report", { report_id: report.report_id })).url,
    ),
    200,
  );
});

test("after a database REVOKE, a dashboard's capture and thumbnail close", async (t) => {
  const database = await postgresShop();
  const server = await serveShop(t, { ASSAY_URL: database.url("reader") });
  const caller = server.as();
  await caller.call("publish_dashboard", {
    name: "Count",
    html: '<script>rvbbitQuery("SELECT count(*) FROM t")</script>',
  });
  const { url } = await caller.call("capture_live_app", { slug: "count", return_image: false });
  const hasThumbnail = async (replica = server as HttpServer) =>
    /image\/jpeg/.test(
      (
        await callFromPage(replica, bearer(TOKEN), "hub", "get_dashboard_thumbnail", {
          slug: "count",
          may_capture: false,
        })
      ).body,
    );
  assert.deepEqual([await server.status(url), await hasThumbnail()], [200, true]);
  await database.sql("REVOKE SELECT ON shop.t FROM reader");
  // A new process remembers no grant.
  const later = await HttpServer.start(server.box, {
    ASSAY_TOKEN: TOKEN,
    ASSAY_URL: database.url("reader"),
  });
  assert.deepEqual([await later.status(url), await hasThumbnail(later)], [403, false]);
});

test("the audit log has downloads, sign-ins and changes of accounts, and no secret", async (t) => {
  const server = await serveShop(t);
  const { box } = server;
  const token = addToken(box, "desk", ["--role=admin"]);
  const links = await makeLinks(server.as(token));
  for (const link of links) await server.fetch(link);
  const rotated = run(box, ["token", "rotate", "desk"]);
  await server.fetch(links[0]);
  run(box, ["token", "revoke", "desk"]);
  await server.fetch("/auth/whoami", { headers: bearer(rotated) });
  await submit(server, { token });
  run(box, ["user", "add", EMAIL], { input: PASSWORD });
  for (const [email, password] of [
    [EMAIL, "a wrong guess"],
    [PASSWORD, EMAIL],
    [EMAIL, PASSWORD],
  ])
    await submit(server, { email, password });
  for (const action of ["password", "remove"])
    run(box, ["user", action, EMAIL], { input: PASSWORD });

  const events = async () =>
    (await server.as().pages("search_activity", { limit: 1000 }))
      .flatMap((page) => page.calls)
      .filter((line) => line.event)
      .reverse();
  const [report, exported] = links.map((link) => new URL(link).pathname);
  const user = `user:${EMAIL}`;
  const logged = await events();
  assert.deepEqual(
    logged.map((line) =>
      [line.event, line.success, line.caller, line.account, line.path].filter(
        (each) => each !== undefined,
      ),
    ),
    [
      ["create_token", true, "local", "token:desk"],
      ["download", true, "link", "token:desk", report],
      ["download", true, "link", "token:desk", exported],
      ["rotate_token", true, "local", "token:desk"],
      ["download", false, "unknown", report],
      ["revoke_token", true, "local", "token:desk"],
      ["sign_in", false, "unknown"],
      ["sign_in", false, "unknown"],
      ["add_user", true, "local", user],
      ["sign_in", false, "unknown", user],
      ["sign_in", false, "unknown"],
      ["sign_in", true, user, user],
      ["change_password", true, "local", user],
      ["remove_user", true, "local", user],
    ],
  );
  assert.deepEqual(
    [logged[0].account_role, logged[1].address, logged[6].address],
    ["admin", "127.0.0.1", "127.0.0.1"],
  );
  assert.equal(
    (await server.as().call("search_activity", { caller: "desk", tool: "download" })).calls.length,
    2,
  );
  const folder = path.join(box.home, "security_audit");
  const text = fs
    .readdirSync(folder)
    .map((name) => fs.readFileSync(path.join(folder, name), "utf8"))
    .join();
  for (const secret of [
    token,
    rotated,
    PASSWORD,
    "a wrong guess",
    new URL(links[0]).searchParams.get("token"),
  ])
    assert.ok(!text.includes(secret));

  let refusals = 0;
  await until("a stranger's refusals are no longer all logged", async () => {
    await Promise.all(
      Array.from({ length: 100 }, () =>
        server.fetch("/auth/whoami", { headers: bearer(`guess-${refusals++}`) }),
      ),
    );
    return (await events()).length < logged.length + refusals;
  });
});

test("a download that cannot be audited is withheld, but a token can still be revoked", async (t) => {
  const box = new Sandbox(t, SHOP);
  const token = addToken(box, "desk");
  const server = await HttpServer.start(box);
  const links = await makeLinks(server.as(token));
  fs.rmSync(path.join(box.home, "security_audit"), { recursive: true });
  box.write({ security_audit: "" }, box.home);
  assert.deepEqual(await statuses(server, links), [503, 503]);
  assert.deepEqual(
    [box.run(["token", "add", "unseen"]).status, box.run(["token", "revoke", "desk"]).status],
    [1, 1],
  );
  assert.deepEqual(
    [await statuses(server, links), run(box, ["token", "list"])],
    [[401, 401], "None has been added."],
  );
});
