#include "query/files/conversion/schema.h"

#include "base/text.h"
#include "query/sql/clickhouse_quoting.h"

namespace assay::files {

std::string Field::type() const {
  // Always nullable, so that min() of no rows is NULL and not 0.
  if (children.empty()) return "Nullable(" + plan.clickhouse_type() + ")";
  if (shape == Shape::kArray) return "Array(" + children.front().type() + ")";
  std::vector<std::string> fields;
  fields.reserve(children.size());
  for (const Field& field : children)
    fields.push_back(sql::clickhouse::quote_name(field.name) + " " + field.type());
  return "Tuple(" + join(fields, ", ") + ")";
}

std::size_t Field::leaves() const {
  std::size_t count = children.empty() ? 1 : 0;
  for (const Field& child : children) count += child.leaves();
  return count;
}

}  // namespace assay::files
