// Random queries on random data, with rollups and without. ASSAY_SEED tries other ones.
import assert from "node:assert/strict";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { after, test } from "node:test";
import { range } from "../support/data.ts";
import {
  assertEach,
  clickHouseWith,
  DBT_MODEL,
  postgresWith,
  SHOP_DATA,
} from "../support/metrics.ts";
import { type Environment, Sandbox } from "../support/sandbox.ts";

let state = Number(process.env.ASSAY_SEED ?? 1);
const below = (count: number) =>
  Math.floor(((state = (state * 48271) % 2147483647) / 2147483647) * count);
const pick = <T>(items: T[]) => items[below(items.length)];
const some = <T>(items: T[], least: number, most: number) => [
  ...new Set(range(least + below(most - least + 1)).map(() => pick(items))),
];

// New York's clocks go forward in these days.
const DAY = 86_400_000;
const START = Date.UTC(2024, 0, 20);
const stamp = (time: number) => new Date(time).toISOString().slice(0, 19);
const anyTime = () => stamp(START + below(80) * DAY + pick([0, DAY - 1000, below(86_400) * 1000]));
const anyDay = () => anyTime().slice(0, 10);
const TEXTS = ["web", "Web", "50%", "a_b", "Éa", "it's", null];
const DATA = {
  customers: range(12).map((at) => ({
    id: at + 1,
    name: "n",
    country: pick(["DE", "FR", null]),
    tier: pick(["gold", "bronze"]),
    is_business: pick([true, false]),
    age: pick([20, 41, null]),
    credit_limit: pick([100, 500, null]),
    signed_up_at: anyTime(),
  })),
  orders: range(300).map((at) => ({
    id: at + 1,
    customer_id: pick([null, 1 + below(14), 1 + below(14)]),
    status: pick(["completed", "returned"]),
    channel: pick(TEXTS),
    amount: pick([0.1, 0.2, 25.5, 99.99, 0, null]),
    discount: null,
    created_at: anyTime(),
    shipped_at: pick([anyTime(), anyTime(), null]),
  })),
};

const folder = fs.mkdtempSync(path.join(os.tmpdir(), "assay-test-"));
after(() => fs.rmSync(folder, { recursive: true }));
fs.cpSync(SHOP_DATA, folder, { recursive: true });
for (const [table, all] of Object.entries(DATA)) {
  const lines = [Object.keys(all[0]), ...all.map((row) => Object.values(row))];
  fs.writeFileSync(
    path.join(folder, `csv/${table}.csv`),
    lines.map((line) => line.join(",").replace(/(\d)T(\d)/g, "$1 $2") + "\n").join(""),
  );
}

const member = (name: string, type: string, sql = name, more = {}) => ({
  name,
  type,
  sql,
  ...more,
});
const key = member("id", "number", "id", { primary_key: true });
const MEASURES = [
  { name: "count", type: "count" },
  member("revenue", "sum", "amount"),
  member("doubled", "sum", "customer_id * 2"),
  member("mean", "avg", "amount"),
  member("mean_customer", "avg", "customer_id"),
  member("least", "min", "amount"),
  member("last_channel", "max", "channel"),
  member("done", "sum", "amount", { filters: [{ sql: "{status} = 'completed'" }] }),
  member("each", "number", "{revenue} / NULLIF({count}, 0)"),
];
const ADDITIVE = MEASURES.map(({ name }) => `orders.${name}`);
const daily = (time_dimension: string) => ({
  time_dimension,
  granularity: "day",
  partition_granularity: "month",
  refresh_key: { every: "1 day", incremental: true, update_window: "7 day" },
});
const CUBES = [
  {
    name: "customers",
    sql_table: "customers",
    dimensions: [key, member("country", "string"), member("is_business", "boolean")],
    measures: [member("credit", "sum", "credit_limit")],
  },
  {
    name: "orders",
    sql_table: "orders",
    joins: [
      {
        name: "customers",
        relationship: "many_to_one",
        sql: "{CUBE}.customer_id = {customers.id}",
      },
    ],
    dimensions: [
      key,
      ...["status", "channel"].map((name) => member(name, "string")),
      ...["created_at", "shipped_at"].map((name) => member(name, "time")),
      member("amount", "number"),
    ],
    segments: [{ name: "large", sql: "{CUBE}.amount > 20" }],
    measures: [
      ...MEASURES,
      member("all", "sum", "{revenue}", { multi_stage: true, reduce_by: ["status"] }),
      member("buyers", "count_distinct", "customer_id"),
      member("week", "sum", "amount", { rolling_window: { trailing: "7 day" } }),
    ],
    pre_aggregations: [
      {
        name: "wide",
        measures: [...ADDITIVE, "buyers", "week", "all"],
        dimensions: ["status", "channel", "customers.country", "customers.is_business"],
        segments: ["large"],
        ...daily("created_at"),
      },
      { name: "shipped", measures: ADDITIVE, dimensions: ["status"], ...daily("shipped_at") },
      {
        name: "weekly",
        measures: ["buyers", "count"],
        dimensions: ["status"],
        time_dimension: "created_at",
        granularity: "week",
      },
    ],
  },
];

