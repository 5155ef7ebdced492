// Which plan a Cube query gets, and what must not change with it. metric-properties.test.ts has the rest.
import assert from "node:assert/strict";
import { test } from "node:test";
import { range } from "../support/data.ts";
import { SALES, salesModel, serveModels } from "../support/metrics.ts";

const BY_CITY = {
  measures: ["sales.revenue"],
  dimensions: ["shops.city"],
  order: { "shops.city": "asc" },
};

/** Thirty sales at each of two shops, whose last column is `currencyAt` that shop. */
const manySales = (currencyAt: (shop: number) => string) =>
  "id,shop_id,item,price,sold_at,currency\n" +
  range(60)
    .map((at) => `${at},${1 + (at % 2)},tea,0.1,2024-01-01 00:00:00,${currencyAt(1 + (at % 2))}\n`)
    .join("");

const serveWith = (t, data: object, model = salesModel()) =>
  serveModels(t, { "m.yml": model }, {}, { ...SALES, ...data });

test("rows are aggregated before a join only if that leaves far fewer", async (t) => {
  const aggregatesFirst = async (data: object, model?: string) => {
    const server = await serveWith(t, data, model);
    // The files are read once, so that their sizes are known.
    await server.call("execute_query", { sql: "SELECT count() FROM sales, shops" });
    const { plan } = await server.call("explain_metric_query", { query: BY_CITY });
    return plan[0].does === "Before the join, aggregate sales by its key.";
  };
  const many = { "sales.csv": manySales(() => "EUR") };
  const selecting = (sql: string) => salesModel().replace("sql_table: sales", `sql: ${sql}`);
  assert.equal(await aggregatesFirst({}), false);
  assert.equal(await aggregatesFirst(many), true);
  assert.equal(await aggregatesFirst(many, selecting("SELECT * FROM sales")), true);
  assert.equal(await aggregatesFirst(many, selecting("SELECT * FROM sales WHERE id < 3")), false);
});

test("a sum of partial sums keeps a file's digits, and its currencies apart", async (t) => {
  const sales = manySales((shop) => (shop === 1 ? "EUR" : "USD"));
  const server = await serveWith(t, { "sales.csv": sales });
  const query = { ...BY_CITY, measures: ["sales.revenue", "shops.rent"] };
  const { rows, sql } = await server.call("run_query", { query });
  assert.match(sql, /_partials/);
  assert.deepEqual(rows, [
    ["Gent", 3, 100],
    ["Lyon", 3, 200],
  ]);
  const { message } = await server.failure("run_query", { query: { measures: query.measures } });
  assert.match(message, /several currencies/);
});

test("a join that is declared many to one, but not on the key, repeats no row", async (t) => {
  const model = salesModel().replace("{shops.id}", "{shops}.chain");
  const shops = "id,chain,city,rent\n1,1,Gent,100\n2,1,Gent,200\n3,2,Oslo,300\n";
  const withNotes =
    model.replace(
      "    joins:\n",
      `    joins:\n      - { name: notes, relationship: one_to_many, sql: "{CUBE.id} = {notes}.sale_id" }\n`,
    ) +
    "  - { name: notes, sql_table: notes, dimensions: [{ name: mood, sql: mood, type: string }] }";
  const notes = "sale_id,mood\n1,good\n1,good\n2,good\n3,good\n";
  const server = await serveWith(t, { "shops.csv": shops, "notes.csv": notes }, withNotes);
  const query = { ...BY_CITY, dimensions: ["shops.city", "notes.mood"] };
  assert.deepEqual((await server.call("run_query", { query })).rows, [
    ["Gent", "good", 6.5],
    ["Oslo", "good", 3.5],
  ]);
});

test("a dimension that makes rows, or a join that is no equality, repeats no row", async (t) => {
  const model = salesModel().replace(
    "      - { name: item,",
    `      - { name: twice, sql: "arrayJoin([item, item])", type: string }\n      - { name: item,`,
  );
  const query = { measures: ["shops.rent"], order: { "shops.rent": "asc" } };
  const rents = async (text: string, dimension: string) => {
    const server = await serveWith(t, {}, text);
    return (await server.call("run_query", { query: { ...query, dimensions: [dimension] } })).rows;
  };
  const expected = [
    ["cake", 100],
    ["tea", 300],
  ];
  assert.deepEqual(await rents(model, "sales.twice"), expected);
  const rounded = model.replace("{CUBE}.shop_id = ", "{CUBE}.shop_id + intDiv({CUBE}.id, 10) = ");
  assert.deepEqual(await rents(rounded, "sales.item"), expected);
});

test("a count whose groups share rows is not added up in a report", async (t) => {
  const model = salesModel().replace(
    "      - { name: rent,",
    "      - { name: count, type: count }\n      - { name: rent,",
  );
  const server = await serveWith(t, {}, model);
  const query = { measures: ["shops.count"], dimensions: ["sales.item"] };
  const { result_id } = await server.call("run_query", { query });
  const content_markdown = `{{table:${result_id} total=true}}`;
  const { warnings } = await server.call("generate_report", { title: "T", content_markdown });
  assert.match(warnings.join(), /has no total: .*distinct count/);
});
