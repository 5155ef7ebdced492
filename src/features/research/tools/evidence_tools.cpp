#include "base/text.h"
#include "base/time.h"
#include "base/wording.h"
#include "features/research/tools/tools.h"
#include "query/warehouse/kept_policy.h"
#include "toolkit/paging.h"
#include "toolkit/queries.h"

namespace assay::research {
namespace {

using mcp::Call;
using mcp::Risk;

constexpr std::size_t kMaxTitleBytes = 300;
constexpr std::size_t kMaxSummaryBytes = 2000;
constexpr std::size_t kMaxReferences = 50;

struct EvidenceArguments {
  std::string project_id;
  std::string kind;
  std::string ref_id;
  std::string phase;
  std::string title;
  std::string summary;
  std::string source;
  std::string database;
  std::string table;
  std::string statement;
  std::vector<std::string> applies_to;
  json::Array evidence_refs;
  double confidence = 0.5;
  std::string page_token;
  std::int64_t page_size = 20;
};
using EvidenceArgument = mcp::Argument<EvidenceArguments>;

Evidence evidence_of(std::string_view kind, std::string_view id, Phase phase,
                     std::string_view title, std::string_view summary) {
  return {wording::one_of("kind", kind, kEvidenceKinds),
          wording::filled("ref_id", id, kMaxTitleBytes), phase,
          wording::prose("title", title, kMaxTitleBytes),
          wording::prose("summary", summary, kMaxSummaryBytes)};
}

json::Object with_state(json::Object reply, const std::string& id, const Project& project) {
  reply["next_step"] = next_step_of(id, project);
  return reply;
}

json::Object attach(ResearchProjects& projects, const EvidenceArguments& given, Call& call) {
  Evidence evidence =
      evidence_of(given.kind, given.ref_id, phase_named(given.phase), given.title, given.summary);
  const Project project = projects.change(given.project_id, call.caller, [&](Project& each) {
    projects.resolve(evidence, each, call);
    evidence = each.attach(evidence);
  });
  return with_state(evidence.write(), given.project_id, project);
}

json::Object capture(ResearchProjects& projects, const EvidenceArguments& given, Call& call) {
  projects.open(given.project_id, call.caller).check_open();
  const warehouse::Source& source = projects.reports().warehouse.source(given.source, call.context);
  const CallContext context = projects.reports().warehouse.timed(call.context);
  const sql::TableName table = source.table(given.database, given.table, context);
  call.trail["tables"] = json::Array(1, json::Value(table.text()));
  json::Array columns;
  for (const engine::ColumnDescription& column : source.engine->describe(table, context).columns)
    columns.push_back(toolkit::column_entry(column));
  const Evidence evidence =
      evidence_of("schema_snapshot", short_id("schema_"),
                  phase_named(given.phase.empty() ? "mapping" : given.phase),
                  given.title.empty() ? abbreviate(table.text(), 200) : given.title,
                  fmt::format("{} has {} columns.", abbreviate(table.text(), 200), columns.size()));
  // Users' stores hold this shape: add to it, and never rename.
  const json::Object snapshot = {
      {"source", source.name},
      {"table", table.text()},
      {"captured_at", format_instant(unix_milliseconds())},
      {"policy", warehouse::origin_of_description(source, table, context).policy},
      {"columns", std::move(columns)}};
  const Project project = projects.change(given.project_id, call.caller, [&](Project& each) {
    each.attach(evidence);
    each.keep_snapshot(evidence.ref_id, snapshot);
  });
  return with_state(evidence.write(), given.project_id, project);
}

json::Object read_snapshot(ResearchProjects& projects, const EvidenceArguments& given, Call& call) {
  const Project project = projects.open(given.project_id, call.caller);
  Evidence evidence{"schema_snapshot", given.ref_id};
  projects.resolve(evidence, project, call);
  const json::Record snapshot(project.snapshots().at(given.ref_id));
  warehouse::Origin origin =
      warehouse::origin_of_tables(snapshot.text("source"), std::array{snapshot.text("table")});
  origin.policy = snapshot.object("policy");
  projects.reports().warehouse.check_still_readable({&origin, 1}, "That snapshot", call.context);
  const auto columns = snapshot.list("columns");
  return toolkit::with_page({{"ref_id", given.ref_id},
                             {"table", snapshot["table"]},
                             {"captured_at", snapshot["captured_at"]}},
                            {"columns", columns.size(), [&](std::size_t at) { return columns[at]; },
                             SIZE_MAX, given.ref_id, given.page_token},
                            {}, projects.reply_bytes());
}

// What a note or a finding cites becomes the project's evidence, so that verification sees it.
json::Array cite(const ResearchProjects& projects, const json::Array& references, Project& project,
                 const Call& call) {
  if (references.size() > kMaxReferences)
    throw Error(ErrorCode::kTooLarge,
                fmt::format("evidence_refs may hold at most {}.", kMaxReferences));
  using mcp::field;
  constexpr mcp::ValueType kText = mcp::ValueType::kString;
  json::Array cited;
  for (const json::Value& each : references) {
    const json::Record given = mcp::read_item(
        "Each of evidence_refs", each,
        {field("kind", kText, true), field("ref_id", kText, true), field("phase"), field("title"),
         field("summary"), field("next_step", mcp::ValueType::kObject)});
    Evidence evidence =
        evidence_of(given.text("kind"), given.text("ref_id"), phase_in_hand(project),
                    given.text("title"), given.text("summary"));
    projects.resolve(evidence, project, call);
    const auto known = std::ranges::find(project.evidence(), evidence.ref_id, &Evidence::ref_id);
    if (!given.text("phase").empty()) evidence.phase = phase_named(given.text("phase"));
    const Evidence& kept =
        known == project.evidence().end() ? project.attach(std::move(evidence)) : *known;
    cited.push_back(json::Object{{"kind", kept.kind},
                                 {"ref_id", kept.ref_id},
                                 {"phase", name_of(kept.phase)},
                                 {"title", kept.title},
                                 {"summary", abbreviate(kept.summary, 100)}});
  }
  return cited;
}

json::Object record(ResearchProjects& projects, json::Object item,
                    void (Project::*keep)(json::Object), const EvidenceArguments& given,
                    Call& call) {
  if (given.confidence < 0 || given.confidence > 1)
    throw Error(ErrorCode::kInvalidArgument, "confidence must be from 0 to 1.");
  item["confidence"] = given.confidence;
  const Project project = projects.change(given.project_id, call.caller, [&](Project& each) {
    each.check_open();
    item["evidence_refs"] = cite(projects, given.evidence_refs, each, call);
    (each.*keep)(item);
  });
  return with_state(std::move(item), given.project_id, project);
}

json::Object remember(ResearchProjects& projects, const EvidenceArguments& given, Call& call) {
  wording::prose("applies_to", join(given.applies_to, " "), kMaxSummaryBytes);
  return record(projects,
                {{"id", short_id("mem_")},
                 {"kind", wording::filled("kind", given.kind, kMaxTitleBytes)},
                 {"statement", wording::filled("statement", given.statement)},
                 {"applies_to", json::strings(given.applies_to)}},
                &Project::remember, given, call);
}

json::Object conclude(ResearchProjects& projects, const EvidenceArguments& given, Call& call) {
  if (given.evidence_refs.empty())
    throw Error(ErrorCode::kInvalidArgument, "A finding needs evidence.",
                R"(Give evidence_refs such as [{"kind": "query_result", "ref_id": "r_..."}].)");
  return record(projects,
                {{"id", short_id("find_")},
                 {"title", wording::filled("title", given.title, kMaxTitleBytes)},
                 {"conclusion", wording::filled("conclusion", given.statement)}},
                &Project::conclude, given, call);
}

json::Object page(ResearchProjects& projects, std::string_view list, const EvidenceArguments& given,
                  Call& call) {
  const Project project = projects.open(given.project_id, call.caller);
  json::Object reply = {{"project_id", given.project_id}, {"page_size", given.page_size}};
  json::Array items = list == "memory"     ? project.memory()
                      : list == "findings" ? project.findings()
                                           : json::Array();
  if (list == "evidence") {
    const auto phase = given.phase.empty() ? std::nullopt : std::optional(phase_named(given.phase));
    reply["phase"] = json::string_or_null(phase ? name_of(*phase) : "");
    for (const Evidence& each : project.evidence()) {
      if (phase.value_or(each.phase) == each.phase) items.push_back(each.write());
    }
  }
  return toolkit::with_page(std::move(reply),
                            {list, items.size(), [&](std::size_t at) { return items[at]; },
                             static_cast<std::size_t>(given.page_size),
                             given.project_id + std::string(list) + given.phase, given.page_token},
                            {}, projects.reply_bytes());
}

}  // namespace

void add_evidence_tools(mcp::Registry& registry, ResearchProjects& projects) {
  const EvidenceArgument project = project_argument<EvidenceArguments>();
  const EvidenceArgument title("title", &EvidenceArguments::title, "A few words on what it shows.");
  const EvidenceArgument references("evidence_refs", &EvidenceArguments::evidence_refs,
                                    "Each {kind, ref_id}, as for attach_research_evidence.");
  const EvidenceArgument confidence("confidence", &EvidenceArguments::confidence, "From 0 to 1.");
  const EvidenceArgument token = toolkit::page_token_argument<EvidenceArguments>();
  registry.add(mcp::make_tool<EvidenceArguments>(
      {.name = "attach_research_evidence",
       .title = "Attach evidence",
       .toolset = "research",
       .role = Role::kViewer,
       .risk = Risk::kServerStateWrite,
       .description = "Make a result, a chart or a report evidence of a research project. It then "
                      "never expires.",
       .example = R"({"project_id": "rp_746fe457c85d", "kind": "query_result", "ref_id": )"
                  R"("r_8d0bf08efadb608b", "phase": "execution"})"},
      {project,
       EvidenceArgument("kind", &EvidenceArguments::kind,
                        "query_result, semantic_query_result, schema_snapshot, chart or report.")
           .required(),
       EvidenceArgument("ref_id", &EvidenceArguments::ref_id,
                        "Its result_id, chart_id or report_id.")
           .required(),
       EvidenceArgument("phase", &EvidenceArguments::phase, "The current phase, or an earlier one.")
           .required(),
       title,
       EvidenceArgument("summary", &EvidenceArguments::summary,
                        "What it means for the hypothesis.")},
      std::bind_front(attach, std::ref(projects))));
  registry.add(mcp::make_tool<EvidenceArguments>(
      {.name = "capture_schema_snapshot",
       .title = "Keep a table's schema",
       .toolset = "research",
       .role = Role::kViewer,
       .risk = Risk::kServerStateWrite,
       .description = "Keep a table's columns, as they are now, as evidence of a research project.",
       .example = R"({"project_id": "rp_746fe457c85d", "table": "flights"})"},
      {project, toolkit::table_argument<EvidenceArguments>(),
       toolkit::database_argument<EvidenceArguments>(),
       toolkit::source_argument<EvidenceArguments>(),
       EvidenceArgument("phase", &EvidenceArguments::phase, "By default mapping."), title},
      std::bind_front(capture, std::ref(projects))));
  registry.add(mcp::make_tool<EvidenceArguments>(
      {.name = "get_schema_snapshot",
       .title = "Read a kept schema",
       .toolset = "research",
       .role = Role::kViewer,
       .risk = Risk::kReadOnly,
       .description = "Get the columns that capture_schema_snapshot kept.",
       .example = R"({"project_id": "rp_746fe457c85d", "ref_id": "schema_0d5c8e27b1a4"})"},
      {project, EvidenceArgument("ref_id", &EvidenceArguments::ref_id, "The snapshot.").required(),
       token},
      std::bind_front(read_snapshot, std::ref(projects))));
  registry.add(mcp::make_tool<EvidenceArguments>(
      {.name = "record_research_memory",
       .title = "Note a fact about the data",
       .toolset = "research",
       .role = Role::kViewer,
       .risk = Risk::kServerStateWrite,
       .description = "Keep a fact that later steps of a research project need, such as a unit, a "
                      "caveat or a join rule.",
       .example = R"({"project_id": "rp_746fe457c85d", "kind": "unit", "statement": "delay )"
                  R"(is in minutes."})"},
      {project,
       EvidenceArgument("kind", &EvidenceArguments::kind, "Such as caveat, unit or assumption.")
           .required(),
       EvidenceArgument("statement", &EvidenceArguments::statement, "The fact.").required(),
       EvidenceArgument("applies_to", &EvidenceArguments::applies_to, "Tables or columns."),
       references, confidence},
      std::bind_front(remember, std::ref(projects))));
  registry.add(mcp::make_tool<EvidenceArguments>(
      {.name = "record_research_finding",
       .title = "Record a finding",
       .toolset = "research",
       .role = Role::kViewer,
       .risk = Risk::kServerStateWrite,
       .description = "Record a conclusion of a research project, with the evidence for it.",
       .example = R"({"project_id": "rp_746fe457c85d", "title": "O'Hare leads", )"
                  R"("conclusion": "No airport has more departures.", "evidence_refs": )"
                  R"([{"kind": "query_result", "ref_id": "r_8d0bf08efadb608b"}]})"},
      {project, EvidenceArgument(title).required(),
       EvidenceArgument("conclusion", &EvidenceArguments::statement, "The claim.").required(),
       EvidenceArgument(references).required(), confidence},
      std::bind_front(conclude, std::ref(projects))));

  const EvidenceArgument page_size =
      EvidenceArgument("page_size", &EvidenceArguments::page_size, "Most entries a page.")
          .between(1, 200);
  registry.add(mcp::make_tool<EvidenceArguments>(
      {.name = "get_research_memory",
       .title = "List a project's notes",
       .toolset = "research",
       .role = Role::kViewer,
       .risk = Risk::kReadOnly,
       .description = "List the facts that a research project has noted.",
       .example = R"({"project_id": "rp_746fe457c85d"})"},
      {project, token, page_size}, std::bind_front(page, std::ref(projects), "memory")));
  registry.add(mcp::make_tool<EvidenceArguments>(
      {.name = "get_research_findings",
       .title = "List a project's findings",
       .toolset = "research",
       .role = Role::kViewer,
       .risk = Risk::kReadOnly,
       .description = "List a research project's findings, with their evidence.",
       .example = R"({"project_id": "rp_746fe457c85d"})"},
      {project, token, page_size}, std::bind_front(page, std::ref(projects), "findings")));
  registry.add(mcp::make_tool<EvidenceArguments>(
      {.name = "get_research_evidence",
       .title = "List a project's evidence",
       .toolset = "research",
       .role = Role::kViewer,
       .risk = Risk::kReadOnly,
       .description = "List the evidence of a research project.",
       .example = R"({"project_id": "rp_746fe457c85d"})"},
      {project, EvidenceArgument("phase", &EvidenceArguments::phase, "Only this phase's."), token,
       page_size},
      std::bind_front(page, std::ref(projects), "evidence")));
}

}  // namespace assay::research
