// min_group_size for the metrics of Cube and dbt models.
import assert from "node:assert/strict";
import path from "node:path";
import { test } from "node:test";
import { readJsonLines } from "../support/data.ts";
import {
  assertEach,
  CASES,
  CUBE_MODEL,
  DBT_MODEL,
  enginesWith,
  metricArguments,
  SHOP_DATA,
  shopFiles,
} from "../support/metrics.ts";
import { type Environment, Sandbox } from "../support/sandbox.ts";
import { withheld } from "./staff.ts";
import { serveTeam } from "./support.ts";

const POLICY = { limits: [{ to: ["analyst"], min_group_size: 5 }] };
/** The saved query top_customers, without its limit of 3. */
const EVERY_CUSTOMER = { metrics: ["order_total"], dimensions: ["customer", "customer__tier"] };
const servers = await enginesWith(SHOP_DATA, "shop");
const ENGINES: [string, Environment][] = [
  ["files", { ASSAY_MAX_RESPONSE_BYTES: "4000000" }],
  ["ClickHouse", { ...servers.ClickHouse, ASSAY_DATA: undefined }],
  ["PostgreSQL", { ...servers.PostgreSQL, ASSAY_DATA: undefined }],
];

/** With floats rounded, since their sums depend on the order of the rows. */
const keyOf = (row: unknown[]) =>
  JSON.stringify(row.map((cell) => (typeof cell === "number" ? cell.toPrecision(9) : cell)));

for (const [index, [engine, env]] of ENGINES.entries()) {
  // Each engine takes a part of the cases.
  const step = process.env.ASSAY_STRESS === "full" ? 1 : 6;
  const casesOf = (format: string) =>
    readJsonLines(path.join(CASES, format, "cases.jsonl")).filter(
      (_, at) => (at + index) % step === 0,
    );

  for (const [format, model, tool] of [
    ["cube", CUBE_MODEL, "run_query"],
    ["dbt", DBT_MODEL, "query_metrics"],
  ]) {
    test(`${engine}, ${format}: each row of an answer is given as it is, or counted as withheld`, async (t) => {
      const files = { ...shopFiles(format === "dbt" ? "shop/" : "") };
      const { admin, callers } = await serveTeam(
        t,
        files,
        POLICY,
        { ana: "analyst" },
        { ...env, ASSAY_MODELS: model },
      );
      let shown = 0;
      await assertEach(casesOf(format), async (given) => {
        const args =
          format === "cube"
            ? { query: { ...given.query, limit: undefined, offset: undefined }, max_rows: 10000 }
            : metricArguments({ ...given, limit: undefined });
        const reply = await callers.ana.attempt(tool, args);
        if (reply.error) return assert.match(reply.error.message, /share rows|does not aggregate/);
        const isTop = given.saved_query === "top_customers";
        const whole = (await admin.call(tool, isTop ? EVERY_CUSTOMER : args)).rows.map(keyOf);
        for (const row of reply.rows) assert.ok(whole.includes(keyOf(row)), keyOf(row));
        if (isTop)
          return assert.equal(reply.rows.length, Math.min(3, whole.length - withheld(reply)));
        // Groups are counted before a filter on their figures.
        const all = reply.rows.length + withheld(reply);
        assert.ok(
          all === whole.length || (all > whole.length && given.query?.filters),
          `${all} of ${whole.length}`,
        );
        shown += reply.rows.length;
      });
      assert.ok(shown > 0);
    });
  }

  test(`${engine}: a model's groups are measured in the rows of each metric's own table`, async (t) => {
    const models = new Sandbox(t, {
      "shop.yml": `cubes:
  - name: orders
    sql_table: orders
    joins: [{ name: customers, relationship: many_to_one, sql: "{CUBE}.customer_id = {customers.id}" }]
    dimensions:
      - { name: id, sql: id, type: number, primary_key: true }
      - { name: customer, sql: customer_id, type: number }
      - { name: placed, sql: created_at, type: time }
    measures:
      - { name: count, type: count }
      - { name: first_two, type: count, filters: [{ sql: "{CUBE}.id <= 2" }] }
      - { name: running, type: count, rolling_window: { trailing: unbounded } }
      - { name: everyone, multi_stage: true, type: sum, sql: "{count}", group_by: [] }
  - name: customers
    sql_table: customers
    dimensions: [{ name: id, sql: id, type: number, primary_key: true }]
    measures: [{ name: most, sql: credit_limit, type: max }, { name: credit, sql: credit_limit, type: sum }]`,
    });
    const { admin, callers } = await serveTeam(
      t,
      shopFiles(),
      POLICY,
      { ana: "analyst" },
      { ...env, ASSAY_MODELS: models.data },
    );
    const run = (query: object) => callers.ana.call("run_query", { query, max_rows: 1000 });
    const sizes = await admin.rows(
      "SELECT customer_id, count(*) FROM orders GROUP BY 1 ORDER BY 1",
    );
    const large = sizes.filter(([, size]) => size >= 5);
    const dimensions = ["orders.customer"];
    const counted = await run({
      measures: ["orders.count"],
      dimensions,
      order: [[dimensions[0], "asc"]],
      total: true,
    });
    assert.deepEqual(
      [counted.rows, counted.total, withheld(counted)],
      [large, large.length, sizes.length - large.length],
    );
    assert.equal((await run({ dimensions })).rows.length, large.length);

    // The join repeats one customer for each of their orders.
    const own = [{ member: dimensions[0], operator: "equals", values: [String(large[0][0])] }];
    for (const query of [
      { measures: ["customers.most"], filters: own },
      { measures: ["customers.credit"], filters: own },
      { measures: ["orders.count", "orders.first_two"] },
    ]) {
      const reply = await run(query);
      assert.deepEqual([reply.rows, withheld(reply)], [[], 1]);
    }
    const timeDimensions = [
      { dimension: "orders.placed", granularity: "day", dateRange: ["2024-01-01", "2024-03-01"] },
    ];
    for (const [query, cause] of [
      [{ measures: ["orders.running"], timeDimensions }, /share rows/],
      [{ measures: ["orders.everyone"], dimensions }, /computed from other groups/],
      [{ dimensions: ["orders.id"], ungrouped: true }, /does not aggregate/],
    ] as const)
      assert.match((await callers.ana.failure("run_query", { query })).message, cause);
  });
}
