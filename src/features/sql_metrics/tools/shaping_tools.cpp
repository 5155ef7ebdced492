#include <fmt/core.h>

#include "base/nearest.h"
#include "base/time.h"
#include "features/snapshots/pivot/crosstab.h"
#include "features/sql_metrics/arithmetic.h"
#include "features/sql_metrics/tools/common.h"
#include "features/sql_metrics/tools/tools.h"
#include "query/warehouse/grouping.h"

namespace assay::sql_metrics {
namespace {

struct PivotArguments {
  std::string metric;
  std::string rows;
  std::string cols;
  std::string measure;
  json::Object params;
  std::string as_of;
  std::string def_as_of;
};

std::size_t measure_of(Evaluation& evaluation, const std::string& given) {
  if (given.empty()) return evaluation.value_position();
  if (const auto position = evaluation.total().find_column(trim(given))) return *position;
  throw Error(
      ErrorCode::kInvalidArgument,
      fmt::format("The metric {} has no column {}.", evaluation.facts().name, abbreviate(given)),
      nearest_hint(abbreviate(given), evaluation.total().names()))
      .about("measure");
}

// In a pivot, a dimension that is not there is a fault of the axes.
warehouse::ResultTable slice_for_axes(Evaluation& evaluation, std::span<const std::string> by,
                                      std::size_t max_rows) {
  try {
    return by.empty() ? evaluation.total() : evaluation.slice(by, max_rows);
  } catch (const Error& error) {
    if (error.topic() == "dimension") throw error.about("axes");
    throw;
  }
}

json::Object pivot(MetricsContext& feature, std::size_t max_cells, const PivotArguments& given,
                   Call& call) {
  warehouse::QuerySession session(feature.warehouse, call.context, call.trail);
  const auto evaluation =
      feature.metrics.open({given.metric, given.params, given.as_of, given.def_as_of}, session);
  evaluation->break_down_by({given.rows, given.cols});
  const std::size_t measure = measure_of(*evaluation, given.measure);
  const snapshots::Crosstab table(std::bind_front(slice_for_axes, std::ref(*evaluation)),
                                  {&given.rows, 1}, {&given.cols, 1}, 1, max_cells);
  json::Array columns;
  json::Object column_totals;
  for (std::size_t column = 0; column < table.width(); ++column) {
    columns.emplace_back(table.column_label(column));
    column_totals[table.column_label(column)] = table.column_total(column, measure);
  }
  json::Array matrix;
  for (std::size_t row = 0; row < table.height(); ++row) {
    json::Object cells;
    for (std::size_t column = 0; column < table.width(); ++column)
      cells[table.column_label(column)] = table.cell(row, column, measure);
    matrix.push_back(json::Object{{"row", table.row_label(row)},
                                  {"cells", std::move(cells)},
                                  {"total", table.row_total(row, measure)}});
  }
  const std::vector<std::string>& measures = evaluation->total().names();
  json::Object reply = {
      {"metric", evaluation->facts().name},
      {"version", or_null(evaluation->facts().version)},
      {"rows_dim", given.rows},
      {"cols_dim", given.cols},
      {"measure", measures[measure]},
      {"available_measures", json::strings(measures)},
      {"columns", std::move(columns)},
      {"matrix", std::move(matrix)},
      {"col_totals", std::move(column_totals)},
      {"grand_total", table.grand_total(measure)},
      {"render",
       json::Object{
           {"as", "pivot_table"},
           {"note",
            "Each total was computed from the data, so it need not be the sum of its cells."}}}};
  table.add_receipts(reply);
  return reply;
}

struct CompareArguments {
  std::string metric;
  std::string period_a;
  std::string period_b;
  std::string by;
  json::Object params;
  std::string def_as_of;
};

json::Object difference(const json::Value& a, const json::Value& b) {
  const Change change(a, b);
  return {{"a", a}, {"b", b}, {"delta", change.delta}, {"pct", change.percent}};
}

// The largest move first. A segment that one side lacks has moved by all that the other has.
json::Array segment_moves(const std::array<warehouse::ResultTable, 2>& sides, std::size_t column) {
  struct Move {
    json::Value segment;
    std::array<json::Value, 2> values;
    Decimal size;
  };
  std::map<std::string, Move> by_key;
  for (std::size_t side = 0; side < sides.size(); ++side) {
    for (std::size_t row = 0; row < sides.at(side).size(); ++row) {
      Move& move = by_key[sides.at(side).key(row, 0, 1)];
      move.segment = sides.at(side).cell(row, 0);
      move.values.at(side) = sides.at(side).cell(row, column);
    }
  }
  std::vector<Move> moves;
  for (auto& [key, move] : by_key) {
    const auto& [a, b] = move.values;
    move.size = Change(a.is_null() ? 0 : a, b.is_null() ? 0 : b).size;
    moves.push_back(std::move(move));
  }
  std::ranges::stable_sort(
      moves, [](const Move& x, const Move& y) { return std::is_gt(order_of(x.size, y.size)); });
  json::Array entries;
  for (const Move& move : moves) {
    json::Object entry = {{"segment", move.segment}};
    const json::Object figures = difference(move.values[0], move.values[1]);
    entry.insert(figures.begin(), figures.end());
    entries.push_back(std::move(entry));
  }
  return entries;
}

// Returns whether the result of a period lacks small groups.
bool note_withheld(const std::string& period, const warehouse::ResultTable& rows,
                   std::vector<std::string>& warnings) {
  if (!warehouse::withholds_groups(rows.receipt())) return false;
  warnings.push_back(period + ": " + rows.receipt().warnings.front());
  return true;
}

json::Object compare(MetricsContext& feature, const CompareArguments& given, Call& call) {
  constexpr std::size_t kMaxSegments = 10'000;
  if (!read_instant("period_a", given.period_a) || !read_instant("period_b", given.period_b))
    throw Error(ErrorCode::kInvalidArgument,
                "period_a and period_b must each be an ISO 8601 instant.");
  warehouse::QuerySession session(feature.warehouse, call.context, call.trail);
  // One definition for both, even if it is edited in between.
  const bool is_versioned =
      feature.definitions.find(snapshots::Kind::kMetric, given.metric).has_value();
  const std::string defined = given.def_as_of.empty() && is_versioned
                                  ? format_instant(unix_milliseconds())
                                  : given.def_as_of;
  const auto a =
      feature.metrics.open({given.metric, given.params, given.period_a, defined}, session);
  const auto b =
      feature.metrics.open({given.metric, given.params, given.period_b, defined}, session);
  if (!given.by.empty()) {
    a->break_down_by({given.by});
    b->break_down_by({given.by});
  }
  json::Object total = difference(a->value(), b->value());
  json::Object reply = {{"metric", a->facts().name},
                        {"version", or_null(a->facts().version)},
                        {"period_a", given.period_a},
                        {"period_b", given.period_b},
                        {"snapshot_a", instant_or_null(a->facts().snapshot_time)},
                        {"snapshot_b", instant_or_null(b->facts().snapshot_time)}};
  reply.insert(total.begin(), total.end());
  json::Object receipts = {{"a", a->total().receipt().id}, {"b", b->total().receipt().id}};
  std::vector<std::string> warnings = b->total().receipt().warnings;
  note_withheld("period_a", a->total(), warnings);
  if (a->facts().snapshot_time == b->facts().snapshot_time)
    warnings.emplace_back(
        "One snapshot was in service at both instants. These are states of the data, "
        "not ranges of dates: to compare two months, use params or group_by.");
  if (a->facts().cube_versions != b->facts().cube_versions)
    warnings.emplace_back(
        "A cube that it reads was defined anew in between, so the change may be one of definition. "
        "See describe_cube.");
  reply["render"] = json::Object{{"as", given.by.empty() ? "delta" : "variance"},
                                 {"note", "delta is b minus a, and pct is that in percent of a."}};
  if (given.by.empty()) {
    reply.insert({{"result_ids", std::move(receipts)}, {"warnings", json::strings(warnings)}});
    return reply;
  }
  const std::array sides = {slice_for_axes(*a, {&given.by, 1}, kMaxSegments),
                            slice_for_axes(*b, {&given.by, 1}, kMaxSegments)};
  if (sides[0].receipt().truncated || sides[1].receipt().truncated)
    throw Error(ErrorCode::kTooLarge, fmt::format("by has more than {} values.", kMaxSegments),
                "Choose another.");
  const bool withholds_a = note_withheld("period_a", sides[0], warnings);
  if (note_withheld("period_b", sides[1], warnings) || withholds_a) {
    total = difference(nullptr, nullptr);
    for (const auto& figure : total) reply[figure.key()] = nullptr;
    for (auto& receipt : receipts) receipt.value() = nullptr;
    warnings.emplace_back(warehouse::kTotalsWithheld);
  }
  receipts.insert({{"rows_a", sides[0].receipt().id}, {"rows_b", sides[1].receipt().id}});
  reply.insert({{"by", given.by},
                {"measure", a->facts().value_column},
                {"total", total},
                {"result_ids", std::move(receipts)}});
  return toolkit::with_list(std::move(reply), "rows", segment_moves(sides, 1 + a->value_position()),
                            feature.warehouse, warnings);
}

}  // namespace

void add_shaping_tools(mcp::Registry& registry, MetricsContext& feature, std::size_t max_cells) {
  const char* def_as_of_help = "Use the definition in force at this ISO 8601 instant.";
  using P = Argument<PivotArguments>;
  registry.add(mcp::make_tool<PivotArguments>(
      {.name = "pivot",
       .title = "Cross-tabulate a metric",
       .toolset = "metrics",
       .role = Role::kViewer,
       .risk = Risk::kReadOnly,
       .description = "Get a metric by two dimensions, as a crosstab. Totals are computed again, "
                      "so those of averages and distinct counts are right.",
       .example = R"({"metric": "late_long_flights", "rows": "origin", "cols": "destination"})"},
      {P("metric", &PivotArguments::metric, "The metric.").required(),
       P("rows", &PivotArguments::rows, "The dimension down the side.").required(),
       P("cols", &PivotArguments::cols, "The dimension across the top.").required(),
       P("measure", &PivotArguments::measure, "Another of the metric's columns than its value."),
       params_argument<PivotArguments>(), toolkit::as_of_argument<PivotArguments>(),
       P("def_as_of", &PivotArguments::def_as_of, def_as_of_help)},
      std::bind_front(pivot, std::ref(feature), max_cells)));
  using C = Argument<CompareArguments>;
  registry.add(mcp::make_tool<CompareArguments>(
      {.name = "compare",
       .title = "Compare a metric at two instants",
       .toolset = "metrics",
       .role = Role::kViewer,
       .risk = Risk::kReadOnly,
       .description = "Compute a metric on the data as it stood at two instants, and get the "
                      "change, in total and by segment. The metric must read cubes.",
       .example = R"({"metric": "late_long_flights", "period_a": "2026-03-01T00:00:00Z", )"
                  R"("period_b": "2026-04-01T00:00:00Z", "by": "origin"})"},
      {C("metric", &CompareArguments::metric, "The metric.").required(),
       C("period_a", &CompareArguments::period_a, "The earlier as_of, in ISO 8601.").required(),
       C("period_b", &CompareArguments::period_b, "The later one.").required(),
       C("by", &CompareArguments::by, "A dimension whose segments to compare."),
       params_argument<CompareArguments>(),
       C("def_as_of", &CompareArguments::def_as_of, def_as_of_help)},
      std::bind_front(compare, std::ref(feature))));
}

}  // namespace assay::sql_metrics
