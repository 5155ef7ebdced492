// Publishing pages, what they read, their captures, and the frame that holds them.
import assert from "node:assert/strict";
import { once } from "node:events";
import fs from "node:fs";
import net from "node:net";
import path from "node:path";
import { test } from "node:test";
import { launch } from "../support/browser.ts";
import { SHOP, sha256 } from "../support/data.ts";
import { addToken, bearer, HttpServer, serveShop, TOKEN } from "../support/http.ts";
import { Sandbox, serve } from "../support/sandbox.ts";
import { inSqlite } from "../support/sqlite.ts";

const page = (script: string) => `<p>It's "fine". Select a shop</p><script>${script}</script>`;
const TOTAL = page('rvbbitQuery("SELECT sum(price) AS n " +\n "FROM orders")');

test("a page is uploaded in chunks, and bad input leaves the published version", async (t) => {
  const box = new Sandbox(t, SHOP);
  const server = await box.serve();
  const { artifact_id } = await server.call("upload_artifact", { content: TOTAL.slice(0, 40) });
  const rest = { artifact_id, append: true, content: TOTAL.slice(40) };
  assert.match(
    (await server.failure("upload_artifact", { ...rest, sha256: sha256("other") })).message,
    /checksum is wrong/,
  );
  assert.deepEqual(await server.call("upload_artifact", { ...rest, sha256: sha256(TOTAL) }), {
    artifact_id,
    bytes: TOTAL.length,
    sha256: sha256(TOTAL),
    expires_after_hours: 48,
  });
  const { slug, deps, health } = await server.call("publish_dashboard", {
    name: "Till: today!",
    source_artifact_id: artifact_id,
    html: "ignored",
  });
  assert.deepEqual(
    [slug, deps.status, deps.tables, deps.queries, health.ok],
    ["till-today", "live", ["default.orders"], ["SELECT sum(price) AS n FROM orders"], true],
  );
  assert.equal(
    (await server.call("publish_dashboard", { name: "till today", html: "<p>Hello" })).slug,
    "till-today-2",
  );

  assert.equal(
    (await server.failure("upload_artifact", { ...rest, content: "x".repeat(8 << 20) })).code,
    "TOO_LARGE",
  );
  assert.equal(
    (await server.failure("update_dashboard", { slug, html: "x".repeat((8 << 20) + 1) })).code,
    "TOO_LARGE",
  );
  assert.match(
    (await server.failure("update_dashboard", { slug, html: "<p>", sha256: sha256(TOTAL) }))
      .message,
    /checksum/,
  );
  inSqlite(path.join(box.home, "assay.db"), "UPDATE uploads SET expires_at = 1");
  assert.match(
    (await server.failure("update_dashboard", { slug, source_artifact_id: artifact_id })).message,
    /expires after 48 hours/,
  );
  assert.match(
    (
      await server.failure("create_live_app", {
        name: "Py",
        html: "<p>",
        runtime_kind: "python-fastapi",
      })
    ).message,
    /no Python/,
  );

  const long =
    page(
      "rvbbitQuery(`SELECT city FROM eu.stores WHERE city = ${city}`); rvbbitQuery('SELECT nope FROM orders'); cowork.callMcpTool('mcp__a__metric', { name: 'takings' })",
    ) + "é".repeat(60_000);
  const second = await server.call("update_live_app", { slug, html: long, manifest: { a: 1 } });
  assert.deepEqual(
    [second.version, second.deps.metrics, second.health.issues.length],
    [2, ["takings"], 1],
  );
  assert.deepEqual(
    (await server.call("update_live_app", { slug, notes: "Only a note." })).manifest,
    { a: 1 },
  );
  assert.equal(
    (await server.pages("get_dashboard", { slug })).map((each) => each.version.html).join(""),
    long,
  );
  assert.equal((await server.call("get_dashboard", { slug, version: 1 })).version.html, TOTAL);
  for (const [object, count] of [
    ["stores", 1],
    ["EU.stores", 1],
    ["takings", 1],
    ["ores", 0],
  ] as const)
    assert.equal(
      (await server.call("dashboard_dependents", { object })).dashboards.length,
      count,
      object,
    );
  await server.call("delete_dashboard", { slug });
  assert.deepEqual(
    (await server.call("list_live_apps")).live_apps.map((each) => each.slug),
    ["till-today-2"],
  );
});

