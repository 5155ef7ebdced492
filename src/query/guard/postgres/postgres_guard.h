#pragma once

#include <memory>
#include <string>
#include <vector>

#include "query/engine/engine.h"
#include "query/guard/guard.h"
#include "query/sql/scope.h"

namespace assay::guard::postgres {

// Judges by the tree that PostgreSQL 15's parser makes, and by the functions in `engine`'s catalog.
// `engine` must outlive it. Each of `allowed_functions` is "name" or "schema.name".
std::unique_ptr<Guard> make_guard(engine::Engine& engine, sql::Scope scope,
                                  std::vector<std::string> allowed_functions);

}  // namespace assay::guard::postgres
