#include "base/page_token.h"
#include "base/text.h"
#include "base/time.h"
#include "features/sql_tools/tools.h"
#include "query/warehouse/inputs.h"
#include "query/warehouse/names.h"
#include "query/warehouse/saved_queries.h"
#include "toolkit/paging.h"
#include "toolkit/queries.h"

namespace assay::sql_tools {
namespace {

using mcp::Argument;
using mcp::Call;
using mcp::Risk;
using mcp::Tool;

constexpr std::size_t kMaxDescriptionBytes = 4000;

json::Object describe(const warehouse::Warehouse& warehouse, const warehouse::SavedQuery& query) {
  const std::size_t share = warehouse.limits().reply_bytes / 16;
  json::Array defaults;
  for (const auto& entry : query.request.params) defaults.emplace_back(entry.key());
  json::Object entry = {{"name", query.name},
                        {"description", abbreviate(query.description, share)},
                        {"sql", abbreviate(query.request.sql, share)},
                        {"source", query.request.source},
                        {"database", query.request.database},
                        {"params_with_defaults", std::move(defaults)},
                        {"created_at", format_instant(query.created_at)},
                        {"updated_at", format_instant(query.updated_at)}};
  toolkit::add_inputs(entry, query.request.inputs, share);
  return entry;
}

template <class Arguments>
Argument<Arguments> query_name_argument() {
  return Argument<Arguments>("name", &Arguments::name,
                             "The query's name: letters, digits, _ and -.")
      .required();
}

struct SaveArguments {
  std::string name;
  std::string sql;
  std::string source;
  std::string database;
  json::Object params;
  json::Object inputs;
  std::string description;
  bool overwrite = false;
};

void check_saved_query(const warehouse::Warehouse& warehouse,
                       const warehouse::QueryRequest& request, Call& call) {
  guard::check_size(request.sql);
  const engine::Dialect& dialect = warehouse.source(request.source, call.context).engine->dialect();
  std::vector<engine::Placeholder> placeholders = dialect.placeholders(request.sql);
  const std::size_t open = std::erase_if(
      placeholders, [&](const auto& each) { return !request.params.contains(each.name); });
  if (open == 0) {
    warehouse.dry_run(toolkit::admit(warehouse, request, call));
    return;
  }
  call.trail["sql"] = request.sql;
  std::string given = "SELECT";
  for (const engine::Placeholder& placeholder : placeholders)
    given.append(" ").append(placeholder.text);
  dialect.bind(given, request.params);
  warehouse.check_outline(request, call.context);
}

Tool save_query(const warehouse::Warehouse& warehouse, warehouse::SavedQueries& saved) {
  using A = Argument<SaveArguments>;
  auto arguments = toolkit::statement_arguments<SaveArguments>(
      {A("description", &SaveArguments::description, "What it answers."),
       A("overwrite", &SaveArguments::overwrite, "Replace one of the same name.")});
  arguments.insert(arguments.begin(), query_name_argument<SaveArguments>());
  return mcp::make_tool<SaveArguments>(
      {.name = "save_query",
       .title = "Save a query",
       .toolset = "saved",
       .role = Role::kAnalyst,
       .risk = Risk::kServerStateWrite,
       .description = "Check a read-only query and keep it under a name, to run again later. Any "
                      "params become its defaults.",
       .example = R"({"name": "airports_in", "sql": "SELECT iata, city FROM airports WHERE )"
                  R"(state = {state:String}", "params": {"state": "TX"}})"},
      std::move(arguments), [&warehouse, &saved](const SaveArguments& given, Call& call) {
        warehouse::check_label("name", given.name);
        if (given.description.size() > kMaxDescriptionBytes)
          throw Error(ErrorCode::kTooLarge,
                      fmt::format("description is longer than {} bytes.", kMaxDescriptionBytes),
                      "Shorten it.");
        // Pinned, so that a later change of the defaults cannot point it at other data.
        warehouse::QueryRequest request = toolkit::request_of(given);
        warehouse::settle_inputs(warehouse, request, call.context);
        const warehouse::Source& source = warehouse.source(request.source, call.context);
        request.source = source.name;
        request.database = source.database(given.database, warehouse.timed(call.context));
        check_saved_query(warehouse, request, call);
        return describe(warehouse, saved.save({given.name, given.description, request},
                                              given.overwrite, call.caller));
      });
}

