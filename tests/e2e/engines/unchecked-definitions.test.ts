// What a ClickHouse server defines is checked, or harmless, or vouched for. Anything else is refused.
import assert from "node:assert/strict";
import { test, type TestContext } from "node:test";
import { serve } from "../support/sandbox.ts";
import { clickHouseShop } from "../support/warehouses.ts";

const locked = { readonly: 1 };
const grants = ["GRANT SELECT ON shop.*"];
const clickHouse = await clickHouseShop({
  users: {
    filtered: { settings: locked, grants, filters: { "shop.totals": "total != 1" } },
    partial: {
      settings: locked,
      grants: ["GRANT SELECT(total) ON shop.totals", "GRANT SELECT ON shop.big"],
    },
  },
});
const as = (t: TestContext, user: string, env = {}) =>
  serve(t, {}, { ASSAY_URL: clickHouse.url(user), ...env });
const OWN = "DEFINER = admin SQL SECURITY DEFINER";
const RIGHT = "10000000000000000000";
const WRAPPED = "-8446744073709551616";

for (const statement of [
  ...["shop", "vault"].flatMap((database) => [
    `CREATE TABLE ${database}.big (x Int64, n Int32, f Float64, day Date, twice Int64 ALIAS x * 2,
      tiny Int8 ALIAS n, half Float64 ALIAS f / 2, again Int64 ALIAS twice) ENGINE = MergeTree ORDER BY x`,
    `INSERT INTO ${database}.big SELECT 5000000000000000000, 300, 1.5, today() FROM numbers(2)`,
  ]),
  "CREATE VIEW shop.totals AS SELECT sum(x) AS total, count() AS n FROM shop.big",
  `CREATE VIEW shop.own ${OWN} AS SELECT count() AS n, sum(x) AS total FROM vault.big`,
  `CREATE VIEW shop.own_filter ${OWN} AS SELECT n FROM vault.big WHERE x * 2 > 0`,
  `CREATE VIEW shop.own_key ${OWN} AS SELECT x * 2 AS doubled, count() AS n FROM vault.big GROUP BY 1`,
  `CREATE VIEW shop.own_declared (n Int8) ${OWN} AS SELECT n FROM vault.big`,
  `CREATE VIEW shop.own_called ${OWN} AS SELECT sum(x) AS total FROM vault.big WHERE n = {n:Int32}`,
  `CREATE VIEW shop.own_harmless ${OWN} AS SELECT count() AS c, sum(a.f * 2) AS fs, sum(a.n) AS ns, avg(a.n) AS mean,
    max(a.x) AS most FROM vault.big AS a JOIN vault.secrets AS s ON s.id = 1 WHERE a.day >= today() - 30 GROUP BY toStartOfMonth(a.day)`,
  "CREATE VIEW shop.around AS SELECT total + 1 AS next FROM shop.own",
  "CREATE TABLE shop.merged (total Int64) ENGINE = Merge('shop', '^totals$')",
  "CREATE TABLE shop.merged_alias (twice Int64) ENGINE = Merge('shop', '^big$')",
  "CREATE VIEW shop.called AS SELECT sum(x), sum(x) + {more:Int32} AS total FROM shop.big WHERE n IN {ns:Array(Int32)}",
  "CREATE VIEW shop.calls_own AS SELECT total FROM shop.own_called(n = 300)",
  "CREATE VIEW shop.calls AS SELECT * FROM shop.called(more = 1, ns = [300, 1])",
  "CREATE VIEW shop.calls_in_text AS SELECT `sum(x)` FROM shop.called(more = '1', ns = '[300]')",
  "CREATE VIEW vault.unseen AS SELECT sum(x) AS total FROM vault.big",
  `CREATE VIEW shop.over_unseen ${OWN} AS SELECT total FROM vault.unseen SETTINGS final = 1`,
  "CREATE VIEW vault.unseen_plain AS SELECT n, f * 2 AS f FROM vault.big",
  `CREATE VIEW shop.over_plain ${OWN} AS SELECT n, f FROM vault.unseen_plain SETTINGS final = 1`,
  // A join of 70,000 rows with themselves has more than 2^32 rows.
  ...["shop", "vault"].map(
    (database) => `CREATE TABLE ${database}.many ENGINE = MergeTree ORDER BY k AS
      SELECT 1 AS k, toInt32(2147483647) AS n FROM numbers(70000)`,
  ),
  ...Object.entries({
    counted: "(SELECT materialize(toInt32(2147483647)) AS n FROM numbers(4300000000)) AS a",
    paired: "vault.many AS a JOIN vault.many AS b USING k",
    crossed: "(WITH m AS (SELECT n FROM shop.many) SELECT m.n AS n FROM m, m AS other) AS a",
    spread: "shop.many AS a ARRAY JOIN range(k) AS i",
    stacked:
      "(WITH m AS (SELECT n FROM vault.many) SELECT n FROM m UNION ALL SELECT n FROM shop.many) AS a",
  }).map(
    ([name, from]) => `CREATE VIEW shop.${name} ${OWN} AS SELECT sum(a.n) AS total FROM ${from}`,
  ),
  "CREATE FUNCTION doubled AS (a) -> a * 2",
  "CREATE FUNCTION all_doubled AS (list) -> arrayMap(item -> item * 2, list)",
  "CREATE FUNCTION named AS (a) -> (a * 2 AS b) + 0",
])
  await clickHouse.sql(statement);

