// SQL metrics over local files: observations, the catalog, roles and limits.
import assert from "node:assert/strict";
import path from "node:path";
import { test } from "node:test";
import { namesOf, range, SHOP } from "../support/data.ts";
import { addToken, serveShop } from "../support/http.ts";
import { mark } from "../support/sales.ts";
import { Sandbox, serve } from "../support/sandbox.ts";
import { inSqlite } from "../support/sqlite.ts";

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
  assert.equal(
    (await server.failure("materialize_metric", { name: "m", as_of: "2099-01-01" })).code,
    "INVALID_ARGUMENT",
  );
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
  await server.as().call("edit_metric", {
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
