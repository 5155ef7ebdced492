// Sums that would mix currencies, count rows twice or miss a month, and the sums beside them that work.
import assert from "node:assert/strict";
import { test } from "node:test";
import { parquet, range } from "../support/data.ts";
import { serve } from "../support/sandbox.ts";

type Server = Awaited<ReturnType<typeof serve>>;

const csv = (header: string, ...rows: string[]) => [header, ...rows, ""].join("\n");

async function refusal(server: Server, sql: string) {
  const { error } = await server.attempt("execute_query", { sql });
  assert.ok(error, `Not refused: ${sql}`);
  return `${error.message} ${error.hint}`;
}

async function expectValues(server: Server, cases: [string, unknown[]][]) {
  for (const [sql, values] of cases) assert.deepEqual((await server.rows(sql)).flat(), values, sql);
}

async function makeFirstCall(server: Server, message: string) {
  const call = /set_table_options\((.*?\}\})\)/.exec(message);
  assert.ok(call, message);
  await server.call("set_table_options", JSON.parse(call[1]));
}

test("amounts in several currencies are added up only within one", async (t) => {
  const server = await serve(t, {
    "pay.csv": csv(
      "country,qty,amount,currency,amount_usd,fx_rate",
      "DE,1,10.10,EUR,20.20,2",
      "FR,2,20.20,eur,40.40,2",
      "US,4,100.00,USD,100.00,1",
    ),
    "rates.csv": csv("code,factor", "EUR,2", "USD,1"),
  });
  for (const sql of [
    "SELECT sum(amount) FROM pay",
    "SELECT round(avg(amount), 2) FROM default.pay AS p",
    "SELECT sum(qty * amount) FROM pay",
    "SELECT sum(amount) FROM pay WHERE currency IN ('EUR', 'USD')",
    "SELECT currency, sum(amount) FROM pay GROUP BY ROLLUP(currency)",
    "SELECT sum(amount) OVER (ORDER BY country) FROM pay",
    "SELECT currency, sum(sum(amount)) OVER () FROM pay GROUP BY currency",
    "SELECT sum(a) FROM (SELECT amount AS a FROM pay)",
    "WITH c AS (SELECT currency, sum(amount) s FROM pay GROUP BY 1) SELECT sum(s) FROM c",
    "SELECT sum(amount) FROM (SELECT * FROM (SELECT amount FROM pay UNION ALL SELECT 1))",
    "SELECT country FROM pay WHERE amount > (SELECT avg(amount) FROM pay)",
    "SELECT 1 FROM pay HAVING sum(amount) > 0",
  ])
    assert.match(await refusal(server, sql), /several currencies.*GROUP BY .currency./, sql);
  await expectValues(server, [
    ["SELECT sum(amount) FROM pay GROUP BY upper(currency) ORDER BY 1", [30.3, 100]],
    ["SELECT sum(amount) FROM pay GROUP BY currency ORDER BY 1", [10.1, 20.2, 100]],
    ["SELECT country, sum(amount) FROM pay GROUP BY ALL ORDER BY 2 LIMIT 1", ["DE", 10.1]],
    ["SELECT sum(amount) FROM pay WHERE country != 'US'", [30.3]],
    ["SELECT sumIf(amount, qty < 4), sum(amount) FILTER (WHERE qty = 4) FROM pay", [30.3, 100]],
    ["SELECT sum(CASE WHEN currency = 'USD' THEN amount ELSE 0 END) FROM pay", [100]],
    ["SELECT count(), sum(qty), sum(amount_usd), sum(amount > 15) FROM pay", [3, 7, 160.6, 2]],
    ["SELECT `sum(amount)` FROM (SELECT sum(amount) FROM pay WHERE qty < 4)", [30.3]],
    ["SELECT sum(amount * fx_rate) FROM pay", [160.6]],
    ["SELECT sum(amount * factor) FROM pay JOIN rates ON code = upper(currency)", [160.6]],
    ["SELECT sum(a) FROM (SELECT country c, amount a FROM pay) WHERE c < 'G'", [30.3]],
    ["WITH p AS (SELECT * FROM pay) SELECT sum(amount) FROM p WHERE qty < 4", [30.3]],
    [
      "SELECT sum(amount) OVER (PARTITION BY country = 'US') s FROM pay ORDER BY s",
      [30.3, 30.3, 100],
    ],
  ]);
  assert.match(await refusal(server, "SELECT sum(amont) FROM pay"), /no column amont/);
  await makeFirstCall(server, await refusal(server, "SELECT sum(amount) FROM pay"));
  await expectValues(server, [["SELECT sum(amount) FROM pay", [130.3]]]);
});

