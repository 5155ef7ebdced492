import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { simulateMix } from "../tests/e2e/support/simulated_mix.js";
import { timeCall } from "./calls.js";
import { type Figure, median } from "./figures.js";
import { initialize, type LineProcess } from "./line_process.js";

const TOUCHES = 10_000_000;
const USERS = 2_000_000;
const SEEDS = [1, 2, 3, 4, 5];

export async function measureMeasurement(
  start: (env: NodeJS.ProcessEnv) => LineProcess,
  folder: string,
): Promise<Figure[]> {
  const files = SEEDS.map((seed) => join(folder, `mix${String(seed)}.csv`));
  SEEDS.forEach((seed, at) => {
    writeFileSync(files[at], simulateMix(seed, 5).csv);
  });
  const server = start({ ASSAY_DATA: files.join(":"), ASSAY_QUERY_TIMEOUT: "600" });
  await initialize(server);
  const fits: number[] = [];
  for (const seed of SEEDS) {
    const fit = {
      sql: `SELECT * FROM mix${String(seed)}`,
      kpi: "sales",
      media: simulateMix(seed, 5).names,
      controls: ["price"],
      resamples: 200,
    };
    fits.push((await timeCall(server, "fit_mmm", fit)).milliseconds / 1000);
  }
  const day = (key: string): string =>
    `toDateTime('2025-01-01', 'UTC') + cityHash64(${key}) % (90 * 86400)`;
  const { reply, milliseconds } = await timeCall<{ methods: string[] }>(
    server,
    "attribute_conversions",
    {
      touches_sql: `SELECT number % ${String(USERS)} AS user_id, ${day("number")} AS touched_at, toString(intHash32(number) % 8) AS channel FROM numbers(${String(TOUCHES)})`,
      conversions_sql: `SELECT number * 10 AS user_id, ${day("number, 1")} AS converted_at FROM numbers(${String(USERS / 10)})`,
      identity_grain: "user",
      sweep: false,
    },
  );
  if (!reply.methods.includes("shapley")) throw new Error("The attribution left methods out.");
  const peak = server.peakMebibytes();
  await server.close();
  const figure = (measure: string, value: number, unit: string, target?: number): Figure => ({
    measure: `${measure}, ${unit}`,
    assay: `${value.toFixed(2)} ${unit}`,
    yardstick: "",
    value,
    target,
  });
  return [
    figure("A mix model of five media, 200 resamples", median(fits), "s", 5),
    figure("Attribution of ten million touches: the server's peak memory", peak, "MiB", 200),
    figure("Attribution of ten million touches", milliseconds / 1000, "s"),
  ];
}
