// What reads a private model is private too.
import assert from "node:assert/strict";
import { test } from "node:test";
import { startClickHouse, startCluster } from "../../servers/clickhouse.ts";
import { namesOf } from "../support/data.ts";
import { manifest, model, Project } from "../support/dbt.ts";
import { bothShops } from "../support/warehouses.ts";

const [clickhouse, postgres] = await bothShops();
const NODES = [
  model("t"),
  model("salaries", { tags: ["internal_only"] }),
  model("one_year", { tags: ["internal_only"] }),
  model("headcount"),
];

/** Each table's definition, after its name. */
const VIEWS = {
  direct: "VIEW @ AS SELECT * FROM shop.salaries",
  deep: "VIEW @ AS WITH x AS (SELECT * FROM vault.between) SELECT x.id FROM shop.t, x",
  filtered: "VIEW @ AS SELECT id FROM shop.t WHERE id IN (SELECT id FROM shop.salaries)",
};
const PUBLIC = {
  headcount: "VIEW @ AS SELECT count(*) AS id FROM shop.salaries",
  over_headcount: "VIEW @ AS SELECT * FROM shop.headcount",
  namesake:
    "VIEW @ AS WITH salaries AS (SELECT id AS salaries FROM shop.t) SELECT s.salaries AS id, 'shop.salaries' AS word FROM salaries AS s",
};
const cases = [
  {
    shop: clickhouse,
    call: "SELECT dictHas('shop.lookup', toUInt64(1))",
    setUp: [
      "CREATE TABLE shop.salaries ENGINE = MergeTree ORDER BY id AS SELECT toUInt64(1) AS id",
    ],
    hidden: {
      ...VIEWS,
      member: "VIEW @ AS SELECT id FROM shop.t WHERE id IN shop.salaries",
      filled: "TABLE @ (id UInt64) ENGINE = MergeTree ORDER BY id",
      salaries_filler: "MATERIALIZED VIEW @ TO shop.filled AS SELECT * FROM shop.salaries",
      kept: "MATERIALIZED VIEW @ ENGINE = Log AS SELECT * FROM shop.filled",
      merged: "TABLE @ (id UInt64) ENGINE = Merge(shop, '^sal.*s$')",
      merged_widely: "TABLE @ (id UInt64) ENGINE = Merge(REGEXP('^va'), 'between')",
      merging: "VIEW @ AS SELECT id FROM merge('shop', '^direct$')",
      proxy: "TABLE @ AS merge('shop', '^salaries$')",
      buffered: "TABLE @ (id UInt64) ENGINE = Buffer(shop, salaries, 1, 1, 9, 1, 9, 1, 9)",
      lookup:
        "DICTIONARY @ (id UInt64) PRIMARY KEY id SOURCE(CLICKHOUSE(TABLE 'salaries' DB 'shop')) LAYOUT(FLAT()) LIFETIME(0)",
      looking: "VIEW @ AS SELECT id, dictHas('shop.lookup', toUInt64(id)) AS has FROM shop.t",
      aliased:
        "TABLE @ (id UInt64, has UInt8 ALIAS dictHas('shop.lookup', id)) ENGINE = MergeTree ORDER BY id",
      joined: "TABLE @ (id UInt64, n UInt64) ENGINE = Join(ANY, LEFT, id)",
      joined_filler: "MATERIALIZED VIEW @ TO shop.joined AS SELECT id, id AS n FROM shop.salaries",
      defaulted:
        "TABLE @ (id UInt64, n UInt64 DEFAULT joinGet('shop.joined', 'n', id)) ENGINE = MergeTree ORDER BY id",
      listing: "VIEW @ AS SELECT name AS id FROM system.tables",
    },
    shown: {
      ...PUBLIC,
      merged_openly: "TABLE @ (id Int64) ENGINE = Merge(shop, '^t$')",
      verdicts:
        "TABLE @ (id UInt64, salaries UInt64, few UInt8 ALIAS id IN (1, 2)) ENGINE = ReplacingMergeTree(salaries) ORDER BY id",
    },
  },
  {
    shop: postgres,
    call: "SELECT shop.twice()",
    setUp: [
      "CREATE TABLE shop.salaries AS SELECT 1 AS id",
      "CREATE FUNCTION shop.top() RETURNS int LANGUAGE plpgsql STABLE AS 'BEGIN RETURN (SELECT max(id) FROM Shop.SALARIES); END'",
      "CREATE FUNCTION shop.twice() RETURNS int LANGUAGE sql STABLE AS 'SELECT 2 * shop.top()'",
      "CREATE FUNCTION shop.pay(int, int) RETURNS int LANGUAGE sql STABLE AS 'SELECT id FROM shop.salaries'",
      "CREATE OPERATOR shop.### (LEFTARG = int, RIGHTARG = int, FUNCTION = shop.pay)",
      "CREATE FUNCTION shop.operate() RETURNS int LANGUAGE sql STABLE AS 'SELECT 1 OPERATOR(shop.###) 1'",
      "CREATE FUNCTION shop.add(int, int) RETURNS int LANGUAGE sql STABLE AS 'SELECT $1 + $2'",
      "CREATE OPERATOR shop.@@@ (LEFTARG = int, RIGHTARG = int, FUNCTION = shop.add)",
      "CREATE FUNCTION shop.dynamic() RETURNS SETOF int LANGUAGE plpgsql STABLE AS $$BEGIN RETURN QUERY EXECUTE 'TABLE shop.sal' || 'aries'; END$$",
      "CREATE EXTENSION postgres_fdw SCHEMA vault; CREATE SERVER elsewhere FOREIGN DATA WRAPPER postgres_fdw",
      "CREATE TABLE shop.years (id int) PARTITION BY LIST (id); CREATE TABLE shop.one_year PARTITION OF shop.years FOR VALUES IN (1)",
      "CREATE TABLE vault.other_year PARTITION OF shop.years DEFAULT",
    ],
    hidden: {
      ...VIEWS,
      kept: "MATERIALIZED VIEW @ AS SELECT * FROM shop.direct",
      calling: "VIEW @ AS SELECT shop.twice() AS id",
      operating: "VIEW @ AS SELECT 1 OPERATOR(shop.###) 1 AS id",
      operating_within: "VIEW @ AS SELECT shop.operate() AS id",
      executing: "VIEW @ AS SELECT shop.dynamic() AS id",
      query_xml: "VIEW @ AS SELECT query_to_xml('TABLE shop.salaries', true, true, '')::text AS id",
      schema_xml: "VIEW @ AS SELECT schema_to_xml('vault', true, true, '')::text AS id",
      words:
        "VIEW @ AS SELECT word AS id FROM ts_stat('SELECT to_tsvector(id::text) FROM shop.salaries')",
      far: "FOREIGN TABLE @ (id int) SERVER elsewhere OPTIONS (table_name 'salaries')",
      heir: "TABLE @ () INHERITS (shop.salaries)",
      over_heir: "VIEW @ AS SELECT * FROM shop.heir",
      over_years: "VIEW @ AS SELECT * FROM shop.years",
      listing: "VIEW @ AS SELECT most_common_vals::text AS id FROM pg_stats",
    },
    shown: {
      ...PUBLIC,
      sibling: "VIEW @ AS SELECT * FROM vault.other_year",
      adding: "VIEW @ AS SELECT abs(1 OPERATOR(shop.@@@) 1) AS id",
    },
  },
];

