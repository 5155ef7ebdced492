import type { Result } from "./data";
import { cellText, isNumeric } from "./format";

function field(cell: unknown, type?: string) {
  let text = cellText(cell);
  // A spreadsheet would run such text as a formula.
  if (!isNumeric(cell, type) && /^[=+\-@\t\r]/.test(text)) text = `'${text}`;
  // Some spreadsheets also split at semicolons and tabs. Quotes keep empty text apart from null.
  return /[",;\t\r\n]/.test(text) || cell === "" ? `"${text.replaceAll('"', '""')}"` : text;
}

export function toCsv({ columns, types, rows = [] }: Pick<Result, "columns" | "types" | "rows">) {
  const lines = [
    columns.map((name) => field(name)),
    ...rows.map((row) => row.map((cell, index) => field(cell, types[index]))),
  ];
  return lines.map((fields) => `${fields.join(",")}\r\n`).join("");
}

export function csvName(title: string) {
  const parts = title.toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? ["data"];
  return `${parts.join("-").slice(0, 80)}.csv`;
}
