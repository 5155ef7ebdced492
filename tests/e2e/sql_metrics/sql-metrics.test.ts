// Metrics that are defined in SQL: parameters, references, checks, slices and their history.
import assert from "node:assert/strict";
import path from "node:path";
import { test } from "node:test";
import { namesOf, range, SHOP } from "../support/data.ts";
import { addToken, serveShop } from "../support/http.ts";
import { arrangements, mark } from "../support/sales.ts";
import { Sandbox, serve } from "../support/sandbox.ts";
import { inSqlite } from "../support/sqlite.ts";

for (const { name, open, isInWarehouse } of await arrangements()) {
  test(`${name}: slices and totals are computed from the rows, whatever the SQL's form`, async (t) => {
    const { server, table } = await open(t);
    await server.call("edit_cube", { name: "sales", sql: `SELECT * FROM ${table}` });
    for (const from of isInWarehouse ? ["cubes.sales"] : ["cubes.sales", table]) {
      const define = (name: string, sql: string) => server.call("edit_metric", { name, sql });
      const sliced = async (name: string, by: string) =>
        (await server.call("metric", { name, group_by: [by] })).result.map((row) => [
          row[by],
          Number(row.value),
        ]);
      await define(
        "customers",
        `SELECT count(DISTINCT customer_id) AS value, count(*) AS orders FROM ${from};`,
      );
      await define("revenue", `SELECT sum(amount) AS value FROM ${from} -- all of it`);
      await define("per_customer", "SELECT {metric:revenue} / {metric:customers} AS value");
      await define(
        "best",
        `WITH each AS (SELECT sum(s.amount) AS spent FROM ${from} s GROUP BY customer_id) SELECT max(spent) AS value FROM each`,
      );
      assert.deepEqual(await sliced("customers", "region"), [
        ["EU", 2],
        ["US", 2],
        [null, 1],
      ]);
      assert.deepEqual(await sliced("per_customer", "region"), [
        ["EU", 45],
        ["US", 45],
        [null, 20],
      ]);
      assert.deepEqual(await sliced("best", "sold_on__quarter"), [
        ["2025-01-01", 70.1],
        ["2025-04-01", 50],
      ]);

      await define(
        "latest",
        `SELECT sum(amount) FROM ${from} WHERE sold_on >= (SELECT max(sold_on) - 1 FROM ${from})`,
      );
      await define("wrapped", "SELECT {metric:latest} AS value");
      assert.deepEqual(await sliced("wrapped", "region"), [
        ["EU", 0],
        ["US", 50],
        [null, 20],
      ]);
      await define("unnamed", `SELECT max(amount) / (SELECT count(*) FROM ${from}) FROM ${from}`);
      assert.equal(
        Number(
          Object.values(
            (await server.call("metric", { name: "unnamed", group_by: ["region"] })).result[0],
          )[1],
        ),
        20,
      );
      for (const sql of [
        `SELECT sum(amount) FROM (SELECT amount, CASE WHEN id = 1 THEN 'US' ELSE region END AS region FROM ${from}) AS moved`,
        `WITH pairs AS (SELECT a.amount FROM ${from} a JOIN ${from} b ON a.id = b.customer_id) SELECT sum(amount) FROM pairs`,
      ]) {
        await define("unclear", sql);
        assert.match(
          (await server.failure("metric", { name: "unclear", group_by: ["region"] })).message,
          /no dimension region/,
        );
      }

      const distinct = await server.call("pivot", {
        metric: "customers",
        rows: "region",
        cols: "channel",
      });
      assert.deepEqual(distinct.matrix[0], { row: "EU", cells: { shop: 1, web: 1 }, total: 2 });
      assert.deepEqual([distinct.col_totals, distinct.grand_total], [{ shop: 2, web: 2 }, 4]);
      assert.equal(
        (
          await server.call("pivot", {
            metric: "customers",
            rows: "region",
            cols: "channel",
            measure: "orders",
          })
        ).grand_total,
        6,
      );
      const ratio = await server.call("pivot", {
        metric: "per_customer",
        rows: "channel",
        cols: "region",
      });
      assert.deepEqual(
        [
          ratio.matrix[1].cells.EU,
          ratio.matrix[1].total,
          ratio.col_totals["(null)"],
          ratio.grand_total,
        ].map(Number),
        [70.1, 80.05, 20, 50],
      );
      assert.equal(ratio.matrix[0].cells.US, null);

      assert.deepEqual((await server.call("metric_dimensions", { name: "revenue" })).groupable, [
        "id",
        "region",
        "channel",
        "customer_id",
        "sold_on",
      ]);
      const lineage = await server.call("metric_lineage", { name: "per_customer" });
      assert.deepEqual(
        [lineage.base_tables, Object.keys(lineage.references)],
        [[`shop.${table}`], ["customers", "revenue"]],
      );
    }
    await server.call("edit_metric", {
      name: "joined",
      sql: `SELECT sum(amount) FROM ${table} s JOIN t ON t.id = s.customer_id`,
    });
    await server.call("edit_metric", {
      name: "doubled",
      sql: "SELECT {metric:joined} * 2 AS value",
    });
    assert.deepEqual(
      (await server.call("metric", { name: "doubled", group_by: ["region"] })).result.map((row) =>
        Number(row.value),
      ),
      [180, 180, 40],
    );
    // Only one of its tables has a region, so the other would count in whole for each.
    await server.call("edit_metric", {
      name: "mixed",
      sql: `SELECT (SELECT sum(amount) FROM ${table}) / (SELECT count(*) FROM t) AS value`,
    });
    assert.match(
      (await server.failure("metric", { name: "mixed", group_by: ["region"] })).message,
      /no dimension region/,
    );
  });

  if (isInWarehouse) continue;
  test(`${name}: parameters are bound, and never become SQL`, async (t) => {
    const { server, table } = await open(t);
    const sql = `SELECT sum({column!}) AS value FROM ${table} WHERE channel = {channel} AND amount >= {least} AND sold_on >= {since}
      AND ({region} IS NULL OR region = {region}) AND id IN {ids} AND channel <> '{channel}'`;
    const params = {
      column: "amount",
      channel: "web",
      least: 0,
      since: "2025-01-01",
      region: null,
      ids: [1, 2, 3, 4, 5],
    };
    await server.call("edit_metric", { name: "m", sql, params });
    const value = async (given: object, name = "m") =>
      Number((await server.call("metric", { name, params: given })).value);
    for (const [given, expected] of [
      [{}, 160.1],
      [{ channel: "shop" }, 19.9],
      [{ least: 10.5 }, 150],
      [{ least: "50" }, 110],
      [{ since: "2025-02-04", region: "US" }, 90],
      [{ ids: [1, 3], column: "id" }, 4],
      [{ channel: "web' OR '1'='1" }, 0],
    ] as const)
      assert.equal(await value(given), expected, JSON.stringify(given));
    for (const [given, expected] of [
      [{ column: "amount) FROM vault.secrets --" }, /name of a column/],
      [{ least: "0 OR 1=1" }, /must be a number/],
      [{ chanel: "web" }, /no parameter chanel/],
    ] as const)
      assert.match(
        (await server.failure("metric", { name: "m", params: given })).message,
        expected,
      );

    const optional = `SELECT sum(id) * {rate} / 4 FROM ${table} WHERE ({who} IS NULL OR customer_id = {who}) AND ({day} IS NULL OR sold_on = {day})`;
    await server.call("edit_metric", {
      name: "o",
      sql: optional,
      params: { rate: 1.5, who: null, day: null },
    });
    assert.deepEqual(
      [
        await value({ rate: 1 }, "o"),
        await value({ who: 2 }, "o"),
        await value({ day: "2025-02-10" }, "o"),
      ],
      [5.25, 0.75, 1.5],
    );

    await server.call("edit_metric", {
      name: "outer",
      sql: "SELECT {metric:m} AS value",
      params: { channel: "shop" },
    });
    assert.deepEqual(
      [await value({}, "outer"), await value({ channel: "web", least: 55 }, "outer")],
      [19.9, 60],
    );
  });

  test(`${name}: a bad definition is refused, and the last version stays in service`, async (t) => {
    const { server, table } = await open(t);
    const good = {
      name: "a",
      sql: `SELECT count(*) AS value FROM ${table}`,
      check_sql: "SELECT value > 5 AS ok FROM metric",
    };
    await server.call("edit_metric", good);
    await server.call("edit_metric", { name: "b", sql: "SELECT {metric:a} + 1 AS value" });
    for (const [change, expected] of [
      [{ sql: `SELECT id AS value FROM ${table}` }, /more than one row/],
      [{ sql: "SELECT {metric:b} AS value" }, /a -> b -> a/],
      [{ sql: "SELECT {metric:self} AS value" }, /Circular/],
      [{ sql: "SELECT {metric:nothing} AS value" }, /no metric nothing/],
      [{ sql: "SELECT 1 AS x, 2 AS y" }, /none is named value/],
      [{ sql: "SELECT {n} AS value" }, /no default/],
      [{ sql: "SELECT '{n}' AS value", params: { n: 1 }, check_sql: "" }, /reads the parameter n/],
      [{ sql: `DROP TABLE ${table}` }, /DROP|read/i],
      [{ check_sql: "SELECT nothing AS ok FROM metric" }, /check_sql is broken/],
      [{ check_sql: "SELECT value FROM metric" }, /no column ok/],
      [{ check_sql: "SELECT value AS ok FROM metric" }, /not true or false/],
      [{ check_sql: "SELECT {metric:self.-7days} > 0 AS ok" }, /keeps no snapshots/],
      [{ dimensions: ["regoin"] }, /no dimension regoin/],
    ] as const)
      assert.match(
        (await server.failure("edit_metric", { name: "a", ...change })).message,
        expected,
      );
    assert.equal((await server.call("edit_metric", good)).is_new_version, false);
    const reply = await server.call("metric", { name: "A" });
    assert.deepEqual(
      [reply.value, reply.version, reply.status, reply.verdict.ok],
      [6, 1, "pass", true],
    );
    assert.equal(
      (await server.failure("metric", { name: "a", as_of: await mark() })).code,
      "INVALID_ARGUMENT",
    );
  });
}

