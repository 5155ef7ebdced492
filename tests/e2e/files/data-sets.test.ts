// Hive, Spark, Delta and Iceberg folders. tests/cases/data-sets has the programs that wrote them.
import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { test, type TestContext } from "node:test";
import { fingerprint, namesOf, parquet } from "../support/data.ts";
import { REPOSITORY, Sandbox, serve } from "../support/sandbox.ts";

function copyOf(t: TestContext, kind: string) {
  const box = new Sandbox(t);
  fs.cpSync(path.join(REPOSITORY, "tests/cases/data-sets", kind), box.data, { recursive: true });
  return box;
}

async function refusal(server: any, sql: string) {
  return (await server.failure("execute_query", { sql })).message;
}

const SALES = "SELECT region, day, price, at, n FROM";
const SALES_ROWS = [
  ["North/East 5%", "2025-01-31", "1.1", "2025-01-31T22:30:00Z", 1],
  ["Süd", "2025-02-01", "1.1", "2025-01-31T22:30:00Z", 2],
  [null, null, "1.1", "2025-01-31T22:30:00Z", 4],
];

test("Hive partitions are typed, decoded and nullable columns", async (t) => {
  const server = await copyOf(t, "hive").serve();
  const { rows, types, warnings } = await server.query(`${SALES} sales ORDER BY n`);
  assert.deepEqual(
    [rows, types.slice(0, 2), warnings],
    [SALES_ROWS, ["Nullable(String)", "Nullable(Date32)"], []],
  );
  assert.deepEqual(await server.rows("SELECT _file FROM sales WHERE n = 2"), [
    ["region=S%C3%BCd/day=2025-02-01/part-0.parquet"],
  ]);
  assert.deepEqual(namesOf((await server.call("list_databases")).databases), ["default", "drift"]);
});

test("Parquet files whose types drift are one table", async (t) => {
  const server = await copyOf(t, "hive").serve();
  assert.deepEqual(await server.rows("SELECT qty, note, tags FROM drift ORDER BY qty"), [
    [0.5, "a", ["x"]],
    [1, null, null],
    [2, null, null],
    [null, "b", null],
  ]);
});

test("a filter on a partition reads no other, and a new partition is seen", async (t) => {
  const box = new Sandbox(t, {
    "sales/year=2023/month=12/part-0.parquet": "damaged",
    "sales/year=2024/month=01/part-0.parquet": parquet({ n: [1, 2] }),
    "sales/year=2024/month=02/part-0.parquet": parquet({ n: [4], note: ["x"] }),
  });
  const server = await box.serve();
  const sql = "SELECT month, sum(n) FROM sales WHERE year >= 2024 GROUP BY month ORDER BY month";
  assert.deepEqual(await server.rows(sql), [
    [1, 3],
    [2, 4],
  ]);
  for (const all of ["sum(n)", "count()"])
    assert.match(await refusal(server, `SELECT ${all} FROM sales`), /sales\/year=2023\/month=12/);

  box.write({
    "sales/year=2023/month=12/part-0.parquet": parquet({ n: [8] }),
    "sales/year=2025/month=01/part-0.parquet": parquet({ n: [16] }),
  });
  assert.deepEqual(await server.rows("SELECT sum(n) FROM sales"), [[31]]);
  const part = await server.query("SELECT n FROM `sales_year=2025_month=01`.`part-0`");
  assert.deepEqual(part.rows, [[16]]);
  assert.match(part.warnings.join(), /one part.*default\.sales/);
});

test("Spark's folders are tables, without its markers and unfinished files", async (t) => {
  const server = await serve(t, {
    "done/part-00000-1f-c000.snappy.parquet": parquet({ n: [1] }),
    "done/part-00001-1f-c000.snappy.parquet": parquet({ n: [2] }),
    "done/.part-00000-1f-c000.snappy.parquet.crc": "crc",
    "done/_SUCCESS": "",
    "done/_temporary/0/part-00002-1f-c000.snappy.parquet": parquet({ n: [100] }),
    "text/zip=00501/part-00000-1f-c000.csv": "n\n1\n",
    "text/zip=10115/part-00000-1f-c000.csv": "n\n2\n",
    "text/zip=10115/part-00001-1f-c000.csv": "",
    "running/part-00000-1f-c000.snappy.parquet": parquet({ n: [1] }),
    "running/_temporary/0/part-00001-1f-c000.snappy.parquet": parquet({ n: [2] }),
    "mixed/a=1/x.csv": "n\n1\n",
    "mixed/b=1/x.csv": "n\n1\n",
  });
  assert.deepEqual(await server.rows("SELECT sum(n) FROM done"), [[3]]);
  assert.deepEqual(await server.rows("SELECT zip, n FROM text ORDER BY n"), [
    ["00501", 1],
    ["10115", 2],
  ]);
  assert.match(await refusal(server, "SELECT * FROM running"), /has not finished/);
  assert.match(await refusal(server, "SELECT * FROM mixed"), /not partitioned by the same/);
});

