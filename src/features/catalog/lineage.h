#pragma once

#include <string>
#include <vector>

#include "features/catalog/catalog.h"

namespace assay::catalog {

enum class Direction : std::uint8_t { kUpstream, kDownstream };

struct Relative {
  const Entry* entry;
  std::size_t depth;
};

// The ancestors or descendants of `entry`, each once and at its least depth: the nearest first,
// then by name.
std::vector<Relative> relatives_of(const Catalog& catalog, const Entry& entry, Direction direction,
                                   std::size_t max_depth = SIZE_MAX);

// Adds to the descendants of `entry` those that only the warehouse's own catalog, `live`, has.
void add_unmanaged_views(const Catalog& project, const Entry& entry, const Catalog& live,
                         std::vector<Relative>& descendants);

// Warnings about the cycles that `entry` or its relatives are in.
std::vector<std::string> cycle_warnings(const Catalog& catalog, const Entry& entry,
                                        std::span<const Relative> relatives);

// Data flows from the source to the target. A column is empty where only the model is known.
struct ColumnEdge {
  const Entry* source;
  std::string source_column;
  const Entry* target;
  std::string target_column;

  bool is_exact() const { return !source_column.empty() && !target_column.empty(); }
};

struct ColumnLineage {
  std::vector<ColumnEdge> edges;  // The nearest first.
  std::vector<std::string> warnings;
  bool has_fallen_back = false;
};

// The columns that values come from or go to, by the models' compiled SQL. Columns that only
// filter, join or group do not count. Throws NOT_FOUND for a column that `entry` is known to lack.
ColumnLineage trace_column(const Catalog& catalog, const Entry& entry, const std::string& column,
                           Direction direction, std::size_t depth, const CallContext& context);

}  // namespace assay::catalog
