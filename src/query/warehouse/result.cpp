#include "query/warehouse/result.h"

#include <algorithm>

namespace assay::warehouse {

Origins origins_of(const Receipt& receipt) {
  if (!receipt.origins.empty()) return receipt.origins;
  Origin origin = origin_of_tables(receipt.source, receipt.tables);
  origin.sql = receipt.sql;
  origin.database = receipt.database;
  origin.params = receipt.params;
  return {std::move(origin)};
}

std::string rows_as_array(std::string_view lines) {
  if (lines.empty()) return "[]";
  std::string array;
  array.reserve(lines.size() + 1);
  array.append("[").append(lines);
  // Compilers turn a loop of a fixed length into vector instructions.
  constexpr std::size_t kBlock = 64;
  std::span<char> rest = array;
  for (; rest.size() >= kBlock; rest = rest.subspan(kBlock)) {
    for (char& c : rest.first<kBlock>()) c = c == '\n' ? ',' : c;
  }
  std::ranges::replace(rest, '\n', ',');
  array.back() = ']';
  return array;
}

json::Array column_fields(std::span<const engine::Column> columns,
                          std::string engine::Column::* field) {
  json::Array fields;
  fields.reserve(columns.size());
  for (const engine::Column& column : columns) fields.emplace_back(column.*field);
  return fields;
}

}  // namespace assay::warehouse
