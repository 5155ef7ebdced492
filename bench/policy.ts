import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { startClickHouse } from "../tests/servers/clickhouse.ts";
import { startPostgres } from "../tests/servers/postgres.ts";
import { timeCall } from "./calls.js";
import { type Figure, median, medianTime, timeRatio } from "./figures.js";
import { initialize, type LineProcess } from "./line_process.js";

type Start = (env: NodeJS.ProcessEnv) => LineProcess;

const FILTER = "region = 'r1'";
const POLICY = `rules:
  - {to: ["*"], table: small, rows: "${FILTER}", columns: {email: hash, amount: deny}}
  - {to: ["*"], table: large, rows: "${FILTER}", columns: {email: hash}}
  - {to: ["*"], table: payroll, deny: true}
`;
const SMALL = 1000;
const LARGE = 2_000_000;

interface Pair {
  name: string;
  /** The statement, given the condition that the policy would add. */
  sql(filter: string): string;
  rounds: number;
  isSmall?: boolean;
}

const PAIRS: Pair[] = [
  { name: "SELECT 1", sql: () => "SELECT 1 AS one", rounds: 501, isSmall: true },
  {
    name: "ten rows of a governed table",
    sql: (filter) => `SELECT id, shop FROM small WHERE ${filter}id < 40`,
    rounds: 501,
    isSmall: true,
  },
  {
    name: "a filtered sum by group",
    sql: (filter) => `SELECT shop, sum(amount) AS v FROM large WHERE ${filter}id > 0 GROUP BY shop`,
    rounds: 21,
  },
  {
    name: "a filtered sum over a range of keys",
    sql: (filter) =>
      `SELECT sum(amount) AS v FROM large WHERE ${filter}id BETWEEN 100000 AND 500000`,
    rounds: 21,
  },
  {
    name: "a sum under a condition that could fail on a row",
    sql: (filter) => `SELECT sum(amount) AS v FROM large WHERE ${filter}amount % 7 = 1`,
    rounds: 21,
  },
];

async function compare(
  engine: string,
  start: Start,
  env: NodeJS.ProcessEnv,
  policy: string,
): Promise<Figure[]> {
  const governed = start({ ...env, ASSAY_POLICY: policy });
  await initialize(governed);
  const plain = start(env);
  await initialize(plain);
  const figures: Figure[] = [];
  for (const pair of PAIRS) {
    const ours: number[] = [];
    const byHand: number[] = [];
    for (let round = 0; round < pair.rounds; round++) {
      const one = await timeCall<{ rows: unknown[] }>(governed, "execute_query", {
        sql: pair.sql(""),
      });
      const other = await timeCall<{ rows: unknown[] }>(plain, "execute_query", {
        sql: pair.sql(`${FILTER} AND `),
      });
      if (one.reply.rows.map(String).sort().join() !== other.reply.rows.map(String).sort().join())
        throw new Error(`${engine}, ${pair.name}: the rows differ.`);
      ours.push(one.milliseconds);
      byHand.push(other.milliseconds);
    }
    const measure = `${engine}: ${pair.name}`;
    figures.push(
      pair.isSmall
        ? {
            measure: `${measure}, ms added`,
            assay: medianTime("", ours).trim(),
            yardstick: medianTime("no policy", byHand),
            value: median(ours) - median(byHand),
            target: 0.3,
          }
        : timeRatio(`${measure}, ratio`, ours, byHand, "by hand", 1.2),
    );
  }
  await Promise.all([governed.close(), plain.close()]);
  return figures;
}

function csv(rows: number): string {
  const line = (_: unknown, n: number): string =>
    [n, n % 20, `r${String(n % 4)}`, `p${String(n)}@example.com`, (n * 37) % 1000].join();
  return ["id,shop,region,email,amount", ...Array.from({ length: rows }, line), ""].join("\n");
}

/** Each statement runs under a policy, and with the same filter written by hand under none. */
export async function measurePolicy(start: Start, folder: string): Promise<Figure[]> {
  const policy = join(folder, "policy.yaml");
  writeFileSync(policy, POLICY);
  const data = join(folder, "data");
  mkdirSync(data);
  const clickhouse = await startClickHouse();
  const postgres = await startPostgres();
  try {
    for (const [name, rows] of Object.entries({ small: SMALL, large: LARGE })) {
      writeFileSync(join(data, `${name}.csv`), csv(rows));
      const items =
        "n AS id, n % 20 AS shop, concat('r', n % 4) AS region, concat('p', n, '@example.com') AS email, n * 37 % 1000 AS amount";
      await clickhouse.sql(
        `CREATE TABLE ${name} ENGINE = MergeTree ORDER BY id AS SELECT ${items} FROM (SELECT toInt32(number) AS n FROM numbers(${String(rows)}))`,
      );
      await postgres.sql(
        `CREATE TABLE ${name} AS SELECT ${items} FROM generate_series(0, ${String(rows - 1)}) AS n; ALTER TABLE ${name} ADD PRIMARY KEY (id); VACUUM ANALYZE ${name}`,
      );
    }
    return [
      ...(await compare("Files", start, { ASSAY_DATA: data }, policy)),
      ...(await compare("ClickHouse", start, { ASSAY_URL: clickhouse.url() }, policy)),
      ...(await compare("PostgreSQL", start, { ASSAY_URL: postgres.url() }, policy)),
    ];
  } finally {
    await Promise.all([clickhouse.close(), postgres.close()]);
  }
}
