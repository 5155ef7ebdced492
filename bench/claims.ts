import { medianOf, timeCall } from "./calls.js";
import { absolute, type Figure } from "./figures.js";
import { initialize, type LineProcess } from "./line_process.js";

const CLAIMS = 3000;
const ROWS = 100_000;
const MOST_ROWS_OF_A_RESULT = 10_000;
const DAYS = 100;

interface Reply {
  result_id: string;
  figures: Record<string, number>;
}

const salesOf = (shop: number, day: number): number =>
  1000 + ((shop * 7919 + day * 104_729) % 9000);
const dateOf = (day: number): string =>
  new Date(Date.UTC(2025, 0, 1 + day)).toISOString().slice(0, 10);

/** A true sentence with one claim. The kinds take turns. */
function sentence(index: number): string {
  const shop = (index * 37) % (ROWS / DAYS);
  const day = 1 + (index % (DAYS - 1));
  const all = Array.from({ length: DAYS }, (_, each) => salesOf(shop, each));
  const change = all[day] - all[day - 1];
  const name = `Shop${String(shop)}`;
  return [
    `${name} had sales of ${all[day].toLocaleString("en-US")} on ${dateOf(day)}.`,
    `${name}'s sales ${change > 0 ? "rose" : "fell"} ${Math.abs((100 * change) / all[day - 1]).toFixed(1)}% on ${dateOf(day)}.`,
    `${name}'s sales totalled ${String(all.reduce((sum, each) => sum + each))}.`,
    `${name}'s sales peaked on ${dateOf(all.indexOf(Math.max(...all)))}.`,
    `${name}'s sales were above 5,000 on ${String(all.filter((each) => each > 5000).length)} days.`,
  ][index % 5];
}

async function timeCheck(
  server: LineProcess,
  tool: string,
  args: object,
  claims: number,
): Promise<number> {
  const { reply, milliseconds } = await timeCall<Reply>(server, tool, args);
  if (reply.figures.matched + reply.figures.verified !== claims || reply.figures.unverified > 0)
    throw new Error(`Not every claim was supported: ${JSON.stringify(reply.figures)}`);
  return milliseconds;
}

async function query(server: LineProcess, sql: string): Promise<string> {
  return (await timeCall<Reply>(server, "execute_query", { sql, max_rows: MOST_ROWS_OF_A_RESULT }))
    .reply.result_id;
}

export async function measureClaims(server: LineProcess): Promise<Figure[]> {
  await initialize(server);
  await query(
    server,
    "SELECT toDate('2025-01-01') + INTERVAL number MONTH AS month, 400000 + 1000 * number AS revenue, 5000 + 7 * number AS orders FROM numbers(12)",
  );
  await query(
    server,
    "SELECT ['North', 'South', 'East', 'West'][number + 1] AS region, 1500000 - 190000 * number AS revenue FROM numbers(4)",
  );
  const paragraph =
    "Revenue rose in every month, and ended the year at $411k. It totalled $4.87 million. " +
    "December had 5,077 orders, 1.5% more than January. North was the largest region, " +
    "with about 31% of revenue, and West made $930,000.";
  const small = await medianOf(201, () => timeCheck(server, "check_text", { text: paragraph }, 8));

  const result_ids: string[] = [];
  for (let first = 0; first < ROWS; first += MOST_ROWS_OF_A_RESULT) {
    const sql = `SELECT concat('Shop', toString(intDiv(number, 100))) AS shop, toDate('2025-01-01') + number % 100 AS day,
      1000 + (intDiv(number, 100) * 7919 + number % 100 * 104729) % 9000 AS sales FROM numbers(${String(first)}, ${String(MOST_ROWS_OF_A_RESULT)})`;
    result_ids.push(await query(server, sql));
  }
  const text = Array.from({ length: CLAIMS }, (_, index) => sentence(index)).join("\n\n");
  const large = await medianOf(5, () =>
    timeCheck(server, "check_text", { text, result_ids }, CLAIMS),
  );
  const report = { title: "Shops", content_markdown: text, result_ids };
  const written = await medianOf(5, () => timeCheck(server, "generate_report", report, CLAIMS));
  await server.close();
  return [
    absolute("A paragraph through check_text", small, "ms", 5),
    absolute("3,000 claims over 100,000 rows through check_text", large, "ms", 1000),
    absolute("The same through generate_report", written, "ms", 1000),
  ];
}
