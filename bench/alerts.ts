import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { timeCall } from "./calls.js";
import { type Figure, timeRatio } from "./figures.js";
import { initialize, type LineProcess } from "./line_process.js";
import { clickHouseSource, postgresSource } from "./sources.js";

const RULES = 100;
const ROUNDS = 21;
const BATCH = 20;

type Start = (env: NodeJS.ProcessEnv) => LineProcess;

async function measureOn(
  name: string,
  url: string,
  start: Start,
  folder: string,
): Promise<Figure[]> {
  // Half of each rule's ten entities fail, so that every sweep has a state to write.
  const queries = Array.from(
    { length: RULES },
    (_, n) =>
      `SELECT id % 10 AS entity_key, max(id % 10) + ${String(n)} AS score FROM orders GROUP BY id % 10`,
  );
  const file = join(folder, `${name}.yaml`);
  writeFileSync(
    file,
    JSON.stringify({
      alerts: queries.map((sql, n) => ({ name: `rule${String(n)}`, sql, threshold: n + 5 })),
    }),
  );
  const server = start({
    ASSAY_URL: url,
    ASSAY_ALERTS: file,
    ASSAY_SCHEDULE_SECONDS: "0",
    ASSAY_HOME: join(folder, name),
  });
  await initialize(server);
  const sweeps: number[] = [];
  const inTurn: number[] = [];
  const batched: number[] = [];
  for (let round = 0; round < ROUNDS; round++) {
    const { reply, milliseconds } = await timeCall<{ summary: Record<string, number> }>(
      server,
      "run_alert_sweep",
      {},
    );
    const { rules_evaluated, errors, enqueued } = reply.summary;
    if (rules_evaluated !== RULES || errors !== 0 || enqueued !== (round === 0 ? RULES * 5 : 0))
      throw new Error(`A sweep gave ${JSON.stringify(reply)}`);
    if (round === 0) await timeCall(server, "run_alert_worker", { max_items: RULES * 5 });
    sweeps.push(milliseconds);
    let total = 0;
    for (const sql of queries)
      total += (await timeCall(server, "execute_query", { sql })).milliseconds;
    inTurn.push(total);
    total = 0;
    for (let first = 0; first < RULES; first += BATCH)
      total += (
        await timeCall(server, "run_sql_multi", {
          queries: Object.fromEntries(queries.slice(first, first + BATCH).entries()),
        })
      ).milliseconds;
    batched.push(total);
  }
  await server.close();
  return [
    timeRatio(`${name}: a sweep of 100 rules, ratio`, sweeps, inTurn, "their queries in turn", 1.2),
    timeRatio(
      `${name}: the same against as many at once, ratio`,
      sweeps,
      batched,
      "`run_sql_multi`",
      1.2,
    ),
  ];
}

export async function measureAlerts(start: Start, folder: string): Promise<Figure[]> {
  const figures: Figure[] = [];
  for (const source of [clickHouseSource, postgresSource]) {
    const database = await source.start();
    try {
      for (const statement of source.setUp) await database.sql(statement);
      figures.push(...(await measureOn(source.name, database.url(), start, folder)));
    } finally {
      await database.close();
    }
  }
  return figures;
}
