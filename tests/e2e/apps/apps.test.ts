// A real task in each app: in a browser behind the sign-in, and inside an MCP host's frame.
import assert from "node:assert/strict";
import fs from "node:fs";
import { after, test, type TestContext } from "node:test";
import type { FrameLocator, Page } from "playwright-core";
import { download, launch, openApp, signIn } from "../support/browser.ts";
import { account, startChain } from "../support/chain.ts";
import { Project } from "../support/dbt.ts";
import { addToken, bearer, HttpServer, makeReport, serveShop, TOKEN } from "../support/http.ts";
import { CUBE_MODEL, shopFiles } from "../support/metrics.ts";
import { mark } from "../support/sales.ts";
import { Sandbox } from "../support/sandbox.ts";
import { bothShops } from "../support/warehouses.ts";

const browser = await launch();
const shops = await bothShops();
const chain = await startChain();
after(() => browser.close());

type Scope = Page | FrameLocator;
const click = (app: Scope, role: "button" | "link" | "tab", name: string | RegExp) =>
  app.getByRole(role, { name, exact: true }).first().click();
const see = (app: Scope, text: string | RegExp) => app.getByText(text).first().waitFor();
const choose = (app: Scope, label: string, value: string) =>
  app.getByLabel(label, { exact: true }).selectOption(value);
const rowsOf = async (app: Scope) =>
  (await app.locator("tbody tr").allInnerTexts()).map((row) => row.replace(/\s+/g, " ").trim());
const totalPage = (sql: string) =>
  `<p id=n></p><script>rvbbitQuery("${sql}").then(({rows}) => n.textContent = "Total " + rows[0].n, (error) => n.textContent = error.code)</script>`;

async function serveProject(t: TestContext) {
  const box = new Project(t);
  box.put({
    "run_results.json": JSON.stringify({
      metadata: { generated_at: "2025-01-03T00:00:00Z" },
      args: { which: "build" },
      results: [
        { unique_id: "test.shop.unique_fct_orders", status: "fail", failures: 2, timing: [] },
      ],
    }),
  });
  return HttpServer.start(box, { ASSAY_TOKEN: TOKEN, ASSAY_DBT_MANIFEST: box.target });
}

