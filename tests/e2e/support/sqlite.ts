import { execFileSync } from "node:child_process";

const SCRIPT =
  "import sqlite3, sys\nwith sqlite3.connect(sys.argv[1]) as store: print(store.execute(sys.argv[2]).fetchall())";

/** The rows of one statement, as Python prints them. */
export function inSqlite(file: string, sql: string) {
  return execFileSync("python3", ["-c", SCRIPT, file, sql]).toString().trim();
}
