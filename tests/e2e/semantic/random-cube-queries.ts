// Random Cube queries of the random shop, and their rows by a naive evaluation in memory.
import fs from "node:fs";
import path from "node:path";
import { range } from "../support/data.ts";
import { CUBE_MODEL } from "../support/metrics.ts";
import {
  below,
  DATA,
  groupBy,
  mean,
  money,
  periodOf,
  pick,
  present,
  some,
  sum,
  TEXTS,
} from "./random-shop.ts";

/** What is added to the shop's model, by file and list. Most are not NULL for a missing row. */
const ADDITIONS = {
  "customers.yml": {
    measures: [
      `{ name: gold_share, sql: "CASE WHEN tier = 'gold' THEN 1 ELSE 0 END", type: avg }`,
      `{ name: others, sql: "CASE WHEN tier = 'gold' THEN 0 ELSE 1 END", type: sum }`,
    ],
  },
  "line_items.yml": {
    dimensions: [`{ name: is_absent, sql: "{CUBE}.id IS NULL", type: boolean }`],
  },
  "orders.yml": {
    joins: [
      `{ name: settlements, relationship: one_to_many, sql: "{CUBE.id} = {settlements}.order_id AND {settlements}.amount = {CUBE}.amount" }`,
    ],
    dimensions: [`{ name: units, sql: "{line_items.units}", type: number, sub_query: true }`],
  },
  "payments.yml": {
    dimensions: [`{ name: kind, sql: "COALESCE(method, 'card')", type: string }`],
  },
  "products.yml": {
    dimensions: [
      `{ name: band, sql: "CASE WHEN list_price > 20 THEN 'dear' ELSE 'cheap' END", type: string }`,
    ],
  },
};

/** Writes the model that the queries need, and gives its folder. */
export function writeCubeModel(folder: string) {
  const model = path.join(folder, "model");
  fs.cpSync(CUBE_MODEL, model, { recursive: true });
  for (const [name, lists] of Object.entries(ADDITIONS)) {
    const file = path.join(model, "cubes", name);
    let text = fs.readFileSync(file, "utf8");
    for (const [list, items] of Object.entries(lists))
      text = text.replace(`${list}:\n`, (head) => `${head}      - ${items.join("\n      - ")}\n`);
    fs.writeFileSync(file, text);
  }
  fs.writeFileSync(
    path.join(model, "more.yml"),
    "cubes: [{ name: settlements, extends: payments }]",
  );
  return model;
}

type Tables = typeof DATA;

const extreme = (of: (...values: number[]) => number, values: number[]) =>
  values.length > 0 ? of(...values) : null;
const find = (all: any[], id: number | null) => all.find((row) => row.id === id);
const revenue = (own: any[]) => sum(present(own, "amount"));

