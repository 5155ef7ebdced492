// Only the rows of a table are counted, whatever stands round and among them.
import assert from "node:assert/strict";
import { test } from "node:test";
import { gzipSync } from "node:zlib";
import { range } from "../support/data.ts";
import { serve } from "../support/sandbox.ts";

const ROWS = 100_000;
const LONG =
  "name,n\n" +
  range(ROWS)
    .map((n) => `customer ${n},2\n`)
    .join("");
const ENDS = {
  total: `Total revenue,${2 * ROWS}\n`,
  footer: "\nFor your own use, and not advice.\n",
  header: "name,n\n",
  table: "\nday,visits,n\n2025-03-01,5,7\n",
};

/** The arguments of the first set_table_options call that a message names. */
function callIn(message: string) {
  const call = /set_table_options\((\{.*?\}\})\)/.exec(message);
  assert.ok(call, message);
  return JSON.parse(call[1]);
}

test("what follows a long table is none of its rows", async (t) => {
  const server = await serve(t, {
    ...Object.fromEntries(Object.entries(ENDS).map(([name, end]) => [`${name}.csv`, LONG + end])),
    "packed.csv.gz": gzipSync(LONG + ENDS.total),
    "escape.csv": LONG + '"say \\"hi\\", then go",0\n',
  });
  for (const name of [...Object.keys(ENDS), "packed"]) {
    const { rows, warnings } = await server.query(`SELECT count(), sum(n) FROM "${name}"`);
    assert.deepEqual([name, rows, warnings.length], [name, [[ROWS, 2 * ROWS]], 1]);
  }
  assert.deepEqual(await server.rows("SELECT * FROM table_2"), [["2025-03-01", 5, 7]]);
  assert.deepEqual(await server.rows("SELECT name FROM escape WHERE n = 0"), [
    ['say "hi", then go'],
  ]);
});

test("a report with subtotals gives its rows once", async (t) => {
  const report = [
    "Sales by customer,,",
    ",,",
    "Region,Customer,Amount",
    'North,Total Energies,"$1,000.50"',
    "North,Acme,$20.00",
    'North Total,,"$1,020.50"',
    "South,Bolt,$5.00",
    "South Total,,$5.00",
    'Grand Total,,"$1,025.50"',
  ];
  const server = await serve(t, { "sales.csv": report.join("\r\n") });
  const [[count, sum]] = await server.rows("SELECT count(), sum(Amount) FROM sales");
  assert.deepEqual([count, Number(sum)], [3, 1025.5]);
});

test("the call that a message names settles the doubt", async (t) => {
  const server = await serve(t, {
    "doubtful.csv": "k,n\na,1\nb,2\nTotal,9\n",
    "narrow.csv": "made,today\nby,us\nname,town,tier\nann,Oslo,gold\n",
    "lists.csv": "tags\nname;town\nann;Oslo\n",
  });
  for (const [table, rows] of Object.entries({
    doubtful: [
      ["a", 1],
      ["b", 2],
    ],
    narrow: [["ann", "Oslo", "gold"]],
  })) {
    const sql = `SELECT * FROM ${table}`;
    const { message } = await server.failure("execute_query", { sql });
    await server.call("set_table_options", callIn(message));
    assert.deepEqual(await server.rows(sql), rows);
  }
  const { warnings } = await server.query("SELECT * FROM lists");
  await server.call("set_table_options", callIn(warnings[0]));
  assert.deepEqual(await server.rows("SELECT name, town FROM lists"), [["ann", "Oslo"]]);
});

test("a long table is refused for a row that would make its sum wrong", async (t) => {
  const files = {
    "short.csv": LONG + "7\n",
    "quoted.csv": LONG + '"big box,0\npipe 5",0\n',
    "summed.csv": LONG + `Europe,${2 * ROWS}\n`,
    "zipped.csv.gz": gzipSync(LONG + `Europe,${2 * ROWS}\n`),
  };
  const server = await serve(t, files);
  for (const table of Object.keys(files).map((file) => file.split(".")[0])) {
    const sql = `SELECT count(), sum(n) FROM ${table}`;
    const { message } = await server.failure("execute_query", { sql });
    assert.match(message, new RegExp(`line ${ROWS + 2}\\b`));
    await server.call("set_table_options", callIn(message));
    assert.deepEqual(await server.rows(sql), [[ROWS + (table === "quoted" ? 2 : 0), 2 * ROWS]]);
  }
});
