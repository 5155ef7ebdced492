#include "features/metric_lab/exploring_tools.h"

#include "base/json_record.h"
#include "base/time.h"
#include "base/wording.h"
#include "features/metric_lab/table_question.h"
#include "features/reports/tools/publishing.h"
#include "features/semantic/query.h"
#include "features/semantic/tools/common.h"
#include "query/warehouse/grouping.h"
#include "toolkit/queries.h"

namespace assay::metric_lab {
namespace {

using mcp::Call;

constexpr std::int64_t kUsualRows = 2000;

struct Arguments {
  std::vector<std::string> metrics;
  std::string table;
  std::string sql;
  std::string source;
  std::string database;
  std::vector<std::string> measures;
  std::vector<std::string> dimensions;
  std::vector<std::string> total_of;  // For a pivot's totals: both its dimensions.
  json::Array filters;
  std::vector<std::string> order_by;
  std::int64_t limit = kUsualRows;
  std::string chart_type;
  std::string result_id;
  std::string x_field;
  std::string y_field;
  std::string series_field;
  std::string title;
  std::string notes;
};
using A = mcp::Argument<Arguments>;

class Explorer {
 public:
  Explorer(const mcp::Registry& registry, catalog::Finder& finder, const semantic::Runner& runner,
           reports::ReportContext& reports)
      : registry_(registry), finder_(finder), runner_(runner), reports_(reports) {}

  json::Object fields(const Arguments& given, Call& call) const {
    json::Array found;
    if (given.metrics.empty()) {
      for (const engine::ColumnDescription& column : table_of(given, call).columns)
        found.push_back(json::Object{{"name", column.name},
                                     {"use", std::array{"category", "number", "time"}.at(
                                                 static_cast<std::size_t>(use_of(column.type)))}});
      return {{"fields", std::move(found)}, {"can_filter", true}};
    }
    const std::string& name = given.metrics.front();
    const bool is_in_sql = is_defined_in_sql(name, call);
    const std::string time =
        is_in_sql ? ""
                  : run("get_metric_details", {{"metric_name", name}}, call).text("time_dimension");
    const json::Record known = run("metric_dimensions", {{"name", name}}, call);
    for (const json::Value& each : known.list("dimensions")) {
      const json::Record dimension(each);
      if (dimension.truth("groupable"))
        found.push_back(json::Object{
            {"name", dimension["column_name"]},
            {"use", dimension["kind"] == "time" || dimension.text("column_name") == time
                        ? "time"
                        : "category"}});
    }
    return {{"fields", std::move(found)}, {"can_filter", !is_in_sql}};
  }

  json::Object explore(const Arguments& given, Call& call) const {
    reports::Tables tables(reports_.warehouse, call.caller, call.context);
    const warehouse::ResultTable& table =
        tables.get(given.metrics.empty() ? run_sql(given, call) : run_metrics(given, call));
    const warehouse::Receipt& receipt = table.receipt();
    json::Object reply = {
        {"result_id", receipt.id},
        {"sql", receipt.sql},
        {"columns", warehouse::column_fields(receipt.columns, &engine::Column::name)},
        {"types", warehouse::column_fields(receipt.columns, &engine::Column::type)},
        {"rows", table.rows()},
        {"row_count", receipt.row_count},
        {"truncated", receipt.truncated},
        {"warnings", json::strings(receipt.warnings)}};
    if (given.chart_type.empty()) return reply;
    try {
      const reports::Chart chart = chart_for(given, table);
      const reports::Drawing drawing = draw(chart, table);
      reply["chart"] = json::Object{{"chart_type", chart.type},
                                    {"x_field", chart.x_field},
                                    {"y_field", chart.y_field},
                                    {"series_field", chart.series_field}};
      reply["drawing"] = drawing.option;
      reply["notices"] = json::strings(notices_for(chart, table, drawing.notices));
    } catch (const Error& error) {
      reply["notices"] = json::Array(1, json::Value(error.what()));
    }
    return reply;
  }

