// Queries of shop.yml, each with the SQL that someone who knows the data would write.
import type { EngineName } from "./tables.js";

export interface Shape {
  name: string;
  query: object;
  byHand: string | Record<EngineName, string>;
  /** Whether a join repeats the rows of one of its measures. */
  repeats?: boolean;
  /** An engine that refuses Cube's SQL. */
  cubeFailsOn?: EngineName;
}

const CUSTOMERS = "LEFT JOIN customers c ON c.id = o.customer_id";
const ITEMS = "LEFT JOIN line_items l ON l.order_id = o.id";
const PRODUCTS = "LEFT JOIN products p ON p.id = l.product_id";
const MONTH = "date_trunc('month', created_at)";
const BY_MONTH = [{ dimension: "orders.created_at", granularity: "month" }];

/** The planner was designed on these. */
export const MAIN_SHAPES: Shape[] = [
  {
    name: "a join",
    query: { measures: ["orders.revenue"], dimensions: ["customers.country"] },
    byHand: {
      ClickHouse: `SELECT country, sum(revenue) FROM (SELECT customer_id, sum(amount) AS revenue FROM orders GROUP BY 1) o ${CUSTOMERS} GROUP BY 1`,
      PostgreSQL: `SELECT country, sum(amount) FROM orders o ${CUSTOMERS} GROUP BY 1`,
    },
  },
  {
    name: "measures at two grains",
    query: { measures: ["orders.revenue", "line_items.units"], dimensions: ["orders.status"] },
    byHand: `SELECT a.status, revenue, units FROM (SELECT status, sum(amount) AS revenue FROM orders GROUP BY 1) a
      JOIN (SELECT status, sum(quantity) AS units FROM orders o ${ITEMS} GROUP BY 1) b ON a.status = b.status`,
    repeats: true,
  },
  {
    name: "a fan-out of customers",
    query: { measures: ["customers.credit"], dimensions: ["orders.status"] },
    byHand: `SELECT status, sum(credit_limit) FROM (SELECT status, customer_id FROM orders GROUP BY 1, 2) o ${CUSTOMERS} GROUP BY 1`,
    repeats: true,
  },
  {
    name: "a fan-out of orders",
    query: { measures: ["orders.revenue"], dimensions: ["products.category"] },
    byHand: `SELECT category, sum(amount) FROM orders o
      LEFT JOIN (SELECT order_id, category FROM line_items l ${PRODUCTS} GROUP BY 1, 2) k ON k.order_id = o.id GROUP BY 1`,
    repeats: true,
  },
  {
    name: "a rolling week",
    query: {
      measures: ["orders.revenue_7d"],
      timeDimensions: [
        {
          dimension: "orders.created_at",
          granularity: "day",
          dateRange: ["2024-01-01", "2024-12-30"],
        },
      ],
    },
    byHand: `SELECT * FROM (SELECT d, sum(revenue) OVER (ORDER BY d ROWS 6 PRECEDING) AS revenue_7d
      FROM (SELECT CAST(created_at AS date) AS d, sum(amount) AS revenue FROM orders
        WHERE created_at >= '2023-12-26' AND created_at < '2024-12-31' GROUP BY 1) days) weeks WHERE d >= '2024-01-01'`,
    // Its left join has no equality.
    cubeFailsOn: "ClickHouse",
  },
];

/** These show whether its gains carry over. */
export const OTHER_SHAPES: Shape[] = [
  {
    name: "three grains by month",
    query: {
      measures: ["orders.revenue", "line_items.units", "payments.total"],
      timeDimensions: BY_MONTH,
    },
    byHand: `SELECT a.m, revenue, units, total FROM (SELECT ${MONTH} AS m, sum(amount) AS revenue FROM orders GROUP BY 1) a
      JOIN (SELECT ${MONTH} AS m, sum(quantity) AS units FROM orders o ${ITEMS} GROUP BY 1) b ON a.m = b.m
      LEFT JOIN (SELECT ${MONTH} AS m, sum(paid) AS total FROM orders o JOIN payments y ON y.order_id = o.id GROUP BY 1) c ON a.m = c.m`,
    repeats: true,
  },
  {
    name: "measures on both sides of a join",
    query: { measures: ["orders.revenue", "customers.credit"], dimensions: ["customers.country"] },
    byHand: `SELECT country, sum(revenue), sum(credit_limit)
      FROM (SELECT customer_id, sum(amount) AS revenue FROM orders GROUP BY 1) o ${CUSTOMERS} GROUP BY 1`,
    repeats: true,
  },
  {
    name: "orders that hold a category",
    query: {
      measures: ["orders.revenue", "orders.count"],
      dimensions: ["orders.status"],
      filters: [{ member: "products.category", operator: "equals", values: ["category 3"] }],
    },
    byHand: `SELECT status, sum(amount), count(*) FROM orders
      WHERE id IN (SELECT order_id FROM line_items l ${PRODUCTS} WHERE category = 'category 3') GROUP BY 1`,
    repeats: true,
  },
  {
    name: "a fan-out by a computed dimension",
    query: { measures: ["orders.mean", "orders.count"], dimensions: ["payments.kind"] },
    byHand: `SELECT COALESCE(method, 'none'), avg(amount), count(*) FROM orders o
      LEFT JOIN (SELECT order_id, method FROM payments GROUP BY 1, 2) y ON y.order_id = o.id GROUP BY 1`,
    repeats: true,
  },
  {
    name: "a count alone, in a fan-out",
    query: { measures: ["orders.count"], dimensions: ["products.category"] },
    byHand: `SELECT category, count(DISTINCT o.id) FROM orders o ${ITEMS} ${PRODUCTS} GROUP BY 1`,
    repeats: true,
  },
  {
    name: "a fan-out over three joins",
    query: {
      measures: ["customers.credit"],
      dimensions: ["products.category"],
      filters: [{ member: "orders.status", operator: "notEquals", values: ["returned"] }],
    },
    byHand: `SELECT category, sum(credit_limit) FROM (SELECT customer_id, category FROM orders o ${ITEMS} ${PRODUCTS}
      WHERE status <> 'returned' GROUP BY 1, 2) o ${CUSTOMERS} GROUP BY 1`,
    repeats: true,
  },
  {
    name: "a join with a distinct count, by month",
    query: {
      measures: ["orders.mean", "orders.buyers"],
      dimensions: ["customers.tier"],
      timeDimensions: BY_MONTH,
    },
    byHand: `SELECT tier, ${MONTH}, avg(amount), count(DISTINCT customer_id) FROM orders o ${CUSTOMERS} GROUP BY 1, 2`,
  },
];
