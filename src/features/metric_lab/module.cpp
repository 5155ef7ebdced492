#include "features/metric_lab/module.h"

#include "base/json_record.h"
#include "features/metric_lab/exploring_tools.h"

namespace assay::metric_lab {
namespace {

using mcp::text_parameter;
using mcp::ValueType;

// The arguments of `explore` for a view, or nullopt for a view that starts empty.
std::optional<json::Object> exploration_of(json::Object view) {
  view.erase("title");
  view.erase("query");
  const json::Record given(view);
  for (const json::Value& filter : given.list("filters")) {
    if (!json::member(filter, "field").is_string() || !json::member(filter, "op").is_string())
      throw Error(ErrorCode::kInvalidArgument, "Each of filters needs field and op.",
                  R"(Write it as {"field": "region", "op": "=", "value": "north"}.)");
  }
  if (!view.contains("sql") && !view.contains("metrics") && !view.contains("table"))
    return std::nullopt;
  return view;
}

std::vector<mcp::Opener> openers() {
  const mcp::Parameter title = text_parameter("title", "A heading for the view.");
  const mcp::Preview rows{
      "explore", exploration_of, {"result_id", "columns", "row_count", "truncated"}};
  return {
      {.name = "open_metric_lab",
       .description =
           "Show the user a workbench to slice a metric or a table, as a chart, table or pivot.",
       .example = R"({"table": "flights"})",
       .parameters = {text_parameter("query", "Words to search for."),
                      text_parameter("table", "A table to start with."), title},
       .preview = rows},
      {.name = "open_metric_lab_from_sql",
       .description = "Show the user a query's rows in the Metric Lab.",
       .example = R"({"sql": "SELECT toStartOfMonth(date) AS month, avg(delay) AS mean_delay )"
                  R"(FROM flights GROUP BY month ORDER BY month"})",
       .parameters = {{"sql", ValueType::kString, "One read-only statement.", true},
                      text_parameter("database", "Of unqualified table names."),
                      text_parameter("source", "By default the default one."),
                      title},
       .preview = rows},
      {.name = "open_metric_lab_from_metrics",
       .description = "Show the user governed metrics in the Metric Lab.",
       .example = R"({"metrics": ["flights.mean_delay"], "dimensions": ["flights.haul"]})",
       .parameters = {{"metrics", ValueType::kStrings, "Their names.", true},
                      {"dimensions", ValueType::kStrings, "To group by."},
                      {"filters", ValueType::kObjects, "Each {field, op, value}."},
                      {"order_by", ValueType::kStrings, "Column names. -name descends."},
                      {"limit", ValueType::kInteger, "Most rows.", false, 2000, 1},
                      title},
       .preview = rows}};
}

}  // namespace

void Module::add_tools(mcp::Registry& registry) {
  add_exploring_tools(registry, catalog_.finder(), semantic_.runner(), reports_.context());
  registry.add(mcp::App{.id = "metric_lab",
                        .title = "Metric Lab",
                        .position = 40,
                        .tools = {"explore", "catalog_search_tool", "list_metrics",
                                  "get_explorable_fields", "save_exploration"},
                        .openers = openers()});
}

}  // namespace assay::metric_lab
