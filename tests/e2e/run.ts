// Runs the test files in the named folders, or in all of them, two at a time.
// `node --test` would sort them by name, and so start a slow file when little else is left.
import fs from "node:fs";
import path from "node:path";
import { run } from "node:test";
import { spec } from "node:test/reporters";
import { fileURLToPath } from "node:url";

const HERE = fileURLToPath(new URL(".", import.meta.url));
const SLOWEST = [
  "mcp/every-tool.test.ts",
  "policy/marked-values.test.ts",
  "marketing/measurement.test.ts",
  "sql_tools/stored-rows.test.ts",
  "sql_tools/using-again.test.ts",
  "apps/apps.test.ts",
  "evm/scan-recovery.test.ts",
];

const testsIn = (folder: string) =>
  fs
    .readdirSync(path.join(HERE, folder))
    .filter((name) => name.endsWith(".test.ts"))
    .map((name) => path.join(folder, name));

const named = process.argv.slice(2);
const folders = fs.readdirSync(HERE, { withFileTypes: true }).filter((each) => each.isDirectory());
const files = (named.length > 0 ? named : folders.map((each) => each.name)).flatMap(testsIn);
if (files.length === 0) throw new Error(`There are no tests in ${named.join(", ")}.`);
const ordered = new Set([...SLOWEST.filter((file) => files.includes(file)), ...files]);

run({ files: [...ordered].map((file) => path.join(HERE, file)), concurrency: 2 })
  .on("test:fail", () => (process.exitCode = 1))
  .compose(new spec())
  .pipe(process.stdout);