/** Each takes its cube's distinct rows in a group, and whether some joined row had none. */
const MEASURES: Record<string, (own: any[], data: Tables, hasGap: boolean) => number | null> = {
  "orders.count": (own) => own.length,
  "orders.revenue": revenue,
  "orders.avg_amount": (own) => mean(present(own, "amount")),
  "orders.min_amount": (own) => extreme(Math.min, present(own, "amount")),
  "orders.max_amount": (own) => extreme(Math.max, present(own, "amount")),
  "orders.buyers": (own) => new Set(present(own, "customer_id")).size,
  "orders.completed_revenue": (own) => revenue(own.filter((row) => row.status === "completed")),
  "orders.gold_revenue": (own, data) =>
    revenue(own.filter((row) => find(data.customers, row.customer_id)?.tier === "gold")),
  "customers.count": (own) => own.length,
  "customers.total_credit": (own) => sum(present(own, "credit_limit")),
  "customers.countries": (own) => new Set(present(own, "country")).size,
  "customers.gold_share": (own) => mean(own.map((row) => Number(row.tier === "gold"))),
  "customers.others": (own, _, hasGap) =>
    sum([...own.map((row) => Number(row.tier !== "gold")), ...(hasGap ? [0] : [])]),
  "line_items.count": (own) => own.length,
  "line_items.units": (own) => sum(present(own, "quantity")),
  "line_items.margin": (own, data) =>
    sum(
      own.flatMap((row) => {
        const cost = find(data.products, row.product_id)?.cost;
        return cost ? [row.quantity * (row.unit_price - cost)] : [];
      }),
    ),
  "products.total_list_price": (own) => sum(present(own, "list_price")),
  "payments.total": revenue,
  "payments.avg_payment": (own) => mean(present(own, "amount")),
  "settlements.total": revenue,
};
/** The dimensions and segments that are no column, for a joined row. */
const COMPUTED: Record<string, (row: any, data: Tables) => unknown> = {
  "orders.customer_country": (row) => row.customers?.country ?? "unknown",
  "orders.units": (row, data) =>
    sum(
      present(
        data.line_items.filter((item) => item.order_id === row.orders.id),
        "quantity",
      ),
    ),
  "line_items.is_absent": (row) => row.line_items === null,
  "line_items.bulk": (row) => row.line_items?.quantity >= 3,
  "payments.kind": (row) => row.payments?.method ?? "card",
  "products.band": (row) => (row.products?.list_price > 20 ? "dear" : "cheap"),
};
const STAR_MEASURES = [
  "orders.count",
  "orders.completed_revenue",
  "orders.min_amount",
  "customers.count",
  "customers.total_credit",
  "line_items.units",
  "products.total_list_price",
];
const DIMENSIONS = [
  "orders.status",
  "orders.channel",
  "orders.customer_country",
  "orders.units",
  "customers.country",
  "customers.is_business",
  "line_items.is_absent",
  "products.category",
  "products.band",
  "payments.method",
  "payments.kind",
  "settlements.method",
];
const JOINS = {
  customers: (row: any, other: any) => row.orders.customer_id === other.id,
  line_items: (row: any, other: any) => row.orders.id === other.order_id,
  products: (row: any, other: any) => row.line_items?.product_id === other.id,
  payments: (row: any, other: any) => row.orders.id === other.order_id,
  settlements: (row: any, other: any) =>
    row.orders.id === other.order_id && row.orders.amount === other.amount,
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

const cubeOf = (member: string) => member.split(".")[0];

function anyFilter(cubes: string[], depth = 0): any {
  if (depth < 2 && below(4) === 0)
    return { [pick(["and", "or"])]: range(2).map(() => anyFilter(cubes, depth + 1)) };
  const [equality, presence] = [pick(["equals", "notEquals"]), pick(["set", "notSet"])];
  const likeness = pick(["contains", "notContains", "startsWith"]);
  const all: [string, string, unknown[]?][] = [
    ["orders.channel", equality, some(TEXTS, 1, 3)],
    ["orders.channel", likeness, some(["%", "_", "\\", "'", "WE", "a"], 1, 2)],
    // No order has the second.
    ["orders.amount", "gte", [pick([money(), 100])]],
    ["orders.amount", equality, [money(), money()]],
    ["customers.country", presence],
    ["line_items.quantity", "gte", [1 + below(4)]],
    ["line_items.quantity", equality, [1, 2]],
    ["products.category", presence],
    ["products.band", equality, ["cheap"]],
    ["payments.method", presence],
    ["payments.method", equality, some(["card", "cash", null], 1, 2)],
    ["payments.method", likeness, ["car"]],
    ["payments.kind", equality, ["card"]],
    ["settlements.method", equality, ["cash"]],
  ];
  const [member, operator, values] = pick(all.filter(([name]) => cubes.includes(cubeOf(name))));
  return { member, operator, values };
}

export function anyCubeQuery() {
  const cubes = ["orders", ...some([...Object.keys(JOINS), "customers"], 1, 3)];
  const among = (members: string[]) => members.filter((name) => cubes.includes(cubeOf(name)));
  // Totals by what a join leads to are the commonest query, and have a plan of their own.
  const isStar = below(4) === 0;
  const times = among(["orders.created_at", "payments.paid_at"]);
  const dimensions = among(DIMENSIONS).filter((name) => !isStar || cubeOf(name) !== "orders");
  return {
    measures: isStar ? some(among(STAR_MEASURES), 1, 3) : some(among(Object.keys(MEASURES)), 1, 5),
    dimensions: some(dimensions, Number(isStar), 2),
    timeDimensions:
      !isStar && below(3) === 0
        ? [{ dimension: pick(times), granularity: pick(["day", "week", "month"]) }]
        : [],
    segments: below(5) === 0 ? among(["line_items.bulk"]) : [],
    filters: [
      // It holds for every order, and makes orders the first table.
      { member: "orders.status", operator: "set" },
      ...range(below(isStar ? 2 : 3)).map(() => anyFilter(isStar ? ["orders"] : cubes)),
    ],
    timezone: pick(["UTC", "America/New_York", "Asia/Kolkata"]),
  };
}

export function evaluateCube(query: any, data = DATA) {
  const named = JSON.stringify(query).replace("customer_country", "customers");
  let joined: any[] = data.orders.map((orders) => ({ orders }));
  for (const [cube, fits] of Object.entries(JOINS)) {
    if (!named.includes(cube) && !(cube === "line_items" && named.includes("products"))) continue;
    joined = joined.flatMap((row) => {
      const others = (data[cube] ?? data.payments).filter((other) => fits(row, other));
      return (others.length > 0 ? others : [null]).map((other) => ({ ...row, [cube]: other }));
    });
  }
  const valueOf = (row: any, member: string) =>
    COMPUTED[member]?.(row, data) ?? row[cubeOf(member)]?.[member.split(".")[1]] ?? null;
  const passes = (row: any, filter: any) =>
    filter.and?.every((part) => passes(row, part)) ??
    filter.or?.some((part) => passes(row, part)) ??
    OPERATORS[filter.operator](valueOf(row, filter.member), filter.values);
  const groups = groupBy(
    joined.filter(
      (row) =>
        passes(row, { and: query.filters }) && query.segments.every((name) => valueOf(row, name)),
    ),
    (row) => ({
      ...Object.fromEntries(query.dimensions.map((name) => [name, valueOf(row, name)])),
      ...Object.fromEntries(
        query.timeDimensions.map(({ dimension, granularity }) => [
          `${dimension}.${granularity}`,
          valueOf(row, dimension) && periodOf(valueOf(row, dimension), granularity, query.timezone),
        ]),
      ),
    }),
  );
  if (groups.length === 0 && query.dimensions.length + query.timeDimensions.length === 0)
    groups.push([{}, []]);
  return groups.map(([keys, members]) => ({
    ...keys,
    ...Object.fromEntries(
      query.measures.map((name) => {
        const own = present(members, cubeOf(name));
        return [name, MEASURES[name]([...new Set(own)], data, own.length < members.length)];
      }),
    ),
  }));
}
