#pragma once

#include <memory>

#include "engine/engine.h"
#include "guard/guard.h"
#include "sql/scope.h"

namespace assay::guard::clickhouse {

// Judges by the tree that `engine`'s own parser makes. `engine` must outlive it.
std::unique_ptr<Guard> make_guard(engine::Engine& engine, sql::Scope scope);

}  // namespace assay::guard::clickhouse
