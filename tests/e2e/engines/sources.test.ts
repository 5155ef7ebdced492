// What holds of every remote source.
import assert from "node:assert/strict";
import { test } from "node:test";
import { freePort } from "../../servers/daemon.ts";
import { namesOf, range, readJsonLines, SHOP } from "../support/data.ts";
import { until } from "../support/engine.ts";
import { Sandbox, serve } from "../support/sandbox.ts";
import { bothShops, PASSWORD } from "../support/warehouses.ts";
import fs from "node:fs";
import path from "node:path";

const shops = await bothShops();
const [clickHouse, postgres] = shops;

test("one server reads several named sources, each with its own scope", async (t) => {
  const server = await serve(t, SHOP, {
    ASSAY_URL: clickHouse.url(),
    ASSAY_URL_BILLING: postgres.url(),
    ASSAY_DATABASES_BILLING: "shop",
  });
  const { sources, default_source } = await server.call("list_sources");
  assert.equal(default_source, "default");
  assert.deepEqual(
    sources.map((each: any) => [each.name, each.dialect, each.is_default]),
    [
      ["default", "ClickHouse", true],
      ["local", "ClickHouse", false],
      ["billing", "PostgreSQL", false],
    ],
  );
  assert.ok(!JSON.stringify(sources).includes(encodeURIComponent(PASSWORD)));
  assert.ok(namesOf((await server.result("tools/list")).tools).includes("list_sources"));
  assert.deepEqual(await server.rows("SELECT toTypeName(id) FROM vault.secrets"), [["UInt8"]]);
  assert.deepEqual(await server.rows("SELECT count() FROM orders", { source: "local" }), [[3]]);
  const { result_id, rows } = await server.query("SELECT 7 / 2", { source: "Billing" });
  assert.deepEqual(rows, [[3]]);
  assert.equal((await server.call("get_result", { result_id })).source, "billing");
  assert.equal(
    (await server.failure("execute_query", { sql: "TABLE vault.secrets", source: "billing" })).code,
    "NOT_ALLOWED",
  );
  assert.match((await server.failure("list_tables", { source: "biling" })).hint, /billing/);
});