test("a Delta table is its latest version", async (t) => {
  const box = copyOf(t, "delta");
  const before = fingerprint(box.data);
  const server = await box.serve();
  assert.deepEqual(await server.rows("SELECT * FROM changed ORDER BY id"), [
    [1, 10, null],
    [3, 31, null],
    [4, 40, "new"],
  ]);
  assert.deepEqual(await server.rows(`${SALES} partitioned ORDER BY n`), SALES_ROWS);
  const { columns, rows } = await server.query("SELECT * FROM emptied");
  assert.deepEqual([columns, rows], [["id"], []]);
  const { tables } = await server.call("list_tables");
  assert.deepEqual(
    tables.map((table) => [table.name, table.engine, table.total_rows]),
    [
      ["changed", "Delta", 3],
      ["emptied", "Delta", 0],
      ["partitioned", "Delta", 3],
    ],
  );
  assert.deepEqual(fingerprint(box.data), before);
});

// deltalake writes no deletion vectors, so these commits are made as Delta's PROTOCOL.md has them.
test("a Delta table follows its log, and is refused where that cannot be followed", async (t) => {
  const box = copyOf(t, "delta");
  const server = await box.serve();
  const log = (version: number) => `changed/_delta_log/${String(version).padStart(20, "0")}.json`;
  const commit = (version: number, ...actions: object[]) => {
    box.write({ [log(version)]: actions.map((action) => JSON.stringify(action)).join("\n") });
  };
  const sum = "SELECT sum(amount) FROM changed";
  const last = fs.readFileSync(path.join(box.data, log(4)), "utf8").split("\n");
  const { add } = JSON.parse(last.find((line) => line.startsWith('{"add"')) ?? "");

  fs.rmSync(path.join(box.data, log(0)));
  assert.deepEqual(await server.rows(sum), [[81]]);
  commit(5, { remove: { path: add.path } });
  assert.deepEqual(await server.rows(sum), [[41]]);

  const deletionVector = { storageType: "u", pathOrInlineDv: "x", sizeInBytes: 34, cardinality: 1 };
  commit(5, { add: { ...add, deletionVector } }, { remove: { path: add.path } });
  assert.match(await refusal(server, sum), /deletion vector/);
  commit(5, { protocol: { minReaderVersion: 3, readerFeatures: ["catalogManaged"] } });
  assert.match(await refusal(server, sum), /feature catalogManaged/);
  commit(5, { add: { path: "../emptied/x.parquet", partitionValues: {} } });
  assert.match(await refusal(server, sum), /no Parquet file in its folder/);
  box.write({ [log(5)]: '{"remove": {"pa' });
  assert.match(await refusal(server, sum), /05\.json is damaged/);
  fs.rmSync(path.join(box.data, log(3)));
  assert.match(await refusal(server, sum), /lacks version 3/);
  fs.symlinkSync("nowhere", path.join(box.data, log(6)));
  assert.match(await refusal(server, sum), /06\.json is not served/);
});

test("an Iceberg table is its current snapshot, wherever it was written", async (t) => {
  const box = copyOf(t, "iceberg");
  const server = await box.serve();
  assert.deepEqual(await server.rows("SELECT count(), sum(amount) FROM changed"), [[3, 80]]);
  assert.deepEqual(await server.rows("SELECT n FROM rolled_back"), [[1]]);
  assert.deepEqual(await server.rows("SELECT count(n) FROM `empty`"), [[0]]);
  assert.deepEqual(await server.rows("SELECT id, net, amount, region FROM renamed ORDER BY id"), [
    [1, 10, null, null],
    [2, 20, 200, "a/b"],
    [3, 30, 300, null],
  ]);
  assert.deepEqual(await server.rows("SELECT id FROM renamed WHERE amount IS NULL"), [[1]]);
  // The files of old snapshots must not make a table either.
  assert.match(await refusal(server, "SELECT * FROM changed.data"), /no table/);
  // The engine's own DELETE wrote this table's file of deleted rows.
  assert.match(await refusal(server, "SELECT count() FROM marked"), /marks rows as deleted/);

  fs.rmSync(path.join(box.data, "changed/data"), { recursive: true });
  assert.match(await refusal(server, "SELECT count() FROM changed"), /its log names data\//);
  const states = path.join(box.data, "renamed/metadata");
  const newest = fs.readdirSync(states).find((name) => name.startsWith("00005-")) ?? "";
  fs.copyFileSync(path.join(states, newest), path.join(states, "00005-failed.metadata.json"));
  assert.match(await refusal(server, "SELECT count() FROM renamed"), /only its catalog knows/);
});
