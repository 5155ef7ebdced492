// Stored rows end when a row policy hides more, though its condition looks the same.
import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { test } from "node:test";
import { startCluster } from "../../servers/clickhouse.ts";
import { usersXml } from "../../servers/clickhouse_config.ts";
import { range } from "../support/data.ts";
import { startGateway } from "../support/gateway.ts";
import { Sandbox } from "../support/sandbox.ts";
import { inSqlite } from "../support/sqlite.ts";
import { clickHouseShop, postgresShop } from "../support/warehouses.ts";
import { type Call, codes, copy } from "./stored_rows.ts";

const ROWS = "SELECT 'tea' AS item, 7 AS total UNION ALL SELECT 'cake', 9";
const ALLOWED = "item IN (SELECT item FROM shop.allowed WHERE who = 'reader')";
const grants = ["GRANT SELECT, dictGet ON shop.*"];
const filters = {
  "shop.sales": ALLOWED,
  "shop.logged": ALLOWED,
  "shop.wide": ALLOWED.replace("item", "if(total = 1, 'cake', 'tea')"),
  "shop.by_dictionary": "dictHas('shop.lookup', ('reader', item))",
  "shop.listed": "item IN ('tea', 'cake')",
  "shop.by_program": "is_shown(item)",
  "shop.by_lambda": "is_allowed(item)",
  "shop.closed": "0",
};
const clickhouse = await clickHouseShop({
  // It runs in the server's folder, where a file with an item's name hides that item.
  functions: { is_shown: 'while read item; do test -e "$item"; echo $?; done' },
  users: { reader: { settings: { readonly: 1 }, grants, filters } },
});
const postgres = await postgresShop();

const DEPTH = 12;
for (const statement of [
  "CREATE TABLE shop.allowed (who String, item String) ENGINE = MergeTree ORDER BY who",
  `CREATE FUNCTION is_allowed AS (x) -> ${ALLOWED.replace("item", "x")}`,
  ...["sales", "by_dictionary", "by_program", "by_lambda", "listed", "closed", "open"].map(
    (table) => `CREATE TABLE shop.${table} ENGINE = MergeTree ORDER BY total AS ${ROWS}`,
  ),
  `CREATE TABLE shop.logged ENGINE = Log AS ${ROWS}`,
  "CREATE TABLE shop.wide ENGINE = MergeTree ORDER BY total AS SELECT number AS total FROM numbers(1500)",
  `CREATE DICTIONARY shop.lookup (who String, item String) PRIMARY KEY who, item
    SOURCE(CLICKHOUSE(TABLE 'allowed' DB 'shop')) LAYOUT(COMPLEX_KEY_DIRECT())`,
  "CREATE TABLE shop.merged (total UInt8) ENGINE = Merge(shop, '^sales$')",
  "CREATE VIEW shop.level0 AS SELECT total FROM shop.sales",
  ...range(DEPTH).map((n) => `CREATE VIEW shop.level${n + 1} AS SELECT * FROM shop.level${n}`),
  "CREATE VIEW shop.unseen AS SELECT total FROM shop.logged",
])
  await clickhouse.sql(statement);

await postgres.sql(`CREATE TABLE shop.allowed (who text, item text); CREATE ROLE author;
  CREATE FUNCTION shop.may(text) RETURNS bool LANGUAGE sql STABLE SECURITY DEFINER
    AS $$SELECT ${ALLOWED.replace("item", () => "$1")}$$`);
for (const [table, condition] of Object.entries({
  sales: ALLOWED,
  by_function: "shop.may(item)",
  listed: "item IN ('tea', 'cake')",
})) {
  await postgres.sql(`CREATE TABLE shop.${table} AS ${ROWS};
    ALTER TABLE shop.${table} ENABLE ROW LEVEL SECURITY; CREATE POLICY own ON shop.${table} USING (${condition})`);
}
await postgres.sql(`CREATE VIEW shop.owned AS SELECT total FROM shop.sales; ALTER VIEW shop.owned OWNER TO author;
  CREATE VIEW shop.unseen AS SELECT total FROM shop.by_function; ALTER VIEW shop.unseen OWNER TO author;
  CREATE TABLE shop.open AS ${ROWS}; ANALYZE;
  GRANT USAGE ON SCHEMA shop TO author; GRANT SELECT ON ALL TABLES IN SCHEMA shop TO reader, author`);

