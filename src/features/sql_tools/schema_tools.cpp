#include "base/page_token.h"
#include "base/text.h"
#include "features/sql_tools/tools.h"
#include "query/warehouse/routed_source.h"
#include "query/warehouse/table_access.h"
#include "toolkit/paging.h"
#include "toolkit/queries.h"

namespace assay::sql_tools {
namespace {

using mcp::Argument;
using mcp::Call;
using mcp::Listing;
using mcp::Risk;
using mcp::Tool;

constexpr std::size_t kMaxPatternBytes = 256;

Tool list_sources(const warehouse::Warehouse& warehouse) {
  return mcp::make_tool<mcp::NoArguments>(
      {.name = "list_sources",
       .title = "List data sources",
       .toolset = "schema",
       .listing = std::ranges::count(warehouse.sources(), true, &warehouse::Source::is_listed) > 1
                      ? Listing::kWithCore
                      : Listing::kWithToolset,
       .role = Role::kViewer,
       .risk = Risk::kReadOnly,
       .description = "List the database servers that the source argument can name, with each "
                      "one's SQL dialect. One query reads one source.",
       .example = R"({})"},
      {}, [&warehouse](const mcp::NoArguments& /*arguments*/, Call& call) {
        const bool names_hosts = call.caller.role > Role::kViewer;
        json::Array sources;
        for (const warehouse::Source& source : warehouse.sources()) {
          if (!warehouse::is_listed_for(source, call.context)) continue;
          sources.push_back(
              json::Object{{"name", source.name},
                           {"engine", source.engine->name()},
                           {"dialect", source.engine->dialect().name()},
                           {"is_default", sources.empty()},
                           {"address", json::string_or_null(names_hosts ? source.address : "")},
                           {"restricted_to", json::strings(source.scope.databases)}});
        }
        return json::Object{{"default_source", warehouse.source({}, call.context).name},
                            {"sources", std::move(sources)}};
      });
}

struct DatabaseArguments {
  std::string source;
  std::string page_token;
};

// A reply keeps room for a token of any name that is likely.
json::Value token_room(std::size_t reply_bytes) {
  return json::Value(std::string(std::min<std::size_t>(reply_bytes / 10, 520), ' '));
}

Error nothing_fits(std::size_t reply_bytes) {
  return {ErrorCode::kTooLarge, fmt::format("Not one entry fits a reply of {} bytes.", reply_bytes),
          "Raise ASSAY_MAX_RESPONSE_BYTES."};
}

json::Object databases(const warehouse::Warehouse& warehouse, const DatabaseArguments& arguments,
                       Call& call) {
  const warehouse::Source& source = warehouse.source(arguments.source, call.context);
  const CallContext context = warehouse.timed(call.context);
  json::Array entries;
  for (const engine::DatabaseSummary& database : source.engine->databases(context))
    entries.push_back(json::Object{{"name", database.name}, {"table_count", database.table_count}});
  return toolkit::with_page(
      {{"source", source.name}, {"default_database", source.database({}, context)}},
      toolkit::sorted_page("databases", std::move(entries), "name", arguments.page_token,
                           source.name),
      {}, warehouse.limits().reply_bytes);
}

Tool list_databases(const warehouse::Warehouse& warehouse) {
  return mcp::make_tool<DatabaseArguments>(
      {.name = "list_databases",
       .title = "List databases",
       .toolset = "schema",
       .listing = Listing::kWithCore,
       .core_priority = mcp::CorePriority::kBrowsing,
       .role = Role::kViewer,
       .risk = Risk::kReadOnly,
       .description = "List the databases (PostgreSQL: schemas) that can be read, with how many "
                      "tables each has.",
       .example = R"({})"},
      {toolkit::source_argument<DatabaseArguments>(),
       toolkit::page_token_argument<DatabaseArguments>()},
      std::bind_front(databases, std::cref(warehouse)));
}

struct TablesArguments {
  std::string database;
  std::string source;
  std::string name_pattern;
  std::string like;
  std::int64_t page_size = 50;
  std::string page_token;
  bool include_detailed_columns = false;
};

std::string pattern_of(const TablesArguments& arguments) {
  const std::string& pattern =
      arguments.name_pattern.empty() ? arguments.like : arguments.name_pattern;
  if (!arguments.like.empty() && arguments.like != pattern) {
    throw Error(ErrorCode::kInvalidArgument, "name_pattern and like differ.",
                "They are one filter: give only one.");
  }
  if (pattern.size() > kMaxPatternBytes) {
    throw Error(ErrorCode::kTooLarge,
                fmt::format("name_pattern is longer than {} bytes.", kMaxPatternBytes),
                "Shorten it.");
  }
  return pattern;
}

// An empty list should not pass for "there is no data".
std::string explain_empty(const warehouse::Source& source, const std::string& pattern,
                          bool has_tables, const CallContext& context) {
  if (has_tables)
    return fmt::format("No table here matches {}. In a pattern, % stands for any text.", pattern);
  for (const engine::DatabaseSummary& database : source.engine->databases(context)) {
    if (database.table_count > 0)
      return fmt::format(
          "This database has no tables, but others do, such as {}. See list_databases.",
          database.name);
  }
  return "There are no tables. system_status says what is served.";
}

json::Object table_entry(const std::string& database, const engine::TableSummary& table) {
  json::Object entry = {{"name", table.name},
                        {"database", database},
                        {"engine", table.engine},
                        {"total_rows", nullptr},
                        {"size", nullptr}};
  if (table.rows) entry["total_rows"] = *table.rows;
  if (table.rows_is_estimate) entry["total_rows_is_estimate"] = true;
  if (table.bytes) entry["size"] = readable_size(*table.bytes);
  if (!table.problem.empty()) entry["problem"] = table.problem;
  return entry;
}

json::Array column_entries(const warehouse::Source& source, const sql::TableName& table,
                           const CallContext& context) {
  json::Array columns;
  for (const auto& column : source.engine->describe(table, context).columns)
    columns.push_back(toolkit::column_entry(column));
  return columns;
}

json::Object tables(const warehouse::Warehouse& warehouse, const TablesArguments& arguments,
                    Call& call) {
  const warehouse::Source& source = warehouse.source(arguments.source, call.context);
  const CallContext context = warehouse.timed(call.context);
  const std::string database = source.database(arguments.database, context);
  const std::string pattern = pattern_of(arguments);
  const std::string scope = join(std::array{source.name, database, pattern}, "\n");
  const std::string after = read_page_token(scope, arguments.page_token);

  call.facts.lists_tables = true;
  auto [names, warnings] = source.engine->tables(database, context);
  const bool has_tables = !names.empty();
  std::erase_if(names, [&](const std::string& name) {
    return name <= after || (!pattern.empty() && !sql::matches_like(name, pattern));
  });
  if (names.empty() && after.empty())
    warnings.push_back(explain_empty(source, pattern, has_tables, context));
  const auto page = warehouse::visible_summaries(
      source, database,
      std::span(names).first(std::min<std::size_t>(names.size(), arguments.page_size)), context);
  for (const engine::TableSummary& table : page) {
    if (!table.problem.empty()) warnings.push_back(table.problem);
  }

  const std::size_t reply_bytes = warehouse.limits().reply_bytes;
  json::Object reply = {{"database", database},
                        {"name_pattern", pattern},
                        {"page_size", arguments.page_size},
                        {"include_detailed_columns", arguments.include_detailed_columns},
                        {"tables", json::Array()},
                        {"next_page_token", token_room(reply_bytes)},
                        {"warnings", json::Array()}};
  toolkit::ReplyBudget budget(reply_bytes, reply);
  budget.add_remarks(reply["warnings"], warnings);
  std::size_t shown = 0;
  for (; shown < page.size(); ++shown) {
    json::Object entry = table_entry(database, page[shown]);
    if (arguments.include_detailed_columns && page[shown].problem.empty()) {
      entry["columns"] = column_entries(source, {database, page[shown].name}, context);
    }
    if (budget.add(reply["tables"], entry)) continue;
    if (shown > 0) break;
    entry.erase("columns");
    if (!budget.add(reply["tables"], entry)) throw nothing_fits(reply_bytes);
    reply["warnings"].as_array().emplace_back(
        "The first table's columns did not fit this reply. describe_table has them.");
  }
  reply["next_page_token"] =
      json::string_or_null(shown < names.size() ? make_page_token(scope, names[shown - 1]) : "");
  return reply;
}

Tool list_tables(const warehouse::Warehouse& warehouse) {
  using A = Argument<TablesArguments>;
  return mcp::make_tool<TablesArguments>(
      {.name = "list_tables",
       .title = "List tables",
       .toolset = "schema",
       .listing = Listing::kWithCore,
       .role = Role::kViewer,
       .risk = Risk::kReadOnly,
       .description = "List a database's tables, page by page, with their row counts and sizes "
                      "where those are known.",
       .example = R"({"name_pattern": "%flight%"})"},
      {A("database", &TablesArguments::database, "Leave out for the default one."),
       toolkit::source_argument<TablesArguments>(),
       A("name_pattern", &TablesArguments::name_pattern,
         "A LIKE pattern such as %order%, in any letter case."),
       A("like", &TablesArguments::like, "Another name for name_pattern."),
       A("page_size", &TablesArguments::page_size, "Most tables a page.").between(1, 200),
       toolkit::page_token_argument<TablesArguments>(),
       A("include_detailed_columns", &TablesArguments::include_detailed_columns,
         "Add each table's columns.")},
      std::bind_front(tables, std::cref(warehouse)));
}

}  // namespace

void add_schema_tools(mcp::Registry& registry, const warehouse::Warehouse& warehouse) {
  for (const auto make : {list_sources, list_databases, list_tables}) registry.add(make(warehouse));
}

}  // namespace assay::sql_tools
