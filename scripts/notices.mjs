// usage: node scripts/notices.mjs FILE PROGRAM
//
// Writes the licences of others' work that is inside the package, from their own files. Shared
// libraries that the system provides come with theirs.
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { fileURLToPath } from "node:url";

const root = fileURLToPath(new URL("..", import.meta.url));
const read = (...parts) => fs.readFileSync(path.resolve(root, ...parts), "utf8");
const manifestOf = (folder) => JSON.parse(read(folder, "package.json"));

// Linked statically, or with code in their headers.
const DEBIAN = [
  "libboost1.81-dev",
  "libcctz-dev",
  "libcli11-dev",
  "libcmark-gfm-dev",
  "libcrypto++-dev",
  "libeigen3-dev",
  "libgumbo-dev",
  "libcpp-jwt-dev",
  "libfmt-dev",
  "liblz4-dev",
  "libpg-query-dev",
  "libsimdjson-dev",
  "libsnappy-dev",
  "libspdlog-dev",
  "libstemmer-dev",
  "libxxhash-dev",
  "libyaml-cpp-dev",
  "prometheus-cpp-dev",
];

function npmNotice(folder, use) {
  const { name, version, license } = manifestOf(folder);
  const files = fs
    .readdirSync(path.resolve(root, folder))
    .filter((file) => /^(licen[cs]e|notice)/i.test(file));
  const texts = files
    .filter((file) => fs.statSync(path.resolve(root, folder, file)).isFile())
    .map((file) => read(folder, file));
  return [`${name} ${version} (${license}): ${use}`, ...texts].join("\n\n");
}

const pages = Object.entries(JSON.parse(read("web/package-lock.json")).packages)
  .filter(
    ([folder, { dev }]) => folder !== "" && !dev && fs.existsSync(path.join(root, "web", folder)),
  )
  .map(([folder]) => npmNotice(path.join("web", folder), "among what the pages are built from"));

function engineNotices(program) {
  const home = fs.mkdtempSync(path.join(os.tmpdir(), "assay-notices-"));
  try {
    const call = JSON.stringify({
      sql: "SELECT library_name, license_type, license_text FROM system.licenses ORDER BY 1",
      max_rows: 10_000,
    });
    const options = {
      cwd: home,
      env: { ASSAY_HOME: home, ASSAY_MAX_RESPONSE_BYTES: "20000000" },
      maxBuffer: Infinity,
    };
    const { rows, truncated } = JSON.parse(
      execFileSync(program, ["call", "execute_query", call], options),
    );
    if (truncated || rows.length === 0)
      throw new Error("The engine did not list all its licences.");
    return rows.map(([name, type, text]) => `${name} (${type}): listed by libchdb.so\n\n${text}`);
  } finally {
    fs.rmSync(home, { recursive: true });
  }
}

const notices = [
  `assay is under the following licence. It includes the work of others that is listed after it.\n\n${read("LICENSE")}`,
  npmNotice(
    "deps/runtime/node_modules/@chdb/lib-linux-x64-gnu",
    "libchdb.so, unchanged. It holds ClickHouse, which is copyright ClickHouse, Inc. and under Apache-2.0.\n" +
      "Its source, with that of the libraries within it, is at https://github.com/chdb-io/chdb-core.\n" +
      "It is loaded at run time, and another build may be put in its place.",
  ),
  npmNotice(
    "deps/runtime/node_modules/vega-datasets",
    "two data files for the demo, and none of its code. Its flights are from the US Bureau of\nTransportation Statistics, and its airports from the US Federal Aviation Administration.",
  ),
  npmNotice("cube-runtime/node_modules/acorn", "compiled into assay-script-runner"),
  // Its package has no file of its licence.
  npmNotice(
    "cube-runtime/node_modules/minijinja-js",
    `compiled into assay-script-runner\n\n${read("/usr/share/common-licenses/Apache-2.0")}`,
  ),
  ...pages,
  ...DEBIAN.map(
    (name) =>
      `${name}, from Debian: compiled into the program\n\n${read("/usr/share/doc", name, "copyright")}`,
  ),
  ...engineNotices(process.argv[3]),
];
fs.writeFileSync(process.argv[2], notices.join(`\n\n${"=".repeat(80)}\n`));
