// Stored rows end when a row policy narrows, and when a revoked table is renamed or dropped.
import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { test } from "node:test";
import { type ClickHouse, startCluster } from "../../servers/clickhouse.ts";
import { usersXml } from "../../servers/clickhouse_config.ts";
import { until } from "../support/engine.ts";
import { Sandbox } from "../support/sandbox.ts";
import { inSqlite } from "../support/sqlite.ts";
import { clickHouseShop, postgresShop, type Warehouse } from "../support/warehouses.ts";
import { type Call, codes, copy } from "./stored_rows.ts";

const [clickhouse, postgres] = [await clickHouseShop(), await postgresShop()];
const ROWS = "SELECT 'tea' AS item, 7 AS total UNION ALL SELECT 'cake', 9";

/** This server's rights are all in a file. */
async function setClickHouseReader(
  grants: string[],
  filters = {},
  server: ClickHouse = clickhouse,
) {
  const reader = { settings: { readonly: 1 }, grants: grants.map((on) => `GRANT ${on}`), filters };
  fs.writeFileSync(path.join(server.dataFolder, "../users.xml"), usersXml({ reader }));
  await server.restart();
}

const envOf = (shop: Warehouse) => ({
  ASSAY_URL: shop.url("reader"),
  ASSAY_DATA: undefined,
  ASSAY_SCHEDULE_SECONDS: "0",
});

/** The distinct outcomes of `calls` in a new process, which remembers no answer. */
async function outcomes(box: Sandbox, shop: Warehouse, calls: Call[]) {
  return [...new Set(await codes(await box.serve(envOf(shop)), calls))];
}

async function resultsOf(box: Sandbox, shop: Warehouse, tables: string[]): Promise<Call[]> {
  const server = await box.serve(envOf(shop));
  const calls: Call[] = [];
  for (const table of tables) {
    const { result_id } = await server.query(`SELECT item FROM shop.${table}`);
    calls.push(["get_result", { result_id }]);
  }
  return calls;
}

const policies = [
  {
    shop: clickhouse,
    time: "toDateTime(total)",
    async create() {
      await clickhouse.sql(`CREATE TABLE shop.sales ENGINE = MergeTree ORDER BY item AS ${ROWS}`);
      await clickhouse.sql("CREATE VIEW shop.shown AS SELECT * FROM shop.sales");
    },
    filter: (condition?: string) =>
      setClickHouseReader(["SELECT ON shop.*"], condition && { "shop.sales": condition }),
  },
  {
    shop: postgres,
    time: "to_timestamp(total)",
    create: () =>
      postgres.sql(`CREATE TABLE shop.sales AS ${ROWS}; CREATE POLICY own ON shop.sales USING (true);
        CREATE VIEW shop.shown AS SELECT * FROM shop.sales; CREATE ROLE author; ALTER VIEW shop.shown OWNER TO author;
        GRANT SELECT ON shop.sales, shop.shown TO reader, author`),
    filter: (condition?: string) =>
      postgres.sql(`ALTER TABLE shop.sales ${condition ? "ENABLE" : "DISABLE"} ROW LEVEL SECURITY;
        ALTER POLICY own ON shop.sales USING (${condition ?? "true"})`),
  },
];

for (const { shop, create, filter, time } of policies) {
  test(`${shop.engine}: a new or changed row policy ends every copy, until the policy is lifted`, async (t) => {
    await create();
    await filter();
    const box = new Sandbox(t);
    const whole = await copy(await box.serve(envOf(shop)), "sales", "SELECT * FROM shop.sales");
    whole.push(...(await resultsOf(box, shop, ["shown"])));

    // The clock is in this policy, and its moving is no change.
    await filter(`total < 8 AND ${time} < now()`);
    assert.deepEqual(await outcomes(box, shop, whole), ["NOT_ALLOWED"]);
    const server = await box.serve(envOf(shop));
    await server.call("refresh_cube", { name: "sales" });
    assert.deepEqual(await server.rows("SELECT item FROM cubes.sales"), [["tea"]]);
    const filtered = await resultsOf(box, shop, ["sales", "shown"]);
    const now = () => shop.sql("SELECT date_trunc('second', now())");
    const then = await now();
    await until("the clock has moved", async () => (await now()) !== then);
    assert.deepEqual(await outcomes(box, shop, filtered), ["ok"]);

    await filter("total < 5");
    assert.deepEqual(await outcomes(box, shop, filtered), ["NOT_ALLOWED"]);
    await filter();
    assert.deepEqual(await outcomes(box, shop, [...whole, ...filtered]), ["ok"]);
  });
}

