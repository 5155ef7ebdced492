import { startClickHouse } from "../tests/servers/clickhouse.ts";
import { timeCall } from "./calls.js";
import { type Figure, timeRatio } from "./figures.js";
import { initialize, type LineProcess, request } from "./line_process.js";

const TABLE = (name: string, rows: number): string =>
  `CREATE TABLE ${name} ENGINE = MergeTree ORDER BY tuple() AS SELECT toUInt8(number % 100) AS shop, toInt64(intHash32(number) % 100000) AS cents, ` +
  `toInt32(number % 7) AS items, toDecimal64(cents, 2) AS price, cents / 100 AS amount FROM numbers(${String(rows)})`;

const QUERIES = [
  {
    name: "100 million rows: a sum of Int64",
    sql: "SELECT sum(cents) AS v FROM large",
    rounds: 11,
  },
  {
    name: "100 million rows: sum, average and maximum by group",
    sql: "SELECT shop, sum(cents) AS s, avg(cents) AS a, max(cents) AS m FROM large GROUP BY shop",
    rounds: 11,
  },
  {
    name: "100 million rows: a sum of Int64 products",
    sql: "SELECT sum(cents * items) AS v FROM large",
    rounds: 11,
  },
  {
    name: "100 million rows: sums of Decimal(18, 2) and Float64",
    sql: "SELECT sum(price * items) AS p, sum(amount) AS a FROM large",
    rounds: 11,
  },
  { name: "1,000 rows: a sum of Int64", sql: "SELECT sum(cents) AS v FROM small", rounds: 301 },
];

/** The profile `clickhouse` runs a statement as it is written. */
export async function measureExactness(
  start: (env: NodeJS.ProcessEnv) => LineProcess,
): Promise<Figure[]> {
  const database = await startClickHouse();
  try {
    await database.sql(TABLE("large", 100_000_000));
    await database.sql("OPTIMIZE TABLE large FINAL");
    await database.sql(TABLE("small", 1000));
    const exact = start({ ASSAY_URL: database.url() });
    const plain = start({ ASSAY_URL: database.url(), ASSAY_PROFILE: "clickhouse" });
    await Promise.all([initialize(exact), initialize(plain)]);
    const figures: Figure[] = [];
    for (const { name, sql, rounds } of QUERIES) {
      const ours: number[] = [];
      const theirs: number[] = [];
      for (let round = 0; round < rounds; round++) {
        ours.push((await timeCall(exact, "execute_query", { sql })).milliseconds);
        const begun = performance.now();
        const answer = (
          await plain.ask(request("tools/call", { name: "run_query", arguments: { query: sql } }))
        ).toString();
        theirs.push(performance.now() - begun);
        if (!answer.includes("rows")) throw new Error(`run_query failed: ${answer.slice(0, 500)}`);
      }
      figures.push(timeRatio(`${name}, ratio`, ours, theirs, "unchecked"));
    }
    await Promise.all([exact.close(), plain.close()]);
    return figures;
  } finally {
    await database.close();
  }
}
