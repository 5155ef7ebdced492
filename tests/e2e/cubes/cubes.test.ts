// Cubes, their snapshots, and as_of.
import assert from "node:assert/strict";
import fs from "node:fs";
import { test } from "node:test";
import { namesOf } from "../support/data.ts";
import { addToken, HttpServer, TOKEN } from "../support/http.ts";
import { arrangements, mark } from "../support/sales.ts";

const all = await arrangements();
const TOTAL = "SELECT sum(amount) AS value FROM cubes.sales";

for (const { name, open, shop, isInWarehouse } of all) {
  test(`${name}: each pair of def_as_of and as_of gives its own value`, async (t) => {
    const { server, box, env, table, sell } = await open(t);
    const start = await mark();
    await server.call("edit_cube", { name: "sales", sql: `SELECT * FROM ${table}` });
    await server.call("edit_metric", { name: "revenue", sql: TOTAL });
    const then = await mark();
    await sell(7, "EU", 1000);
    await sell(8, "US", 3);
    assert.equal((await server.call("metric", { name: "revenue" })).value, "200");
    await server.call("refresh_cube", { name: "sales" });
    await server.call("edit_metric", { name: "revenue", sql: `${TOTAL} WHERE region = 'EU'` });

    const later = await box.serve(env);
    for (const [def_as_of, as_of, value, version] of [
      [null, null, "1090", 2],
      [then, null, "1203", 1],
      [null, then, "90", 2],
      [then, then, "200", 1],
    ]) {
      const reply = await later.call("metric", { name: "revenue", def_as_of, as_of });
      assert.deepEqual([reply.value, reply.result.value, reply.version], [value, value, version]);
      const { sql, source, params, rows } = await later.call("get_result", {
        result_id: reply.result_id,
      });
      assert.deepEqual([rows, await later.rows(sql, { source, params })], [[[value]], [[value]]]);
    }
    assert.match(
      (await later.failure("metric", { name: "revenue", as_of: start })).message,
      /No snapshot of the cube sales is as old/,
    );
    assert.match(
      (await later.failure("metric", { name: "revenue", def_as_of: start })).message,
      /not yet defined/,
    );

    const change = await later.call("compare", {
      metric: "revenue",
      period_a: then,
      period_b: await mark(),
      by: "region",
      def_as_of: then,
    });
    assert.deepEqual(change.total, { a: "200", b: "1203", delta: "1003", pct: 501.5 });
    assert.deepEqual(
      change.rows.map((row) => [row.segment, row.delta]),
      [
        ["EU", "1000"],
        ["US", "3"],
        [null, "0"],
      ],
    );
  });

  test(`${name}: the SQL tools read the past of cubes, and refuse that of anything else`, async (t) => {
    const { server, table, sell } = await open(t);
    await server.call("edit_cube", {
      name: "sales",
      sql: `SELECT * FROM ${table}`,
      description: "Takings by order",
    });
    const as_of = await mark();
    await sell(7, "EU", 1000);
    await server.call("refresh_cube", { name: "sales" });

    for (const sql of [
      TOTAL,
      'SELECT sum(s.amount) FROM "cubes"."sales" AS s -- cubes.other',
      "SELECT sum(sales.amount) FROM CUBES.Sales WHERE channel <> 'cubes.sales'",
      "SELECT sum(cubes.sales.amount) FROM cubes.sales",
      "WITH sales AS (SELECT * FROM cubes.sales) SELECT sum(a.amount) FROM sales a, cubes.sales b WHERE a.id = b.id",
    ])
      assert.deepEqual(
        [await server.rows(sql, { as_of }), await server.rows(sql)],
        [[["200"]], [["1200"]]],
        sql,
      );
    assert.deepEqual(
      await server.rows("SELECT count(*) FROM sales", { database: "cubes", as_of }),
      [[6]],
    );
    assert.match(
      fs.readFileSync((await server.call("export_query", { sql: TOTAL, as_of })).path, "utf8"),
      /\n200(\.00)?\r?\n/,
    );
    const { results } = await server.call("run_sql_multi", {
      queries: { past: TOTAL, live: `SELECT count(*) FROM ${table}` },
      as_of,
    });
    assert.deepEqual([results.past.rows, results.past.as_of_applied], [[{ value: "200" }], as_of]);
    assert.match(results.live.error.message, /keeps no snapshots/);

    for (const sql of [
      `SELECT count(*) FROM ${table}`,
      `${TOTAL} WHERE id IN (SELECT id FROM shop.${table})`,
      "SELECT 1",
    ])
      assert.equal(
        (await server.failure("execute_query", { sql, as_of })).code,
        "INVALID_ARGUMENT",
        sql,
      );
    const newest = (
      await server.call(
        "get_result",
        await server.query(TOTAL).then(({ result_id }) => ({ result_id })),
      )
    ).tables;
    assert.equal(newest[0], "cubes.sales");
    assert.match(
      (await server.failure("execute_query", { sql: `SELECT 1 FROM ${newest[1]}`, as_of })).message,
      /keeps no snapshots/,
    );
    assert.match(
      (await server.failure("execute_query", { sql: TOTAL, as_of: "last week" })).message,
      /ISO 8601/,
    );
    assert.match(
      (await server.failure("execute_query", { sql: "SELECT * FROM cubes.sale" })).hint,
      /sales/,
    );
    assert.deepEqual(
      await server.rows("SELECT max(current_date) FROM cubes.sales", {
        as_of: "2099-03-04T05:06:07Z",
      }),
      [["2099-03-04"]],
    );
    const clocks =
      shop.engine === "postgres" && isInWarehouse
        ? ["' Today 09:00'::timestamp", "$$now$$::date", "age(sold_on)"]
        : ["now", "now('UTC')"];
    for (const clock of ["current_timestamp(3)", ...clocks])
      assert.match(
        (await server.failure("execute_query", { sql: `SELECT ${clock} FROM cubes.sales`, as_of }))
          .message,
        /today's clock/,
      );

    const joined = await server.attempt("execute_query", {
      sql: `SELECT count(*) FROM cubes.sales JOIN shop.${table} USING (id)`,
    });
    if (isInWarehouse) assert.deepEqual(joined.rows, [[7]]);
    else assert.match(joined.error.hint, /ASSAY_SCRATCH_URL/);
    if (shop.engine === "postgres" && !isInWarehouse) {
      assert.match((await server.query(TOTAL)).warnings.join(), /ran as ClickHouse SQL/);
      assert.equal((await server.query("SELECT count(*) FROM cubes.sales")).warnings.length, 2);
    }

    assert.deepEqual(namesOf((await server.call("list_tables", { database: "cubes" })).tables), [
      "sales",
    ]);
    assert.equal((await server.call("describe_table", { table: "cubes.sales" })).column_count, 6);
    assert.equal((await server.call("get_sample_data", { table: "cubes.sales" })).row_count, 5);
    const found = await server.call("search_data", { query: "takings sales" });
    assert.deepEqual([found.matches[0].object, found.matches[0].kind], ["cubes.sales", "cube"]);
    assert.doesNotMatch(
      JSON.stringify([found, await server.call("list_scratch_tables")]),
      /_cube_/,
    );
    assert.equal(
      (await server.failure("drop_scratch_table", { name: newest[1].split(".")[1] })).code,
      "NOT_FOUND",
    );
  });

  if (shop.engine === "postgres") {
    test(`${name}: PostgreSQL's quotients and casts keep their digits`, async (t) => {
      const { server, table } = await open(t);
      await server.call("edit_cube", { name: "sales", sql: `SELECT * FROM ${table}` });
      await server.call("edit_cube", { name: "again", sql: "SELECT * FROM cubes.sales" });
      const figures =
        "min(amount) / sum(amount) / 100, sum(amount::numeric), sum(CAST(amount + 16777216 AS float)), (count(*) * 100)::int8, 1 - count(*)::numeric / 7";
      const [expected] = await server.rows(`SELECT ${figures} FROM ${table}`);
      for (const cube of ["sales", "again"]) {
        const { result_id, rows } = await server.query(`SELECT ${figures} FROM cubes.${cube}`);
        rows[0].forEach((value, at) =>
          assert.ok(Math.abs(value / expected[at] - 1) < 1e-12, `${value} for ${expected[at]}`),
        );
        const { sql, source } = await server.call("get_result", { result_id });
        assert.deepEqual(await server.rows(sql, { source }), rows);
      }
    });
  }

  test(`${name}: a failed edit or refresh leaves the last version and snapshot in service`, async (t) => {
    const { server, table } = await open(t);
    await server.call("edit_cube", { name: "sales", sql: `SELECT * FROM ${table}` });
    await server.call("edit_cube", {
      name: "large",
      sql: "SELECT * FROM cubes.sales WHERE amount > 45",
    });
    for (const [sql, expected] of [
      [`SELECT missing FROM ${table}`, /missing/],
      [`DELETE FROM ${table} WHERE id = 1`, /DELETE|read/i],
      ["SELECT * FROM cubes.large", /sales -> large -> sales/],
    ] as const)
      assert.match((await server.failure("edit_cube", { name: "sales", sql })).message, expected);
    await shop.sql(`DROP TABLE shop.${table}`);
    assert.match(
      (await server.failure("refresh_cube", { name: "sales" })).hint,
      /stays in service/,
    );
    const cube = await server.call("describe_cube", { name: "sales" });
    assert.deepEqual(
      [cube.version, cube.rows, cube.health.status, cube.health.snapshots, cube.sample.length],
      [1, 6, "failing", 1, 5],
    );
    assert.deepEqual(await server.rows(TOTAL), [["200"]]);
  });

  test(`${name}: cube_pivot computes each total from the rows`, async (t) => {
    const { server, table } = await open(t, { WAREHOUSE_CUBE_PIVOT_CELL_CAP: "12" });
    await server.call("edit_cube", { name: "sales", sql: `SELECT * FROM ${table}` });
    const measures = [
      { field: "customer_id", aggregate: "count_distinct" },
      { field: "amount", aggregate: "max" },
    ];
    const crossed = await server.call("cube_pivot", {
      cube: "sales",
      rows: ["region"],
      cols: ["channel"],
      measures,
    });
    assert.deepEqual(crossed.grand_totals, { "count_distinct:customer_id": 4, "max:amount": "60" });
    assert.deepEqual(
      crossed.matrix.map((row) => [
        row.row,
        row.cells["c0::max:amount"],
        row.cells["c1::max:amount"],
        row.total,
      ]),
      [
        ["EU", "19.9", "60", 2],
        ["US", null, "50", 2],
        [null, "20", null, 1],
      ],
    );
    assert.equal(crossed.col_totals["c1::count_distinct:customer_id"], 2);
    const byTime = async (grain: string) =>
      (
        await server.call("cube_pivot", {
          cube: "sales",
          rows: [`sold_on__${grain}`],
          measure: "amount",
        })
      ).table_rows.map((row) => [...Object.values(row.dimensions), row.values["sum:amount"]]);
    assert.deepEqual(await byTime("quarter"), [
      ["2025-01-01", "130"],
      ["2025-04-01", "70"],
    ]);
    assert.deepEqual((await byTime("week"))[0], ["2024-12-30", "10.1"]);
    assert.equal((await server.call("cube_pivot", { cube: "sales" })).grand_total, 6);
    assert.equal(
      (await server.failure("cube_pivot", { cube: "sales", rows: ["id"], cols: ["region"] })).code,
      "TOO_LARGE",
    );
    assert.match(
      (await server.failure("cube_pivot", { cube: "sales", rows: ['region" --'] })).hint,
      /region/,
    );
    assert.match(
      (await server.failure("cube_pivot", { cube: "sales", measure: "region" })).message,
      /no number/,
    );
  });
}

