import { join } from "node:path";
import { type Figure, median, timeRatio } from "./figures.js";
import { initialize, LineProcess, request, resultOf } from "./line_process.js";
import { startPostgres } from "./postgres.js";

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

export async function measureStartUp(root: string, startAssay: () => LineProcess, folder: string): Promise<Figure[]> {
  const postgres = await startPostgres();
  // The native program itself: its npm launcher would add Node's start-up.
  const startToolbox = (): LineProcess =>
    new LineProcess(
      join(root, "bench/node_modules/@toolbox-sdk/server-linux-x64/bin/toolbox"),
      ["--prebuilt", "postgres", "--stdio", "--disable-version-check"],
      {
        // Keeps it from probing outside hosts.
        SNOWFLAKE_DISABLE_PLATFORM_DETECTION: "true",
        POSTGRES_HOST: "127.0.0.1",
        POSTGRES_PORT: String(postgres.port),
        POSTGRES_DATABASE: "postgres",
        POSTGRES_USER: "bench",
        POSTGRES_PASSWORD: "unused",
      },
      folder,
    );
  const ours: Samples = { milliseconds: [], mebibytes: [] };
  const theirs: Samples = { milliseconds: [], mebibytes: [] };
  try {
    for (let round = 0; round < ROUNDS; round++) {
      await sample(startAssay, ours);
      await sample(startToolbox, theirs);
    }
  } finally {
    postgres.stop();
  }
  return [
    timeRatio("Spawn to `initialize`, ratio", ours.milliseconds, theirs.milliseconds, "MCP Toolbox", 0.4),
    {
      measure: "Resident memory after `tools/list`, MiB",
      assay: `${median(ours.mebibytes).toFixed(1)} MiB`,
      yardstick: `MCP Toolbox ${median(theirs.mebibytes).toFixed(1)} MiB`,
      value: median(ours.mebibytes),
      target: 25,
    },
  ];
}
