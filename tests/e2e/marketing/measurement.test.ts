// Marketing-mix models, their causal review, attribution, and the two together.
import assert from "node:assert/strict";
import { test, type TestContext } from "node:test";
import { range } from "../support/data.ts";
import { Sandbox, serve } from "../support/sandbox.ts";
import { FIRST_WEEK, simulateJourneys, simulateMix } from "../support/simulated_mix.ts";
import { bothShops } from "../support/warehouses.ts";

const shops = await bothShops();
const MIX = simulateMix(2);
const FIT = { sql: "SELECT * FROM mix", kpi: "sales", media: MIX.names, controls: ["price"] };
const edgesOf = (text: string) =>
  text.split(" ").map((edge) => ({ from: edge.split(">")[0], to: edge.split(">")[1] }));
const SOUND = "m0>sales m1>sales m2>sales price>sales season>sales season>m0";
const near = (actual: number, expected: number) =>
  assert.ok(
    Math.abs(actual - expected) <= 1e-6 * Math.max(1, Math.abs(expected)),
    `${actual} for ${expected}`,
  );
const sum = (values: number[]) => values.reduce((total, each) => total + each, 0);

/** The median error of the fitted contributions, and how often their intervals hold the truth. */
async function accuracyOn(t: TestContext, mixes: (typeof MIX)[], args = {}) {
  const server = await serve(
    t,
    Object.fromEntries(mixes.map((mix, n) => [`mix${n}.csv`, mix.csv])),
  );
  const errors = [];
  let covered = 0;
  for (const [n, mix] of mixes.entries()) {
    const sql = `SELECT * FROM mix${n}`;
    const { media } = await server.call("fit_mmm", { ...FIT, sql, media: mix.names, ...args });
    for (const [at, { truth }] of mix.media.entries()) {
      errors.push(Math.abs(media[at].contribution / truth - 1));
      covered += Number(
        media[at].contribution_low <= truth && truth <= media[at].contribution_high,
      );
    }
  }
  const median = errors.sort((a, b) => a - b)[errors.length / 2];
  const coverage = covered / errors.length;
  t.diagnostic(`median error ${median}, coverage ${coverage}`);
  return { median, coverage };
}

test("on 50 simulations, contributions are near the truth and their intervals cover it", async (t) => {
  const mixes = range(50).map((n) => simulateMix(n + 1));
  const { median, coverage } = await accuracyOn(t, mixes);
  assert.ok(median <= 0.15 && coverage >= 0.8, `${median}, ${coverage}`);
});

test("intervals also cover the truth when spend neither carries over nor saturates", async (t) => {
  const mixes = range(30).map((n) => simulateMix(n + 1, 2, 104, true));
  const { median, coverage } = await accuracyOn(t, mixes, { resamples: 60 });
  assert.ok(median <= 0.06 && coverage >= 0.8, `${median}, ${coverage}`);
});

