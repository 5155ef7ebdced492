// min_group_size for SQL, cubes and SQL metrics. Each expected figure is worked out here from the CSV.
import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { test, type TestContext } from "node:test";
import { seeded } from "../support/faults.ts";
import { range } from "../support/data.ts";
import { CASES, enginesWith } from "../support/metrics.ts";
import { type Environment, type Files, Sandbox } from "../support/sandbox.ts";
import { mark } from "../support/sales.ts";
import { serveTeam } from "./support.ts";

const FOLDER = path.join(CASES, "staff");
const CSV = fs.readFileSync(path.join(FOLDER, "csv/staff.csv"), "utf8");
const STAFF = CSV.trim()
  .split("\n")
  .slice(1)
  .map((line) => line.split(","))
  .map(([, , team, site, salary]) => ({ team: team || null, site, salary: Number(salary) }));
/** The salary of the one person in legal. */
const LONE = "987654";

const pay = (team?: string | null, site?: string) =>
  STAFF.filter(
    (each) => (team === undefined || each.team === team) && each.site === (site ?? each.site),
  ).reduce((sum, each) => sum + each.salary, 0);
const limitOf = (size: number) => ({
  limits: [{ to: ["analyst", "viewer"], min_group_size: size }],
});
const ROLES = { ana: "analyst", vic: "viewer" } as const;

/** How many groups a reply says that it withholds. */
function withheld({ warnings }: { warnings: string[] }) {
  const found = /^Withheld by min_group_size: (\d+) groups? of fewer than/.exec(warnings[0] ?? "");
  return Number(found?.[1] ?? 0);
}

async function open(t: TestContext, env: Environment = {}, files: Files = { "staff.csv": CSV }) {
  const team = await serveTeam(t, files, limitOf(5), ROLES, env);
  return { ...team, ...team.callers };
}

const servers = await enginesWith(FOLDER, "hr");
const ENGINES: [string, Environment][] = [
  ["files", {}],
  ["ClickHouse", { ...servers.ClickHouse, ASSAY_DATA: undefined }],
  ["PostgreSQL", { ...servers.PostgreSQL, ASSAY_DATA: undefined }],
];

const BY_TEAM = "SELECT team, sum(salary) AS salary FROM staff";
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

test("exports, copies, charts, dashboards, custom tools and the Metric Lab get only large groups", async (t) => {
  const tools = new Sandbox(t, {
    "tools.yaml": `tools:
  - name: pay_of
    description: A team's pay.
    parameters: {team: {type: String}}
    sql: SELECT sumIf(salary, team = {team:String}) FROM staff`,
  });
  const { ana, admin } = await open(t, { ASSAY_CUSTOM_TOOLS: path.join(tools.data, "tools.yaml") });
  const sql = `${BY_TEAM} WHERE team IS NOT NULL GROUP BY team ORDER BY team`;
  const large = [
    ["ops", pay("ops")],
    ["sales", pay("sales")],
  ];

  const exported = await ana.call("export_query", { sql });
  assert.deepEqual(
    fs.readFileSync(exported.path, "utf8").replaceAll('"', "").trim().split(/\r?\n/).slice(1),
    large.map(String),
  );
  assert.equal(withheld(exported), 1);
  const copiesOf = (part: string) =>
    [
      ["create_scratch_table", { name: "teams", sql: part }],
      ["create_simulation_sandbox", { sandbox_id: "teams", table_name: "t", source_query: part }],
      ["execute_query", { sql: "SELECT sum(salary) FROM t", using: { t: { sql: part } } }],
    ] as const;
  const raw = "SELECT * FROM staff";
  for (const [tool, args] of [
    ...copiesOf(raw),
    ["export_query", { sql: raw }],
    ["get_sample_data", { table: "staff" }],
  ] as const)
    assert.match((await ana.failure(tool, args)).message, /does not aggregate/, tool);

  // A total of a copy without legal would pass for the whole, even to an admin.
  for (const [tool, args] of copiesOf(sql))
    assert.match((await ana.failure(tool, args)).message, /would lack 1 group/, tool);
  for (const [tool, args] of copiesOf(sql.replace("ORDER", "HAVING count(*) >= 5 ORDER")))
    assert.equal(withheld(await ana.call(tool, args)), 0, tool);
  assert.deepEqual(await ana.rows("SELECT * FROM scratch.teams ORDER BY 1"), large);

  const { result_id } = await ana.query(sql);
  const chart = { result_id, x_field: "team", y_field: "salary" };
  assert.match(
    JSON.stringify(await ana.call("generate_chart", { ...chart, chart_type: "bar" })),
    /are not drawn/,
  );
  for (const [tool, args] of [
    ["generate_chart", { ...chart, chart_type: "pie" }],
    ["generate_chart", { ...chart, chart_type: "waterfall" }],
    ["execute_query", { sql: "SELECT sum(salary) FROM t", using: { t: { result_id } } }],
    ["generate_report", { title: "Pay", content_markdown: `{{calc:${result_id} sum(salary)}}` }],
  ] as const)
    assert.match((await ana.failure(tool, args)).message, /small groups are withheld/, tool);

  const { slug } = await admin.call("publish_dashboard", {
    name: "Pay",
    html: "<p>",
    shared: true,
  });
  const page = await ana.call("call_app_tool", {
    app: "dashboard",
    name: "dashboard_query",
    arguments: { slug, arguments: { sql }, can_leak: false },
  });
  assert.deepEqual(page.rows.map(Object.values), large);
  const explored = await ana.call("call_app_tool", {
    app: "metric_lab",
    name: "explore",
    arguments: { table: "staff", measures: ["sum:salary"], dimensions: ["team"] },
  });
  assert.deepEqual(
    [explored.rows, withheld(explored)],
    [[large[1], large[0], [null, pay(null)]], 1],
  );
  assert.deepEqual((await ana.call("pay_of", { team: "ops" })).rows, [[pay("ops")]]);
  assert.deepEqual((await ana.call("pay_of", { team: "legal" })).rows, []);
});

