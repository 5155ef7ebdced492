import { startPostgres } from "../tests/servers/postgres.ts";
import { type Figure, median, timeRatio } from "./figures.js";
import { initialize, type LineProcess, request, resultOf } from "./line_process.js";
import { startToolbox } from "./peers.js";

const ROUNDS = 31;

interface Samples {
  milliseconds: number[];
  mebibytes: number[];
}

async function sample(start: () => LineProcess, samples: Samples): Promise<void> {
  const begun = performance.now();
  const server = start();
  await initialize(server);
  samples.milliseconds.push(performance.now() - begun);
  resultOf(await server.ask(request("tools/list", {})));
  samples.mebibytes.push(server.residentMebibytes());
  await server.close();
}

export async function measureStartUp(
  root: string,
  startAssay: () => LineProcess,
  folder: string,
): Promise<Figure[]> {
  // Toolbox does not start without a server.
  const postgres = await startPostgres();
  const ours: Samples = { milliseconds: [], mebibytes: [] };
  const theirs: Samples = { milliseconds: [], mebibytes: [] };
  try {
    for (let round = 0; round < ROUNDS; round++) {
      await sample(startAssay, ours);
      await sample(() => startToolbox(root, postgres.url(), folder), theirs);
    }
  } finally {
    await postgres.close();
  }
  return [
    timeRatio(
      "Spawn to `initialize`, ratio",
      ours.milliseconds,
      theirs.milliseconds,
      "MCP Toolbox",
      0.4,
    ),
    {
      measure: "Resident memory after `tools/list`, MiB",
      assay: `${median(ours.mebibytes).toFixed(1)} MiB`,
      yardstick: `MCP Toolbox ${median(theirs.mebibytes).toFixed(1)} MiB`,
      value: median(ours.mebibytes),
      target: 25,
    },
  ];
}