test("a fit is repeatable in any row order, and bad data name their cause", async (t) => {
  const server = await serve(t, { "mix.csv": MIX.csv });
  const fit = await server.call("fit_mmm", FIT);
  assert.deepEqual(
    (await server.call("fit_mmm", { ...FIT, sql: "SELECT * FROM mix ORDER BY price" })).media,
    fit.media,
  );
  assert.deepEqual([fit.directional, Object.keys(fit.chart_ids).length], [false, 4]);
  near(fit.baseline + fit.lift, fit.kpi_total);
  const changed = (columns: string, rest = "") => ({
    ...FIT,
    sql: `SELECT * REPLACE (${columns}) FROM mix ${rest}`,
  });
  const gapped = await server.call(
    "fit_mmm",
    changed("m0 AS m0", "WHERE week < '2023-01-01' AND toDayOfMonth(week) != 3"),
  );
  assert.deepEqual([gapped.directional, gapped.weeks], [true, 50]);
  near(gapped.baseline + gapped.lift, gapped.kpi_total);
  assert.match(
    (await server.call("simulate_budget", { model_id: gapped.model_id })).warnings.join(),
    /not fitted/,
  );
  assert.match(
    (
      await server.call(
        "fit_mmm",
        changed("if(week = '2024-12-23', sales / 7, sales / 1) AS sales"),
      )
    ).warnings.join(),
    /far from the model, and can bend it: 2024-12-23\./,
  );
  assert.match(
    (await server.call("fit_mmm", changed("m0 + m1 / 20 AS m1"))).warnings.join(),
    /m1 moves closely with m0/,
  );
  for (const [args, expected] of [
    [changed("7 AS m1"), /m1 is the same in every week/],
    [changed("m0 * 2 AS m1"), /m1 is perfectly collinear with m0,/],
    [changed("m0 + m1 AS m2"), /m2 is perfectly collinear with .* and others/],
    [changed("m0 - 5 AS m0"), /m0 has negative spend for 202/],
    [changed("m0 AS m0", "LIMIT 20"), /too few weeks/],
    [changed("'high' AS price"), /no number/],
    [changed("toStartOfMonth(week) AS week"), /several rows/],
    [{ ...FIT, media: ["m0", "sales"] }, /given twice/],
  ] as const)
    assert.match((await server.failure("fit_mmm", args)).message, expected);
});

test("a report is blocked until its model's latest review passes, and a budget keeps its total and bounds", async (t) => {
  const box = new Sandbox(t, { "mix.csv": MIX.csv });
  const server = await box.serve({ ASSAY_GATES: "off" });
  const { model_id, chart_ids, result_id } = await server.call("fit_mmm", FIT);
  const plan = await server.call("simulate_budget", { model_id });
  near(
    sum(plan.media.map((each) => each.proposed_spend)),
    sum(plan.media.map((each) => each.current_spend)),
  );
  assert.ok(plan.gain > 0 && plan.media.every((each) => Math.abs(each.change) <= 0.3 + 1e-9));
  // At the optimum, no medium that could give up money earns less from it than one that could take it.
  for (const giver of plan.media.filter((each) => each.change > -0.2999))
    for (const taker of plan.media.filter((each) => each.change < 0.2999))
      assert.ok(giver.proposed_marginal_roi >= taker.proposed_marginal_roi * 0.999);
  assert.match(
    (await server.failure("simulate_budget", { model_id, weekly_budget: 1 })).message,
    /can be from/,
  );

  const report = (content_markdown: string) =>
    server.attempt("generate_report", { title: "Mix", content_markdown });
  const review = (edges: string, nodes?: object[]) =>
    server.call("review_causal_dag", { model_id, edges: edgesOf(edges), nodes });
  const texts = [
    Object.values(chart_ids)
      .map((id) => `{{chart:${id}}}`)
      .join("\n\n"),
    `{{value:${result_id} roi medium=m0}}`,
    `{{chart:${plan.chart_ids.reallocation}}}`,
  ];
  for (const text of texts) assert.equal((await report(text)).error.code, "GATE_UNMET");
  assert.equal((await review(SOUND)).verdict, "PASS");
  for (const text of texts) assert.equal((await report(text)).error, undefined);
  const verified = box.run(["verify", (await report(texts[1])).report_id]);
  assert.deepEqual([verified.status, /computed/.test(verified.stdout)], [0, true]);

  for (const [more, nodes, failed, fix] of [
    ["demand>m1 demand>sales", [], "back_doors", /Add demand to the controls/],
    ["demand>m1 demand>sales", [{ name: "demand", observed: false }], "back_doors", /experiment/],
    ["a>m1 a>price b>price b>sales", [{ name: "a", observed: false }], "back_doors", /Add b/],
    ["m0>price", [], "nested_regressors", /Leave price out/],
    ["m0>sales", [{ name: "m2", contains: ["m1"] }], "nested_regressors", /Subtract/],
    [
      "m0>sales",
      [
        { name: "m0", time: 2 },
        { name: "sales", time: 1 },
      ],
      "time_order",
      /arrow/,
    ],
    ["sales>m2", [], "acyclic", /earlier and a later/],
  ] as const) {
    const { verdict, checks, fixes } = await review(`${SOUND} ${more}`, [...nodes]);
    assert.deepEqual(
      [verdict, checks.find((check) => check.status === "fail").name],
      ["BLOCK", failed],
    );
    assert.match(fixes[0], fix);
  }
  assert.match(
    (await review(SOUND.replace("m2>sales", "m2>other"))).fixes.join(),
    /Add that arrow/,
  );
  assert.equal((await report(texts[0])).error.code, "GATE_UNMET");
});

