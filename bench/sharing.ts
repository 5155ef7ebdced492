import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { medianOf, timeCall } from "./calls.js";
import { absolute, type Figure, median, timeRatio } from "./figures.js";
import { initialize, type LineProcess } from "./line_process.js";

const ROUNDS = 11;
const REPORTS = 2000;
const QUERIES = ["count()", "avg(delay)", "max(delay)", "avg(distance)", "avg(delay > 15)"].map(
  (value) =>
    `SELECT origin, ${value} AS value FROM flights WHERE date >= {since:Date} GROUP BY origin ORDER BY count() DESC LIMIT 20`,
);
const PARAMS = { since: "2001-02-01" };

interface Reply {
  result_id: string;
  chart_id: string;
  report_id: string;
}

const call = async (server: LineProcess, name: string, args: object): Promise<Reply> =>
  (await timeCall<Reply>(server, name, args)).reply;
const timeOf = async (server: LineProcess, name: string, args: object): Promise<number> =>
  (await timeCall(server, name, args)).milliseconds;

/** For each query a sentence, a chart and a table. */
async function sections(server: LineProcess): Promise<string[]> {
  const texts: string[] = [];
  for (const sql of QUERIES) {
    const { result_id } = await call(server, "execute_query", { sql, params: PARAMS });
    const { chart_id } = await call(server, "generate_chart", { result_id, chart_type: "bar" });
    texts.push(
      `ORD had {{value:${result_id} value origin=ORD}}.\n\n{{chart:${chart_id}}}\n\n{{table:${result_id}}}`,
    );
  }
  return texts;
}

/** A report of five queries: its rerun, and each of its exports. Then a large workbook. */
export async function measureSharing(server: LineProcess): Promise<Figure[]> {
  await initialize(server);
  const content_markdown = (await sections(server)).join("\n\n");
  const { report_id } = await call(server, "generate_report", { title: "Five", content_markdown });
  const reruns: number[] = [];
  const queries: number[] = [];
  for (let round = 0; round < ROUNDS; round++) {
    reruns.push(await timeOf(server, "rerun_report", { report_id }));
    let total = 0;
    for (const sql of QUERIES)
      total += await timeOf(server, "execute_query", { sql, params: PARAMS });
    queries.push(total);
  }
  const figures = [
    timeRatio("Rerun a report of five queries", reruns, queries, "Its queries", 1.5),
  ];
  for (const [format, target] of Object.entries({ html: 50, xlsx: 200, pdf: 5000 })) {
    const time = await medianOf(5, () => timeOf(server, "export_report", { report_id, format }));
    figures.push(absolute(`Export that report as ${format}`, time, "ms", target));
  }
  const before = server.peakMebibytes();
  const sql = "SELECT * FROM flights LIMIT 1000000";
  const times: number[] = [];
  for (let round = 0; round < 3; round++)
    times.push(await timeOf(server, "export_query", { sql, format: "xlsx" }));
  figures.push(
    absolute("Export 1,000,000 x 5 as xlsx", median(times) / 1000, "s"),
    absolute("Memory that this adds", server.peakMebibytes() - before, "MiB", 50),
  );
  await server.close();
  return figures;
}

/** `folder` holds the server's ASSAY_HOME. */
export async function measureReportDisk(server: LineProcess, folder: string): Promise<Figure[]> {
  await initialize(server);
  const [content_markdown] = await sections(server);
  for (let count = 0; count < REPORTS; count++)
    await call(server, "generate_report", { title: "One chart and one table", content_markdown });
  await server.close();
  const bytes = parseInt(execFileSync("du", ["-sB1", join(folder, "home")], { encoding: "utf8" }));
  return [absolute("Disk for 2,000 reports of a chart and a table", bytes / 1e6, "MB", 100)];
}
