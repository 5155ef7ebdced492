// Whose rights a published page's queries have.
import assert from "node:assert/strict";
import { test, type TestContext } from "node:test";
import { launch, openApp } from "../support/browser.ts";
import { addToken, askForPage, HttpServer, serveShop, TOKEN } from "../support/http.ts";
import { Sandbox } from "../support/sandbox.ts";
import { postgresShop } from "../support/warehouses.ts";

/** A server on a table of which the database role `odd` sees only the odd ids. */
async function serveWithRowPolicy(t: TestContext) {
  const database = await postgresShop();
  await database.sql(`
    CREATE ROLE odd; GRANT odd TO reader; GRANT USAGE ON SCHEMA shop TO odd; GRANT SELECT ON shop.t TO odd;
    ALTER TABLE shop.t ENABLE ROW LEVEL SECURITY;
    CREATE POLICY by_role ON shop.t USING (current_user = 'reader' OR id % 2 = 1);`);
  const box = new Sandbox(t);
  const server = await HttpServer.start(box, {
    ASSAY_URL: database.url("reader"),
    ASSAY_TOKEN: TOKEN,
  });
  return { box, server };
}

test("an admin who opens a page lends it no rights that its owner lacks", async (t) => {
  const { box, server } = await serveWithRowPolicy(t);
  const as = (name: string, ...flags: string[]) => server.as(addToken(box, name, flags));
  const [admin, odd, wide, chief] = [
    server.as(),
    as("odd", "--database-role=odd"),
    as("wide", "--no-database-role"),
    as("chief", "--no-database-role", "--role=admin"),
  ];
  const [TOTAL, ACTIVITY] = [
    "SELECT sum(id) AS n FROM shop.t",
    "SELECT count(*) > 0 AS n FROM pg_stat_activity",
  ];
  const html = `<script>rvbbitQuery("${ACTIVITY}")</script>`;
  for (const [name, owner] of Object.entries({ odd, wide, chief }))
    await owner.call("publish_dashboard", { name, html, shared: true });
  const ask = (viewer, slug: string, sql: string) =>
    viewer.attempt("call_app_tool", {
      app: "dashboard",
      name: "dashboard_query",
      arguments: { slug, arguments: { sql }, can_leak: false },
    });

  const narrowed = await ask(admin, "odd", TOTAL);
  assert.deepEqual([narrowed.rows, narrowed.as_database_role], [[{ n: 250_000 }], "odd"]);
  assert.deepEqual((await admin.call("get_result", { result_id: narrowed.result_id })).rows, [
    [250_000],
  ]);
  assert.deepEqual((await ask(wide, "odd", TOTAL)).rows, [{ n: 500_500 }]);

  await admin.call("update_dashboard", { slug: "wide", notes: "checked" });
  assert.equal((await ask(admin, "wide", ACTIVITY)).error.code, "NOT_ALLOWED");
  assert.match(
    JSON.stringify((await admin.call("debug_live_app", { slug: "wide" })).health),
    /needs the admin role/,
  );
  assert.deepEqual((await ask(admin, "chief", ACTIVITY)).rows, [{ n: true }]);
});

test("where a frame could leak, a page gets only what its author may read", async (t) => {
  const { box, server } = await serveWithRowPolicy(t);
  const wideToken = addToken(box, "wide", ["--no-database-role"]);
  const [admin, wide] = [server.as(), server.as(wideToken)];
  const [odd, peer] = ["odd", "peer"].map((name) =>
    server.as(addToken(box, name, ["--database-role=odd"])),
  );
  const html = `<p></p><script>rvbbitQuery("SELECT count(*) AS n FROM shop.t")
    .then(({ rows }) => rows[0].n, ({ code }) => code)
    .then((got) => (document.querySelector("p").textContent = "Got " + got))</script>`;
  const { url } = await odd.call("publish_dashboard", { name: "odd", html, shared: true });
  await admin.call("publish_dashboard", { name: "official", html, shared: true });
  const browser = await launch();
  const shown = (page) => page.frameLocator("iframe").getByText("Got ").textContent();
  try {
    for (const [viewer, slug, expected] of [
      [wide, "odd", "NOT_ALLOWED"],
      [peer, "odd", "500"],
      [admin, "odd", "500"],
      [peer, "official", "500"],
    ] as const) {
      const result = await viewer.result("tools/call", {
        name: "open_dashboard",
        arguments: { slug },
      });
      const { app } = await openApp(t, browser, viewer, result, "ui://assay/dashboard");
      assert.equal(await shown(app), `Got ${expected}`);
      if (viewer === wide) await app.getByText("Open it at assay's own address").waitFor();
    }
    // Another name for this browser stands in for one that ignores Connection-Allowlist.
    for (const [userAgent, expected] of [
      ["Mozilla/5.0 Chrome/152.0.0.0", "1000"],
      ["Mozilla/5.0 Chrome/151.0.0.0", "NOT_ALLOWED"],
      ["Mozilla/5.0 Firefox/160.0", "NOT_ALLOWED"],
    ]) {
      const page = await browser.newPage({ userAgent });
      await page.goto(url);
      await page.getByLabel("Access token").fill(wideToken);
      await page.keyboard.press("Enter");
      assert.equal(await shown(page), `Got ${expected}`, userAgent);
    }
  } finally {
    await browser.close();
  }
});

test("a page loses its author's rights when their account ends", async (t) => {
  const server = await serveShop(t);
  const as = (name: string, role: string) =>
    server.as(addToken(server.box, name, [`--role=${role}`]));
  const reader = as("reader", "analyst");
  for (const role of ["analyst", "admin"]) {
    const { slug } = await as(role, role).call("publish_dashboard", { name: role, html: "<p>" });
    assert.deepEqual((await askForPage(reader, slug, { can_leak: true })).rows, [{ n: 1 }]);
    // An account's rights are narrowed by adding its name again.
    assert.equal(server.box.run(["token", "revoke", role]).status, 0);
    as(role, "viewer");
    const { error } = await askForPage(reader, slug, { can_leak: true });
    assert.match(error?.message, /author no longer has access/, role);
    assert.deepEqual((await askForPage(reader, slug, { can_leak: false })).rows, [{ n: 1 }]);
  }
});

test("a page may use subqueries in using, and no stored result of its reader", async (t) => {
  const server = await new Sandbox(t, { "t.csv": "n\n1\n2\n" }).serve();
  const { slug } = await server.call("publish_dashboard", { name: "Parts", html: "<p></p>" });
  const ask = (c: object) =>
    server.attempt("call_app_tool", {
      app: "dashboard",
      name: "dashboard_query",
      arguments: { slug, arguments: { sql: "SELECT sum(n) AS n FROM c", using: { c } } },
    });
  assert.deepEqual((await ask({ sql: "SELECT n FROM t" })).rows, [{ n: 3 }]);
  const { result_id } = await server.query("SELECT n FROM t");
  for (const part of [{ result_id }, { sql: "SELECT n FROM d", using: { d: { result_id } } }])
    assert.equal((await ask(part)).error.code, "NOT_ALLOWED");
});
