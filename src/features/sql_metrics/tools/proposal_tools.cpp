#include <fmt/core.h>

#include "base/time.h"
#include "features/sql_metrics/tools/drafting_context.h"
#include "features/sql_metrics/tools/patch_arguments.h"
#include "features/sql_metrics/tools/tools.h"
#include "toolkit/paging.h"
#include "toolkit/queries.h"

namespace assay::sql_metrics {
namespace {

struct DraftArguments : Patch {
  std::int64_t proposal_id = 0;
  std::string subject;
  std::vector<std::string> seeds;
  std::string schema;
  std::string name;
  std::optional<std::string> join_rationale;
  std::optional<double> confidence;
};

json::Object proposal_summary(const Proposal& proposal) {
  const bool is_accepted = proposal.status == "accepted";
  return {{"proposal_id", proposal.id},
          {"kind", name_of(proposal.draft.kind)},
          {"name", proposal.draft.name},
          {"subject", abbreviate(proposal.subject, 300)},
          {"status", proposal.status},
          {"proposed_by", proposal.proposer},
          {"created_at", format_instant(proposal.created_at)},
          {"result_name", json::string_or_null(is_accepted ? proposal.draft.name : "")},
          {"notes", json::string_or_null(abbreviate(proposal.notes, 1000))}};
}

json::Object detail_of(const Proposal& proposal, std::size_t sql_bytes) {
  const snapshots::Definition& definition = proposal.draft.definition;
  const bool is_metric = proposal.draft.kind == snapshots::Kind::kMetric;
  json::Object entry = proposal_summary(proposal);
  entry.insert({{"revision", proposal.revision},
                {"replaces_version", proposal.draft.base_version},
                {"sql", abbreviate(definition.sql, sql_bytes)},
                {"source", json::string_or_null(definition.source)},
                {"database", json::string_or_null(definition.database)},
                {"grain", json::string_or_null(definition.grain)},
                {"description", definition.description},
                {is_metric ? "observe_minutes" : "refresh_minutes", definition.every_minutes},
                {"join_rationale", json::string_or_null(proposal.rationale)},
                {"confidence", or_null(proposal.confidence)},
                {"decided_by", json::string_or_null(proposal.decided_by)},
                {"decided_at", instant_or_null(proposal.decided_at)}});
  if (is_metric) {
    entry.insert(
        {{"params", definition.params},
         {"check_sql", json::string_or_null(abbreviate(definition.check_sql, sql_bytes / 2))},
         {"value_column", json::string_or_null(definition.value_column)},
         {"dimensions", json::strings(definition.dimensions)}});
  }
  toolkit::add_inputs(entry, definition.inputs, sql_bytes);
  snapshots::add_category(entry, proposal.draft.category);
  return entry;
}

json::Object with_trial(const MetricsContext& feature, const Proposal& proposal,
                        const Editor::Trial& trial) {
  const std::size_t reply_bytes = feature.warehouse.limits().reply_bytes;
  json::Object reply = detail_of(proposal, reply_bytes / 8);
  add_verdict(reply, trial.verdict);
  reply["status"] = proposal.status;
  reply.insert(
      {{"validated", true},
       {"result_id", trial.sample.receipt().id},
       {"next_step",
        "A person accepts or rejects it with `assay review`. Until then it is not in service."},
       {"warnings", json::strings(trial.warnings)},
       {"sample", json::Array()}});
  toolkit::ReplyBudget budget(reply_bytes, reply);
  for (json::Value& row : trial.sample.named_rows()) budget.add(reply["sample"], std::move(row));
  return reply;
}

void take_draft(const DraftArguments& given, Proposal& proposal) {
  apply(given, proposal.draft);
  if (given.confidence && (*given.confidence < 0 || *given.confidence > 1))
    throw Error(ErrorCode::kInvalidArgument, "confidence must be from 0 to 1.");
  if (given.confidence) proposal.confidence = given.confidence;
  proposal.rationale = given.join_rationale.value_or(proposal.rationale);
}

std::string name_from(std::string_view subject) {
  constexpr std::size_t kBytes = 40;
  std::string name;
  for (const char c : to_lower(trim(subject))) {
    if (name.size() < kBytes && (is_word_char(c) || !name.ends_with('_')))
      name += is_word_char(c) ? c : '_';
  }
  return name.substr(0, name.find_last_not_of('_') + 1);
}

json::Object propose(MetricsContext& feature, catalog::Finder& finder, snapshots::Kind kind,
                     const DraftArguments& given, Call& call) {
  const bool changes_one = !given.name.empty() && feature.definitions.find(kind, given.name);
  if (!given.sql && !changes_one) {
    if (trim(given.subject).empty())
      throw Error(ErrorCode::kInvalidArgument, "Give a subject, or a draft with name and sql.");
    return drafting_context(kind, given.subject, given.seeds, given.schema, finder,
                            feature.warehouse.timed(call.context));
  }
  Proposal proposal{.draft = feature.editor.draft(
                        kind, given.name.empty() ? name_from(given.subject) : given.name),
                    .subject = given.subject.empty() ? given.name : given.subject};
  take_draft(given, proposal);
  warehouse::QuerySession session(feature.warehouse, call.context, call.trail);
  const Editor::Trial trial = feature.proposals.add(proposal, session);
  return with_trial(feature, proposal, trial);
}

json::Object refine(MetricsContext& feature, const DraftArguments& given, Call& call) {
  Proposal proposal = feature.proposals.get_to_change(given.proposal_id, call.caller);
  if (Draft& draft = proposal.draft;
      !given.name.empty() && checked_name(draft.kind, given.name) != draft.name) {
    draft.name = checked_name(draft.kind, given.name);
    draft.base_version = 0;
  }
  take_draft(given, proposal);
  warehouse::QuerySession session(feature.warehouse, call.context, call.trail);
  const Editor::Trial trial = feature.proposals.update(proposal, session);
  json::Object reply = with_trial(feature, proposal, trial);
  reply["status"] = "refined";
  return reply;
}

struct ProposalListArguments {
  std::string status;
  std::string kind;
  std::string proposed_by;
  std::int64_t limit = 20;
};

json::Object list(MetricsContext& feature, const ProposalListArguments& given, Call& /*call*/) {
  const std::string status = to_lower(trim(given.status));
  if (!is_one_of(status, {"", "pending", "accepted", "rejected", "withdrawn", "superseded"}))
    throw Error(ErrorCode::kInvalidArgument,
                "status must be pending, accepted, rejected, withdrawn or superseded.");
  json::Array entries;
  for (const Proposal& proposal : feature.proposals.list(
           {status, given.kind.empty() ? "" : name_of(snapshots::kind_named(given.kind)),
            given.proposed_by},
           given.limit))
    entries.push_back(proposal_summary(proposal));
  return toolkit::with_list({}, "proposals", entries, feature.warehouse);
}

struct DecisionArguments {
  std::int64_t proposal_id = 0;
  std::string reason;
  std::optional<std::int64_t> revision;
};

Proposal to_decide(const MetricsContext& feature, const DecisionArguments& given,
                   const Call& call) {
  Proposal proposal = feature.proposals.get_to_change(given.proposal_id, call.caller);
  proposal.revision = given.revision.value_or(proposal.revision);
  return proposal;
}

json::Object close(MetricsContext& feature, const char* status, const DecisionArguments& given,
                   Call& call) {
  Proposal proposal = to_decide(feature, given, call);
  feature.proposals.close(proposal, status, given.reason, call.caller);
  return {{"status", proposal.status}, {"proposal_id", proposal.id}};
}

template <class Arguments>
Argument<Arguments> id_argument() {
  return Argument<Arguments>("proposal_id", &Arguments::proposal_id, "From list_proposals.")
      .required();
}

std::vector<Argument<DraftArguments>> draft_arguments(std::vector<Argument<DraftArguments>> first,
                                                      std::optional<snapshots::Kind> kind) {
  first.emplace_back("name", &DraftArguments::name,
                     "Letters, digits and _. That of one in service proposes its next version.");
  auto all = with_patch(std::move(first), kind);
  all.emplace_back("join_rationale", &DraftArguments::join_rationale,
                   "Why these tables and joins, for the reviewer.");
  all.emplace_back("confidence", &DraftArguments::confidence, "How sure you are, from 0 to 1.");
  return all;
}

std::vector<Argument<DraftArguments>> proposing_arguments(const char* seeds, snapshots::Kind kind) {
  return draft_arguments(
      {{"subject", &DraftArguments::subject, "What it is to be about."},
       {seeds, &DraftArguments::seeds, "Tables that the material must have."},
       {"schema", &DraftArguments::schema, "Look for material in this database only."}},
      kind);
}

}  // namespace

void add_proposal_tools(mcp::Registry& registry, MetricsContext& feature, catalog::Finder& finder) {
  registry.add(mcp::make_tool<DraftArguments>(
      {.name = "propose_metric",
       .title = "Propose a metric",
       .toolset = "proposals",
       .role = Role::kAnalyst,
       .risk = Risk::kServerStateWrite,
       .description = "Dry-run your draft of a new metric, and queue it for a person to review. "
                      "Given only a subject, get the material for a draft.",
       .example = R"({"name": "worst_delay", "sql": "SELECT max(delay) AS value FROM )"
                  R"(flights"})"},
      proposing_arguments("seed_sources", snapshots::Kind::kMetric),
      std::bind_front(propose, std::ref(feature), std::ref(finder), snapshots::Kind::kMetric)));
  registry.add(mcp::make_tool<DraftArguments>(
      {.name = "propose_cube",
       .title = "Propose a cube",
       .toolset = "proposals",
       .role = Role::kAnalyst,
       .risk = Risk::kServerStateWrite,
       .description = "Dry-run your draft of a new cube, and queue it for a person to review. "
                      "Given only a subject, get the material for a draft.",
       .example = R"({"name": "texas_airports", "sql": "SELECT iata, city FROM airports )"
                  R"(WHERE state = 'TX'"})"},
      proposing_arguments("seed_tables", snapshots::Kind::kCube),
      std::bind_front(propose, std::ref(feature), std::ref(finder), snapshots::Kind::kCube)));
  using L = Argument<ProposalListArguments>;
  registry.add(mcp::make_tool<ProposalListArguments>(
      {.name = "list_proposals",
       .title = "List proposals",
       .toolset = "proposals",
       .role = Role::kAnalyst,
       .risk = Risk::kReadOnly,
       .description =
           "List the proposed metrics and cubes, newest first, with what became of each.",
       .example = R"({"status": "pending"})"},
      {L("status", &ProposalListArguments::status,
         "pending, accepted, rejected, withdrawn or superseded."),
       L("kind", &ProposalListArguments::kind, "metric or cube."),
       L("proposed_by", &ProposalListArguments::proposed_by, "Only this caller's."),
       L("limit", &ProposalListArguments::limit, "Most proposals.").between(1, 100)},
      std::bind_front(list, std::ref(feature))));
  registry.add(mcp::make_tool<DecisionArguments>(
      {.name = "get_proposal",
       .title = "Read a proposal",
       .toolset = "proposals",
       .role = Role::kAnalyst,
       .risk = Risk::kReadOnly,
       .description = "Get a proposal's draft, status and review notes.",
       .example = R"({"proposal_id": 1})"},
      {id_argument<DecisionArguments>()},
      [&feature, &finder](const DecisionArguments& given, Call& call) {
        return snapshots::redact_private_names(
            detail_of(feature.proposals.get(given.proposal_id),
                      feature.warehouse.limits().reply_bytes / 3),
            finder, call);
      }));
  registry.add(mcp::make_tool<DraftArguments>(
      {.name = "refine_proposal",
       .title = "Change a proposal",
       .toolset = "proposals",
       .role = Role::kAnalyst,
       .risk = Risk::kServerStateWrite,
       .description =
           "Change your pending proposal. What is left out stays. The draft is run again first.",
       .example = R"({"proposal_id": 1, "description": "The longest delay, in minutes."})"},
      draft_arguments({id_argument<DraftArguments>()}, std::nullopt),
      std::bind_front(refine, std::ref(feature))));
  registry.add(mcp::make_tool<DecisionArguments>(
      {.name = "withdraw_proposal",
       .title = "Withdraw a proposal",
       .toolset = "proposals",
       .role = Role::kAnalyst,
       .risk = Risk::kServerStateWrite,
       .description = "Take your pending proposal out of the review queue.",
       .example = R"({"proposal_id": 1, "reason": "No longer needed."})"},
      {id_argument<DecisionArguments>(), {"reason", &DecisionArguments::reason, "Why."}},
      std::bind_front(close, std::ref(feature), "withdrawn")));
}

