// Several files make one table, and one file makes several.
import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { test } from "node:test";
import { gzipSync } from "node:zlib";
import { namesOf, parquet } from "../support/data.ts";
import { manifest, model } from "../support/dbt.ts";
import { type Files, PROGRAM, REPOSITORY, Sandbox, serve } from "../support/sandbox.ts";

const BUDGET = fs.readFileSync(path.join(REPOSITORY, "tests/cases/data-sets/budget.xlsx"));
const amounts = (...values: number[]) => `id,amount\n${values.map((n) => `1,${n}\n`).join("")}`;

async function refusal(server: any, table: string) {
  return (await server.failure("execute_query", { sql: `SELECT count() FROM ${table}` })).message;
}

async function listed(server: any, database = "default") {
  return namesOf((await server.call("list_tables", { database })).tables);
}

test("a folder of exports is one table, matched by name, which follows its files", async (t) => {
  const box = new Sandbox(t, {
    "orders/jan.csv": "id,amount\n1,10\n",
    "orders/feb.csv.gz": gzipSync("Amount;id;region\n20,5;2;EU\n"),
    "orders/README.md": "Exports of the shop.",
  });
  const server = await box.serve();
  const { columns, rows } = await server.query("SELECT * FROM orders ORDER BY id");
  assert.deepEqual(columns, ["Amount", "id", "region", "_file"]);
  assert.deepEqual(rows, [
    [10, 1, null, "jan.csv"],
    [20.5, 2, "EU", "feb.csv.gz"],
  ]);
  assert.deepEqual(await listed(server), ["orders"]);
  assert.deepEqual(await listed(server, "orders"), ["feb", "jan"]);
  assert.deepEqual(await server.rows("SELECT amount FROM orders.jan"), [[10]]);

  const sum = "SELECT sum(Amount) FROM orders";
  box.write({ "orders/mar.csv": amounts(100) });
  assert.deepEqual(await server.rows(sum), [[130.5]]);
  box.write({ "orders/mar.csv": amounts(200) });
  assert.deepEqual(await server.rows(sum), [[230.5]]);
  fs.rmSync(path.join(box.data, "orders/jan.csv"));
  assert.deepEqual(await server.rows(sum), [[220.5]]);
});

test("siblings are one table in every format, and files keep their names", async (t) => {
  const server = await serve(t, {
    "orders_2025-01.csv": amounts(1),
    "Orders 2025-02.tsv": "amount\tid\n2\t1\n",
    "events-part1.jsonl": '{"amount": 1}\n',
    "events-part2.json": '[{"amount": 2, "note": "x"}]',
    "a{1,2}*b_Q1_2025.parquet": parquet({ amount: [1] }),
    "a{1,2}*b_Q2_2025.parquet": parquet({ note: ["x"], amount: [2] }),
    "plan_2024.csv": "region,amount\nEU,5\n",
    "plan_2025.xlsx": BUDGET,
    "sales.csv": amounts(7),
    "sales_2023.csv": amounts(1),
    "sales_2024.csv": amounts(2),
  });
  for (const table of ["orders", "Orders", "events"])
    assert.deepEqual(await server.rows(`SELECT sum(amount) FROM ${table}`), [[3]], table);
  assert.deepEqual(await server.rows("SELECT sum(amount) FROM plan"), [[305]]);
  assert.deepEqual(await server.rows("SELECT amount, note, _file FROM `a{1,2}*b` ORDER BY 1"), [
    [1, null, "a{1,2}*b_Q1_2025.parquet"],
    [2, "x", "a{1,2}*b_Q2_2025.parquet"],
  ]);
  assert.deepEqual(await server.rows("SELECT amount FROM `orders_2025-01`"), [[1]]);
  assert.deepEqual(await server.rows("SELECT sum(amount) FROM sales"), [[7]]);
});

test("the served folder itself, and folders of years, are tables too", async (t) => {
  const box = new Sandbox(t, {
    "exports/2024/12.csv": amounts(1),
    "exports/2025/01.csv": amounts(2),
    "exports/2025/12.csv": amounts(4),
  });
  const server = await box.serve({ ASSAY_DATA: undefined }, [PROGRAM, `${box.data}/exports/`]);
  assert.deepEqual(await server.rows("SELECT _file, amount FROM exports ORDER BY 1"), [
    ["2024/12.csv", 1],
    ["2025/01.csv", 2],
    ["2025/12.csv", 4],
  ]);
});

const NOT_ONE_TABLE: [string, Files, RegExp][] = [
  ["shapes", { "a.csv": "id,name\n1,x\n", "b.csv": amounts(1) }, /different columns.*name.*amount/],
  ["kinds", { "a.csv": amounts(1), "b.parquet": parquet({ id: [1] }) }, /different kinds/],
  [
    "types",
    { "a.parquet": parquet({ id: [1] }), "b.parquet": parquet({ id: ["x"] }) },
    /column id is .*a\.parquet.*b\.parquet/,
  ],
  ["quote", { "a.csv": amounts(1), "b.csv": 'id,amount\n1,"2\n' }, /b\.csv.*never closed/],
  ["cut", { "a.parquet": parquet({ id: [1] }), "b.parquet": "PAR1" }, /b\.parquet/],
  ["copy", { "o_2025-01.csv": amounts(1), "o_2025-01 (1).csv": amounts(1) }, /\(1\).*same rows/],
  ["saved", { "o_2025-01.csv": amounts(1), "o_2025-01.xlsx": BUDGET }, /\.xlsx.*same rows/],
  ["yearly", { "o_2025-03.csv": amounts(1), "o_2025.csv": amounts(1) }, /o_2025\.csv.*same rows/],
  ["zipped", { "o_2025-01.csv": amounts(1), "o_2025-02.zip": "PK" }, /o_2025-02\.zip/],
];

