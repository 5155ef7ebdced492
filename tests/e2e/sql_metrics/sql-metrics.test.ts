// Metrics that are defined in SQL, on each engine: slices, parameters, references and checks.
import assert from "node:assert/strict";
import { test } from "node:test";
import { arrangements, mark } from "../support/sales.ts";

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
