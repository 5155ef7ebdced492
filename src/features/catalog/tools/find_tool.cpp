#include "features/catalog/finder/coverage.h"
#include "features/catalog/tools/docs_search.h"
#include "features/catalog/tools/replies.h"
#include "features/catalog/tools/tools.h"
#include "server/mcp/tool_search.h"
#include "toolkit/paging.h"

namespace assay::catalog {
namespace {

using mcp::Argument;
using mcp::Call;

// Below this score, a tool has no more than a word in common with a question about data.
constexpr double kLeastToolScore = 2;

struct FindArguments {
  std::string query;
  std::string mode = "auto";
  std::int64_t limit = 8;
};

std::string call_text(std::string_view tool, const json::Object& arguments) {
  return fmt::format("{}({})", tool, json::write(arguments));
}

json::Object action(std::string_view tool, const json::Object& arguments, std::string_view why) {
  return {{"tool", tool}, {"args", arguments}, {"call", call_text(tool, arguments)}, {"why", why}};
}

json::Object describe_tool(const mcp::Tool& tool) {
  std::vector<std::string> required;
  for (const mcp::Parameter& parameter : tool.parameters) {
    if (parameter.is_required) required.push_back(parameter.name);
  }
  const std::string& description = tool.info.description;
  return {{"name", tool.info.name},
          {"summary", brief(description.substr(0, description.find(". ")), 160)},
          {"call", fmt::format("{}({})", tool.info.name, join(required, ", "))}};
}

json::Object describe_model(const Ranking& ranking, const Hit& hit) {
  const Entry& entry = *hit.entry;
  json::Object model = identify(entry);
  model.insert({{"title", entry.label.empty() ? entry.name : entry.label},
                {"module", json::string_or_null(module_of(entry))},
                {"tier", json::string_or_null(entry.tier)},
                {"description", brief(entry.description, 160)},
                {"score", rounded(hit.score)},
                {"matched_columns", matched_columns(ranking, hit)}});
  return model;
}

// The route, and the call to make next.
std::pair<const char*, json::Object> advise(const Coverage& coverage, const Ranking& governed,
                                            const std::vector<Hit>& models,
                                            std::span<const mcp::ToolSearch::Match> tools,
                                            const json::Array& docs) {
  if (!tools.empty() && tools.front().tool->info.toolset == "custom" &&
      tools.front().tool->info.name != "list_custom_tools") {
    return {"tool",
            action("get_tool_help", {{"names", json::strings({&tools.front().tool->info.name, 1})}},
                   "The team has a ready-made query for this.")};
  }
  if (!coverage.metrics.empty() && coverage.covered.size() > coverage.uncovered.size()) {
    const char* route = coverage.uncovered.empty() ? "semantic_ready" : "hybrid_ready";
    if (governed.is_defined_in_sql(coverage.metrics.front()))
      return {route, action("metric", {{"name", coverage.metrics.front()}},
                            "A governed metric fits. get_metric shows its parameters. If these "
                            "tools are not listed, use call_tool.")};
    return {route, action("query_metrics",
                          {{"metrics", json::strings(coverage.metrics)},
                           {"dimensions", json::strings(coverage.dimensions)}},
                          "A governed metric fits. Check it with get_metric_details, and add the "
                          "question's filters and dates.")};
  }
  if (!models.empty()) {
    const Entry& best = *models.front().entry;
    const char* why = "It matches best. Check its columns, then write SQL for execute_query.";
    if (best.kind != Entry::Kind::kTable)
      return {"sql", action("get_model_details", {{"model_name", best.name}}, why)};
    return {"sql", action("describe_table",
                          {{"table", best.table.table},
                           {"database", best.table.database},
                           {"source", best.source}},
                          why)};
  }
  if (!docs.empty())
    return {"docs", action("get_doc_chunk", {{"location", docs.front().at("location")}},
                           "No table matches, but this page does.")};
  if (!tools.empty())
    return {"tool",
            action("get_tool_help", {{"names", json::strings({&tools.front().tool->info.name, 1})}},
                   "No table matches, but this tool does.")};
  return {
      "none",
      action(
          "search_models", {},
          "No table matches, and no metric that can run. Try other words, or list what there is.")};
}

json::Object find(Finder& finder, watched_files::Watched<Docs>* docs, mcp::ToolSearch& tool_search,
                  const FindArguments& arguments, Call& call) {
  const std::string mode = to_lower(arguments.mode);
  if (!is_one_of(mode, {"auto", "answer", "chart", "report"}))
    throw Error(ErrorCode::kInvalidArgument, "mode must be auto, answer, chart or report.",
                "Leave it out for auto.");
  const CallContext context = finder.warehouse().timed(call.context);
  Ranking ranking =
      finder.search({arguments.query, /*includes_sources=*/true,
                     [](const Entry& entry) { return entry.kind != Entry::Kind::kExposure; }},
                    context);
  std::vector<Hit> models;
  json::Array metrics;
  for (const Hit& hit : ranking.hits) {
    if (hit.entry->has_rows()) {
      models.push_back(hit);
    } else if (std::ssize(metrics) < arguments.limit) {
      metrics.push_back(json::Object{{"name", hit.entry->name},
                                     {"label", hit.entry->label},
                                     {"executable", ranking.can_run(hit)}});
    }
  }

  std::vector<mcp::ToolSearch::Match> tools = tool_search.find(arguments.query, call.caller);
  std::erase_if(tools, [](const auto& match) {
    return match.score < kLeastToolScore || match.tool->info.name == "find";
  });
  json::Array top_tools;
  for (const auto& match : std::span(tools).first(
           std::min<std::size_t>({tools.size(), 3, static_cast<std::size_t>(arguments.limit)})))
    top_tools.push_back(describe_tool(*match.tool));
  const json::Array pages = top_docs(finder, docs, arguments.query, ranking.warnings, context);
  Ranking governed = finder.search_metrics(without_time_phrases(arguments.query), context);
  std::erase_if(governed.hits, [&](const Hit& hit) { return !governed.can_run(hit); });
  const auto [route, next] =
      advise(cover(arguments.query, governed.hits), governed, models, tools, pages);
  call.facts.routing = mcp::Facts::Routing{route, mode};
  call.facts.discovered.emplace();
  return toolkit::with_page({{"query", abbreviate(arguments.query, 300)},
                             {"mode", mode},
                             {"route", route},
                             {"recommended_action", next},
                             {"top_tools", std::move(top_tools)},
                             {"top_docs", pages},
                             {"top_metrics", std::move(metrics)},
                             {"total_metrics", ranking.hits.size() - models.size()}},
                            {"top_models", models.size(),
                             [&](std::size_t at) { return describe_model(ranking, models[at]); },
                             static_cast<std::size_t>(arguments.limit)},
                            ranking.warnings, finder.warehouse().limits().reply_bytes);
}

}  // namespace

void add_find_tool(mcp::Registry& registry, Finder& finder, watched_files::Watched<Docs>* docs) {
  using A = Argument<FindArguments>;
  registry.add(mcp::make_tool<FindArguments>(
      {.name = "find",
       .title = "Find the data for a question",
       .toolset = "catalog",
       .listing = mcp::Listing::kWithCore,
       .role = Role::kViewer,
       .risk = mcp::Risk::kReadOnly,
       .description = "Start here. Give the user's question, and get the tables, metrics, docs and "
                      "tools that fit it, and the call to make next.",
       .example = R"({"query": "Which airports have the worst delays?"})"},
      {query_argument<FindArguments>().required(),
       A("mode", &FindArguments::mode, "auto, answer, chart or report."),
       A("limit", &FindArguments::limit, "Most of each kind.").between(1, 25)},
      [&finder, docs, tools = std::make_shared<mcp::ToolSearch>(registry)](
          const FindArguments& arguments, Call& call) {
        return find(finder, docs, *tools, arguments, call);
      }));
}

}  // namespace assay::catalog
