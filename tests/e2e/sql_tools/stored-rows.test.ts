// Stored rows end with the right to read them, and can be deleted.
import assert from "node:assert/strict";
import { once } from "node:events";
import fs from "node:fs";
import net from "node:net";
import path from "node:path";
import { test } from "node:test";
import { usersXml } from "../../servers/clickhouse_config.ts";
import { namesOf, readJsonLines } from "../support/data.ts";
import { addToken, HttpServer, makeReport, serveShop, TOKEN } from "../support/http.ts";
import { Sandbox } from "../support/sandbox.ts";
import { inSqlite } from "../support/sqlite.ts";
import { clickHouseShop, postgresShop } from "../support/warehouses.ts";
import { becomes, type Call, codes, copy } from "./stored_rows.ts";

const [clickhouse, postgres] = [await clickHouseShop(), await postgresShop()];
await postgres.sql("CREATE ROLE clerks; GRANT USAGE ON SCHEMA shop TO clerks");

/** `grant` makes these all that the role clerks may read, and `reader` a member of it or not. */
const shops = [
  {
    ...clickhouse,
    create: (table: string) =>
      clickhouse.sql(`CREATE TABLE shop.${table} ENGINE = Log AS SELECT 'tea' AS item, 7 AS total`),
    // This server's rights are all in a file.
    async grant(rights: string[], isMember = true) {
      const reader = {
        settings: { readonly: 1 },
        grants: [isMember ? "GRANT clerks" : "GRANT SELECT ON shop.t"],
      };
      const clerks = rights.map((right) => `GRANT ${right}`);
      fs.writeFileSync(
        path.join(clickhouse.dataFolder, "../users.xml"),
        usersXml({ reader }, { clerks }),
      );
      await clickhouse.restart();
    },
  },
  {
    ...postgres,
    create: (table: string) =>
      postgres.sql(`CREATE TABLE shop.${table} AS SELECT 'tea' AS item, 7 AS total`),
    grant: (rights: string[], isMember = true) =>
      postgres.sql(`REVOKE ALL ON ALL TABLES IN SCHEMA shop FROM clerks; ${rights.map((right) => `GRANT ${right} TO clerks;`).join("")}
        ${isMember ? "GRANT clerks TO reader" : "REVOKE clerks FROM reader"}`),
  },
];

for (const shop of shops) {
  const env = { ASSAY_URL: shop.url("reader"), ASSAY_DATA: undefined, ASSAY_TOKEN: TOKEN };

  test(`${shop.engine}: every copy ends with a REVOKE, stays so in an outage, and is back with the grant`, async (t) => {
    await shop.create("pay");
    await shop.grant(["SELECT ON shop.pay"]);
    const box = new Sandbox(t);
    const server = await HttpServer.start(box, env);
    const caller = server.as();
    const calls = await copy(caller, "pay", "SELECT * FROM shop.pay");
    const { url } = await caller.call("export_query", { sql: "SELECT * FROM cubes.pay" });
    await caller.call("edit_metric", {
      name: "pay",
      sql: "SELECT sum(total) AS value FROM shop.pay",
    });
    await caller.call("materialize_metric", { name: "pay" });
    const observed = async () =>
      (await caller.call("metric_history", { name: "pay" })).observations.length;

    await shop.grant([]);
    await becomes("NOT_ALLOWED", caller, calls);
    assert.deepEqual([await server.status(url), await observed()], [403, 0]);
    await shop.stop();
    const meanwhile = await codes(await box.serve(env), [
      ["execute_query", { source: "local", sql: "SELECT * FROM scratch.pay_again" }],
    ]);
    await shop.restart();
    assert.deepEqual(meanwhile, ["NOT_ALLOWED"]);

    await shop.grant(["SELECT ON shop.pay"]);
    await becomes("ok", caller, calls);
    assert.deepEqual([await server.status(url), await observed()], [200, 1]);
  });

  test(`${shop.engine}: a revoked column ends only the copies that read it`, async (t) => {
    await shop.create("wages");
    await shop.grant(["SELECT ON shop.wages"]);
    const server = await new Sandbox(t).serve(env);
    const spared = await copy(server, "items", "SELECT item, 1 AS total FROM shop.wages");
    const filtered = await copy(
      server,
      "filtered",
      "SELECT item, 1 AS total FROM shop.wages WHERE wages.total > 5",
    );
    await shop.grant(["SELECT (item) ON shop.wages"]);
    await becomes("NOT_ALLOWED", server, filtered);
    await becomes("ok", server, spared);
  });

  test(`${shop.engine}: a dropped table and a source that is down are no revocation`, async (t) => {
    await shop.create("passing");
    await shop.grant(["SELECT ON shop.passing"]);
    const box = new Sandbox(t);
    const calls = await copy(await box.serve(env), "passing", "SELECT * FROM shop.passing");
    await shop.sql("DROP TABLE shop.passing");
    const fine = calls.map(() => "ok");
    // A new process remembers no answer.
    assert.deepEqual(await codes(await box.serve(env), calls), fine);
    await shop.stop();
    t.after(() => shop.restart());
    assert.deepEqual(await codes(await box.serve(env), calls), fine);
  });

  test(`${shop.engine}: a caller's results end when the account loses the caller's role`, async (t) => {
    await shop.create("hours");
    await shop.grant(["SELECT ON shop.hours"]);
    const box = new Sandbox(t);
    const clerk = (await HttpServer.start(box, env)).as(
      addToken(box, "clerk", ["--database-role", "clerks"]),
    );
    const { result_id } = await clerk.query("SELECT * FROM shop.hours");
    await shop.grant(["SELECT ON shop.hours"], false);
    await becomes("NOT_ALLOWED", clerk, [["get_result", { result_id }]]);
  });
}

