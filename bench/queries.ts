import { join } from "node:path";
import { timeCall } from "./calls.js";
import { type Figure, timeRatio } from "./figures.js";
import { initialize, LineProcess } from "./line_process.js";

const WARM_UP_ROUNDS = 30;
const ROUNDS = 400;

interface Workload {
  name: string;
  rows: number;
  sql: (round: number) => string;
  target?: number;
}

function sixColumns(offset: number, idName = "id"): string {
  return (
    `SELECT number + ${String(offset)} AS ${idName}, concat('customer ', toString(number)) AS name, number / 7 AS ratio, ` +
    "toDecimal64(number, 2) / 4 AS amount, toDate('2024-01-01') + number AS day, " +
    "toDateTime('2024-01-01 00:00:00', 'UTC') + number * 61 AS seen FROM numbers(1000)"
  );
}

const WORKLOADS: Workload[] = [
  { name: "1,000 x 6, the same SQL each time", rows: 1000, sql: () => sixColumns(0), target: 1.5 },
  {
    name: "1,000 x 6, a new number each time",
    rows: 1000,
    sql: (round) => sixColumns(round + 1),
    target: 1.5,
  },
  // The worst case: the guard has to ask the engine for a parse tree first.
  {
    name: "1,000 x 6, new SQL each time",
    rows: 1000,
    sql: (round) => sixColumns(0, `id${String(round)}`),
  },
  { name: "`SELECT 1`", rows: 1, sql: () => "SELECT 1" },
];

async function timeAssay(assay: LineProcess, sql: string, rows: number): Promise<number> {
  const { milliseconds, reply } = await timeCall<{ rows: unknown[]; truncated: boolean }>(
    assay,
    "execute_query",
    { sql, max_rows: rows },
  );
  if (reply.rows.length !== rows || reply.truncated)
    throw new Error(`Not the whole result of ${sql}`);
  return milliseconds;
}

// It times itself, so no pipe counts against it.
async function timeBare(bare: LineProcess, sql: string): Promise<number> {
  return parseFloat((await bare.ask(`JSONCompact ${sql}`)).toString());
}

export async function measureQueries(
  root: string,
  startAssay: () => LineProcess,
  folder: string,
): Promise<Figure[]> {
  const assay = startAssay();
  const bare = new LineProcess(
    join(root, "build/bare_chdb"),
    [join(root, "build/lib/libchdb.so")],
    {},
    folder,
  );
  const figures: Figure[] = [];
  try {
    await initialize(assay);
    for (const { name, rows, sql, target } of WORKLOADS) {
      const ours: number[] = [];
      const theirs: number[] = [];
      for (let round = 0; round < WARM_UP_ROUNDS + ROUNDS; round++) {
        ours.push(await timeAssay(assay, sql(round), rows));
        theirs.push(await timeBare(bare, sql(round)));
      }
      figures.push(
        timeRatio(
          `${name}, ratio`,
          ours.slice(WARM_UP_ROUNDS),
          theirs.slice(WARM_UP_ROUNDS),
          "bare chDB",
          target,
        ),
      );
    }
  } finally {
    await assay.close();
    await bare.close();
  }
  return figures;
}