function anyFilter(depth = 0): object {
  if (depth === 0 && below(4) === 0) return { [pick(["and", "or"])]: [anyFilter(1), anyFilter(1)] };
  const test = (name: string, operators: string[], values?: unknown[]) => ({
    member: name,
    operator: pick(operators),
    values,
  });
  return pick([
    test("orders.channel", ["equals", "notEquals"], some(TEXTS, 1, 3)),
    test("orders.channel", ["contains", "notContains", "startsWith"], [pick(["%", "_", "WE"])]),
    test("orders.status", ["equals"], [pick(["completed", "absent"])]),
    test("customers.country", ["set", "notSet"]),
    test("customers.is_business", ["equals"], ["true"]),
    test("orders.created_at", ["beforeDate", "afterOrOnDate"], [pick([anyDay(), anyTime()])]),
    test("orders.amount", ["gte"], [25.5]),
  ]);
}

function anyCubeQuery() {
  const dimension = pick([...Array(4).fill("orders.created_at"), "orders.shipped_at"]);
  const dateRange = pick([undefined, [anyDay(), anyDay()].sort(), [anyDay(), anyDay()].sort()]);
  const granularity = pick([undefined, "day", "week", "week", "month", pick(["quarter", "hour"])]);
  const rolls = (dateRange ?? granularity) && granularity !== "hour" && below(4) === 0;
  const rare = pick([["orders.buyers"], ["customers.credit"], ["orders.all"], [], [], [], [], []]);
  const dimensions = some(["orders.status", "orders.channel", "customers.country"], 0, 2);
  return {
    measures: [
      "orders.count",
      ...some(ADDITIVE.slice(1), 0, 3),
      ...(rolls ? ["orders.week"] : rare),
    ],
    dimensions,
    timeDimensions: dateRange || granularity ? [{ dimension, granularity, dateRange }] : [],
    segments: pick([["orders.large"], [], [], []]),
    filters: [
      ...range(below(2)).map(() => anyFilter()),
      ...(below(6) === 0 ? [{ member: "orders.count", operator: "gt", values: [1] }] : []),
    ],
    timezone: pick(["UTC", "UTC", "America/New_York", pick(["America/New_York", "Asia/Kolkata"])]),
    order: pick([[["orders.count", "desc"]], [[dimensions[0] ?? "orders.count", "asc"]]]),
    limit: pick([undefined, undefined, 5]),
    total: below(8) === 0,
  };
}

const METRICS = ["order_total", "order_count", "mean_order", "max_order", "web_total", "web_share"];
const manifest = JSON.parse(fs.readFileSync(DBT_MODEL, "utf8"));
manifest.semantic_models[0].config = {
  meta: {
    pre_aggregations: [
      {
        name: "metrics",
        metrics: [...METRICS, "shoppers"],
        dimensions: ["sale__channel", "customer__country", "customer__tier"],
        ...daily("metric_time"),
      },
    ],
  },
};