test("a definition that could go wrong and cannot be checked is refused", async (t) => {
  for (const [user, cases] of Object.entries({
    narrow: {
      "SELECT total FROM own": "shop.own",
      "SELECT * FROM own": "shop.own",
      "SELECT 1 IN (SELECT total FROM own)": "shop.own",
      "SELECT count() FROM own_filter": "shop.own_filter",
      "SELECT n FROM own_key": "shop.own_key",
      "SELECT n FROM own_declared": "shop.own_declared",
      "SELECT total FROM calls_own": "shop.calls_own",
      "SELECT next FROM around": "shop.around",
      "SELECT total FROM over_unseen": "shop.over_unseen",
      "SELECT total FROM counted": "shop.counted",
      "SELECT total FROM paired": "shop.paired",
      "SELECT total FROM crossed": "shop.crossed",
      "SELECT total FROM spread": "shop.spread",
      "SELECT total FROM merged": "shop.merged",
      "SELECT twice FROM merged_alias": "shop.merged_alias",
      "SELECT twice FROM big PREWHERE n > 0": "shop.big",
      "SELECT again FROM big PREWHERE n > 0": "shop.big",
      "SELECT COLUMNS('^tw') FROM big": "shop.big",
      // The server does not take this one with the column written out.
      "SELECT twice, _part FROM big": "shop.big",
      "SELECT named(x) FROM big": "named",
    },
    filtered: { "SELECT total FROM totals": "shop.totals" },
    partial: { "SELECT total FROM totals": "shop.totals" },
  })) {
    const server = await as(t, user);
    for (const [sql, name] of Object.entries(cases)) {
      await t.test(`${user}: ${sql}`, async () => {
        const { message, hint } = await server.failure("execute_query", { sql });
        assert.match(message, new RegExp(`definition of ${name} .* cannot check`));
        assert.match(hint, new RegExp(`${name} to ASSAY_TRUSTED_DEFINITIONS`));
      });
    }
  }
});

test("a definition runs if it can be checked, or cannot go wrong", async (t) => {
  const server = await as(t, "narrow");
  for (const [sql, row] of Object.entries({
    "SELECT * FROM own_harmless": [2, 6, 600, 300, "5000000000000000000"],
    "SELECT n FROM own": [2],
    "SELECT half FROM big PREWHERE n > 0": [0.75],
    "SELECT * FROM over_plain": [300, 3],
    "SELECT total FROM stacked": [140_000 * 2147483647],
    "SELECT * FROM calls": [RIGHT, "10000000000000000001"],
    "SELECT * FROM calls_in_text": [RIGHT],
    "SELECT arrayMap(doubled, [x]) FROM big": [[RIGHT]],
    "SELECT * APPLY(doubled) FROM (SELECT x FROM big)": [RIGHT],
    "SELECT all_doubled([x]) FROM big": [[RIGHT]],
  }))
    await t.test(sql, async () => assert.deepEqual((await server.rows(sql))[0], row));
  const { message } = await server.failure("execute_query", { sql: "SELECT tiny FROM big" });
  assert.match(message, /out of range/);
});

test("the operator can vouch for a definition, and the others are still checked", async (t) => {
  const sql = "SELECT next, total FROM around, totals";
  for (const trusted of ["shop.around", "shop.own,named", "shop.*", "*"]) {
    const server = await as(t, "narrow", { ASSAY_TRUSTED_DEFINITIONS: trusted });
    assert.deepEqual(await server.rows(sql), [["-8446744073709551615", RIGHT]], trusted);
  }
  const server = await as(t, "narrow", { ASSAY_TRUSTED_DEFINITIONS: "shop.around" });
  const { message } = await server.failure("execute_query", { sql: "SELECT total FROM own" });
  assert.match(message, /cannot check/);
});

test("the clickhouse profile runs such a definition as the server does", async (t) => {
  const server = await as(t, "narrow", { ASSAY_PROFILE: "clickhouse" });
  const result = await server.result("tools/call", {
    name: "run_query",
    arguments: { query: "SELECT toString(total) FROM own" },
  });
  assert.deepEqual(JSON.parse(result.content[0].text).rows, [[WRAPPED]]);
});
