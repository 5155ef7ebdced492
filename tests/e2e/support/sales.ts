// A table of sales on each engine, for the tests of cubes and of metrics that are defined in SQL.
import type { TestContext } from "node:test";
import { setTimeout } from "node:timers/promises";
import { type Environment, Sandbox } from "./sandbox.ts";
import { bothShops } from "./warehouses.ts";

/** Its total is 200, of 4 customers. The regions' customers are 2, 2 and 1. */
const ROWS = `(1, 'EU', 'web', 1, 10.10, '2025-01-05'), (2, 'EU', 'shop', 2, 19.90, '2025-01-20'),
  (3, 'EU', 'web', 1, 60, '2025-02-03'), (4, 'US', 'web', 3, 40, '2025-02-10'),
  (5, 'US', 'web', 1, 50, '2025-04-01'), (6, NULL, 'shop', 4, 20, '2025-04-02')`;
let tables = 0;

/** Each engine, with cubes in Parquet and in the warehouse itself. */
export async function arrangements() {
  return (await bothShops()).flatMap((shop) =>
    [false, true].map((isInWarehouse) => ({
      name: `${shop.engine}, cubes in ${isInWarehouse ? "the warehouse" : "Parquet"}`,
      shop,
      isInWarehouse,
      async open(t: TestContext, more: Environment = {}) {
        const table = `sales${++tables}`;
        await shop.sql(
          shop.engine === "postgres"
            ? `CREATE TABLE shop.${table} (id int, region text, channel text, customer_id int, amount numeric(12, 2), sold_on date)`
            : `CREATE TABLE shop.${table} (id Int32, region Nullable(String), channel String, customer_id Int32, amount Decimal(12, 2), sold_on Date) ENGINE = MergeTree ORDER BY id`,
        );
        await shop.sql(`INSERT INTO shop.${table} VALUES ${ROWS}`);
        const box = new Sandbox(t);
        const scratch = isInWarehouse ? { ASSAY_SCRATCH_URL: shop.url() } : {};
        const env = { ASSAY_DATA: undefined, ASSAY_URL: shop.url(), ...scratch, ...more };
        const sell = (id: number, region: string, amount: number) =>
          shop.sql(
            `INSERT INTO shop.${table} VALUES (${id}, '${region}', 'web', ${id}, ${amount}, '2025-05-01')`,
          );
        return { box, env, table, sell, server: await box.serve(env) };
      },
    })),
  );
}

/** An instant after all that has been done, and before all that follows. */
export async function mark() {
  await setTimeout(3);
  const instant = new Date().toISOString();
  await setTimeout(3);
  return instant;
}
