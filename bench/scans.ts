import { once } from "node:events";
import { createServer, request as httpRequest } from "node:http";
import type { AddressInfo } from "node:net";
import { compileContracts, flood, startAnvil } from "../tests/servers/anvil.js";
import { timeCall } from "./calls.js";
import { type Figure, median, timeRatio } from "./figures.js";
import { initialize, type LineProcess } from "./line_process.js";

const ROUNDS = 7;
const BLOCKS = 1000;
const LOGS_A_BLOCK = 100;

interface Scan {
  status: string;
  rows_written: number;
  created_at: string;
  updated_at: string;
}

/** Resolves to the reply's bytes, unparsed. */
function post(url: string, body: Buffer): Promise<Buffer[]> {
  return new Promise((resolve, reject) => {
    const pieces: Buffer[] = [];
    httpRequest(
      url,
      { method: "POST", headers: { "content-type": "application/json" } },
      (response) => {
        response.on("data", (piece: Buffer) => pieces.push(piece)).on("end", () => resolve(pieces));
      },
    )
      .on("error", reject)
      .end(body);
  });
}

export async function measureScans(
  start: (env: NodeJS.ProcessEnv) => LineProcess,
): Promise<Figure[]> {
  const node = await startAnvil();
  const servers: LineProcess[] = [];
  const open = async (url: string): Promise<LineProcess> => {
    const server = start({ RPC_URL_LOCAL: url, RPC_SCAN_ENABLED: "true" });
    servers.push(server);
    await initialize(server);
    return server;
  };
  const scan = async (server: LineProcess, blocks: number) => {
    const timed = await timeCall<Scan>(server, "rpc_scan_logs", {
      from_block: 2,
      to_block: blocks + 1,
      event: "Transfer",
      sync_wait_seconds: 25,
    });
    if (timed.reply.status !== "completed" || timed.reply.rows_written !== blocks * LOGS_A_BLOCK)
      throw new Error("The scan is not whole.");
    return timed;
  };
  // It notes one scan's requests, which the bare client then repeats.
  const requests: Buffer[] = [];
  const recorder = createServer((request, response) => {
    void request.toArray().then(async (pieces: Buffer[]) => {
      const body = Buffer.concat(pieces);
      if (body.includes("eth_getLogs")) requests.push(body);
      response.end(Buffer.concat(await post(node.url, body)));
    });
  });
  try {
    const { Token } = compileContracts();
    const token = (await node.send({ data: `0x${Token.evm.bytecode.object}` })).contractAddress;
    await flood(node, token, Token, BLOCKS, LOGS_A_BLOCK);
    await once(recorder.listen(0, "127.0.0.1"), "listening");
    await scan(
      await open(`http://127.0.0.1:${String((recorder.address() as AddressInfo).port)}`),
      BLOCKS,
    );

    const server = await open(node.url);
    const [scans, calls, bare]: number[][] = [[], [], []];
    for (let round = 0; round < ROUNDS; round++) {
      const { reply, milliseconds } = await scan(server, BLOCKS);
      scans.push(Date.parse(reply.updated_at) - Date.parse(reply.created_at));
      calls.push(milliseconds);
      const begun = performance.now();
      for (const body of requests) await post(node.url, body);
      bare.push(performance.now() - begun);
    }

    await flood(node, token, Token, 3 * BLOCKS, LOGS_A_BLOCK);
    const peaks: number[] = [];
    for (const blocks of [BLOCKS, 4 * BLOCKS]) {
      const fresh = await open(node.url);
      await scan(fresh, blocks);
      peaks.push(fresh.peakMebibytes());
    }
    return [
      timeRatio(
        "A scan of 100,000 logs, until its table is whole, ratio",
        scans,
        bare,
        "bare `eth_getLogs`",
        1.3,
      ),
      {
        ...timeRatio(
          "The same call with its summary of the table, ratio",
          calls,
          bare,
          "bare `eth_getLogs`",
        ),
        others: `the scan ${median(scans).toFixed(0)} ms`,
      },
      {
        measure: "Peak memory for 400,000 logs, over that for 100,000",
        assay: `${peaks[1].toFixed(1)} MiB`,
        yardstick: `${peaks[0].toFixed(1)} MiB`,
        value: peaks[1] / peaks[0],
        target: 1.3,
      },
    ];
  } finally {
    recorder.close();
    for (const server of servers) await server.close();
    await node.close();
  }
}