test("a snapshot holds what one database role was shown, and no other role reads it", async (t) => {
  const { open, shop } =
    all.find(({ name }) => name === "postgres, cubes in Parquet") ?? assert.fail();
  const { box, env, table } = await open(t);
  await shop.sql(`CREATE ROLE europe; GRANT USAGE ON SCHEMA shop TO europe; GRANT SELECT ON shop.${table} TO europe;
    ALTER TABLE shop.${table} ENABLE ROW LEVEL SECURITY; CREATE POLICY own ON shop.${table} TO europe USING (region = 'EU')`);
  const server = await HttpServer.start(box, { ...env, ASSAY_TOKEN: TOKEN });
  const [admin, european] = [
    server.as(),
    server.as(addToken(box, "eu", ["--database-role", "europe"])),
  ];
  await admin.call("edit_cube", { name: "sales", sql: `SELECT * FROM ${table}` });
  await admin.call("edit_metric", { name: "revenue", sql: TOTAL });
  const { result_id } = await admin.call("materialize_metric", { name: "revenue" });
  const physical = (await admin.call("get_result", { result_id })).tables[1];

  assert.match(
    (await european.failure("metric", { name: "revenue" })).message,
    /for your database role/,
  );
  assert.equal(
    (await european.failure("execute_query", { sql: `SELECT * FROM ${physical}` })).code,
    "NOT_ALLOWED",
  );
  assert.equal((await european.failure("get_result", { result_id })).code, "NOT_FOUND");
  assert.equal((await european.failure("list_alerts")).code, "NOT_ALLOWED");
  assert.deepEqual((await european.call("metric_history", { name: "revenue" })).observations, []);
  await admin.call("refresh_cube", { name: "sales", database_role: "europe" });
  assert.deepEqual(
    [
      (await european.call("metric", { name: "revenue" })).value,
      (await admin.call("metric", { name: "revenue" })).value,
    ],
    ["90", "200"],
  );
  assert.equal(
    (await admin.call("drop_cube_snapshots", { name: "sales", before: await mark() })).dropped,
    0,
  );
  assert.equal(
    (await admin.call("drop_cube_snapshots", { name: "sales", database_role: "europe" })).dropped,
    1,
  );
  assert.match((await european.failure("metric", { name: "revenue" })).message, /no snapshot/);
  assert.equal((await admin.call("metric", { name: "revenue" })).value, "200");
  const moved = await box.serve({ ...env, ASSAY_SCRATCH_URL: shop.url() });
  assert.match(
    (await moved.failure("metric", { name: "revenue" })).message,
    /another ASSAY_SCRATCH_URL/,
  );
});
