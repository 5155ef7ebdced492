import type { Conversation } from "../support/server.ts";

export const SALES = {
  "sales/customers.csv":
    "id,email,phone,salary,region\n" +
    "1,ana@example.com,555-0101,61000,EMEA\n" +
    "2,ben@example.com,555-0102,72000,APAC\n" +
    "3,cho@example.com,555-0103,83000,AMER\n",
  "hr/payroll.csv": "id,pay\n1,5000\n",
};

/** The ids of the customers that `caller` sees. */
export async function idsSeenBy(caller: Conversation) {
  return (await caller.rows("SELECT id FROM sales.customers ORDER BY id")).flat();
}

export const refusalOf = (caller: Conversation, table = "sales.customers") =>
  caller.failure("execute_query", { sql: `SELECT * FROM ${table}` });
