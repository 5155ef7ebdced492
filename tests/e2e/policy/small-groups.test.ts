// min_group_size for SQL, cubes and SQL metrics. Each expected figure is worked out here from the CSV.
import assert from "node:assert/strict";
import { test } from "node:test";
import { range } from "../support/data.ts";
import { seeded } from "../support/faults.ts";
import { enginesWith } from "../support/metrics.ts";
import { mark } from "../support/sales.ts";
import type { Environment } from "../support/sandbox.ts";
import { BY_TEAM, FOLDER, LONE, open, pay, STAFF, withheld } from "./staff.ts";

const servers = await enginesWith(FOLDER, "hr");
const ENGINES: [string, Environment][] = [
  ["files", {}],
  ["ClickHouse", { ...servers.ClickHouse, ASSAY_DATA: undefined }],
  ["PostgreSQL", { ...servers.PostgreSQL, ASSAY_DATA: undefined }],
];

const ANSWERS: [sql: string, rows: unknown[][], withheld: number][] = [
  [
    `${BY_TEAM} GROUP BY team ORDER BY team;`,
    [
      ["ops", pay("ops")],
      ["sales", pay("sales")],
      [null, pay(null)],
    ],
    1,
  ],
  // Legal would come first, and would pass the HAVING.
  [`${BY_TEAM} GROUP BY 1 ORDER BY 2 DESC LIMIT 1`, [["sales", pay("sales")]], 1],
  [
    `${BY_TEAM} AS s GROUP BY team HAVING count(*) = 1 OR count(*) = 9 -- one`,
    [["ops", pay("ops")]],
    1,
  ],
  [`${BY_TEAM} GROUP BY team HAVING max(id) < 0`, [], 1],
  // The count would tell a small group's size if it heeded a HAVING that some small group passes.
  [
    `${BY_TEAM} WHERE team IN ('ops', 'legal') GROUP BY team HAVING count(*) >= 4`,
    [["ops", pay("ops")]],
    1,
  ],
  [
    `${BY_TEAM} WHERE team IN ('ops', 'legal') GROUP BY team HAVING count(*) > 4`,
    [["ops", pay("ops")]],
    0,
  ],
  ["SELECT team, sum(bonus) FROM staff WHERE team = 'ops' GROUP BY 1 HAVING count(*) >= 5", [], 1],
  [
    `SELECT sum(salary) FROM (${BY_TEAM} GROUP BY team HAVING COUNT(*) >= 5) AS teams`,
    [[pay() - pay("legal")]],
    0,
  ],
  [
    `${BY_TEAM} WHERE site = 'lyon' AND team IS NOT NULL GROUP BY team`,
    [["sales", pay("sales", "lyon")]],
    1,
  ],
  ["SELECT email, salary FROM staff GROUP BY email, salary", [], STAFF.length],
  ["SELECT count(*), sum(salary) FROM staff", [[STAFF.length, pay()]], 0],
  ["SELECT max(salary) FROM staff WHERE team = 'legal'", [], 1],
  // No row and one row must look alike.
  ["SELECT max(salary) FROM staff WHERE team = 'nobody'", [], 1],
  // Of the nine in ops, only one has a bonus.
  [
    "SELECT team, count(bonus) FROM staff GROUP BY team ORDER BY 1",
    [
      ["sales", 11],
      [null, 0],
    ],
    2,
  ],
  [
    "SELECT upper(site) AS s, count(DISTINCT team) FROM staff GROUP BY s ORDER BY s",
    [
      ["GENT", 3],
      ["LYON", 2],
    ],
    0,
  ],
  [
    "SELECT site, sum(n) OVER (ORDER BY site) FROM (SELECT site, count(*) AS n FROM staff GROUP BY site) AS sites ORDER BY 1",
    [
      ["gent", 14],
      ["lyon", 26],
    ],
    0,
  ],
];

