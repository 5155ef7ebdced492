#include "query/guard/clickhouse/user_functions.h"

#include "base/text.h"
#include "query/guard/clickhouse/functions.h"

namespace assay::guard::clickhouse {
namespace {

// From "CREATE FUNCTION name AS lambda".
std::string lambda_of(std::string_view definition) {
  const auto tokens = sql::clickhouse::tokenize(definition);
  if (tokens.size() < 5 || !tokens[3].is("AS")) return {};
  return std::string(text_between(tokens[4], tokens.back()));
}

}  // namespace

bool UserFunctions::is_settled(const std::string& name) {
  if (is_one_of(name, {"lambda", "exists", "grouping", "untuple"}) ||
      is_self_contained_table_function(name))
    return true;
  const std::scoped_lock lock(mutex_);
  return built_in_.contains(name) || absent_.find(name);
}

std::map<std::string, std::string> UserFunctions::find(const ReferencedObjects& referenced,
                                                       const CallContext& context) {
  std::set<std::string> open = referenced.functions;
  open.insert(referenced.possible_functions.begin(), referenced.possible_functions.end());
  std::erase_if(open, [this](const std::string& name) { return is_settled(name); });
  std::map<std::string, std::string> found;
  if (open.empty()) return found;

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
    } else if (open.contains(name)) {
      found[name] = lambda_of(json::text_of(function.at(3)));
    }
  }
  for (const std::string& name : open) {
    if (!found.contains(name)) absent_.keep(name, true);
  }
  return found;
}

}  // namespace assay::guard::clickhouse
