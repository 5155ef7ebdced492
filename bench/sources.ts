import { startClickHouse } from "../tests/servers/clickhouse.ts";
import { startPostgres } from "../tests/servers/postgres.ts";
import { bareClickHouse, barePostgres } from "./bare_clients.js";
import type { Contestant } from "./contestants.js";
import { ORDERS } from "./workloads.js";

export interface Source {
  name: string;
  start(): Promise<{ url(): string; sql(text: string): Promise<string>; close(): Promise<void> }>;
  /** Makes the table that the workloads read. */
  setUp: string[];
  emptyTable(name: string, columns: string[]): string;
  statementsAtOnce: number;
  bareClient(url: string, folder: string): Contestant;
}

export const clickHouseSource: Source = {
  name: "ClickHouse",
  async start() {
    const server = await startClickHouse();
    // Toolbox cannot send a password that has signs in it.
    return { ...server, url: () => server.url("default") };
  },
  setUp: [
    "CREATE TABLE orders (id Int32, name String, ratio Float64, amount Decimal(12, 2), day Date, seen DateTime) ENGINE = MergeTree ORDER BY id",
    "INSERT INTO orders SELECT number, concat('customer ', toString(number)), number / 7, toDecimal64(number, 2) / 4, " +
      `toDate('2024-01-01') + number, toDateTime('2024-01-01 00:00:00') + number * 61 FROM numbers(1, ${String(ORDERS)})`,
  ],
  emptyTable: (name, columns) =>
    `CREATE TABLE ${name} (${columns.join(" Int32, ")} Int32) ENGINE = Memory`,
  statementsAtOnce: 1,
  bareClient: bareClickHouse,
};

export const postgresSource: Source = {
  name: "PostgreSQL",
  start: startPostgres,
  setUp: [
    "CREATE TABLE orders (id integer PRIMARY KEY, name text, ratio float8, amount numeric(12, 2), day date, seen timestamp)",
    "INSERT INTO orders SELECT n, 'customer ' || n, n::float8 / 7, n / 4.0, date '2024-01-01' + n, " +
      `timestamp '2024-01-01' + n * interval '61 seconds' FROM generate_series(1, ${String(ORDERS)}) AS n`,
    "VACUUM ANALYZE orders",
  ],
  emptyTable: (name, columns) => `CREATE TABLE ${name} (${columns.join(" int, ")} int)`,
  statementsAtOnce: 500,
  bareClient: barePostgres,
};
