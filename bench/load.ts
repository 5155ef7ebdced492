import { execFile } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";

export const CLIENTS = 64;

const run = promisify(execFile);

export interface Load {
  url: string;
  headers: Record<string, string>;
  body: string;
  /** What each right answer holds. */
  expected: string;
}

export interface Throughput {
  perSecond: number;
  errors: number;
}

/** By wrk, which leaves most of the machine to the servers. Each answer is checked. */
export async function loadHttp(
  { url, headers, body, expected }: Load,
  seconds: number,
  folder: string,
): Promise<Throughput> {
  const script = join(folder, "load.lua");
  writeFileSync(
    script,
    `wrk.method = "POST"
    wrk.body = [==[${body}]==]
    wrong = 0
    function setup(thread) worker = thread end
    function response(status, headers, body)
      if status ~= 200 or not body:find([==[${expected}]==], 1, true) then wrong = wrong + 1 end
    end
    function done(summary)
      local lost = summary.errors
      print(string.format("RESULT %f %d", summary.requests / summary.duration * 1e6,
        worker:get("wrong") + lost.connect + lost.read + lost.write + lost.timeout))
    end`,
  );
  const headerFlags = Object.entries(headers).map(([name, value]) => `--header=${name}: ${value}`);
  const { stdout } = await run("wrk", [
    "-t1",
    `-c${String(CLIENTS)}`,
    `-d${String(seconds)}`,
    "-s",
    script,
    ...headerFlags,
    url,
  ]);
  const [perSecond, errors] = stdout
    .slice(stdout.indexOf("RESULT"))
    .split(" ")
    .slice(1)
    .map(Number);
  return { perSecond, errors };
}

export async function loadPostgres(
  url: string,
  seconds: number,
  folder: string,
): Promise<Throughput> {
  const script = join(folder, "load.sql");
  writeFileSync(script, "SELECT 1");
  const { stdout } = await run("/usr/lib/postgresql/15/bin/pgbench", [
    "-n",
    "-Mextended",
    `-c${String(CLIENTS)}`,
    `-T${String(seconds)}`,
    "-f",
    script,
    url,
  ]);
  return {
    perSecond: Number(/tps = ([\d.]+)/.exec(stdout)?.[1]),
    errors: Number(/failed transactions: (\d+)/.exec(stdout)?.[1]),
  };
}
