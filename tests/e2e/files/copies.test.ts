// The typed copies of text files: the engine reads them rightly, and they are kept and never stale.
import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { test } from "node:test";
import { gzipSync } from "node:zlib";
import { until } from "../support/engine.ts";
import { SCALED_TIMEOUT } from "../support/program.ts";
import { Sandbox, serve } from "../support/sandbox.ts";

const ROWS = 3000;
const rows = (count: number) => `1,2,${"x".repeat(100)}\n`.repeat(count);
/** Large enough for its copy to be kept. */
const ORDERS = `id,amount,note\n${rows(ROWS)}`;
const totalsOf = (table: string) => `SELECT count(), sum(amount) FROM ${table}`;

function call(box: Sandbox, sql: string, env = {}) {
  const { stdout } = box.run(["call", "execute_query", JSON.stringify({ sql })], { env });
  return JSON.parse(stdout).rows ?? stdout;
}

function keptFiles(box: Sandbox) {
  const folder = path.join(box.home, "file-cache");
  const inside = (parent: string) => fs.readdirSync(parent).map((name) => path.join(parent, name));
  return fs.existsSync(folder) ? inside(folder).flatMap(inside) : [];
}

/** Differs whenever a kept file is written again. */
const keptState = (box: Sandbox) =>
  keptFiles(box).map((file) => `${file} ${fs.statSync(file).mtimeMs}`);

test("the engine reads every type and name back from a copy", async (t) => {
  const names = ["a.b", "A", "a", "x y", "`", "_path", "a.null"];
  const server = await serve(t, {
    "types.csv":
      "flag,wide,wider,exact,day,far,at,milli,nano\n" +
      `true,-${"9".repeat(20)},${"9".repeat(50)},-0.${"3".repeat(40)},1960-02-29,9999-12-31,1969-12-31 23:59:59,9999-12-31T10:00:00.5Z,2024-01-31 10:00:00.123456789\n` +
      "false,,,,,0001-01-01,,,\n",
    "names.csv": `${names.join()}\n1,2,3,4,5,6,7\n`,
    "nested.jsonl":
      '{"t":{"x":1,"y.z":[[1,null],[],[2]]},"t.x":5,"l":[{"k":"a","m":["p"]},{"m":[]},null]}\n{"l":[]}\n{"t":{"x":null}}\n',
    "empty.csv": "a,b\n",
  });
  assert.deepEqual(await server.rows("SELECT * FROM types"), [
    [
      true,
      `-${"9".repeat(20)}`,
      "9".repeat(50),
      `-0.${"3".repeat(40)}`,
      "1960-02-29",
      "9999-12-31",
      "1969-12-31T23:59:59",
      "9999-12-31T10:00:00.5Z",
      "2024-01-31T10:00:00.123456789",
    ],
    [false, null, null, null, null, "0001-01-01", null, null, null],
  ]);
  const named = await server.query("SELECT * FROM names");
  assert.deepEqual([named.columns, named.rows], [names, [[1, 2, 3, 4, 5, 6, 7]]]);
  const blank = { x: null, "y.z": [] };
  assert.deepEqual(await server.rows("SELECT * FROM nested"), [
    [
      { x: 1, "y.z": [[1, null], [], [2]] },
      5,
      [
        { k: "a", m: ["p"] },
        { k: null, m: [] },
        { k: null, m: [] },
      ],
    ],
    [blank, null, []],
    [blank, null, []],
  ]);
  for (const [sql, expected] of [
    [
      "SELECT length(l), l.k, t.`y.z`, t_x FROM nested WHERE notEmpty(l)",
      [3, ["a", null, null], [[1, null], [], [2]], 5],
    ],
    ["SELECT sum(tupleElement(t, 'x')), countIf(isNull(t_x)) FROM nested", [1, 2]],
    [
      "SELECT count(wide), countIf(day IS NULL) FROM types WHERE far > '2300-01-01' OR NOT flag",
      [1, 1],
    ],
    ["SELECT count(), max(a) FROM empty", [0, null]],
  ] as const)
    assert.deepEqual(await server.rows(sql), [expected], sql);
});

