// Sales by month and region, and a report as its file shows it.
import fs from "node:fs";
import type { Conversation } from "../support/server.ts";

type Revenues = Record<string, number>;

/** The data of March, and of April. */
export function sales(march: Revenues, april: Revenues = { North: 700, South: 900 }) {
  const lines = (day: string, revenues: Revenues) =>
    Object.entries(revenues).map(([region, revenue]) => `${day},${region},${revenue}\n`);
  const rows = [...lines("2025-03-01", march), ...lines("2025-04-01", april)];
  return { "sales.csv": `month,region,revenue\n${rows.join("")}` };
}

export const SALES = sales({ North: 1200, South: 800 });
export const RANKED =
  "SELECT region, revenue FROM sales WHERE month = {month:Date} ORDER BY revenue DESC";
export const MARCH = { params: { month: "2025-03-01" } };

export const MODEL = `cubes:
  - name: sales
    sql_table: sales
    measures: [{ name: revenue, sql: revenue, type: sum, title: Net sales, format: currency, currency: EUR }]
    dimensions: [{ name: region, sql: region, type: string }, { name: month, sql: month, type: time }]
`;

export function pageOf({ path }: any) {
  const html = fs.readFileSync(path, "utf8");
  return JSON.parse(/id="report-data"[^>]*>(.*?)<\/script>/s.exec(html)?.[1] ?? "");
}

export function citedIn(report: any): string[] {
  return pageOf(report)
    .figures.filter((figure: any) => figure.kind === "cited")
    .map((figure: any) => figure.text);
}

export function write(caller: Conversation, content_markdown: string, more = {}) {
  return caller.call("generate_report", { title: "Sales", content_markdown, ...more });
}
