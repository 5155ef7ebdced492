#include "query/engine/clickhouse/user_functions.h"

#include "base/text.h"
#include "query/sql/clickhouse_lexer.h"

namespace assay::engine::clickhouse {
namespace {

// From "CREATE FUNCTION name AS lambda".
std::string lambda_of(std::string_view definition) {
  const auto tokens = sql::clickhouse::tokenize(definition);
  if (tokens.size() < 5 || !tokens[3].is("AS")) return {};
  return std::string(text_between(tokens[4], tokens.back()));
}

}  // namespace

bool UserFunctions::is_settled(const std::string& name) {
  if (is_one_of(name, {"lambda", "exists", "grouping", "untuple"})) return true;
  const std::scoped_lock lock(mutex_);
  return built_in_.contains(name) || absent_.find(name);
}

std::map<std::string, std::string> UserFunctions::find(std::set<std::string> names,
                                                       const CallContext& context) {
  std::erase_if(names, [this](const std::string& name) { return is_settled(name); });
  std::map<std::string, std::string> found;
  if (names.empty()) return found;

  // One row, so that an account's own limit on rows cannot hide a function.
  const auto rows = engine_.fetch({.sql = "SELECT groupArray((name, origin = 'System', "
                                          "case_insensitive, create_query)) FROM system.functions",
                                   .max_cell_bytes = std::size_t{64} << 20U},
                                  context);
  const json::Value functions = json::parse(rows.at(0).at(0));
  const std::scoped_lock lock(mutex_);
  for (const json::Value& function : functions.as_array()) {
    const std::string name(json::text_of(function.at(0)));
    if (function.at(1) == 1) {
      built_in_.insert(name);
      if (function.at(2) == 1) built_in_.insert({to_lower(name), to_upper(name)});
    } else if (names.contains(name)) {
      found[name] = lambda_of(json::text_of(function.at(3)));
    }
  }
  for (const std::string& name : names) {
    if (!found.contains(name)) absent_.keep(name, true);
  }
  return found;
}

}  // namespace assay::engine::clickhouse