test("what was kept without the limit, or under a lower one, is not shown", async (t) => {
  const { ana, vic, admin, setPolicy } = await open(t);
  const sql = `${BY_TEAM} GROUP BY team HAVING count(*) >= 6`;
  const results: string[] = [];
  for (const policy of [{ rules: [] }, limitOf(2), limitOf(5), limitOf(6)]) {
    setPolicy(policy);
    results.push((await ana.query(sql)).result_id);
    await ana.call("create_scratch_table", { name: `copy${results.length}`, sql });
  }
  setPolicy(limitOf(5));
  for (const [at, result_id] of results.entries()) {
    const replies = [
      await ana.attempt("get_result", { result_id }),
      await ana.attempt("execute_query", { sql: `SELECT * FROM scratch.copy${at + 1}` }),
    ];
    for (const { error } of replies) assert.equal(error?.code, at < 2 ? "NOT_ALLOWED" : undefined);
  }

  await admin.call("edit_metric", {
    name: "legal",
    sql: "SELECT sum(salary) AS value FROM staff WHERE team = 'legal'",
    check_sql: "SELECT value < 0 AS ok FROM metric",
  });
  await admin.call("materialize_metric", { name: "legal" });
  for (const [tool, args] of [
    ["metric_history", { name: "legal" }],
    ["scoreboard", {}],
    ["breaching_kpis", {}],
  ] as const) {
    const [whole, limited] = [await admin.call(tool, args), await vic.call(tool, args)];
    assert.match(JSON.stringify(whole), new RegExp(LONE));
    assert.deepEqual(whole.warnings, []);
    assert.doesNotMatch(JSON.stringify(limited), new RegExp(LONE));
    assert.match(limited.warnings.join(), /^The recorded values of legal are withheld/, tool);
  }
});

test("under a limit for everyone, no cube or alert passes over a small group", async (t) => {
  const alerts = new Sandbox(t, {
    "alerts.yaml": `alerts:
  - {name: high, sql: "SELECT site || team AS entity_key, max(salary) AS score FROM staff WHERE team IS NOT NULL GROUP BY 1", threshold: 100000}`,
  });
  const { admin, setPolicy } = await open(t, {
    ASSAY_ALERTS: path.join(alerts.data, "alerts.yaml"),
    ASSAY_SCHEDULE_SECONDS: "0",
  });
  setPolicy({ limits: [{ to: ["*"], min_group_size: 5 }] });
  const cubeBy = (column: string) => ({
    name: "pay",
    sql: `SELECT ${column}, sum(salary) AS salary FROM staff GROUP BY 1`,
  });
  assert.match((await admin.failure("edit_cube", cubeBy("team"))).message, /would lack 1 group/);
  await admin.call("edit_cube", cubeBy("site"));
  assert.deepEqual(await admin.rows("SELECT sum(salary) FROM cubes.pay"), [[pay()]]);
  const swept = await admin.attempt("run_alert_sweep");
  assert.match(JSON.stringify(swept), /small groups are withheld/);
});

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
