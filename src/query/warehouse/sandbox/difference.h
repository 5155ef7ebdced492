#pragma once

#include <cstdint>
#include <string>

#include "query/engine/clickhouse/type.h"

namespace assay::warehouse {

// An expression of ClickHouse, and its type.
struct Typed {
  std::string sql;
  const engine::clickhouse::Type& type;
};

enum class Tolerance : std::uint8_t {
  kNone,
  // As in any SQL's assignment: a float is the nearest one, and a time keeps the parts that fit.
  kAssignment,
};

// A condition, never NULL, that holds where `after` is not the value that `before` was converted
// from. It looks inside arrays, tuples and maps.
std::string difference(const Typed& before, const Typed& after, Tolerance tolerance);

}  // namespace assay::warehouse
