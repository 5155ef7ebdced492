// A small set of accounts, and a chart of each kind that a finance team would draw from it.

const REGIONS = ["North", "South", "West"];
const lines = Array.from({ length: 12 }, (_, month) =>
  REGIONS.map((region, at) => {
    const revenue = (300 - 100 * at + 10 * month) * 1000;
    const date = `2024-${String(month + 1).padStart(2, "0")}-01`;
    return `${date},${region},$${revenue},$${0.6 * revenue + 2000 * month ** 2},${20 + month + at}%`;
  }),
);

export const LEDGER = {
  "sales.csv": ["month,region,revenue,cost,margin", ...lines.flat()].join("\n"),
  "bridge.csv": `step,amount
Revenue,€900000
Cost of sales,-€520000
Gross profit,€380000
Salaries and wages,-€410000
Other income,€95000
Operating profit,€65000
`,
};

export const QUARTERS = `SELECT toStartOfQuarter(month) AS quarter, region, sum(revenue) AS revenue
  FROM sales GROUP BY 1, 2 ORDER BY 1, 2`;
export const MONTHS = `SELECT month, sum(revenue) AS sold, sum(revenue) - sum(cost) AS profit,
  avg(margin) AS mean_margin FROM sales GROUP BY 1 ORDER BY 1`;
const BY_REGION = { sql: QUARTERS, chart_type: "bar", series_field: "region", value_labels: true };

export const CHARTS = {
  stacked: { ...BY_REGION, stack: "sum" },
  shares: { ...BY_REGION, stack: "percent" },
  grouped: BY_REGION,
  net: {
    sql: `SELECT region, sum(revenue) AS money_in, -sum(cost) AS money_out
      FROM sales GROUP BY 1 ORDER BY 1`,
    chart_type: "bar",
    y_field: "money_in, money_out",
    stack: "sum",
    y_format: "($0.0a)",
    value_labels: true,
  },
  combined: {
    sql: MONTHS,
    chart_type: "bar",
    y_field: "profit",
    y2_field: "mean_margin",
    targets: [{ value: 25, label: "Goal", axis: "right" }],
    value_labels: true,
  },
  line: {
    sql: MONTHS,
    y_field: "sold",
    targets: [{ value: 1_000_000, label: "Budget" }],
    value_labels: true,
  },
  waterfall: {
    sql: "SELECT step, amount FROM bridge",
    chart_type: "waterfall",
    totals: ["Revenue", "Gross profit", "Operating profit"],
  },
};