test("a copy serves the next process, until its file changes in any way", (t) => {
  const box = new Sandbox(t, { "orders.csv": ORDERS });
  const file = path.join(box.data, "orders.csv");
  assert.deepEqual(call(box, totalsOf("orders")), [[ROWS, 2 * ROWS]]);
  const kept = keptState(box);
  assert.notDeepEqual(kept, []);
  assert.deepEqual(call(box, totalsOf("orders")), [[ROWS, 2 * ROWS]]);
  assert.deepEqual(keptState(box), kept);

  const middle = ORDERS.indexOf("1,2,", ORDERS.length / 2);
  const edited = (amount: number) =>
    `${ORDERS.slice(0, middle)}1,${amount}${ORDERS.slice(middle + 3)}`;
  const { atime, mtime } = fs.statSync(file);
  fs.writeFileSync(file, edited(3));
  fs.utimesSync(file, atime, mtime);
  assert.deepEqual(call(box, totalsOf("orders")), [[ROWS, 2 * ROWS + 1]]);
  fs.writeFileSync(file, edited(4) + rows(1));
  assert.deepEqual(call(box, totalsOf("orders")), [[ROWS + 1, 2 * ROWS + 4]]);
});

test("appended text may end a value, follow a footer and change a type", async (t) => {
  const box = new Sandbox(t, { "orders.csv": `${ORDERS}1,1` });
  const server = await box.serve(SCALED_TIMEOUT);
  for (const [text, count, sum, type] of [
    ["", 1, 1, "Int64"],
    ["0,x\n", 1, 10, "Int64"],
    ["Exported by the shop\n", 1, 10, "Int64"],
    ["1,0.5,x\n".repeat(20), 21, 20, "Float64"],
  ] as const) {
    fs.appendFileSync(path.join(box.data, "orders.csv"), text);
    const sql = "SELECT count(amount), sum(amount), any(toTypeName(amount)) FROM orders";
    assert.deepEqual(await server.rows(sql), [[ROWS + count, 2 * ROWS + sum, `Nullable(${type})`]]);
  }
});

test("a large copy stays as it is, and gets a tail", async (t) => {
  const count = 18_000;
  const row = (id: number) => `{"id":${id},"note":"${"x".repeat(1000)}"}\n`;
  const box = new Sandbox(t, {
    "log.jsonl": Array.from({ length: count }, (_, id) => row(id)).join(""),
  });
  const server = await box.serve(SCALED_TIMEOUT);
  const first = async () => (await server.rows("SELECT id FROM log", { max_rows: 2 })).flat();
  assert.deepEqual(await first(), [0, 1]);
  const [head] = keptState(box);
  for (const id of [count, count + 1]) {
    fs.appendFileSync(path.join(box.data, "log.jsonl"), row(id));
    assert.deepEqual(await server.rows("SELECT count(), uniqExact(id), max(id) FROM log"), [
      [id + 1, id + 1, id],
    ]);
    assert.equal(keptState(box)[0], head);
  }
  assert.deepEqual(await server.rows("SELECT id FROM log LIMIT 2"), [[0], [1]]);
});

test("a query that waits for a conversion reports its progress", async (t) => {
  // Gzip files may be joined. These unpack to 2 GB, of which only the start is ever read.
  const block = gzipSync(rows(100_000));
  const endless = Buffer.concat([gzipSync(ORDERS), ...Array<Buffer>(200).fill(block)]);
  const server = await serve(t, { "orders.csv.gz": endless });
  server.startQuery(totalsOf("orders"), { progressToken: "p" });
  await server.message(({ params }) => /^Converting orders.* read/.test(params?.message ?? ""));
  await server.kill("SIGKILL");
});

