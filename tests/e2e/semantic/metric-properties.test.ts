// Random queries on random data, against a naive evaluation in memory. ASSAY_SEED tries other ones.
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { after, test } from "node:test";
import { range } from "../support/data.ts";
import {
  assertEach,
  assertRows,
  CUBE_MODEL,
  DBT_MODEL,
  enginesWith,
  SHOP_DATA,
} from "../support/metrics.ts";
import { serve } from "../support/sandbox.ts";

let state = Number(process.env.ASSAY_SEED ?? 1);
const below = (count: number) =>
  Math.floor(((state = (state * 48271) % 2147483647) / 2147483647) * count);
const pick = <T>(items: T[]) => items[below(items.length)];
const some = <T>(items: T[], least: number, most: number) => [
  ...new Set(range(least + below(most - least + 1)).map(() => pick(items))),
];

const DAY = 86_400_000;
const START = Date.UTC(2024, 0, 20);
const stamp = (time: number) => new Date(time).toISOString().slice(0, 19);
const anyTime = () => stamp(START + below(70) * DAY + pick([0, DAY - 1000, below(86_400) * 1000]));
// Few values, so that equal rows would show a careless DISTINCT.
const money = () => pick([10, 10, 25.5, 99.99, 0]);
const rows = (count: number, make: () => object): any[] =>
  range(count).map((at) => ({ id: at + 1, ...make() }));
const TEXTS = ["web", "Web", "50%", "a_b", "a\\b", "it's", null];

const DATA = {
  customers: rows(12, () => ({
    name: "n",
    country: pick(["DE", "FR", null]),
    tier: pick(["gold", "bronze"]),
    is_business: pick([true, false]),
    age: pick([20, 41, null]),
    credit_limit: pick([100, 100, 500, null]),
    signed_up_at: anyTime(),
  })),
  products: rows(6, () => ({
    name: "p",
    category: pick(["books", "toys", null]),
    list_price: money(),
    cost: 1,
  })),
  orders: rows(60, () => ({
    customer_id: pick([null, 1 + below(14), 1 + below(14)]),
    status: pick(["completed", "returned"]),
    channel: pick(TEXTS),
    amount: pick([money(), money(), null]),
    discount: null,
    created_at: anyTime(),
    shipped_at: null,
  })),
  line_items: rows(110, () => ({
    order_id: 1 + below(64),
    product_id: pick([null, 1 + below(7), 1 + below(7)]),
    quantity: 1 + below(3),
    unit_price: money(),
  })),
  payments: rows(70, () => ({
    order_id: 1 + below(64),
    method: pick(["card", "cash", null]),
    amount: money(),
    is_refund: false,
    paid_at: anyTime(),
  })),
};

const folder = fs.mkdtempSync(path.join(os.tmpdir(), "assay-test-"));
after(() => fs.rmSync(folder, { recursive: true }));
fs.cpSync(SHOP_DATA, folder, { recursive: true });
for (const [table, all] of Object.entries(DATA)) {
  const lines = [
    Object.keys(all[0]),
    ...all.map((row) => Object.values(row).map((value) => value ?? "")),
  ];
  fs.writeFileSync(
    path.join(folder, `csv/${table}.csv`),
    lines.map((line) => line.join(",").replace(/(\d)T(\d)/g, "$1 $2") + "\n").join(""),
  );
}
const engines = await enginesWith(folder, "shop");

const present = (all: any[], column: string) =>
  all.map((row) => row[column]).filter((value) => value !== null);
const sum = (values: number[]) => (values.length > 0 ? values.reduce((a, b) => a + b) : null);
const mean = (values: number[]) => (values.length > 0 ? sum(values) / values.length : null);

function groupBy<T>(all: T[], keysOf: (row: T) => object) {
  const groups = new Map<string, T[]>();
  for (const row of all)
    groups.set(JSON.stringify(keysOf(row)), [
      ...(groups.get(JSON.stringify(keysOf(row))) ?? []),
      row,
    ]);
  return [...groups].map(([key, members]) => [JSON.parse(key), members] as [object, T[]]);
}

function periodOf(time: string, grain: string, zone = "UTC") {
  const day = new Date(time + "Z").toLocaleDateString("sv-SE", { timeZone: zone });
  const monday = stamp(Date.parse(day) - ((new Date(day).getUTCDay() + 6) % 7) * DAY);
  return { day: day + "T00:00:00", week: monday, month: day.slice(0, 8) + "01T00:00:00" }[grain];
}

const MEASURES: Record<string, (own: any[]) => number | null> = {
  "orders.count": (own) => own.length,
  "orders.revenue": (own) => sum(present(own, "amount")),
  "orders.avg_amount": (own) => mean(present(own, "amount")),
  "orders.buyers": (own) => new Set(present(own, "customer_id")).size,
  "orders.completed_revenue": (own) =>
    sum(
      present(
        own.filter((row) => row.status === "completed"),
        "amount",
      ),
    ),
  "customers.count": (own) => own.length,
  "customers.total_credit": (own) => sum(present(own, "credit_limit")),
  "line_items.units": (own) => sum(present(own, "quantity")),
  "products.total_list_price": (own) => sum(present(own, "list_price")),
  "payments.total": (own) => sum(present(own, "amount")),
  "payments.avg_payment": (own) => mean(present(own, "amount")),
};
const DIMENSIONS = [
  "orders.status",
  "orders.channel",
  "customers.country",
  "customers.is_business",
  "products.category",
  "payments.method",
];
const JOINS = {
  customers: (row: any, other: any) => row.orders.customer_id === other.id,
  line_items: (row: any, other: any) => row.orders.id === other.order_id,
  products: (row: any, other: any) => row.line_items?.product_id === other.id,
  payments: (row: any, other: any) => row.orders.id === other.order_id,
};
const has = (value: string | null, values: string[], fits: (a: string, b: string) => boolean) =>
  value !== null && values.some((each) => fits(value.toLowerCase(), each.toLowerCase()));