// Each of 200 users has each of these journeys: the channels with their days, and the days of conversions.
const JOURNEYS: [string, number[]][] = [
  ["a0 b7", [14]],
  ["a3", [3]],
  ["b0 a50 a60", [55]],
  ["b1", []],
  ["b2 b4", [5]],
  ["", [9]],
];

for (const shop of [undefined, ...shops]) {
  test(`${shop?.engine ?? "embedded"}: every method equals its closed form`, async (t) => {
    const server = await serve(t, {}, shop && { ASSAY_URL: shop.url() });
    const time = (day: number | string) =>
      `CAST('${new Date(FIRST_WEEK + Number(day) * 86400000).toISOString().slice(0, 10)} 00:00:00' AS timestamp)`;
    const copies = (rows: string[], count: number) =>
      `SELECT n * 10 + kind AS user_id, one.* FROM (${rows.join(" UNION ALL ")}) AS one, ${shop?.series(count) ?? `(SELECT number AS n FROM numbers(${count})) AS series`}`;
    const touches = JOURNEYS.flatMap(([path], kind) =>
      (path ? path.split(" ") : []).map(
        (touch) =>
          `SELECT ${kind} AS kind, ${time(touch.slice(1))} AS touched_at, '${touch[0]}' AS channel`,
      ),
    );
    const conversions = JOURNEYS.flatMap(([, days], kind) =>
      days.map(
        (day) => `SELECT ${kind} AS kind, ${time(day)} AS converted_at, ${kind + 1} AS value`,
      ),
    );
    const attribute = (count: number) =>
      server.call("attribute_conversions", {
        touches_sql: copies(touches, count),
        conversions_sql: copies(conversions, count),
        identity_grain: "user",
      });
    const reply = await attribute(200);
    assert.deepEqual(
      [reply.conversions, reply.tracked_conversions, reply.journeys, reply.tracked_value],
      [1000, 800, 1200, 2200],
    );
    const [a, b] = reply.channels;
    // a goes on to b in 1 of 4 steps and converts in 2; b stays in 1 of 4 and converts in 2. So b = a = 2/3.
    const removal = [1 - ((1 / 3) * (2 / 3)) / (2 / 3), 1 - ((2 / 3) * (1 / 2)) / (2 / 3)];
    // Alone, a converts 2 of 3 and b 1 of 2. Together they convert 1 of 1.
    const shapley = 400 + (200 * (2 / 3 + (1 - 1 / 2))) / 2;
    const expected = {
      first_touch: 600,
      last_touch: 400,
      linear: 500,
      time_decay: 400 + 200 / 3,
      markov: (800 * removal[0]) / sum(removal),
      shapley,
    };
    for (const [method, credit] of Object.entries(expected)) {
      near(a[method], credit);
      near(b[method], 800 - credit);
    }
    near(b.removal_effect, removal[1]);
    assert.deepEqual(
      (await server.call("get_result", { result_id: reply.result_ids.values })).rows.map(
        (row) => row[2],
      ),
      [1200, 1000],
    );
    assert.deepEqual(
      reply.sweep.map((each) => each.coverage),
      [0.8, 0.8, 0.8, 0.8],
    );
    assert.deepEqual(
      [(await attribute(100)).methods.length, (await attribute(7)).methods.length],
      [4, 0],
    );
    const coarse = (at: string) => ({
      touches_sql: copies(
        ["'a'", "'b'", "NULL"].map(
          (channel) => `SELECT 0 AS kind, ${at} AS touched_at, ${channel} AS channel`,
        ),
        1000,
      ),
      conversions_sql: copies(
        [`SELECT 0 AS kind, CAST('2022-01-03' AS date) AS converted_at`],
        1000,
      ),
      identity_grain: "user",
      sweep: false,
    });
    const tied = await server.call(
      "attribute_conversions",
      coarse("CAST('2022-01-03 15:00:00' AS timestamp)"),
    );
    assert.ok(
      tied.coverage === 1 && Math.abs(tied.channels[0].first_touch - 500) < 80,
      JSON.stringify(tied.channels),
    );
    assert.match(
      tied.warnings.join(),
      /1000 touches share their instant.*no time of day.*1000 touches lack/,
    );
    assert.match(
      (await server.failure("attribute_conversions", coarse("1672653600000"))).message,
      /touched_at is of the type/,
    );
    assert.match(
      (
        await server.failure("attribute_conversions", {
          touches_sql: "SELECT 1 AS id",
          conversions_sql: "SELECT 1",
          identity_grain: "user",
        })
      ).message,
      /no column user_id/,
    );
  });
}

