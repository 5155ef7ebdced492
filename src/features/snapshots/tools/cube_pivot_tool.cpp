#include <fmt/core.h>

#include "base/nearest.h"
#include "base/text.h"
#include "base/time.h"
#include "features/snapshots/pivot/crosstab.h"
#include "features/snapshots/pivot/dimension.h"
#include "features/snapshots/tools/tools.h"
#include "query/engine/carried_pitfalls.h"
#include "query/sql/builder/select.h"
#include "query/warehouse/grouping.h"
#include "query/warehouse/query_session.h"
#include "toolkit/queries.h"

namespace assay::snapshots {
namespace {

using mcp::Argument;
using mcp::Call;
using mcp::Risk;

constexpr std::size_t kMaxMeasures = 12;
// In the order of sql::builder::Aggregation.
constexpr std::array kAggregates = {"sum", "min", "max", "avg", "count", "count_distinct"};

struct PivotArguments {
  std::string cube;
  std::vector<std::string> rows;
  std::vector<std::string> cols;
  std::string measure;
  std::string aggregate = "sum";
  json::Array measures;
  std::string as_of;
};

struct Measure {
  std::string key() const { return aggregate + ":" + (field.empty() ? "*" : field); }
  std::string label() const {
    return field.empty() ? "Rows" : replace_all(aggregate, "_", " ") + " of " + field;
  }

  std::string sql(const engine::Dialect& dialect) const {
    const std::string column = field.empty() ? "*" : dialect.double_quote(field);
    const auto aggregation = static_cast<sql::builder::Aggregation>(
        std::ranges::find(kAggregates, aggregate) - kAggregates.begin());
    return render(sql::builder::aggregate(aggregation, sql::builder::verbatim(column)), dialect);
  }