for (const { shop, setUp, hidden, shown, call } of cases) {
  for (const sql of [...setUp, "CREATE VIEW vault.between AS SELECT * FROM shop.salaries"])
    await shop.sql(sql);
  for (const [name, definition] of Object.entries({ ...hidden, ...shown }))
    await shop.sql(`CREATE ${definition.replace("@", `shop.${name}`)}`);
  const env = { ASSAY_URL: shop.url(), ASSAY_DATA: undefined, ASSAY_DATABASES: "shop" };

  test(`${shop.engine}: a table that gets rows from a private one is private, unless it is a public model`, async (t) => {
    const server = await new Project(t, NODES).serve(env);
    for (const name of Object.keys(hidden)) {
      assert.equal(
        (await server.attempt("execute_query", { sql: `SELECT * FROM shop.${name}` })).error
          ?.message,
        "That table is private.",
        name,
      );
      assert.equal(
        (await server.failure("describe_table", { table: `shop.${name}` })).code,
        "NOT_ALLOWED",
        name,
      );
    }
    assert.equal((await server.failure("execute_query", { sql: call })).code, "NOT_ALLOWED");
    for (const name of Object.keys(shown)) await server.query(`SELECT * FROM shop.${name}`);
    assert.deepEqual(
      namesOf((await server.call("list_tables", { database: "shop" })).tables),
      [...Object.keys(shown), "t"].sort(),
    );
    assert.doesNotMatch(
      JSON.stringify(await server.call("search_data", { query: "direct deep kept" })),
      /shop\.(direct|deep|kept)/,
    );
  });

  test(`${shop.engine}: it holds at once for a view that changes, and for copies of one`, async (t) => {
    const box = new Project(t, [model("t"), model("one_year", { tags: ["internal_only"] })]);
    const server = await box.serve(env);
    const { result_id } = await server.query("SELECT * FROM shop.deep");
    box.put({ "manifest.json": manifest(NODES) });
    assert.equal((await server.failure("get_result", { result_id })).code, "NOT_ALLOWED");

    t.after(() => shop.sql("DROP VIEW shop.changing"));
    await shop.sql("CREATE VIEW shop.changing AS SELECT max(id) AS id FROM shop.t");
    assert.deepEqual(await server.rows("SELECT * FROM shop.changing"), [[1000]]);
    await shop.sql(
      "CREATE OR REPLACE VIEW shop.changing AS SELECT max(id) AS id FROM shop.salaries",
    );
    assert.equal(
      (await server.failure("execute_query", { sql: "SELECT * FROM shop.changing" })).code,
      "NOT_ALLOWED",
    );
  });

  test(`${shop.engine}: a view's refused rows stay refused when it is dropped`, async (t) => {
    await shop.sql("CREATE VIEW shop.passing AS SELECT * FROM shop.salaries");
    const box = new Project(t, [model("t")]);
    const server = await box.serve(env);
    const dropped = { result_id: (await server.query("SELECT * FROM shop.passing")).result_id };
    const kept = { result_id: (await server.query("SELECT * FROM shop.direct")).result_id };
    box.put({ "manifest.json": manifest(NODES) });
    for (const result of [dropped, kept])
      assert.equal((await server.failure("get_result", result)).code, "NOT_ALLOWED");
    await shop.sql("DROP VIEW shop.passing");
    // A new process has not seen the view.
    assert.equal((await (await box.serve(env)).failure("get_result", dropped)).code, "NOT_ALLOWED");
    box.put({ "manifest.json": manifest([model("t")]) });
    assert.deepEqual((await server.call("get_result", kept)).rows, [[1]]);
  });

  test(`${shop.engine}: until the source has said what its views read, only public models' copies answer`, async (t) => {
    const box = new Project(t, [model("t")]);
    const server = await box.serve(env);
    const ofView = { result_id: (await server.query("SELECT * FROM shop.direct")).result_id };
    const ofModel = { result_id: (await server.query("SELECT max(id) FROM shop.t")).result_id };
    await server.call("edit_cube", { name: "direct", sql: "SELECT * FROM shop.direct" });
    box.put({ "manifest.json": manifest(NODES) });
    await shop.stop();
    t.after(() => shop.restart());
    const later = await box.serve(env);
    assert.match(
      (await later.failure("get_result", ofView)).message,
      /not known which of its tables read a private model/,
    );
    assert.equal(
      (await later.failure("execute_query", { source: "local", sql: "SELECT * FROM cubes.direct" }))
        .code,
      "UNAVAILABLE",
    );
    assert.deepEqual((await later.call("get_result", ofModel)).rows, [[1000]]);
    assert.match(
      JSON.stringify(await later.call("find", { query: "headcount" })),
      /shop\.headcount/,
    );
  });
}

