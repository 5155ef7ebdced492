import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { chownSync, mkdtempSync, rmSync } from "node:fs";
import { type AddressInfo, createServer } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";

const PROGRAMS = "/usr/lib/postgresql/15/bin";

export interface Postgres {
  port: number;
  stop(): void;
}

async function freePort(): Promise<number> {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address() as AddressInfo;
  await once(server.close(), "close");
  return port;
}

// PostgreSQL refuses to run as root.
function owner(): { uid: number; gid: number } | undefined {
  if (process.getuid?.() !== 0) return undefined;
  const id = (flag: string): number => Number(execFileSync("id", [flag, "postgres"]).toString());
  return { uid: id("-u"), gid: id("-g") };
}

/** A throwaway server on a loopback port. MCP Toolbox does not start without one. */
export async function startPostgres(): Promise<Postgres> {
  const folder = mkdtempSync(join(tmpdir(), "assay-bench-postgres-"));
  const user = owner();
  if (user) chownSync(folder, user.uid, user.gid);
  const run = (program: string, ...args: string[]): void => {
    execFileSync(join(PROGRAMS, program), ["-D", folder, ...args], { ...user, cwd: folder, stdio: "ignore" });
  };
  const port = await freePort();
  run("initdb", "--auth=trust", "--username=bench", "--no-sync");
  run("pg_ctl", "-o", `-h 127.0.0.1 -p ${String(port)} -k ${folder}`, "-w", "start");
  return {
    port,
    stop() {
      run("pg_ctl", "-m", "immediate", "stop");
      rmSync(folder, { recursive: true });
    },
  };
}