void add_review_tools(mcp::Registry& registry, MetricsContext& feature) {
  const std::vector<Argument<DecisionArguments>> arguments = {
      id_argument<DecisionArguments>(),
      {"reason", &DecisionArguments::reason, "For the proposer."},
      {"revision", &DecisionArguments::revision, "The one that was read."}};
  registry.add(mcp::make_tool<DecisionArguments>(
      {.name = "accept_proposal",
       .title = "Accept a proposal",
       .toolset = "review",
       .role = Role::kAdmin,
       .risk = Risk::kServerStateWrite,
       .description = "Accept a proposal",
       .example = R"({"proposal_id": 1})"},
      arguments, [&feature](const DecisionArguments& given, Call& call) {
        Proposal proposal = to_decide(feature, given, call);
        if (!given.revision && proposal.shown_revision >= 0)
          proposal.revision = proposal.shown_revision;
        warehouse::QuerySession session(feature.warehouse, call.context, call.trail);
        return describe(proposal.draft, feature.proposals.accept(proposal, given.reason, session));
      }));
  registry.add(mcp::make_tool<DecisionArguments>(
      {.name = "reject_proposal",
       .title = "Reject a proposal",
       .toolset = "review",
       .role = Role::kAdmin,
       .risk = Risk::kServerStateWrite,
       .description = "Reject a proposal",
       .example = R"({"proposal_id": 1, "reason": "One outlier decides it."})"},
      arguments, std::bind_front(close, std::ref(feature), "rejected")));
}

}  // namespace assay::sql_metrics
