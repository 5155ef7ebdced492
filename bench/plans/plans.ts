import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { startClickHouse } from "../../tests/servers/clickhouse.ts";
import { startPostgres } from "../../tests/servers/postgres.ts";
import { timeCall } from "../calls.js";
import { type Figure, timeRatio } from "../figures.js";
import { initialize, type LineProcess } from "../line_process.js";
import { nodeFor } from "../peers.js";
import { MAIN_SHAPES, OTHER_SHAPES, type Shape } from "./shapes.js";
import { type EngineName, shopOf } from "./tables.js";

const SMALL = 200_000;
const LARGE = 2_000_000;
const LEAST_ROUNDS = 3;
/** Quick queries get more rounds, until this much time has gone. */
const MILLISECONDS_A_SHAPE = 1200;
/** Cube's SQL is run only once if it takes longer. */
const LONG_MILLISECONDS = 2000;
/** The position of its call, after assay's and the one by hand. */
const CUBE = 2;

type Call = [tool: string, args: object];
type CubeSql = Record<EngineName, Record<string, string>>;

/** The same for equal rows in any order, however their numbers and days are spelled. */
function digestOf(rows: (string | number | null)[][]): string {
  const plain = (cell: string | number | null): string | null => {
    if (cell === null) return null;
    return Number.isNaN(Number(cell))
      ? String(cell).replace(/T00:00:00.*/, "")
      : Number(cell).toPrecision(12);
  };
  return rows
    .map((row) => JSON.stringify(row.map(plain)))
    .sort()
    .join("\n");
}

/** The times of each call, which take turns. Throws unless all give the same rows. */
async function race(server: LineProcess, name: string, calls: Call[]): Promise<number[][]> {
  const times = calls.map((): number[] => []);
  const digests = new Set<string>();
  const begun = performance.now();
  for (
    let round = 0;
    round < LEAST_ROUNDS || performance.now() - begun < MILLISECONDS_A_SHAPE;
    round++
  ) {
    for (const [at, [tool, args]] of calls.entries()) {
      if (at === CUBE && round > 0 && times[at][0] > LONG_MILLISECONDS) continue;
      const { milliseconds, reply } = await timeCall<{ rows: (string | number | null)[][] }>(
        server,
        tool,
        { ...args, max_rows: 1000 },
      );
      times[at].push(milliseconds);
      digests.add(digestOf(reply.rows));
    }
    if (digests.size > 1) throw new Error(`The rows of ${name} differ.`);
  }
  return times;
}

async function measureShape(
  server: LineProcess,
  engine: EngineName,
  orders: number,
  shape: Shape,
  cubeSql: CubeSql,
): Promise<Figure[]> {
  const name = `${engine}, ${orders.toLocaleString("en")} orders: ${shape.name}`;
  const sql = typeof shape.byHand === "string" ? shape.byHand : shape.byHand[engine];
  const calls: Call[] = [
    ["run_query", { query: shape.query }],
    ["execute_query", { sql }],
    ["execute_query", { sql: cubeSql[engine][shape.name] }],
  ];
  const cubeFails = shape.cubeFailsOn === engine;
  const [ours, byHand, cube] = await race(server, name, cubeFails ? calls.slice(0, CUBE) : calls);
  const target = orders === LARGE ? 1.3 : undefined;
  const figure = timeRatio(`${name}, ratio`, ours, byHand, "by hand", target);
  if (cubeFails) return [{ ...figure, others: "Cube's SQL fails" }];
  return [figure, timeRatio(figure.measure, ours, cube, "Cube's SQL", shape.repeats ? 0.5 : 1)];
}

/** Cube queries beside SQL by hand and Cube's own SQL. All three run through assay. */
export async function measurePlans(
  root: string,
  start: (env: NodeJS.ProcessEnv) => LineProcess,
): Promise<Figure[]> {
  const folder = join(root, "bench/plans");
  const cubeSql = JSON.parse(
    execFileSync(nodeFor("Cube", "20", root), ["--import", "tsx", "cube_sql.ts"], {
      cwd: folder,
      encoding: "utf8",
    }),
  ) as CubeSql;
  const figures: Figure[] = [];
  for (const engine of ["ClickHouse", "PostgreSQL"] as const) {
    const database = await (engine === "ClickHouse" ? startClickHouse() : startPostgres());
    const server = start({
      ASSAY_URL: database.url(),
      ASSAY_MODELS: join(folder, "shop.yml"),
      ASSAY_QUERY_TIMEOUT: "600",
    });
    try {
      await initialize(server);
      for (const orders of [SMALL, LARGE]) {
        for (const statement of shopOf(orders, engine)) await database.sql(statement);
        for (const shape of orders === SMALL ? [...MAIN_SHAPES, ...OTHER_SHAPES] : MAIN_SHAPES)
          figures.push(...(await measureShape(server, engine, orders, shape, cubeSql)));
      }
    } finally {
      await server.close();
      await database.close();
    }
  }
  return figures;
}
