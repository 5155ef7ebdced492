#include "features/catalog/finder/health.h"
#include "features/catalog/lineage.h"
#include "features/catalog/tools/replies.h"
#include "features/catalog/tools/tools.h"
#include "toolkit/paging.h"

namespace assay::catalog {
namespace {

using mcp::Argument;
using mcp::Call;

constexpr std::size_t kNeighbours = 20;
constexpr std::size_t kTests = 40;

struct DetailsArguments {
  std::string model_name;
  std::string page_token;
};

// Adds all that is known of a model but its columns, in at most two thirds of a reply.
void add_overview(json::Object& reply, const Found& found, std::vector<std::string>& warnings,
                  std::size_t reply_bytes) {
  const Entry& entry = *found.entry;
  const auto cut = [&](const char* field, const std::string& text, std::size_t bytes) {
    if (text.size() > bytes)
      warnings.push_back(fmt::format("{} is cut: it has {} bytes.", field, text.size()));
    return abbreviate(text, bytes);
  };
  const bool shows_meta = !entry.meta.empty() && entry.meta.size() <= reply_bytes / 16;
  if (!shows_meta && !entry.meta.empty()) warnings.emplace_back("meta is too large to show.");
  reply.insert({{"unique_id", entry.id},
                {"description", cut("description", entry.description, reply_bytes / 10)},
                {"materialized", json::string_or_null(entry.materialized)},
                {"module", json::string_or_null(module_of(entry))},
                {"path", json::string_or_null(entry.path)},
                {"owner", json::string_or_null(entry.owner)},
                {"tier", json::string_or_null(entry.tier)},
                {"tags", json::strings(entry.tags)},
                {"meta", shows_meta ? json::parse(entry.meta) : json::Object()},
                {"sql", json::string_or_null(cut("sql", entry.sql, reply_bytes / 4))},
                {"parents", json::Array()},
                {"parent_count", entry.parents.size()},
                {"children", json::Array()},
                {"child_count", entry.children.size()},
                {"tests", json::Array()},
                {"test_count", entry.tests.size()}});
  toolkit::ReplyBudget budget(reply_bytes * 2 / 3, reply);
  for (const auto& [list, direction] :
       {std::pair("parents", Direction::kUpstream), {"children", Direction::kDownstream}}) {
    for (const Relative& relative : relatives_of(*found.catalog, entry, direction, 1)) {
      if (reply[list].as_array().size() < kNeighbours)
        budget.add(reply[list], json::Value(relative.entry->name));
    }
  }
  for (const Test& test : std::span(entry.tests).first(std::min(kTests, entry.tests.size())))
    budget.add(reply["tests"],
               json::Object{{"name", test.name}, {"column", json::string_or_null(test.column)}});
}

json::Object details(Finder& finder, const DetailsArguments& arguments, Call& call) {
  const CallContext context = finder.warehouse().timed(call.context);
  const std::size_t reply_bytes = finder.warehouse().limits().reply_bytes;
  const Found found = finder.find(arguments.model_name, context);
  call.facts.detailed.emplace(1, arguments.model_name);
  const Entry& entry = *found.entry;
  json::Object reply = identify(entry);
  std::vector<std::string> warnings = warnings_of(found, {});
  if (arguments.page_token.empty()) {
    const bool is_dbts = entry.kind != Entry::Kind::kTable && entry.has_rows();
    reply["health"] =
        is_dbts ? json::Value(health_of(found, finder, warnings, context)) : json::Value();
    add_overview(reply, found, warnings, reply_bytes);
    if (is_dbts && !entry.has_all_columns)
      warnings.emplace_back("These are the documented columns. describe_table has the real ones.");
  }
  return toolkit::with_page(
      std::move(reply),
      {.list = "columns",
       .total = entry.columns.size(),
       .item = [&](std::size_t at) { return describe(entry.columns[at], reply_bytes); },
       .scope = entry.id,
       .token = arguments.page_token,
       .total_name = "column_count"},
      warnings, reply_bytes);
}

struct ColumnsArguments {
  std::string model_name;
  std::string query;
  std::int64_t top_k = 20;
};

json::Object columns(Finder& finder, const ColumnsArguments& arguments, Call& call) {
  const CallContext context = finder.warehouse().timed(call.context);
  const std::size_t reply_bytes = finder.warehouse().limits().reply_bytes;
  const Found found = finder.find(arguments.model_name, context);
  call.facts.detailed.emplace(1, arguments.model_name);
  const Catalog& catalog = *found.catalog;
  const search::Index& index = catalog.column_index();
  const Ranking ranking{
      .catalogs = {found.catalog},
      .column_scores = {
          finder.read(arguments.query, std::array{&index}, {&catalog.thesaurus()}, context)
              .score(index)}};
  const auto matched = ranking.columns_of({&catalog, found.entry});
  const auto chosen = relevant_columns(*found.entry, matched, arguments.top_k,
                                       /*fills_up=*/trim(arguments.query).empty());
  const auto item = [&](std::size_t at) {
    json::Object column = describe(*chosen[at], reply_bytes);
    column["score"] =
        at < matched.size() && matched[at].first == chosen[at] ? rounded(matched[at].second) : 0;
    return column;
  };
  json::Object reply = identify(*found.entry);
  reply["column_count"] = found.entry->columns.size();
  std::vector<std::string> warnings;
  if (matched.empty() && !trim(arguments.query).empty())
    warnings.emplace_back("No column matches. These are its keys and dates.");
  return toolkit::with_page(std::move(reply), {"columns", chosen.size(), item}, warnings,
                            reply_bytes);
}

}  // namespace

void add_model_tools(mcp::Registry& registry, Finder& finder) {
  registry.add(mcp::make_tool<DetailsArguments>(
      {.name = "get_model_details",
       .title = "Read a model",
       .toolset = "catalog",
       .listing =
           finder.inputs().dbt == nullptr ? mcp::Listing::kWithToolset : mcp::Listing::kWithCore,
       .role = Role::kViewer,
       .risk = mcp::Risk::kReadOnly,
       .description =
           "Get a model's table, description, columns, SQL, tests, health, parents and children.",
       .example = R"({"model_name": "flights"})"},
      {model_argument<DetailsArguments>(), toolkit::page_token_argument<DetailsArguments>()},
      std::bind_front(details, std::ref(finder))));
  registry.add(mcp::make_tool<ColumnsArguments>(
      {.name = "get_relevant_columns",
       .title = "Pick a wide table's columns",
       .toolset = "catalog",
       .role = Role::kViewer,
       .risk = mcp::Risk::kReadOnly,
       .description = "Get the columns of a model that fit a question, best first, and then its "
                      "keys and dates.",
       .example = R"({"model_name": "flights", "query": "delay by origin"})"},
      {model_argument<ColumnsArguments>(), query_argument<ColumnsArguments>().required(),
       Argument<ColumnsArguments>("top_k", &ColumnsArguments::top_k, "Most matches.")
           .between(1, 200)},
      std::bind_front(columns, std::ref(finder))));
}

}  // namespace assay::catalog