const REFUSED: [sql: string, cause: RegExp, engine?: "ClickHouse" | "PostgreSQL"][] = [
  ["SELECT * FROM staff", /does not aggregate/],
  ["SELECT DISTINCT email FROM staff", /does not aggregate/],
  ["SELECT (SELECT salary FROM staff WHERE team = 'legal')", /does not aggregate/],
  ["WITH staff AS (SELECT * FROM staff) SELECT count(*) FROM staff", /does not aggregate/],
  [
    "SELECT count(*) FROM staff WHERE id < (SELECT salary FROM staff WHERE id = 1)",
    /does not aggregate/,
  ],
  ["SELECT n, salary FROM (SELECT count(*) AS n FROM staff) AS a, staff", /does not aggregate/],
  [
    "SELECT sum(salary) FROM staff UNION ALL SELECT sum(salary) FROM staff WHERE id <> 21",
    /two reads/,
  ],
  ["SELECT a.email, max(a.salary) FROM staff AS a, staff AS b GROUP BY 1", /join could repeat/],
  ["SELECT sum(salary) OVER () FROM staff", /window/],
  ["SELECT team, sum(salary) FROM staff GROUP BY ROLLUP (team)", /subtotal/],
  ["SELECT sum(CASE WHEN team = 'legal' THEN salary END) FROM staff", /pick out one row/],
  ["SELECT sum(salary / (1 + 1000000 * abs(id - 21))) FROM staff", /pick out one row/],
  ["SELECT sum(salary) FILTER (WHERE id = 21) FROM staff", /pick out one row/],
  ["SELECT count(*), array_agg(salary) FROM staff", /array_agg cannot be shown/],
  [
    "SELECT sum(n) FROM (SELECT count(*) AS n FROM staff GROUP BY team) AS teams",
    /further from 1 group/,
  ],
  ["EXPLAIN SELECT * FROM staff", /a plan/],
  ["SELECT argMax(email, salary) FROM staff", /argMax cannot be shown/, "ClickHouse"],
  ["SELECT count(), * APPLY groupArray FROM staff", /cannot be shown/, "ClickHouse"],
  ["SELECT sumIf(salary, id = 21) FROM staff", /pick out one row/, "ClickHouse"],
  ["SELECT team, sum(salary) FROM staff GROUP BY team WITH TOTALS", /subtotal/, "ClickHouse"],
  [
    "SELECT max(salary) FROM staff WHERE id = 21 AND arrayJoin(range(9)) >= 0",
    /repeat a row/,
    "ClickHouse",
  ],
  ["SELECT sum(x) FROM staff WHERE (salary * (id = 21) AS x) >= 0", /alias x/, "ClickHouse"],
  ["SELECT count(*), s.json_agg FROM staff AS s", /json_agg/, "PostgreSQL"],
  [
    "SELECT email FROM staff GROUP BY email, 0 * generate_series(1, 9)",
    /generate_series/,
    "PostgreSQL",
  ],
];

/** With its decimals, which come as texts, as numbers. */
const plain = (rows: unknown[][]) =>
  rows.map((row) =>
    row.map((cell) => (typeof cell === "string" && /^\d/.test(cell) ? Number(cell) : cell)),
  );

