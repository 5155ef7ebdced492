import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { test } from "node:test";
import { seeded } from "../support/chain.ts";
import { range } from "../support/data.ts";
import { SCALED_TIMEOUT } from "../support/program.ts";
import { clickHouseShop, postgresShop, type Warehouse } from "../support/warehouses.ts";
import { type Column, type Random, type Shape, Statements } from "./random_statements.ts";
import { serveTeam } from "./support.ts";

const SEED = Number(process.env.ASSAY_SEED ?? 1);
const POLICIES = process.env.ASSAY_STRESS === "full" ? 40 : 5;
const STATEMENTS = 24;

type Row = Record<string, string | number | null>;
interface Table {
  columns: Column[];
  rows: Row[];
}

function tableOf(rows: Row[]): Table {
  const typeOf = (value: unknown) => (typeof value === "number" ? "int" : "text");
  const columns = Object.entries(rows[0]).map(([name, value]) => ({ name, type: typeOf(value) }));
  return { columns, rows } as Table;
}

const REGIONS = ["EMEA", "APAC", "AMER", "EMEA", null];
const PEOPLE = tableOf(
  range(24).map((n) => ({
    id: n + 1,
    email: n % 7 === 6 ? null : `p${n % 20}@example.com`,
    phone: n % 6 === 5 ? null : `tel 555-01${n % 9}`,
    salary: n % 8 === 7 ? null : 40_000 + 1000 * ((n * 7) % 23),
    region: REGIONS[n % 5],
    name: `Zoë ${n % 6}`,
  })),
);
const ORDERS = tableOf(
  range(36).map((n) => ({
    id: n + 1,
    person: 1 + ((n * 5) % 26),
    email: n % 9 === 8 ? null : `p${(n * 3) % 22}@example.com`,
    amount: n % 11 === 10 ? null : (n * 37) % 90,
    region: REGIONS[(n * 2) % 5],
    name: `item ${n % 4}`,
  })),
);
const TABLES = { people: PEOPLE, orders: ORDERS };
const HIDEABLE = { people: ["email", "phone", "salary"], orders: ["email", "amount", "person"] };
const VALUES = [
  ...new Set([...PEOPLE.rows, ...ORDERS.rows].flatMap((row) => Object.values(row)).map(String)),
];

const isIn = (row: Row, ...regions: string[]) => regions.includes(row.region as string);
const FILTERS: [string, (row: Row) => boolean][] = [
  ["region = 'EMEA'", (row) => isIn(row, "EMEA")],
  ["region <> 'APAC'", (row) => isIn(row, "EMEA", "AMER")],
  ["id % 3 > 0 OR region IS NULL", (row) => Number(row.id) % 3 > 0 || row.region === null],
  ["email NOT LIKE 'p1%'", (row) => row.email !== null && !String(row.email).startsWith("p1")],
  ["region IN (SELECT region FROM shop.people WHERE id < 3)", (row) => isIn(row, "EMEA", "APAC")],
  ["id > {first:Int32}", (row) => Number(row.id) > 4],
];

/** A policy, and the tables of a database that holds only what it shows. */
function randomPolicy(random: Random, hashes: Map<string, string>) {
  const rules: object[] = [];
  const seen: Record<string, Table> = {};
  const shapes: Record<string, Shape> = {};
  for (const name of ["people", "orders"] as const) {
    const table = `shop.${name}`;
    let { rows, columns } = TABLES[name];
    for (let count = random(3); count > 0; count--) {
      const [condition, holds] = FILTERS[random(FILTERS.length)];
      rules.push({ to: ["analyst", "token:ana", "team"][random(3)], table, rows: condition });
      rows = rows.filter(holds);
    }
    for (const column of HIDEABLE[name]) {
      const treatment = [undefined, "hash", "hash", "mask", "deny"][random(5)];
      if (treatment === undefined) continue;
      rules.push({ to: "analyst", table, columns: { [column]: treatment } });
      const hide = (value: unknown) => (treatment === "mask" ? "***" : hashes.get(String(value)));
      rows = rows.map((row) =>
        row[column] === null ? row : { ...row, [column]: hide(row[column]) },
      );
      columns = columns.flatMap((each): Column[] => {
        if (each.name !== column) return [each];
        return treatment === "deny" ? [] : [{ name: column, type: "text" }];
      });
    }
    seen[name] = { columns, rows };
    const ids = TABLES[name].rows.map((row) => Number(row.id));
    shapes[name] = { columns, hiddenIds: ids.filter((id) => !rows.some((row) => row.id === id)) };
  }
  const attributes = JSON.stringify(rules).includes("{first:") ? { team: { first: 4 } } : {};
  return { policy: { groups: { team: ["token:ana"] }, attributes, rules }, seen, shapes };
}