/** Each call of these starts a new process, which remembers no answer. */
function readerAt(box: Sandbox, url: string) {
  const serve = () =>
    box.serve({ ASSAY_URL: url, ASSAY_DATA: undefined, ASSAY_SCHEDULE_SECONDS: "0" });
  return {
    serve,
    outcomes: async (calls: Call[]) => codes(await serve(), calls),
    async results(tables: string[]) {
      const server = await serve();
      const calls: Call[] = [];
      for (const table of tables) {
        const { result_id } = await server.query(`SELECT total FROM shop.${table} LIMIT 5`);
        calls.push(["get_result", { result_id }]);
      }
      return calls;
    },
  };
}
const all = (calls: Call[], code: string) => calls.map(() => code);

for (const { shop, others, coarse } of [
  {
    shop: clickhouse,
    others: ["logged", "by_dictionary", "by_lambda", "merged", "level0", `level${DEPTH}`],
    coarse: "wide",
  },
  { shop: postgres, others: ["by_function"], coarse: "owned" },
]) {
  async function allow(...rows: string[]) {
    await shop.sql("TRUNCATE TABLE shop.allowed");
    await shop.sql(`INSERT INTO shop.allowed VALUES ${rows.join(", ")}`);
  }
  const [TEA, CAKE] = ["('reader', 'tea')", "('reader', 'cake')"];

  test(`${shop.engine}: a change in what a row policy looks up ends the copies that it affects`, async (t) => {
    await allow(TEA, CAKE, "('other', 'tea')");
    const reader = readerAt(new Sandbox(t), shop.url("reader"));
    const calls = await copy(await reader.serve(), "sales", "SELECT * FROM shop.sales");
    calls.push(...(await reader.results(others)));

    // Another reader loses a right, and this one gains a right and a row.
    await allow(TEA, CAKE, "('reader', 'jam')");
    await shop.sql("INSERT INTO shop.sales VALUES ('jam', 3)");
    assert.deepEqual(await reader.outcomes(calls), all(calls, "ok"));

    calls.push(...(await reader.results([coarse])));
    const unaffected = await reader.results(["listed"]);
    await allow(TEA, "('reader', 'jam')");
    assert.deepEqual(await reader.outcomes([...calls, ...unaffected]), [
      ...all(calls, "NOT_ALLOWED"),
      "ok",
    ]);
    await allow(TEA, CAKE, "('reader', 'jam')");
    assert.deepEqual(await reader.outcomes(calls), all(calls, "ok"));
  });

  test(`${shop.engine}: rows under a policy whose effect cannot be seen answer for a minute`, async (t) => {
    await allow(TEA);
    const box = new Sandbox(t);
    const reader = readerAt(box, shop.url("reader"));
    const { rows, warnings, result_id } = await (
      await reader.serve()
    ).query("SELECT total FROM shop.unseen");
    assert.deepEqual(rows, [[7]]);
    assert.match(warnings.join(), /for a minute only/);
    assert.deepEqual(await reader.outcomes([["get_result", { result_id }]]), ["ok"]);

    const store = path.join(box.home, "assay.db");
    const [mark, time] = /unknown:(\d+)/.exec(inSqlite(store, "SELECT receipt FROM results"));
    inSqlite(
      store,
      `UPDATE results SET receipt = replace(receipt, '${mark}', 'unknown:${Number(time) - 60_000}')`,
    );
    const { message } = await (await reader.serve()).failure("get_result", { result_id });
    assert.match(message, /cannot tell when a row policy of shop.unseen hides more/);
  });
}

