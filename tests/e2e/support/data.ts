import { createHash } from "node:crypto";
import fs from "node:fs";
import path from "node:path";
import { parquetWriteBuffer } from "hyparquet-writer";

export const SHOP = {
  "orders.csv": "id,item,price\n1,tea,2.5\n2,cake,4\n3,tea,2.5\n",
  "eu/stores.csv": "city\nGent\nLyon\n",
};

export const RESULT_ID = /^r_[0-9a-f]{16}$/;
export const INSTANT = /^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?Z$/;

export function range(count: number) {
  return [...Array(count).keys()];
}

export function sha256(content: string | Uint8Array) {
  return createHash("sha256").update(content).digest("hex");
}

export function jsonBytes(value: unknown) {
  return Buffer.byteLength(JSON.stringify(value));
}

export function namesOf(items: { name: string }[]) {
  return items.map((item) => item.name);
}

export function readJsonLines(file: string) {
  return fs
    .readFileSync(file, "utf8")
    .split("\n")
    .filter(Boolean)
    .map((line) => JSON.parse(line));
}

/** The hash of every file under a folder, by its path there. */
export function fingerprint(folder: string) {
  const names = fs.readdirSync(folder, { recursive: true }) as string[];
  return Object.fromEntries(
    names
      .filter((name) => fs.statSync(path.join(folder, name)).isFile())
      .map((name) => [name, sha256(fs.readFileSync(path.join(folder, name)))]),
  );
}

/** A Parquet file whose columns hold strings or 32-bit integers. */
export function parquet(columns: Record<string, unknown[]>) {
  const columnData = Object.entries(columns).map(([name, data]) => ({
    name,
    data,
    type: typeof data[0] === "string" ? ("STRING" as const) : ("INT32" as const),
  }));
  return new Uint8Array(parquetWriteBuffer({ columnData }));
}

/** The least that brings the tools of docs, lessons and query rules. */
export const REFERENCE_FILES = {
  "docs/a.md": "# A",
  "lessons.json": "{}",
  "rules/bundle_manifest.json": '{"compiled_rules_path": "a.md", "required_files": ["a.md"]}',
  "rules/a.md": "A",
};