test("files that are not one table say why, and still work on their own", async (t) => {
  const box = new Sandbox(t, { "lost/a.csv": amounts(1), "linked/a.csv": amounts(1) });
  for (const [folder, files] of NOT_ONE_TABLE) box.write(files, path.join(box.data, folder));
  fs.symlinkSync("nowhere", path.join(box.data, "lost/b.csv"));
  fs.symlinkSync("a.csv", path.join(box.data, "linked/current.csv"));
  const server = await box.serve();
  for (const [folder, files, cause] of NOT_ONE_TABLE) {
    assert.match(await refusal(server, `\`${folder}\``), cause);
    const first = path.parse(Object.keys(files)[0]).name;
    assert.deepEqual(await server.rows(`SELECT id FROM \`${folder}\`.\`${first}\``), [[1]]);
  }
  assert.match(await refusal(server, "yearly.o"), /same rows/);
  assert.match(await refusal(server, "lost"), /lost\/b\.csv/);
  assert.match(await refusal(server, "linked"), /current\.csv.*same rows/);
  assert.deepEqual(await listed(server), ["cut", "quote", "types"]);
});

test("sheets and later tables have names, which discovery shows", async (t) => {
  const box = new Sandbox(t, {
    "budget.xlsx": BUDGET,
    "plan.xlsx": BUDGET,
    "plan.csv": amounts(7),
    "report.csv":
      "day,visits\n2025-01-01,5\n2025-01-02,6\n\npage,kind,views\nhome,a,30\nhelp,b,40\n",
  });
  const server = await box.serve();
  const sums = { budget: 300, budget_Regions: 300, plan: 7, plan_xlsx: 300, plan_Regions: 300 };
  for (const [table, sum] of Object.entries(sums))
    assert.deepEqual(await server.rows(`SELECT sum(amount) FROM ${table}`), [[sum]], table);
  assert.deepEqual(await server.rows("SELECT sum(people) FROM `budget_Head count`"), [[12]]);
  assert.deepEqual(await server.rows("SELECT sum(visits) FROM report"), [[11]]);
  assert.deepEqual(await server.rows("SELECT sum(views) FROM report_2"), [[70]]);
  assert.match(await refusal(server, "report_3"), /no table/);

  const fresh = await box.serve();
  const { hint } = await fresh.failure("execute_query", { sql: "SELECT * FROM budget_Region" });
  assert.match(hint, /budget_Regions/);
  const names = await listed(fresh);
  for (const name of ["budget", "budget_Head count", "budget_Regions", "report", "report_2"])
    assert.ok(names.includes(name), `${name} is not among ${names.join()}`);
  assert.match(JSON.stringify(await fresh.call("find", { query: "people" })), /budget_Head count/);

  box.write({ "report.csv": "day,visits\n2025-01-01,5\n" });
  assert.match(await refusal(server, "report_2"), /no table/);
  await server.failure("execute_query", { sql: "SELECT ('home', 'a', 30) IN report_2" });
});

test("a table's options reach its members, in every process", async (t) => {
  const box = new Sandbox(t, {
    "visits_1.csv": "day\n03/04/2025\n",
    "visits_2.csv": "day\n05/06/2025\n",
  });
  const [one, other] = [await box.serve(), await box.serve()];
  const sql = "SELECT min(day), (SELECT max(day) FROM visits_2) FROM visits";
  for (const [date_order, days] of [
    ["dmy", ["2025-04-03", "2025-06-05"]],
    ["mdy", ["2025-03-04", "2025-05-06"]],
  ]) {
    await one.call("set_table_options", { table: "visits", options: { date_order } });
    assert.deepEqual(await other.rows(sql), [days]);
  }
});

test("a combined table shows nothing of a database that is not permitted", async (t) => {
  const box = new Sandbox(t, {
    "t.csv": amounts(1),
    "vault/a.csv": amounts(1),
    "vault/b.csv": amounts(2),
    "sales/year=2024/a.parquet": parquet({ n: [3] }),
  });
  const closed = await box.serve({ ASSAY_DATABASES: "default" });
  assert.deepEqual(await listed(closed), ["t"]);
  for (const table of ["vault", "sales"]) assert.match(await refusal(closed, table), /no table/);
  const open = await box.serve({ ASSAY_DATABASES: "default,sales" });
  assert.deepEqual(await listed(open), ["sales", "t"]);
  assert.deepEqual(await open.rows("SELECT n, year FROM sales"), [[3, 2024]]);
});

test("a private model is private as a part and as a whole", async (t) => {
  const box = new Sandbox(t, {
    "team/open.csv": amounts(1),
    "team/payroll.csv": amounts(2),
    "salaries_2024.csv": amounts(3),
    "salaries_2025.csv": amounts(4),
    "bonus.xlsx": BUDGET,
    "plan.xlsx": BUDGET,
  });
  const hidden = ["payroll", "salaries", "bonus", "plan_Regions"];
  const models = hidden.map((name) => model(name, { meta: { expose_to_mcp: false } }));
  box.write({ "manifest.json": manifest(models) }, box.work);
  const server = await box.serve({ ASSAY_DBT_MANIFEST: path.join(box.work, "manifest.json") });
  for (const table of ["team", "salaries", "salaries_2024", "bonus_Regions", "plan"])
    assert.equal(await refusal(server, table), "That table is private.", table);
  assert.deepEqual(await listed(server), ["plan_Head count"]);
  assert.deepEqual(await server.rows("SELECT amount FROM team.open"), [[1]]);
});
