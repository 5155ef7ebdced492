// What {{table:...}} shows, and above all which totals it makes.
import assert from "node:assert/strict";
import fs from "node:fs";
import { test } from "node:test";
import { Sandbox, serve } from "../support/sandbox.ts";
import { postgresShop } from "../support/warehouses.ts";
import { dataOf, rowsOf } from "./page-data.ts";

const SALES = `region,year,order_id,customer,day,revenue,profit,price,balance,currency
EU,2023,1001,a,2023-01-05,1200.10,300,4,50,EUR
EU,2024,1002,b,2024-01-05,800.20,-500,6,70,EUR
US,2024,1003,a,2024-02-05,3000,1450,5,20,USD
`;
const REGIONS =
  "SELECT region, sum(revenue) AS sales, sum(profit) AS gain, gain / sales AS margin " +
  "FROM sales GROUP BY region ORDER BY region";

test("tables", async (t) => {
  const server = await serve(t, { "sales.csv": SALES });
  await server.call("set_table_options", { table: "sales", options: { add_across: ["currency"] } });
  const draft = async (sql: string, options = "", more = {}) => {
    const { result_id } = await server.query(sql, more);
    return { title: "Sales", content_markdown: `{{table:${result_id} ${options}}}` };
  };
  const table = async (...given: Parameters<typeof draft>) =>
    server.call("generate_report", await draft(...given));
  const refusal = async (...given: Parameters<typeof draft>) =>
    JSON.stringify(await server.failure("generate_report", await draft(...given)));

  await t.test("columns, titles, formats and totals are as asked", async () => {
    const report = await table(
      REGIONS,
      `region gain sales margin title="By region" total=true sales.title="Net sales"
       sales.format=$0.00 gain.format=($0) margin.format=percent
       margin.total="sum(gain) / sum(sales)"`,
    );
    assert.deepEqual(rowsOf(report), [
      ["Region", "Gain", "Net sales", "Margin"],
      ["EU", "($200)", "$2,000.30", "-10.0%"],
      ["US", "$1,450", "$3,000.00", "48.3%"],
      ["Total", "$1,250", "$5,000.30", "25.0%"],
    ]);
    assert.deepEqual([report.figures.cited, report.unverified, report.warnings], [9, [], []]);
    const [{ title, columns, total }] = dataOf(report).tables;
    assert.deepEqual(
      [title, columns[2], total.slice(0, 3)],
      ["By region", { name: "sales", title: "Net sales", format: "$0.00" }, [null, 1250, 5000.3]],
    );
  });

  await t.test("by default, decimals line up, and years and ids stay plain", async () => {
    const sql = `SELECT year, order_id, day, revenue AS "net sales", nullIf(profit, 300) AS profit
                 FROM sales ORDER BY order_id`;
    assert.deepEqual(rowsOf(await table(sql, 'total=true "net sales".title=Net')), [
      ["Year", "Order id", "Day", "Net", "Profit"],
      ["2023", "1001", "2023-01-05", "1,200.1", "–"],
      ["2024", "1002", "2024-01-05", "800.2", "-500"],
      ["2024", "1003", "2024-02-05", "3,000.0", "1,450"],
      ["Total", "5,000.3", "950"],
    ]);
  });

  await t.test("what a table does not show stays out of the page", async () => {
    const sql =
      "SELECT order_id, concat('hid', 'den') AS a, concat('row', toString(order_id)) AS b";
    const report = await table(`${sql} FROM sales ORDER BY order_id`, "b rows=2");
    assert.deepEqual(dataOf(report).tables[0].rows, [["row1001"], ["row1002"]]);
    assert.doesNotMatch(fs.readFileSync(report.path, "utf8"), /"hidden"\s*,\s*"row|row1003/);
  });

  await t.test("a total is exact", async () => {
    const sql = `SELECT toString(number) AS k, toDecimal128('90071992547409.93', 2) AS big,
                 1.1 AS small FROM numbers(3)`;
    const rows = rowsOf(await table(sql, "total=true format=exact"));
    assert.deepEqual(rows.at(-1), ["Total", "270215977642229.79", "3.3"]);
  });

  await t.test("only what adds up is summed, whatever it is called", async () => {
    const by = (expression: string, key = "region") =>
      `SELECT ${key} AS k, ${expression} AS x FROM sales GROUP BY k`;
    const cases: [string, number | null][] = [
      [by("count()"), 3],
      [by("sum(price)"), 15],
      [by("sum(profit > 0)"), 2],
      [by("round(sum(profit * price) / 10)"), 545],
      [by("sum(CASE WHEN year = 2024 THEN profit ELSE 0 END) - count()"), 947],
      [by("coalesce(sumIf(profit, year = 2023), 0)"), 300],
      ["SELECT region, sum(balance) AS x FROM sales GROUP BY region", 140],
      ["SELECT 'a' AS k, 5 AS x UNION ALL SELECT 'b', 7", 12],
      ["SELECT region, profit AS sales_last_year FROM sales", 1250],
      [by("avg(profit)"), null],
      [by("max(profit)"), null],
      [by("median(profit)"), null],
      [by("count(DISTINCT customer)"), null],
      [by("uniqExact(customer)"), null],
      [by("round(100 * sum(profit) / sum(revenue), 1)"), null],
      [by("sum(100 * profit / revenue)"), null],
      [by("sum(balance)", "day"), null],
      [`SELECT k, x AS y FROM (${by("uniq(customer)")})`, null],
      [`WITH a AS (${by("avg(profit)")}) SELECT * FROM a`, null],
      [`SELECT k, sum(x) AS x FROM (${by("uniq(customer)")}) GROUP BY k`, null],
      ["SELECT * FROM (SELECT region, avg(profit) FROM sales GROUP BY region)", null],
      [
        "SELECT 'a' AS k, sum(profit) AS x FROM sales UNION ALL SELECT 'b', avg(profit) FROM sales",
        null,
      ],
      ["SELECT region, sum(profit) OVER (ORDER BY day) AS x FROM sales", null],
      ["SELECT region, (SELECT sum(profit) FROM sales) AS x FROM sales", null],
      ["SELECT region, toYear(day) AS x FROM sales", null],
      ["SELECT region, year AS x FROM sales", null],
      ["SELECT region, order_id AS x FROM sales", null],
      ["SELECT region, order_id FROM sales", null],
      [by("sum(year)"), null],
      ["SELECT region, price FROM sales", null],
      ["SELECT region, profit AS growth_pct FROM sales", null],
      ["SELECT currency, profit FROM sales", null],
    ];
    const drafts = [];
    for (const [sql] of cases) drafts.push((await draft(sql, "total=true")).content_markdown);
    const content_markdown = drafts.join("\n\n");
    const report = await server.call("generate_report", { title: "T", content_markdown });
    const { tables } = dataOf(report);
    assert.deepEqual(
      cases.map(([sql], at) => [sql, tables[at].total?.[1] ?? null]),
      cases,
    );
    assert.match(report.warnings.join(), /x of r_\w+ has no total: it is a distinct count/);
  });

  await t.test("an author can settle a doubt, and cannot have a wrong total", async () => {
    const prices = await table("SELECT region, price FROM sales", "price.total=sum");
    assert.deepEqual(rowsOf(prices).at(-1), ["Total", "15"]);
    assert.match(await refusal(REGIONS, "margin.total=sum"), /would be wrong: it is a ratio/);
    assert.match(
      await refusal(REGIONS, 'margin.total="100 * sum(gain) / sum(sales)"'),
      /Divide the formula by 100/,
    );
    const grouped = "SELECT region, sum(profit) AS x FROM sales GROUP BY region";
    assert.match(await refusal(`${grouped} WITH ROLLUP`, "total=true"), /subtotals of its own/);
    assert.match(
      await refusal(`${grouped} UNION ALL SELECT 'Total', sum(profit) FROM sales`, "total=true"),
      /seems to be a total/,
    );
  });

  await t.test("a part of the rows is never shown as the whole", async () => {
    const sql = "SELECT region, profit FROM sales ORDER BY order_id";
    assert.match(await refusal(sql, "total=true", { max_rows: 2 }), /cut short.*max_rows/);
    assert.match(await refusal(sql, "profit.total=sum", { max_rows: 2 }), /cut short/);
    const cut = await table(sql, "", { max_rows: 2 });
    assert.match(fs.readFileSync(cut.path, "utf8"), /class="notice">Truncated.*first 2 rows/);
    assert.match(cut.limitations.join(), /cut short at 2 rows/);
    const totalOf = async (...given: Parameters<typeof draft>) =>
      rowsOf(await table(...given)).at(-1);
    assert.deepEqual(await totalOf(sql, "total=true rows=1"), ["Total of all 3 rows", "1,250"]);
    assert.deepEqual(await totalOf(`${sql} LIMIT 2`, "total=true"), [
      "Total of these 2 rows",
      "-200",
    ]);
    assert.deepEqual(await totalOf(`${sql} LIMIT 9`, "total=true"), ["Total", "1,250"]);
  });

  await t.test("a mistake is an error that says what to write", async () => {
    const cases: [string, RegExp][] = [
      ["cost", /region, sales, gain, margin/],
      ["colour=red", /no option colour.*revenue\.format/],
      ["region gain.format=0", /does not show gain/],
      ["gain.format=money", /no format money/],
      ["region.total=sum", /holds no numbers/],
      ["total=yes", /true or false/],
      ["rows=0", /above 0/],
    ];
    for (const [options, expected] of cases)
      assert.match(await refusal(REGIONS, options), expected);
    const long = "SELECT number FROM numbers(1001)";
    assert.match(await refusal(long, "", { max_rows: 2000 }), /TOO_LARGE.*at most 1000 rows/);
  });

  await t.test("an essay and a story take tables too", async () => {
    const given = { ...(await draft(REGIONS, "region gain total=true")), deck: "By region." };
    const key_points = ["Sales", "Costs", "Gains"];
    for (const report of [
      await server.call("generate_research_report", given),
      await server.call("generate_case_study_report", { ...given, key_points }),
    ])
      assert.deepEqual(rowsOf(report).at(-1), ["Total", "1,250"]);
  });
});

test("a table of metrics takes its titles and units from the model", async (t) => {
  const box = new Sandbox(t, {
    "sales.csv": SALES,
    "items.csv": "id,sale,n\n1,1001,2\n2,1001,3\n",
  });
  const model = `cubes:
  - name: sales
    sql_table: sales
    joins: [{name: items, relationship: one_to_many, sql: "{CUBE}.order_id = {items}.sale"}]
    dimensions:
      - {name: order_id, sql: order_id, type: number, primary_key: true}
      - {name: region, sql: region, type: string, title: Market}
    measures:
      - {name: revenue, sql: revenue, type: sum, title: Net sales, format: currency, currency: EUR}
      - {name: buyers, sql: customer, type: count_distinct, title: Buyers}
      - {name: best, sql: profit, type: max, title: Best}
  - name: items
    sql_table: items
    dimensions: [{name: id, sql: id, type: number, primary_key: true}]
    measures: [{name: n, sql: n, type: sum, title: Pieces}]`;
  box.write({ "sales.yml": model }, box.work);
  const server = await box.serve({ ASSAY_MODELS: box.work });
  const measures = ["sales.revenue", "sales.buyers", "sales.best", "items.n"];
  const query = { measures, dimensions: ["sales.region"] };
  const { result_id } = await server.call("run_query", { query });
  const content_markdown = `{{table:${result_id} total=true}}`;
  const rows = rowsOf(await server.call("generate_report", { title: "T", content_markdown }));
  assert.deepEqual(rows[0], ["Market", "Net sales", "Buyers", "Best", "Pieces"]);
  assert.deepEqual(rows.at(-1), ["Total", "€5,000.30", "", "", "5"]);
});

test("totals follow PostgreSQL's SQL too", async (t) => {
  const database = await postgresShop();
  const server = await serve(t, {}, { ASSAY_URL: database.url() });
  const { result_id } = await server.query(`
    SELECT k, round(sum(v)::numeric / 10, 2) AS a, count(*) FILTER (WHERE v > 10) b,
           count(DISTINCT v), sum(v)::double precision / count(*) AS "C",
           percentile_cont(0.5) WITHIN GROUP (ORDER BY v) AS d
    FROM (VALUES ('x', 10), ('x', 25), ('y', 25)) AS t (k, v) GROUP BY k`);
  const content_markdown = `{{table:${result_id} total=true}}`;
  const report = await server.call("generate_report", { title: "T", content_markdown });
  assert.deepEqual(dataOf(report).tables[0].total, [null, 6, 2, null, null, null]);
});

test("assay verify names the cells, totals and calcs that moved", async (t) => {
  const sandbox = new Sandbox(t, { "gains.csv": "region,gain\nEU,10\nUS,30\n" });
  const server = await sandbox.serve();
  const { result_id: id } = await server.query("SELECT * FROM gains");
  const { report_id, path } = await server.call("generate_report", {
    title: "Gains",
    content_markdown: `{{calc:${id} gain[region=EU] / sum(gain) format=percent}}

{{table:${id} total=true}}`,
  });
  sandbox.write({ "gains.csv": "region,gain\nUS,30\nEU,10\n" });
  assert.equal(sandbox.run(["verify", report_id]).status, 0);
  sandbox.write({ "gains.csv": "region,gain\nUS,40\nEU,10\n" });
  const env = { ASSAY_HOME: `${sandbox.root}/elsewhere` };
  const { status, stdout } = sandbox.run(["verify", path], { env });
  assert.equal(status, 1);
  assert.match(
    stdout,
    /25\.0% has moved: sum of gain was 40 and is now 50.*0\.25 and now gives 0\.2\./,
  );
  assert.match(stdout, /The figure 40 has moved/);
  assert.match(stdout, /cell \(gain in the row US\) was 30 and is now 40/);
  assert.doesNotMatch(stdout, /EU/);
});
