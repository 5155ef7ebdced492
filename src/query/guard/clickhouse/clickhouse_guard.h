#pragma once

#include <memory>

#include "query/engine/engine.h"
#include "query/guard/guard.h"
#include "query/sql/scope.h"

namespace assay::guard::clickhouse {

struct Options {
  // Whether the server may have functions that its users made. One that is a program is refused
  // unless it is among `allowed_functions`.
  bool has_user_functions = false;
  std::vector<std::string> allowed_functions;
  // Beyond those that are self-contained. Whoever allows one has checked its arguments.
  std::vector<std::string> table_functions;
  // Whether EXCEPT and INTERSECT keep repeated rows if the server's settings say so.
  bool keeps_server_answers = false;
};

// Judges by the tree that `engine`'s own parser makes. `engine` must outlive it.
std::unique_ptr<Guard> make_guard(engine::Engine& engine, sql::Scope scope, Options options = {});

}  // namespace assay::guard::clickhouse
