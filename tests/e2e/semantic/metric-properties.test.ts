// Random queries on random data, against a naive evaluation in memory. ASSAY_SEED tries other ones.
import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { test } from "node:test";
import { range } from "../support/data.ts";
import { assertEach, assertRows, DBT_MODEL, enginesWith } from "../support/metrics.ts";
import { serve } from "../support/sandbox.ts";
import type { Server } from "../support/server.ts";
import { anyCubeQuery, evaluateCube, writeCubeModel } from "./random-cube-queries.ts";
import {
  below,
  DATA,
  DAY,
  groupBy,
  mean,
  periodOf,
  pick,
  present,
  randomShop,
  some,
  stamp,
  START,
  sum,
} from "./random-shop.ts";

const folder = randomShop();
const engines = await enginesWith(folder, "shop");
const ASSAY_MODELS = writeCubeModel(folder);

const dayOf = (order: any) => Date.parse(order.created_at.slice(0, 10));
const SPINE = range(200).map((at) => START + (at - 20) * DAY);
const shoppers = (own: any[]) => new Set(present(own, "customer_id")).size;
/** Each metric's value, and the days that an order counts on. */
const METRICS: Record<string, [(own: any[]) => number | null, ((order: any) => number[])?]> = {
  order_total: [(own) => sum(present(own, "amount"))],
  priced_orders: [(own) => present(own, "amount").length],
  shoppers: [shoppers],
  mean_order: [(own) => mean(present(own, "amount"))],
  shoppers_7d: [
    shoppers,
    (order) => SPINE.filter((day) => day >= dayOf(order) && day < dayOf(order) + 7 * DAY),
  ],
};

function anyMetricQuery() {
  const metrics = some(Object.keys(METRICS), 1, 3);
  const grain = metrics.includes("shoppers_7d") ? "day" : pick(["day", "week", "month"]);
  const filters =
    below(2) === 0 ? [] : [{ field: "customer__tier", op: pick(["=", "!="]), value: "gold" }];
  return {
    metrics,
    dimensions: [`metric_time__${grain}`, ...some(["sale__channel", "customer__country"], 0, 2)],
    filters,
    limit: 10000,
  };
}

function evaluateMetrics({ metrics, dimensions: [time, ...others], filters }: any) {
  const valueOf = (order: any, name: string) =>
    (name.startsWith("sale") ? order : DATA.customers[order.customer_id - 1])?.[
      name.split("__")[1]
    ] ?? null;
  const kept = DATA.orders.filter((order) =>
    filters.every(
      ({ field, op, value }) =>
        valueOf(order, field) !== null && (valueOf(order, field) === value) === (op === "="),
    ),
  );
  const facts = metrics.flatMap((metric) =>
    kept.flatMap((order) =>
      (METRICS[metric][1]?.(order) ?? [dayOf(order)]).map((day) => ({ metric, order, day })),
    ),
  );
  const keysOf = ({ order, day }: any) => ({
    [time]: periodOf(stamp(day), time.split("__")[1]),
    ...Object.fromEntries(others.map((name) => [name, valueOf(order, name)])),
  });
  return groupBy<any>(facts, keysOf).map(([keys, members]) => {
    const ordersOf = (name: string) =>
      members.filter(({ metric }) => metric === name).map(({ order }) => order);
    return {
      ...keys,
      ...Object.fromEntries(
        metrics.map((name) => [
          name,
          ordersOf(name).length > 0 ? METRICS[name][0](ordersOf(name)) : null,
        ]),
      ),
    };
  });
}

const cubeQueries = range(150).map(anyCubeQuery);
const casesOf = (queries: object[], data = DATA) =>
  queries.map((query) => ({ name: JSON.stringify(query), query, rows: evaluateCube(query, data) }));
const cubeCases = casesOf(cubeQueries);
const metricCases = range(50)
  .map(anyMetricQuery)
  .map((query) => ({ name: JSON.stringify(query), query, rows: evaluateMetrics(query) }));

