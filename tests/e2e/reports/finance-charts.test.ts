// Stacks, second axes, targets, waterfalls and formats, as the tools describe them.
import assert from "node:assert/strict";
import { test } from "node:test";
import { serve } from "../support/sandbox.ts";
import { CHARTS, LEDGER, MONTHS, QUARTERS } from "./ledger.ts";

const rows = (columns: string, ...values: string[]) =>
  `SELECT * FROM values('${columns}', ${values.map((row) => `(${row})`).join(", ")})`;
const steps = (...values: string[]) => ({
  sql: rows("step String, amount Nullable(Float64)", ...values),
  chart_type: "waterfall",
});
const parts = (...values: string[]) => ({
  sql: rows("k String, s String, v Nullable(Int32)", ...values),
  chart_type: "bar",
  series_field: "s",
});

test("charts for accounts", async (t) => {
  const server = await serve(t, LEDGER);
  const draw = async (args: object) => (await server.call("quick_chart", args)).option;
  const refusal = async (args: object) => {
    const { message, hint } = await server.failure("quick_chart", args);
    return `${message} ${hint}`;
  };
  /** Each bar of a waterfall: its label, and where it starts and ends. */
  const bridge = async (args: object) => {
    const { xAxis, series } = await draw(args);
    return xAxis.data.map((label: string, at: number) => {
      const [base, bar] = [series[0].data[at], series[1].data[at]];
      return bar.is_total ? [label, bar.value] : [label, base, base + bar];
    });
  };

  await t.test("a 100% stack has each part's share of its own place", async () => {
    const given = parts("'a', 'x', 1", "'a', 'y', 3", "'b', 'y', 5", "'c', 'x', 0");
    const { series } = await draw({ ...given, stack: "percent" });
    assert.deepEqual(
      series.map(({ data }: any) => data.map((point: any) => point && point.value)),
      [
        [0.25, null, null],
        [0.75, 1, null],
      ],
    );
    const costs = await draw({ ...parts("'a', 'x', -1", "'a', 'y', -3"), stack: "percent" });
    assert.deepEqual(costs.series[1].data, [{ value: 0.75, amount: -3 }]);
  });

  await t.test("a stack that would mislead is refused", async () => {
    const mixed = parts("'a', 'x', 1", "'a', 'y', -3");
    assert.match(await refusal({ ...mixed, stack: "percent" }), /mixed signs/);
    assert.equal((await draw({ ...mixed, stack: "sum" })).has_totals, true);
    for (const stack of ["sum", "percent"])
      assert.match(await refusal({ ...CHARTS.stacked, stack, max_rows: 5 }), /truncated at 5 rows/);
    const units = { sql: MONTHS, chart_type: "bar", y_field: "sold, mean_margin", stack: "sum" };
    assert.match(await refusal(units), /sold and mean_margin, which have different units/);
    const totalled = parts("'a', 'x', 1", "'a', 'y', 3", "'a', 'Total', 4");
    assert.match(await refusal({ ...totalled, stack: "sum" }), /twice.*"Total"/);

    const means = { ...CHARTS.stacked, sql: QUARTERS.replace("sum(", "avg(") };
    assert.match(await refusal({ ...means, stack: "percent" }), /does not add up.*average/);
    const { option, warnings } = await server.call("quick_chart", means);
    assert.equal(option.has_totals, undefined);
    assert.match(warnings.join(), /no totals.*average/);
  });

  await t.test("lines go over bars, on the axis that fits them", async () => {
    const shape = async (args: object) =>
      (await draw({ sql: MONTHS, chart_type: "bar", ...args })).series.map(
        ({ name, type, yAxisIndex = 0 }: any) => `${name} ${type} ${yAxisIndex}`,
      );
    assert.deepEqual(await shape({ y_field: "sold", line_field: "profit, mean_margin" }), [
      "sold bar 0",
      "profit line 0",
      "mean_margin line 1",
    ]);
    assert.deepEqual(await shape({ y_field: "sold", y2_field: "profit" }), [
      "sold bar 0",
      "profit line 1",
    ]);
    const sql = `SELECT *, sum(revenue) OVER (PARTITION BY quarter) AS whole,
      revenue + 1 AS own FROM (${QUARTERS})`;
    const split = { ...CHARTS.stacked, sql, y_field: "revenue" };
    const line = (await draw({ ...split, line_field: "whole" })).series[3];
    assert.deepEqual([line.stack, line.data[0]], [undefined, [Date.UTC(2024, 0), 1_890_000]]);
    assert.match(await refusal({ ...split, line_field: "own" }), /own as one line.*several values/);
  });

  await t.test("a target is a number, or a column's one value", async () => {
    const given = { sql: "SELECT number AS x, x * 2 AS y, 5 AS goal FROM numbers(3)" };
    const { series } = await draw({ ...given, targets: [{ field: "goal" }, { value: "2.5" }] });
    assert.deepEqual(series[0].markLine.data, [
      { name: "goal", yAxis: 5 },
      { name: "Target", yAxis: 2.5 },
    ]);
    const faults: [object[], RegExp][] = [
      [[{ field: "y" }], /y has several/],
      [[{ value: "much" }], /needs a number/],
      [[{ label: "x" }], /either a value or a field/],
      [[{ value: 1, lable: "x" }], /has no lable/],
      [[{ value: 1, axis: "right" }], /no column there/],
      [Array(7).fill({ value: 1 }), /at most 6/],
    ];
    for (const [targets, reason] of faults)
      assert.match(await refusal({ ...given, y_field: "y", targets }), reason);
  });

  await t.test("a waterfall steps from level to level, also across zero", async () => {
    assert.deepEqual(await bridge(CHARTS.waterfall), [
      ["Revenue", 900_000],
      ["Cost of sales", 900_000, 380_000],
      ["Gross profit", 380_000],
      ["Salaries and wages", 380_000, -30_000],
      ["Other income", -30_000, 65_000],
      ["Operating profit", 65_000],
    ]);
    const open = steps("'2023', 0.1", "'Price', 0.2", "'2024', NULL", "'Price', -1");
    const computed = await bridge({ ...open, totals: ["2023", "2024", "2025"] });
    assert.deepEqual(
      [computed[2], computed[4]],
      [
        ["2024", 0.3],
        ["2025", -0.7],
      ],
    );
    assert.deepEqual((await bridge(steps("'a', 5", "'b', 5"))).at(-1), ["Total", 10]);
  });

  await t.test("a waterfall that does not add up is refused", async () => {
    const totals = ["Opening", "Closing"];
    const sound = steps("'Opening', 100", "'Won', 30", "'Lost', -10", "'Closing', 120");
    const faults: [object, RegExp][] = [
      [
        { ...steps("'Opening', 100", "'Lost', 10", "'Closing', 90"), totals },
        /Closing is 90 where the rows before it come to 110/,
      ],
      [sound, /add Closing as a step/],
      [{ ...sound, totals: ["Opening", "Closng"] }, /add Closing as a step/],
      [{ ...sound, totals: ["Openng", "Closing"] }, /Openng, which is no row/],
      [{ ...sound, totals, max_rows: 3 }, /truncated at 3 rows/],
      [steps("'a', 1", "'b', NULL"), /b has none/],
      [
        { sql: "SELECT region, avg(cost) AS v FROM sales GROUP BY 1", chart_type: "waterfall" },
        /cannot add up v: it is an average/,
      ],
    ];
    for (const [args, reason] of faults) assert.match(await refusal(args), reason);
  });

  await t.test("a format cannot contradict a unit, and no option is ignored", async () => {
    const margin = { sql: MONTHS, y_field: "mean_margin" };
    assert.equal((await draw({ ...margin, y_format: "percent" })).yAxis.format.percent, "points");
    const faults: [object, RegExp][] = [
      [{ ...margin, y_format: "$0" }, /holds percentages/],
      [{ ...CHARTS.waterfall, y_format: "USD" }, /holds €/],
      [{ ...CHARTS.stacked, y_format: "percent" }, /holds \$/],
      [{ ...margin, y_format: "money" }, /no format money/],
      [{ ...margin, y2_format: "$" }, /no right axis/],
      [{ ...margin, stack: "sum" }, /line chart takes no stack/],
      [{ ...CHARTS.stacked, stack: "yes" }, /no stack yes/],
    ];
    for (const [args, reason] of faults) assert.match(await refusal(args), reason);
  });

  await t.test("a batch takes the same options", async () => {
    const { charts, failures } = await server.call("generate_charts", { charts: [CHARTS.net] });
    assert.deepEqual([failures, charts[0].option], [[], await draw(CHARTS.net)]);
  });
});