for (const where of ["browser", "host"]) {
  /** Calls the opening tool, and follows its url or shows its app. */
  const open = async (t: TestContext, server: HttpServer, name: string, args = {}) => {
    const result = await server.as().result("tools/call", { name, arguments: args });
    const { url, app_id } = result.structuredContent;
    if (where === "host") return openApp(t, browser, server.as(), result, `ui://assay/${app_id}`);
    const page = await signIn(t, browser, url, TOKEN);
    return { page, app: page as Scope };
  };

  test(`${where}: the hub leads to a dashboard, which reads its cube now and as it stood`, async (t) => {
    const server = await serveShop(t);
    const caller = server.as();
    await makeReport(caller);
    await caller.call("edit_cube", { name: "sold", sql: "SELECT * FROM orders" });
    await new Promise((resolve) => setTimeout(resolve, 1100));
    const then = (await mark()).slice(0, 19);
    await caller.call("edit_cube", { name: "sold", sql: "SELECT * FROM orders WHERE id = 2" });
    await caller.call("publish_dashboard", {
      name: "Till <b>roll</b>",
      html: totalPage("SELECT sum(price) AS n FROM cubes.sold"),
    });
    const { page, app } = await open(t, server, "open_hub");
    await app.locator(".thumbnail svg").waitFor();
    await app.locator(".thumbnail img").waitFor();
    await app.getByRole("searchbox").fill("till");
    await see(app, "No report matches");
    await click(app, "link", /Till <b>roll/);
    await see(app.frameLocator("iframe"), "Total 4");
    await app.getByLabel("Data as of").fill(then.replace(/:00$/, ""));
    await app.getByLabel("Data as of").press("Enter");
    await see(app.frameLocator("iframe"), "Total 9");
    if (where === "browser") await page.reload();
    await see(app.frameLocator("iframe"), "Total 9");
    await click(app, "button", /^Queries/);
    await see(app, /^Receipt r_/);
  });

  test(`${where}: a contract is read, followed over time, and a transaction of it decoded`, async (t) => {
    const address = await chain.deploy("Token");
    await chain.ask("anvil_setBlockTimestampInterval", 60);
    await chain.write(address, "Token", "mint", [account(1), 1_500_000n]);
    const { transactionHash } = await chain.write(address, "Token", "mint", [
      account(1),
      2n ** 70n,
    ]);
    const { box, env } = chain.prepare(t, { ASSAY_TOKEN: TOKEN });
    const { page, app } = await open(
      t,
      await HttpServer.start(box, env),
      "open_contract_explorer",
      { address },
    );
    await click(app, "button", "balanceOf(address)");
    await app.getByLabel("address", { exact: true }).fill("0x1");
    await click(app, "button", "Read");
    await see(app, "is not an address");
    await app.getByLabel("address", { exact: true }).fill(account(1));
    await app.getByLabel("address", { exact: true }).press("Enter");
    await see(app, "1180591620717412803424");
    await choose(app, "History", "all");
    await choose(app, "Decimals", "6");
    if (where === "browser") await page.reload();
    await see(app, "1,180,591,620,717,412.803424");
    await app.locator(".plot svg").waitFor();
    await click(app, "tab", "Transaction");
    await app.getByLabel("A transaction's hash").fill(transactionHash);
    await see(app, "mint(address,uint256)");
    await see(app, "value: 1180591620717411303424");
  });

  test(`${where}: a report is previewed, renamed, exported and deleted`, async (t) => {
    const server = await serveShop(t);
    const { report_id } = await makeReport(server.as());
    const { page, app } = await open(t, server, "open_report_studio");
    await click(app, "link", /Takings/);
    await app.locator(".preview .plot svg").waitFor();
    await click(app, "button", "Rename");
    await app.getByLabel("Title").fill("Up 80%");
    await app.getByLabel("Title").press("Enter");
    await see(app, "cannot hold a figure");
    await app.getByLabel("Title").fill("Tea & <cake> in 2025");
    await app.getByLabel("Title").press("Enter");
    await app.getByRole("heading", { name: "Tea & <cake> in 2025" }).waitFor();
    const exported = async () => {
      if (where === "browser")
        return (await download(page, () => click(app, "button", "Export"))).text;
      await click(app, "button", "Export");
      return (
        await page.waitForFunction(() => (window as any).asked[0]?.contents[0].resource.text)
      ).jsonValue();
    };
    const html = await exported();
    assert.match(html, /<h1>Tea &amp; &lt;cake&gt; in 2025/);
    assert.equal(
      fs.readFileSync((await server.as().call("export_report", { report_id })).path, "utf8"),
      html,
    );
    await click(app, "button", "Delete");
    await app.getByRole("dialog").getByRole("button", { name: "Delete" }).click();
    await see(app, "No reports yet");
    assert.equal((await server.as().failure("open_report", { report_id })).code, "NOT_FOUND");
  });

  test(`${where}: the catalog leads from a facet to a sample, a failed test and a column's lineage`, async (t) => {
    const { page, app } = await open(t, await serveProject(t), "open_data_catalog", {
      query: "orders",
    });
    await click(app, "button", /^model/);
    await click(app, "link", /^fct_orders/);
    await see(app, "2.5 to 4");
    await click(app, "tab", "Sample");
    await see(app, "Lyon 100%");
    await click(app, "tab", "Tests");
    if (where === "browser") await page.reload();
    await see(app, "2 rows");
    await app.getByRole("main").getByRole("link", { name: "Lineage" }).click();
    await click(app, "button", /^stg_orders/);
    assert.equal(await app.locator(".node").count(), 4);
    await click(app, "button", "Parents (1)");
    await app.locator(".node.source").waitFor();
    await app.getByLabel("Column", { exact: true }).fill("amount");
    await see(app, "It comes from");
    if (where === "browser") await page.reload();
    await see(app, /sales\.cents → stg_orders\.amount/);
    await app.getByLabel("Column", { exact: true }).fill("shop");
    await app.locator(".node.faded").getByText("fct_revenue_daily").waitFor();
    // Without its SQL, nothing rules it out.
    await app.locator(".node:not(.faded)").getByText("dim_customers").waitFor();
  });

  test(`${where}: the lab slices a metric, and saves it as a report`, async (t) => {
    const server = await HttpServer.start(new Sandbox(t, shopFiles()), {
      ASSAY_TOKEN: TOKEN,
      ASSAY_MODELS: CUBE_MODEL,
    });
    const { app } = await open(t, server, "open_metric_lab", { query: "customers count" });
    await click(app, "button", /^customers\.count /);
    await choose(app, "Add a dimension", "customers.signed_up_at");
    await choose(app, "Grain of customers.signed_up_at", "year");
    await app.locator(".plot svg").waitFor();
    await click(app, "tab", "Table");
    await see(app.locator("thead") as any, /year/);
    const { rows } = await server.as().call("query_metrics", {
      metrics: ["customers.count"],
      dimensions: ["customers.signed_up_at__year"],
    });
    assert.deepEqual(
      await rowsOf(app),
      rows.map((row) => `${row[0]} ${row[1]}`),
    );
    await click(app, "button", "Save as a report");
    await click(app, "button", "Save");
    await app.locator(".preview .plot svg").waitFor();
  });
}