/** What shows each plan in a query's SQL. */
const PLANS = {
  "a table is read apart from a join that repeats it":
    /FROM orders AS "?`?orders"?`?\n\s*WHERE[^]*UNION ALL/,
  "the first table is reduced to keys": /FROM _\w+_links\n\s*LEFT JOIN/,
  "a joined table is reduced to keys": /LEFT JOIN [^\n]*_links ON/,
  "a filter makes that join an inner one": /INNER JOIN _\w+_links/,
  "that join has two keys": /_link_2/,
  "an unmatched row has a group that is not NULL":
    /CASE WHEN \w+\._link_1 IS NULL THEN \(SELECT \w+\.\w+__/,
  "an unmatched row may pass a filter": /_passes/,
  "primary keys are taken from reduced rows": /_keys AS \(\n[^\n]*\n\s*FROM _\w+_links/,
  "primary keys are taken from all joined rows": /_keys AS \(\n[^\n]*\n\s*FROM orders/,
};
const CLICKHOUSE_PLANS = {
  "rows are aggregated before a join": /_partials AS/,
  "both sides of that join have measures": /\(`customers`\.\w+\) AS [^\n]*_partial_/,
};

/** Checks each case's rows, and gives the SQL that ran. */
async function assertCubeCases(server: Server, cases: object[]) {
  const statements: string[] = [];
  await assertEach(cases, async ({ query, rows }) => {
    const reply = await server.call("run_query", { query, max_rows: 10000 });
    assertRows(reply, rows, false);
    statements.push(reply.sql);
  });
  return statements;
}

const policy = path.join(folder, "policy.yaml");
fs.writeFileSync(
  policy,
  JSON.stringify({
    rules: [
      { to: ["*"], table: "customers", rows: "id > 3" },
      { to: ["*"], table: "line_items", rows: "quantity <> 2" },
      { to: ["*"], table: "payments", rows: "method = 'card'" },
    ],
  }),
);
const VISIBLE = {
  ...DATA,
  customers: DATA.customers.filter(({ id }) => id > 3),
  line_items: DATA.line_items.filter(({ quantity }) => quantity !== 2),
  payments: DATA.payments.filter(({ method }) => method === "card"),
};

test("no join multiplies a measure, on files", async (t) => {
  const env = {
    ASSAY_MODELS,
    ASSAY_DATA: path.join(folder, "csv"),
    ASSAY_MAX_RESPONSE_BYTES: "4000000",
  };
  await assertCubeCases(await serve(t, {}, env), cubeCases.slice(-25));
});

for (const [engine, env] of Object.entries(engines)) {
  test(`no join multiplies a measure, and filters mean what they say, on ${engine}`, async (t) => {
    const statements = await assertCubeCases(
      await serve(t, {}, { ...env, ASSAY_MODELS }),
      cubeCases,
    );
    const plans = { ...PLANS, ...(engine === "ClickHouse" && CLICKHOUSE_PLANS) };
    for (const [plan, sign] of Object.entries(plans)) {
      const count = statements.filter((sql) => sign.test(sql)).length;
      t.diagnostic(`${count} times, ${plan}`);
      assert.ok(count > 0, `No query reached the plan in which ${plan}.`);
    }
  });

  test(`each plan reads only the rows that a policy shows, on ${engine}`, async (t) => {
    const server = await serve(t, {}, { ...env, ASSAY_MODELS, ASSAY_POLICY: policy });
    await assertCubeCases(server, casesOf(cubeQueries.slice(0, 20), VISIBLE));
  });

  test(`dbt metrics side by side are what each is alone, on ${engine}`, async (t) => {
    const server = await serve(t, {}, { ...env, ASSAY_MODELS: DBT_MODEL });
    await assertEach(metricCases, async ({ query, rows: expected }) =>
      assertRows(await server.call("query_metrics", query), expected, false),
    );
  });
}
