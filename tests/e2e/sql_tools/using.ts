// Orders in a file, and their customers in the source crm.
import type { Warehouse } from "../support/warehouses.ts";

export const ORDERS = { "orders.csv": "customer,amount\n1,10\n2,20\n1,40\n3,5\n" };
export const CUSTOMERS = { source: "crm", sql: "SELECT id, region FROM customers" };
export const JOINED = { source: "local", using: { c: CUSTOMERS } };
export const BY_REGION =
  "SELECT region, sum(amount) AS total FROM orders JOIN c ON c.id = customer GROUP BY region ORDER BY region";
export const TOTALS = [
  ["north", 55],
  ["south", 20],
];

export function createCustomers(postgres: Warehouse) {
  return postgres.sql(`DROP TABLE IF EXISTS shop.customers;
    CREATE TABLE shop.customers AS SELECT * FROM (VALUES (1, 'north'), (2, 'south'), (3, 'north')) AS v (id, region);
    GRANT SELECT ON shop.customers TO reader`);
}