test("a bad source setting stops start-up, names its cause and shows no password", (t) => {
  const box = new Sandbox(t);
  for (const [env, cause] of [
    [{ ASSAY_URL: "mysql://u:hunter2@127.0.0.1/db" }, /ASSAY_URL.*postgres:\/\//],
    [{ ASSAY_URL: "postgres://u:hun@ter2@127.0.0.1/db" }, /percent-encoded/],
    [{ ASSAY_URL: "postgres://u:hunter2%zz@127.0.0.1/db" }, /percent-encoded/],
    [{ ASSAY_URL_EU: "clickhouse://u:hun/ter2@127.0.0.1/db" }, /ASSAY_URL_EU.*percent-encoded/],
    [{ ASSAY_URL: "clickhouse://u:hunter2@127.0.0.1/db?rol=x" }, /only these options/],
    [{ ASSAY_URL: "clickhouses://u:hunter2@127.0.0.1/db?ca_cert=/no/such.pem" }, /such.pem/],
    [{ ASSAY_URL_LOCAL: "postgres://u:hunter2@127.0.0.1/db" }, /ASSAY_URL_LOCAL/],
    [{ ASSAY_DATABASES_EUU: "shop" }, /names no source/],
    [{ ASSAY_SCRATCH_URL: "postgres://u:hunter2@127.0.0.1/db" }, /ASSAY_SCRATCH_URL/],
    [{ CLICKHOUSE_HOST: "https://u:hunter2@127.0.0.1" }, /bare host name/],
  ] as const) {
    const { status, stderr } = box.run([], { env });
    assert.equal(status, 2, stderr);
    assert.match(stderr, cause);
    assert.doesNotMatch(stderr, /ter2/);
  }
});

for (const shop of shops) {
  const name = (what: string) => `${shop.engine}: ${what}`;
  const env = { ASSAY_URL: shop.url(), ASSAY_DATA: undefined };

  test(name("discovery tells of databases, tables and columns"), async (t) => {
    const server = await serve(t, {}, { ...env, ASSAY_DATABASES: "shop" });
    assert.deepEqual((await server.call("list_databases")).databases, [
      { name: "shop", table_count: 1 },
    ]);
    const { tables } = await server.call("list_tables");
    assert.deepEqual(
      tables.map((table: any) => [table.name, table.total_rows]),
      [["t", 1000]],
    );
    assert.deepEqual(namesOf((await server.call("describe_table", { table: "shop.t" })).columns), [
      "id",
      "name",
    ]);
    assert.equal((await server.call("get_sample_data", { table: "t", limit: 2 })).row_count, 2);
    assert.equal(
      (await server.failure("describe_table", { table: "vault.secrets" })).code,
      "NOT_ALLOWED",
    );
    assert.equal(
      (await server.failure("describe_table", { table: "tt" })).hint,
      "Nearest: shop.t.",
    );
    assert.equal(
      (await server.failure("execute_query", { sql: "SELECT * FROM secrets" })).hint,
      "Nearest: shop.t.",
    );
    assert.match(
      (await server.failure("execute_query", { sql: "SELECT nam FROM t" })).hint,
      /name/,
    );
    assert.equal((await server.call("validate_sql", { sql: shop.endless })).valid, true);
    assert.equal((await server.call("validate_sql", { sql: "SELECT nam FROM t" })).valid, false);
    assert.ok(
      (await server.call("explain_query", { sql: "SELECT count(*) FROM t" })).lines.length > 0,
    );
  });

  test(name("a wrong password is named, and never shown"), async (t) => {
    const box = new Sandbox(t);
    const url = shop.url().replace(encodeURIComponent(PASSWORD), "hunter2");
    const server = await box.serve({ ASSAY_URL: url });
    const error = await server.failure("execute_query", { sql: "SELECT 1" });
    assert.equal(error.code, "UNAVAILABLE");
    assert.match(error.message, /password/);
    const doctor = box.run(["doctor"], { env: { ASSAY_URL: url } });
    assert.equal(doctor.status, 1);
    const connect = box.run(["connect", "cursor"], { env: { ASSAY_URL: url } });
    assert.match(JSON.parse(connect.stdout).mcpServers.assay.env.ASSAY_URL, /admin@127/);
    const folder = path.join(box.home, "security_audit");
    const audit = fs.readdirSync(folder).map((file) => readJsonLines(path.join(folder, file)));
    assert.doesNotMatch(
      JSON.stringify([
        error,
        await server.call("system_status"),
        doctor,
        connect,
        audit,
        server.stderr,
      ]),
      /hunter2/,
    );
  });

  test(name("doctor warns of an account that can write, and only of that"), (t) => {
    const doctor = (user: string) =>
      new Sandbox(t).run(["doctor"], { env: { ...env, ASSAY_URL: shop.url(user) } });
    assert.match(
      doctor("admin").stdout,
      /WARN {2}The account can write[^]*\nIt works\. Warnings to read: \d+\.\n$/,
    );
    assert.doesNotMatch(doctor("reader").stdout, /WARN|FIX/);
  });

  test(name("with nothing listening, tools list and calls are UNAVAILABLE"), async (t) => {
    const server = await serve(
      t,
      {},
      { ASSAY_URL: shop.url().replace(`:${shop.port}`, `:${await freePort()}`) },
    );
    assert.ok((await server.result("tools/list")).tools.length > 10);
    for (const [tool, args] of [
      ["execute_query", { sql: "SELECT 1" }],
      ["list_tables", {}],
      ["start_query", { sql: "SELECT 1" }],
    ] as const)
      assert.equal((await server.failure(tool, args)).code, "UNAVAILABLE");
    assert.equal((await server.call("system_status")).healthy, false);
  });

  for (const user of ["admin", "reader"]) {
    test(
      name(`a cancelled or timed-out query of ${user} leaves the database within a second`),
      async (t) => {
        const server = await serve(t, {}, { ASSAY_URL: shop.url(user), ASSAY_QUERY_TIMEOUT: "3" });
        const id = server.startQuery(shop.endless);
        await until("it runs", async () => (await shop.countEndless()) === 1);
        server.notify("notifications/cancelled", { requestId: id });
        await until("it is gone", async () => (await shop.countEndless()) === 0, 1000);
        assert.equal(
          (await server.failure("execute_query", { sql: shop.endless })).code,
          "TIMEOUT",
        );
        await until("it is gone", async () => (await shop.countEndless()) === 0, 1000);
        assert.deepEqual(await server.rows("SELECT 5"), [[5]]);
      },
    );
  }

  test(name("the database stops a query when assay is killed"), async (t) => {
    const server = await serve(t, {}, env);
    server.startQuery(shop.endless);
    await until("it runs", async () => (await shop.countEndless()) === 1);
    await server.kill("SIGKILL");
    await until("it is gone", async () => (await shop.countEndless()) === 0, 10_000);
  });

  test(
    name("many calls at once share a few connections, and each gets its own answer"),
    async (t) => {
      const server = await serve(t, {}, { ...env, ASSAY_MAX_CONNECTIONS: "3" });
      const answers = await Promise.all(
        range(100).map((id) =>
          server.rows("SELECT name FROM t WHERE id = {id:Int32}", { params: { id: id + 1 } }),
        ),
      );
      assert.deepEqual(
        answers,
        range(100).map((id) => [[`n${id + 1}`]]),
      );
    },
  );

  test(name("a restart of the database needs none of assay"), async (t) => {
    const server = await serve(t, {}, env);
    const count = { sql: "SELECT count(*) FROM t" };
    await Promise.all(range(4).map(() => server.call("execute_query", count)));
    await shop.restart();
    assert.deepEqual(await server.rows(count.sql), [[1000]]);

    const running = server.failure("execute_query", { sql: shop.endless });
    await until("it runs", async () => (await shop.countEndless()) === 1);
    await shop.stop();
    assert.equal((await running).code, "UNAVAILABLE");
    assert.equal((await server.failure("execute_query", count)).code, "UNAVAILABLE");
    await shop.restart();
    assert.deepEqual(await server.rows(count.sql), [[1000]]);
  });
}
