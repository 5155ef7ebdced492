#pragma once

#include <memory>

#include "query/engine/engine.h"
#include "query/guard/guard.h"
#include "query/sql/scope.h"

namespace assay::guard::clickhouse {

enum class Writes : std::uint8_t {
  kAdding,  // What neither removes nor overwrites data.
  kAny,
  kSandbox,  // Any, but only to tables and plain views.
};

// Admits one write, as StatementKind::kWrite, and leaves reads to `reads`. A write is judged by its
// tokens: that stops accidents, and the account's grants are the boundary.
std::unique_ptr<Guard> make_writing_guard(std::unique_ptr<Guard> reads, engine::Engine& engine,
                                          sql::Scope scope, Writes writes);

}  // namespace assay::guard::clickhouse
