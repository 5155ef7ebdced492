// The storyteller's phases and gates.
import assert from "node:assert/strict";
import fs from "node:fs";
import { test } from "node:test";
import { SHOP } from "../support/data.ts";
import { addToken, serveShop } from "../support/http.ts";
import { Restarting } from "../support/restarting.ts";
import { Sandbox, serve } from "../support/sandbox.ts";
import type { Conversation } from "../support/server.ts";

const SCENES = [
  { index: 1, intent: "Ask for stock", role: "resolution" },
  { index: 0, intent: "Tea runs out", role: "tension" },
];
const SPEC = {
  relationship: "category_comparison",
  chart_family: "bar_vertical",
  focal_element: "Tea",
  action_title: "Tea brings in the most",
};
const STEPS: [string, object][] = [
  [
    "record_context_brief",
    {
      audience: "The buying committee",
      required_action: "Double the order of tea",
      mechanism: "memo",
    },
  ],
  ["record_big_idea", { sentence: "Tea earns most, so we should stock more of it." }],
  ["record_storyboard", { scenes: SCENES, narrative_order: "chronological" }],
  ["record_visual_spec", { scene_index: 0, ...SPEC }],
  ["record_visual_spec", { scene_index: 1, ...SPEC }],
  ["record_final_story", { title: "More tea", content_markdown: "Tea sells." }],
  [
    "run_clarity_checks",
    { checks: [{ test: "title_only_readthrough", passed: true }], weak_evidence: ["Three orders"] },
  ],
  ["record_accessibility_pass", { passed: true }],
  ["generate_story_report", {}],
];

function teller(server: Conversation, common = {}) {
  const call = (tool: string, args = {}) =>
    server.call(`storyteller_${tool}`, { ...common, ...args });
  const step = (at: number, args = {}) => call(STEPS[at][0], { ...STEPS[at][1], ...args });
  const refusal = (at: number, args = {}) =>
    server.failure(`storyteller_${STEPS[at][0]}`, { ...common, ...STEPS[at][1], ...args });
  const startUpTo = async (end: number) => {
    await call("start_session");
    for (let at = 0; at < end; at++) await step(at);
  };
  return { call, step, refusal, startUpTo };
}

test("a story runs from brief to report, with the server killed between every two steps", async (t) => {
  const server = new Restarting(new Sandbox(t, SHOP), { ASSAY_GATES: "off" });
  const { call, step } = teller(server);
  const sql = "SELECT item, sum(price) * 101 AS total FROM orders GROUP BY item";
  const { chart_id } = await server.call("generate_chart", {
    sql,
    chart_type: "bar",
    x_field: "item",
    y_field: "total",
  });
  const content_markdown = `Tea took 505, and cake 440.\n\n{{scene chart=${chart_id}}}\nSee how.\n{{/scene}}`;
  const replies = [await call("start_session")];
  for (const at of [0, 1, 2, 3, 4, 5, 6, 7])
    replies.push(await step(at, { 3: { chart_id }, 5: { content_markdown } }[at]));
  assert.deepEqual(
    replies.map((reply) => reply.phase),
    [
      "context",
      "narrative",
      "storyboard",
      "visual_design",
      "visual_design",
      "write",
      "critique",
      "accessibility",
      "handoff",
    ],
  );
  assert.deepEqual(
    replies[6].unverified.map((figure) => figure.text),
    ["440"],
  );

  const report = await step(8, { style: "scrollytelling" });
  assert.deepEqual(
    [report.presentation_mode, report.limitations, report.charts.length],
    ["scrollytelling", ["Weak evidence: Three orders"], 1],
  );
  assert.match(fs.readFileSync(report.path, "utf8"), /Tea earns most/);
  assert.deepEqual(
    [(await call("status")).phase, (await call("resume_session")).count],
    ["idle", 0],
  );
});

test("each step needs all those before it", async (t) => {
  const { call, step, refusal } = teller(await serve(t));
  assert.match((await refusal(0)).hint, /storyteller_start_session/);
  await call("start_session");
  for (let done = 0; done < 8; done++) {
    for (let later = done + 1; later < STEPS.length; later++) {
      if (STEPS[later][0] === STEPS[done][0]) continue;
      const { code, hint } = await refusal(later);
      assert.deepEqual([code, hint], ["GATE_UNMET", `Next is storyteller_${STEPS[done][0]}.`]);
    }
    await step(done);
  }
});