struct RunArguments {
  std::string name;
  json::Object params;
  std::int64_t max_rows = 100;
};

Tool run_saved_query(const warehouse::Warehouse& warehouse, warehouse::SavedQueries& saved) {
  return mcp::make_tool<RunArguments>(
      {.name = "run_saved_query",
       .title = "Run a saved query",
       .toolset = "saved",
       .role = Role::kAnalyst,
       .risk = Risk::kReadOnly,
       .description =
           "Run a saved query on the data as it is now, and get its rows and their result_id.",
       .example = R"({"name": "airports_in", "params": {"state": "VT"}})"},
      {query_name_argument<RunArguments>(),
       toolkit::max_rows_argument<RunArguments>(warehouse),
       {"params", &RunArguments::params, "Values for its placeholders, over the saved ones."}},
      [&warehouse, &saved](const RunArguments& arguments, Call& call) {
        warehouse::QueryRequest request = saved.find(arguments.name, call.caller).request;
        for (const auto& entry : arguments.params) request.params[entry.key()] = entry.value();
        return toolkit::execute(warehouse, std::move(request), arguments.max_rows, call);
      });
}

Tool list_saved_queries(const warehouse::Warehouse& warehouse, warehouse::SavedQueries& saved) {
  return mcp::make_tool<toolkit::PageArguments>(
      {.name = "list_saved_queries",
       .title = "List saved queries",
       .toolset = "saved",
       .role = Role::kAnalyst,
       .risk = Risk::kReadOnly,
       .description = "List the queries that you have saved, with their SQL.",
       .example = R"({})"},
      {toolkit::page_token_argument<toolkit::PageArguments>()},
      [&warehouse, &saved](const toolkit::PageArguments& arguments, Call& call) {
        // Reads more queries than can fit, so that the page knows whether there is a next.
        const std::size_t reply_bytes = warehouse.limits().reply_bytes;
        json::Array entries;
        for (const warehouse::SavedQuery& query :
             saved.list(read_page_token("queries", arguments.page_token),
                        static_cast<std::int64_t>(reply_bytes / 100), call.caller))
          entries.push_back(describe(warehouse, query));
        return toolkit::with_page(
            {}, toolkit::sorted_page("queries", std::move(entries), "name", arguments.page_token),
            {}, reply_bytes);
      });
}

struct DeleteArguments {
  std::string name;
};

Tool delete_saved_query(warehouse::SavedQueries& saved) {
  return mcp::make_tool<DeleteArguments>(
      {.name = "delete_saved_query",
       .title = "Delete a saved query",
       .toolset = "saved",
       .role = Role::kAnalyst,
       .risk = Risk::kServerStateWrite,
       .description = "Delete a saved query. Its earlier results stay.",
       .example = R"({"name": "airports_in"})"},
      {query_name_argument<DeleteArguments>()},
      [&saved](const DeleteArguments& arguments, Call& call) {
        saved.remove(arguments.name, call.caller);
        return json::Object{{"name", arguments.name}, {"deleted", true}};
      });
}

}  // namespace

void add_saved_query_tools(mcp::Registry& registry, const warehouse::Warehouse& warehouse,
                           warehouse::SavedQueries& saved) {
  for (const auto make : {save_query, run_saved_query, list_saved_queries})
    registry.add(make(warehouse, saved));
  registry.add(delete_saved_query(saved));
}

}  // namespace assay::sql_tools