async function createOnServer(server: Warehouse, database: string, tables: Record<string, Table>) {
  const isPostgres = server.engine === "postgres";
  const types = isPostgres
    ? { int: "bigint", text: "text" }
    : { int: "Nullable(Int64)", text: "Nullable(String)" };
  const literal = (value: unknown) => (typeof value === "string" ? `'${value}'` : String(value));
  await server.sql(`CREATE ${isPostgres ? "SCHEMA" : "DATABASE"} IF NOT EXISTS ${database}`);
  for (const [name, { columns, rows }] of Object.entries(tables)) {
    const declared = columns.map((column) => `${column.name} ${types[column.type]}`).join();
    const engine = isPostgres ? "" : "ENGINE = MergeTree ORDER BY tuple()";
    const values = rows.map((row) => `(${columns.map((each) => literal(row[each.name])).join()})`);
    await server.sql(`CREATE TABLE ${database}.${name} (${declared}) ${engine}`);
    await server.sql(`INSERT INTO ${database}.${name} VALUES ${values.join()}`);
  }
}

function createFiles(folder: string, tables: Record<string, Table>) {
  fs.mkdirSync(folder, { recursive: true });
  for (const [name, { columns, rows }] of Object.entries(tables)) {
    const names = columns.map((column) => column.name);
    const lines = [names, ...rows.map((row) => names.map((each) => row[each]))];
    fs.writeFileSync(path.join(folder, `${name}.csv`), lines.join("\n") + "\n");
  }
}

const servers = { ch: await clickHouseShop(), pg: await postgresShop() };
const SOURCES = ["local", "ch", "pg"];
const inOrder = (rows: unknown[]) => rows.map((row) => JSON.stringify(row)).sort();

test("each answer is that of a database which holds only what the caller may see", async (t) => {
  const hashed = { to: "analyst", table: "shop.pairs", columns: { hidden: "hash" } };
  const env = {
    ...SCALED_TIMEOUT,
    ASSAY_URL_CH: servers.ch.url(),
    ASSAY_URL_PG: servers.pg.url(),
    ASSAY_MAX_RESPONSE_BYTES: "4000000",
  };
  const team = await serveTeam(t, {}, { rules: [hashed] }, { ana: "analyst" }, env);
  const create = async (database: string, tables: Record<string, Table>) => {
    createFiles(path.join(team.box.data, database), tables);
    for (const server of Object.values(servers)) await createOnServer(server, database, tables);
  };
  const pairs = tableOf(
    VALUES.map((value, at) => ({ at, hidden: value === "null" ? "-x" : value })),
  );
  await create("shop", { ...TABLES, pairs });

  const lists = [];
  for (const source of SOURCES) {
    const sql = "SELECT p.hidden FROM shop.pairs AS p ORDER BY p.at";
    lists.push((await team.callers.ana.rows(sql, { source, max_rows: 1000 })).flat());
  }
  assert.deepEqual(lists, [lists[0], lists[0], lists[0]]);
  assert.equal(new Set(lists[0]).size, VALUES.length);
  for (const hash of lists[0]) assert.match(hash, /^[0-9a-f]{32}$/);
  const hashes = new Map(VALUES.map((value, at) => [value, lists[0][at]]));

  const random = seeded(SEED);
  const faults = [];
  let withRows = 0;
  for (const round of range(POLICIES)) {
    const { policy, seen, shapes } = randomPolicy(random, hashes);
    await create(`seen${round}`, seen);
    team.setPolicy(policy);
    assert.equal((await team.admin.call("system_status")).policy.is_current, true);
    for (const source of SOURCES) {
      const statements = new Statements(random, shapes, source === "pg");
      for (let count = 0; count < STATEMENTS; count++) {
        const statement = statements.next();
        const ask = (caller: typeof team.admin, database: string) => {
          const sql = statement.replaceAll(/@(?=[." ])/g, database);
          return caller.attempt("execute_query", { sql, source, database, max_rows: 5000 });
        };
        const [got, wanted] = await Promise.all([
          ask(team.callers.ana, "shop"),
          ask(team.admin, `seen${round}`),
        ]);
        if (wanted.truncated) continue;
        if (wanted.rows?.length > 0) withRows++;
        const outcome = (reply: any) => (reply.error ? "fails" : inOrder(reply.rows).join());
        if (outcome(got) === outcome(wanted)) continue;
        const shown = (reply: any) => reply.error?.message ?? inOrder(reply.rows).slice(0, 4);
        faults.push({ source, statement, got: shown(got), wanted: shown(wanted), policy });
      }
    }
  }
  assert.equal(faults.length, 0, `Seed ${SEED}: ${JSON.stringify(faults.slice(0, 8))}`);
  assert.ok(withRows > (POLICIES * STATEMENTS * SOURCES.length) / 2, `${withRows} gave rows.`);
});
