#include <fmt/core.h>

#include "base/text.h"
#include "base/time.h"
#include "features/reports/charts/targets.h"
#include "features/reports/charts/titles.h"
#include "features/reports/tools/context.h"
#include "features/reports/tools/listing.h"
#include "toolkit/queries.h"

namespace assay::reports {
namespace {

using mcp::Call;
using mcp::Tool;

constexpr std::string_view kMetricTool = "query_metrics";
constexpr std::size_t kMaxBatch = 30;
constexpr std::size_t kMaxTitleBytes = 300;
constexpr std::size_t kInlineBytes = 6000;

struct ChartArguments {
  std::string sql;
  std::string result_id;
  std::string source;
  std::string database;
  json::Object params;
  json::Object inputs;
  std::int64_t max_rows = 500;
  std::string chart_type = "line";
  std::string x_field;
  std::string y_field;
  std::string series_field;
  std::string change_field;
  std::string title;
  std::string stack;
  std::string line_field;
  std::string y2_field;
  std::string y_format;
  std::string y2_format;
  std::vector<std::string> totals;
  json::Array targets;
  std::optional<bool> value_labels;
  bool explain_context = false;
  std::string analysis_id;
};
using A = mcp::Argument<ChartArguments>;

struct BatchArguments {
  json::Array charts;
  bool explain_context = false;
  std::string agent_role;
  std::string analysis_id;
};

std::vector<A> appearance_arguments() {
  using C = ChartArguments;
  return {
      A("chart_type", &C::chart_type,
        "line, area, bar, waterfall, pie, scatter, heatmap, calendar, gauge, treemap, sankey, "
        "graph, "
        "funnel or numberDisplay."),
      A("x_field", &C::x_field, "By default the first column."),
      A("y_field", &C::y_field,
        "By default the second. Several, with commas, for line, area and bar."),
      A("series_field", &C::series_field,
        "Splits into series. The value of a heatmap, sankey or graph."),
      A("change_field", &C::change_field, "The change shown under a numberDisplay."),
      A("title", &C::title, "What the chart shows."),
      A("stack", &C::stack, "For bars: sum, or percent for shares of 100%."),
      A("line_field", &C::line_field, "Columns drawn as lines over the bars, with commas."),
      A("y2_field", &C::y2_field, "Columns on a right axis. One not in y_field is a line."),
      A("y_format", &C::y_format, "Such as percent, EUR or $0.0a. By default the column's unit."),
      A("y2_format", &C::y2_format, "As y_format, for the right axis."),
      A("totals", &C::totals, "A waterfall's opening, subtotal and closing rows, by label."),
      A("targets", &C::targets, "Level lines, each {value or field, label, axis: left or right}."),
      A("value_labels", &C::value_labels, "Write each value on the chart."),
      analysis_argument<C>()};
}

std::vector<A> sql_chart_arguments(const warehouse::Warehouse& warehouse) {
  using C = ChartArguments;
  std::vector<A> all = {A("sql", &C::sql, "One read-only statement."),
                        A("result_id", &C::result_id, "A stored result, in place of sql."),
                        toolkit::source_argument<C>(),
                        toolkit::database_argument<C>(),
                        A("params", &C::params, "Values for {name:Type} placeholders, by name."),
                        toolkit::using_argument<C>(),
                        toolkit::max_rows_argument<C>(warehouse),
                        A("explain_context", &C::explain_context, "Add the SQL and its tables.")};
  std::ranges::move(appearance_arguments(), std::back_inserter(all));
  return all;
}

void pass_gate(ReportContext& feature, const std::string& analysis_id, bool is_governed,
               Call& call) {
  if (!feature.rules.block()) return;
  enforce(feature.rules,
          check_chart(feature.rules, feature.progress(call.caller, analysis_id),
                      feature.catalog_counts(call.context), is_governed),
          call.trail);
}

Chart chart_of(const ChartArguments& given) {
  if (given.title.size() > kMaxTitleBytes)
    throw Error(ErrorCode::kTooLarge,
                fmt::format("A chart's title has at most {} bytes.", kMaxTitleBytes),
                "Shorten it.");
  return {.created_at = unix_milliseconds(),
          .type = chart_type_named(given.chart_type),
          .x_field = given.x_field,
          .y_field = given.y_field,
          .series_field = given.series_field,
          .change_field = given.change_field,
          .title = given.title,
          .stack = to_lower(trim(given.stack)),
          .line_field = given.line_field,
          .y2_field = given.y2_field,
          .y_format = given.y_format,
          .y2_format = given.y2_format,
          .totals = given.totals,
          .targets = read_targets(given.targets),
          .value_labels = given.value_labels};
}

json::Object keep(ReportContext& feature, Chart chart, bool explains, const Call& call) {
  Tables tables(feature.warehouse, call.caller, call.context);
  const warehouse::ResultTable& table = tables.get(chart.result_id);
  Drawing drawing = draw(chart, table);
  if (trim(chart.title).empty())
    chart.title = abbreviate(default_title(table, drawing.measures), kMaxTitleBytes);
  tables.cite();
  feature.charts.save(chart, call.caller);
  const warehouse::Receipt& receipt = table.receipt();
  std::ranges::copy(receipt.warnings, std::back_inserter(drawing.notices));
  json::Object reply = {{"chart_id", chart.id},
                        {"chart_type", chart.type},
                        {"title", chart.title},
                        {"result_id", chart.result_id},
                        {"row_count", table.size()},
                        {"truncated", receipt.truncated},
                        {"warnings", json::strings(drawing.notices)}};
  const std::size_t inline_bytes =
      std::min(kInlineBytes, feature.warehouse.limits().reply_bytes / 3);
  if (explains) {
    reply["sql"] = abbreviate(receipt.sql, inline_bytes);
    reply["tables"] = json::strings(receipt.tables);
    toolkit::add_inputs(reply, receipt.inputs, inline_bytes / 2);
  }
  // A host without apps can draw from the option. get_result has the rows of a larger chart.
  reply["option"] = json::write(drawing.option).size() <= inline_bytes
                        ? json::Value(std::move(drawing.option))
                        : nullptr;
  return reply;
}

json::Object chart_from_sql(ReportContext& feature, const ChartArguments& given, Call& call) {
  Chart chart = chart_of(given);
  if (given.sql.empty() == given.result_id.empty())
    throw Error(ErrorCode::kInvalidArgument, "A chart needs either sql or result_id.",
                "Give one of them.");
  if (given.sql.empty() && !given.inputs.empty())
    throw Error(ErrorCode::kInvalidArgument, "using names tables for sql, and there is no sql.",
                "Give sql in place of result_id, or leave using out.");
  chart.result_id = given.result_id;
  if (!given.sql.empty()) {
    if (call.caller.role < Role::kAnalyst)
      throw Error(ErrorCode::kNotAllowed, "Your role may not send SQL.",
                  "Chart a metric, or a result_id.");
    chart.result_id =
        feature.warehouse
            .execute(toolkit::admit(feature.warehouse, toolkit::request_of(given), call),
                     given.max_rows, call.caller)
            .receipt.id;
  }
  call.trail["result_id"] = chart.result_id;
  return keep(feature, std::move(chart), given.explain_context, call);
}

// A tool that takes the arguments of query_metrics beside a chart's, and hands them on to it.
Tool metric_chart(mcp::ToolInfo info, const mcp::Registry& registry, ReportContext& feature) {
  Tool tool{.info = std::move(info), .parameters = registry.declaration_of(kMetricTool).parameters};
  std::ranges::find(tool.parameters, "limit", &mcp::Parameter::name)->fallback =
      ChartArguments().max_rows;
  const std::vector<A> appearance = appearance_arguments();
  for (const A& argument : appearance) tool.parameters.push_back(argument.parameter);
  tool.handler = [&registry, &feature, appearance](json::Object checked, Call& call) {
    ChartArguments given;
    for (const A& argument : appearance) {
      if (const json::Value* value = checked.if_contains(argument.parameter.name))
        argument.assign(given, *value);
      checked.erase(argument.parameter.name);
    }
    Chart chart = chart_of(given);
    checked.emplace("limit", given.max_rows);
    registry.run(kMetricTool, checked, call);
    chart.result_id = json::text_of(call.trail.at("result_id"));
    chart.is_governed = true;
    return keep(feature, std::move(chart), checked["explain_context"] == true, call);
  };
  return tool;
}

// Calls the tool `single` for each chart. One that fails leaves the others alone.
json::Object draw_all(const mcp::Registry& registry, std::string_view single,
                      const BatchArguments& given, std::size_t reply_bytes, Call& call) {
  if (given.charts.empty() || given.charts.size() > kMaxBatch)
    throw Error(given.charts.empty() ? ErrorCode::kInvalidArgument : ErrorCode::kTooLarge,
                fmt::format("charts must hold 1 to {} charts.", kMaxBatch));
  json::Array charts;
  json::Array failures;
  json::Array& trails = call.trail["statements"].emplace_array();
  for (std::size_t index = 0; index < given.charts.size(); ++index) {
    call.context.check();
    Call own{.caller = call.caller, .context = call.context};
    try {
      json::Object checked = check_arguments("a chart", registry.declaration_of(single).parameters,
                                             given.charts[index]);
      if (given.explain_context) checked["explain_context"] = true;
      json::Object chart = registry.invoke(single, checked, own);
      chart["index"] = index;
      if (json::write(chart).size() > reply_bytes / (given.charts.size() + 1)) {
        chart["option"] = nullptr;
        chart.erase("sql");
      }
      charts.push_back(std::move(chart));
    } catch (const Error& error) {
      failures.push_back(json::Object{{"index", index},
                                      {"code", code_name(error.code())},
                                      {"message", abbreviate(error.with_hint(), 600)}});
    }
    trails.push_back(std::move(own.trail));
  }
  if (charts.empty()) {
    std::vector<std::string> messages;
    messages.reserve(failures.size());
    for (const json::Value& failure : failures)
      messages.push_back(
          fmt::format("[{}] {}", messages.size(), json::text_of(failure.at("message"))));
    throw Error(code_named(json::text_of(failures.front().at("code"))),
                "No chart could be made. " + join(messages, " "));
  }
  return {{"charts", std::move(charts)}, {"failures", std::move(failures)}};
}

Tool batch_of(const mcp::Registry& registry, ReportContext& feature, mcp::ToolInfo info,
              std::string_view single, std::string help, bool is_governed) {
  using B = mcp::Argument<BatchArguments>;
  std::vector<B> arguments = {
      B("charts", &BatchArguments::charts, std::move(help)).required(),
      B("explain_context", &BatchArguments::explain_context, "Add each one's SQL."),
      analysis_argument<BatchArguments>()};
  if (is_governed)
    arguments.emplace_back("agent_role", &BatchArguments::agent_role, "A label for the audit log.");
  return mcp::make_tool<BatchArguments>(
      std::move(info), std::move(arguments),
      [&registry, &feature, single, is_governed](const BatchArguments& given, Call& call) {
        pass_gate(feature, given.analysis_id, is_governed, call);
        return draw_all(registry, single, given, feature.warehouse.limits().reply_bytes, call);
      });
}

struct ListArguments {
  std::int64_t limit = 50;
};

json::Object list_charts(ReportContext& feature, const ListArguments& given, const Call& call) {
  return listing("charts", feature.charts.latest(call.caller, given.limit + 1), given.limit,
                 feature.warehouse.limits().reply_bytes, [](const Chart& chart) {
                   return json::Object{{"chart_id", chart.id},
                                       {"chart_type", chart.type},
                                       {"title", chart.title},
                                       {"result_id", chart.result_id},
                                       {"created_at", format_instant(chart.created_at)}};
                 });
}

}  // namespace

void add_chart_tools(mcp::Registry& registry, ReportContext& feature) {
  registry.add(batch_of(
      registry, feature,
      {.name = "generate_charts",
       .title = "Draw charts",
       .toolset = "reports",
       .listing = mcp::Listing::kWithCore,
       .role = Role::kViewer,
       .risk = mcp::Risk::kServerStateWrite,
       .description = "Chart queries or stored results. Gives each a chart_id for a report.",
       .example = R"({"charts": [{"sql": "SELECT toStartOfMonth(date) AS month, avg(delay) )"
                  R"(AS mean_delay FROM flights GROUP BY month ORDER BY month", )"
                  R"("chart_type": "line"}, {"result_id": "r_8d0bf08efadb608b", )"
                  R"("chart_type": "bar"}]})",
       .app_uri = kAppUri},
      "quick_chart",
      "Each {sql or result_id, chart_type, x_field, y_field, series_field, title}; get_tool_help "
      "on "
      "quick_chart has stack, line_field, y2_field, targets, formats and labels. Types: line, "
      "area, bar, "
      "waterfall, pie, scatter, heatmap, calendar, gauge, treemap, sankey, graph, funnel, "
      "numberDisplay.",
      /*is_governed=*/false));
  registry.add(mcp::make_tool<ChartArguments>(
      {.name = "generate_chart",
       .title = "Draw a chart",
       .toolset = "reports",
       .role = Role::kViewer,
       .risk = mcp::Risk::kServerStateWrite,
       .description =
           "Chart a query or a stored result. Gives a chart_id for a report, and the chart's data.",
       .example = R"({"result_id": "r_8d0bf08efadb608b", "chart_type": "bar", "x_field": )"
                  R"("origin", "y_field": "flights"})",
       .app_uri = kAppUri},
      sql_chart_arguments(feature.warehouse), [&feature](const ChartArguments& given, Call& call) {
        pass_gate(feature, given.analysis_id, /*is_governed=*/false, call);
        return chart_from_sql(feature, given, call);
      }));
  registry.add(mcp::make_tool<ChartArguments>(
      {.name = "quick_chart",
       .title = "Draw a one-off chart",
       .toolset = "reports",
       .role = Role::kViewer,
       .risk = mcp::Risk::kServerStateWrite,
       .description = "As generate_chart, with no gates.",
       .example = R"({"sql": "SELECT toStartOfMonth(date) AS month, avg(delay) AS mean_delay )"
                  R"(FROM flights GROUP BY month ORDER BY month", "chart_type": "line"})",
       .app_uri = kAppUri},
      sql_chart_arguments(feature.warehouse), std::bind_front(chart_from_sql, std::ref(feature))));
  registry.add_unless(registry.off_reason(kMetricTool), [&] {
    registry.add(metric_chart(
        {.name = "quick_metric_chart",
         .title = "Chart a governed metric",
         .toolset = "reports",
         .role = Role::kViewer,
         .risk = mcp::Risk::kServerStateWrite,
         .activity = mcp::Activity::kMetricQuery,
         .description = "Compute metrics as query_metrics does, and chart them. Gives a chart_id.",
         .example = R"({"metrics": ["flights.mean_delay"], "dimensions": ["flights.haul"], )"
                    R"("chart_type": "bar"})",
         .app_uri = kAppUri},
        registry, feature));
    registry.add(batch_of(
        registry, feature,
        {.name = "generate_metric_charts",
         .title = "Chart governed metrics",
         .toolset = "reports",
         .role = Role::kViewer,
         .risk = mcp::Risk::kServerStateWrite,
         .activity = mcp::Activity::kMetricQuery,
         .description = "Draw several charts of metrics. Gives each a chart_id for a report.",
         .example = R"({"charts": [{"metrics": ["flights.mean_delay"], "dimensions": )"
                    R"(["flights.haul"], "chart_type": "bar"}]})",
         .app_uri = kAppUri},
        "quick_metric_chart", "Each has the arguments of quick_metric_chart.",
        /*is_governed=*/true));
  });
  registry.add(mcp::make_tool<ListArguments>(
      {.name = "list_charts",
       .title = "List your charts",
       .toolset = "reports",
       .role = Role::kViewer,
       .risk = mcp::Risk::kReadOnly,
       .description = "List your stored charts, newest first.",
       .example = R"({})"},
      {mcp::Argument<ListArguments>("limit", &ListArguments::limit, "Most charts.")
           .between(1, 1000)},
      [&feature](const ListArguments& given, Call& call) {
        return list_charts(feature, given, call);
      }));
}

}  // namespace assay::reports