for (const shop of shops) {
  test(`${shop.engine}: a pivot's totals are computed again, and a filter's value is text`, async (t) => {
    await shop.sql(
      `CREATE VIEW shop.visits AS SELECT id, id % 2 AS side, CAST(CASE WHEN id < 4 THEN '2025-01-31' ELSE '2025-02-01' END AS date) AS day, name FROM shop.t WHERE id <= 5`,
    );
    const server = await serveShop(t, { ASSAY_URL: shop.url() });
    const page = await signIn(
      t,
      browser,
      `${server.url}/app/metric_lab?table=visits&tab=pivot`,
      TOKEN,
    );
    await choose(page, "Add a measure", "id");
    await choose(page, "Aggregate of id", "avg");
    await choose(page, "Add a dimension", "day");
    await choose(page, "Add a dimension", "side");
    await see(page, "Totals are computed");
    assert.deepEqual(await rowsOf(page), ["2025-01-01 2 2 2", "2025-02-01 4 5 4.5", "All 3 3 3"]);
    await choose(page, "Add a filter", "name");
    await page.getByLabel("Value of name").fill("n1' OR '1' = '1");
    await see(page, "No rows");
  });
}

test("the totals of a model's pivot cover the rows of its cells", async (t) => {
  const server = await HttpServer.start(new Sandbox(t, shopFiles()), {
    ASSAY_TOKEN: TOKEN,
    ASSAY_MODELS: CUBE_MODEL,
  });
  const view = new URLSearchParams({
    metrics: '["payments.count"]',
    dimensions: '["payments.is_refund","orders.channel"]',
    tab: "pivot",
  });
  const page = await signIn(t, browser, `${server.url}/app/metric_lab?${view}`, TOKEN);
  await see(page, "Totals are computed");
  const [[ordered]] = await server
    .as()
    .rows("SELECT count() FROM payments WHERE order_id IN (SELECT id FROM orders)");
  assert.equal((await rowsOf(page)).at(-1)?.split(" ").at(-1), String(ordered));
});

test("an admin makes a token, accepts a proposal and finds both in the log", async (t) => {
  const server = await serveShop(t);
  await server
    .as()
    .call("propose_metric", { name: "takings", sql: "SELECT sum(price) FROM orders" });
  const page = await signIn(t, browser, `${server.url}/?tab=connect`, TOKEN);
  await click(page, "button", "New token");
  await page.getByLabel("Name").fill("till");
  await click(page, "button", "Create");
  const token = await page.locator(".made pre").innerText();
  await click(page, "tab", "Proposals");
  await click(page, "button", /^takings/);
  await click(page, "button", "Accept");
  await see(page, "Nothing is waiting");
  assert.equal((await server.as(token).call("metric", { name: "takings" })).value, 9);
  await click(page, "tab", "Activity");
  await see(page, "accept_proposal");
  assert.ok(
    !(await page.content()).includes(token) &&
      !(await page.content()).includes(TOKEN) &&
      !server.stderr.includes(token),
  );
  await click(page, "tab", "Connect");
  await click(page, "button", "Revoke till");
  await click(page, "button", "Revoke");
  await see(page, "No named tokens");
  assert.equal(await server.status("/app/hub", { headers: bearer(token) }), 401);
  await click(page, "button", "Sign out");
  await see(page, "Sign in to assay");
});

