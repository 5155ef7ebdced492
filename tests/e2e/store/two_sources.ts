// Two sources of each kind, prod and staging, whose revenues are 100 and 7.
import path from "node:path";
import type { TestContext } from "node:test";
import { type Environment, Sandbox } from "../support/sandbox.ts";
import type { Conversation } from "../support/server.ts";
import { clickHouseShop, postgresShop } from "../support/warehouses.ts";

export const [postgres, clickhouse] = [await postgresShop(), await clickHouseShop()];
for (const [name, amount] of [
  ["prod", 100],
  ["staging", 7],
] as const) {
  await postgres.sql(`CREATE DATABASE ${name}`);
  await postgres.sql(`CREATE TABLE orders AS SELECT ${amount} AS amount`, "admin", name);
  await clickhouse.sql(`CREATE DATABASE ${name}`);
  await clickhouse.sql(`CREATE TABLE ${name}.orders ENGINE = Memory AS SELECT ${amount} AS amount`);
}

export const FILES = {
  "prod/orders.csv": "amount\n100\n",
  "staging/orders.csv": "amount\n7\n",
  "more/other.csv": "n\n1\n",
};
export const folders = (box: Sandbox, ...names: string[]) => ({
  ASSAY_DATA: names.map((name) => path.join(box.data, name)).join(":"),
});
export const onPostgres = (name: string) => ({
  ASSAY_DATA: undefined,
  ASSAY_URL: postgres.url("admin", name),
});
export const KINDS: Record<string, (box: Sandbox, name: string) => Environment> = {
  PostgreSQL: (_, name) => onPostgres(name),
  ClickHouse: (_, name) => ({
    ASSAY_DATA: undefined,
    ASSAY_URL: clickhouse.url().replace(/shop$/, name),
  }),
  files: folders,
};

export async function define(server: Conversation, more = {}) {
  await server.call("edit_cube", {
    name: "orders",
    sql: "SELECT * FROM orders",
    refresh_minutes: 60,
    ...more,
  });
  await server.call("edit_metric", {
    name: "revenue",
    sql: "SELECT sum(amount) AS value FROM cubes.orders",
    check_sql: "SELECT value > 50 AS ok FROM metric",
  });
  await server.call("materialize_metric", { name: "revenue" });
}

export const revenue = async (server: Conversation) =>
  Number((await server.call("metric", { name: "revenue" })).value);
export const history = async (server: Conversation) =>
  (await server.call("metric_history", { name: "revenue" })).observations.map((each) =>
    Number(each.value),
  );

export async function copy(server: Conversation) {
  await server.call("create_scratch_table", { name: "kept", sql: "SELECT * FROM orders" });
  await server.call("create_simulation_sandbox", {
    sandbox_id: "s",
    source_query: "SELECT * FROM orders",
    table_name: "t",
  });
  const { result_id } = await server.query("SELECT amount FROM orders");
  return [
    ["get_result", { result_id }],
    ["query_sandbox", { sandbox_id: "s", sql: "SELECT amount FROM t" }],
  ] as const;
}

export function twoSetUps(t: TestContext, kind: string, more: Environment = {}) {
  const box = new Sandbox(t, FILES);
  return {
    box,
    prod: { ...KINDS[kind](box, "prod"), ...more },
    staging: { ...KINDS[kind](box, "staging"), ...more },
  };
}
