import { execFile, execFileSync } from "node:child_process";
import { chownSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";
import type { Identity } from "./certificates.ts";
import { Daemon, freePort, HOST, PASSWORD, urlOf } from "./daemon.ts";

export { PASSWORD };

const PROGRAMS = process.env.ASSAY_POSTGRES_BIN ?? "/usr/lib/postgresql/15/bin";
export const PSQL = join(PROGRAMS, "psql");

const run = promisify(execFile);

export interface PostgresTls extends Identity {
  /** Refuses connections without TLS. */
  required?: boolean;
  /** Also demands a client certificate that this authority signed. */
  clientAuthority?: string;
}

export interface PostgresOptions {
  /** UTC unless given. */
  timeZone?: string;
  tls?: PostgresTls;
  /** The C library's locales to build for it, such as `en_US`, which it knows as `en_US.UTF-8`. */
  locales?: string[];
  /** More server settings, such as `{ DateStyle: "German" }`. */
  settings?: Record<string, string | number>;
}

export interface Postgres {
  port: number;
  /** As the superuser `admin` in `postgres` unless told otherwise. Give other roles `PASSWORD` too. */
  url(user?: string, database?: string): string;
  /** Runs a script in psql, with the same defaults. Gives a line a row, with tabs between the values. */
  sql(text: string, user?: string, database?: string): Promise<string>;
  /** Ends the sessions and the server, and keeps its data. */
  stop(): Promise<void>;
  /** Stops it if it runs, and starts it with the same port and data. */
  restart(): Promise<void>;
  close(): Promise<void>;
}

// PostgreSQL refuses to run as root.
function serverAccount(): { uid: number; gid: number } | undefined {
  if (process.getuid?.() !== 0) return undefined;
  const id = (flag: string): number => Number(execFileSync("id", [flag, "postgres"]).toString());
  return { uid: id("-u"), gid: id("-g") };
}

/** `sql` comes in by the Unix socket, so that it works whatever the port demands. */
function accessRules(tls?: PostgresTls): string {
  const kind = tls?.required || tls?.clientAuthority ? "hostssl" : "host";
  const certificate = tls?.clientAuthority ? " clientcert=verify-ca" : "";
  return `local all all trust\n${kind} all all ${HOST}/32 scram-sha-256${certificate}\n`;
}

/** A throwaway server on a loopback port. It ends with this process at the latest. */
export async function startPostgres({
  timeZone = "UTC",
  tls,
  locales = [],
  settings,
}: PostgresOptions = {}): Promise<Postgres> {
  const folder = mkdtempSync(join(tmpdir(), "assay-postgres-"));
  const data = join(folder, "data");
  const account = serverAccount();
  for (const name of locales)
    execFileSync("localedef", ["-i", name, "-f", "UTF-8", join(folder, `${name}.UTF-8`)]);
  const LOCPATH = locales.length > 0 ? folder : undefined;
  const asServer = { ...account, cwd: folder, env: { PATH: process.env.PATH, LOCPATH } };
  const handOver = (path: string): string => {
    if (account) chownSync(path, account.uid, account.gid);
    return path;
  };
  const privateFile = (name: string, content: string | Buffer): string => {
    writeFileSync(join(folder, name), content, { mode: 0o600 });
    return handOver(join(folder, name));
  };
  handOver(folder);

  const port = await freePort();
  const allSettings = {
    listen_addresses: HOST,
    port,
    unix_socket_directories: folder,
    hba_file: privateFile("hba.conf", accessRules(tls)),
    fsync: "off",
    timezone: timeZone,
    ...(tls && {
      ssl: "on",
      ssl_cert_file: privateFile("server.crt", readFileSync(tls.certificate)),
      ssl_key_file: privateFile("server.key", readFileSync(tls.key)),
    }),
    ...(tls?.clientAuthority && {
      ssl_ca_file: privateFile("authority.crt", readFileSync(tls.clientAuthority)),
    }),
    ...settings,
  };

  const sql = async (text: string, user = "admin", database = "postgres"): Promise<string> => {
    const env = {
      PGHOST: folder,
      PGPORT: String(port),
      PGUSER: user,
      PGDATABASE: database,
      PGCLIENTENCODING: "UTF8",
    };
    const psql = run(PSQL, ["-XAtq", "--field-separator=\t", "--set=ON_ERROR_STOP=1"], {
      env,
      maxBuffer: Infinity,
    });
    // If psql ends before it has read everything, its status tells why.
    psql.child.stdin?.on("error", () => undefined).end(text);
    return (await psql).stdout;
  };
  const daemon = new Daemon({
    program: "setpriv",
    args: [
      "--pdeathsig=QUIT",
      join(PROGRAMS, "postgres"),
      "-D",
      data,
      ...Object.entries(allSettings).map(([name, value]) => `--${name}=${value}`),
    ],
    options: asServer,
    log: join(folder, "log"),
    probe: () => sql("SELECT 1"),
    stopSignal: "SIGINT",
  });
  const restart = async (): Promise<void> => {
    await daemon.stop();
    await daemon.start();
  };
  const close = async (): Promise<void> => {
    await daemon.stop("SIGQUIT");
    rmSync(folder, { recursive: true, force: true });
  };
  const url = (user = "admin", database = "postgres"): string =>
    urlOf("postgres", user, PASSWORD, port, database);

  try {
    const superuser = [
      "--username=admin",
      `--pwfile=${privateFile("password", PASSWORD)}`,
      "--auth=scram-sha-256",
    ];
    await run(
      join(PROGRAMS, "initdb"),
      ["-D", data, ...superuser, "--locale=C.UTF-8", "--no-sync"],
      asServer,
    );
    await daemon.start();
  } catch (error) {
    await close();
    throw error;
  }
  return { port, url, sql, stop: () => daemon.stop(), restart, close };
}