test("postgres: another role's policy, or a further permissive one, ends nothing", async (t) => {
  await postgres.sql(`CREATE TABLE shop.stock AS ${ROWS}; GRANT SELECT ON shop.stock TO reader; CREATE ROLE others;
    ALTER TABLE shop.stock ENABLE ROW LEVEL SECURITY; CREATE POLICY few ON shop.stock USING (total < 8)`);
  const box = new Sandbox(t);
  const calls = await resultsOf(box, postgres, ["stock"]);
  await postgres.sql(`CREATE POLICY more ON shop.stock TO reader USING (total > 8);
    CREATE POLICY theirs ON shop.stock AS RESTRICTIVE TO others USING (false)`);
  assert.deepEqual(await outcomes(box, postgres, calls), ["ok"]);
  await postgres.sql("GRANT others TO reader");
  assert.deepEqual(await outcomes(box, postgres, calls), ["NOT_ALLOWED"]);
});

test("clickhouse: a revoked table's rows stay refused when it is dropped or renamed", async (t) => {
  const tables = ["dropped", "renamed", "written", "kept", "partly"];
  for (const table of tables)
    await clickhouse.sql(`CREATE TABLE shop.${table} ENGINE = Log AS ${ROWS}`);
  await setClickHouseReader(["SELECT ON shop.*"]);
  const box = new Sandbox(t);
  const calls = await resultsOf(box, clickhouse, tables);
  await setClickHouseReader([
    "INSERT ON shop.written",
    "SELECT ON shop.kept",
    "SELECT(item) ON shop.partly",
  ]);
  await clickhouse.sql("RENAME TABLE shop.renamed TO shop.archive");
  await clickhouse.sql("DROP TABLE shop.dropped, shop.written, shop.kept, shop.partly");
  assert.deepEqual(await codes(await box.serve(envOf(clickhouse)), calls), [
    "NOT_ALLOWED",
    "NOT_ALLOWED",
    "NOT_ALLOWED",
    "ok",
    "ok",
  ]);
});

async function createOnPostgres(tables: string[]) {
  for (const table of tables)
    await postgres.sql(
      `CREATE TABLE shop.${table} AS ${ROWS}; GRANT SELECT ON shop.${table} TO reader`,
    );
}

test("postgres: stored rows follow their table through a rename, and its name through a rebuild", async (t) => {
  const tables = ["revoked", "replaced", "renamed", "rebuilt"];
  await createOnPostgres(tables);
  const box = new Sandbox(t);
  const calls = await resultsOf(box, postgres, tables);
  await postgres.sql(
    "REVOKE SELECT ON shop.revoked, shop.replaced FROM reader; DROP TABLE shop.rebuilt",
  );
  for (const table of tables.slice(0, 3))
    await postgres.sql(`ALTER TABLE shop.${table} RENAME TO old_${table}`);
  await createOnPostgres(["replaced", "rebuilt"]);
  assert.deepEqual(await codes(await box.serve(envOf(postgres)), calls), [
    "NOT_ALLOWED",
    "NOT_ALLOWED",
    "ok",
    "ok",
  ]);
  await postgres.sql("GRANT SELECT ON shop.old_revoked, shop.old_replaced TO reader");
  assert.deepEqual(await outcomes(box, postgres, calls), ["ok"]);
});

test("postgres: a server sees a REVOKE unasked, so a later DROP does not undo it", async (t) => {
  await createOnPostgres(["closed", "open"]);
  const box = new Sandbox(t);
  const calls = await resultsOf(box, postgres, ["closed", "open"]);
  await postgres.sql("REVOKE SELECT ON shop.closed FROM reader");
  await box.serve({ ...envOf(postgres), ASSAY_SCHEDULE_SECONDS: "0.05" });
  await until(
    "the REVOKE is recorded",
    () => inSqlite(path.join(box.home, "assay.db"), "SELECT id FROM revocations") !== "[]",
  );
  await postgres.sql("DROP TABLE shop.closed, shop.open");
  assert.deepEqual(await codes(await box.serve(envOf(postgres)), calls), ["NOT_ALLOWED", "ok"]);
});

