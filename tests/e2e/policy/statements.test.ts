import assert from "node:assert/strict";
import { test, type TestContext } from "node:test";
import { until } from "../support/engine.ts";
import { Sandbox } from "../support/sandbox.ts";
import type { Conversation } from "../support/server.ts";
import { clickHouseShop, postgresShop, type Warehouse } from "../support/warehouses.ts";
import { writePolicy } from "./support.ts";

const ROWS = `(1, 'ana@example.com', 61000, 'EMEA'), (2, 'ben@example.com', 72000, 'APAC'),
  (3, 'cho@example.com', 83000, 'EMEA')`;
const HIDDEN = /example\.com|61000|72000|83000|APAC/;
const STAFF = {
  to: "*",
  table: "shop.staff",
  columns: { email: "hash", salary: "deny" },
  rows: "region = 'EMEA'",
};

const clickhouse = await clickHouseShop({ queryLog: true });
for (const statement of [
  `CREATE TABLE shop.staff (id Int32, email String, salary Int32, region String,
     monthly Int32 ALIAS intDiv(salary, 12), host String MATERIALIZED upper(email))
   ENGINE = ReplacingMergeTree ORDER BY id`,
  `INSERT INTO shop.staff VALUES ${ROWS}`,
  "CREATE TABLE shop.merged AS shop.staff ENGINE = Merge('shop', '^staff$')",
])
  await clickhouse.sql(statement);

const postgres = await postgresShop();
await postgres.sql(`
  CREATE TABLE shop.staff (id int PRIMARY KEY, email text, salary int, region text,
    monthly int GENERATED ALWAYS AS (salary / 12) STORED) PARTITION BY RANGE (id);
  CREATE TABLE shop.staff_low PARTITION OF shop.staff FOR VALUES FROM (0) TO (3);
  CREATE TABLE shop.staff_high PARTITION OF shop.staff FOR VALUES FROM (3) TO (9);
  INSERT INTO shop.staff VALUES ${ROWS};
  CREATE MATERIALIZED VIEW shop.kept AS SELECT * FROM shop.staff;
  CREATE FUNCTION shop.top_pay() RETURNS int LANGUAGE sql STABLE AS 'SELECT max(salary) FROM shop.staff';
  ANALYZE;`);

for (const server of [clickhouse, postgres]) {
  await server.sql("CREATE VIEW shop.pay AS SELECT id, salary FROM shop.staff");
  await server.sql("CREATE VIEW shop.top AS SELECT max(salary) AS most FROM shop.pay");
  await server.sql("CREATE VIEW shop.plain AS SELECT count(*) AS n FROM shop.t");
}

function serve(t: TestContext, server: Warehouse, ...rules: object[]) {
  const box = new Sandbox(t);
  return box.serve({ ASSAY_URL: server.url(), ...writePolicy(box, { rules }) });
}

async function assertRefused(server: Conversation, ...statements: string[]) {
  for (const sql of statements) {
    const error = await server.failure("execute_query", { sql });
    assert.equal(error.code, "NOT_ALLOWED", `${sql}: ${error.message}`);
    assert.doesNotMatch(JSON.stringify(error), HIDDEN, sql);
  }
}

for (const warehouse of [clickhouse, postgres]) {
  const { engine } = warehouse;

  test(`${engine}: a denied column is refused, and so is one computed from it`, async (t) => {
    const server = await serve(t, warehouse, STAFF);
    const reply = await server.query("SELECT * FROM staff ORDER BY id");
    assert.deepEqual(reply.columns, ["id", "email", "region"]);
    assert.deepEqual(
      reply.rows.map(([id]: number[]) => id),
      [1, 3],
    );
    assert.deepEqual(await server.rows("SELECT max(shop.staff.id) FROM shop.staff"), [[3]]);
    await assertRefused(
      server,
      "SELECT salary FROM staff",
      "SELECT monthly FROM staff",
      "SELECT id FROM staff s WHERE s.salary > 70001",
      "SELECT id FROM staff ORDER BY salary",
    );
  });

  test(`${engine}: a view of a governed table is refused until a rule names it`, async (t) => {
    const server = await serve(t, warehouse, STAFF);
    await assertRefused(server, "SELECT * FROM pay", "SELECT * FROM shop.top");
    assert.deepEqual(await server.rows("SELECT n FROM plain"), [[1000]]);

    const named = await serve(t, warehouse, STAFF, { to: "*", table: "shop.top" });
    assert.deepEqual(await named.rows("SELECT most FROM shop.top"), [[83000]]);
    await assertRefused(named, "SELECT * FROM pay");
    await assertRefused(
      await serve(t, warehouse, STAFF, { to: "*", table: "shop.to*", rows: "most > 0" }),
      "SELECT * FROM shop.top",
    );
  });

  test(`${engine}: no plan or catalog tells of a governed table`, async (t) => {
    const server = await serve(t, warehouse, STAFF);
    await assertRefused(
      server,
      "EXPLAIN SELECT * FROM staff",
      "SELECT * FROM information_schema.columns",
      engine === "postgres" ? "SELECT * FROM pg_stats" : "SELECT * FROM system.parts_columns",
    );
    const sql = "SELECT email FROM staff";
    assert.equal((await server.failure("explain_query", { sql })).code, "NOT_ALLOWED");
    await server.call("explain_query", { sql: "SELECT * FROM t" });
  });

  test(`${engine}: a database that is named cubes is governed as any other`, async (t) => {
    await warehouse.sql(`CREATE ${engine === "postgres" ? "SCHEMA" : "DATABASE"} cubes`);
    await warehouse.sql("CREATE VIEW cubes.pay AS SELECT 1 AS id, 61000 AS salary");
    const rule = { to: "*", table: "cubes.*", columns: { salary: "deny" } };
    const server = await serve(t, warehouse, rule);
    assert.deepEqual(await server.rows("SELECT * FROM cubes.pay"), [[1]]);
  });

  test(`${engine}: a table is refused once its rule's column is renamed`, async (t) => {
    await warehouse.sql(
      `CREATE TABLE shop.cards (id int, number text) ${engine === "postgres" ? "" : "ENGINE = MergeTree ORDER BY id"}`,
    );
    await warehouse.sql("INSERT INTO shop.cards VALUES (1, 'ana@example.com')");
    const rule = { to: "*", table: "cards", columns: { number: "deny" } };
    const server = await serve(t, warehouse, rule);
    assert.deepEqual(await server.rows("SELECT * FROM cards"), [[1]]);
    await warehouse.sql("ALTER TABLE shop.cards RENAME COLUMN number TO pan");
    await assertRefused(server, "SELECT * FROM cards", "SELECT pan FROM cards");
  });
}

