import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { startPostgres } from "../tests/servers/postgres.ts";
import { timeCall } from "./calls.js";
import { type Figure, timeRatio } from "./figures.js";
import { initialize, type LineProcess } from "./line_process.js";

const ORDERS = 1000;
const SIZES = [
  { rows: 1000, rounds: 41 },
  { rows: 1_000_000, rounds: 5 },
];
const JOIN = "SELECT count(), sum(credit) FROM orders JOIN c ON c.id = customer";

/** A file joined with PostgreSQL's rows through `using`, beside an export of those rows. */
export async function measureJoins(
  start: (env: NodeJS.ProcessEnv) => LineProcess,
  folder: string,
): Promise<Figure[]> {
  const file = join(folder, "orders.csv");
  writeFileSync(
    file,
    `customer\n${Array.from({ length: ORDERS }, (_, at) => at + 1).join("\n")}\n`,
  );
  const postgres = await startPostgres();
  const server = start({ ASSAY_DATA: file, ASSAY_URL_CRM: postgres.url() });
  try {
    await postgres.sql(
      "CREATE TABLE customers AS SELECT n AS id, 'region ' || n % 9 AS region, (n / 4.0)::numeric(12, 2) AS credit " +
        "FROM generate_series(1, 1000000) AS n; CREATE INDEX ON customers (id); ANALYZE customers",
    );
    await initialize(server);
    const figures: Figure[] = [];
    const peaks: number[] = [];
    for (const { rows, rounds } of SIZES) {
      const c = { source: "crm", sql: `SELECT * FROM customers WHERE id <= ${String(rows)}` };
      const [joins, exports]: number[][] = [[], []];
      for (let round = 0; round < rounds; round++) {
        const joined = await timeCall<{ rows: unknown[][] }>(server, "execute_query", {
          sql: JOIN,
          using: { c },
        });
        if (joined.reply.rows[0].join() !== "1000,125125") throw new Error("The join is wrong.");
        joins.push(joined.milliseconds);
        exports.push(
          (await timeCall(server, "export_query", { ...c, format: "csv" })).milliseconds,
        );
      }
      const measure = `A file joined with ${rows.toLocaleString("en")} rows of PostgreSQL, ratio`;
      figures.push(timeRatio(measure, joins, exports, "their export as CSV"));
      peaks.push(server.peakMebibytes());
    }
    figures.push({
      measure: "Peak memory for a million joined rows, over that for a thousand",
      assay: `${peaks[1].toFixed(1)} MiB`,
      yardstick: `${peaks[0].toFixed(1)} MiB`,
      value: peaks[1] / peaks[0],
      target: 1.3,
    });
    return figures;
  } finally {
    await server.close();
    await postgres.close();
  }
}