async function measured(t: TestContext) {
  const server = await serve(t, { "mix.csv": MIX.csv, ...simulateJourneys(MIX) });
  const attribute = (where = "") =>
    server.call("attribute_conversions", {
      touches_sql: "SELECT * FROM touches",
      conversions_sql: `SELECT * FROM conversions ${where}`,
      identity_grain: "user",
      sweep: false,
    });
  return { server, attribute, model: await server.call("fit_mmm", FIT) };
}

test("a report on both methods needs them reconciled, and credit stays within the lift", async (t) => {
  const { server, attribute, model } = await measured(t);
  const attribution = await attribute();
  const reasons = {
    grain_justification: "Each signs in with one account.",
    selection_bias: "Searchers were keen already, so this is an upper bound.",
  };
  const reconcile = (args = {}) =>
    server.call("reconcile_measurement", {
      model_id: model.model_id,
      attribution_id: attribution.attribution_id,
      ...args,
    });
  const failed = async (args = {}) =>
    (await reconcile(args)).checks
      .filter((check) => check.status === "fail")
      .map((check) => check.name);
  assert.deepEqual(await failed(), ["mmm_review", "identity_grain", "selection_bias"]);
  await server.call("review_causal_dag", { model_id: model.model_id, edges: edgesOf(SOUND) });
  assert.deepEqual(await failed({ ...reasons, claimed_credit: attribution.tracked_conversions }), [
    "incrementality_bound",
  ]);
  assert.deepEqual(
    await failed({
      ...reasons,
      attribution_id: (await attribute("WHERE user_id % 2 = 1")).attribution_id,
    }),
    ["conversion_consistency"],
  );
  const both = {
    title: "Both",
    content_markdown: `{{chart:${model.chart_ids.shares}}}\n\n{{chart:${attribution.chart_ids.credit}}}`,
  };
  assert.match((await server.failure("generate_report", both)).hint, /reconcile_measurement/);

  const reply = await reconcile({ ...reasons, costs: { mail: 100, search: 1000, video: 200 } });
  assert.deepEqual([reply.verdict, reply.checks.length], ["PASS", 8]);
  near(
    sum(reply.channels.map((each) => each.calibrated_credit)) + reply.unexplained_or_untracked,
    reply.lift,
  );
  near(reply.unexplained_or_untracked / reply.lift, 1 - attribution.coverage);
  assert.ok(
    Math.abs(reply.lift / sum(MIX.media.map(({ effect }) => effect[100] + effect[101])) - 1) < 0.3,
  );
  [130, 910, 260].forEach((cost, at) => near(reply.channels[at].proposed_cost, cost));
  assert.match((await server.call("generate_report", both)).limitations.join(), /observational/);
});
