import { readFileSync } from "node:fs";
import { join } from "node:path";
import { gunzipSync } from "node:zlib";
import { type Figure, median } from "./figures.js";
import { initialize, type LineProcess, request, resultOf } from "./line_process.js";

const ROUNDS = 5;

type Start = (models: string) => LineProcess;

interface MetricCase {
  metrics: string[];
  group_by: (string | { name: string; grain?: string; date_part?: string })[];
  where: string[];
  time_range: [string, string] | null;
  order: string[];
}

interface Registry {
  metrics: Record<
    string,
    { quality_tier: string; root_model: string; allowed_dimensions: string[] }
  >;
  models: Record<string, { semantic_status: string }>;
}

function linesOf(file: string): unknown[] {
  return readFileSync(file, "utf8")
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line) as unknown);
}

function argumentsOf({ metrics, group_by, where, time_range, order }: MetricCase): object {
  const dimensions = group_by.map((item) => {
    if (typeof item === "string") return item;
    return [item.name, item.date_part ? `extract_${item.date_part}` : item.grain]
      .filter(Boolean)
      .join("__");
  });
  return {
    metrics,
    dimensions,
    where,
    start_time: time_range?.[0],
    end_time: time_range?.[1],
    order_by: order,
  };
}

function registryQueries(file: string): object[] {
  const { metrics, models } = JSON.parse(gunzipSync(readFileSync(file)).toString()) as Registry;
  return Object.entries(metrics)
    .filter(
      ([, metric]) =>
        metric.quality_tier === "approved" &&
        models[metric.root_model].semantic_status === "approved",
    )
    .map(([name, metric]) => ({
      metrics: [name],
      dimensions: metric.allowed_dimensions.filter((own) => own !== "as_of_date").slice(0, 3),
    }));
}

async function timeCompiles(
  measure: string,
  server: LineProcess,
  queries: object[],
): Promise<Figure> {
  await initialize(server);
  const times: number[] = [];
  for (let round = 0; round <= ROUNDS; round++) {
    for (const query of queries) {
      const line = request("tools/call", { name: "explain_metric_query", arguments: query });
      const begun = performance.now();
      const reply = await server.ask(line);
      if (round > 0) times.push(performance.now() - begun);
      const { structuredContent } = resultOf(reply) as {
        structuredContent?: { compiled_sql: string };
      };
      if (!structuredContent?.compiled_sql)
        throw new Error(`${JSON.stringify(query)} did not compile: ${reply.toString()}`);
    }
  }
  await server.close();
  return {
    measure: `Metrics: compile ${measure}, ms`,
    assay: `${median(times).toFixed(2)} ms`,
    yardstick: "",
    value: median(times),
    target: 1,
  };
}

export async function measureMetrics(root: string, start: Start): Promise<Figure[]> {
  const cube = join(root, "tests/cases/cube/model");
  const cubeQueries = (
    linesOf(join(root, "tests/cases/cube/cases.jsonl")) as { query: object }[]
  ).map(({ query }) => ({ query }));
  const figures = [await timeCompiles("a Cube query", start(cube), cubeQueries)];
  const data = process.env.ASSAY_REFERENCE_DATA;
  if (!data) {
    console.error("The dbt and registry figures are skipped: they need ASSAY_REFERENCE_DATA.\n");
    return figures;
  }
  const [dbt, registry] = [
    join(data, "metricflow-oracle/semantic_manifest.json"),
    join(data, "dbt-cerebro/semantic_registry.json.gz"),
  ];
  const dbtQueries = (linesOf(join(data, "metricflow-oracle/cases.jsonl")) as MetricCase[]).map(
    argumentsOf,
  );
  figures.push(await timeCompiles("a dbt query", start(dbt), dbtQueries));
  figures.push(
    await timeCompiles(
      "a query of the 1,642-metric registry",
      start(registry),
      registryQueries(registry),
    ),
  );
  figures.push(
    await timeCompiles(
      "a Cube or dbt query, with that registry loaded too",
      start([cube, dbt, registry].join(":")),
      [...cubeQueries, ...dbtQueries],
    ),
  );
  return figures;
}
