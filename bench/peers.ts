import { existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { LineProcess } from "./line_process.js";

/** On stdio, unless it is given a port. */
export function startToolbox(
  root: string,
  url: string,
  folder: string,
  httpPort?: number,
): LineProcess {
  const { protocol, hostname, port, pathname, username, password } = new URL(url);
  const engine = protocol.slice(0, -1);
  const source = {
    HOST: hostname,
    PORT: port,
    DATABASE: pathname.slice(1),
    USER: username,
    PASSWORD: password,
    PROTOCOL: "http",
  };
  const variables = Object.entries(source).map(
    ([name, value]) => [`${engine.toUpperCase()}_${name}`, decodeURIComponent(value)] as const,
  );
  // The native program itself: its npm launcher would add Node's start-up.
  return new LineProcess(
    join(root, "bench/node_modules/@toolbox-sdk/server-linux-x64/bin/toolbox"),
    [
      "--prebuilt",
      engine,
      httpPort === undefined ? "--stdio" : `--port=${String(httpPort)}`,
      "--disable-version-check",
    ],
    // The first keeps it from probing outside hosts.
    { SNOWFLAKE_DISABLE_PLATFORM_DETECTION: "true", TZ: "UTC", ...Object.fromEntries(variables) },
    folder,
  );
}

/** A Node of at least the `version` that `peer` needs. */
export function nodeFor(peer: string, version: string, root: string): string {
  if (process.versions.node.localeCompare(version, "en", { numeric: true }) >= 0)
    return process.execPath;
  const installed = join(root, "deps/.node/bin/node");
  if (existsSync(installed)) return installed;
  throw new Error(
    `${peer} needs Node ${version} or later. Put one on PATH, or install micromamba and run \`make bench\` again.`,
  );
}

/** Read-only and with a row cap, which is the nearest it comes to assay. */
export function startDbHub(root: string, url: string, folder: string): LineProcess {
  const configuration = join(folder, "dbhub.toml");
  const source = ["[[sources]]", 'id = "bench"', `dsn = ${JSON.stringify(url)}`];
  const tool = [
    "[[tools]]",
    'name = "execute_sql"',
    'source = "bench"',
    "readonly = true",
    "max_rows = 1000",
  ];
  writeFileSync(configuration, [...source, ...tool, ""].join("\n"));
  const program = join(root, "bench/node_modules/@bytebase/dbhub/dist/index.js");
  return new LineProcess(
    nodeFor("DBHub", "22.5", root),
    [program, "--transport=stdio", `--config=${configuration}`],
    { TZ: "UTC" },
    folder,
  );
}