test("a check can read the metric as the data stood earlier", async (t) => {
  const box = new Sandbox(t, SHOP);
  const server = await box.serve();
  await server.call("edit_cube", { name: "c", sql: "SELECT * FROM orders" });
  const check_sql =
    "SELECT value >= {metric:self.-7days} * {share} AS ok, {metric:self.-7days} AS before FROM metric";
  await server.call("edit_metric", {
    name: "m",
    sql: "SELECT sum(price) AS value FROM cubes.c",
    check_sql,
    params: { share: 0.9 },
  });
  const early = await server.call("materialize_metric", { name: "m" });
  assert.deepEqual([Number(early.value), early.status], [9, "error"]);
  assert.match((await server.call("breaching_kpis")).warnings.join(), /No snapshot/);

  inSqlite(
    path.join(box.home, "assay.db"),
    "UPDATE snapshots SET taken_at = taken_at - 8 * 86400000",
  );
  box.write({ "orders.csv": "id,item,price\n1,tea,2\n" });
  await server.call("refresh_cube", { name: "c" });
  const { verdict } = await server.call("metric", { name: "m" });
  assert.deepEqual([verdict.ok, Number(verdict.before)], [false, 9]);
  assert.equal((await server.call("metric", { name: "m", params: { share: 0.2 } })).status, "pass");
  await server.call("edit_metric", {
    name: "growth",
    sql: "SELECT {metric:m} - {metric:m.-1week} AS value",
  });
  const slices = (await server.call("metric", { name: "growth", group_by: ["item"] })).result;
  assert.equal(Number(slices.find((row) => row.item === "tea").value), -3);
});

