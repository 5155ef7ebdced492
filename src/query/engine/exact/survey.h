#pragma once

#include <functional>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "query/engine/clickhouse/user_functions.h"
#include "query/engine/exact/definitions.h"
#include "query/engine/exact/operations.h"

namespace assay::engine::exact {

// SQL of the server's own that a statement leaves to the server to run.
struct ServerCode {
  enum class Form : std::uint8_t {
    kSelect,       // A view's, or one that computes an ALIAS column.
    kConversions,  // Its list converts a view's columns to their declared types.
    kFunction,     // "SELECT <lambda>", which has no types until it is called.
    kHidden,       // A view reads it, and the account cannot see whether it is a view too.
  };

  std::string name;         // Of its view, table or function.
  std::string entry;        // What the statement itself names on the way to it.
  bool is_trusted = false;  // The operator vouches for it, or for something on the way to it.
  Form form = Form::kSelect;
  std::string select;  // Empty for a view that is nested too deeply to follow.
  std::string database;
  std::string view;  // The SQL that reads its view, or for kHidden the view that reads it.
  // The statement uses no other columns of `select`. Nothing if it may use them all.
  std::optional<std::set<std::string>> columns;
};

// Gives the rows of a question about such SQL, or none if the server refuses it.
using TryFetch = std::function<std::vector<std::vector<std::string>>(std::string sql)>;

// All such SQL that `statement` depends on, at any depth, as far as the account may see it.
// `trusted` is as Options has it.
std::vector<ServerCode> survey(const Syntax& statement, const std::string& database,
                               Definitions& definitions, clickhouse::UserFunctions& functions,
                               std::span<const std::string> trusted, const CallContext& context);

}  // namespace assay::engine::exact
