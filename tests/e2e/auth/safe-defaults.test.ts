// What a caller gets when nobody has said otherwise.
import assert from "node:assert/strict";
import { test } from "node:test";
import { SHOP } from "../support/data.ts";
import { addToken, bearer, HttpServer, serveShop, TOKEN } from "../support/http.ts";
import { Sandbox } from "../support/sandbox.ts";
import { bothShops } from "../support/warehouses.ts";
import { serveHttp } from "../support/web.ts";

const FORM = { "content-type": "application/x-www-form-urlencoded" };

test("beside a caller with a database role, one without is added only by choice", async (t) => {
  const server = await serveShop(t);
  const { box } = server;
  const add = (args: string[], env = {}) => box.run(args, { env, input: "their own password" });
  assert.match(
    add(["token", "add", "early"], { ASSAY_JWT_DATABASE_ROLE_CLAIM: "db" }).stderr,
    /--no-database-role/,
  );
  addToken(box, "north", ["--database-role=north"]);
  for (const kind of ["token", "user"]) {
    const { status, stdout, stderr } = add([kind, "add", "wide"]);
    assert.deepEqual([status, stdout], [2, ""]);
    assert.match(stderr, /all the rights of the source's account.*--no-database-role/);
    assert.equal(
      add([kind, "add", "wide", "--no-database-role", "--database-role=north"]).status,
      2,
    );
    assert.equal(add([kind, "add", "wide", "--no-database-role"]).status, 0);
  }

  const cookie = (await server.fetch("/signin", { headers: FORM, body: `token=${TOKEN}` })).headers[
    "set-cookie"
  ][0].split(";")[0];
  const create = (args: object) =>
    server.status("/app/hub/api/tool/create_token", {
      headers: { cookie, "content-type": "application/json" },
      body: JSON.stringify(args),
    });
  assert.deepEqual(
    [
      await create({ name: "hub", database_role: " " }),
      await create({ name: "hub", no_database_role: true }),
    ],
    [400, 200],
  );

  const provider = {
    ASSAY_JWT_JWKS_URL: `${server.url}/keys`,
    ASSAY_JWT_ISSUER: "id",
    ASSAY_JWT_AUDIENCE: "assay",
  };
  const shared = { ASSAY_TOKEN: TOKEN, ASSAY_TOKEN_ROLE: "analyst" };
  for (const env of [provider, shared, { ASSAY_LOGIN_PASSWORD: "the shared one" }]) {
    const { status, stderr } = box.run(["--http", "--port=0"], { env });
    assert.equal(status, 2);
    assert.match(stderr, /ASSAY_DEFAULT_DATABASE_ROLE/);
  }
  for (const [chosen, role] of [
    ["south", "south"],
    ["none", null],
  ]) {
    const started = await HttpServer.start(box, {
      ...provider,
      ...shared,
      ASSAY_DEFAULT_DATABASE_ROLE: chosen,
    });
    assert.equal(
      (await started.fetch("/auth/whoami", { headers: bearer(TOKEN) })).json().database_role,
      role,
    );
  }
});

test("a dashboard is for its author's database role until it is shared", async (t) => {
  const server = await serveShop(t);
  const as = (name: string, ...flags: string[]) => server.as(addToken(server.box, name, flags));
  const [author, colleague] = [
    as("author", "--database-role=north"),
    as("colleague", "--database-role=north"),
  ];
  const outsiders = [
    as("south", "--database-role=south"),
    as("wide", "--no-database-role"),
    as("chief", "--database-role=south", "--role=admin"),
  ];
  const { slug, shared } = await author.call("publish_dashboard", { name: "Pay", html: "<p>999" });
  const opens = async (caller, version?: number) =>
    !(await caller.attempt("get_dashboard", { slug, version })).error;
  assert.deepEqual([shared, await opens(colleague), await opens(server.as())], [false, true, true]);
  for (const outsider of outsiders) {
    assert.equal((await outsider.call("list_dashboards")).count, 0);
    for (const name of ["get_dashboard_frame", "dashboard_query"])
      assert.equal(
        (await outsider.failure("call_app_tool", { app: "dashboard", name, arguments: { slug } }))
          .code,
        "NOT_FOUND",
      );
  }

  const versions = () =>
    Promise.all([undefined, 1, 2].map((version) => opens(outsiders[0], version)));
  await author.call("update_dashboard", { slug, html: "<p>For all", shared: true });
  await author.call("update_dashboard", { slug, html: "<p>Still for all" });
  assert.deepEqual(await versions(), [true, false, true]);
  await author.call("update_dashboard", { slug, shared: false });
  assert.deepEqual(await versions(), [false, false, false]);
});

test("a viewer is told no host, whether the servers are up or down", async (t) => {
  const [clickhouse, postgres] = await bothShops();
  const web = await serveHttp(t, (_request, response) => response.writeHead(500).end());
  const box = new Sandbox(t, SHOP);
  const server = await HttpServer.start(box, {
    ASSAY_TOKEN: TOKEN,
    ASSAY_URL: clickhouse.url().replace("127.0.0.1", "localhost"),
    ASSAY_URL_PG: postgres.url().replace("127.0.0.1", "localhost"),
    ASSAY_DOCS: `http://${web}/docs.json`,
    ASSAY_EMBEDDINGS_URL: `http://${web}/v1/embeddings`,
    ASSAY_EMBEDDINGS_MODEL: "small",
  });
  const viewer = server.as(addToken(box, "eyes", ["--role=viewer"]));
  const HOSTS = /localhost|127\.0\.0\.1|::1/;
  const CALLS = [
    ["system_status", {}],
    ["list_sources", {}],
    ["search_data", { query: "name" }],
    ["search_docs", { topic: "name" }],
    ...["default", "pg"].flatMap((source) => [
      ["list_tables", { source }],
      ["describe_table", { source, table: "t" }],
    ]),
  ] as [string, object][];
  assert.match((await viewer.call("system_status")).sources[0].version, /^\d+(\.\d+){3}$/);
  for (const isUp of [true, false]) {
    if (!isUp) await Promise.all([clickhouse.stop(), postgres.stop()]);
    for (const [tool, args] of CALLS)
      assert.doesNotMatch(JSON.stringify(await viewer.attempt(tool, args)), HOSTS, tool);
    assert.match(JSON.stringify(await server.as().call("system_status")), HOSTS);
  }
  const { healthy, problems } = await viewer.call("system_status");
  assert.deepEqual(
    [healthy, problems.filter((problem) => /^Source (default|pg)/.test(problem)).length],
    [false, 2],
  );
  const completion = {
    ref: { type: "ref/resource", uri: "assay://tables/{database}/{table}" },
    argument: { name: "database", value: "" },
  };
  assert.doesNotMatch(
    JSON.stringify(await viewer.request("completion/complete", completion)),
    HOSTS,
  );
  assert.match(
    (
      await server
        .as()
        .call("search_activity", { caller: "eyes", status: "error", tool: "list_tables" })
    ).calls[0].error,
    /^UNAVAILABLE/,
  );
});
