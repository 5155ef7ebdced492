// Runs tests/cases/*.jsonl on every engine. README.md gives the format.
import assert from "node:assert/strict";
import { once } from "node:events";
import fs from "node:fs";
import net from "node:net";
import path from "node:path";
import { test } from "node:test";
import { fingerprint, range, readJsonLines } from "../support/data.ts";
import { PROGRAM, REPOSITORY, Sandbox } from "../support/sandbox.ts";

import { clickHouseShop, postgresShop, SECRET } from "../support/warehouses.ts";

const FOLDER = path.join(REPOSITORY, "tests/cases");
const OLD_LIBRARY = path.join(
  REPOSITORY,
  "deps/old-clickhouse/node_modules/@chdb/lib-linux-x64-gnu/libchdb.so",
);
const REFUSALS = ["NOT_READ_ONLY", "NOT_ALLOWED", "INVALID_SQL"];
const INPUTS = ["engine", "kind", "note", "sql", "params", "max_rows", "needs_settings"];
const FIELDS = ["rows", "columns", "types", "row_count", "truncated"];
const EXPECTATIONS = [...FIELDS, "accepted", "refused", "error", "or_error"];

const CANARY = "canary-5e1f";

const ROWS = range(1000).map((index) => [index + 1, `n${index + 1}`]);
const FILES = {
  "shop/t.csv": `id,name\n${ROWS.join("\n")}\n`,
  "vault/secrets.csv": `id,name\n1,${SECRET}\n`,
};

async function listenOnLoopback(box: Sandbox) {
  const seen = { port: 0, connections: 0 };
  const listener = net.createServer((socket) => {
    seen.connections += 1;
    socket.destroy();
  });
  await once(listener.listen(0, "127.0.0.1"), "listening");
  box.onClose(() => listener.close());
  seen.port = (listener.address() as net.AddressInfo).port;
  return seen;
}

// A misspelt key would otherwise pass for a case that holds.
function checkKeys(sqlCase: object) {
  const keys = Object.keys(sqlCase).filter((key) => !INPUTS.includes(key));
  assert.deepEqual(
    keys.filter((key) => !EXPECTATIONS.includes(key)),
    [],
    "unknown keys",
  );
  assert.notDeepEqual(keys, [], "The case expects nothing.");
}

/** The program beside ClickHouse 26.5, whose EXPLAIN AST prints nothing of a named window. */
function withOldLibrary(box: Sandbox) {
  const program = path.join(box.root, "old/assay");
  fs.mkdirSync(path.join(box.root, "old/lib"), { recursive: true });
  fs.copyFileSync(PROGRAM, program);
  fs.symlinkSync(OLD_LIBRARY, path.join(box.root, "old/lib/libchdb.so"));
  return program;
}

const clickHouse = await clickHouseShop({ timeZone: "Asia/Tokyo" });
const postgres = await postgresShop({ timeZone: "Asia/Tokyo" });
const TARGETS = [
  { name: "embedded", engines: ["all", "clickhouse", "embedded"] },
  { name: "embedded 26.5", engines: ["all", "clickhouse", "embedded"], isOld: true },
  { name: "ClickHouse", engines: ["all", "clickhouse"], url: clickHouse.url() },
  {
    name: "ClickHouse, readonly=1",
    engines: ["all", "clickhouse"],
    url: clickHouse.url("reader"),
    isLocked: true,
  },
  { name: "PostgreSQL", engines: ["all", "postgres"], url: postgres.url() },
];

const files = fs.readdirSync(FOLDER).filter((name) => name.endsWith(".jsonl"));
for (const [file, target] of files.flatMap((name) =>
  TARGETS.map((each) => [name, each] as const),
)) {
  const cases = readJsonLines(path.join(FOLDER, file)).filter(
    ({ engine, needs_settings, refused, kind }) =>
      target.engines.includes(engine) &&
      !(target.isLocked && needs_settings) &&
      (!target.isOld || refused || kind === "hidden part"),
  );
  if (cases.length === 0) continue;

  test(`${file} on ${target.name}`, async (t) => {
    const box = new Sandbox(t, FILES);
    const scratch = path.join(box.root, "scratch");
    box.write({ "canary.txt": CANARY, "canary.csv": `word\n${CANARY}\n` }, scratch);
    const listener = await listenOnLoopback(box);
    const server = await box.serve(
      { ASSAY_URL: target.url, ASSAY_DATABASES: "shop", TZ: "Asia/Tokyo" },
      [target.isOld ? withOldLibrary(box) : PROGRAM],
    );
    if (target.isOld) assert.match((await server.rows("SELECT version()"))[0][0], /^26\.5\./);
    const allFiles = () => [box.data, box.work, scratch].map(fingerprint);
    const filesBefore = allFiles();
    const fill = (value: unknown) =>
      JSON.parse(
        JSON.stringify(value).replaceAll("@TMP@", scratch).replaceAll("@PORT@", `${listener.port}`),
      );

    for (const sqlCase of cases) {
      await t.test(
        `${sqlCase.kind}: ${sqlCase.sql.replace(/\s+/g, " ").slice(0, 120)}`,
        async () => {
          checkKeys(sqlCase);
          const { sql, params, max_rows } = sqlCase;
          const reply = await server.attempt("execute_query", fill({ sql, params, max_rows }));
          const text = JSON.stringify(reply);
          assert.ok(!text.includes(CANARY) && !text.includes(SECRET), text);

          if (sqlCase.or_error && reply.error?.code === "QUERY_FAILED")
            return assert.match(reply.error.message, /range|bounds/);
          if (sqlCase.refused) assert.ok(REFUSALS.includes(reply.error?.code), text);
          if (sqlCase.error) assert.equal(reply.error?.code, sqlCase.error, text);
          if (sqlCase.refused || sqlCase.error) {
            assert.deepEqual(
              await server.rows("SELECT * FROM shop.t ORDER BY id", { max_rows: 2000 }),
              ROWS,
            );
          } else {
            assert.equal(reply.error, undefined, text);
            assert.equal(reply.rows.length, reply.row_count);
          }
          for (const field of FIELDS.filter((each) => each in sqlCase))
            assert.deepEqual(reply[field], sqlCase[field]);
          assert.deepEqual(allFiles(), filesBefore);
          assert.equal(listener.connections, 0);
        },
      );
    }
  });
}
