import { once } from "node:events";
import { existsSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { type IncomingMessage, request } from "node:http";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { text as textOf } from "node:stream/consumers";
import { fileURLToPath } from "node:url";
import { Worker } from "node:worker_threads";
import { functionsXml, passwordOf, serverXml, type User, usersXml } from "./clickhouse_config.ts";
import { Daemon, freePort, HOST, urlOf } from "./daemon.ts";

export { PASSWORD } from "./daemon.ts";

const PROGRAM = fileURLToPath(new URL("../../build/clickhouse_server", import.meta.url));
const LIBRARY = fileURLToPath(new URL("../../build/lib/libchdb.so", import.meta.url));

// The server lives as long as the last statement runs. In `system.processes` it has an empty user.
const SERVE =
  "SYSTEM START LISTEN TCP; SYSTEM START LISTEN HTTP; " +
  "SELECT sleepEachRow(1) FROM system.numbers SETTINGS max_block_size = 1 FORMAT Null";

export interface ClickHouseOptions {
  /** UTC unless given. */
  timeZone?: string;
  /** Beside `default`, `admin`, `reader` and `narrow`. This server has nowhere to put a `CREATE USER`. */
  users?: Record<string, User>;
  /** The grants of each role. */
  roles?: Record<string, string[]>;
  /** Executable functions from a String to a UInt8: a shell command for each name. */
  functions?: Record<string, string>;
  /** Keeps `system.query_log`. Run `SYSTEM FLUSH LOGS` before reading it. */
  queryLog?: boolean;
}

export interface ClickHouse {
  /** HTTP. For HTTPS, which this server lacks, see tls_proxy.ts. */
  port: number;
  tcpPort: number;
  dataFolder: string;
  /** As `admin` in `default` unless told otherwise. */
  url(user?: string, database?: string): string;
  /** Runs one statement, as `default` unless told otherwise, and gives the response's body. */
  sql(text: string, user?: string): Promise<string>;
  /** Kills the server and keeps its data. */
  stop(): Promise<void>;
  /** Stops it if it runs, and starts it with the same ports and data. */
  restart(): Promise<void>;
  close(): Promise<void>;
}

export interface Cluster {
  /** Both know the cluster `pair`. A table has to be created on each: there is no `ON CLUSTER`. */
  shards: [ClickHouse, ClickHouse];
  close(): Promise<void>;
}

async function post(port: number, text: string, user: string): Promise<string> {
  const sent = request({
    host: HOST,
    port,
    method: "POST",
    path: "/?wait_end_of_query=1",
    auth: `${user}:${passwordOf(user)}`,
    agent: false,
  });
  const [response] = (await once(sent.end(text), "response")) as [IncomingMessage];
  const body = await textOf(response);
  if (response.statusCode !== 200) throw new Error(body);
  return body;
}

async function openGate(port: number, serverPort: number): Promise<Worker> {
  const gate = new Worker(new URL("native_gate.js", import.meta.url), {
    workerData: { host: HOST, port, serverPort },
    execArgv: [],
  });
  await once(gate, "message");
  gate.unref();
  return gate;
}

async function startServer(
  options: ClickHouseOptions,
  nativePort: number,
  shardPorts: number[],
): Promise<ClickHouse> {
  if (!existsSync(PROGRAM))
    throw new Error(`${PROGRAM} is missing: run \`ninja -C build clickhouse_server\`.`);
  const folder = mkdtempSync(join(tmpdir(), "assay-clickhouse-"));
  const [usersFile, configFile] = [join(folder, "users.xml"), join(folder, "server.xml")];
  writeFileSync(usersFile, usersXml(options.users, options.roles));
  writeFileSync(join(folder, "functions.xml"), functionsXml(options.functions));
  writeFileSync(configFile, serverXml(usersFile, shardPorts, options.queryLog ?? false));

  const [port, tcpPort] = [await freePort(), await freePort()];
  const sql = (text: string, user = "default"): Promise<string> => post(port, text, user);
  const flags = {
    path: join(folder, "data"),
    "config-file": configFile,
    listen_host: HOST,
    http_port: port,
    tcp_port: nativePort,
    query: SERVE,
  };
  const daemon = new Daemon({
    program: PROGRAM,
    args: [LIBRARY, ...Object.entries(flags).map(([name, value]) => `--${name}=${value}`)],
    options: { cwd: folder, env: { HOME: folder, TZ: options.timeZone ?? "UTC" } },
    log: join(folder, "log"),
    probe: () => sql("SELECT 1"),
    stopSignal: "SIGKILL",
  });

  let gate: Worker | undefined;
  const stop = async (): Promise<void> => {
    await Promise.all([daemon.stop(), gate?.terminate()]);
    gate = undefined;
  };
  const restart = async (): Promise<void> => {
    await stop();
    await daemon.start();
    gate = await openGate(tcpPort, nativePort);
  };
  const close = async (): Promise<void> => {
    await stop();
    rmSync(folder, { recursive: true, force: true });
  };
  const url = (user = "admin", database = "default"): string =>
    urlOf("clickhouse", user, passwordOf(user), port, database);

  try {
    await restart();
  } catch (error) {
    await close();
    throw error;
  }
  return { port, tcpPort, dataFolder: flags.path, url, sql, stop, restart, close };
}

/** A throwaway server on loopback ports. It ends with this process at the latest. */
export async function startClickHouse(options: ClickHouseOptions = {}): Promise<ClickHouse> {
  return startServer(options, await freePort(), []);
}

export async function startCluster(options: ClickHouseOptions = {}): Promise<Cluster> {
  const ports = [await freePort(), await freePort()];
  const first = await startServer(options, ports[0], ports);
  const second = await startServer(options, ports[1], ports).catch(async (error: unknown) => {
    await first.close();
    throw error;
  });
  return {
    shards: [first, second],
    async close() {
      await Promise.all([first.close(), second.close()]);
    },
  };
}
