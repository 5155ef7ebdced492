#include "features/metric_lab/table_question.h"

#include "base/calendar/dates.h"
#include "base/decimal.h"
#include "base/json_record.h"
#include "base/nearest.h"
#include "base/wording.h"
#include "query/sql/builder/grain_suffix.h"
#include "query/sql/builder/select.h"

namespace assay::metric_lab {
namespace {

namespace builder = sql::builder;

using builder::Expr;
using Columns = std::span<const engine::ColumnDescription>;

const engine::ColumnDescription& column_named(Columns columns, std::string_view name) {
  std::vector<std::string> names;
  for (const engine::ColumnDescription& column : columns) {
    if (names.emplace_back(column.name) == name) return column;
  }
  throw Error(ErrorCode::kNotFound, "There is no column " + abbreviate(name) + ".",
              nearest_hint(name, names));
}

// The column is qualified, so that no alias can stand in for it.
Expr value_of(const engine::ColumnDescription& column, const engine::Dialect& dialect) {
  return builder::verbatim("t." + dialect.quote_name(column.name));
}

builder::Output dimension_of(const std::string& name, Columns columns,
                             const engine::Dialect& dialect) {
  const auto parts = builder::split_grain_suffix(name);
  if (!parts || !parts->grain ||
      std::ranges::count(columns, name, &engine::ColumnDescription::name) > 0)
    return {name, value_of(column_named(columns, name), dialect)};
  const Expr time = value_of(column_named(columns, parts->column), dialect);
  const Grain grain = *parts->grain;
  return {name, grain < Grain::kDay ? truncated(time, grain) : first_day(time, grain)};
}

builder::Output measure_of(const std::string& measure, Columns columns,
                           const engine::Dialect& dialect) {
  if (measure == "count") return {"row_count", builder::verbatim("count(*)")};
  constexpr std::array kNames = {"sum",   "min",      "max",   "avg",
                                 "count", "distinct", "median"};  // In Aggregation's order.
  const std::size_t colon = measure.find(':');
  const std::size_t kind = wording::choice("A measure", measure.substr(0, colon), kNames);
  const engine::ColumnDescription& column = column_named(columns, measure.substr(colon + 1));
  const auto aggregation = static_cast<builder::Aggregation>(kind);
  return {std::string(kNames.at(kind)) + "_" + column.name,
          aggregate(aggregation, value_of(column, dialect),
                    aggregation == builder::Aggregation::kPercentile ? "0.5" : "")};
}

Expr condition_of(const json::Value& filter, Columns columns, const engine::Dialect& dialect) {
  const json::Record given(filter);
  const engine::ColumnDescription& column = column_named(columns, given.text("field"));
  Expr left = value_of(column, dialect);
  const std::string sign = to_lower(given.text("op"));
  const std::string text =
      given["value"].is_string() ? given.text("value") : json::write(given["value"]);
  if (sign == "is null") return is_null(left);
  if (sign == "is not null") return is_not_null(left);
  if (sign == "ilike")
    return infix(wrap(Expr::Kind::kAsText, left), "ILIKE", builder::text_value(text));
  if (!is_one_of(sign, {"=", "!=", "<", "<=", ">", ">="}))
    throw Error(ErrorCode::kInvalidArgument, "There is no operator " + abbreviate(sign) + ".");
  const Use use = use_of(column.type);
  if (use == Use::kTime && !parse_date(trim(text), {}))
    throw Error(ErrorCode::kInvalidArgument,
                column.name + " holds times, and " + abbreviate(text) + " is none.");
  const auto compared = [&](const Expr& right) {
    // Whoever asks for "is not north" also means the rows without a region.
    return sign == "!=" ? infix(infix(left, sign, right), "OR", is_null(left))
                        : infix(left, sign, right);
  };
  // A date stands for its whole day.
  if (use == Use::kTime && trim(text).size() == std::string_view("2024-01-31").size())
    left = first_day(left, Grain::kDay);
  if (use != Use::kNumber) return compared(builder::text_value(text));
  const auto number = Decimal::parse(trim(text));
  if (!number)
    throw Error(ErrorCode::kInvalidArgument,
                column.name + " holds numbers, and " + abbreviate(text) + " is none.");
  return compared({.kind = Expr::Kind::kNumber, .text = number->text()});
}

}  // namespace

Use use_of(std::string_view type) {
  const std::string lower = to_lower(type);
  std::string_view plain = lower;
  consume(plain, "lowcardinality(");
  consume(plain, "nullable(");
  const auto is_any = [&](std::initializer_list<std::string_view> starts) {
    return std::ranges::any_of(starts,
                               [&](std::string_view start) { return plain.starts_with(start); });
  };
  if (plain.ends_with("]") || plain.find("range") != std::string_view::npos || is_any({"interval"}))
    return Use::kCategory;
  if (is_any({"date", "timestamp"})) return Use::kTime;
  return is_any(
             {"int", "uint", "float", "decimal", "numeric", "double", "real", "bigint", "smallint"})
             ? Use::kNumber
             : Use::kCategory;
}

std::string TableQuestion::sql(const sql::TableName& table, Columns columns,
                               const engine::Dialect& dialect) const {
  builder::Select select{
      .from = {builder::From::Kind::kTable, "t", builder::verbatim(dialect.quote_table(table))},
      .grouped_outputs = dimensions.size(),
      .limit = limit};
  for (const std::string& name : dimensions)
    select.outputs.push_back(dimension_of(name, columns, dialect));
  for (const std::string& measure : measures.empty() ? std::vector<std::string>{"count"} : measures)
    select.outputs.push_back(measure_of(measure, columns, dialect));
  for (const json::Value& filter : filters)
    select.conditions.push_back(condition_of(filter, columns, dialect));
  // A time in its order, and otherwise the largest first.
  if (!dimensions.empty() && !builder::split_grain_suffix(dimensions.front()))
    select.order.push_back({select.outputs[dimensions.size()].name, true});
  for (const std::string& name : dimensions) select.order.push_back({name});
  return render({}, select, dialect);
}

}  // namespace assay::metric_lab
