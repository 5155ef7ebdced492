import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { after, type TestContext } from "node:test";
import { type ClickHouseOptions, startClickHouse } from "../../servers/clickhouse.ts";
import { type PostgresOptions, startPostgres } from "../../servers/postgres.ts";
import { type Environment, type Files, REPOSITORY, Sandbox } from "./sandbox.ts";
import type { Server } from "./server.ts";

export const CASES = path.join(REPOSITORY, "tests/cases");
export const SHOP_DATA = path.join(CASES, "shop");
export const CUBE_MODEL = path.join(CASES, "cube/model");
export const DBT_MODEL = path.join(CASES, "dbt/semantic_manifest.json");

const CLICKHOUSE_TYPES = {
  text: "String",
  integer: "Int32",
  bigint: "Int64",
  boolean: "Bool",
  timestamp: "DateTime64(6, 'UTC')",
  date: "Date",
  double: "Float64",
};

/** The tables of a folder that has a schema.sql for PostgreSQL, and csv/<table>.csv. */
function tablesIn(folder: string) {
  const schema = fs.readFileSync(path.join(folder, "schema.sql"), "utf8");
  return [...schema.matchAll(/CREATE TABLE (?:\w+\.)?(\w+) \(([^;]*)\);/g)].map(
    ([, name, columns]) => ({
      name,
      columns,
      csv: fs.readFileSync(path.join(folder, `csv/${name}.csv`), "utf8"),
    }),
  );
}

export function clickHouseColumns(columns: string) {
  return columns
    .trim()
    .split(/,\n/)
    .map((line) => {
      const [name, type] = line.trim().split(" ");
      const own = CLICKHOUSE_TYPES[type] ?? type.replace("numeric", "Decimal");
      return `${name} ${/NOT NULL|PRIMARY KEY/.test(line) ? own : `Nullable(${own})`}`;
    })
    .join(", ");
}

export async function postgresWith(folder: string, schema: string, options: PostgresOptions = {}) {
  const server = await startPostgres(options);
  after(() => server.close());
  const loads = tablesIn(folder).map(
    ({ name, columns, csv }) =>
      `CREATE TABLE ${name} (${columns}); COPY ${name} FROM STDIN (FORMAT csv, HEADER true);\n${csv.trimEnd()}\n\\.\n`,
  );
  await server.sql(
    `CREATE SCHEMA ${schema}; ALTER DATABASE postgres SET search_path = ${schema}; SET search_path = ${schema};\n${loads.join("")}ANALYZE;`,
  );
  return server;
}

export async function clickHouseWith(
  folder: string,
  database: string,
  options: ClickHouseOptions = {},
) {
  const server = await startClickHouse(options);
  after(() => server.close());
  await server.sql(`CREATE DATABASE ${database}`);
  for (const { name, columns, csv } of tablesIn(folder)) {
    await server.sql(
      `CREATE TABLE ${database}.${name} (${clickHouseColumns(columns)}) ENGINE = MergeTree ORDER BY tuple()`,
    );
    await server.sql(`INSERT INTO ${database}.${name} FORMAT CSVWithNames\n${csv}`);
  }
  return server;
}

/**
 * The settings for the same data on each engine. The servers are in far zones, and ClickHouse's
 * account may change no setting: neither may move a number.
 */
export async function enginesWith(folder: string, database: string) {
  const postgres = await postgresWith(folder, database, { timeZone: "America/Los_Angeles" });
  const clickHouse = await clickHouseWith(folder, database, { timeZone: "Asia/Tokyo" });
  const roomy = { ASSAY_MAX_RESPONSE_BYTES: "4000000" };
  return {
    PostgreSQL: { ...roomy, ASSAY_URL: postgres.url() },
    ClickHouse: { ...roomy, ASSAY_URL: clickHouse.url("reader", database) },
  };
}

/** The shop's CSV files, for the embedded engine: as they are, or in a database. */
export function shopFiles(prefix = "") {
  return Object.fromEntries(
    tablesIn(SHOP_DATA).map(({ name, csv }) => [`${prefix}${name}.csv`, csv]),
  );
}

const TIME = /^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?Z?$/;

function isSame(actual: unknown, expected: unknown) {
  if (typeof expected === "number" && actual !== null && typeof actual !== "boolean")
    return Math.abs(Number(actual) - expected) <= 1e-9 * Math.max(1, Math.abs(expected));
  if (
    typeof expected === "string" &&
    typeof actual === "string" &&
    TIME.test(expected) &&
    TIME.test(actual)
  ) {
    const plain = (time: string) => time.replace("Z", "").replace(/\.0*$|(\.\d*[1-9])0+$/, "$1");
    return plain(actual) === plain(expected);
  }
  return actual === expected;
}

