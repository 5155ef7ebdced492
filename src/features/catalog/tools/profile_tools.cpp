#include "base/nearest.h"
#include "features/catalog/tools/replies.h"
#include "features/catalog/tools/tools.h"
#include "query/warehouse/grouping.h"
#include "query/warehouse/table_access.h"
#include "toolkit/paging.h"

namespace assay::catalog {
namespace {

using mcp::Argument;
using mcp::Call;
using warehouse::Source;

struct ProfileArguments {
  std::string schema;
  std::string source;
  std::string page_token;
};

json::Object profile_schema(Finder& finder, const ProfileArguments& arguments, Call& call) {
  constexpr std::size_t kPageTables = 100;
  const Source& source = finder.warehouse().source(arguments.source, call.context);
  const CallContext context = finder.warehouse().timed(call.context);
  // This throws for a schema that is not there, or not permitted.
  if (!arguments.schema.empty())
    source.engine->tables(source.database(arguments.schema, context), context);
  const auto catalog = finder.tables_of(source, context);
  std::vector<const Entry*> tables;
  for (const Entry& entry : catalog->entries()) {
    if ((arguments.schema.empty() || entry.table.database == arguments.schema) &&
        source.may_read(entry.table, context))
      tables.push_back(&entry);
  }
  // A run of one database's tables is asked about at once.
  std::map<std::size_t, engine::TableSummary> summaries;
  const auto item = [&](std::size_t at) {
    const sql::TableName& table = tables[at]->table;
    if (!summaries.contains(at)) {
      std::vector<std::string> names;
      for (std::size_t next = at; next < tables.size() && names.size() < kPageTables &&
                                  tables[next]->table.database == table.database;
           ++next)
        names.push_back(tables[next]->table.table);
      std::size_t next = at;
      for (auto& summary : warehouse::visible_summaries(source, table.database, names, context))
        summaries[next++] = std::move(summary);
    }
    const engine::TableSummary& summary = summaries.at(at);
    return json::Object{
        {"schema", table.database},
        {"table", table.table},
        {"engine", tables[at]->materialized},
        {"est_rows", summary.rows ? json::Value(*summary.rows) : json::Value()},
        {"bytes", summary.bytes ? json::Value(*summary.bytes) : json::Value()},
        {"columns",
         tables[at]->has_all_columns ? json::Value(tables[at]->columns.size()) : json::Value()}};
  };
  return toolkit::with_page({{"source", source.name}},
                            {"tables", tables.size(), item, kPageTables,
                             source.name + '\n' + arguments.schema, arguments.page_token},
                            {}, finder.warehouse().limits().reply_bytes);
}

struct ValuesArguments {
  std::string table;
  std::string column;
  std::string search;
  std::int64_t limit = 50;
  std::string database;
  std::string source;
};

std::string real_name(const std::string& wanted, const engine::TableDescription& table) {
  std::vector<std::string> names;
  names.reserve(table.columns.size());
  for (const auto& column : table.columns) names.push_back(column.name);
  if (contains(names, wanted)) return wanted;
  const auto is_same = [&](const std::string& name) { return equals_ignoring_case(name, wanted); };
  if (std::ranges::count_if(names, is_same) == 1) return *std::ranges::find_if(names, is_same);
  throw Error(ErrorCode::kNotFound, fmt::format("There is no column {}.", abbreviate(wanted)),
              nearest_hint(wanted, names));
}

std::string pattern_for(const std::string& search) {
  std::string pattern = "%";
  for (const char c : search) {
    // The engines write a space where assay shows a T between a day and its time.
    const bool follows_day = c == 'T' && pattern.size() > 3 && pattern[pattern.size() - 3] == '-' &&
                             is_digit(pattern.back());
    if (contains(std::string_view("\\%_"), c)) pattern += '\\';
    pattern += follows_day ? '_' : c;
  }
  return pattern + "%";
}

json::Object dimension_values(Finder& finder, const ValuesArguments& arguments, Call& call) {
  const warehouse::Warehouse& warehouse = finder.warehouse();
  const Source& source = warehouse.source(arguments.source, call.context);
  const CallContext context = warehouse.timed(call.context);
  const sql::TableName table =
      finder.table_for(source, arguments.database, arguments.table, context);
  const engine::TableDescription description = source.engine->describe(table, context);
  const std::string column = real_name(arguments.column, description);
  const engine::Dialect& dialect = source.engine->dialect();

  warehouse::QueryRequest request{.source = source.name};
  if (!arguments.search.empty()) request.params["pattern"] = pattern_for(arguments.search);
  // PostgreSQL cannot group by json, xml or shapes. A scratch table's String column may have lost
  // its original type, and can then be sorted only as text.
  const std::string& type =
      std::ranges::find(description.columns, column, &engine::ColumnDescription::name)->type;
  const std::string name = dialect.quote_name(column);
  const std::string value =
      is_one_of(type, {"json", "xml", "point", "polygon", "String", "Nullable(String)"})
          ? dialect.as_text(name)
          : name;
  const std::string counted = fmt::format(
      "SELECT value, count(*) AS n FROM (SELECT {} AS value FROM {}) AS every_row{} GROUP BY value",
      value, dialect.quote_table(table),
      arguments.search.empty() ? ""
                               : " WHERE " + dialect.as_text("value") + " ILIKE {pattern:String}");
  const auto commonest = [most = arguments.limit](const std::string& values) {
    return fmt::format(
        "SELECT value, n, count(*) OVER () AS total FROM ({}) AS counted ORDER BY n "
        "DESC, value LIMIT {}",
        values, most);
  };
  request.sql = commonest(counted);
  request.grouping = warehouse::Grouping::written_by([counted, commonest](groups::Limit limit) {
    return groups::Statements{
        commonest(fmt::format("{} HAVING count(*) >= {}", counted, limit.size)),
        {fmt::format("SELECT count(*) FROM ({}) AS counted WHERE n < {}", counted, limit.size)}};
  });
  const warehouse::Result result = warehouse.execute(
      toolkit::admit(warehouse, std::move(request), call), arguments.limit, call.caller);
  call.trail["result_id"] = result.receipt.id;

  const json::Value parsed = json::parse(warehouse::rows_as_array(result.rows));
  const json::Array& rows = parsed.as_array();
  std::vector<std::string> warnings = result.receipt.warnings;
  // A file's own warnings are already among the result's.
  if (!source.address.empty())
    warnings.insert(warnings.end(), description.warnings.begin(), description.warnings.end());
  return toolkit::with_page(
      {{"table", table.text()}, {"column", column}, {"result_id", result.receipt.id}},
      {"values", rows.empty() ? 0 : rows.front().at(2).to_number<std::size_t>(),
       [&](std::size_t at) {
         return json::Object{{"value", rows[at].at(0)}, {"count", rows[at].at(1)}};
       },
       rows.size()},
      warnings, warehouse.limits().reply_bytes);
}

}  // namespace

void add_profile_tools(mcp::Registry& registry, Finder& finder) {
  registry.add(mcp::make_tool<ProfileArguments>(
      {.name = "profile_schema",
       .title = "Size up a schema",
       .toolset = "schema",
       .role = Role::kViewer,
       .risk = mcp::Risk::kReadOnly,
       .description = "List the tables of one database or of all, with their numbers of rows and "
                      "columns as the catalog estimates them.",
       .example = R"({})"},
      {{"schema", &ProfileArguments::schema, "Leave out for every database."},
       toolkit::source_argument<ProfileArguments>(),
       toolkit::page_token_argument<ProfileArguments>()},
      std::bind_front(profile_schema, std::ref(finder))));

  using A = Argument<ValuesArguments>;
  registry.add(mcp::make_tool<ValuesArguments>(
      {.name = "get_dimension_values",
       .title = "List a column's values",
       .toolset = "schema",
       .role = Role::kAnalyst,
       .risk = mcp::Risk::kReadOnly,
       .description =
           "Get a column's distinct values with their exact counts, the commonest first, "
           "to see how to filter on it. It reads the whole column.",
       .example = R"({"table": "airports", "column": "city", "search": "spring"})"},
      {toolkit::table_argument<ValuesArguments>(),
       A("column", &ValuesArguments::column, "One of its columns.").required(),
       A("search", &ValuesArguments::search, "Only values that contain this, in any letter case."),
       A("limit", &ValuesArguments::limit, "Most values.").between(1, 1000),
       toolkit::database_argument<ValuesArguments>(), toolkit::source_argument<ValuesArguments>()},
      std::bind_front(dimension_values, std::ref(finder))));
}

}  // namespace assay::catalog