for (const [engine, env] of ENGINES) {
  test(`${engine}: SQL gives the large groups, counts the others, or is refused`, async (t) => {
    const { ana, admin } = await open(t, env);
    for (const [sql, rows, count] of ANSWERS) {
      const reply = await ana.query(sql);
      assert.deepEqual([plain(reply.rows), withheld(reply)], [rows, count], sql);
    }
    const bound = await ana.query(
      "SELECT {by:Identifier}, count(*) FROM staff WHERE id > {id:Int32} GROUP BY 1 HAVING count(*) > {n:Int32}",
      { params: { by: "team", id: 6, n: 5 } },
    );
    assert.deepEqual([bound.rows, withheld(bound)], [[["ops", 9]], 1]);
    for (const [sql, cause, only] of REFUSED) {
      if (only && (only === "PostgreSQL") !== (engine === "PostgreSQL")) continue;
      const error = await ana.failure("execute_query", { sql });
      assert.equal(error.code, "NOT_ALLOWED", sql);
      assert.match(error.message, cause, sql);
    }
    assert.deepEqual(await admin.rows("SELECT salary FROM staff WHERE id = 21"), [[Number(LONE)]]);

    // An engine quotes what it cannot convert, in an error or a warning.
    const casts = ["CAST(email AS integer)"];
    if (engine !== "PostgreSQL") casts.push("toInt32OrZero(email)");
    for (const cast of casts) {
      const args = { sql: `SELECT count(*) FROM staff WHERE ${cast} >= 0` };
      assert.match(JSON.stringify(await admin.attempt("execute_query", args)), /@example/, cast);
      assert.doesNotMatch(JSON.stringify(await ana.attempt("execute_query", args)), /@example/);
    }
    const loose = await ana.failure("execute_query", { sql: "SELECT email, count(*) FROM staff" });
    assert.match(loose.message, /GROUP BY/);

    const values = await ana.call("get_dimension_values", { table: "staff", column: "team" });
    assert.deepEqual(
      [values.values.map((each) => each.value), withheld(values)],
      [["sales", "ops", null], 1],
    );
    const described = JSON.stringify(await ana.call("describe_table", { table: "staff" }));
    assert.doesNotMatch(described, /@example|987654/);
  });

  test(`${engine}: no total of a pivot or a metric stands beside withheld groups`, async (t) => {
    const { vic, ana, admin } = await open(t, env);
    const dimensions = ["team", "site", "hired"];
    await admin.call("edit_cube", { name: "staff", sql: "SELECT * FROM staff", dimensions });
    const sql = "SELECT sum(salary) AS value FROM cubes.staff";
    await admin.call("edit_metric", {
      name: "pay",
      sql,
      check_sql: "SELECT value > 0 AS ok, value FROM metric",
    });
    const asked = { cube: "staff", measure: "salary" };

    const whole = await vic.call("cube_pivot", {
      ...asked,
      rows: ["site"],
      cols: ["hired__month"],
    });
    assert.deepEqual(
      [Number(whole.grand_total), Number(whole.matrix[0].total)],
      [pay(), pay(undefined, "gent")],
    );
    const pivots = [
      await vic.call("cube_pivot", { ...asked, rows: ["team"], cols: ["site"] }),
      await vic.call("pivot", { metric: "pay", rows: "team", cols: "site" }),
    ];
    for (const pivot of pivots) {
      assert.deepEqual(
        plain(pivot.matrix.map(({ row, cells, total }) => [row, ...Object.values(cells), total])),
        [
          ["ops", pay("ops", "gent"), null, null],
          ["sales", pay("sales", "gent"), pay("sales", "lyon"), null],
          [null, null, pay(null), null],
        ],
      );
      assert.deepEqual([pivot.grand_total, ...Object.values(pivot.col_totals)], [null, null, null]);
      assert.deepEqual(Object.values(pivot.result_ids), [pivot.result_id, null, null, null]);
      assert.equal(withheld(pivot), 2);
    }

    const total = await vic.call("metric", { name: "pay" });
    assert.deepEqual([Number(total.value), total.status], [pay(), "pass"]);
    const period = await mark();
    const sliced = await vic.call("metric", { name: "pay", group_by: ["team"] });
    const compared = await vic.call("compare", {
      metric: "pay",
      period_a: period,
      period_b: period,
      by: "team",
    });
    assert.deepEqual([sliced.count, compared.count, withheld(sliced)], [3, 3, 1]);
    assert.deepEqual([sliced.total_result_id, compared.result_ids.a], [null, null]);
    for (const reply of [sliced, compared])
      assert.doesNotMatch(JSON.stringify(reply), new RegExp(`\\b(${pay()}|${LONE}|legal)\\b`));

    // What an admin publishes may have conditions, each of which must take in enough rows.
    const share =
      "SELECT sum(CASE WHEN team = {team} THEN salary ELSE 0 END) AS value FROM cubes.staff";
    const params = { team: "sales" };
    await admin.call("edit_metric", { name: "team_pay", sql: share, params });
    await admin.call("edit_metric", {
      name: "rest",
      sql: "SELECT {metric:pay} - {metric:team_pay} AS value",
    });
    assert.equal(Number((await vic.call("metric", { name: "rest" })).value), pay() - pay("sales"));
    const narrow = await vic.call("metric", { name: "team_pay", params: { team: "legal" } });
    assert.deepEqual([narrow.value, withheld(narrow)], [null, 1]);
    assert.match(
      (await vic.failure("metric", { name: "rest", params: { team: "legal" } })).message,
      /min_group_size/,
    );
    assert.match(
      (await ana.failure("propose_metric", { name: "mine", sql: share, params })).message,
      /pick out/,
    );
    assert.doesNotMatch(
      JSON.stringify(await ana.call("describe_cube", { name: "staff" })),
      /@example/,
    );
  });
}