test("the column of currencies is found in any format, and paired with its amounts", async (t) => {
  const server = await serve(t, {
    "lines.jsonl": '{"total": 1, "ccy": "EUR"}\n{"total": 2, "ccy": "GBP"}\n',
    "typed.parquet": parquet({ amount: [1, 2], currency: ["EUR", "USD"] }),
    "single.parquet": parquet({ amount: [1, 2], currency: ["EUR", "EUR"] }),
    "fees_2025-01.csv": csv("fee,unit", "1.50,EUR"),
    "fees_2025-02.csv": csv("fee,unit", "2.50,CHF"),
    "regions.csv": csv("region,amount", "EUR,1", "USD,2", "APAC,4"),
    "card.csv": csv(
      "Amount,Currency,Settled Amount,Settled Currency",
      "1,eur,2,usd",
      "3,usd,3,usd",
    ),
  });
  for (const sum of ["(total) FROM lines", "(fee) FROM fees", "(Amount) FROM card"])
    assert.match(await refusal(server, `SELECT sum${sum}`), /several currencies/);
  await makeFirstCall(server, await refusal(server, "SELECT sum(amount) FROM typed"));
  await expectValues(server, [
    ["SELECT sum(amount) FROM typed", [3]],
    ["SELECT sum(amount) FROM single", [3]],
    ["SELECT sum(amount) FROM regions", [7]],
    ["SELECT sum(`Settled Amount`) FROM card", [5]],
  ]);
});

test("files that repeat each other's rows are not added up", async (t) => {
  const server = await serve(t, {
    "customers_2025-01.csv": csv("id,name,credit", "1,Ann,10", "2,Bob,20"),
    "customers_2025-02.csv": csv("id,name,credit", "1,Ann,11", "2,Bob,22", "3,Cy,33"),
    "crm_jan.parquet": parquet({ id: [1, 2, 3], credit: [1, 2, 3] }),
    "crm_feb.parquet": parquet({ id: [1, 2, 3], credit: [1, 2, 4] }),
    "stock_2025-01-31.csv": csv("item,credit", "nut,5", "bolt,6"),
    "stock_2025-02-28.csv": csv("item,credit", "nut,4", "bolt,7"),
    "recent/a.csv": csv("order_id,credit", "1,1", "2,2", "3,3"),
    "recent/b.csv": csv("credit,order_id", "3,3", "4,4", "5,5"),
    "bank_1.csv": csv("day,credit", "2025-01-01,1", "2025-01-02,2"),
    "bank_2.csv": csv("day,credit", "2025-01-01,1", "2025-01-02,2", "2025-01-03,3"),
    "orders.csv": csv("customer,amount", "1,5"),
  });
  for (const table of ["customers", "crm", "stock", "recent", "bank"])
    assert.match(await refusal(server, `SELECT sum(credit) FROM ${table}`), /repeat each other/);
  assert.match(await refusal(server, "SELECT count() FROM crm"), /_file = 'crm_feb\.parquet'/);
  for (const sql of [
    "SELECT count(*), uniqExact(_file) FROM customers",
    "SELECT count() FROM (SELECT name FROM customers)",
    "SELECT sum(amount) FROM orders JOIN customers ON id = customer",
  ])
    await refusal(server, sql);
  await expectValues(server, [
    ["SELECT sum(credit) FROM customers GROUP BY _file ORDER BY _file", [30, 66]],
    ["SELECT sum(credit) FROM customers WHERE _file = 'customers_2025-02.csv'", [66]],
    ["SELECT sum(credit) FROM customers WHERE _file = (SELECT max(_file) FROM customers)", [66]],
    ["SELECT count(DISTINCT id), max(credit) FROM customers", [3, 33]],
    ["SELECT count() FROM (SELECT id FROM customers GROUP BY id)", [3]],
    ["SELECT sum(amount) FROM orders WHERE customer IN (SELECT id FROM customers)", [5]],
    ["SELECT sum(credit) FROM (SELECT DISTINCT * EXCEPT (_file) FROM recent)", [15]],
  ]);
  await makeFirstCall(server, await refusal(server, "SELECT count() FROM customers"));
  await expectValues(server, [["SELECT count() FROM customers", [5]]]);
});

