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
    "coded.parquet": parquet({ amount: [1, 2], unit: ["EUR", "USD"] }),
    "zones.parquet": parquet({ amount: [1, 2, 4], zone: ["EUR", "USD", "APAC"] }),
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
  for (const sum of [
    "(total) FROM lines",
    "(fee) FROM fees",
    "(Amount) FROM card",
    "(amount) FROM coded",
  ])
    assert.match(await refusal(server, `SELECT sum${sum}`), /several currencies/);
  await makeFirstCall(server, await refusal(server, "SELECT sum(amount) FROM typed"));
  await expectValues(server, [
    ["SELECT sum(amount) FROM typed", [3]],
    ["SELECT sum(amount) FROM single", [3]],
    ["SELECT sum(amount) FROM regions", [7]],
    ["SELECT sum(amount) FROM zones", [7]],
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
    "SELECT sum(amount) FROM (SELECT * FROM orders JOIN customers ON id = customer)",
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

function monthly(name: string, header: string, row: (month: number, at: number) => string) {
  return Object.fromEntries(
    [1, 2, 3].map((month) => [
      `${name}_2025-0${month}.csv`,
      csv(header, ...range(6).map((at) => row(month, at))),
    ]),
  );
}

async function expectQuietValues(server: Server, cases: [string, unknown[]][]) {
  for (const [sql, values] of cases) {
    const { rows, warnings } = await server.query(sql);
    assert.deepEqual([rows.flat(), warnings], [values, []], sql);
  }
}

test("a balance is not added up over periods, and a flow beside it is", async (t) => {
  const server = await serve(t, {
    ...monthly("trial_balance", "account_id,debit,balance", (m, at) => `${at},2,${m * 2}`),
    ...monthly("ledger", "account,amount,closing_balance", (m, at) => `A${at},2,${m * 2}`),
    ...monthly("open_invoices", "invoice_id,amount,days_overdue", (m, at) => `${at + m},5,${m}`),
    ...monthly("ar_aging", "customer_id,amount_due", (m, at) => `C${at},${m + at}`),
    ...monthly("inventory", "sku,on_hand,units_sold", (m, at) => `A${at},${m * 10},3`),
    ...monthly("wages", "employee_id,gross,gross_ytd", (m, at) => `${at},10,${m * 10}`),
    ...monthly("new_loans", "loan_id,balance", (m, at) => `${m * 10 + at},10`),
  });
  for (const sum of [
    "sum(balance) FROM trial_balance",
    "sum(closing_balance) FROM ledger",
    "sum(amount) FROM open_invoices",
    "count() FROM open_invoices",
    "sum(if(days_overdue > 0, 1, 0)) FROM open_invoices",
    "sum(amount_due) FROM ar_aging",
    "sum(on_hand) FROM inventory",
    "sum(n) FROM (SELECT on_hand AS n FROM inventory)",
    "sum(gross_ytd) FROM wages",
  ]) {
    const said = await refusal(server, `SELECT ${sum}`);
    assert.match(said, /at another date.*_2025-03\.csv/, sum);
    assert.doesNotMatch(said, /DISTINCT/, sum);
  }
  await expectQuietValues(server, [
    ["SELECT sum(debit) FROM trial_balance", [36]],
    ["SELECT sum(balance) FROM trial_balance GROUP BY _file ORDER BY _file", [12, 24, 36]],
    ["SELECT sum(amount) FROM ledger", [36]],
    ["SELECT sum(units_sold) FROM inventory", [54]],
    ["SELECT sum(i.units_sold) FROM inventory i JOIN (SELECT 'A0' AS sku) p USING (sku)", [9]],
    ["SELECT sku, avg(on_hand) FROM inventory GROUP BY sku ORDER BY sku LIMIT 1", ["A0", 20]],
    ["SELECT sum(gross), count() FROM wages", [180, 18]],
    ["SELECT sum(balance) FROM new_loans", [180]],
  ]);
});

test("amounts that recur for the same people are added up, and transactions are not", async (t) => {
  const pay = (month: number, at: number) => (at === 0 ? month : 10);
  const server = await serve(t, {
    ...monthly("payroll", "employee_id,name,gross", (m, at) => `${at},N${at},${pay(m, at)}`),
    ...monthly("pay", "id,name,hire_date,gross", (_, at) => `${at},N${at},2020-01-15,10`),
    ...monthly("invoices", "customer_id,plan,amount", (m, at) => `${at},Pro,${pay(m, at)}`),
    ...monthly("billed", "customer_id,invoice_id,amount", (_, at) => `1,${at},10`),
    ...monthly("amended", "order_id,amount", (m, at) => `${at},${pay(m, at)}`),
  });
  await expectQuietValues(server, [
    ["SELECT sum(gross) FROM payroll", [156]],
    ["SELECT sum(gross) FROM pay", [180]],
    ["SELECT sum(amount) FROM invoices", [156]],
  ]);
  assert.match(await refusal(server, "SELECT sum(amount) FROM billed"), /SELECT DISTINCT/);
  // DISTINCT would keep each version of the order that changed.
  assert.doesNotMatch(await refusal(server, "SELECT sum(amount) FROM amended"), /DISTINCT/);
});

test("only a factor that depends on the currency converts an amount", async (t) => {
  const server = await serve(t, {
    "items.csv": csv("currency,unit_price,qty,fte,wage", "EUR,10.5,2,0.5,1", "JPY,2000,3,0.75,2"),
    "rates.csv": csv("currency,worth", "EUR,2", "JPY,0.01"),
    "wide.csv": csv("entity,currency,Jan,Feb", "DE,EUR,1000,1100", "JP,JPY,200000,210000"),
  });
  for (const sum of [
    "sum(qty * unit_price) FROM items WHERE currency IN ('EUR', 'JPY')",
    "sum(qty * unit_price), count(DISTINCT currency) FROM items",
    "sum(unit_price * 1.2) FROM items WHERE currency != 'GBP'",
    "sum(CASE WHEN currency != 'GBP' THEN qty * unit_price END) FROM items",
    "sum(qty * unit_price) FROM items JOIN rates USING (currency)",
    "sum(Jan) FROM wide",
  ])
    assert.match(await refusal(server, `SELECT ${sum}`), /several currencies/, sum);
  const rate = "if(currency = 'EUR', 2, 0.01)";
  await expectQuietValues(server, [
    ["SELECT sum(qty * unit_price) FROM items GROUP BY currency ORDER BY currency", [21, 6000]],
    ["SELECT sum(qty * unit_price * worth) FROM items JOIN rates USING (currency)", [102]],
    ["SELECT sum(unit_price * r.worth) FROM items i, rates r WHERE i.currency = r.currency", [41]],
    [`SELECT sum(unit_price * ${rate}) FROM items`, [41]],
    [`SELECT sum(unit_price * k) FROM (SELECT unit_price, ${rate} AS k FROM items)`, [41]],
    ["SELECT sum(CASE currency WHEN 'JPY' THEN Jan / 100 ELSE Jan / 1 END) FROM wide", [3000]],
    ["SELECT sum(fte), count() FROM items", [1.25, 2]],
  ]);
  const { warnings } = await server.query("SELECT sum(wage) FROM items");
  assert.match(warnings.join(), /several currencies/);
});

test("an amount that is converted already is added up", async (t) => {
  const server = await serve(t, {
    "card.csv": csv("id,Original Currency,Original Amount,Amount", "1,EUR,10,8", "2,USD,20,14"),
    "gl.csv": csv(
      "currency,amount,fx_rate,amount_local,amount_lcy",
      "EUR,10,0.8,8,8",
      "USD,20,0.7,14,14",
    ),
    "abroad.csv": csv("currency,amount_local,fx_rate,amount_usd", "EUR,10,2,20", "USD,5,1,5"),
  });
  await expectQuietValues(server, [
    ["SELECT sum(Amount) FROM card", [22]],
    ["SELECT sum(amount_local), sum(amount_lcy), sum(amount * fx_rate) FROM gl", [22, 22, 22]],
  ]);
  for (const sum of [
    "(`Original Amount`) FROM card",
    "(amount) FROM gl",
    "(amount_local) FROM abroad",
  ])
    assert.match(await refusal(server, `SELECT sum${sum}`), /several currencies/);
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

test("JSON's null or missing arrays and objects are not counted as present", async (t) => {
  const server = await serve(t, {
    "t.jsonl": csv(
      '{"all": [], "tags": ["a"], "more": [1], "o": {"x": 1, "l": [1]}, "grid": [[1], null]}',
      '{"all": [1], "tags": null, "o": {"x": 2}, "grid": []}',
    ),
  });
  for (const sql of [
    "count(tags) FROM t",
    "count() FROM t WHERE more IS NULL",
    "count() FROM t WHERE o.l IS NOT NULL",
    "countIf(x IS NULL) FROM t ARRAY JOIN grid AS x",
  ])
    assert.match(await refusal(server, `SELECT ${sql}`), /null or missing.*empty\(x\)/);
  await expectValues(server, [
    ["SELECT count(`all`), count(o), count(grid), countIf(empty(tags)) FROM t", [2, 2, 2, 1]],
  ]);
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
