#include <fmt/core.h>

#include "base/text.h"
#include "base/time.h"
#include "features/reports/tools/context.h"
#include "features/reports/tools/listing.h"
#include "server/mcp/dispatcher.h"
#include "toolkit/queries.h"

namespace assay::reports {
namespace {

using mcp::Call;
using mcp::Tool;

constexpr std::size_t kMaxBatch = 30;
constexpr std::size_t kMaxTitleBytes = 300;
constexpr std::size_t kInlineBytes = 6000;

struct ChartArguments {
  std::string sql;
  std::string result_id;
  std::string source;
  std::string database;
  json::Object params;
  std::int64_t max_rows = 500;
  std::string chart_type = "line";
  std::string x_field;
  std::string y_field;
  std::string series_field;
  std::string change_field;
  std::string title;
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

std::vector<A> looks_arguments() {
  using C = ChartArguments;
  return {A("chart_type", &C::chart_type,
            "line, area, bar, pie, scatter, heatmap, calendar, gauge, treemap, sankey, graph, "
            "funnel or numberDisplay."),
          A("x_field", &C::x_field, "By default the first column."),
          A("y_field", &C::y_field,
            "By default the second. Several, with commas, for line, area and bar."),
          A("series_field", &C::series_field,
            "Splits into series. The value of a heatmap, sankey or graph."),
          A("change_field", &C::change_field, "The change shown under a numberDisplay."),
          A("title", &C::title, "What the chart shows."),
          analysis_argument<C>()};
}

std::vector<A> sql_chart_arguments(const warehouse::Warehouse& warehouse) {
  using C = ChartArguments;
  std::vector<A> all = {A("sql", &C::sql, "One read-only statement."),
                        A("result_id", &C::result_id, "A stored result, in place of sql."),
                        toolkit::source_argument<C>(),
                        toolkit::database_argument<C>(),
                        A("params", &C::params, "Values for {name:Type} placeholders, by name."),
                        toolkit::max_rows_argument<C>(warehouse),
                        A("explain_context", &C::explain_context, "Add the SQL and its tables.")};
  std::ranges::move(looks_arguments(), std::back_inserter(all));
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
          .title = given.title};
}

json::Object keep(ReportContext& feature, Chart chart, bool explains, const Call& call) {
  Tables tables(feature.warehouse, call.caller, call.context);
  const Table& table = tables.get(chart.result_id);
  Drawing drawing = draw(chart, table);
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
  const std::size_t room = std::min(kInlineBytes, feature.warehouse.limits().reply_bytes / 3);
  if (explains) {
    reply["sql"] = abbreviate(receipt.sql, room);
    reply["tables"] = json::strings(receipt.tables);
  }
  // A host without apps can draw from this. get_result has the rows of a larger one.
  reply["option"] =
      json::write(drawing.option).size() <= room ? json::Value(std::move(drawing.option)) : nullptr;
  return reply;
}

json::Object chart_from_sql(ReportContext& feature, const ChartArguments& given, Call& call) {
  Chart chart = chart_of(given);
  if (given.sql.empty() == given.result_id.empty())
    throw Error(ErrorCode::kInvalidArgument, "A chart needs either sql or result_id.",
                "Give one of them.");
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

mcp::ToolInfo chart_tool(std::string name, std::string title, std::string description,
                         mcp::Listing listing = mcp::Listing::kWithToolset) {
  return {.name = std::move(name),
          .title = std::move(title),
          .toolset = "reports",
          .listing = listing,
          .role = Role::kViewer,
          .risk = mcp::Risk::kServerStateWrite,
          .description = std::move(description),
          .app_uri = kAppUri};
}

// It takes query_metrics' arguments beside its own, and hands them on.
Tool metric_chart(ReportContext& feature, const Tool& query_metrics) {
  Tool tool{.info = chart_tool(
                "quick_metric_chart", "Chart a governed metric",
                "Compute metrics as query_metrics does, and chart them. Gives a chart_id."),
            .parameters = query_metrics.parameters};
  std::ranges::find(tool.parameters, "limit", &mcp::Parameter::name)->fallback =
      ChartArguments().max_rows;
  const std::vector<A> looks = looks_arguments();
  for (const A& argument : looks) tool.parameters.push_back(argument.parameter);
  tool.handler = [&feature, looks, compute = query_metrics.handler](json::Object checked,
                                                                    Call& call) {
    ChartArguments given;
    for (const A& argument : looks) {
      if (const json::Value* value = checked.if_contains(argument.parameter.name))
        argument.assign(given, *value);
    }
    Chart chart = chart_of(given);
    checked.emplace("limit", given.max_rows);
    compute(checked, call);
    chart.result_id = json::text_of(call.trail.at("result_id"));
    chart.is_governed = true;
    return keep(feature, std::move(chart), checked["explain_context"] == true, call);
  };
  return tool;
}

json::Object draw_all(const Tool& single, const BatchArguments& given, std::size_t reply_bytes,
                      Call& call) {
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
      json::Object checked = check_arguments("a chart", single.parameters, given.charts[index]);
      if (given.explain_context) checked["explain_context"] = true;
      json::Object chart = json::parse(single.handler(checked, own).write()).as_object();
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

Tool batch_of(ReportContext& feature, mcp::ToolInfo info, Tool single, std::string help,
              bool is_governed) {
  using B = mcp::Argument<BatchArguments>;
  std::vector<B> arguments = {
      B("charts", &BatchArguments::charts, std::move(help)).required(),
      B("explain_context", &BatchArguments::explain_context, "Add each one's SQL."),
      analysis_argument<BatchArguments>()};
  if (is_governed)
    arguments.emplace_back("agent_role", &BatchArguments::agent_role, "A label for the audit log.");
  return mcp::make_tool<BatchArguments>(
      std::move(info), std::move(arguments),
      [&feature, single = std::move(single), is_governed](const BatchArguments& given, Call& call) {
        pass_gate(feature, given.analysis_id, is_governed, call);
        return draw_all(single, given, feature.warehouse.limits().reply_bytes, call);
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
  const Tool quick = mcp::make_tool<ChartArguments>(
      chart_tool("quick_chart", "Draw a one-off chart", "As generate_chart, with no gates."),
      sql_chart_arguments(feature.warehouse), [&feature](const ChartArguments& given, Call& call) {
        return chart_from_sql(feature, given, call);
      });
  registry.add(
      batch_of(feature,
               chart_tool("generate_charts", "Draw charts",
                          "Chart queries or stored results. Gives each a chart_id for a report.",
                          mcp::Listing::kWithCore),
               quick,
               "Each {sql or result_id, chart_type, x_field, y_field, series_field, title}. Types: "
               "line, area, bar, pie, scatter, heatmap, "
               "calendar, gauge, treemap, sankey, graph, funnel, numberDisplay.",
               /*is_governed=*/false));
  registry.add(mcp::make_tool<ChartArguments>(
      chart_tool(
          "generate_chart", "Draw a chart",
          "Chart a query or a stored result. Gives a chart_id for a report, and the chart's data."),
      sql_chart_arguments(feature.warehouse), [&feature](const ChartArguments& given, Call& call) {
        pass_gate(feature, given.analysis_id, /*is_governed=*/false, call);
        return chart_from_sql(feature, given, call);
      }));
  registry.add(quick);
  registry.add_unless(registry.off_reason("query_metrics"), [&] {
    const Tool single = metric_chart(feature, registry.declaration_of("query_metrics"));
    registry.add(single);
    registry.add(
        batch_of(feature,
                 chart_tool("generate_metric_charts", "Chart governed metrics",
                            "Draw several charts of metrics. Gives each a chart_id for a report."),
                 single, "Each has the arguments of quick_metric_chart.", /*is_governed=*/true));
  });
  registry.add(mcp::make_tool<ListArguments>(
      {.name = "list_charts",
       .title = "List your charts",
       .toolset = "reports",
       .role = Role::kViewer,
       .risk = mcp::Risk::kReadOnly,
       .description = "List your stored charts, newest first."},
      {mcp::Argument<ListArguments>("limit", &ListArguments::limit, "Most charts.")
           .between(1, 1000)},
      [&feature](const ListArguments& given, Call& call) {
        return list_charts(feature, given, call);
      }));
}

}  // namespace assay::reports
