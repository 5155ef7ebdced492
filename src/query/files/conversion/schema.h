#pragma once

#include <cstdint>
#include <string>
#include <tuple>
#include <vector>

#include "query/files/values/column_plan.h"

namespace assay::files {

// How a column of a copy, or a part of a column, is stored.
struct Field {
  enum class Shape : std::uint8_t {
    kScalar,
    kJsonText,
    kArray,
    kTuple,
    kConstant,  // A scalar that comes from the file's path.
  };

  std::string key;  // As its FieldProfile has it. Of a partition column, its index.
  std::string name;
  Shape shape = Shape::kScalar;
  ColumnPlan plan;
  // The engine refuses Parquet dates outside 1900 to 2299, so such days are stored as timestamps.
  bool has_far_dates = false;
  std::vector<Field> children;  // A tuple's fields, or an array's one element.

  // As ClickHouse names it.
  std::string type() const;
  // The number of scalars in it. Each is a column in Parquet.
  std::size_t leaves() const;

  static auto saved_members(auto& self) {
    return std::tie(self.key, self.name, self.shape, self.plan, self.has_far_dates, self.children);
  }
  bool operator==(const Field&) const = default;
};

using Schema = std::vector<Field>;

}  // namespace assay::files
