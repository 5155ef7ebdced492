import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { type Figure, median } from "./figures.js";
import { initialize, type LineProcess, request, resultOf } from "./line_process.js";

const ROUNDS = 3;
const JOINS = 6;

function cubeOf(position: number, count: number): string {
  const joins = Array.from({ length: JOINS }, (_, at) => {
    const target = `c${String((position + 2 ** at) % count)}`;
    return `      - { name: ${target}, relationship: many_to_one, sql: "{CUBE}.next = {${target}.id}" }`;
  });
  return `cubes:
  - name: c${String(position)}
    sql_table: things
    joins:
${joins.join("\n")}
    dimensions:
      - { name: id, sql: id, type: number, primary_key: true }
      - { name: kind, sql: kind, type: string }
    measures:
      - { name: count, type: count }
      - { name: total, sql: amount, type: sum }
`;
}

/** From the start of a process to its first compiled query, in milliseconds. */
async function loadTime(
  start: (models: string) => LineProcess,
  folder: string,
  count: number,
): Promise<number> {
  const models = join(folder, `cubes-${String(count)}`);
  mkdirSync(models);
  for (let at = 0; at < count; at++)
    writeFileSync(join(models, `c${String(at)}.yml`), cubeOf(at, count));
  const line = request("tools/call", {
    name: "explain_metric_query",
    arguments: { metrics: ["c0.total"] },
  });
  const times: number[] = [];
  for (let round = 0; round < ROUNDS; round++) {
    const begun = performance.now();
    const server = start(models);
    await initialize(server);
    const reply = await server.ask(line);
    times.push(performance.now() - begun);
    await server.close();
    if ((resultOf(reply) as { isError?: boolean }).isError) throw new Error(reply.toString());
  }
  return median(times);
}

export async function measureModelLoading(
  start: (models: string) => LineProcess,
  folder: string,
): Promise<Figure[]> {
  const small = await loadTime(start, folder, 125);
  const large = await loadTime(start, folder, 1000);
  return [
    {
      measure: "Metrics: load 1,000 cubes of six joins, against 125",
      assay: `${large.toFixed(0)} ms`,
      yardstick: `${small.toFixed(0)} ms`,
      value: large / small,
      target: 10,
    },
  ];
}
