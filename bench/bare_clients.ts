import { once } from "node:events";
import { readFileSync } from "node:fs";
import { Agent, type IncomingMessage, request } from "node:http";
import { join } from "node:path";
import { PSQL } from "../tests/servers/postgres.ts";
import type { Contestant } from "./contestants.js";
import { LineProcess } from "./line_process.js";
import type { Row } from "./workloads.js";

/** One request on a connection that is kept alive. */
export function bareClickHouse(url: string): Contestant {
  const { hostname, port, username, password } = new URL(url);
  const agent = new Agent({ keepAlive: true });
  const auth = decodeURIComponent(`${username}:${password}`);
  const options = {
    hostname,
    port,
    auth,
    agent,
    method: "POST",
    path: "/?default_format=JSONCompact",
  };
  return {
    name: "bare HTTP",
    async run({ sql }) {
      const chunks: Buffer[] = [];
      const begun = performance.now();
      const [response] = (await once(request(options).end(sql), "response")) as [IncomingMessage];
      await once(
        response.on("data", (chunk: Buffer) => chunks.push(chunk)),
        "end",
      );
      const milliseconds = performance.now() - begun;
      const body = Buffer.concat(chunks).toString();
      if (response.statusCode !== 200) throw new Error(body);
      return { milliseconds, rows: (JSON.parse(body) as { data: Row[] }).data };
    },
    close() {
      agent.destroy();
      return Promise.resolve();
    },
  };
}

/** psql times libpq's round trip itself, and writes the rows out afterwards. */
export function barePostgres(url: string, folder: string): Contestant {
  const psql = new LineProcess(PSQL, ["-XAtq", "--set=ON_ERROR_STOP=1", url], {}, folder);
  psql.tell("\\timing on");
  return {
    name: "bare libpq",
    async run({ sql }) {
      const timing = (await psql.ask(`${sql} \\g rows.txt`)).toString();
      const lines = readFileSync(join(folder, "rows.txt"), "utf8").trimEnd().split("\n");
      return {
        milliseconds: parseFloat(timing.replace("Time:", "")),
        rows: lines.map((line) => line.split("|")),
      };
    },
    close: () => psql.close(),
  };
}
