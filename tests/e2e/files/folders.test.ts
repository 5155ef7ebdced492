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

test("the words after a period make a table of their own", async (t) => {
  const server = await serve(t, {
    "sales_2024_Budget.csv": amounts(1),
    "sales_2025_Budget.csv": amounts(2),
    "sales_2025_actual_part1.csv": amounts(10),
    "sales_2025_actual_part2.csv": amounts(20),
    "orders_2025-01.csv": amounts(5),
    "orders_2025-02_partial.csv": amounts(6),
  });
  for (const [table, sum] of Object.entries({ sales_Budget: 3, sales_actual: 30, orders: 5 }))
    assert.deepEqual(await server.rows(`SELECT sum(amount) FROM ${table}`), [[sum]], table);
  assert.match(await refusal(server, "sales"), /no table/);
  const { warnings } = await server.query("SELECT * FROM orders");
  assert.match(warnings.join(), /orders_2025-02_partial\.csv is not part of it/);
});

test("a workbook does not change how the numbers of a text file are read", async (t) => {
  const server = await serve(t, {
    "plan_2024.csv": "region;amount\nEU;1.500 €\nUS;2.000 €\n",
    "plan_2025.xlsx": BUDGET,
  });
  assert.deepEqual(await server.rows("SELECT sum(amount) FROM plan"), [[3800]]);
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
  [
    "rolled",
    { "o_2025-01.csv": amounts(1), "everything.csv": amounts(1) },
    /everything.*same rows/,
  ],
  ["nested", { "orders.csv": amounts(1), "2025/north.csv": amounts(1) }, /orders\.csv.*same rows/],
  ["summed", { "north.csv": amounts(1), "all_regions.csv": amounts(1) }, /all_regions.*same rows/],
  ["lacking", { "o_2025-01.csv": amounts(1), "o_2025-02.csv": "" }, /o_2025-02\.csv.*empty/],
  ["silent", { "o_1.jsonl": '{"id": 1}', "o_2.jsonl": "" }, /o_2\.jsonl.*empty/],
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
  assert.deepEqual(await listed(server), ["cut", "lacking", "quote", "silent", "types"]);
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

const TWO_TABLES = "a,n\nx,1\nz,2\n\nb,m\ny,600\n";

test("later tables are counted from the first table's header_row", async (t) => {
  const server = await serve(t, { "report.csv": `Title\n${TWO_TABLES}` });
  const set = (table: string, header_row: number) =>
    server.call("set_table_options", { table, options: { header_row } });
  await set("report", 2);
  assert.deepEqual(await server.rows("SELECT * FROM report_2"), [["y", 600]]);
  await set("report_2", 0);
  assert.deepEqual(await server.rows("SELECT column_1 FROM report_2"), [["b"], ["y"]]);
});

test("a later table has a name that is no other table's", async (t) => {
  const server = await serve(t, {
    "report.csv": TWO_TABLES,
    "report_2.csv": amounts(7),
    "o_2025-01.csv": TWO_TABLES,
    "o_2025-02.csv": TWO_TABLES,
  });
  const warnings = async (table: string) =>
    (await server.query(`SELECT * FROM ${table}`)).warnings.join();
  assert.match(await warnings("report"), /second table is report_table_2\.$/);
  assert.deepEqual(await server.rows("SELECT m FROM report_table_2"), [[600]]);
  assert.deepEqual(await server.rows("SELECT amount FROM report_2"), [[7]]);
  assert.ok((await listed(server)).includes("report_table_2"));
  assert.match(await warnings("o"), /2 of its files hold.*o_2025-01/);
  assert.doesNotMatch(await warnings("o"), /o_2\b/);
});

test("a member is read with its own options in its combined table", async (t) => {
  const server = await serve(t, {
    "o/uk.csv": "day;at;amount\n13/01/2025;2025-02-28 23:00;1,50\n02/03/2025;;-999\n",
    "o/us.csv": "day;at;amount\n02/03/2025;2025-02-28 23:00;1.250\n12/31/2025;;-999\n",
  });
  const set = (table: string, options: object) =>
    server.call("set_table_options", { table, options });
  await set("o.us", { date_order: "mdy", decimal_mark: ".", null_values: ["-999"] });
  assert.deepEqual(await server.rows("SELECT day, amount FROM o ORDER BY _file, day"), [
    ["2025-01-13", 1.5],
    ["2025-03-02", -999],
    ["2025-02-03", 1.25],
    ["2025-12-31", null],
  ]);
  await set("o.us", { time_zone: "America/New_York" });
  assert.match(await refusal(server, "o"), /us\.csv.*"table":"o","options":\{"time_zone"/);
  await set("o", { time_zone: "UTC" });
  assert.deepEqual(await server.rows("SELECT min(at), max(at) FROM o"), [
    ["2025-02-28T23:00:00Z", "2025-03-01T04:00:00Z"],
  ]);
  await set("o.us", { types: { amount: "text" } });
  assert.match(await refusal(server, "o"), /us\.csv.*"types"/);
});

test("what one file settles for another, or lacks, is said by that file's name", async (t) => {
  const server = await serve(t, {
    "days/uk.csv": "d,a\n13/01/2025,1\n",
    "days/us.csv": "d,a\n03/04/2025,1\n",
    "marks/de.csv": 'k,amount\na,"1.234,50"\n',
    "marks/us.csv": "k,amount\na,1.250\nb,3.125\n",
    "fees_Jan_2025.csv": "k,amount,fee\nx,1,1\n",
    "fees_Feb_2025.csv": "k,fee\ny,2\n",
    "towns_2025-01.csv": "k,a\nü,1\n",
    "towns_2025-02.csv": Buffer.from("k,a\nü,1\n", "latin1"),
  });
  const warnings = async (table: string) =>
    (await server.query(`SELECT * FROM ${table}`)).warnings.join();
  assert.match(await warnings("days"), /stays text.*"table":"us","database":"days".*"mdy"/);
  assert.match(await warnings("fees"), /fees_Feb_2025\.csv lacks the column amount/);
  assert.match(await refusal(server, "towns"), /"table":"towns_2025-02","options":\{"encoding"/);
  assert.match(await refusal(server, "marks"), /"table":"us".*"decimal_mark":"\."/);
  await server.call("set_table_options", { table: "marks.us", options: { decimal_mark: "." } });
  assert.deepEqual(await server.rows("SELECT sum(amount) FROM marks"), [[1238.875]]);
});

test("files that differ in date order or decimal mark are each read in their own", async (t) => {
  const box = new Sandbox(t, {
    "o/uk.csv": 'd,a\n13/01/2025,"1.234,50"\n02/03/2025,1.000\n',
    "o/us.csv": 'd,a\n01/14/2025,"1,234.50"\n02/03/2025,"2,000"\n',
    "m_2025-01.csv": "d\n13/01/2025\n",
    "m_2025-02.csv": "d\n02/03/2025\n02/05/2025\n",
    "n_2025-01.csv": "d\n13/01/2025\n",
    "n_2025-02.csv": "d\n03/02/2025\n",
  });
  const server = await box.serve();
  assert.deepEqual(await server.rows("SELECT d, a FROM o ORDER BY _file, d"), [
    ["2025-01-13", 1234.5],
    ["2025-03-02", 1000],
    ["2025-01-14", 1234.5],
    ["2025-02-03", 2000],
  ]);
  assert.deepEqual(await server.rows("SELECT max(d) FROM n"), [["2025-02-03"]]);

  box.write({ "o/au.csv": "d,a\n04/05/2025,1\n" });
  for (const [table, member, date_order, last] of [
    ["o", "o.au", "dmy", "2025-05-04"],
    ["m", "m_2025-02", "mdy", "2025-02-05"],
  ]) {
    const sql = `SELECT max(toStartOfDay(d)::Date) FROM ${table}`;
    const { message } = await server.failure("execute_query", { sql });
    assert.match(message, new RegExp(`date order.*"table":"${member.replace("o.", "")}"`));
    await server.call("set_table_options", { table: member, options: { date_order } });
    assert.deepEqual(await server.rows(sql), [[last]]);
  }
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

test("a warning names only the subfolders that are permitted", async (t) => {
  const box = new Sandbox(t, {
    "exports/2024.csv": amounts(1),
    "exports/layoffs/a.csv": amounts(2),
  });
  for (const [ASSAY_DATABASES, isNamed] of [
    ["default", false],
    ["default,layoffs", true],
  ] as const) {
    const server = await box.serve({ ASSAY_DATA: `${box.data}/exports`, ASSAY_DATABASES });
    const result = await server.query("SELECT amount FROM exports");
    assert.deepEqual([result.rows, JSON.stringify(result).includes("layoffs")], [[[1]], isNamed]);
  }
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
