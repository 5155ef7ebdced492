// Examples run in the order of their tools' declarations. The tables here hold the exceptions.

/** Tools that make a thing which the example of an earlier tool names. */
const FIRST = ["edit_cube", "edit_metric", "brain_ingest", "create_live_app"];
/** Later examples need the dashboard, and a manifest holds back every report after it. */
const LAST = [
  "delete_dashboard",
  "record_dispatch_manifest",
  "get_dispatch_manifest",
  "record_review",
];

/** A tool whose example is run, alone or with some arguments changed. */
export type Step = string | [tool: string, changes: object];

const CHART = ["execute_query", "generate_chart"];

/** What is run just before a tool's example. */
export const BEFORE: Record<string, Step[] | undefined> = {
  refine_proposal: ["propose_metric"],
  accept_proposal: ["propose_cube"],
  reject_proposal: ["propose_metric"],
  generate_charts: ["execute_query"],
  generate_chart: ["execute_query"],
  generate_report: CHART,
  attach_research_evidence: [
    ["plan_research_phase", { phase: "hypothesis" }],
    ["execute_research_phase", { phase: "hypothesis" }],
    ["plan_research_phase", { phase: "execution" }],
    ["execute_research_phase", { phase: "execution" }],
    "execute_query",
  ],
  storyteller_record_visual_spec: CHART,
  storyteller_record_final_story: [["storyteller_record_visual_spec", { scene_index: 1 }]],
  delete_report: [...CHART, "generate_report"],
  export_report: [...CHART, "generate_report"],
  list_report_archive: ["generate_report"],
};

export function inOrder(names: string[]) {
  const among = (some: string[]) => some.filter((name) => names.includes(name));
  const others = names.filter((name) => !FIRST.includes(name) && !LAST.includes(name));
  return [...among(FIRST), ...others, ...among(LAST)];
}
