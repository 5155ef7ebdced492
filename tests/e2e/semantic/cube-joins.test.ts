// What a left join and FILTER_PARAMS must not add to a measure, take from it, or get round.
import assert from "node:assert/strict";
import { test } from "node:test";
import { refusalOf, rowsOf, serveProject, shopModel, TOTAL } from "./cube_project.ts";

test("FILTER_PARAMS takes no row out of a joined cube that would pass the filter as NULL", async (t) => {
  const side = "CASE WHEN name = 'Ann' THEN 'home' ELSE 'away' END";
  const { server } = await serveProject(t, {
    "model/shop.yml": shopModel()
      .replace(
        "sql_table: users",
        `sql: |\n      SELECT * FROM users WHERE {FILTER_PARAMS.users.name.filter("${side}")}`,
      )
      .replace("sql: name,", `sql: "${side}",`),
  });
  const filters = [{ member: "users.name", operator: "equals", values: ["away"] }];
  assert.deepEqual(await rowsOf(server, { ...TOTAL, filters }), [[27]]);
});

test("FILTER_PARAMS lets a date's whole day through, in any time zone", async (t) => {
  const { server } = await serveProject(t, {
    "model/daily.yml": `cubes:
  - name: daily
    sql: >
      SELECT toDate(moment) AS day, count(*) AS n
      FROM (SELECT toDateTime('2024-03-01 02:00:00', 'UTC') + 36000 * (id - 1) AS moment FROM orders)
      WHERE {FILTER_PARAMS.daily.day.filter('moment')} GROUP BY 1
    dimensions: [{name: day, sql: day, type: time}]
    measures: [{name: n, sql: n, type: sum}]
`,
  });
  const range = ["2024-03-01", "2024-03-01"];
  for (const timezone of ["UTC", "America/New_York", "Asia/Tokyo"]) {
    for (const limit of [
      { timeDimensions: [{ dimension: "daily.day", dateRange: range }] },
      { filters: [{ member: "daily.day", operator: "inDateRange", values: range }] },
    ])
      assert.deepEqual(await rowsOf(server, { measures: ["daily.n"], timezone, ...limit }), [[3]]);
  }
});

test("a joined cube's measure takes nothing from the empty row of a left join", async (t) => {
  const key = "{name: id, sql: id, type: number, primary_key: true}";
  const paid = `sql: "CASE WHEN {CUBE}.status = 'paid' THEN 1 ELSE 0 END"`;
  const { server } = await serveProject(t, {
    "model/shop.yml": `cubes:
  - name: users
    sql_table: users
    joins: [{name: orders, relationship: one_to_many, sql: "{CUBE}.id = {orders}.user_id"}]
    dimensions: [${key}, {name: name, sql: name, type: string}]
    measures: [{name: count, type: count}]
  - name: orders
    sql: SELECT * FROM orders WHERE user_id = 1
    dimensions: [${key}]
    measures: [{name: ones, sql: "1", type: sum}, {name: rate, ${paid}, type: avg}, {name: paid, ${paid}, type: sum}]
`,
  });
  const measures = ["orders.ones", "orders.rate", "orders.paid"];
  assert.deepEqual(await rowsOf(server, { measures: ["users.count", ...measures] }), [
    [3, 2, 0.5, 1],
  ]);
  assert.deepEqual(
    await rowsOf(server, { measures, dimensions: ["users.name"], order: [["users.name", "asc"]] }),
    [
      ["Ann", 2, 0.5, 1],
      ["Bo", 0, null, 0],
      ["Cy", 0, null, 0],
    ],
  );
});

test("a sub-query is refused if it only passes through a cube whose rows are filtered", async (t) => {
  const key = "{name: id, sql: id, type: number, primary_key: true}";
  const { server } = await serveProject(t, {
    "model/shop.yml": `cubes:
  - name: countries
    sql_table: countries
    joins: [{name: users, relationship: one_to_many, sql: "{CUBE}.id = {users}.country_id"}]
    dimensions: [${key}, {name: spent, sql: "{orders.total}", type: number, sub_query: true}]
  - name: users
    sql_table: users
    joins: [{name: orders, relationship: one_to_many, sql: "{CUBE}.id = {orders}.user_id"}]
    dimensions: [${key}]
    access_policy: [{group: "*", row_level: {filters: [{member: id, operator: equals, values: ["2"]}]}}]
  - name: orders
    sql_table: orders
    dimensions: [${key}]
    measures: [{name: total, sql: amount, type: sum}]
`,
  });
  assert.match(
    await refusalOf(server, { dimensions: ["countries.spent"] }),
    /reads users, whose access_policy/,
  );
});