test("the bridge runs as the viewer, through the guard and into the logs", async (t) => {
  const server = await serveShop(t);
  const [author, viewer] = [
    addToken(server.box, "author"),
    addToken(server.box, "eyes", ["--role=viewer"]),
  ];
  const { slug } = await server
    .as()
    .call("publish_dashboard", { name: "Till", html: TOTAL, shared: true });
  await server.as().call("edit_metric", { name: "takings", sql: "SELECT sum(price) FROM orders" });
  const ask = async (token: string, sql: string) => {
    const reply = await server.fetch(`/api/d/${slug}/q`, {
      headers: { "content-type": "application/json", ...bearer(token) },
      body: JSON.stringify({ sql }),
    });
    return [
      reply.status,
      reply.status === 401 ? "" : (reply.json().rows ?? reply.json().error.code),
    ];
  };
  assert.deepEqual(await ask(author, "SELECT city FROM eu.stores ORDER BY city"), [
    200,
    [{ city: "Gent" }, { city: "Lyon" }],
  ]);
  assert.deepEqual(await ask(author, "DROP TABLE orders"), [400, "NOT_READ_ONLY"]);
  assert.deepEqual(await ask(viewer, "SELECT 1"), [400, "NOT_ALLOWED"]);
  assert.deepEqual(await ask("none", "SELECT 1"), [401, ""]);
  const bridge = (tool: string, args: object) =>
    server.as(viewer).attempt("call_app_tool", {
      app: "dashboard",
      name: "dashboard_query",
      arguments: { slug, tool, arguments: args },
    });
  assert.equal((await bridge("metric", { name: "takings" })).value, 9);
  assert.equal((await bridge("list_reports", {})).error.code, "NOT_ALLOWED");
  const { events } = await server.as().call("live_app_logs", { slug });
  assert.deepEqual(
    events.slice(-2).map(({ ok, rows, sql }) => [ok, rows, sql]),
    [
      [false, null, "DROP TABLE orders"],
      [true, 2, "SELECT city FROM eu.stores ORDER BY city"],
    ],
  );
  assert.deepEqual((await server.as().call("dashboard_crawl", { slug })).tables, [
    "default.orders",
    "eu.stores",
  ]);
  assert.equal((await server.as().call("debug_live_app", { slug })).health.state, "failing");
  assert.match(
    (await server.as().call("search_activity", { tool: "dashboard_query", text: "stores" }))
      .calls[0].caller,
    /author/,
  );
  assert.equal(
    (await server.as(author).failure("update_dashboard", { slug, html: "<p>Mine" })).code,
    "NOT_ALLOWED",
  );

  const other = server.as(addToken(server.box, "north", ["--database-role=north"]));
  await server
    .as()
    .call("publish_dashboard", { name: "Frozen", html: "<p>9", kind: "materialized" });
  assert.deepEqual(
    [
      (await other.call("live_app_logs", { slug })).events,
      (await other.call("list_dashboards")).count,
    ],
    [[], 1],
  );
});

test("a capture shows the page, its queries and its faults", async (t) => {
  const server = await serve(t, SHOP, { ASSAY_PROFILE: "rvbbit" });
  await server.call("publish_dashboard", {
    name: "Plain",
    html: (await server.call("dashboard_template")).template_html,
  });
  const result = await server.result("tools/call", {
    name: "capture_live_app",
    arguments: {
      slug: "plain",
      width: 640,
      height: 300,
      wait_ms: 200,
      return_image: true,
      path: "../../x.png",
    },
  });
  const { path: file, bridge } = result.structuredContent;
  const png = Buffer.from(result.content[1].data, "base64");
  assert.deepEqual(
    [
      png.equals(fs.readFileSync(file)),
      png.readUInt32BE(16),
      png.readUInt32BE(20) > 300,
      /exports\/x_\w+\.png$/.test(file),
    ],
    [true, 640, true, true],
  );
  assert.deepEqual(
    [bridge.queries_ran, bridge.console_errors, bridge.page_errors, bridge.healthy],
    [3, [], [], true],
  );

  const source_files = {
    "app.js":
      'cowork.callMcpTool("mcp__x__run_sql_multi", {queries: {a: "SELECT nope"}}).then((all) => { console.error(all.structuredContent.results.a.error.code, typeof Chart, "</script>"); throw new Error("Broken"); })',
  };
  await server.call("create_live_app", {
    name: "Faulty",
    html: '<script src="https://cdn.invalid/npm/chart.js@4"></script><script src="./app.js"></script>',
    source_files,
  });
  const printed = await server.call("render_pdf", {
    name: "Faulty page",
    slug: "faulty",
    wait_ms: 200,
  });
  assert.deepEqual(
    [
      fs.readFileSync(printed.path, "latin1").slice(0, 5),
      printed.bridge.queries_failed,
      printed.bridge.healthy,
    ],
    ["%PDF-", 1, false],
  );
  assert.match(printed.bridge.console_errors.join("|"), /^\w+ function <\/script>$/);
  assert.match(printed.bridge.page_errors.join(), /Broken/);
  const without = await serve(t, {}, { ASSAY_CHROMIUM: "/nowhere/chromium" });
  assert.match(
    (await without.failure("render_pdf", { name: "a", html: "<p>a" })).hint,
    /apt install chromium/,
  );
});