test("a refused sign-in ends every copy, and a working one brings them back, even of a dropped table", async (t) => {
  for (const [shop, { url, sql }] of [
    [shops[0], clickhouse],
    [shops[1], postgres],
  ] as const) {
    await shop.create("tips");
    await shop.grant(["SELECT ON shop.tips"]);
    const env = { ASSAY_URL: url("reader"), ASSAY_DATA: undefined };
    const box = new Sandbox(t);
    const server = await box.serve(env);
    await server.call("edit_cube", { name: "tips", sql: "SELECT * FROM shop.tips" });
    const calls: Call[] = [
      ["get_result", { result_id: (await server.query("SELECT * FROM shop.tips")).result_id }],
      ["execute_query", { source: "local", sql: "SELECT * FROM cubes.tips" }],
    ];
    await sql("DROP TABLE shop.tips");
    const wrong = Object.assign(new URL(env.ASSAY_URL), { password: "outdated" }).href;
    assert.deepEqual(await codes(await box.serve({ ...env, ASSAY_URL: wrong }), calls), [
      "NOT_ALLOWED",
      "NOT_ALLOWED",
    ]);
    if (shop.engine === "postgres") {
      await sql("ALTER ROLE reader NOLOGIN");
      const found = await codes(await box.serve(env), calls);
      await sql("ALTER ROLE reader LOGIN");
      assert.deepEqual(found, ["NOT_ALLOWED", "NOT_ALLOWED"]);
    }
    assert.deepEqual(await codes(await box.serve(env), calls), ["ok", "ok"]);
  }
});

test("a source that hangs is asked once, not once for each table", async (t) => {
  let isHung = false;
  let asked = 0;
  const target = new URL(clickhouse.url());
  const proxy = net.createServer((client) => {
    client.on("error", () => client.destroy());
    if (isHung)
      return void client.on(
        "data",
        (bytes) => (asked += bytes.toString().split("LIMIT 0").length - 1),
      );
    const upstream = net
      .connect(Number(target.port), target.hostname)
      .on("error", () => client.destroy());
    client.pipe(upstream).pipe(client);
  });
  await once(proxy.listen(0, "127.0.0.1"), "listening");
  t.after(() => void proxy.close());
  const env = {
    ASSAY_URL: Object.assign(new URL(target), { port: (proxy.address() as net.AddressInfo).port })
      .href,
    ASSAY_DATA: undefined,
  };
  const box = new Sandbox(t);
  const { result_id } = await (
    await box.serve(env)
  ).query("SELECT count() FROM shop.t, vault.secrets");
  isHung = true;
  assert.deepEqual(
    [(await (await box.serve(env)).call("get_result", { result_id })).rows, asked],
    [[[1000]], 0],
  );
});

