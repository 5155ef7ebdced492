// The month's question, from the files as they arrive and a database, in one call.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { test } from "node:test";
import { range } from "../support/data.ts";
import { Restarting } from "../support/restarting.ts";
import { Sandbox } from "../support/sandbox.ts";
import { postgresShop } from "../support/warehouses.ts";
import { createCustomers, CUSTOMERS } from "./using.ts";

const postgres = await postgresShop();
await createCustomers(postgres);

const MONTHS = range(12).map((at) => at + 1);
const nameOf = (month: number) => `2025-${String(month).padStart(2, "0")}`;

/** Customers 1 and 3 are in the north. The later exports have a further column. */
function exportOf(month: number) {
  const lines = [
    "Date,Customer,Amount",
    `${month}/14/25,1,"$1,${100 + month}.10"`,
    `${month}/20/25,2,$${month}.20`,
    `${month}/28/25,3,($100.05)`,
    `Total,,"$1,0${String(2 * month).padStart(2, "0")}.25"`,
  ];
  const further = ["Channel", "web", "shop", "web", ""];
  return lines.map((line, at) => (month > 6 ? `${line},${further[at]}\n` : `${line}\n`)).join("");
}

const BUDGET = `
import datetime, sys, openpyxl
book = openpyxl.Workbook()
sheet = book.active
sheet.append(["Budget 2025"])
sheet.append([])
sheet.append(["Month", "Region", "Budget"])
for month in range(1, 13):
    sheet.append([datetime.date(2025, month, 1), "north", 1000])
    sheet.append([datetime.date(2025, month, 1), "south", month])
sheet.append(["Total", None, 12078])
book.save(sys.argv[1])`;

test("revenue by month and region against budget is one call of the official client", async (t) => {
  const exports = MONTHS.map((month) => [`orders_${nameOf(month)}.csv`, exportOf(month)]);
  const box = new Sandbox(t, Object.fromEntries(exports));
  // Debian's packages are for Debian's Python.
  execFileSync("/usr/bin/python3", ["-c", BUDGET, `${box.data}/budget.xlsx`]);
  const client = new Restarting(box, { ASSAY_URL_CRM: postgres.url("reader") });
  const rows = await client.rows(
    `SELECT month, region, revenue, Budget, round(revenue - Budget, 2) AS over
     FROM (SELECT toStartOfMonth(Date) AS month, region, sum(Amount) AS revenue
           FROM orders JOIN c ON c.id = Customer GROUP BY month, region) AS sales
     JOIN budget ON Month = month AND Region = region ORDER BY month, region`,
    { source: "local", using: { c: CUSTOMERS } },
  );
  assert.deepEqual(
    rows.map((row: string[]) => row.join(" ")),
    MONTHS.flatMap((month) => [
      `${nameOf(month)}-01 north ${1000 + month}.05 1000 ${month}.05`,
      `${nameOf(month)}-01 south ${month}.2 ${month} 0.2`,
    ]),
  );
});
