// The two query formats.
import assert from "node:assert/strict";
import { test } from "node:test";
import { range } from "../support/data.ts";
import { SALES } from "../support/metrics.ts";
import { measures, serveSales, serveShop } from "./setup.ts";

test("a result has a receipt, and its SQL gives the same rows again", async (t) => {
  const server = await serveSales(t);
  const result = await server.call("run_query", {
    query: { measures, dimensions: ["sales.item", "sales.sold_at.year"] },
  });
  assert.deepEqual(result.columns, ["sales.item", "sales.sold_at.year", "sales.revenue"]);
  assert.deepEqual(result.rows, [
    ["tea", "2023-01-01T00:00:00", 2.5],
    ["cake", "2024-01-01T00:00:00", 4],
    ["tea", "2024-01-01T00:00:00", 3.5],
  ]);
  const stored = await server.call("get_result", { result_id: result.result_id });
  assert.deepEqual(
    [stored.columns, stored.rows, stored.sql, stored.tables],
    [result.columns, result.rows, result.sql, ["default.sales"]],
  );
  assert.deepEqual(await server.rows(result.sql), result.rows);
});

test("a rejection lists every fault, with the nearest names and the valid operators", async (t) => {
  const { message } = await (
    await serveSales(t)
  ).failure("run_query", {
    query: {
      measures: ["sales.revenu", "sales.item"],
      timeDimensions: [
        { dimension: "sales.item", granularity: "day" },
        { dimension: "sales.sold_at", granularity: "fortnight", dateRange: "some day" },
      ],
      filters: [
        { member: "sales.item", operator: "gt", values: ["1"] },
        {
          or: [
            { member: "sales.revenue", operator: "gt", values: ["x"] },
            { member: "shops.city", operator: "set" },
          ],
        },
      ],
      timezone: "../../etc/passwd",
      limt: 5,
      limit: 50001,
    },
  });
  for (const part of [
    /has 11 faults/,
    /no measure sales\.revenu\. Nearest: sales\.revenue/,
    /sales\.item is a dimension, not a measure/,
    /sales\.item is no time dimension/,
    /no granularity fortnight/,
    /"some day" .* cannot be read/,
    /no operator "gt"\. Its operators are equals, .*contains/,
    /takes numbers/,
    /both the measure sales\.revenue and the dimension shops\.city/,
    /no time zone/,
    /no key limt\. Nearest: limit/,
    /at most 50000/,
  ]) {
    assert.match(message, part);
  }
});

test("filters may be nested 32 deep and no deeper, and lists are bounded", async (t) => {
  const server = await serveSales(t);
  const nested = (depth: number) =>
    range(depth).reduce(
      (inner: object, at) => ({
        [at % 2 ? "and" : "or"]: [
          inner,
          { member: "sales.item", operator: at % 2 ? "set" : "notSet" },
        ],
      }),
      { member: "sales.item", operator: "equals", values: ["tea"] },
    );
  assert.deepEqual(
    (await server.call("run_query", { query: { measures, filters: [nested(32)] } })).rows,
    [[6]],
  );
  const values = (count: number) => [
    { member: "sales.item", operator: "equals", values: ["cake", ...range(count - 1).map(String)] },
  ];
  assert.deepEqual(
    (await server.call("run_query", { query: { measures, filters: values(10000) } })).rows,
    [[4]],
  );
  for (const query of [
    { measures, filters: [nested(33)] },
    { measures, filters: values(10001) },
    { measures: range(501).map(String) },
  ]) {
    assert.equal((await server.failure("run_query", { query })).code, "TOO_LARGE");
  }
});

test("relative ranges count from today", async (t) => {
  const daysAgo = (days: number) =>
    new Date(Date.now() - days * 86_400_000).toISOString().slice(0, 10);
  const data = {
    ...SALES,
    "sales.csv":
      "id,shop_id,item,price,sold_at\n" +
      [-400, 3, 9, 800]
        .map((days, at) => `${at},1,tea,${10 ** at},${daysAgo(days)} 12:00:00\n`)
        .join(""),
  };
  const server = await serveSales(t, {}, data);
  for (const [dateRange, total] of Object.entries({
    "Last 7 days": 10,
    "from 2 weeks ago to now": 110,
    today: null,
    "next 2 years": 1,
  })) {
    const { rows } = await server.call("run_query", {
      query: { measures, timeDimensions: [{ dimension: "sales.sold_at", dateRange }] },
    });
    assert.deepEqual(rows, [[total]], dateRange);
  }
});

test("the date operators take a day's start or its end, in the query's zone", async (t) => {
  const server = await serveSales(t);
  const total = async (operator: string, timezone = "UTC") =>
    (
      await server.call("run_query", {
        query: {
          measures,
          timezone,
          filters: [{ member: "sales.sold_at", operator, values: ["2024-03-31"] }],
        },
      })
    ).rows[0][0];
  assert.deepEqual(
    await Promise.all(
      [
        "beforeDate",
        "beforeOrOnDate",
        "onTheDate",
        "afterOrOnDate",
        "afterDate",
        "notInDateRange",
      ].map((each) => total(each)),
    ),
    [2.5, 6.5, 4, 7.5, 3.5, 6],
  );
  assert.equal(await total("onTheDate", "America/New_York"), 7.5);
  const inMarch = {
    metrics: measures,
    dimensions: ["metric_time__year"],
    filters: [{ field: "sales.sold_at", op: "in", value: ["2024-03"] }],
  };
  assert.deepEqual((await server.call("query_metrics", inMarch)).rows, [
    ["2024-01-01T00:00:00", 4],
  ]);
});

