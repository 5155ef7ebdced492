import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { timeCall } from "./calls.js";
import { absolute, type Figure, timeRatio } from "./figures.js";
import { initialize, type LineProcess } from "./line_process.js";
import { clickHouseSource, postgresSource } from "./sources.js";

const ROWS = Number(process.env.ASSAY_BENCH_ROLLUP_ROWS ?? 20_000_000);
const TARGET = 1 / 20;
const TWO_YEARS = 730 * 86_400;

// Two years of orders, in 20 countries and 4 channels.
const SECOND = `* ${String(TWO_YEARS)} / ${String(ROWS)}`;
const ENGINES = [
  {
    source: clickHouseSource,
    rounds: 9,
    setUp: `CREATE TABLE orders ENGINE = MergeTree ORDER BY created_at AS SELECT toInt32(number) AS id,
      toDateTime('2024-01-01', 'UTC') + toInt32(number ${SECOND}) AS created_at,
      concat('country ', toString(number % 20)) AS country, concat('channel ', toString(intDiv(number, 20) % 4)) AS channel,
      CAST(number % 9973 / 100 AS Decimal(12, 2)) AS amount FROM numbers(${String(ROWS)})`,
  },
  {
    source: postgresSource,
    rounds: 1,
    setUp: `CREATE UNLOGGED TABLE orders AS SELECT n AS id,
      timestamp '2024-01-01' + n::bigint ${SECOND} * interval '1 second' AS created_at,
      'country ' || n % 20 AS country, 'channel ' || n / 20 % 4 AS channel, (n % 9973 * 0.01)::numeric(12, 2) AS amount
      FROM (SELECT generate_series(0, ${String(ROWS - 1)}) AS n) AS numbers; ANALYZE orders`,
  },
];

const MODEL = `cubes:
  - name: orders
    sql_table: orders
    dimensions:
      - { name: id, sql: id, type: number, primary_key: true }
      - { name: created_at, sql: created_at, type: time }
      - { name: country, sql: country, type: string }
      - { name: channel, sql: channel, type: string }
    measures:
      - { name: count, type: count }
      - { name: revenue, sql: amount, type: sum }
      - { name: mean, sql: amount, type: avg }
    pre_aggregations:
      - name: daily
        measures: [count, revenue, mean]
        dimensions: [country, channel]
        time_dimension: created_at
        granularity: day
`;

interface Reply {
  rows: unknown[][];
  rollup?: object;
}

/** Each round filters by another value, as a dashboard's reader would. */
function dashboard(round: number): object {
  return {
    query: {
      measures: ["orders.revenue", "orders.count", "orders.mean"],
      dimensions: ["orders.channel"],
      timeDimensions: [{ dimension: "orders.created_at", granularity: "month" }],
      filters: [
        { member: "orders.country", operator: "notEquals", values: [`country ${String(round)}`] },
      ],
    },
  };
}

async function compare(
  name: string,
  rounds: number,
  server: LineProcess,
  plain: LineProcess,
): Promise<Figure[]> {
  await Promise.all([initialize(server), initialize(plain)]);
  const build = await timeCall(server, "refresh_rollup", { name: "orders.daily" });
  const [ours, theirs]: number[][] = [[], []];
  const exact = ({ rows }: Reply): string => JSON.stringify(rows.map((row) => row.slice(0, 4)));
  for (let round = 0; round < 9; round++) {
    const quick = await timeCall<Reply>(server, "run_query", dashboard(round));
    if (!quick.reply.rollup) throw new Error("The rollup did not answer.");
    ours.push(quick.milliseconds);
    if (round >= rounds) continue;
    const slow = await timeCall<Reply>(plain, "run_query", dashboard(round));
    if (exact(quick.reply) !== exact(slow.reply)) throw new Error("The rollup changed the answer.");
    theirs.push(slow.milliseconds);
  }
  const size = `${ROWS.toLocaleString("en")} rows of ${name}`;
  return [
    timeRatio(`A dashboard's query over ${size}, ratio`, ours, theirs, "without a rollup", TARGET),
    absolute(`Build the rollup of ${size}`, build.milliseconds / 1000, "s"),
  ];
}

type Start = (env: NodeJS.ProcessEnv) => LineProcess;

/** One query of a large table, with its rollup and without. */
export const ROLLUP_PARTS = Object.fromEntries(
  ENGINES.map(({ source, rounds, setUp }) => [
    `rollup-${source.name.toLowerCase()}`,
    async (start: Start, folder: string): Promise<Figure[]> => {
      writeFileSync(join(folder, "orders.yml"), MODEL);
      const database = await source.start();
      const env = {
        ASSAY_URL: database.url(),
        ASSAY_MODELS: join(folder, "orders.yml"),
        ASSAY_QUERY_TIMEOUT: "300",
        ASSAY_SCHEDULE_SECONDS: "0",
      };
      const [server, plain] = [start(env), start({ ...env, ASSAY_ROLLUPS_ENABLED: "false" })];
      try {
        await database.sql(setUp);
        return await compare(source.name, rounds, server, plain);
      } finally {
        await Promise.all([server.close(), plain.close()]);
        await database.close();
      }
    },
  ]),
);
