#include <fmt/core.h>

#include <cmath>

#include "base/text.h"
#include "features/semantic/tools/common.h"
#include "features/semantic/tools/tools.h"
#include "toolkit/paging.h"

namespace assay::semantic {
namespace {

using mcp::Call;

struct SearchArguments {
  std::string question;
  std::int64_t limit = 3;
};

struct ReloadArguments {
  std::string agent_role;
};

json::Object topic_entry(const Model& model, const Topic& topic, std::size_t member_count) {
  json::Object entry = {{"name", topic.name},
                        {"kind", kind_of(model, topic)},
                        {"description", brief(topic.description, 300)},
                        {"member_count", member_count}};
  if (!topic.note.empty()) entry["note"] = brief(topic.note, 600);
  if (!topic.unsupported.empty())
    entry[topic.is_faulty ? "fault" : "unsupported"] = topic.unsupported;
  return entry;
}

json::Object search_model(const Runner& runner, const SearchArguments& given, Call& call) {
  const std::size_t bytes = runner.warehouse().limits().reply_bytes;
  const Models models = runner.layer().required(runner.warehouse().timed(call.context));
  const std::vector<TopicMatch> matches =
      search_topics(models, given.question, given.limit, /*prefers_views=*/false);
  json::Object operators;
  std::vector<std::string> warnings = models.problems;
  std::vector<json::Object> entries;
  for (const TopicMatch& match : matches) {
    json::Object& entry =
        entries.emplace_back(topic_entry(*match.model, *match.topic, match.members.size()));
    entry["members"] = json::Array();
    toolkit::ReplyBudget budget(bytes * 3 / 4 / matches.size(), entry);
    for (const Member* member : match.members) {
      json::Object item = {{"name", member->name},
                           {"kind", kind_of(*match.model, *member)},
                           {"type", name_of(member->type)}};
      if (!member->description.empty()) item["description"] = brief(member->description, 200);
      if (!member->note.empty()) item["note"] = brief(member->note, 400);
      if (!member->unsupported.empty()) item["unsupported"] = member->unsupported;
      if (!budget.add(entry["members"], std::move(item))) {
        warnings.push_back(fmt::format("Not all members of {} fit this reply.", match.topic->name));
        break;
      }
      if (member->kind == Member::Kind::kSegment) continue;
      const bool is_number_metric =
          member->kind == Member::Kind::kMetric && member->type == ValueType::kNumber;
      operators[is_number_metric ? kind_of(*match.model, *member) : name_of(member->type)] =
          json::strings(operators_of(*match.model, *member));
    }
  }
  if (matches.empty()) warnings.emplace_back("Nothing matches. describe_model lists all there is.");
  return toolkit::with_page(
      {{"operators", std::move(operators)}},
      {"results", entries.size(), [&](std::size_t at) { return entries[at]; }}, warnings, bytes);
}

json::Object describe_model(const Runner& runner, const std::string& token, Call& call) {
  const std::size_t bytes = runner.warehouse().limits().reply_bytes;
  const Models models = runner.layer().required(runner.warehouse().timed(call.context));
  const auto topics = list_topics(models);
  json::Object reply = {{"saved_queries", json::Array()}};
  toolkit::ReplyBudget budget(bytes / 4, reply);
  for (const auto& loaded : models.all) {
    for (const SavedQuery& saved : loaded->model.saved_queries) {
      budget.add(reply["saved_queries"],
                 json::Object{{"name", saved.name},
                              {"description", brief(saved.description, 160)},
                              {"metrics", json::strings(saved.metrics)}});
    }
  }
  const auto item = [&](std::size_t at) {
    return topic_entry(*topics[at].first, *topics[at].second,
                       public_members(*topics[at].second).size());
  };
  return toolkit::with_page(std::move(reply),
                            {"models", topics.size(), item, SIZE_MAX, "describe_model", token},
                            models.problems, bytes);
}

json::Object reload(const Runner& runner, Call& call) {
  const CallContext context = runner.warehouse().timed(call.context);
  Layer& layer = runner.layer();
  if (layer.last_served().hash.empty()) layer.current(context);
  const Layer::Version before = layer.last_served();
  layer.expire();
  const Stopwatch stopwatch;
  const Models models = layer.current(context);
  std::string stale_reason;
  std::size_t metrics = 0;
  std::size_t approved = 0;
  std::size_t executable = 0;
  std::size_t tables = 0;
  for (const auto& loaded : models.all) {
    if (stale_reason.empty()) stale_reason = layer.stale_reason(loaded->model, context);
    tables += std::ranges::count(loaded->model.tables, true, &Table::is_public);
    for (const catalog::Entry& entry : loaded->metrics->entries()) {
      ++metrics;
      approved +=
          loaded->model.metrics[loaded->model.member(entry.name)->index].is_approved ? 1 : 0;
      executable += entry.is_executable ? 1 : 0;
    }
  }
  const Layer::Version after = layer.last_served();
  return {
      {"changed", before.hash != after.hash},
      {"before_hash", before.hash},
      {"after_hash", after.hash},
      {"manifest_hash_before", before.digests.manifest},
      {"manifest_hash_after", after.digests.manifest},
      {"catalog_hash_before", before.digests.catalog},
      {"catalog_hash_after", after.digests.catalog},
      {"execution_available", !models.all.empty() && stale_reason.empty()},
      {"stale_reason", json::string_or_null(stale_reason)},
      {"metric_count", metrics},
      {"model_count", tables},
      {"approved_metric_count", approved},
      {"error", json::string_or_null(abbreviate(join(models.problems, " "), 2000))},
      {"runtime_stats", json::Object{{"load_seconds", std::round(stopwatch.seconds() * 1e3) / 1e3},
                                     {"executable_metric_count", executable}}}};
}

}  // namespace

void add_model_tools(mcp::Registry& registry, const Runner& runner) {
  using A = mcp::Argument<SearchArguments>;
  registry.add(mcp::make_tool<SearchArguments>(
      {.name = "search_model",
       .title = "Search the semantic model",
       .toolset = "semantic",
       .listing = runner.layer().has_cubes() ? mcp::Listing::kWithCore : mcp::Listing::kWithToolset,
       .role = Role::kViewer,
       .risk = mcp::Risk::kReadOnly,
       .description =
           "Get the cubes, views or semantic models that fit a question, with their members' ids, "
           "types and filter operators.",
       .example = R"({"question": "mean delay by state"})"},
      {A("question", &SearchArguments::question, "A question, or a few words.").required(),
       A("limit", &SearchArguments::limit, "Most results.").between(1, 10)},
      [&runner](const SearchArguments& given, Call& call) {
        return search_model(runner, given, call);
      }));
  registry.add(mcp::make_tool<toolkit::PageArguments>(
      {.name = "describe_model",
       .title = "List the semantic model",
       .toolset = "semantic",
       .role = Role::kViewer,
       .risk = mcp::Risk::kReadOnly,
       .description = "List every cube, view and semantic model, and dbt's saved queries.",
       .example = R"({})"},
      {toolkit::page_token_argument<toolkit::PageArguments>()},
      [&runner](const toolkit::PageArguments& given, Call& call) {
        return describe_model(runner, given.page_token, call);
      }));
}

void add_reload_tool(mcp::Registry& registry, const Runner& runner) {
  registry.add(mcp::make_tool<ReloadArguments>(
      {.name = "reload_semantic_registry",
       .title = "Read the model files again",
       .toolset = "semantic",
       .role = Role::kAnalyst,
       .risk = mcp::Risk::kServerStateWrite,
       .description = "Read every model file again, and learn what changed and whether metrics can "
                      "run. A file that "
                      "does not load leaves its last good model in service.",
       .example = R"({})"},
      {agent_role_argument<ReloadArguments>()},
      [&runner](const ReloadArguments& /*given*/, Call& call) { return reload(runner, call); }));
}

}  // namespace assay::semantic
