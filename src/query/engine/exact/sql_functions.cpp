#include "query/engine/exact/sql_functions.h"

#include <set>
#include <utility>

#include "base/text.h"
#include "query/engine/exact/syntax_search.h"

namespace assay::engine::exact {
namespace {

using Kind = Syntax::Kind;

void add_calls(const Syntax& node, std::set<std::string>& names) {
  if (std::string name = function_name(node); !name.empty()) names.insert(std::move(name));
  if (const Syntax* passed = passed_function(node)) names.insert(passed->name);
  // A table function is no SQL function.
  const bool calls_table = node.kind == Kind::kTable && node.children[0].kind == Kind::kCall;
  for (const Syntax& child : calls_table ? node.children[0].children : node.children)
    add_calls(child, names);
}

}  // namespace

Lambdas find_lambdas(const Syntax& statement, clickhouse::UserFunctions& functions,
                     const CallContext& context) {
  Lambdas lambdas;
  std::set<std::string> open;
  add_calls(statement, open);
  while (!open.empty()) {
    for (const auto& [name, lambda] : functions.find(std::exchange(open, {}), context)) {
      if (lambda.empty()) continue;
      const std::string& select = lambdas[name] = "SELECT " + lambda;
      if (const std::optional<Syntax> parsed = try_parse(select)) add_calls(*parsed, open);
    }
    std::erase_if(open, [&](const std::string& name) { return lambdas.contains(name); });
  }
  return lambdas;
}

std::string function_name(const Syntax& node) {
  if (node.kind != Kind::kCall || node.text.size() <= node.name.size()) return {};
  const bool is_quoted = node.text.starts_with('`') || node.text.starts_with('"');
  const std::string_view name = node.text.substr(is_quoted ? 1 : 0, node.name.size());
  const bool is_operator =
      !node.children.empty() && node.children[0].text.data() == node.text.data();
  return !is_operator && equals_ignoring_case(name, node.name) ? std::string(name) : "";
}

const Syntax* passed_function(const Syntax& node) {
  const bool takes_function =
      node.is(Kind::kClause, "apply") ||
      (node.kind == Kind::kCall && node.children.size() > 1 && node.name != "map" &&
       node.name != "array" && !function_name(node).empty() &&
       (node.name.starts_with("array") || node.name.starts_with("map")));
  if (!takes_function || node.children.empty()) return nullptr;
  const Syntax& first = node.children.front();
  return first.kind == Kind::kName && first.children.empty() ? &first : nullptr;
}

}  // namespace assay::engine::exact