test("a Distributed table over a private one is private for a narrow account, as is a view of what it cannot see", async (t) => {
  const cluster = await startCluster();
  t.after(() => cluster.close());
  for (const shard of cluster.shards) {
    await shard.sql("CREATE DATABASE shop");
    for (const table of ["salaries", "t"])
      await shard.sql(`CREATE TABLE shop.${table} ENGINE = Log AS SELECT 1 AS id`);
  }
  const [first] = cluster.shards;
  await first.sql(
    "CREATE TABLE shop.everyone (id UInt8) ENGINE = Distributed(pair, shop, salaries, rand())",
  );
  await first.sql("CREATE TABLE shop.all_t (id UInt8) ENGINE = Distributed(pair, shop, t, rand())");
  await first.sql("CREATE VIEW shop.gathered AS SELECT * FROM cluster(pair, shop.salaries)");
  await first.sql("CREATE DATABASE vault");
  await first.sql("CREATE VIEW vault.unseen AS SELECT * FROM shop.salaries");
  for (const [view, table] of [
    ["borrowing", "vault.unseen"],
    ["open", "shop.t"],
  ])
    await first.sql(`CREATE VIEW shop.${view} SQL SECURITY NONE AS SELECT * FROM ${table}`);
  const server = await new Project(t, NODES).serve({ ASSAY_URL: first.url("narrow", "shop") });
  for (const table of ["everyone", "gathered", "borrowing"])
    assert.equal(
      (await server.failure("execute_query", { sql: `SELECT * FROM ${table}` })).message,
      "That table is private.",
    );
  assert.deepEqual(await server.rows("SELECT sum(id), (SELECT id FROM open) FROM all_t"), [[2, 1]]);
});

