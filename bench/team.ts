import { once } from "node:events";
import { get, type IncomingMessage } from "node:http";
import { setTimeout as sleep } from "node:timers/promises";
import { freePort } from "../tests/servers/daemon.ts";
import { type Figure, median } from "./figures.js";
import { type LineProcess, request } from "./line_process.js";
import { CLIENTS, type Load, loadHttp, loadPostgres, type Throughput } from "./load.js";
import { startToolbox } from "./peers.js";
import { clickHouseSource, postgresSource, type Source } from "./sources.js";

const TOKEN = "the-benchmark's-own-token";
const ROUNDS = 5;
const SECONDS = 3;
const STREAMS = 1000;

type StartAssay = (env: NodeJS.ProcessEnv) => LineProcess;

interface Served {
  server: LineProcess;
  url: string;
}

async function listening(start: (port: number) => LineProcess): Promise<Served> {
  const port = await freePort();
  const server = start(port);
  const url = `http://127.0.0.1:${String(port)}`;
  for (let tries = 0; tries < 200; tries++) {
    if (
      await fetch(url).then(
        () => true,
        () => false,
      )
    )
      return { server, url };
    await sleep(50);
  }
  await server.close();
  throw new Error("A server did not start listening.");
}

function serveAssay(start: StartAssay, env: NodeJS.ProcessEnv): Promise<Served> {
  return listening((port) =>
    start({ ASSAY_TRANSPORT: "http", ASSAY_PORT: String(port), ASSAY_TOKEN: TOKEN, ...env }),
  );
}

function calling({ url }: Served, name: string, expected: string): Load {
  return {
    url: `${url}/mcp`,
    headers: {
      "Content-Type": "application/json",
      Accept: "application/json, text/event-stream",
      "MCP-Protocol-Version": "2025-06-18",
      Authorization: `Bearer ${TOKEN}`,
    },
    body: request("tools/call", { name, arguments: { sql: "SELECT 1 AS one" } }),
    expected,
  };
}

function loadBare(url: string, seconds: number, folder: string): Promise<Throughput> {
  if (url.startsWith("postgres")) return loadPostgres(url, seconds, folder);
  return loadHttp(
    { url: `http://${new URL(url).host}/`, headers: {}, body: "SELECT 1 AS one", expected: "1\n" },
    seconds,
    folder,
  );
}

async function measureThroughput(
  root: string,
  source: Source,
  start: StartAssay,
  folder: string,
): Promise<Figure[]> {
  const database = await source.start();
  const running: Served[] = [];
  try {
    running.push(await serveAssay(start, { ASSAY_URL: database.url() }));
    running.push(await listening((port) => startToolbox(root, database.url(), folder, port)));
    const lanes = [
      (seconds: number) =>
        loadHttp(calling(running[0], "execute_query", '"rows":[[1]]'), seconds, folder),
      (seconds: number) =>
        loadHttp(calling(running[1], "execute_sql", '{\\"one\\":1}'), seconds, folder),
      (seconds: number) => loadBare(database.url(), seconds, folder),
    ].map((load) => ({ load, runs: [] as Throughput[] }));
    for (const { load } of lanes) await load(1);
    for (let round = 0; round < ROUNDS; round++) {
      for (const { load, runs } of lanes) runs.push(await load(SECONDS));
    }
    const [ours, toolbox, bare] = lanes.map(({ runs }) =>
      median(runs.map(({ perSecond }) => perSecond)),
    );
    const [errors, theirErrors] = lanes.map(({ runs }) =>
      runs.reduce((sum, each) => sum + each.errors, 0),
    );
    const rate = (perSecond: number): string => `${perSecond.toFixed(0)}/s`;
    const measure = `${source.name}: \`SELECT 1\` from ${String(CLIENTS)} clients over HTTP`;
    return [
      {
        measure: `${measure}, the rate wanted over the rate reached`,
        assay: rate(ours),
        yardstick: `MCP Toolbox ${rate(toolbox)}, bare ${rate(bare)}`,
        value: Math.min(2 * toolbox, 0.8 * bare) / ours,
        target: 1,
      },
      {
        measure: `${measure}, errors`,
        assay: String(errors),
        yardstick: "",
        others: `MCP Toolbox ${String(theirErrors)}`,
        value: errors,
        target: 0,
      },
    ];
  } finally {
    for (const { server } of running) await server.close();
    await database.close();
  }
}

async function measureStreams(start: StartAssay): Promise<Figure> {
  const { server, url } = await serveAssay(start, {});
  const streams: IncomingMessage[] = [];
  try {
    const before = server.residentMebibytes();
    while (streams.length < STREAMS) {
      const opening = Array.from({ length: 100 }, () =>
        once(get(`${url}/sse`, { headers: { Authorization: `Bearer ${TOKEN}` } }), "response"),
      );
      streams.push(
        ...(await Promise.all(opening)).map(([response]) => response as IncomingMessage),
      );
    }
    await sleep(1000);
    if (streams.some(({ statusCode, complete }) => statusCode !== 200 || complete))
      throw new Error("A stream was not kept open.");
    const more = server.residentMebibytes() - before;
    return {
      measure: `${STREAMS.toLocaleString("en")} idle streams, MiB more`,
      assay: `${more.toFixed(1)} MiB`,
      yardstick: "",
      value: more,
      target: 50,
    };
  } finally {
    for (const stream of streams) stream.destroy();
    await server.close();
  }
}

export async function measureTeam(
  root: string,
  start: StartAssay,
  folder: string,
): Promise<Figure[]> {
  return [
    ...(await measureThroughput(root, postgresSource, start, folder)),
    ...(await measureThroughput(root, clickHouseSource, start, folder)),
    await measureStreams(start),
  ];
}
