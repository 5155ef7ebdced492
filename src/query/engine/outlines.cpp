#include "query/engine/outlines.h"

#include <algorithm>

namespace assay::engine {

std::vector<TableOutline> outlines_from(std::span<const std::vector<std::string>> tables,
                                        std::span<const std::vector<std::string>> columns) {
  std::vector<TableOutline> outlines;
  for (const auto& row : tables)
    outlines.push_back({{row.at(0), row.at(1)}, row.at(2), row.at(3), row.at(4), row.at(5)});
  std::ranges::sort(outlines, {}, &TableOutline::name);
  for (const auto& row : columns) {
    const sql::TableName name{row.at(0), row.at(1)};
    const auto table = std::ranges::lower_bound(outlines, name, {}, &TableOutline::name);
    if (table != outlines.end() && table->name == name)
      table->columns.push_back({.name = row.at(2), .type = row.at(3), .comment = row.at(4)});
  }
  return outlines;
}

}  // namespace assay::engine
