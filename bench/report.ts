import { statSync } from "node:fs";
import { timeCall } from "./calls.js";
import { type Figure, median } from "./figures.js";
import { initialize, type LineProcess } from "./line_process.js";

const ROUNDS = 21;
const DAILY = ["count()", "avg(delay)", "max(delay)", "avg(distance)", "avg(delay > 15)"].map(
  (value) => ({
    chart_type: "line",
    sql: `SELECT toDate(date) AS day, ${value} AS value FROM flights GROUP BY day ORDER BY day`,
  }),
);
const CHARTS = [
  ...DAILY,
  ...["bar", "pie", "treemap"].map((chart_type) => ({
    chart_type,
    sql: "SELECT origin, count() AS value FROM flights GROUP BY origin ORDER BY value DESC LIMIT 20",
  })),
  {
    chart_type: "scatter",
    sql: "SELECT distance, avg(delay) AS value FROM flights GROUP BY distance ORDER BY distance LIMIT 500",
  },
  {
    chart_type: "heatmap",
    sql: "SELECT toHour(date) AS hour, toDayOfWeek(date) AS weekday, avg(delay) AS value FROM flights GROUP BY hour, weekday",
  },
];

interface Reply {
  result_id: string;
  charts: { chart_id: string; result_id: string }[];
  path: string;
}

const call = async (server: LineProcess, name: string, args: object): Promise<Reply> =>
  (await timeCall<Reply>(server, name, args)).reply;

export async function measureReport(server: LineProcess): Promise<Figure[]> {
  await initialize(server);
  const specs: object[] = [];
  for (const { sql, chart_type } of CHARTS) {
    const { result_id } = await call(server, "execute_query", { sql, max_rows: 500 });
    specs.push({ result_id, chart_type, title: `A ${chart_type}` });
  }
  const times: number[] = [];
  let megabytes = 0;
  for (let round = 0; round < ROUNDS; round++) {
    const begun = performance.now();
    const { charts } = await call(server, "generate_charts", { charts: specs });
    const sections = charts.map(
      ({ chart_id, result_id }) =>
        `## A view\n\nIt starts at {{value:${result_id} value row=1}}, against 1,360.5 and 12.4% before.\n\n{{chart:${chart_id}}}`,
    );
    const { path } = await call(server, "generate_report", {
      title: "Ten charts",
      content_markdown: sections.join("\n\n"),
    });
    times.push(performance.now() - begun);
    if (charts.length !== CHARTS.length) throw new Error("Not every chart was drawn.");
    megabytes = statSync(path).size / 1e6;
  }
  await server.close();
  return [
    {
      measure: "A ten-chart report, beyond its queries, ms",
      assay: `${median(times).toFixed(2)} ms`,
      yardstick: "",
      value: median(times),
      target: 50,
    },
    {
      measure: "That report's file, MB",
      assay: `${megabytes.toFixed(2)} MB`,
      yardstick: "",
      value: megabytes,
      target: 1.5,
    },
  ];
}
