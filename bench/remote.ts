import { type Contestant, mcpContestant } from "./contestants.js";
import { type Figure, median, medianTime, timeRatio } from "./figures.js";
import type { LineProcess } from "./line_process.js";
import { startDbHub, startToolbox } from "./peers.js";
import type { Source } from "./sources.js";
import { checkRows, type Query, type Workload, WORKLOADS } from "./workloads.js";

// Enough for DBHub's JavaScript to be compiled.
const WARM_UP_ROUNDS = 100;
const ROUNDS = 400;
const MEMORY_CALLS = 10_000;

async function timeChecked(contestant: Contestant, query: Query): Promise<number> {
  const { milliseconds, rows } = await contestant.run(query);
  checkRows(contestant.name, query, rows);
  return milliseconds;
}

/** The first contestant is assay. */
async function race(
  engine: string,
  contestants: Contestant[],
  workload: Workload,
): Promise<Figure> {
  const lanes = contestants.map((contestant) => ({
    contestant,
    name: contestant.name,
    times: [] as number[],
  }));
  for (let round = 0; round < WARM_UP_ROUNDS + ROUNDS; round++) {
    // Work that a server does after replying slows the next in line, so none always follows the same one.
    for (const { contestant, times } of round % 2 === 0 ? lanes : [...lanes].reverse()) {
      const milliseconds = await timeChecked(contestant, workload.query(round));
      if (round >= WARM_UP_ROUNDS) times.push(milliseconds);
    }
  }
  const [ours, ...theirs] = lanes;
  const [best] = theirs
    .filter(({ name }) => workload.rivals.includes(name))
    .sort((a, b) => median(a.times) - median(b.times));
  const others = theirs
    .filter((lane) => lane !== best)
    .map(({ name, times }) => medianTime(name, times));
  return {
    ...timeRatio(
      `${engine}: ${workload.name}, ratio`,
      ours.times,
      best.times,
      best.name,
      workload.target,
    ),
    others: others.join(", "),
  };
}

async function measureMemory(engine: string, server: LineProcess): Promise<Figure> {
  const assay = await mcpContestant("assay", server);
  try {
    for (let call = 0; call < MEMORY_CALLS; call++)
      await timeChecked(assay, WORKLOADS[call % WORKLOADS.length].query(call));
    const mebibytes = server.residentMebibytes();
    const measure = `${engine}: resident memory after ${MEMORY_CALLS.toLocaleString("en")} calls, MiB`;
    return {
      measure,
      assay: `${mebibytes.toFixed(1)} MiB`,
      yardstick: "",
      value: mebibytes,
      target: 30,
    };
  } finally {
    await assay.close();
  }
}

export async function measureRemote(
  root: string,
  source: Source,
  startAssay: (url: string) => LineProcess,
  folder: string,
): Promise<Figure[]> {
  const server = await source.start();
  const url = server.url();
  const contestants: Contestant[] = [];
  try {
    for (const statement of source.setUp) await server.sql(statement);
    contestants.push(await mcpContestant("assay", startAssay(url)));
    contestants.push(await mcpContestant("DBHub", startDbHub(root, url, folder)));
    contestants.push(await mcpContestant("MCP Toolbox", startToolbox(root, url, folder)));
    contestants.push(source.bareClient(url, folder));
    const figures: Figure[] = [];
    for (const workload of WORKLOADS) figures.push(await race(source.name, contestants, workload));
    return [...figures, await measureMemory(source.name, startAssay(url))];
  } finally {
    for (const contestant of contestants) await contestant.close();
    await server.close();
  }
}