test("ClickHouse: no other way to a table's rows passes its rules", async (t) => {
  const server = await serve(t, clickhouse, STAFF);
  assert.deepEqual(await server.rows("SELECT count(*) FROM staff FINAL"), [[2]]);
  assert.deepEqual(await server.rows("SELECT count(*) FROM staff s FINAL WHERE s.id > 1"), [[1]]);
  await assertRefused(
    server,
    "SELECT host FROM staff",
    "SELECT * FROM merged",
    "SELECT * FROM merge('shop', '^staff$')",
    "SELECT * FROM view(SELECT * FROM staff)",
    "SELECT id FROM staff PREWHERE salary > 70001",
    "SHOW CREATE TABLE staff",
    "WITH 'EMEA' AS region SELECT id FROM staff",
    "WITH (a, b) -> 1 AS equals SELECT id FROM staff",
  );
});

test("PostgreSQL: partitions inherit rules, and functions need one", async (t) => {
  const server = await serve(t, postgres, STAFF);
  assert.deepEqual(await server.rows("SELECT id FROM staff_low"), [[1]]);
  assert.deepEqual(await server.rows("SELECT count(*) FROM ONLY staff"), [[0]]);
  await assertRefused(
    server,
    "SELECT salary FROM staff_high",
    "SELECT * FROM kept",
    "SELECT shop.top_pay()",
    "SELECT id FROM staff TABLESAMPLE SYSTEM (100)",
    "SELECT query_to_xml('SELECT * FROM shop.staff', true, true, '')",
    "SELECT table_to_xml('shop.staff', true, true, '')",
  );
  const named = await serve(t, postgres, STAFF, { to: "*", function: "shop.top_pay" });
  assert.deepEqual(await named.rows("SELECT shop.top_pay()"), [[83000]]);

  const part = await serve(t, postgres, { to: "*", table: "shop.staff_high", deny: true });
  await assertRefused(part, "SELECT count(*) FROM staff");
  assert.deepEqual(await part.rows("SELECT count(*) FROM staff_low"), [[2]]);
});

test("the key of the hashes is in no reply, error or receipt", async (t) => {
  const server = await serve(t, clickhouse, STAFF);
  const { result_id } = await server.query("SELECT email, 'keyed' FROM staff");
  let key = "";
  await until("the server has logged the statement", async () => {
    await clickhouse.sql("SYSTEM FLUSH LOGS");
    const logged = await clickhouse.sql(
      "SELECT query FROM system.query_log WHERE query LIKE '%SHA256%' AND query LIKE '%keyed%' AND query NOT LIKE '%query_log%' FORMAT TSVRaw",
    );
    key = /[0-9a-f]{32}/.exec(logged)?.[0] ?? "";
    return key !== "";
  });
  const receipt = await server.call("get_result", { result_id });
  assert.match(JSON.stringify(receipt), /policy\.yaml:1/);
  for (const sql of [
    "SELECT toInt32(email) FROM staff",
    "SELECT email + 1 FROM staff",
    "SELECT nothing FROM staff WHERE email = 'x'",
    "SELECT email, count(*) FROM staff",
    "SELECT toColumnTypeName(email), dumpColumnStructure(email) FROM staff",
    "SELECT (SELECT max(email) FROM staff)",
    "SELECT currentQueryID(), (SELECT email FROM staff)",
  ])
    await server.attempt("execute_query", { sql });
  const everything = JSON.stringify(server.received) + server.stderr;
  for (let at = 0; at + 8 <= key.length; at++)
    assert.ok(!everything.includes(key.slice(at, at + 8)));
  assert.doesNotMatch(everything, HIDDEN);
});
