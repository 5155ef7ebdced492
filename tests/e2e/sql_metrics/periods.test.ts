// Every tool that takes a name such as born__month cuts a date to the same period, also before 1970.
import assert from "node:assert/strict";
import { test } from "node:test";
import { serveModels } from "../support/metrics.ts";
import { bothShops } from "../support/warehouses.ts";

const MODEL = `cubes:
  - name: people
    sql_table: shop.people
    dimensions:
      - { name: born, sql: born, type: time }
    measures:
      - { name: count, type: count }
`;
/** The first day of each person's period. The last person's week starts in the year before. */
const PERIODS = {
  day: ["1912-06-23", "1969-11-30", "1970-01-01"],
  week: ["1912-06-17", "1969-11-24", "1969-12-29"],
  month: ["1912-06-01", "1969-11-01", "1970-01-01"],
  quarter: ["1912-04-01", "1969-10-01", "1970-01-01"],
  year: ["1912-01-01", "1969-01-01", "1970-01-01"],
};

for (const shop of await bothShops()) {
  test(`${shop.engine}: metrics, cubes, models and the Metric Lab agree on periods before 1970`, async (t) => {
    await shop.sql(
      shop.engine === "postgres"
        ? "CREATE TABLE shop.people (born date)"
        : "CREATE TABLE shop.people (born Date32) ENGINE = MergeTree ORDER BY born",
    );
    await shop.sql(
      `INSERT INTO shop.people VALUES ${PERIODS.day.map((day) => `('${day}')`).join()}`,
    );
    const server = await serveModels(
      t,
      { "people.yml": MODEL },
      { ASSAY_DATA: undefined, ASSAY_URL: shop.url() },
    );
    await server.call("edit_cube", { name: "people", sql: "SELECT * FROM shop.people" });
    await server.call("edit_metric", {
      name: "live",
      sql: "SELECT count(*) AS value FROM shop.people",
    });
    await server.call("edit_metric", {
      name: "copied",
      sql: "SELECT count(*) AS value FROM cubes.people",
    });

    for (const [grain, starts] of Object.entries(PERIODS)) {
      const by = `born__${grain}`;
      const sliced = async (name: string) =>
        (await server.call("metric", { name, group_by: [by] })).result.map((row) => row[by]);
      const pivot = await server.call("cube_pivot", { cube: "people", rows: [by] });
      const lab = await server.call("call_app_tool", {
        app: "metric_lab",
        name: "explore",
        arguments: { table: "shop.people", dimensions: [by] },
      });
      const model = await server.call("query_metrics", {
        metrics: ["people.count"],
        dimensions: [`people.${by}`],
      });
      assert.deepEqual(
        {
          live: await sliced("live"),
          copied: await sliced("copied"),
          pivot: pivot.table_rows.map((row) => row.dimensions[by]),
          lab: lab.rows.map(([start]) => start),
          model: model.rows.map(([start]) => start.replace("T00:00:00", "")).sort(),
        },
        { live: starts, copied: starts, pivot: starts, lab: starts, model: starts },
        grain,
      );
    }
  });
}
