#pragma once

#include <set>
#include <string>
#include <vector>

#include "base/ttl_cache.h"
#include "query/engine/engine.h"
#include "query/guard/postgres/references.h"
#include "query/sql/scope.h"

namespace assay::guard::postgres {

// Judges functions and operators by what the server's catalog says of them. It does not know the
// arguments' types, so every function that a name could mean must pass. Thread-safe.
class Routines {
 public:
  // The SQL of a function that is harmless if that SQL is.
  struct Body {
    std::string function;
    std::string sql;  // Empty for one that the operator allows unseen.
  };

  // Each of `allowed` is "name" or "schema.name".
  Routines(engine::Engine& engine, sql::Scope scope, std::vector<std::string> allowed)
      : engine_(engine), scope_(std::move(scope)), allowed_(std::move(allowed)) {}

  // Throws NOT_ALLOWED, or gives what is left to judge.
  std::vector<Body> check(const std::set<Routine>& routines, const std::string& schema,
                          const CallContext& context);

  static Error refusal(const std::string& function, std::string_view cause);

 private:
  struct Function;

  std::vector<Function> look_up(const std::vector<Routine>& routines, const std::string& schema,
                                const CallContext& context);
  bool is_allowed(const Function& function) const;
  void judge(const Routine& routine, const Function& function, std::vector<Body>& bodies) const;
  void judge_built_in(const Function& function) const;
  Error unknown(const Routine& routine) const;

  engine::Engine& engine_;
  sql::Scope scope_;
  std::vector<std::string> allowed_;
  // Names that meant nothing that a user can redefine.
  TtlCache<bool> cleared_{5};
};

}  // namespace assay::guard::postgres