test("compareDateRange gives each range in turn, and total counts past the limit", async (t) => {
  const server = await serveSales(t);
  const timeDimensions = [
    {
      dimension: "sales.sold_at",
      compareDateRange: [["2024-01-01", "2024-12-31"], ["2023-03-31"]],
    },
  ];
  const compared = await server.call("run_query", {
    query: { measures, dimensions: ["sales.item"], timeDimensions },
  });
  const [first, second] = [
    "2024-01-01T00:00:00.000 - 2024-12-31T23:59:59.999",
    "2023-03-31T00:00:00.000 - 2023-03-31T23:59:59.999",
  ];
  assert.deepEqual(
    [compared.columns.at(-1), compared.rows],
    [
      "compareDateRange",
      [
        ["cake", 4, first],
        ["tea", 3.5, first],
        ["tea", 2.5, second],
      ],
    ],
  );
  const paged = await server.call("run_query", {
    query: {
      measures,
      dimensions: ["sales.sold_at"],
      order: { "sales.revenue": "asc" },
      limit: 1,
      offset: 1,
      total: true,
    },
  });
  assert.deepEqual(
    [paged.rows, paged.total, paged.truncated],
    [[["2024-04-01T00:00:00", 3.5]], 3, false],
  );
  assert.deepEqual((await server.call("get_result", { result_id: paged.total_result_id })).rows, [
    [3],
  ]);
});

test("each format works on the other's models, and a limit that cuts says so", async (t) => {
  const server = await serveShop(t);
  const range2024 = { start_time: "2024-02", end_time: "2024-03-31" };
  const cube = await server.call("query_metrics", {
    metrics: ["orders.count"],
    dimensions: ["orders.created_at__month"],
    filters: [{ field: "orders.channel", op: "!=", value: "web" }],
    ...range2024,
  });
  const dbt = await server.call("run_query", {
    query: {
      measures: ["order_count"],
      timeDimensions: [
        { dimension: "metric_time", granularity: "month", dateRange: ["2024-02-01", "2024-03-31"] },
      ],
      filters: [{ member: "sale__channel", operator: "in", values: ["mobile", "store"] }],
    },
  });
  const expected = await server.rows(
    "SELECT count() FROM orders WHERE channel != 'web' AND toYYYYMM(created_at) IN (202402, 202403) GROUP BY toYYYYMM(created_at) AS m ORDER BY m",
  );
  for (const { rows } of [cube, dbt])
    assert.deepEqual(
      rows.map((row) => [row[1]]),
      expected,
    );
  assert.match(
    (await server.failure("query_metrics", { metrics: ["orders.count", "order_count"] })).message,
    /different models/,
  );

  const top = {
    metrics: ["order_count"],
    dimensions: ["sale__status"],
    order_by: ["order_count DESC"],
    limit: 2,
  };
  const cut = await server.call("query_metrics", top);
  assert.deepEqual([cut.row_count, cut.truncated, await server.rows(cut.sql)], [2, true, cut.rows]);
  const explained = await server.call("explain_metric_query", {
    ...top,
    dimensions: ["customer__tier"],
  });
  assert.deepEqual(explained.selected_paths, [
    {
      dimension: "customer__tier",
      root_model: "orders",
      provider_model: "customers",
      path: ["orders", "customers"],
    },
  ]);
  assert.equal((await server.call("explain_metric_query", top)).compiled_sql, cut.sql);
});

test("where cannot leave its brackets, and the guard still judges it", async (t) => {
  const server = await serveShop(t);
  for (const [sql, code] of Object.entries({
    "1 = 1) OR (1 = 1": "INVALID_ARGUMENT",
    "true; DROP TABLE orders": "INVALID_ARGUMENT",
    "{{ env_var('HOME') }} = 'x'": "INVALID_ARGUMENT",
    "{{ Dimension('sale__status') }} = file('x.csv')": "NOT_ALLOWED",
  })) {
    assert.equal(
      (await server.failure("query_metrics", { metrics: ["order_count"], where: [sql] })).code,
      code,
      sql,
    );
  }
  const commented = await server.call("query_metrics", {
    metrics: ["order_count"],
    where: ["false OR true -- all", "{{ Dimension('sale__status') }} = '{{ x }}'"],
  });
  assert.deepEqual(commented.rows, [[null]]);
});

test("a cumulative metric with an offset has the first periods of a time range too", async (t) => {
  const server = await serveShop(t);
  for (const [grain, start_time, end_time, count] of [
    ["day", "2024-01-29", "2024-02-03", 6],
    ["day", "2024-03-30", "2024-04-01", 3],
    ["month", "2024-02-01", "2024-03-31", 2],
  ] as const) {
    const query = { metrics: ["total_mtd_month_ago"], dimensions: [`metric_time__${grain}`] };
    const ranged = await server.call("query_metrics", { ...query, start_time, end_time });
    const filtered = await server.call("query_metrics", {
      ...query,
      filters: [
        { field: "metric_time__day", op: ">=", value: start_time },
        { field: "metric_time__day", op: "<=", value: end_time },
      ],
    });
    assert.deepEqual([ranged.rows, ranged.row_count, ranged.warnings], [filtered.rows, count, []]);
  }
});

test("a total keeps its time range, whatever grain its metric is shown at by default", async (t) => {
  const server = await serveShop(t);
  const days = { start_time: "2024-01-10", end_time: "2024-01-20" };
  const totalOf = async (metric: string) =>
    (await server.call("query_metrics", { metrics: [metric], ...days })).rows;
  assert.deepEqual(await totalOf("monthly_total"), await totalOf("order_total"));
});