// If a reply is the same whatever the withheld cells hold, nothing of them can be worked out from it.
test("a pivot does not depend on what its withheld cells hold", async (t) => {
  const random = seeded(Number(process.env.ASSAY_SEED ?? 24));
  const below = (count: number) => Math.floor(random() * count);
  const AXES = ["a", "b", "c", "d"];
  const rows = range(150).map(() =>
    AXES.map((_, at) => Math.min(below(2 + 2 * at), below(3 + at))),
  );
  const rounds = range(10).map(() => {
    const axes = [0, 1, 2, 3]
      .map((at) => [random(), at])
      .sort(([x], [y]) => x - y)
      .map(([, at]) => at);
    axes.length = 2 + below(2);
    const keyOf = (row: number[]) => axes.map((at) => row[at]).join();
    const sizeOf = (row: number[]) => rows.filter((other) => keyOf(other) === keyOf(row)).length;
    const first = rows.map(() => 1 + below(1000));
    const second = rows.map((row, at) => (sizeOf(row) < 5 ? 2000 + below(1000) : first[at]));
    return { axes, keyOf, sizeOf, first, second, down: below(axes.length + 1) };
  });
  const header = [...AXES, ...rounds.flatMap((_, at) => [`first${at}`, `second${at}`])];
  const lines = rows.map((row, at) => [
    ...row,
    ...rounds.flatMap((each) => [each.first[at], each.second[at]]),
  ]);
  const { vic, admin } = await open(t, {}, { "cells.csv": [header, ...lines].join("\n") });
  await admin.call("edit_cube", { name: "cells", sql: "SELECT * FROM cells", dimensions: AXES });

  let smallCells = 0;
  for (const [at, { axes, keyOf, sizeOf, first, down }] of rounds.entries()) {
    const names = axes.map((axis) => AXES[axis]);
    const aggregate = ["avg", "max", "count_distinct"][below(3)];
    const seen = async (field: string) => {
      const measures = [{ field }, { field, aggregate }];
      const reply = await vic.call("cube_pivot", {
        cube: "cells",
        rows: names.slice(0, down),
        cols: names.slice(down),
        measures,
      });
      const stored: number[][][] = [];
      for (const result_id of Object.values(reply.result_ids).filter(Boolean))
        stored.push((await vic.pages("get_result", { result_id })).flatMap((page) => page.rows));
      const text = JSON.stringify([{ ...reply, warnings: withheld(reply) }, stored]);
      return { reply, cells: stored[0], text: text.replaceAll(field, "").replace(/r_\w{16}/g, "") };
    };
    const one = await seen(`first${at}`);
    assert.equal((await seen(`second${at}`)).text, one.text);

    const sums: Record<string, number> = {};
    const small = new Set<string>();
    for (const [index, row] of rows.entries()) {
      if (sizeOf(row) < 5) small.add(keyOf(row));
      else sums[keyOf(row)] = (sums[keyOf(row)] ?? 0) + first[index];
    }
    const shown = one.cells.map((cell) => [cell.slice(0, axes.length).join(), cell[axes.length]]);
    assert.deepEqual([Object.fromEntries(shown), withheld(one.reply)], [sums, small.size]);
    smallCells += small.size;
  }
  assert.ok(smallCells > 0);
});
