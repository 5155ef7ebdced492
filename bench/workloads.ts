import { isDeepStrictEqual } from "node:util";

export const ORDERS = 1000;

export type Row = unknown[] | Record<string, unknown>;
type Value = number | string;

interface Column {
  name: string;
  /** Undoes the ways in which contestants differ in writing one value. */
  read: (written: unknown) => Value;
  expected: (id: number) => Value;
}

export interface Query {
  sql: string;
  rows: number;
  columns: Column[];
}

export interface Workload {
  name: string;
  query: (round: number) => Query;
  /** assay is held against the fastest of these. */
  rivals: string[];
  target: number;
}

const afterNewYear = (seconds: number): string =>
  new Date(Date.UTC(2024, 0, 1, 0, 0, seconds)).toISOString();
const readDay = (written: unknown): string => String(written).slice(0, 10);
const readTime = (written: unknown): string => String(written).slice(0, 19).replace("T", " ");

const COLUMNS: Column[] = [
  { name: "id", read: Number, expected: (id) => id },
  { name: "name", read: String, expected: (id) => `customer ${String(id)}` },
  { name: "ratio", read: Number, expected: (id) => id / 7 },
  { name: "amount", read: Number, expected: (id) => id / 4 },
  { name: "day", read: readDay, expected: (id) => readDay(afterNewYear(id * 86_400)) },
  { name: "seen", read: readTime, expected: (id) => readTime(afterNewYear(id * 61)) },
];

const ALL_ORDERS: Query = {
  sql: "SELECT id, name, ratio, amount, day, seen FROM orders ORDER BY id",
  rows: ORDERS,
  columns: COLUMNS,
};
const ONE: Query = { sql: "SELECT 1", rows: 1, columns: [COLUMNS[0]] };

// A new name, unlike a new number, also defeats a cache by the statement's shape.
function neverSeen(round: number): Query {
  const alias = `buyer_${String(round)}`;
  return {
    sql: `SELECT id, name AS ${alias}, amount FROM orders WHERE id <= 10 ORDER BY id`,
    rows: 10,
    columns: [COLUMNS[0], { ...COLUMNS[1], name: alias }, COLUMNS[3]],
  };
}

export const WORKLOADS: Workload[] = [
  { name: "1,000 x 6", query: () => ALL_ORDERS, rivals: ["DBHub", "MCP Toolbox"], target: 0.25 },
  { name: "`SELECT 1`", query: () => ONE, rivals: ["DBHub"], target: 0.5 },
  { name: "10 x 3, new SQL each time", query: neverSeen, rivals: ["DBHub"], target: 0.7 },
];

function valuesOf(row: Row, columns: Column[]): unknown[] {
  // Each engine has its own name for the column of `SELECT 1`.
  return Array.isArray(row) || columns.length === 1
    ? Object.values(row)
    : columns.map(({ name }) => row[name]);
}

/** Throws unless every value of every row is right. */
export function checkRows(
  contestant: string,
  { sql, rows: count, columns }: Query,
  rows: Row[],
): void {
  if (rows.length !== count)
    throw new Error(`${contestant} gave ${String(rows.length)} rows for ${sql}`);
  rows.forEach((row, index) => {
    const found = valuesOf(row, columns).map((value, place) => columns.at(place)?.read(value));
    const wanted = columns.map(({ expected }) => expected(index + 1));
    if (!isDeepStrictEqual(found, wanted)) {
      throw new Error(
        `${contestant} gave ${JSON.stringify(row)} and not ${JSON.stringify(wanted)} for ${sql}`,
      );
    }
  });
}