test("monthly files whose keys or rows come again for a good reason are added up", async (t) => {
  const files: Record<string, string> = {};
  for (const month of range(3).map((at) => at + 1)) {
    const day = `2025-0${month}-15`;
    files[`orders_2025-0${month}.csv`] = csv("id,day,n", `1,${day},1`, `2,${day},2`);
    files[`shops_2025-0${month}.csv`] = csv("shop_id,n", `1,${month}`, `2,${3 - month}`);
    files[`rent_2025-0${month}.csv`] = csv("site,n", "north,1", "south,2");
    files[`bank_2025-0${month}.csv`] = csv(
      "account_no,day,n,balance",
      `7,${day},1,1`,
      `7,${day},2,3`,
    );
  }
  const server = await serve(t, files);
  for (const table of ["orders", "shops", "rent", "bank"]) {
    const { rows, warnings } = await server.query(`SELECT sum(n), count() FROM ${table}`);
    assert.deepEqual([rows, warnings], [[[9, 6]], []], table);
  }
});

test("a budget is not added to its actuals", async (t) => {
  const figures = (amount: number) => csv("month,amount", `Jan,${amount}`);
  const server = await serve(t, {
    "finance/budget.csv": figures(1),
    "finance/actuals.csv": figures(2),
    "books/income_2025.csv": figures(1),
    "books/expenses_2025.csv": figures(2),
    "sales/sales_2025.csv": figures(1),
    "sales/sales_2026_forecast.csv": figures(2),
    "budget/budget_north.csv": figures(1),
    "budget/south.csv": figures(2),
  });
  for (const table of ["finance", "books", "sales"]) {
    const sql = `SELECT month, sum(amount) FROM ${table} GROUP BY month`;
    assert.match(await refusal(server, sql), /different kinds of figures.*GROUP BY _file/);
  }
  await expectValues(server, [
    ["SELECT sum(amount) FROM finance GROUP BY _file ORDER BY _file", [2, 1]],
    ["SELECT sum(if(_file = 'budget.csv', -amount, amount)) FROM finance", [1]],
    ["SELECT sum(amount) FROM budget", [3]],
  ]);
});

test("a column that a later month lacks is not added up over that month", async (t) => {
  const server = await serve(t, {
    "o_2025-01.csv": csv("month,amount,fee", "1,10,1"),
    "o_2025-02.csv": csv("month,amount,fee,coupon", "2,20,2,5"),
    "o_2025-03.csv": csv("month,amount", "3,30"),
    "p_2025-01.parquet": parquet({ month: [1], fee: [1] }),
    "p_2025-02.parquet": parquet({ month: [2], fee: [2] }),
    "p_2025-03.parquet": parquet({ month: [3] }),
  });
  for (const table of ["o", "p"]) {
    const said = await refusal(server, `SELECT sum(fee) FROM ${table}`);
    assert.match(said, /_2025-03\.\w+, lack\(s\) the column fee.*IS NOT NULL/);
    await expectValues(server, [
      [`SELECT sum(fee) FROM ${table} WHERE fee IS NOT NULL`, [3]],
      [`SELECT sum(fee) FROM ${table} GROUP BY month ORDER BY month`, [1, 2, null]],
    ]);
  }
  await expectValues(server, [["SELECT sum(amount), sum(coupon) FROM o", [60, 5]]]);
});

test("2.1 and 2.10 are not taken for one value", async (t) => {
  const server = await serve(t, { "t.csv": csv("item,n", "2.1,1", "2.10,2") });
  const grouped = "SELECT item, sum(n) FROM t GROUP BY 1 ORDER BY 1";
  for (const sql of ["SELECT count(DISTINCT item) FROM t", "SELECT n FROM t WHERE item = 2.1"])
    assert.match(await refusal(server, sql), /'2\.10' \(line 3\)/);
  await expectValues(server, [["SELECT sum(item) FROM t", [4.2]]]);
  await makeFirstCall(server, await refusal(server, grouped));
  await expectValues(server, [[grouped, ["2.1", 1, "2.10", 2]]]);
});