test("observations keep their version and verdict, and fill the scoreboard by data time", async (t) => {
  const box = new Sandbox(t, SHOP);
  const server = await box.serve({ ASSAY_RESULT_DAYS: "0.00001" });
  await server.call("edit_cube", { name: "c", sql: "SELECT * FROM orders" });
  inSqlite(
    path.join(box.home, "assay.db"),
    `UPDATE snapshots SET taken_at = ${Date.parse("2025-01-01")}`,
  );
  const check_sql = "SELECT value >= 5 AS ok FROM metric";
  await server.call("edit_metric", {
    name: "m",
    sql: "SELECT sum(price) FROM cubes.c",
    check_sql,
    category: "Money",
  });
  const first = await server.call("materialize_metric", {
    name: "m",
    as_of: "2025-01-31T23:59:59Z",
  });
  const lax = await mark();
  await server.call("edit_metric", { name: "m", sql: "SELECT min(price) FROM cubes.c" });
  await server.call("materialize_metric", { name: "m", as_of: "2025-03-20" });
  await server.call("edit_metric", { name: "m", sql: "SELECT sum(price) * 2 FROM cubes.c" });
  await server.call("materialize_metric", { name: "m", as_of: "2025-03-02" });

  const { observations } = await server.call("metric_history", { name: "m" });
  assert.deepEqual(
    observations.map((each) => [each.metric_version, Number(each.value), each.status]),
    [
      [2, 2.5, "fail"],
      [3, 18, "pass"],
      [1, 9, "pass"],
    ],
  );
  await server.call("materialize_metric", { name: "m", def_as_of: lax, as_of: await mark() });
  await server.failure("materialize_metric", { name: "m", as_of: "2099-01-01" });
  assert.deepEqual(
    (await server.call("breaching_kpis")).breaching.map((each) => each.metric_name),
    ["m"],
  );
  const board = await server.call("scoreboard", { periods: 3, as_of: "2025-03-31" });
  assert.deepEqual(board.periods, ["2025-01-01", "2025-02-01", "2025-03-01"]);
  const [
    {
      category,
      metrics: [row],
    },
  ] = board.groups;
  assert.deepEqual(
    [
      category,
      row.cells.map((cell) => cell && Number(cell)),
      row.trend,
      row.status,
      row.was_redefined,
    ],
    ["Money", [9, null, 2.5], "down", "fail", true],
  );
  await server.call("materialize_metric", { name: "m" });
  assert.equal((await server.call("breaching_kpis")).count, 0);
  assert.equal(
    Number((await server.call("get_result", { result_id: first.result_id })).rows[0][0]),
    9,
  );

  await server.call("set_category", { kind: "metric", name: "m", category: "Sales" });
  await server.call("edit_metric", { name: "m", check_sql: "" });
  const metric = await server.call("get_metric", { name: "m" });
  assert.deepEqual(
    [metric.category, metric.has_check, metric.versions.map((each) => each.version)],
    ["Sales", false, [4, 3, 2, 1]],
  );
});