  std::string field;  // Empty to count rows.
  std::string aggregate;
};

Error bad_measure(const std::string& message, std::string hint = {}) {
  return Error(ErrorCode::kInvalidArgument, message, std::move(hint)).about("measure");
}

Measure measure_of(std::string_view field, std::string_view aggregate,
                   std::span<const engine::Column> columns) {
  Measure measure{.aggregate = to_lower(trim(aggregate))};
  if (!contains(kAggregates, measure.aggregate))
    throw bad_measure("aggregate must be sum, avg, min, max, count or count_distinct.")
        .about("aggregate");
  if (is_one_of(trim(field), {"", "*"}) && measure.aggregate == "count") return measure;
  std::vector<std::string> names;
  for (const engine::Column& column : columns) names.push_back(column.name);
  const auto position = warehouse::position_of(names, trim(field));
  if (!position)
    throw bad_measure(field.empty() ? "That aggregate needs a measure."
                                    : "The cube has no column " + abbreviate(field) + ".",
                      nearest_hint(abbreviate(field), names));
  using enum engine::Shape;
  if (is_one_of(measure.aggregate, {"sum", "avg"}) &&
      !contains(std::array{kInteger, kFloat, kDecimal}, columns[*position].shape))
    throw bad_measure(
        fmt::format("{} is no number, so it has no {}.", names[*position], measure.aggregate));
  measure.field = names[*position];
  return measure;
}

std::vector<Measure> measures_of(const PivotArguments& given,
                                 std::span<const engine::Column> columns) {
  if (given.measures.empty()) {
    const bool counts_rows = given.measure.empty() && given.aggregate == "sum";
    return {measure_of(given.measure, counts_rows ? "count" : given.aggregate, columns)};
  }
  if (!given.measure.empty() || given.measures.size() > kMaxMeasures)
    throw bad_measure(fmt::format("Give either measure, or up to {} measures.", kMaxMeasures));
  std::vector<Measure> measures;
  for (const json::Value& each : given.measures) {
    for (const auto& member : each.as_object()) {
      if (!is_one_of(member.key(), {"field", "aggregate"}))
        throw bad_measure("Each of measures has only field and aggregate, not " +
                          abbreviate(member.key()) + ".");
    }
    const std::string_view aggregate = json::text_of(json::member(each, "aggregate"));
    const Measure measure = measure_of(json::text_of(json::member(each, "field")),
                                       aggregate.empty() ? given.aggregate : aggregate, columns);
    if (std::ranges::count(measures, measure.key(), &Measure::key) == 0)
      measures.push_back(measure);
  }
  return measures;
}

// A figure for each measure, by its key after `prefix`.
void add_figures(json::Object& target, std::span<const Measure> measures, const std::string& prefix,
                 const std::function<json::Value(std::size_t)>& figure) {
  for (std::size_t at = 0; at < measures.size(); ++at)
    target[prefix + measures[at].key()] = figure(at);
}

void add_table(json::Object& reply, const Crosstab& table, std::span<const Measure> measures) {
  json::Array columns;
  for (const json::Value& name : reply["row_dimensions"].as_array())
    columns.push_back(json::Object{{"key", name}, {"label", name}, {"kind", "dimension"}});
  for (const Measure& measure : measures)
    columns.push_back(
        json::Object{{"key", measure.key()}, {"label", measure.label()}, {"kind", "measure"}});
  json::Array rows;
  for (std::size_t row = 0; row < table.height(); ++row) {
    json::Object values;
    add_figures(values, measures, "", std::bind_front(&Crosstab::row_total, &table, row));
    rows.push_back(
        json::Object{{"dimensions", table.row_values(row)}, {"values", std::move(values)}});
  }
  reply.insert({{"display_mode", "table"},
                {"table_columns", std::move(columns)},
                {"table_rows", std::move(rows)}});
}

void add_crosstab(json::Object& reply, const Crosstab& table, std::span<const Measure> measures) {
  const auto prefix = [](std::size_t column) { return fmt::format("c{}::", column); };
  json::Array groups;
  json::Array value_columns;
  json::Array keys;
  json::Object totals;
  for (std::size_t column = 0; column < table.width(); ++column) {
    groups.push_back(
        json::Object{{"key", fmt::format("c{}", column)}, {"values", table.column_values(column)}});
    for (const Measure& measure : measures) {
      keys.emplace_back(prefix(column) + measure.key());
      value_columns.push_back(json::Object{
          {"key", keys.back()},
          {"label",
           table.column_label(column) + (measures.size() > 1 ? ", " + measure.label() : "")},
          {"column_values", table.column_values(column)},
          {"measure_key", measure.key()}});
    }
    add_figures(totals, measures, prefix(column),
                std::bind_front(&Crosstab::column_total, &table, column));
  }
  json::Array matrix;
  for (std::size_t row = 0; row < table.height(); ++row) {
    json::Object cells;
    for (std::size_t column = 0; column < table.width(); ++column)
      add_figures(cells, measures, prefix(column),
                  std::bind_front(&Crosstab::cell, &table, row, column));
    json::Object own;
    add_figures(own, measures, "", std::bind_front(&Crosstab::row_total, &table, row));
    matrix.push_back(json::Object{{"row", table.row_label(row)},
                                  {"dimensions", table.row_values(row)},
                                  {"cells", std::move(cells)},
                                  {"totals", std::move(own)},
                                  {"total", table.row_total(row, 0)}});
  }
  reply.insert({{"display_mode", "crosstab"},
                {"column_groups", std::move(groups)},
                {"value_columns", std::move(value_columns)},
                {"columns", std::move(keys)},
                {"matrix", std::move(matrix)},
                {"col_totals", std::move(totals)}});
}

// Grouping by a column shows its values, and so do the least and the greatest of a text.
void check_viewers_columns(const Version& cube, std::span<const Dimension> dimensions,
                           std::span<const Grouping> groupings, std::span<const Measure> measures) {
  const std::vector<std::string> listed = cube.body.texts("dimensions");
  std::vector<std::string> names;
  for (const Dimension& dimension : dimensions) names.push_back(dimension.name);
  const auto check = [&](const std::string& column) {
    if (!is_listed(column, listed, names)) throw unlisted_dimension(column, cube.name, listed);
  };
  for (const Grouping& grouping : groupings) check(grouping.column());
  for (const Measure& measure : measures) {
    if (is_one_of(measure.aggregate, {"min", "max"}) &&
        !is_one_of(std::ranges::find(dimensions, measure.field, &Dimension::name)->kind,
                   {"measure", "time"}))
      check(measure.field);
  }
}

bool is_refusal_for_pitfall(const Error& error, std::span<const engine::Column> columns) {
  return std::ranges::any_of(engine::marked_pitfalls(columns), [&](const engine::Pitfall& each) {
    return std::string_view(error.what()).starts_with(each.cause);
  });
}

json::Object cube_pivot(const CubesContext& feature, std::size_t max_cells,
                        const PivotArguments& given, Call& call) {
  const Version version = feature.cube_named(given.cube);
  const std::string& cube = version.name;
  const warehouse::Source& reader = feature.cubes.resolver().reader();
  const std::string from = "FROM cubes." + reader.engine->dialect().double_quote(cube);
  const engine::Dialect& dialect =
      feature.cubes.resolver().dialect_for(reader, "SELECT * " + from, {});
  warehouse::QuerySession session(feature.warehouse, call.context, call.trail);
  warehouse::QueryRequest request{.sql = "SELECT * " + from + " LIMIT 0",
                                  .source = reader.name,
                                  .as_of = given.as_of,
                                  .cubes_at = unix_milliseconds(),
                                  .lifts_row_ceiling = true,
                                  .defers_receipt = true,
                                  .grouping = warehouse::Grouping::vetted()};
  const warehouse::Admitted empty = session.admit(request);
  const std::vector<engine::Column> columns = session.run(empty, 1).receipt().columns;
  request.defers_receipt = false;

  std::vector<Dimension> dimensions;
  std::ranges::transform(columns, std::back_inserter(dimensions), Dimension::of);
  std::vector<std::string> axes = given.rows;
  axes.insert(axes.end(), given.cols.begin(), given.cols.end());
  std::vector<Grouping> groupings;
  try {
    groupings = groupings_of(axes, dimensions, "The cube " + cube);
  } catch (const Error& error) {
    throw error.about("axes");
  }
  std::ranges::transform(groupings, axes.begin(), &Grouping::name);
  const std::vector<Measure> measures = measures_of(given, columns);
  if (call.caller.role < Role::kAnalyst)
    check_viewers_columns(version, dimensions, groupings, measures);

  const auto figures = [&](std::span<const std::string> by, std::size_t max_rows, bool are_blank) {
    std::vector<std::string> keys;
    std::vector<std::string> items;
    for (const Grouping& grouping : groupings_of(by, dimensions, cube)) {
      keys.push_back(grouping.sql(dialect));
      items.push_back(grouping.selected(dialect));
    }
    for (const Measure& measure : measures) {
      items.push_back((are_blank ? "nullif(count(*), count(*))" : measure.sql(dialect)) + " AS " +
                      dialect.double_quote(measure.key()));
    }
    request.sql = fmt::format("SELECT {} {}", join(items, ", "), from);
    if (!by.empty()) request.sql += fmt::format(" GROUP BY {0} ORDER BY {0}", join(keys, ", "));
    return session.run(request, max_rows);
  };
  // The cells may keep currencies or files apart that a total would mix.
  std::string why_blank;
  const auto query = [&](std::span<const std::string> by, std::size_t max_rows) {
    try {
      return figures(by, max_rows, /*are_blank=*/false);
    } catch (const Error& error) {
      if (by.size() == axes.size() || !is_refusal_for_pitfall(error, columns)) throw;
      why_blank = error.what();
      return figures(by, max_rows, /*are_blank=*/true);
    }
  };
  const auto rows = std::span(axes).first(given.rows.size());
  const auto cols = std::span(axes).subspan(given.rows.size());
  const Crosstab table(query, rows, cols, measures.size(), max_cells);

  json::Array described;
  for (const Measure& measure : measures)
    described.push_back(json::Object{{"key", measure.key()},
                                     {"field", json::string_or_null(measure.field)},
                                     {"aggregate", measure.aggregate},
                                     {"label", measure.label()}});
  json::Object totals;
  add_figures(totals, measures, "", std::bind_front(&Crosstab::grand_total, &table));
  json::Object reply = {{"cube", cube},
                        {"snapshot_at", format_instant(empty.snapshots().at(0).taken_at)},
                        {"row_dimensions", json::strings(rows)},
                        {"column_dimensions", json::strings(cols)},
                        {"measures", std::move(described)},
                        {"grand_totals", std::move(totals)},
                        {"grand_total", table.grand_total(0)}};
  (cols.empty() ? add_table : add_crosstab)(reply, table, measures);
  reply["render"] = json::Object{
      {"as", cols.empty() ? "table" : "pivot_table"},
      {"note", "Each total was computed from the data, so it need not be the sum of its cells."}};
  table.add_receipts(reply);
  if (!why_blank.empty())
    reply["warnings"].as_array().emplace_back("Some totals are null. " + why_blank);
  return reply;
}

}  // namespace

void add_cube_pivot_tool(mcp::Registry& registry, const CubesContext& feature,
                         std::size_t max_cells) {
  using A = Argument<PivotArguments>;
  registry.add(mcp::make_tool<PivotArguments>(
      {.name = "cube_pivot",
       .title = "Pivot a cube",
       .toolset = "cubes",
       .role = Role::kViewer,
       .risk = Risk::kReadOnly,
       .description = "Aggregate a cube by some of its columns, as a table or a crosstab, with no "
                      "SQL. Totals are computed again.",
       .example = R"({"cube": "long_flights", "rows": ["origin"], "measure": "delay", )"
                  R"("aggregate": "avg"})"},
      {A("cube", &PivotArguments::cube, "The cube.").required(),
       A("rows", &PivotArguments::rows,
         "Columns to group by, down the side. A time takes a grain: day__month."),
       A("cols", &PivotArguments::cols, "The same across the top."),
       A("measure", &PivotArguments::measure,
         "The column to aggregate. Without one, rows are counted."),
       A("aggregate", &PivotArguments::aggregate, "sum, avg, min, max, count or count_distinct."),
       A("measures", &PivotArguments::measures, "Several at once, each {field, aggregate}."),
       toolkit::as_of_argument<PivotArguments>()},
      std::bind_front(cube_pivot, std::cref(feature), max_cells)));
}

}  // namespace assay::snapshots