test("a session opens only the pages, and each app only its own tools", async (t) => {
  const server = await serveShop(t);
  const form = { "content-type": "application/x-www-form-urlencoded" };
  const enter = (fields: object) =>
    server.fetch("/signin", { headers: form, body: new URLSearchParams(fields as any).toString() });
  const cookieOf = async (fields: object) => ({
    cookie: (await enter(fields)).headers["set-cookie"][0].split(";")[0],
  });
  const post = async (path: string, headers: object, body = {}) =>
    (
      await server.fetch(path, {
        headers: { "content-type": "application/json", ...headers },
        body: JSON.stringify(body),
      })
    ).status;
  assert.equal((await enter({ token: "wrong" })).status, 401);
  const entered = await enter({ token: TOKEN, next: "//elsewhere.example/" });
  assert.deepEqual(
    [entered.headers.location, /HttpOnly; SameSite=Lax/.test(entered.headers["set-cookie"][0])],
    ["/", true],
  );
  const [admin, viewer] = [
    await cookieOf({ token: TOKEN }),
    await cookieOf({ token: addToken(server.box, "eyes", ["--role=viewer"]) }),
  ];
  server.box.run(["user", "add", "kim@shop.example"], { input: "a long password" });
  const user = await cookieOf({ email: "kim@shop.example", password: "a long password" });
  const { report_id } = await makeReport(server.as());
  const entry = () =>
    post("/app/report_studio/api/tool/get_report_archive_entry", user, { report_ref: report_id });
  assert.deepEqual(
    [
      await post("/app/hub/api/tool/list_tokens", admin),
      await post("/app/hub/api/tool/list_tokens", bearer(TOKEN)),
      await post("/app/hub/api/tool/list_tokens", user),
      await post("/app/metric_lab/api/tool/list_tokens", admin),
      await post("/app/hub/api/tool/execute_query", admin, { sql: "SELECT 1" }),
      await post("/app/metric_lab/api/tool/explore", viewer, { sql: "SELECT 1" }),
      await post("/app/hub/api/tool/list_tokens", { ...admin, origin: "null" }),
      await post("/app/hub/api/tool/list_dashboards", { ...admin, "content-type": "text/plain" }),
      await post("/mcp", admin, { jsonrpc: "2.0", id: 1, method: "ping" }),
      await server.status(`/reports/${report_id}`, { headers: admin }),
      await entry(),
      await post("/app/report_studio/api/tool/share_report_archive_entry", admin, {
        report_ref: report_id,
      }),
      await entry(),
      await post("/app/report_studio/api/tool/delete_report_archive_entry", user, {
        report_ref: report_id,
        confirm: true,
      }),
    ],
    [200, 403, 403, 403, 403, 403, 403, 415, 401, 200, 404, 200, 200, 404],
  );
  server.box.run(["token", "revoke", "eyes"]);
  assert.equal(await post("/app/hub/api/tool/list_dashboards", viewer), 401);

  const model = server.as();
  for (const [name, args] of [
    ["create_token", { name: "mine" }],
    ["call_tool", { name: "accept_proposal" }],
    ["call_tool", { name: "call_app_tool", arguments: { app: "hub", name: "get_viewer" } }],
  ] as const)
    assert.equal((await model.failure(name, args)).code, "NOT_FOUND");
  assert.equal(
    (await model.failure("call_app_tool", { app: "hub", name: "accept_proposal" })).code,
    "NOT_ALLOWED",
  );
});

test("in the lab, 'is not' keeps nulls, a date must exist, and a saved view keeps every card", async (t) => {
  const server = await new Sandbox(t, {
    "sales.csv": "region,price,day\nnorth,1,2025-01-01\nsouth,20,2025-01-02\n,300,2025-03-05\n",
  }).serve();
  const lab = (name: string, args: object) =>
    server.attempt("call_app_tool", { app: "metric_lab", name, arguments: args });
  const explore = (...filters: object[]) =>
    lab("explore", {
      table: "sales",
      measures: ["sum:price", "count"],
      filters,
      chart_type: "auto",
    });
  const { rows, result_id, chart } = await explore(
    { field: "region", op: "!=", value: "north" },
    { field: "price", op: ">", value: 0 },
  );
  assert.deepEqual(rows, [[320, 2]]);
  assert.deepEqual(
    (
      await explore(
        { field: "price", op: "<", value: 100 },
        { field: "region", op: "!=", value: "north" },
      )
    ).rows,
    [[20, 1]],
  );
  assert.match(
    (await explore({ field: "day", op: ">=", value: "2025-02-31" })).error.message,
    /is none/,
  );
  await lab("save_exploration", { result_id, ...chart, title: "Sales" });
  assert.deepEqual((await server.call("list_charts")).charts.map((each) => each.title).sort(), [
    "row count",
    "sum price",
  ]);
});

test("a table groups the digits of amounts, and not of identifiers", async (t) => {
  const server = await serveShop(t);
  const sql = "SELECT 1234567 AS order_id, 20250131 AS dateKey, 1234567 AS ID, 1234567 AS paid";
  const page = await signIn(
    t,
    browser,
    `${server.url}/app/metric_lab?tab=table&sql=${encodeURIComponent(sql)}`,
    TOKEN,
  );
  await see(page, "1 row");
  assert.deepEqual(await rowsOf(page), ["1234567 20250131 1234567 1,234,567"]);
});
