#include "base/nearest.h"
#include "features/catalog/tools/docs_search.h"
#include "features/catalog/tools/replies.h"
#include "features/catalog/tools/tools.h"
#include "toolkit/paging.h"

namespace assay::catalog {
namespace {

using mcp::Argument;
using mcp::Call;

struct ModelSearch {
  std::string query;
  std::vector<std::string> tags;
  std::string module;
  std::int64_t limit = 10;
  std::int64_t detail_top_n = 5;
  std::string page_token;
};

// A filter that nothing could pass is most likely misspelt.
void check_filter(const Ranking& ranking, std::string_view what, const std::string& wanted,
                  std::vector<std::string> Entry::* member) {
  std::set<std::string> known;
  for (const auto& catalog : ranking.catalogs) {
    for (const Entry& entry : catalog->entries()) {
      if (is_among(entry.*member, wanted)) return;
      known.insert((entry.*member).begin(), (entry.*member).end());
    }
  }
  throw Error(ErrorCode::kNotFound, fmt::format("There is no {} {}.", what, abbreviate(wanted)),
              known.empty() ? "Leave it out."
                            : nearest_hint(wanted, std::vector(known.begin(), known.end())));
}

Ranking rank_models(Finder& finder, const ModelSearch& search, Call& call) {
  const auto accepts = [&](const Entry& entry) {
    return entry.has_rows() && (search.module.empty() || is_among(entry.folders, search.module)) &&
           std::ranges::all_of(search.tags,
                               [&](const std::string& tag) { return is_among(entry.tags, tag); });
  };
  Ranking ranking = finder.search({.text = search.query, .accepts = accepts},
                                  finder.warehouse().timed(call.context));
  if (!ranking.hits.empty()) return ranking;
  try {
    if (!search.module.empty()) check_filter(ranking, "module", search.module, &Entry::folders);
    for (const std::string& tag : search.tags) check_filter(ranking, "tag", tag, &Entry::tags);
  } catch (const Error& error) {
    ranking.warnings.push_back(error.with_hint());
  }
  return ranking;
}

json::Object describe_hit(const Ranking& ranking, const Hit& hit, std::size_t description_bytes) {
  json::Object result = identify(*hit.entry);
  result.insert({{"description", brief(hit.entry->description, description_bytes)},
                 {"module", json::string_or_null(module_of(*hit.entry))},
                 {"score", rounded(hit.score)},
                 {"matched_columns", matched_columns(ranking, hit)}});
  return result;
}

struct HitLimits {
  std::size_t hits;
  std::size_t description_bytes;
};

// Adds a page of the hits to `reply`. The trace learns of the models that fit it.
json::Object with_hits(json::Object reply, const Finder& finder, const ModelSearch& search,
                       const Ranking& ranking, HitLimits limits, Call& call) {
  std::vector<mcp::Facts::Model>& shown = call.facts.discovered.emplace();
  const auto item = [&](std::size_t at) {
    const Hit& hit = ranking.hits[at];
    shown.push_back({hit.entry->name, std::string(module_of(*hit.entry))});
    return describe_hit(ranking, hit, limits.description_bytes);
  };
  reply = toolkit::with_page(
      std::move(reply),
      {.list = "results",
       .total = ranking.hits.size(),
       .item = item,
       .limit = limits.hits,
       .scope = json::write(json::Array{search.query, search.module, json::strings(search.tags)}),
       .token = search.page_token},
      ranking.warnings, finder.warehouse().limits().reply_bytes);
  // The pager may have asked for one more item than fits.
  shown.resize(reply.at("results").as_array().size());
  return reply;
}

json::Object search_models(Finder& finder, const ModelSearch& search, Call& call) {
  const Ranking ranking = rank_models(finder, search, call);
  call.facts.detailed.emplace();
  return with_hits({}, finder, search, ranking,
                   {.hits = static_cast<std::size_t>(search.limit), .description_bytes = 200},
                   call);
}

json::Object discover_models(Finder& finder, const ModelSearch& search, Call& call) {
  constexpr std::size_t kHits = 50;
  constexpr std::size_t kColumns = 20;
  Ranking ranking = rank_models(finder, search, call);
  const std::size_t reply_bytes = finder.warehouse().limits().reply_bytes;
  json::Object reply = {{"details", json::Array()}};
  toolkit::ReplyBudget budget(reply_bytes * 2 / 3, reply);
  std::vector<std::string>& detailed = call.facts.detailed.emplace();
  const std::size_t wanted = search.page_token.empty()
                                 ? std::min<std::size_t>(search.detail_top_n, ranking.hits.size())
                                 : 0;
  for (const Hit& hit : std::span(ranking.hits).first(wanted)) {
    const Entry& entry = *hit.entry;
    json::Object detail = identify(entry);
    detail.insert({{"description", brief(entry.description, 600)},
                   {"materialized", json::string_or_null(entry.materialized)},
                   {"tags", json::strings(entry.tags)},
                   {"column_count", entry.columns.size()},
                   {"columns", json::Array()}});
    for (const Column* column :
         relevant_columns(entry, ranking.columns_of(hit), kColumns, /*fills_up=*/true))
      detail["columns"].as_array().push_back(
          json::Object{{"name", column->name},
                       {"type", column->type},
                       {"description", brief(column->description, 100)}});
    if (!budget.add(reply["details"], std::move(detail))) {
      ranking.warnings.emplace_back(
          "Not all the details fit this reply. get_model_details has them.");
      break;
    }
    detailed.push_back(entry.name);
  }
  return with_hits(std::move(reply), finder, search, ranking,
                   {.hits = kHits, .description_bytes = 60}, call);
}

struct DataSearch {
  std::string query;
  std::int64_t limit = 8;
  std::string schema;
};

json::Object search_data(Finder& finder, watched_files::Watched<Docs>* docs,
                         const DataSearch& search, Call& call) {
  const CallContext context = finder.warehouse().timed(call.context);
  const auto accepts = [&](const Entry& entry) {
    return entry.kind != Entry::Kind::kExposure &&
           (search.schema.empty() || equals_ignoring_case(entry.table.database, search.schema));
  };
  Ranking ranking = finder.search({search.query, /*includes_sources=*/true, accepts}, context);
  call.facts.discovered.emplace();
  // A governed figure comes before the tables, unless it is a far worse match.
  const float bar = ranking.hits.empty() ? 0 : ranking.hits.front().score * 0.7F;
  const auto others = std::ranges::stable_partition(ranking.hits, [bar](const Hit& hit) {
    return hit.entry->kind == Entry::Kind::kMetric && hit.score >= bar;
  });
  std::ranges::stable_partition(others, [bar](const Hit& hit) {
    return hit.entry->materialized == "cube" && hit.score >= bar;
  });
  const auto item = [&](std::size_t at) {
    const Hit& hit = ranking.hits[at];
    const Entry& entry = *hit.entry;
    return json::Object{{"object", entry.table.table.empty() ? entry.name : entry.table.text()},
                        {"kind", entry.materialized == "cube" ? "cube" : entry.kind_name()},
                        {"name", entry.name},
                        {"source", entry.source},
                        {"score", rounded(hit.score)},
                        {"doc", brief(entry.description, 200)},
                        {"matched_columns", matched_columns(ranking, hit)},
                        {"usage_touches", hit.touches}};
  };
  json::Object reply = {
      {"note", "describe_table gives a table's columns, statistics and freshness."},
      {"docs", top_docs(finder, search.schema.empty() ? docs : nullptr, search.query,
                        ranking.warnings, context)}};
  return toolkit::with_page(
      std::move(reply),
      {"matches", ranking.hits.size(), item, static_cast<std::size_t>(search.limit)},
      ranking.warnings, finder.warehouse().limits().reply_bytes);
}

std::vector<Argument<ModelSearch>> model_search_arguments(Argument<ModelSearch> size) {
  using A = Argument<ModelSearch>;
  return {query_argument<ModelSearch>(),
          A("tags", &ModelSearch::tags, "Only models with all of these."),
          A("module", &ModelSearch::module, "Only models in this folder or database."),
          std::move(size), toolkit::page_token_argument<ModelSearch>()};
}

}  // namespace

void add_search_tools(mcp::Registry& registry, Finder& finder, watched_files::Watched<Docs>* docs) {
  using A = Argument<ModelSearch>;
  registry.add(mcp::make_tool<ModelSearch>(
      {.name = "search_models",
       .title = "Search models and tables",
       .toolset = "catalog",
       .listing = mcp::Listing::kWithCore,
       .core_priority = mcp::CorePriority::kBrowsing,
       .role = Role::kViewer,
       .risk = mcp::Risk::kReadOnly,
       .description = "Search the models and tables by what they hold, in your own words. Best "
                      "first. Without a query, list them.",
       .example = R"({"query": "flight delays"})"},
      model_search_arguments(
          A("limit", &ModelSearch::limit, "Most results a page.").between(1, 200)),
      std::bind_front(search_models, std::ref(finder))));
  registry.add(mcp::make_tool<ModelSearch>(
      {.name = "discover_models",
       .title = "Search models, with their columns",
       .toolset = "catalog",
       .role = Role::kViewer,
       .risk = mcp::Risk::kReadOnly,
       .description = "Search as search_models does, for 50 results, and get the columns of the "
                      "best few in the same call.",
       .example = R"({"query": "flight delays", "detail_top_n": 1})"},
      model_search_arguments(
          A("detail_top_n", &ModelSearch::detail_top_n, "How many to expand.").between(0, 20)),
      std::bind_front(discover_models, std::ref(finder))));
  using D = Argument<DataSearch>;
  registry.add(mcp::make_tool<DataSearch>(
      {.name = "search_data",
       .title = "Search all data",
       .toolset = "catalog",
       .role = Role::kViewer,
       .risk = mcp::Risk::kReadOnly,
       .description =
           "Search the metrics, models, columns and docs, and every source's own tables, "
           "in one ranking.",
       .example = R"({"query": "flight delays"})"},
      {query_argument<DataSearch>().required(),
       D("limit", &DataSearch::limit, "Most matches.").between(1, 25),
       D("schema", &DataSearch::schema, "Only tables in this database.")},
      std::bind_front(search_data, std::ref(finder), docs)));
}

}  // namespace assay::catalog
