// Files become tables, and stay current.
import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { test } from "node:test";
import { gzipSync } from "node:zlib";
import { fingerprint, namesOf, parquet } from "../support/data.ts";
import { SCALED_TIMEOUT } from "../support/program.ts";
import { type Files, PROGRAM, Sandbox, serve } from "../support/sandbox.ts";

type Columns = Record<string, unknown[]>;

const rowsOf = (columns: Columns) =>
  Object.values(columns)[0].map((_, row) => Object.values(columns).map((values) => values[row]));
const recordsOf = (columns: Columns) =>
  rowsOf(columns).map((row) =>
    Object.fromEntries(Object.keys(columns).map((name, index) => [name, row[index]])),
  );
const delimited = (separator: string) => (columns: Columns) =>
  [Object.keys(columns), ...rowsOf(columns)].map((row) => row.join(separator) + "\n").join("");
const jsonLines = (columns: Columns) =>
  recordsOf(columns)
    .map((record) => JSON.stringify(record) + "\n")
    .join("");

const WRITERS = {
  parquet,
  csv: delimited(","),
  tsv: delimited("\t"),
  json: (columns: Columns) => JSON.stringify(recordsOf(columns), null, 2),
  jsonl: jsonLines,
  ndjson: jsonLines,
};
const ENDINGS = Object.keys(WRITERS).flatMap((ending) => [ending, `${ending}.gz`]);

function encode(ending: string, columns: Columns) {
  const content = WRITERS[ending.replace(".gz", "")](columns);
  return ending.endsWith(".gz") ? gzipSync(content) : content;
}

test("each format", async (t) => {
  const box = new Sandbox(t);
  const server = await box.serve();
  // So that every file arrives after the engine was confined.
  await server.query("SELECT 1");

  for (const ending of ENDINGS) {
    await t.test(
      `a .${ending} file is seen when added, changed, replaced and removed`,
      async () => {
        const table = ending.replace(".", "_");
        const name = `${table}.${ending}`;
        const file = path.join(box.data, name);
        const sql = `SELECT * FROM ${table} ORDER BY 1`;
        const assertHolds = async (columns: Columns) => {
          const reply = await server.query(sql);
          assert.deepEqual(
            [reply.columns, reply.rows, reply.warnings],
            [Object.keys(columns), rowsOf(columns), []],
          );
          assert.deepEqual(await server.rows(`SELECT count() FROM ${table}`), [[reply.row_count]]);
        };

        const versions = [
          { id: [1, 2], name: ["Zoë", "売上"] },
          // The same size, at once: a clock that counts seconds would miss it.
          { id: [3, 4], name: ["Zoë", "売上"] },
          { id: [5, 6, 7], name: ["a", "b", "c"] },
        ];
        for (const columns of versions) {
          fs.writeFileSync(file, encode(ending, columns));
          await assertHolds(columns);
        }

        const reshaped = { city: ["Gent"], stores: [4], id: ["one"] };
        box.write({ [name]: encode(ending, reshaped) }, box.work);
        fs.renameSync(path.join(box.work, name), file);
        await assertHolds(reshaped);

        fs.rmSync(file);
        assert.equal((await server.failure("execute_query", { sql })).code, "NOT_FOUND");
        assert.deepEqual((await server.call("list_tables")).tables, []);
      },
    );
  }
});

test("a file named on its own is followed when an editor replaces it", async (t) => {
  const box = new Sandbox(t, {
    "a.parquet": parquet({ n: [1] }),
    "b.csv": "n\n10\n",
    "neighbour.csv": "n\n0\n",
  });
  const [a, b] = ["a.parquet", "b.csv"].map((name) => path.join(box.data, name));
  const server = await box.serve({ ASSAY_DATA: undefined }, [PROGRAM, a, b]);
  const sql = "SELECT a.n + b.n FROM a, b";
  assert.deepEqual(namesOf((await server.call("list_tables")).tables), ["a", "b"]);
  assert.deepEqual(await server.rows(sql), [[11]]);
  box.write({ a: parquet({ n: [2] }), b: "n\n20\n" }, box.work);
  fs.renameSync(path.join(box.work, "a"), a);
  fs.renameSync(path.join(box.work, "b"), b);
  assert.deepEqual(await server.rows(sql), [[22]]);
});

test("a new subfolder is a new database", async (t) => {
  const box = new Sandbox(t, { "t.csv": "n\n1\n" });
  const server = await box.serve();
  assert.deepEqual(await server.rows("SELECT n FROM t"), [[1]]);
  box.write({ "eu/2024/t.parquet": parquet({ n: [2] }) });
  assert.deepEqual(await server.rows("SELECT n FROM eu_2024.t"), [[2]]);
  assert.deepEqual(namesOf((await server.call("list_databases")).databases), [
    "default",
    "eu_2024",
  ]);
});