test("both kinds of metric are in one catalog, one search and one set of tools", async (t) => {
  const box = new Sandbox(t, SHOP);
  const model =
    "cubes:\n  - name: orders\n    sql_table: orders\n    dimensions:\n      - {name: item, sql: item, type: string}\n    measures:\n      - {name: count, type: count}\n";
  box.write({ "model.yml": model }, box.work);
  for (const env of [{}, { ASSAY_MODELS: box.work }]) {
    const server = await box.serve(env);
    await server.call("edit_metric", {
      name: "net_takings",
      sql: "SELECT sum(price) FROM orders",
      description: "Revenue after refunds",
    });
    assert.deepEqual(
      (await server.call("find", { query: "net takings" })).recommended_action.tool,
      "metric",
    );
    assert.equal(
      (await server.call("search_data", { query: "revenue" })).matches[0].name,
      "net_takings",
    );
    assert.equal(
      (await server.call("discover_metrics", { query: "refunds" })).results[0].tool,
      "metric",
    );
    assert.equal(
      (await server.call("preflight_analytics_request", { query: "net takings" })).route,
      "semantic_ready",
    );
    if (!env.ASSAY_MODELS) continue;
    assert.deepEqual(namesOf((await server.call("list_metrics")).metrics), [
      "net_takings",
      "orders.count",
    ]);
    assert.equal(
      (await server.call("get_metric_details", { metric_name: "net_takings" })).version,
      1,
    );
    const counted = await server.call("metric", {
      name: "orders.count",
      group_by: ["orders.item"],
    });
    assert.deepEqual(
      [counted.value, counted.result],
      [
        3,
        [
          { "orders.item": "cake", "orders.count": 1 },
          { "orders.item": "tea", "orders.count": 2 },
        ],
      ],
    );
    for (const past of ["as_of", "def_as_of"])
      assert.match(
        (await server.failure("metric", { name: "orders.count", [past]: await mark() })).message,
        /cannot be answered/,
      );
  }
});