  json::Object save(const Arguments& given, Call& call) const {
    reports::Tables tables(reports_.warehouse, call.caller, call.context);
    reports::Chart chart{.created_at = unix_milliseconds(),
                         .result_id = given.result_id,
                         .type = reports::chart_type_named(given.chart_type),
                         .x_field = given.x_field,
                         .y_field = given.y_field,
                         .series_field = given.series_field,
                         .title = wording::filled("title", given.title, 300)};
    const std::string title = chart.title;
    const warehouse::ResultTable& table = tables.get(chart.result_id);
    const bool is_cards = chart.type == "numberDisplay";
    std::string markdown;
    for (std::size_t at = 0; at < (is_cards ? table.width() : 1); ++at) {
      if (is_cards) {
        chart.y_field = table.name(at);
        chart.title = replace_all(chart.y_field, "_", " ");
      }
      draw(chart, table);
      reports_.charts.save(chart, call.caller);
      markdown += "{{chart:" + chart.id + "}}\n\n";
    }
    return reports::publish(
        reports_, {.title = title, .markdown = markdown + wording::prose("notes", given.notes)}, {},
        {}, "metric_lab", call);
  }

 private:
  struct Described {
    const warehouse::Source& source;
    sql::TableName name;
    std::vector<engine::ColumnDescription> columns;
  };

  json::Record run(const char* name, const json::Object& arguments, Call& call) const {
    // Without semantic models, their tools are off.
    if (registry_.find_tool(name) == nullptr)
      throw Error(ErrorCode::kNotFound, "There is no such metric.");
    return json::Record(registry_.invoke(name, arguments, call));
  }

  bool is_defined_in_sql(const std::string& name, Call& call) const {
    return run("get_metric", {{"name", name}}, call)["kind"] != "semantic";
  }

  Described table_of(const Arguments& given, const Call& call) const {
    const CallContext context = reports_.warehouse.timed(call.context);
    const warehouse::Source& source = reports_.warehouse.source(given.source, call.context);
    const sql::TableName name = finder_.table_for(source, given.database, given.table, context);
    return {source, name, source.engine->describe(name, context).columns};
  }

  // The next three return the id of the result.
  std::string run_total(const Arguments& given, Call& call) const {
    semantic::Faults faults;
    semantic::Query query =
        semantic::read_metric_query({given.metrics, given.dimensions, given.filters}, faults);
    query.joined = given.total_of;
    semantic::check_size(query);
    return semantic::answer(runner_, query, std::move(faults),
                            {static_cast<std::size_t>(given.limit)}, call)
        .result.receipt.id;
  }

  std::string run_metrics(const Arguments& given, Call& call) const {
    const bool is_in_sql = is_defined_in_sql(given.metrics.front(), call);
    if (!is_in_sql && !given.total_of.empty()) return run_total(given, call);
    if (!is_in_sql)
      return run("query_metrics",
                 {{"metrics", json::strings(given.metrics)},
                  {"dimensions", json::strings(given.dimensions)},
                  {"filters", given.filters},
                  {"order_by", json::strings(given.order_by)},
                  {"limit", given.limit}},
                 call)
          .text("result_id");
    if (!given.filters.empty() || given.metrics.size() > 1)
      throw Error(ErrorCode::kInvalidArgument,
                  "A metric that is defined in SQL stands alone, and takes no filters.");
    return run("metric",
               {{"name", given.metrics.front()},
                {"group_by", json::strings(given.dimensions)},
                {"limit", given.limit}},
               call)
        .text("result_id");
  }

  std::string run_sql(const Arguments& given, Call& call) const {
    if (call.caller.role < Role::kAnalyst)
      throw Error(ErrorCode::kNotAllowed,
                  "The role viewer can explore metrics, but not tables or SQL.");
    warehouse::QueryRequest request{given.sql, given.source, given.database};
    if (given.sql.empty()) {
      const Described table = table_of(given, call);
      // One row more, so that a cut is noticed.
      request.sql =
          TableQuestion{given.measures, given.dimensions, given.filters, given.limit + 1}.sql(
              table.name, table.columns, table.source.engine->dialect());
      request.grouping = warehouse::Grouping::vetted();
    }
    return reports_.warehouse
        .execute(toolkit::admit(reports_.warehouse, request, call), given.limit, call.caller)
        .receipt.id;
  }

  static std::vector<std::string> notices_for(const reports::Chart& chart,
                                              const warehouse::ResultTable& table,
                                              std::vector<std::string> notices) {
    const std::vector<std::string> drawn =
        split(chart.x_field + "," + chart.y_field + "," + chart.series_field, ',');
    for (std::size_t at = 0; at < table.width(); ++at) {
      if (!contains(drawn, table.name(at)))
        notices.push_back(table.name(at) + " is not drawn. The table has it.");
    }
    if (chart.type == "pie" && !chart.y_field.starts_with("sum_") && chart.y_field != "row_count")
      notices.emplace_back(
          "A pie adds its slices up, so its shares mean nothing for averages, ratios or distinct "
          "counts.");
    return notices;
  }

