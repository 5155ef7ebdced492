#pragma once

#include <memory>
#include <string>
#include <vector>

#include "query/engine/amounts.h"
#include "query/engine/engine.h"

// ClickHouse lets sums, products, casts and dates wrap, cuts decimals, and gives 0 where there is
// no value. This library rewrites a SELECT, by the types that the engine's own analysis finds in
// it, so that each value is right or the query fails. It needs no setting, so a locked account can
// run it.
namespace assay::engine::exact {

struct Options {
  // Whether the engine's settings may differ from clickhouse::kStandardAnswers.
  bool is_server = false;
  // Whether tables that merge their rows are read as FINAL, unless a query skips that.
  bool reads_final = false;
  // The server's views, tables and functions whose arithmetic may run where it cannot be checked.
  // Each is database.name, database.*, a function's name, or *.
  std::vector<std::string> trusted_definitions;
};

// Runs each SELECT rewritten. One that overflows before its first row is run again in wider types.
std::unique_ptr<Engine> make_engine(std::unique_ptr<Engine> inner, Options options = {});

struct ExactSelect {
  std::string sql;
  std::vector<std::optional<Amount>> amounts;  // Of each column, if the query declares any.
};

// The rewritten SELECT of `query`, for use inside a write. The names of columns that have no alias
// may differ. `engine` must have the standard settings.
ExactSelect rewrite(Engine& engine, Query query, const CallContext& context);

// For the error of such a write: one that names the cause if a value did not fit, or else `error`.
Error explain_overflow(const Error& error);

}  // namespace assay::engine::exact