function anyMetricQuery() {
  const [start_time, end_time] = pick([[], [anyDay(), anyDay()].sort()]);
  const grain = pick(["day", "week", "month", "extract_dow"]);
  return {
    metrics: [...some(METRICS, 1, 3), ...(below(6) === 0 ? ["shoppers"] : [])],
    dimensions: some([`metric_time__${grain}`, "sale__channel", "customer__country"], 0, 3),
    filters: pick([[], [{ field: "customer__tier", op: pick(["=", "!="]), value: "gold" }]]),
    where: pick([
      [],
      [],
      ["{{ Dimension('sale__channel') }} IN ('web', 'Éa')"],
      ["{{ Dimension('sale__status') }} = 'returned'"],
    ]),
    start_time,
    end_time,
    limit: 10000,
  };
}

const scale = process.env.ASSAY_STRESS === "full" ? 10 : 1;
const call = (tool: string, args: object) => ({ name: JSON.stringify(args), tool, args });
const anyCalls = () => [
  ...range(36 * scale).map(() => call("run_query", { query: anyCubeQuery(), max_rows: 10000 })),
  ...range(14 * scale).map(() => call("query_metrics", anyMetricQuery())),
];

/** All that a caller reads. A float's last digits depend on the order in which it was summed. */
function answerIn({ columns, types, rows, total, truncated, sql }: any) {
  const round = (cell: unknown) => (typeof cell === "number" ? Number(cell.toPrecision(13)) : cell);
  return {
    columns,
    types,
    rows: rows.map((row: unknown[]) => row.map(round)),
    total,
    truncated,
    sql,
  };
}

const postgres = await postgresWith(folder, "shop", { timeZone: "America/Los_Angeles" });
const clickHouse = await clickHouseWith(folder, "shop", { timeZone: "Asia/Tokyo" });
const ENGINES: Record<string, Environment> = {
  files: {},
  ClickHouse: { ASSAY_URL: clickHouse.url("reader", "shop") },
  PostgreSQL: { ASSAY_URL: postgres.url() },
  "PostgreSQL, which also keeps them": {
    ASSAY_URL: postgres.url(),
    ASSAY_SCRATCH_URL: postgres.url(),
  },
};

for (const [engine, source] of Object.entries(ENGINES)) {
  const calls = anyCalls();
  test(`a rollup changes no answer on ${engine}`, async (t) => {
    const box = new Sandbox(t);
    for (const table of engine === "files" ? Object.keys(DATA) : []) {
      const csv = fs.readFileSync(path.join(folder, `csv/${table}.csv`));
      box.write({ [`${table}.csv`]: csv, [`shop/${table}.csv`]: csv });
    }
    const models = {
      "cube.yml": JSON.stringify({ cubes: CUBES }, null, 1),
      "dbt.json": JSON.stringify(manifest),
    };
    box.write(models, box.work);
    const env = {
      ...source,
      ASSAY_MODELS: Object.keys(models).join(":"),
      ASSAY_MAX_RESPONSE_BYTES: "4000000",
      ASSAY_ROLLUP_TIME_ZONES: "UTC,America/New_York",
      ASSAY_SCHEDULE_SECONDS: "0",
    };
    const [server, plain] = await Promise.all([
      box.serve(env),
      box.serve({ ...env, ASSAY_ROLLUPS_ENABLED: "false" }),
    ]);
    const { rollups } = await server.call("refresh_rollup");
    assert.deepEqual(
      rollups.map(({ status, problem, remarks }) => [status, problem, remarks]),
      Array(4).fill(["fresh", null, []]),
    );
    // A second refresh leaves them in two segments each.
    for (const name of ["orders.shipped", "orders.metrics"])
      await server.call("refresh_rollup", { name });

    const used = { run_query: 0, query_metrics: 0 };
    await assertEach(calls, async ({ tool, args }) => {
      const [reply, wanted] = await Promise.all([server.call(tool, args), plain.call(tool, args)]);
      assert.equal(wanted.rollup, undefined);
      assert.deepEqual(answerIn(reply), answerIn(wanted));
      if (!reply.rollup) {
        const explained = await server.call("explain_metric_query", {
          ...args,
          max_rows: undefined,
        });
        assert.ok(!explained.rollup, "A rollup was chosen, and failed.");
      }
      used[tool] += reply.rollup ? 1 : 0;
    });
    t.diagnostic(JSON.stringify(used));
    assert.ok(used.run_query >= 8 * scale && used.query_metrics >= 5 * scale, JSON.stringify(used));
  });
}