test("names keep their spaces, accents and punctuation, and the files are only read", async (t) => {
  const names = ["Ventes été 2024", "it's", "v1.2", "a`b", "q{1,2}*", "100%"];
  const files: Files = {};
  for (const [n, name] of names.entries()) {
    files[`text/${name}.csv`] = `Prix unitaire,Größe\n${n},XL\n`;
    files[`Données brutes/${name}.parquet`] = parquet({ "Prix unitaire": [n], Größe: ["XL"] });
  }
  const box = new Sandbox(t, files);
  const before = fingerprint(box.data);
  const server = await box.serve();
  for (const database of ["text", "Données brutes"]) {
    for (const [n, table] of names.entries()) {
      const { columns, rows } = await server.call("get_sample_data", { database, table });
      assert.deepEqual([columns, rows], [["Prix unitaire", "Größe"], [[n, "XL"]]], table);
      assert.deepEqual(await server.rows(`SELECT "Größe" FROM "${database}"."${table}"`), [["XL"]]);
    }
  }
  const uri = `assay://tables/text/${encodeURIComponent(names[0])}`;
  assert.equal(
    JSON.parse((await server.result("resources/read", { uri })).contents[0].text).table,
    names[0],
  );
  assert.deepEqual(fingerprint(box.data), before);
});

const UNREADABLE: [string, string | Uint8Array, RegExp][] = [
  ["quote.csv", 'a,b\n1,"x\n', /quote opened on line 2 is never closed/],
  ["latin.csv", Buffer.from("name\nZo\xeb\n", "latin1"), /UTF-8/],
  ["empty.csv", "", /empty/],
  ["cut.csv.gz", gzipSync("a\n1\n2\n3\n").subarray(0, 16), /gzip|compress/],
  ["broken.json", '[{"a": 1}, {"a": ', /JSON/],
  ["fake.parquet", "This is not Parquet.", /Parquet/],
];

test("an unreadable file is reported by name and cause, and the others still work", async (t) => {
  const box = new Sandbox(t, { "good.csv": "n\n1\n", ...Object.fromEntries(UNREADABLE) });
  const server = await box.serve();
  const { healthy, problems } = await server.call("system_status");
  const { warnings } = await server.call("list_tables");
  assert.deepEqual(
    [healthy, problems.length, warnings.length],
    [false, UNREADABLE.length, UNREADABLE.length],
  );

  for (const [name, , cause] of UNREADABLE) {
    const { code, message } = await server.failure("execute_query", {
      sql: `SELECT * FROM ${name.split(".")[0]}`,
    });
    assert.equal(code, "QUERY_FAILED");
    assert.ok(message.startsWith(`${name} cannot be read: `), message);
    assert.match(message.slice(name.length), cause);
    assert.ok(problems.includes(message) && warnings.includes(message), message);
    assert.deepEqual(await server.rows("SELECT n FROM good"), [[1]]);
  }

  box.write({ "quote.csv": 'a,b\n1,"x"\n', "fake.parquet": parquet({ n: [2] }) });
  assert.deepEqual(await server.rows("SELECT * FROM quote, fake"), [[1, "x", 2]]);
});

test("with no files, SQL still runs and discovery says why it is empty", async (t) => {
  const server = await serve(t, {}, { ASSAY_DATA: undefined });
  assert.deepEqual(await server.rows("SELECT 1"), [[1]]);
  const { tables, warnings } = await server.call("list_tables");
  assert.deepEqual(tables, []);
  assert.match(warnings.join(), /no tables/);
});

test("a state folder whose name looks like a pattern does not empty the tables", async (t) => {
  const box = new Sandbox(t, { "a.csv": "n\n1\n", "b.parquet": parquet({ n: [2] }) });
  const server = await box.serve({ ASSAY_HOME: path.join(box.root, "state {a,b}*?") });
  assert.deepEqual(await server.rows("SELECT * FROM a, b"), [[1, 2]]);
});

test("a growing file's unfinished last line is not read as a row", async (t) => {
  const box = new Sandbox(t, { "log.csv": `n\n${"1234\n".repeat(300_000)}12` });
  const server = await box.serve(SCALED_TIMEOUT);
  const file = path.join(box.data, "log.csv");
  const writer = setInterval(() => {
    fs.appendFileSync(file, "34\n12");
  }, 1);
  try {
    // On a busy machine the writer may stall, and the file then looks finished.
    let result;
    do result = await server.query("SELECT min(n), count() >= 300000 FROM log");
    while (!/growing/.test(result.warnings.join()));
    assert.deepEqual(result.rows, [[1234, 1]]);
  } finally {
    clearInterval(writer);
  }
});

test("a log that never stops growing is read as far as it has come", async (t) => {
  const box = new Sandbox(t, { "log.jsonl": '{"n":1}\n'.repeat(300_000) });
  const server = await box.serve(SCALED_TIMEOUT);
  const writer = setInterval(() => {
    fs.appendFileSync(path.join(box.data, "log.jsonl"), '{"n":1}\n');
  }, 1);
  try {
    const [[count, sum]] = await server.rows("SELECT count(), sum(n) FROM log");
    assert.ok(count >= 300_000);
    assert.equal(sum, count);
  } finally {
    clearInterval(writer);
  }
});
