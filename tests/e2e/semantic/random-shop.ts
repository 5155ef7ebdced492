// The shop's tables with random rows. ASSAY_SEED tries other ones.
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { after } from "node:test";
import { range } from "../support/data.ts";
import { SHOP_DATA } from "../support/metrics.ts";

let state = Number(process.env.ASSAY_SEED ?? 1);
export const below = (count: number) =>
  Math.floor(((state = (state * 48271) % 2147483647) / 2147483647) * count);
export const pick = <T>(items: T[]) => items[below(items.length)];
export const some = <T>(items: T[], least: number, most: number) => [
  ...new Set(range(least + below(most - least + 1)).map(() => pick(items))),
];

export const DAY = 86_400_000;
export const START = Date.UTC(2024, 0, 20);
export const stamp = (time: number) => new Date(time).toISOString().slice(0, 19);
const anyTime = () => stamp(START + below(70) * DAY + pick([0, DAY - 1000, below(86_400) * 1000]));
// Few values, so that equal rows would show a careless DISTINCT.
export const money = () => pick([10, 10, 25.5, 99.99, 0]);
const rows = (count: number, make: () => object): any[] =>
  range(count).map((at) => ({ id: at + 1, ...make() }));
export const TEXTS = ["web", "Web", "50%", "a_b", "a\\b", "it's", null];

export const DATA = {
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
    cost: pick([1, 2, null]),
  })),
  // Over ten for each customer, so that they are worth aggregating before that join.
  orders: rows(130, () => ({
    customer_id: pick([null, 1 + below(14), 1 + below(14)]),
    status: pick(["completed", "returned"]),
    channel: pick(TEXTS),
    amount: pick([money(), money(), null]),
    discount: null,
    created_at: anyTime(),
    shipped_at: null,
  })),
  line_items: rows(200, () => ({
    order_id: 1 + below(136),
    product_id: pick([null, 1 + below(7), 1 + below(7)]),
    quantity: 1 + below(3),
    unit_price: money(),
  })),
  payments: rows(120, () => ({
    order_id: 1 + below(136),
    method: pick(["card", "cash", null]),
    amount: money(),
    is_refund: false,
    paid_at: anyTime(),
  })),
};

/** A folder like SHOP_DATA, with DATA in it. */
export function randomShop() {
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
  return folder;
}

export const present = (all: any[], column: string) =>
  all.map((row) => row[column]).filter((value) => value !== null);
export const sum = (values: number[]) =>
  values.length > 0 ? values.reduce((a, b) => a + b) : null;
export const mean = (values: number[]) => (values.length > 0 ? sum(values) / values.length : null);

export function groupBy<T>(all: T[], keysOf: (row: T) => object) {
  const groups = new Map<string, T[]>();
  for (const row of all)
    groups.set(JSON.stringify(keysOf(row)), [
      ...(groups.get(JSON.stringify(keysOf(row))) ?? []),
      row,
    ]);
  return [...groups].map(([key, members]) => [JSON.parse(key), members] as [object, T[]]);
}

export function periodOf(time: string, grain: string, zone = "UTC") {
  const day = new Date(time + "Z").toLocaleDateString("sv-SE", { timeZone: zone });
  const monday = stamp(Date.parse(day) - ((new Date(day).getUTCDay() + 6) % 7) * DAY);
  return { day: day + "T00:00:00", week: monday, month: day.slice(0, 8) + "01T00:00:00" }[grain];
}
