#include "base/page_token.h"
#include "features/catalog/finder/health.h"
#include "features/catalog/finder/statistics.h"
#include "features/catalog/tools/replies.h"
#include "features/catalog/tools/tools.h"
#include "query/warehouse/table_access.h"
#include "toolkit/paging.h"

namespace assay::catalog {
namespace {

using mcp::Argument;
using mcp::Call;
using warehouse::Source;

constexpr std::size_t kMaxSampledColumns = 60;

struct DescribeArguments {
  std::string table;
  std::string database;
  std::string source;
  std::string page_token;
  bool lean = false;
  bool sample_views = false;
};

// The table is the authority on names and types, and dbt on what they mean.
void add_docs(engine::TableDescription& description, const Entry& model,
              const sql::TableName& table) {
  if (!model.description.empty()) description.comment = model.description;
  for (engine::ColumnDescription& column : description.columns) {
    const Column* documented = model.column(column.name);
    if (documented != nullptr && !documented->description.empty())
      column.comment = documented->description;
  }
  if (!equals_ignoring_case(model.table.database, table.database))
    description.notes.push_back(fmt::format("The docs are those of {}, which dbt builds in {}.",
                                            model.name, model.table.database));
}

json::Object freshness_of(const engine::TableSummary& summary, const json::Value& health) {
  const auto number = [](std::optional<std::uint64_t> known) {
    return known ? json::Value(*known) : json::Value();
  };
  const json::Value& run = json::member(health, "last_run");
  const json::Value& check = json::member(health, "freshness");
  const json::Array* stale_sources = json::member(health, "stale_sources").if_array();
  json::Value stale;
  if (!check.is_null()) stale = json::member(check, "status") != "pass";
  if (stale_sources != nullptr && !stale_sources->empty()) stale = true;
  return {{"rows", number(summary.rows)},
          {"rows_is_estimate", summary.rows_is_estimate},
          {"bytes", number(summary.bytes)},
          {"last_synced", json::member(run, "status") == "success"
                              ? json::member(run, "at")
                              : json::member(check, "max_loaded_at")},
          {"stale", std::move(stale)}};
}

// Reading a few rows of such a table can cost as much as reading them all, or take them off a
// queue.
bool is_computed_when_read(const std::string& engine) {
  return is_one_of(engine, {"View", "view", "foreign table", "Kafka", "RabbitMQ", "NATS", "S3Queue",
                            "AzureQueue", "FileLog"});
}

// Adds statistics for the columns that `reply` has, as far as `budget` allows.
void add_statistics(json::Object& reply, const Finder& finder, const Source& source,
                    const sql::TableName& table, toolkit::ReplyBudget& budget, Call& call) {
  std::vector<std::string> names;
  for (const json::Value& column : reply["columns"].as_array()) {
    const bool is_state = json::text_of(column.at("type")).starts_with("AggregateFunction");
    if (names.size() < kMaxSampledColumns && !is_state && column.at("default_kind") != "EPHEMERAL")
      names.emplace_back(json::text_of(column.at("name")));
  }
  if (names.empty()) return;
  const auto note = [&](const std::string& text) { budget.add(reply["notes"], json::Value(text)); };
  Statistics statistics;
  try {
    const warehouse::Admitted sample = toolkit::admit(
        finder.warehouse(),
        {.sql = sample_sql(source.engine->dialect(), table, names), .source = source.name}, call);
    statistics = sample_statistics(
        sample.under(finder.warehouse().timed(call.context).with_timeout(Statistics::kSeconds),
                     /*is_long=*/false));
  } catch (const Error& error) {
    if (error.code() == ErrorCode::kCancelled) throw;
    note(std::string("There are no column statistics. ") + error.what());
    return;
  }
  reply["stats_rows"] = statistics.rows;
  reply["stats_are_partial"] = !statistics.is_whole_table;
  if (!statistics.is_whole_table)
    note(fmt::format("column_stats is of the first {} rows only. Use SQL for a figure.",
                     statistics.rows));
  json::Value spent = json::Array();
  for (std::size_t at = 0; at < statistics.columns.size() &&
                           budget.add(spent, json::Object{{names[at], statistics.columns[at]}});
       ++at)
    reply["column_stats"].as_object()[names[at]] = std::move(statistics.columns[at]);
  if (reply["column_stats"].as_object().size() < reply["columns"].as_array().size())
    reply["notes"].as_array().emplace_back("Some columns have no statistics here.");
}

json::Object describe_table(Finder& finder, const DescribeArguments& arguments, Call& call) {
  const Source& source = finder.warehouse().source(arguments.source, call.context);
  const CallContext context = finder.warehouse().timed(call.context);
  const sql::TableName table =
      finder.table_for(source, arguments.database, arguments.table, context);
  const warehouse::Origin origin{.source = source.name, .tables = {table}};
  warehouse::note_tables(call.trail, std::array{table.text()},
                         finder.warehouse().trace({&origin, 1}));
  call.facts.described_table = arguments.table;
  const std::string scope = source.name + '\n' + table.text();
  const std::size_t first =
      parse_number<std::size_t>(read_page_token(scope, arguments.page_token)).value_or(0);
  engine::TableDescription description = source.engine->describe(table, context);

  const std::optional<Found> model = finder.documentation_of(source, table, context);
  if (model) add_docs(description, *model->entry, table);
  const json::Value health =
      model ? json::Value(health_of(*model, finder, description.warnings, context)) : json::Value();
  if (is_one_of(json::text_of(json::member(health, "status")), {"failing", "warning"}))
    description.warnings.emplace_back(
        "dbt last saw a failed run or test, or stale data, for this table. See health.");
  const bool may_sample = !arguments.lean && call.caller.role >= Role::kAnalyst &&
                          !sql::is_catalog_database(table.database);
  const bool samples =
      may_sample && (arguments.sample_views || !is_computed_when_read(description.engine));
  if (may_sample && !samples)
    description.notes.emplace_back(
        "It is computed when it is read, so column_stats needs sample_views=true.");

  const std::size_t reply_bytes = finder.warehouse().limits().reply_bytes;
  json::Object reply = {
      {"database", table.database},
      {"table", table.table},
      {"model", model ? json::Value(model->entry->name) : json::Value()},
      {"model_description", abbreviate(description.comment, reply_bytes / 8)},
      {"materialization", description.engine},
      {"columns", json::Array()},
      {"column_count", description.columns.size()},
      {"column_stats", json::Object()},
      {"stats_rows", nullptr},
      {"stats_are_partial", nullptr},
      {"freshness",
       freshness_of(
           warehouse::visible_summaries(source, table.database, {&table.table, 1}, context).at(0),
           health)},
      {"health", health},
      {"next_page_token", nullptr},
      {"notes", json::Array()},
      {"warnings", json::Array()}};
  if (!description.options.empty() && json::write(description.options).size() < reply_bytes / 4)
    reply["options"] = description.options;
  toolkit::ReplyBudget budget(reply_bytes, reply);
  budget.add_remarks(reply["warnings"], description.warnings);
  budget.add_remarks(reply["notes"], description.notes);
  for (std::size_t index = first; index < description.columns.size(); ++index) {
    engine::ColumnDescription& column = description.columns[index];
    column.comment = abbreviate(column.comment, reply_bytes / 8);
    json::Object entry = toolkit::column_entry(column);
    if (!column.unit.empty()) entry["unit"] = column.unit;
    if (budget.add(reply["columns"], std::move(entry))) continue;
    if (index == first)
      throw Error(ErrorCode::kTooLarge, "Not one column fits a reply.",
                  "Raise ASSAY_MAX_RESPONSE_BYTES.");
    reply["next_page_token"] = make_page_token(scope, std::to_string(index));
    reply["warnings"].as_array().emplace_back(
        fmt::format("{} more columns did not fit this reply. Pass next_page_token for them.",
                    description.columns.size() - index));
    return reply;
  }
  if (samples) add_statistics(reply, finder, source, table, budget, call);
  return reply;
}

}  // namespace

void add_describe_tool(mcp::Registry& registry, Finder& finder) {
  using A = Argument<DescribeArguments>;
  registry.add(mcp::make_tool<DescribeArguments>(
      {.name = "describe_table",
       .title = "Describe a table",
       .toolset = "schema",
       .listing = mcp::Listing::kWithCore,
       .role = Role::kViewer,
       .risk = mcp::Risk::kReadOnly,
       .description = "Get a table's columns, with their types, docs and common values, its "
                      "freshness, and any warnings about its data. "
                      "Do this before writing SQL for it.",
       .example = R"({"table": "airports"})"},
      {toolkit::table_argument<DescribeArguments>(),
       toolkit::database_argument<DescribeArguments>(),
       toolkit::source_argument<DescribeArguments>(),
       toolkit::page_token_argument<DescribeArguments>(),
       A("lean", &DescribeArguments::lean, "Read no rows, and give no column_stats."),
       A("sample_views", &DescribeArguments::sample_views, "Give column_stats for a view too.")},
      std::bind_front(describe_table, std::ref(finder))));
}

}  // namespace assay::catalog