  // The columns before the first number are the groups.
  static reports::Chart chart_for(const Arguments& given, const warehouse::ResultTable& table) {
    std::size_t groups = given.dimensions.size();
    const bool is_one_row_of_numbers =
        table.size() == 1 && table.kind(0) == warehouse::ResultTable::Kind::kNumber;
    while (!given.sql.empty() && !is_one_row_of_numbers && groups + 1 < table.width() &&
           (groups == 0 || table.kind(groups) != warehouse::ResultTable::Kind::kNumber))
      ++groups;
    if (groups > 2 || groups >= table.width())
      throw Error(ErrorCode::kInvalidArgument,
                  "A chart shows a measure by up to two dimensions. The table has them all.");
    if (groups == 0) return {.type = "numberDisplay", .y_field = table.name(0)};
    std::vector<std::string> measures;
    for (std::size_t at = groups; at < table.width(); ++at) {
      if (table.kind(at) == warehouse::ResultTable::Kind::kNumber)
        measures.push_back(table.name(at));
    }
    const bool is_timed = table.kind(0) == warehouse::ResultTable::Kind::kTime;
    const std::string type = given.chart_type != "auto"
                                 ? reports::chart_type_named(given.chart_type)
                             : is_timed ? "line"
                                        : "bar";
    if (type == "heatmap" && groups == 2)
      return {.type = type,
              .x_field = table.name(0),
              .y_field = table.name(1),
              .series_field = table.name(2)};
    return {.type = type,
            .x_field = table.name(0),
            .y_field = groups == 2 || !is_one_of(type, {"line", "area", "bar"})
                           ? table.name(groups)
                           : join(measures, ","),
            .series_field = groups == 2 ? table.name(1) : ""};
  }

  const mcp::Registry& registry_;
  catalog::Finder& finder_;
  const semantic::Runner& runner_;
  reports::ReportContext& reports_;
};

}  // namespace

void add_exploring_tools(mcp::Registry& registry, catalog::Finder& finder,
                         const semantic::Runner& runner, reports::ReportContext& reports) {
  const Explorer explorer(registry, finder, runner, reports);
  const A metrics("metrics", &Arguments::metrics, "");
  const A table("table", &Arguments::table, "");
  const A source("source", &Arguments::source, "");
  const A type("chart_type", &Arguments::chart_type, "");
  registry.add(mcp::make_tool<Arguments>({.name = "get_explorable_fields",
                                          .role = Role::kViewer,
                                          .risk = mcp::Risk::kAppOnly,
                                          .example = R"({"table": "flights"})"},
                                         {metrics, table, source},
                                         std::bind_front(&Explorer::fields, explorer)));
  registry.add(mcp::make_tool<Arguments>(
      {.name = "explore",
       .role = Role::kViewer,
       .risk = mcp::Risk::kAppOnly,
       .example = R"({"table": "flights", "measures": ["avg:delay"], "dimensions": ["origin"]})"},
      {metrics, table, source, type, A("sql", &Arguments::sql, ""),
       A("database", &Arguments::database, ""), A("measures", &Arguments::measures, ""),
       A("dimensions", &Arguments::dimensions, ""), A("filters", &Arguments::filters, ""),
       A("order_by", &Arguments::order_by, ""), A("total_of", &Arguments::total_of, ""),
       A("limit", &Arguments::limit, "").between(1, 10'000)},
      std::bind_front(&Explorer::explore, explorer)));
  registry.add(mcp::make_tool<Arguments>(
      {.name = "save_exploration",
       .role = Role::kViewer,
       .risk = mcp::Risk::kAppOnly,
       .example = R"({"result_id": "r_8d0bf08efadb608b", "title": "Delay by origin", )"
                  R"("chart_type": "bar"})"},
      {A("result_id", &Arguments::result_id, "").required(), type,
       A("x_field", &Arguments::x_field, ""), A("y_field", &Arguments::y_field, ""),
       A("series_field", &Arguments::series_field, ""),
       A("title", &Arguments::title, "").required(), A("notes", &Arguments::notes, "")},
      std::bind_front(&Explorer::save, explorer)));
}

}  // namespace assay::metric_lab
