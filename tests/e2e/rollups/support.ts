import path from "node:path";
import type { TestContext } from "node:test";
import { type Environment, type Files, Sandbox } from "../support/sandbox.ts";
import { inSqlite } from "../support/sqlite.ts";

/** Its total is 100. */
export const SALES =
  "id,shop_id,item,price,sold_at\n1,1,tea,10,2024-01-31 23:30:00\n2,1,cake,20,2024-02-10 12:00:00\n3,2,tea,30,2024-03-01 00:00:00\n4,2,tea,40,\n";
export const FILES = { "sales.csv": SALES, "shops.csv": "id,city,rent\n1,Gent,5\n2,Lyon,7\n" };

export const DAILY = {
  name: "daily",
  measures: ["CUBE.revenue"],
  dimensions: ["item"],
  time_dimension: "sold_at",
  granularity: "day",
};

/** A Cube model of FILES. `more` has further keys for the cube `sales`. */
export function modelWith(pre_aggregations: object[], more: object = {}) {
  const id = { name: "id", sql: "id", type: "number", primary_key: true };
  const shops = {
    name: "shops",
    sql_table: "shops",
    dimensions: [id, { name: "city", sql: "city", type: "string" }],
    measures: [{ name: "rent", sql: "rent", type: "sum" }],
  };
  const sales = {
    name: "sales",
    sql_table: "sales",
    joins: [{ name: "shops", relationship: "many_to_one", sql: "{CUBE}.shop_id = {shops.id}" }],
    dimensions: [
      id,
      { name: "item", sql: "item", type: "string" },
      { name: "sold_at", sql: "sold_at", type: "time" },
    ],
    measures: [
      { name: "revenue", sql: "price", type: "sum" },
      { name: "sellers", sql: "shop_id", type: "count_distinct" },
    ],
    pre_aggregations,
    ...more,
  };
  return JSON.stringify({ cubes: [shops, sales] }, null, 1);
}

/** No schedule runs unless `more` says so. */
export function open(t: TestContext, model: string, more: Environment = {}, files: Files = FILES) {
  const box = new Sandbox(t, files);
  box.write({ "m.yml": model }, box.work);
  return { box, env: { ASSAY_MODELS: "m.yml", ASSAY_SCHEDULE_SECONDS: "0", ...more } };
}

export const REVENUE = { measures: ["sales.revenue"] };
export const during = (...dateRange: string[]) => ({
  ...REVENUE,
  timeDimensions: [{ dimension: "sales.sold_at", dateRange }],
});

/** The first value of the answer, and the rollup that gave it or "source". */
export async function ask(caller: any, query: object = REVENUE) {
  const { rows, rollup } = await caller.call("run_query", { query });
  return [Number(rows[0].at(-1)), rollup?.name ?? "source"];
}

export async function whyNot(caller: any, query: object = REVENUE) {
  const { rollup, rejected_rollups } = await caller.call("explain_metric_query", { query });
  return rollup ? "It is used." : rejected_rollups[0].reason;
}

/** Makes the store say that what was read at `instant` was read at `time`. */
export function backdate(box: Sandbox, instant: string, time: number) {
  inSqlite(
    path.join(box.home, "assay.db"),
    `UPDATE dossiers SET body = replace(body, '"taken_at":${Date.parse(instant)}', '"taken_at":${time}')`,
  );
}