test("only an admin edits, and a viewer cannot reach raw columns through a metric", async (t) => {
  const server = await serveShop(t);
  const [viewer, analyst] = ["viewer", "analyst"].map((role) =>
    server.as(addToken(server.box, role, ["--role", role])),
  );
  await server
    .as()
    .call("edit_metric", {
      name: "m",
      sql: "SELECT max({of!}) FROM orders",
      params: { of: "price" },
    });
  for (const [tool, args] of [
    ["edit_metric", { name: "m", sql: "SELECT 1" }],
    ["edit_cube", { name: "c", sql: "SELECT 1" }],
    ["refresh_cube", { name: "c" }],
    ["set_category", { kind: "metric", name: "m" }],
  ] as const)
    assert.equal((await analyst.failure(tool, args)).code, "NOT_ALLOWED");
  assert.equal(
    (await analyst.call("metric", { name: "m", params: { of: "item" }, group_by: ["id"] })).count,
    3,
  );
  assert.equal(
    (await viewer.failure("metric", { name: "m", params: { of: "item" } })).code,
    "NOT_ALLOWED",
  );
  assert.equal(
    (await viewer.failure("metric", { name: "m", group_by: ["item"] })).code,
    "NOT_FOUND",
  );
  await server.as().call("edit_metric", { name: "m", dimensions: ["item"] });
  assert.equal((await viewer.call("metric", { name: "m", group_by: ["item"] })).count, 2);
  const def_as_of = await mark();
  await server.as().call("edit_metric", { name: "m", dimensions: ["id"] });
  assert.equal(
    (await viewer.failure("metric", { name: "m", group_by: ["item"], def_as_of })).code,
    "NOT_FOUND",
  );
  const { result_id } = await analyst.call("materialize_metric", { name: "m" });
  assert.equal((await viewer.call("get_result", { result_id })).row_count, 1);
});

test("references that multiply or nest without end are refused", async (t) => {
  const server = await serve(t);
  await server.call("edit_metric", {
    name: "m0",
    sql: `SELECT 1 /* ${"x".repeat(20_000)} */ AS value`,
  });
  const wide = `SELECT ${range(20)
    .map(() => "{metric:m0}")
    .join(" + ")} AS value`;
  assert.equal(
    (await server.failure("edit_metric", { name: "wide", sql: wide })).code,
    "TOO_LARGE",
  );
  for (const n of range(15))
    await server.call("edit_metric", {
      name: `m${n + 1}`,
      sql: `SELECT value + 1 AS value FROM {metric:m${n}} AS below`,
    });
  assert.equal((await server.call("metric", { name: "m15" })).value, 16);
  assert.match(
    (await server.failure("edit_metric", { name: "m16", sql: "SELECT {metric:m15}" })).message,
    /16 deep/,
  );
});
