#pragma once

#include <optional>
#include <string>

#include "base/calendar/calendar.h"
#include "query/engine/dialect.h"
#include "query/engine/rows.h"

namespace assay::snapshots {

// A column by which rows may be grouped.
struct Dimension {
  static Dimension of(const engine::Column& column);

  // A measure can be grouped by too, but seldom should be.
  bool is_groupable() const { return kind != "measure"; }

  std::string name;
  std::string type;
  std::string kind;  // dimension, time, key or measure.
};

// A dimension as a caller names it: a column, or a time and a grain, such as ordered_at__month.
class Grouping {
 public:
  // Throws NOT_FOUND with the nearest of `choices`. `owner` is such as "The metric revenue".
  Grouping(std::string_view given, std::span<const Dimension> choices, const std::string& owner);

  const std::string& name() const { return name_; }
  const std::string& column() const { return column_; }
  std::string sql(const engine::Dialect& dialect) const;
  // sql() as an item of a select list, named name().
  std::string selected(const engine::Dialect& dialect) const;

 private:
  std::string name_;
  std::string column_;
  std::optional<Grain> grain_;
};

// Whether `column` is one of the `columns` that an admin has `listed` as a cube's dimensions.
bool is_listed(const std::string& column, std::span<const std::string> listed,
               std::span<const std::string> columns);
// The refusal of a viewer who would see the values of any other.
Error unlisted_dimension(const std::string& column, const std::string& cube,
                         std::span<const std::string> listed);

// Throws INVALID_ARGUMENT for a dimension that is given twice, and TOO_LARGE beyond 8.
std::vector<Grouping> groupings_of(std::span<const std::string> given,
                                   std::span<const Dimension> choices, const std::string& owner);

}  // namespace assay::snapshots