test("a page reads no cookie, and reaches neither /mcp nor another port, also in a capture", async (t) => {
  let connections = 0;
  const listener = net.createServer((socket) => (connections++, socket.destroy()));
  await once(listener.listen(0, "127.0.0.1"), "listening");
  t.after(() => listener.close());
  const address = `127.0.0.1:${(listener.address() as net.AddressInfo).port}`;
  const server = await serveShop(t);
  const html = `<link rel=preconnect href="http://${address}"><img src="http://${address}/a"><iframe src="http://${address}/b"></iframe><script>
    const url = "http://${address}/";
    const add = (element, fields) => document.body.append(Object.assign(element, fields));
    const attempts = {
      cookie: () => document.cookie,
      storage: () => localStorage.length,
      mcp: () => fetch("${server.url}/mcp", { method: "POST", credentials: "include", mode: "no-cors", body: "{}" }),
      fetch: () => fetch(url, { mode: "no-cors" }),
      socket: () => new Promise((resolve, reject) => Object.assign(new WebSocket("ws://${address}"), { onopen: resolve, onerror: reject })),
      rtc: () => new RTCPeerConnection({ iceServers: [{ urls: "turn:${address}?transport=tcp", username: "a", credential: "b" }] }),
      link: () => add(document.createElement("link"), { rel: "preconnect", href: url }),
      frame: () => document.body.insertAdjacentHTML("beforeend", "<ifra" + "me srcdoc=a>"),
      popup: () => open(url).closed,
    };
    (async () => {
      const allowed = [];
      for (const [name, attempt] of Object.entries(attempts)) await (async () => attempt())().then(() => allowed.push(name), () => {});
      await rvbbitQuery("SELECT {allowed:String}", { params: { allowed: "" } });
      await rvbbitQuery("SELECT 'allowed: " + allowed + ".'");
      navigator.sendBeacon(url);
      location.href = url;
    })();</script>`;
  const { url } = await server.as().call("publish_dashboard", { name: "Prying", html });
  const { bridge } = await server
    .as()
    .call("capture_live_app", { slug: "prying", return_image: false });
  assert.equal(bridge.queries[1].sql, "SELECT 'allowed: .'");

  const browser = await launch();
  t.after(() => browser.close());
  const tab = await browser.newPage();
  await tab.goto(url);
  await tab.getByLabel("Access token").fill(TOKEN);
  const left = tab.waitForEvent("console", (message) => /frame-src/.test(message.text()));
  const before = server.log().filter((line) => line.path === "/mcp").length;
  await tab.keyboard.press("Enter");
  await left;
  await tab.getByRole("button", { name: "Queries" }).click();
  await tab.getByText("SELECT 'allowed: .'").waitFor();
  assert.ok(before > 0);
  assert.deepEqual(
    [connections, server.log().filter((line) => line.path === "/mcp").length],
    [0, before],
  );
});

test("an admin's update leaves a page with its first database role, and a viewer is shown no other caller's SQL", async (t) => {
  const box = new Sandbox(t, { "orders.csv": "item\ntea\n" });
  const [hr, ann, guest] = [
    ["--role=analyst", "--database-role=hr"],
    ["--role=analyst", "--no-database-role"],
    ["--role=viewer", "--no-database-role"],
  ].map((flags, at) => addToken(box, `t${at}`, flags));
  const server = await HttpServer.start(box, { ASSAY_TOKEN: TOKEN });
  await server
    .as(hr)
    .call("publish_dashboard", { name: "Pay", kind: "materialized", html: "<p>999" });
  await server.as().call("update_dashboard", { slug: "pay", notes: "checked" });
  await server.as(hr).call("get_dashboard", { slug: "pay" });
  assert.equal(
    (await server.as(guest).failure("get_dashboard", { slug: "pay" })).code,
    "NOT_FOUND",
  );

  await server.as(ann).call("publish_dashboard", {
    name: "Open",
    html: '<input placeholder="Select an item from the list">',
  });
  await server.as(ann).call("call_app_tool", {
    app: "dashboard",
    name: "dashboard_query",
    arguments: { slug: "open", arguments: { sql: "SELECT 1 FROM orders WHERE item = 'typed'" } },
  });
  const seen = JSON.stringify(await server.as(guest).call("get_live_app", { slug: "open" }));
  assert.deepEqual([/orders/.test(seen), /typed/.test(seen)], [true, false]);
  assert.doesNotMatch(
    JSON.stringify(await server.as(ann).call("debug_live_app", { slug: "open" })),
    /failing/,
  );
});