test("each part has its own rules, and a refused one changes nothing", async (t) => {
  const { call, refusal, startUpTo } = teller(await serve(t));
  await startUpTo(8);
  for (const [at, args, expected] of [
    [0, { audience: " The Team " }, /too vague/],
    [0, { required_action: "Decide" }, /at least 10/],
    [0, { mechanism: "podcast" }, /mechanism cannot be/],
    [1, { sentence: "An overview of tea sales:" }, /must be a sentence/],
    [2, { scenes: SCENES.slice(1) }, /2 to 50 scenes/],
    [2, { scenes: [SCENES[0], { ...SCENES[1], role: "setup" }] }, /role tension/],
    [2, { scenes: [SCENES[0], { ...SCENES[1], index: 1 }] }, /each index/],
    [3, { scene_index: 2 }, /no scene 2/],
    [3, { chart_family: "pie" }, /chart_family cannot be/],
    [3, { chart_id: "chart_9" }, /chart_9/],
    [5, { content_markdown: "{{chart:chart_9}}" }, /chart_9/],
    [6, { checks: [] }, /empty checklist/],
    [6, { checks: [{ test: "title_only_readthrough" }] }, /passed/],
  ] as const)
    assert.match((await refusal(at, args)).message, expected);
  assert.equal((await call("status")).phase, "handoff");
});

test("an edit voids the approvals, and a failed check rewinds to the phase at fault", async (t) => {
  const { step, refusal, startUpTo } = teller(await serve(t));
  await startUpTo(8);
  for (const edited of [0, 1, 2, 3, 5]) {
    assert.equal((await step(edited)).review_ready_for_handoff, false);
    assert.match((await refusal(8)).hint, /run_clarity_checks/);
    await step(6);
    assert.match((await refusal(8)).hint, /accessibility/);
    await step(7);
  }
  for (const [name, finding, phase, at] of [
    ["chart_type_audit", "The context is missing", "context", 0],
    ["fresh_eye_simulation", "The Big Idea is lost", "narrative", 1],
    ["reverse_storyboard", "", "storyboard", 2],
    ["chart_type_audit", "", "visual_design", 3],
    ["action_title_audit", "Too long", "write", 5],
  ] as const) {
    assert.equal(
      (await step(6, { checks: [{ test: name, passed: false, finding }] })).phase,
      phase,
    );
    assert.match((await refusal(6)).message, /sent the story back/);
    await step(at);
  }
  await step(6);
  assert.equal((await step(7, { passed: false })).phase, "write");
  assert.equal((await refusal(7)).code, "GATE_UNMET");
  const changed = await step(2, { scenes: [{ ...SCENES[0], intent: "Another" }, SCENES[1]] });
  assert.deepEqual(changed.scenes_without_spec, [1]);
});

test("stories are kept apart by caller and by analysis, and can be resumed", async (t) => {
  const server = await serveShop(t);
  const [one, two] = ["one", "two"].map((analysis_id) => teller(server.as(), { analysis_id }));
  await one.startUpTo(2);
  await two.startUpTo(0);
  const { session_id, phase } = await one.call("status");
  assert.deepEqual([phase, (await two.call("status")).phase], ["storyboard", "context"]);
  const stranger = server.as(addToken(server.box, "other"));
  assert.equal((await stranger.call("storyteller_status")).active, false);
  assert.equal(
    (await stranger.failure("storyteller_resume_session", { session_id })).code,
    "NOT_FOUND",
  );

  await one.call("end_session");
  assert.equal((await one.call("status")).active, false);
  const later = teller(server.as());
  assert.equal(
    (await later.call("resume_session")).sessions[0].next_step,
    "storyteller_record_storyboard",
  );
  assert.match(
    (await later.call("resume_session", { session_id })).recorded[1].content.sentence,
    /Tea earns most/,
  );
  assert.equal((await later.step(2)).session_id, session_id);
});
