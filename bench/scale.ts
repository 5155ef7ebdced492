// Each job at its usual size and at ten times that.
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { medianOf, timeCall } from "./calls.js";
import type { Figure } from "./figures.js";
import { initialize, type LineProcess } from "./line_process.js";
import { clickHouseSource, postgresSource, type Source } from "./sources.js";

type Start = (env: NodeJS.ProcessEnv) => LineProcess;
/** By what was measured, which ends with its unit. */
type Costs = Record<string, number>;

/** Ten times the work may take this much more, and what does no more work, this much. */
const LINEAR = 12;
const FLAT = 2;

async function compare(
  sizes: string,
  targets: Record<string, number>,
  costsAt: (scale: number) => Promise<Costs>,
): Promise<Figure[]> {
  const usual = await costsAt(1);
  const large = await costsAt(10);
  return Object.entries(targets).map(([what, target]) => ({
    measure: `${sizes}: ${what}`,
    assay: large[what].toFixed(2),
    yardstick: `a tenth: ${usual[what].toFixed(2)}`,
    value: large[what] / usual[what],
    target,
  }));
}

async function serving<Result>(
  server: LineProcess,
  use: (server: LineProcess) => Promise<Result>,
): Promise<Result> {
  try {
    await initialize(server);
    return await use(server);
  } finally {
    await server.close();
  }
}

async function timeQuery(server: LineProcess, sql: string, expected: unknown[][]): Promise<number> {
  const { milliseconds, reply } = await timeCall<{ rows: unknown }>(server, "execute_query", {
    sql,
  });
  if (!isDeepStrictEqual(reply.rows, expected))
    throw new Error(`${sql} gave ${JSON.stringify(reply.rows)}`);
  return milliseconds;
}

const TABLES = 1000;
const TABLE_TARGETS = { "first search, ms": LINEAR, "a search, ms": LINEAR, "a query, ms": FLAT };
const columnsOf = (table: number): string[] => [
  "id",
  "customer",
  "amount",
  "region",
  `measure${String(table)}`,
];

async function costsOfTables(server: LineProcess, rows: number): Promise<Costs> {
  const search = async (table: number): Promise<number> => {
    const query = `customer measure${String(table)}`;
    const { milliseconds, reply } = await timeCall<{ matches: { object: string }[] }>(
      server,
      "search_data",
      { query },
    );
    if (!reply.matches[0].object.endsWith(`.t${String(table)}`))
      throw new Error(`${query} found ${reply.matches[0].object}`);
    return milliseconds;
  };
  return {
    "first search, ms": await search(0),
    "a search, ms": await medianOf(31, search),
    "a query, ms": await medianOf(101, () =>
      timeQuery(server, "SELECT count(*) FROM t7", [[rows]]),
    ),
  };
}

async function measureTables(source: Source, start: Start): Promise<Figure[]> {
  const database = await source.start();
  let made = 0;
  try {
    return await compare(`10,000 tables in ${source.name}`, TABLE_TARGETS, async (scale) => {
      while (made < TABLES * scale) {
        const batch = Array.from({ length: source.statementsAtOnce }, () =>
          source.emptyTable(`t${String(made)}`, columnsOf(made++)),
        );
        await database.sql(batch.join(";"));
      }
      return serving(start({ ASSAY_URL: database.url() }), (server) => costsOfTables(server, 0));
    });
  } finally {
    await database.close();
  }
}

function measureFiles(start: Start, folder: string): Promise<Figure[]> {
  const data = join(folder, "files");
  mkdirSync(data);
  return compare("10,000 files", TABLE_TARGETS, (scale) => {
    for (let table = 0; table < TABLES * scale; table++)
      writeFileSync(join(data, `t${String(table)}.csv`), `${columnsOf(table).join()}\n1,2,3,4,5\n`);
    return serving(start({ ASSAY_DATA: data }), (server) => costsOfTables(server, 1));
  });
}

async function measureStoredResults(start: Start, folder: string): Promise<Figure[]> {
  const database = await postgresSource.start();
  const env = { ASSAY_URL: database.url(), ASSAY_HOME: join(folder, "full") };
  const ids: string[] = [];
  const query = (server: LineProcess): Promise<number> => timeQuery(server, "SELECT 1", [[1]]);
  const targets = {
    "a query, ms": FLAT,
    "`get_result`, ms": FLAT,
    "a new process's first query, ms": FLAT,
  };
  try {
    return await compare("100,000 stored results", targets, (scale) =>
      serving(start(env), async (server) => {
        while (ids.length < 10_000 * scale)
          ids.push(
            (await timeCall<{ result_id: string }>(server, "execute_query", { sql: "SELECT 1" }))
              .reply.result_id,
          );
        return {
          "a query, ms": await medianOf(401, () => query(server)),
          "`get_result`, ms": await medianOf(
            401,
            async (round) =>
              (await timeCall(server, "get_result", { result_id: ids[round * 23 * scale] }))
                .milliseconds,
          ),
          "a new process's first query, ms": await medianOf(11, () => serving(start(env), query)),
        };
      }),
    );
  } finally {
    await database.close();
  }
}

function measureReplies(start: Start): Promise<Figure[]> {
  return serving(start({ ASSAY_MAX_RESPONSE_BYTES: "2000000" }), (server) =>
    compare("10,000 x 6", { "a reply, ms": LINEAR }, async (scale) => {
      const rows = 1000 * scale;
      const sql = `SELECT number, concat('customer ', toString(number)), number / 7, toDecimal64(number, 2) / 4, toDate(number), toDateTime(number * 61) FROM numbers(${String(rows)})`;
      const reply = async (): Promise<number> => {
        const timed = await timeCall<{ rows: unknown[] }>(server, "execute_query", {
          sql,
          max_rows: rows,
        });
        if (timed.reply.rows.length !== rows) throw new Error("Not the whole result.");
        return timed.milliseconds;
      };
      return { "a reply, ms": await medianOf(51, reply) };
    }),
  );
}

export const SCALE_PARTS: Record<string, (start: Start, folder: string) => Promise<Figure[]>> = {
  "many-tables": async (start) => [
    ...(await measureTables(postgresSource, start)),
    ...(await measureTables(clickHouseSource, start)),
  ],
  "many-files": measureFiles,
  "many-results": measureStoredResults,
  "long-replies": measureReplies,
};
