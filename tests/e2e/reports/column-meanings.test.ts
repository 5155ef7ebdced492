// The titles and units that results carry, as a chart of them shows.
import assert from "node:assert/strict";
import fs from "node:fs";
import { test } from "node:test";
import { DBT_MODEL, shopFiles } from "../support/metrics.ts";
import { Sandbox } from "../support/sandbox.ts";

const FILES = {
  "sales.csv": `region,amount,cost,fee,margin,units,rate
North,$1200.50,$700,€10,12.5%,3,0.9
South,$800.25,$500,€20,7.5%,4,0.9
`,
};
const DOLLARS = { prefix: "$" };
const POINTS = { percent: "points" };

test("a file's unit lasts only through what cannot change it", async (t) => {
  const box = new Sandbox(t, FILES);
  const server = await box.serve();
  const unitOf = async (sql: string) => {
    const chart = await server.call("quick_chart", { sql, chart_type: "gauge", y_field: "v" });
    return chart.option.series[0].format;
  };
  const expressions: [string, object | undefined][] = [
    ["amount", DOLLARS],
    ["cost", DOLLARS],
    ["sum(amount)", DOLLARS],
    ["round(avg(amount), 1)", DOLLARS],
    ["median(amount)", DOLLARS],
    ["sumIf(amount, units > 1) - sum(cost)", DOLLARS],
    ["-sum(CASE WHEN units > 3 THEN amount ELSE 0 END)", DOLLARS],
    ["coalesce(max(amount), 0)", DOLLARS],
    ["sum(amount) OVER ()", DOLLARS],
    ["min(fee)", { prefix: "€" }],
    ["avg(margin)", POINTS],
    ["units", undefined],
    ["count(amount)", undefined],
    ["sum(amount) / 1000", undefined],
    ["sum(amount * rate)", undefined],
    ["sum(cost) / sum(amount)", undefined],
    ["sum(amount) + sum(fee)", undefined],
    ["max(margin) - min(margin)", undefined],
    ["margin / 100", undefined],
    ["argMax(units, amount)", undefined],
    ["if(amount > 900, units, cost)", undefined],
    ["if(amount > 900, 1, 0)", undefined],
  ];
  for (const [value, unit] of expressions)
    assert.deepEqual(await unitOf(`SELECT ${value} AS v FROM sales`), unit, value);

  const statements: [string, object | undefined][] = [
    ["WITH s AS (SELECT region, sum(amount) AS v FROM sales GROUP BY 1) SELECT * FROM s", DOLLARS],
    ["SELECT b.margin AS v FROM sales a JOIN sales b ON a.region = b.region", POINTS],
    ["SELECT sum(amount) AS v FROM sales UNION ALL SELECT -max(amount) FROM sales", DOLLARS],
    ["SELECT sum(cost) AS v FROM sales UNION ALL SELECT sum(units) FROM sales", undefined],
    ["SELECT units AS amount, amount AS v FROM sales", undefined],
    ["SELECT sum(amount) AS v FROM (SELECT units AS amount FROM sales)", undefined],
  ];
  for (const [sql, unit] of statements) assert.deepEqual(await unitOf(sql), unit, sql);

  await t.test("the receipt keeps the unit that the file had", async () => {
    const { result_id } = await server.query("SELECT region, amount FROM sales");
    box.write({ "sales.csv": FILES["sales.csv"].replaceAll("$", "£") });
    const later = await box.serve();
    const old = await later.call("quick_chart", { result_id, chart_type: "bar" });
    assert.deepEqual(old.option.yAxis.format, DOLLARS);
    const fresh = await later.call("quick_chart", { sql: "SELECT region, amount FROM sales" });
    assert.deepEqual(fresh.option.yAxis.format, { prefix: "£" });
  });
});

const CUBE = `cubes:
  - name: sales
    sql_table: sales
    dimensions:
      - { name: region, sql: region, type: string, title: Sales area }
    measures:
      - { name: revenue, sql: amount, type: sum, title: Net revenue }
      - { name: converted, sql: amount * rate, type: sum, format: currency, currency: chf }
      - { name: some_money, sql: units, type: sum, format: currency }
      - { name: kept, sql: "{converted} / {revenue}", type: number, format: percent }
      - { name: kept_100, sql: "100.0 * {converted} / {revenue}", type: number, format: percent }
      - { name: mean_rate, sql: rate, type: avg, format: percent }
      - { name: stated, sql: rate, type: avg, meta: { unit: fraction } }
`;

test("a model gives titles and units", async (t) => {
  const box = new Sandbox(t, { ...FILES, "model/sales.yml": CUBE });
  const server = await box.serve({ ASSAY_MODELS: `${box.data}/model` });
  const draw = (names: string[], more = {}) =>
    server.call("quick_metric_chart", {
      metrics: names.map((name) => `sales.${name}`),
      dimensions: ["sales.region"],
      chart_type: "bar",
      ...more,
    });

  const { title, option } = await draw(["revenue"]);
  assert.deepEqual(
    [title, option.xAxis.name, option.yAxis.name, option.series[0].name],
    ["Net revenue by Sales area", "Sales area", "Net revenue", "Net revenue"],
  );
  assert.equal((await draw(["revenue"], { title: "Mine" })).title, "Mine");

  const units = {
    revenue: DOLLARS,
    converted: { prefix: "CHF " },
    some_money: undefined,
    kept: { percent: "fraction" },
    kept_100: POINTS,
    mean_rate: undefined,
    stated: { percent: "fraction" },
  };
  for (const [name, unit] of Object.entries(units))
    assert.deepEqual((await draw([name])).option.yAxis.format, unit, name);

  const both = await draw(["revenue", "converted"], { y_field: "sales.revenue, sales.converted" });
  assert.deepEqual(
    both.option.yAxis.map((axis: any) => axis.format.prefix),
    ["$", "CHF "],
  );

  await t.test("a metric in SQL is titled by its name", async () => {
    const sql = "SELECT sum(amount) AS value FROM sales";
    await server.call("edit_metric", { name: "gross_sales", sql });
    const { result_id } = await server.call("metric", { name: "gross_sales" });
    const { title, option } = await server.call("quick_chart", { result_id, chart_type: "gauge" });
    assert.deepEqual([title, option.series[0].format], ["gross sales", DOLLARS]);
  });
});

test("a dbt metric has its label, and the unit in its meta", async (t) => {
  const manifest = JSON.parse(fs.readFileSync(DBT_MODEL, "utf8"));
  const total = manifest.metrics.find(({ name }: any) => name === "order_total");
  Object.assign(total, { label: "Bookings", config: { meta: { unit: "GBP" } } });
  const box = new Sandbox(t, shopFiles("shop/"));
  box.write({ "semantic_manifest.json": JSON.stringify(manifest) }, box.work);
  const server = await box.serve({ ASSAY_MODELS: `${box.work}/semantic_manifest.json` });
  const { option } = await server.call("quick_metric_chart", {
    metrics: ["order_total", "payment_rate_7d"],
    dimensions: ["metric_time__month"],
    y_field: "order_total, payment_rate_7d",
  });
  assert.deepEqual(
    option.yAxis.map(({ name, format }: any) => [name, format]),
    [
      ["Bookings", { prefix: "£" }],
      ["payment_rate_7d", { percent: "fraction" }],
    ],
  );
});