test("a damaged copy is made again", (t) => {
  const box = new Sandbox(t, { "orders.csv": ORDERS });
  call(box, totalsOf("orders"));
  for (const file of keptFiles(box)) {
    const bytes = fs.readFileSync(file);
    fs.writeFileSync(file, bytes.fill(0, 100, Math.min(bytes.length, 40_000)));
    assert.deepEqual(call(box, totalsOf("orders")), [[ROWS, 2 * ROWS]], file);
  }
});

test("copies keep within their limit, and one that goes is still read by its process", async (t) => {
  const box = new Sandbox(t, { "a.csv": ORDERS, "b.csv": ORDERS, "c.csv": ORDERS });
  const limit = 900_000;
  const env = { ASSAY_FILE_CACHE_GB: (limit / 2 ** 30).toFixed(6) };
  const holder = await box.serve(env);
  await holder.rows(totalsOf("b"));
  const ofB = keptFiles(box);
  call(box, totalsOf("a"), env);
  const ofA = keptFiles(box).filter((file) => !ofB.includes(file));
  call(box, totalsOf("b"), env);
  call(box, totalsOf("c"), env);
  assert.deepEqual([ofA.some(fs.existsSync), ofB.every(fs.existsSync)], [false, true]);
  call(box, totalsOf("a"), env);
  assert.ok(!ofB.some(fs.existsSync));
  assert.ok(keptFiles(box).reduce((bytes, file) => bytes + fs.statSync(file).size, 0) <= limit);
  assert.deepEqual(await holder.rows("SELECT sum(id) FROM b"), [[ROWS]]);
});

test("with a limit of 0 nothing is kept", (t) => {
  const box = new Sandbox(t, { "orders.csv": ORDERS });
  assert.deepEqual(call(box, totalsOf("orders"), { ASSAY_FILE_CACHE_GB: "0" }), [[ROWS, 2 * ROWS]]);
  assert.deepEqual(keptFiles(box), []);
});

test("processes share a copy, also when one is killed while it converts", async (t) => {
  const count = 40 * ROWS;
  const box = new Sandbox(t, { "orders.csv": ORDERS + rows(count - ROWS) });
  const [killed, ...others] = await Promise.all([1, 2, 3].map(() => box.serve(SCALED_TIMEOUT)));
  killed.startQuery(totalsOf("orders"));
  const engines = path.join(box.home, "engine");
  const hasBegun = (name: string) => {
    const tables = path.join(engines, name, "tables");
    return fs.existsSync(tables) && fs.readdirSync(tables).length > 0;
  };
  await until(
    "it converts",
    () => fs.existsSync(engines) && fs.readdirSync(engines).some(hasBegun),
  );
  await killed.kill("SIGKILL");
  for (const added of [0, 1]) {
    fs.appendFileSync(path.join(box.data, "orders.csv"), rows(added));
    const totals = [[count + added, 2 * (count + added)]];
    assert.deepEqual(await Promise.all(others.map((server) => server.rows(totalsOf("orders")))), [
      totals,
      totals,
    ]);
  }
});

test("a kept copy is read only as its table, and is no part of a backup", async (t) => {
  const box = new Sandbox(t, { "orders.csv": ORDERS.replaceAll("xxxx", "mine") });
  call(box, totalsOf("orders"));
  const server = await box.serve({ ASSAY_DATA: box.work });
  assert.equal(
    (await server.failure("execute_query", { sql: totalsOf("orders") })).code,
    "NOT_FOUND",
  );
  const sql = `SELECT * FROM file('${keptFiles(box)[0]}', Parquet)`;
  assert.equal((await server.failure("execute_query", { sql })).code, "NOT_ALLOWED");
  const backup = path.join(box.work, "backup");
  assert.equal(box.run(["backup", backup]).status, 0);
  assert.ok(!fs.readFileSync(backup).includes("minemine"));
});
