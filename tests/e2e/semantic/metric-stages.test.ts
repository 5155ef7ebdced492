// Multi-stage measures. tests/cases/README.md says how Cube computed its rows.
import assert from "node:assert/strict";
import path from "node:path";
import { test } from "node:test";
import { readJsonLines } from "../support/data.ts";
import {
  assertCubeCase,
  assertEach,
  CASES,
  enginesWith,
  salesModel,
  serveModels,
  SHOP_DATA,
  shopFiles,
} from "../support/metrics.ts";
import { serve } from "../support/sandbox.ts";

const FOLDER = path.join(CASES, "cube-stages");
const engines = { ...(await enginesWith(SHOP_DATA, "shop")), "the embedded engine": {} };
const byStatus = (value: string) => `SELECT status, ${value} FROM orders GROUP BY status`;
const BUYERS = "(SELECT count(DISTINCT customer_id) FROM orders)";

/** A measure and its dimensions, where Cube gives other rows than the SQL, or fails. */
const CORRECTED: [string, string[], string][] = [
  ["orders.plain_revenue", ["orders.status"], byStatus("sum(amount)")],
  ["orders.all_buyers", ["orders.status"], byStatus(BUYERS)],
  ["orders.summed_buyers", ["orders.status"], byStatus(BUYERS)],
  [
    "orders.channel_buyers",
    ["orders.channel", "orders.status"],
    `SELECT DISTINCT o.channel, o.status, c.n FROM orders o JOIN
       (SELECT coalesce(channel, '') AS name, count(DISTINCT customer_id) AS n FROM orders GROUP BY 1) c
       ON c.name = coalesce(o.channel, '')`,
  ],
  [
    "orders.all_revenue",
    ["payments.method"],
    "SELECT DISTINCT method, (SELECT sum(amount) FROM orders) FROM payments",
  ],
  [
    "orders.mean_buyer",
    ["orders.status"],
    byStatus("(SELECT avg(n) FROM (SELECT count(*) AS n FROM orders GROUP BY customer_id) b)"),
  ],
  [
    "sales.channel_revenue",
    ["sales.channel", "sales.status"],
    "SELECT channel, status, sum(sum(amount)) OVER (PARTITION BY channel) FROM orders GROUP BY 1, 2",
  ],
  [
    "sales.status_rank",
    ["sales.status"],
    byStatus("rank() OVER (ORDER BY sum(amount) DESC NULLS LAST)"),
  ],
  [
    "orders.order_rank",
    ["orders.customer_id", "orders.status"],
    `SELECT customer_id, status, rank() OVER (ORDER BY n DESC NULLS LAST) FROM
       (SELECT customer_id, status, round(sum(amount), 2) AS n FROM orders GROUP BY 1, 2) g`,
  ],
];
const comparable = (rows: unknown[][]) =>
  rows.map((row) => JSON.stringify([row.slice(0, -1), Number(row.at(-1)).toFixed(6)])).sort();

for (const [engine, env] of Object.entries(engines)) {
  test(`multi-stage measures, on ${engine}`, async (t) => {
    const server = await serve(t, shopFiles(), {
      ...env,
      ASSAY_MODELS: path.join(FOLDER, "model"),
    });
    const rows = async (query: object) =>
      (await server.call("run_query", { query, max_rows: 1000 })).rows;

    await t.test("give Cube's rows", () =>
      assertEach(readJsonLines(path.join(FOLDER, "cases.jsonl")), (given) =>
        assertCubeCase(server, given),
      ),
    );
    await t.test("give the rows of plain SQL where Cube does not", async () => {
      for (const [measure, dimensions, sql] of CORRECTED)
        assert.deepEqual(
          comparable(await rows({ measures: [measure], dimensions })),
          comparable((await server.call("execute_query", { sql, max_rows: 1000 })).rows),
          measure,
        );
    });
    await t.test("a filter on a rank is applied last", async () => {
      assert.deepEqual(
        await rows({
          measures: ["orders.status_rank"],
          dimensions: ["orders.status"],
          filters: [{ member: "orders.status_rank", operator: "equals", values: [2] }],
        }),
        [["pending", 2]],
      );
    });
  });
}

test("a stage that has no one value for a row is refused, and doctor passes the model", async (t) => {
  const server = await serveModels(t, {
    "m.yml":
      salesModel(`      - { name: each, multi_stage: true, type: number, sql: "{revenue}", add_group_by: [item] }
      - { name: latest, multi_stage: true, type: rank, order_by: [{ sql: "{sold_at}", dir: desc }], reduce_by: [sold_at] }`),
  });
  for (const [name, message] of [
    ["sales.each", /a value for each sales.item, so the query must group by that/],
    ["sales.latest", /a value for each sales.sold_at/],
  ] as const)
    assert.match(
      (await server.failure("run_query", { query: { measures: [name] } })).message,
      message,
    );
  const { rows } = await server.call("query_metrics", {
    metrics: ["sales.latest"],
    dimensions: ["sales.sold_at.year"],
  });
  assert.deepEqual(rows, [
    ["2023-01-01T00:00:00", 2],
    ["2024-01-01T00:00:00", 1],
  ]);
  assert.equal(server.doctor().status, 0);
});