/** Numbers may be exact strings, and are compared to nine digits. */
export function assertRows(result: any, expected: Record<string, unknown>[], isOrdered = true) {
  assert.equal(result.truncated, false);
  if (expected.length > 0)
    assert.deepEqual([...result.columns].sort(), Object.keys(expected[0]).sort());
  assert.equal(
    result.rows.length,
    expected.length,
    `${result.rows.length} rows, not ${expected.length}`,
  );
  const left = [...result.rows];
  for (const row of expected) {
    const fits = (cells: unknown[]) =>
      result.columns.every((name: string, at: number) => isSame(cells[at], row[name]));
    const at = isOrdered ? (fits(left[0]) ? 0 : -1) : left.findIndex(fits);
    assert.ok(at >= 0, `No row is ${JSON.stringify(row)}. The next is ${JSON.stringify(left[0])}.`);
    left.splice(at, 1);
  }
}

export async function assertCubeCase(server: Server, { query, rows }: any) {
  assertRows(await server.call("run_query", { query, max_rows: 10000 }), rows);
}

/** The arguments of query_metrics for a case in MetricFlow's terms. */
export function metricArguments({
  metrics,
  group_by,
  where,
  time_range,
  order,
  limit,
  saved_query,
}: any) {
  const nameOf = (item: any) =>
    typeof item === "string"
      ? item
      : [item.name, item.date_part ? `extract_${item.date_part}` : item.grain]
          .filter(Boolean)
          .join("__");
  return {
    metrics,
    dimensions: group_by.map(nameOf),
    where,
    start_time: time_range?.[0],
    end_time: time_range?.[1],
    order_by: order,
    limit: limit ?? 10000,
    saved_query,
  };
}

export async function assertMetricCase(server: Server, given: any) {
  const result = await server.call("query_metrics", metricArguments(given));
  assertRows({ ...result, truncated: result.truncated && !given.limit }, given.rows, given.ordered);
}

/** Runs them all, and fails with every one that does. */
export async function assertEach(cases: any[], check: (given: any) => Promise<void>) {
  assert.ok(cases.length > 0);
  const failures: string[] = [];
  for (const given of cases)
    await check(given).catch((error) =>
      failures.push(`${given.name}: ${error.message.slice(0, 400)}`),
    );
  assert.equal(
    failures.length,
    0,
    `${failures.length} of ${cases.length} fail:\n${failures.join("\n")}`,
  );
}

/** Three sales, two of them at one shop. */
export const SALES = {
  "sales.csv":
    "id,shop_id,item,price,sold_at\n1,1,tea,2.5,2023-03-31 23:30:00\n2,1,cake,4,2024-03-31 12:00:00\n3,2,tea,3.5,2024-04-01 00:00:00\n",
  "shops.csv": "id,city,rent\n1,Gent,100\n2,Lyon,200\n3,Oslo,300\n",
};

/** A Cube model of SALES. `extra` goes at the end of the cube `sales`, and `more` at the end of the file. */
export function salesModel(extra = "", more = "") {
  return `cubes:
  - name: shops
    sql_table: shops
    dimensions:
      - { name: id, sql: id, type: number, primary_key: true }
      - { name: city, sql: city, type: string }
    measures:
      - { name: rent, sql: rent, type: sum }
  - name: sales
    sql_table: sales
    description: What the tills rang up.
    joins:
      - { name: shops, relationship: many_to_one, sql: "{CUBE}.shop_id = {shops.id}" }
    dimensions:
      - { name: id, sql: id, type: number, primary_key: true }
      - { name: item, sql: item, type: string }
      - { name: sold_at, sql: sold_at, type: time }
    measures:
      - { name: revenue, sql: price, type: sum, description: Takings before tax., meta: { ai_context: Prefer this. } }
${extra}
${more}`;
}

/** A server for SALES and some model files, which are in its working folder. */
export async function serveModels(
  t: TestContext,
  files: Files,
  env: Environment = {},
  data: Files = SALES,
) {
  const sandbox = new Sandbox(t, data);
  sandbox.write(files, sandbox.work);
  const settings = { ASSAY_MODELS: sandbox.work, ...env };
  return Object.assign(await sandbox.serve(settings), {
    rewrite: (changed: Files) => sandbox.write(changed, sandbox.work),
    doctor: () => sandbox.run(["doctor"], { env: settings }),
  });
}