test("a materialized view that the account cannot see closes the tables that it could fill", async (t) => {
  const shop = await startClickHouse({
    users: { seeing: { grants: ["GRANT SELECT ON shop.*", "GRANT SHOW TABLES ON *.*"] } },
  });
  t.after(() => shop.close());
  for (const database of ["shop", "vault"]) await shop.sql(`CREATE DATABASE ${database}`);
  for (const table of ["salaries", "t", "filled", "plain"])
    await shop.sql(`CREATE TABLE shop.${table} (id UInt8) ENGINE = MergeTree ORDER BY id`);
  await shop.sql("CREATE VIEW shop.over_t AS SELECT * FROM shop.t");
  await shop.sql("CREATE VIEW shop.over_filled AS SELECT * FROM shop.filled");
  const fill = (from: string) =>
    shop.sql(`CREATE MATERIALIZED VIEW vault.${from} TO shop.filled AS SELECT * FROM shop.${from}`);
  const [narrow, seeing] = await Promise.all(
    ["narrow", "seeing"].map((user) =>
      new Project(t, NODES).serve({ ASSAY_URL: shop.url(user, "shop") }),
    ),
  );
  await fill("t");
  await narrow.query("SELECT * FROM filled");

  await fill("salaries");
  for (const table of ["filled", "over_filled", "plain"]) {
    const { hint } = await narrow.failure("execute_query", { sql: `SELECT * FROM ${table}` });
    assert.match(hint, /GRANT SHOW TABLES/, table);
  }
  await narrow.query("SELECT * FROM t, over_t");
  await seeing.query("SELECT * FROM plain");
  const { message } = await seeing.failure("execute_query", { sql: "SELECT * FROM filled" });
  assert.equal(message, "That table is private.");
});