test("clickhouse: a new row policy on a view holds at once, though its arithmetic is checked", async (t) => {
  await clickhouse.sql("CREATE VIEW shop.doubled AS SELECT id, id * 2 AS twice FROM shop.t");
  await setClickHouseReader(["SELECT ON shop.*"]);
  const server = await new Sandbox(t).serve(envOf(clickhouse));
  const sql = "SELECT sum(id) FROM shop.doubled";
  assert.deepEqual(await server.rows(sql), [[500500]]);
  await setClickHouseReader(["SELECT ON shop.*"], { "shop.doubled": "id = 1" });
  assert.deepEqual(await server.rows(sql), [[1]]);
});

test("postgres: a REVOKE that a DROP hides ends the stored rows, and a rebuilt table keeps them", async (t) => {
  await createOnPostgres(["hushed", "remade"]);
  const box = new Sandbox(t);
  const calls = await resultsOf(box, postgres, ["hushed", "remade"]);
  const later = async (seconds: number) => {
    inSqlite(
      path.join(box.home, "assay.db"),
      `UPDATE watched_tables SET seen_at = seen_at - ${seconds * 1000}`,
    );
    return codes(await box.serve(envOf(postgres)), calls);
  };
  await postgres.sql(
    "REVOKE SELECT ON shop.hushed FROM reader; DROP TABLE shop.hushed, shop.remade",
  );
  await createOnPostgres(["remade"]);
  assert.deepEqual(await later(60), ["NOT_ALLOWED", "ok"]);

  // With default privileges, a table may be missing for a whole run of dbt.
  await postgres.sql(`DROP TABLE shop.remade;
    ALTER DEFAULT PRIVILEGES IN SCHEMA shop GRANT SELECT ON TABLES TO reader`);
  t.after(() =>
    postgres.sql("ALTER DEFAULT PRIVILEGES IN SCHEMA shop REVOKE SELECT ON TABLES FROM reader"),
  );
  assert.equal((await later(3600))[1], "ok");
  assert.deepEqual(await later(86_400), ["NOT_ALLOWED", "NOT_ALLOWED"]);
  await postgres.sql("GRANT pg_read_all_data TO reader");
  t.after(() => postgres.sql("REVOKE pg_read_all_data FROM reader"));
  assert.deepEqual(await later(0), ["ok", "ok"]);
});

test("clickhouse: a policy that changes only a date that a function makes ends the stored rows", async (t) => {
  await clickhouse.sql(
    `CREATE TABLE shop.dated ENGINE = MergeTree ORDER BY item AS SELECT *, today() AS day FROM (${ROWS})`,
  );
  for (const [before, after] of [
    ["today() - 30", "today() - 27"],
    ["toDate('2025-01-01')", "toDate('2025-02-01')"],
    ["now64() - INTERVAL 50 HOUR", "now64() - INTERVAL 48 HOUR"],
  ]) {
    const since = (start: string) =>
      setClickHouseReader(["SELECT ON shop.*"], { "shop.dated": `day >= ${start}` });
    await since(before);
    const box = new Sandbox(t);
    const calls = await resultsOf(box, clickhouse, ["dated"]);
    assert.deepEqual(await outcomes(box, clickhouse, calls), ["ok"], before);
    await since(after);
    assert.deepEqual(await outcomes(box, clickhouse, calls), ["NOT_ALLOWED"], after);
  }
});

test("clickhouse: a new row policy on another shard ends the stored rows", async (t) => {
  const cluster = await startCluster();
  t.after(() => cluster.close());
  const [first, second] = cluster.shards;
  for (const shard of cluster.shards) {
    await shard.sql("CREATE DATABASE shop");
    await shard.sql(`CREATE TABLE shop.part ENGINE = MergeTree ORDER BY item AS ${ROWS}`);
  }
  await first.sql("CREATE TABLE shop.whole AS shop.part ENGINE = Distributed(pair, shop, part)");
  const shop = { ...clickhouse, url: (user = "admin") => first.url(user, "shop") };
  const box = new Sandbox(t);
  const calls = await resultsOf(box, shop, ["whole"]);
  assert.deepEqual(await outcomes(box, shop, calls), ["ok"]);
  await setClickHouseReader(["SELECT ON shop.*"], { "shop.part": "total < 8" }, second);
  assert.equal(await first.sql("SELECT count() FROM shop.whole", "reader"), "3\n");
  assert.deepEqual(await outcomes(box, shop, calls), ["NOT_ALLOWED"]);
  assert.deepEqual(await outcomes(box, shop, await resultsOf(box, shop, ["whole"])), ["ok"]);
});
