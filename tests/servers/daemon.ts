import { type ChildProcess, spawn, type SpawnOptions } from "node:child_process";
import { randomInt } from "node:crypto";
import { once } from "node:events";
import { closeSync, openSync, readFileSync } from "node:fs";
import { createServer } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";

export const HOST = "127.0.0.1";
/** Of every user that has one. It needs escaping in a URL, and none in an SQL string. */
export const PASSWORD = "p@ss:w/rd?#&=+%41 x";

const START_MILLISECONDS = 60_000;
const handedOut = new Set<number>();

/** Below the ports that Linux gives to outgoing connections, so none takes it during a restart. */
export async function freePort(): Promise<number> {
  for (;;) {
    const port = randomInt(10_000, 32_000);
    if (handedOut.has(port)) continue;
    handedOut.add(port);
    const server = createServer().listen(port, HOST);
    try {
      await once(server, "listening");
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code === "EADDRINUSE") continue;
      throw error;
    }
    await once(server.close(), "close");
    return port;
  }
}

export function urlOf(
  scheme: string,
  user: string,
  password: string,
  port: number,
  database: string,
): string {
  const credentials = [user, password].filter(Boolean).map(encodeURIComponent).join(":");
  return `${scheme}://${credentials}@${HOST}:${port}/${encodeURIComponent(database)}`;
}

interface Launch {
  program: string;
  args: string[];
  options: SpawnOptions;
  /** The file that takes its output. A pipe would fill while a test blocks. */
  log: string;
  /** Rejects until the server answers. */
  probe: () => Promise<unknown>;
  stopSignal: NodeJS.Signals;
}

/** A server process that can be stopped and started again. While it runs, it does not keep Node running. */
export class Daemon {
  private running?: { child: ChildProcess; ended: Promise<unknown> };

  constructor(private readonly launch: Launch) {}

  async start(): Promise<void> {
    const { program, args, options, log } = this.launch;
    const output = openSync(log, "w");
    const child = spawn(program, args, { ...options, stdio: ["ignore", output, output] });
    closeSync(output);
    await once(child, "spawn");
    child.unref();
    this.running = { child, ended: once(child, "exit") };

    const deadline = performance.now() + START_MILLISECONDS;
    while (child.exitCode === null && child.signalCode === null && performance.now() < deadline) {
      if (await this.answers()) return;
      await sleep(20);
    }
    await this.stop("SIGKILL");
    throw new Error(`${program} did not come up:\n${readFileSync(log, "utf8")}`);
  }

  async stop(signal = this.launch.stopSignal): Promise<void> {
    if (!this.running) return;
    this.running.child.ref();
    this.running.child.kill(signal);
    await this.running.ended;
    this.running = undefined;
  }

  private answers(): Promise<boolean> {
    return this.launch.probe().then(
      () => true,
      () => false,
    );
  }
}
