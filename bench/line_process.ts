import { type ChildProcessByStdio, spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import type { Readable, Writable } from "node:stream";

const LINE_END = 10;

/** A process that answers each line with one line. */
export class LineProcess {
  private readonly child: ChildProcessByStdio<Writable, Readable, null>;
  private readonly ended: Promise<unknown>;
  private chunks: Buffer[] = [];
  private waiting?: { resolve: (line: Buffer) => void; reject: (error: Error) => void };

  constructor(program: string, args: string[], env: NodeJS.ProcessEnv, cwd: string) {
    this.child = spawn(program, args, { env, cwd, stdio: ["pipe", "pipe", "ignore"] });
    this.child.stdout.on("data", (chunk: Buffer) => {
      if (!this.waiting) return;
      this.chunks.push(chunk);
      if (chunk.at(-1) === LINE_END) this.waiting.resolve(Buffer.concat(this.chunks.splice(0)));
    });
    this.ended = once(this.child, "exit").then(() =>
      this.waiting?.reject(new Error(`${program} ended`)),
    );
  }

  tell(line: string): void {
    this.child.stdin.write(`${line}\n`);
  }

  ask(line: string): Promise<Buffer> {
    return new Promise((resolve, reject) => {
      this.waiting = { resolve, reject };
      this.tell(line);
    });
  }

  residentMebibytes(): number {
    return this.mebibytes(/VmRSS:\s*(\d+)/);
  }

  peakMebibytes(): number {
    return this.mebibytes(/VmHWM:\s*(\d+)/);
  }

  private mebibytes(field: RegExp): number {
    return (
      Number(field.exec(readFileSync(`/proc/${String(this.child.pid)}/status`, "utf8"))?.[1]) / 1024
    );
  }

  async close(): Promise<void> {
    this.child.kill();
    await this.ended;
  }
}

export function request(method: string, params: object): string {
  return JSON.stringify({ jsonrpc: "2.0", id: 1, method, params });
}

export function resultOf(reply: Buffer): unknown {
  const { result } = JSON.parse(reply.toString()) as { result?: unknown };
  if (result === undefined) throw new Error(`The server answered ${reply.toString()}`);
  return result;
}

export async function initialize(server: LineProcess): Promise<void> {
  const clientInfo = { name: "assay bench", version: "1" };
  resultOf(
    await server.ask(
      request("initialize", { protocolVersion: "2025-06-18", capabilities: {}, clientInfo }),
    ),
  );
  server.tell(JSON.stringify({ jsonrpc: "2.0", method: "notifications/initialized" }));
}
