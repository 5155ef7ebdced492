import { after } from "node:test";
import { type ClickHouseOptions, startClickHouse } from "../../servers/clickhouse.ts";
import { PASSWORD, type PostgresOptions, startPostgres } from "../../servers/postgres.ts";

export { PASSWORD };
export const SECRET = "secret-9b7c";

/** A real server with the tables of tests/cases, in the words that both engines' tests share. */
export interface Warehouse {
  engine: "clickhouse" | "postgres";
  port: number;
  /** `admin` has every right, and `reader` can only read. */
  url(user?: string): string;
  sql(text: string): Promise<string>;
  stop(): Promise<void>;
  restart(): Promise<void>;
  /** Runs for hours. */
  endless: string;
  countEndless(): Promise<number>;
  /** One column, `n`, from 1. */
  series(count: number): string;
}

export async function clickHouseShop(options: ClickHouseOptions = {}) {
  const server = await startClickHouse(options);
  after(() => server.close());
  for (const statement of [
    "CREATE DATABASE shop",
    "CREATE DATABASE vault",
    "CREATE TABLE shop.t (id Int64, name String) ENGINE = MergeTree ORDER BY id",
    "INSERT INTO shop.t SELECT number, concat('n', toString(number)) FROM numbers(1, 1000)",
    `CREATE TABLE vault.secrets ENGINE = MergeTree ORDER BY id AS SELECT 1 AS id, '${SECRET}' AS name`,
  ]) {
    await server.sql(statement);
  }
  const running =
    "SELECT count() FROM system.processes WHERE query LIKE '%AS endless%' AND query NOT LIKE '%processes%' AND query NOT LIKE 'EXPLAIN%'";
  return {
    ...server,
    engine: "clickhouse" as const,
    url: (user = "admin") => server.url(user, "shop"),
    endless: "SELECT sum(sipHash64(number)) AS endless FROM numbers(10000000000000)",
    countEndless: async () => Number(await server.sql(running)),
    series: (count: number) => `(SELECT toInt64(number) AS n FROM numbers(1, ${count})) AS series`,
  };
}

export async function postgresShop(options: PostgresOptions = {}) {
  const server = await startPostgres(options);
  after(() => server.close());
  await server.sql(`
    CREATE SCHEMA shop;
    CREATE SCHEMA vault;
    CREATE TABLE shop.t AS SELECT id, 'n' || id AS name FROM generate_series(1, 1000) AS id;
    CREATE TABLE vault.secrets AS SELECT 1 AS id, '${SECRET}' AS name;
    ANALYZE;
    CREATE ROLE reader LOGIN PASSWORD '${PASSWORD}';
    GRANT USAGE ON SCHEMA shop TO reader;
    GRANT SELECT ON shop.t TO reader;
    ALTER DATABASE postgres SET search_path = shop, public;`);
  const running =
    "SELECT count(*) FROM pg_stat_activity WHERE query LIKE '%AS endless%' AND pid <> pg_backend_pid()";
  return {
    ...server,
    engine: "postgres" as const,
    endless: "SELECT pg_sleep(36000) AS endless",
    countEndless: async () => Number(await server.sql(running)),
    series: (count: number) => `(SELECT generate_series(1, ${count}) AS n) AS series`,
  };
}

export async function bothShops(): Promise<Warehouse[]> {
  return [await clickHouseShop(), await postgresShop()];
}