const OPERATORS: Record<string, (value: any, values: any[]) => boolean> = {
  equals: (value, values) => values.includes(value),
  notEquals: (value, values) => !values.includes(value),
  contains: (value, values) => has(value, values, (a, b) => a.includes(b)),
  notContains: (value, values) => !has(value, values, (a, b) => a.includes(b)),
  startsWith: (value, values) => has(value, values, (a, b) => a.startsWith(b)),
  set: (value) => value !== null,
  notSet: (value) => value === null,
  gte: (value, [least]) => value !== null && value >= least,
};

function anyFilter(depth = 0): any {
  if (depth < 2 && below(3) === 0)
    return { [pick(["and", "or"])]: range(2).map(() => anyFilter(depth + 1)) };
  return pick([
    {
      member: "orders.channel",
      operator: pick(["equals", "notEquals"]),
      values: some(TEXTS, 1, 3),
    },
    {
      member: "orders.channel",
      operator: pick(["contains", "notContains", "startsWith"]),
      values: some(["%", "_", "\\", "'", "WE", "a"], 1, 2),
    },
    {
      member: pick(["payments.method", "products.category", "customers.country"]),
      operator: pick(["set", "notSet"]),
    },
    { member: "orders.amount", operator: "gte", values: [money()] },
    {
      member: "orders.amount",
      operator: pick(["equals", "notEquals"]),
      values: [money(), money()],
    },
  ]);
}

function anyCubeQuery() {
  const timeDimensions =
    below(3) === 0
      ? [{ dimension: "orders.created_at", granularity: pick(["day", "week", "month"]) }]
      : [];
  const filters = range(below(3)).map(() => anyFilter());
  // A measure of orders makes it the first table.
  const measures = [...new Set(["orders.count", ...some(Object.keys(MEASURES), 1, 4)])];
  return {
    measures,
    dimensions: some(DIMENSIONS, 0, 2),
    timeDimensions,
    filters,
    timezone: pick(["UTC", "America/New_York", "Asia/Kolkata"]),
  };
}

function evaluateCube(query: any) {
  const named = JSON.stringify(query);
  let joined: any[] = DATA.orders.map((orders) => ({ orders }));
  for (const [table, fits] of Object.entries(JOINS)) {
    if (!named.includes(table) && !(table === "line_items" && named.includes("products"))) continue;
    joined = joined.flatMap((row) => {
      const others = DATA[table].filter((other) => fits(row, other));
      return (others.length > 0 ? others : [null]).map((other) => ({ ...row, [table]: other }));
    });
  }
  const valueOf = (row: any, member: string) =>
    row[member.split(".")[0]]?.[member.split(".")[1]] ?? null;
  const passes = (row: any, filter: any) =>
    filter.and?.every((part) => passes(row, part)) ??
    filter.or?.some((part) => passes(row, part)) ??
    OPERATORS[filter.operator](valueOf(row, filter.member), filter.values);
  const groups = groupBy(
    joined.filter((row) => passes(row, { and: query.filters })),
    (row) => ({
      ...Object.fromEntries(query.dimensions.map((name) => [name, valueOf(row, name)])),
      ...Object.fromEntries(
        query.timeDimensions.map(({ dimension, granularity }) => [
          `${dimension}.${granularity}`,
          periodOf(valueOf(row, dimension), granularity, query.timezone),
        ]),
      ),
    }),
  );
  if (groups.length === 0 && query.dimensions.length + query.timeDimensions.length === 0)
    groups.push([{}, []]);
  return groups.map(([keys, members]) => ({
    ...keys,
    ...Object.fromEntries(
      query.measures.map((name) => [
        name,
        MEASURES[name]([...new Set(present(members, name.split(".")[0]))]),
      ]),
    ),
  }));
}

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

const cubeCases = range(150)
  .map(anyCubeQuery)
  .map((query) => ({ name: JSON.stringify(query), query, rows: evaluateCube(query) }));
const metricCases = range(50)
  .map(anyMetricQuery)
  .map((query) => ({ name: JSON.stringify(query), query, rows: evaluateMetrics(query) }));

for (const [engine, env] of Object.entries(engines)) {
  test(`no join multiplies a measure, and filters mean what they say, on ${engine}`, async (t) => {
    const server = await serve(t, {}, { ...env, ASSAY_MODELS: CUBE_MODEL });
    await assertEach(cubeCases, async ({ query, rows: expected }) =>
      assertRows(await server.call("run_query", { query, max_rows: 10000 }), expected, false),
    );
  });

  test(`dbt metrics side by side are what each is alone, on ${engine}`, async (t) => {
    const server = await serve(t, {}, { ...env, ASSAY_MODELS: DBT_MODEL });
    await assertEach(metricCases, async ({ query, rows: expected }) =>
      assertRows(await server.call("query_metrics", query), expected, false),
    );
  });
}
