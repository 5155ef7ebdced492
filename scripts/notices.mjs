// usage: node scripts/notices.mjs FILE
//
// Writes the licences of others' work that is inside the package, from their own files. Shared
// libraries that the system provides come with theirs.
import fs from "node:fs";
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
  "libcpp-jwt-dev",
  "libfmt-dev",
  "libpg-query-dev",
  "libsimdjson-dev",
  "libspdlog-dev",
  "libyaml-cpp-dev",
  "prometheus-cpp-dev",
];

function npmNotice(folder, use) {
  const { name, version, license } = manifestOf(folder);
  const files = fs.readdirSync(path.resolve(root, folder)).filter((file) => /^(licen[cs]e|notice)/i.test(file));
  const texts = files.filter((file) => fs.statSync(path.resolve(root, folder, file)).isFile()).map((file) => read(folder, file));
  return [`${name} ${version} (${license}): ${use}`, ...texts].join("\n\n");
}

const pages = Object.entries(JSON.parse(read("web/package-lock.json")).packages)
  .filter(([folder, { dev }]) => folder !== "" && !dev && fs.existsSync(path.join(root, "web", folder)))
  .map(([folder]) => npmNotice(path.join("web", folder), "among what report pages are built from"));

const notices = [
  "assay includes the following work of others. The text of Apache-2.0 is in LICENSE, beside this file.",
  npmNotice(
    "deps/runtime/node_modules/@chdb/lib-linux-x64-gnu",
    "libchdb.so, unchanged. It holds ClickHouse, which is copyright ClickHouse, Inc. and under Apache-2.0.\n" +
      "The licences of the libraries within it are in its table system.licenses:\n" +
      `  assay call export_query '{"sql": "SELECT * FROM system.licenses", "source": "local"}'`,
  ),
  npmNotice(
    "deps/runtime/node_modules/vega-datasets",
    "the demo's data. Its flights are from the US Bureau of\nTransportation Statistics, and its airports from the US Federal Aviation Administration.",
  ),
  ...pages,
  ...DEBIAN.map((name) => `${name}, from Debian: compiled into the program\n\n${read("/usr/share/doc", name, "copyright")}`),
];
fs.writeFileSync(process.argv[2], notices.join(`\n\n${"=".repeat(80)}\n`));
