import assert from "node:assert/strict";
import fs from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { PATIENCE } from "./server.ts";

/** Computes for hours. */
export const ENDLESS = "SELECT sum(sipHash64(number)) AS endless FROM numbers(10000000000000)";
/** Long enough for progress to be reported twice. Gives [[0]]. */
export const SLOW = "SELECT sleep(1.5)";
/** Counts the ENDLESS queries that the engine runs, and not itself. */
export const COUNT_ENDLESS =
  "SELECT count() FROM system.processes WHERE query LIKE '%AS endless%' AND query NOT LIKE '%processes%' AND query NOT LIKE 'EXPLAIN%'";

/** Fails unless the condition is seen to hold, at a look that began within the time. */
export async function until(what: string, holds: () => unknown, milliseconds = PATIENCE) {
  const deadline = performance.now() + milliseconds;
  while (performance.now() <= deadline) {
    if (await holds()) return;
    await sleep(20);
  }
  assert.fail(`Not within ${milliseconds} ms: ${what}.`);
}

interface Queryable {
  rows(sql: string): Promise<any[][]>;
}

export function untilEndless(server: Queryable, count: number, milliseconds?: number) {
  return until(
    `the engine runs ${count} endless queries`,
    async () => (await server.rows(COUNT_ENDLESS))[0][0] === count,
    milliseconds,
  );
}

/** An orphan stays a zombie where nothing reaps it, as in many containers. */
export function peakMebibytes(pid?: number) {
  return Number(/VmHWM:\s*(\d+)/.exec(fs.readFileSync(`/proc/${pid}/status`, "utf8"))?.[1]) / 1024;
}

export function isRunning(pid: number) {
  try {
    return !/^State:\s+[ZX]/m.test(fs.readFileSync(`/proc/${pid}/status`, "utf8"));
  } catch {
    return false;
  }
}

export function childrenOf(pid: number) {
  const isChild = (name: string) => {
    try {
      return fs.readFileSync(`/proc/${name}/status`, "utf8").includes(`\nPPid:\t${pid}\n`);
    } catch {
      return false;
    }
  };
  return fs
    .readdirSync("/proc")
    .filter((name) => /^\d+$/.test(name) && isChild(name))
    .map(Number);
}

/** Starts the engine if need be. The id is checked to be the server's child, so it is safe to signal. */
export async function engineOf(server: any): Promise<number> {
  assert.deepEqual(await server.rows("SELECT 1"), [[1]]);
  const pid = (await server.call("system_status")).sources[0].process_id;
  assert.ok(childrenOf(server.process.pid).includes(pid), `${pid} is not the server's child`);
  return pid;
}
