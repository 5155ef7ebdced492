#include "query/engine/declared_amounts.h"

namespace assay::engine {
namespace {

// An engine that does not check sums gets it too, and ignores it as it does any unused parameter.
// No placeholder can have this name.
constexpr std::string_view kAmountsParameter = "assay-amounts";

}  // namespace

json::Object amount_scales(std::span<const Column> columns) {
  json::Object scales;
  for (const Column& column : columns) {
    if (column.shape == Shape::kFloat && column.scale) scales[column.name] = *column.scale;
  }
  return scales;
}

Parameter declare_amounts(const sql::TableName& table, const json::Object& scales) {
  return {std::string(kAmountsParameter),
          json::write(json::Object{{table.database + '.' + table.table, scales}})};
}

std::string take_declared_amounts(Query& query, AmountColumns& amounts) {
  json::Object tables;
  std::erase_if(query.parameters, [&](const Parameter& parameter) {
    if (parameter.name != kAmountsParameter) return false;
    const json::Value declared = json::parse(parameter.text);
    tables.insert(declared.as_object().begin(), declared.as_object().end());
    return true;
  });
  if (tables.empty()) return {};
  amounts = [tables, of_files = std::move(amounts)](
                std::string_view table, std::string_view column) -> std::optional<Amount> {
    if (const json::Value* scales = tables.if_contains(table)) {
      const json::Value& scale = json::member(*scales, column);
      return scale.is_null() ? std::nullopt : std::optional(Amount{scale.to_number<int>()});
    }
    return of_files ? of_files(table, column) : std::nullopt;
  };
  return json::write(tables);
}

}  // namespace assay::engine
