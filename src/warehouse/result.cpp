#include "warehouse/result.h"

namespace assay::warehouse {

std::string rows_as_array(std::string_view lines) {
  if (lines.empty()) return "[]";
  std::string array;
  array.reserve(lines.size() + 1);
  array.append("[").append(lines);
  for (std::size_t at = array.find('\n'); at != std::string::npos; at = array.find('\n', at))
    array[at] = ',';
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