test("clickhouse: a row policy on another shard ends stored rows, even on a server before 25.1", async (t) => {
  const reader = { settings: { readonly: 2 }, grants };
  const cluster = await startCluster({ users: { reader } });
  t.after(() => cluster.close());
  const [first, second] = cluster.shards;
  for (const shard of cluster.shards) {
    await shard.sql("CREATE DATABASE shop");
    await shard.sql(`CREATE TABLE shop.part ENGINE = MergeTree ORDER BY item AS ${ROWS}`);
    await shard.sql(
      "CREATE TABLE shop.allowed ENGINE = Log AS SELECT 'reader' AS who, 'tea' AS item",
    );
  }
  await first.sql("CREATE TABLE shop.whole AS shop.part ENGINE = Distributed(pair, shop, part)");
  await first.sql("CREATE VIEW shop.shown AS SELECT * FROM shop.whole");
  // Like such a server, this one now has no EXPLAIN setting of that name.
  const oldUrl = await startGateway(
    t,
    first,
    ({ sql, forward }) => forward(sql.replace("EXPLAIN distributed", "EXPLAIN no_such_setting")),
    "reader",
  );
  const old = readerAt(new Sandbox(t), oldUrl.replace("/default", "/shop"));
  const calls = await old.results(["whole", "shown"]);
  assert.deepEqual(await old.outcomes(calls), ["ok", "ok"]);
  assert.deepEqual((await (await old.serve()).query("SELECT * FROM shop.shown")).warnings, []);

  fs.writeFileSync(
    path.join(second.dataFolder, "../users.xml"),
    usersXml({ reader: { ...reader, filters: { "shop.part": ALLOWED } } }),
  );
  await second.restart();
  assert.deepEqual(await old.outcomes(calls), ["NOT_ALLOWED", "NOT_ALLOWED"]);

  // A newer server shows the condition, and what it lets through on each shard.
  const current = readerAt(new Sandbox(t), first.url("reader", "shop"));
  const filtered = await current.results(["whole"]);
  assert.deepEqual(await current.outcomes(filtered), ["ok"]);
  await second.sql("TRUNCATE TABLE shop.allowed");
  assert.deepEqual(await current.outcomes(filtered), ["NOT_ALLOWED"]);
});

test("clickhouse: stored rows end when a policy's executable function hides more", async (t) => {
  const reader = readerAt(new Sandbox(t), clickhouse.url("reader"));
  const calls = await reader.results(["by_program"]);
  assert.deepEqual(await reader.outcomes(calls), ["ok"]);
  fs.writeFileSync(path.join(clickhouse.dataFolder, "../cake"), "");
  assert.deepEqual(await reader.outcomes(calls), ["NOT_ALLOWED"]);
});

for (const { shop, hidden } of [
  { shop: clickhouse, hidden: ["listed", "closed", "logged", "merged"] },
  { shop: postgres, hidden: ["listed", "sales"] },
]) {
  test(`${shop.engine}: a caller under a row policy is not told the table's size`, async (t) => {
    for (const user of ["reader", "admin"]) {
      const server = await readerAt(new Sandbox(t), shop.url(user)).serve();
      const listed = (await server.call("list_tables", { database: "shop" })).tables;
      const profiled = (await server.call("profile_schema", { schema: "shop" })).tables;
      for (const table of [...hidden, "open"]) {
        const { total_rows, size, engine } = listed.find((each: any) => each.name === table);
        const { est_rows, bytes } = profiled.find((each: any) => each.table === table);
        const { freshness } = await server.call("describe_table", { table: `shop.${table}` });
        const sizes = [total_rows, size, est_rows, bytes, freshness.rows, freshness.bytes];
        assert.ok(engine);
        if (user === "reader" && table !== "open")
          assert.deepEqual(sizes.filter(Boolean), [], table);
        else if (["listed", "open"].includes(table)) assert.ok(sizes.every(Boolean), table);
      }
    }
  });
}