test("an export of store format 6 is withheld while its tables cannot be told", async (t) => {
  const server = await serveShop(t, { ASSAY_URL: clickhouse.url() });
  await clickhouse.sql("CREATE VIEW shop.brief AS SELECT 1 AS n");
  const { url } = await server.as().call("export_query", { sql: "SELECT * FROM shop.brief" });
  inSqlite(
    path.join(server.box.home, "assay.db"),
    "UPDATE exports SET origins = 'null', size_bytes = 0",
  );
  assert.equal(await server.status(url), 200);
  await clickhouse.stop();
  // A new process has yet to have the statement parsed.
  const later = await HttpServer.start(server.box, {
    ASSAY_TOKEN: TOKEN,
    ASSAY_URL: clickhouse.url(),
  });
  const meanwhile = await later.status(url);
  await clickhouse.restart();
  assert.deepEqual([meanwhile, await later.status(url)], [503, 200]);
});

test("the audit log names the tables behind a cube, a scratch table and a sandbox", async (t) => {
  const { box } = await serveShop(t);
  const server = await box.serve();
  const calls = await copy(
    server,
    "takings",
    "SELECT item, sum(price) AS total FROM orders GROUP BY item",
  );
  await server.call("edit_metric", {
    name: "takings",
    sql: "SELECT sum(total) AS value FROM cubes.takings",
  });
  const folder = path.join(box.home, "security_audit");
  for (const [tool, args] of [
    ...calls.slice(1, -2),
    ["describe_table", { table: "scratch.takings_again", lean: true }],
    ["query_sandbox", { sandbox_id: "takings", sql: "DELETE FROM data WHERE total > 4" }],
    ["metric", { name: "takings" }],
    ["run_sql_multi", { queries: { one: "SELECT * FROM cubes.takings" } }],
  ] as Call[]) {
    await server.call(tool, args);
    const line = readJsonLines(path.join(folder, fs.readdirSync(folder).sort().at(-1))).at(-1);
    const tables = [line, ...(line.statements ?? [])].flatMap((each) => each.tables);
    assert.ok(tables.includes("default.orders"), `${tool}: ${tables}`);
  }
});

test("its owner or an admin deletes a result, an export or a report, and nobody else", async (t) => {
  const server = await serveShop(t);
  const [ana, bob] = ["ana", "bob"].map((name) => server.as(addToken(server.box, name)));
  for (const deleter of [ana, server.as()]) {
    const { report_id, result_id, path: page, url } = await makeReport(ana);
    const large = await ana.query("SELECT number FROM numbers(10000)", { max_rows: 10000 });
    const file = await ana.call("export_query", { sql: "SELECT * FROM orders" });
    assert.deepEqual(namesOf((await deleter.call("list_exports")).exports), [
      path.basename(file.path),
    ]);
    assert.deepEqual((await bob.call("list_exports")).exports, []);
    const deletions: Call[] = [
      ["delete_result", { result_id }],
      ["delete_result", { result_id: large.result_id }],
      ["delete_export", { name: file.url }],
      ["delete_report", { report_id }],
    ];
    const missing = deletions.map(() => "NOT_FOUND");
    assert.deepEqual(await codes(bob, deletions), missing);
    assert.deepEqual(
      await codes(deleter, deletions),
      deletions.map(() => "ok"),
    );
    assert.deepEqual(await codes(deleter, deletions), missing);
    assert.deepEqual(
      await codes(ana, [
        ["get_result", { result_id }],
        ["open_report", { report_id }],
      ]),
      ["NOT_FOUND", "NOT_FOUND"],
    );
    assert.deepEqual([await server.status(url), await server.status(file.url)], [404, 404]);
    assert.deepEqual(
      [page, file.path, path.join(server.box.home, "blobs/results", large.result_id)].filter(
        fs.existsSync,
      ),
      [],
    );
  }
});
