#include "query/engine/exact/syntax_search.h"

#include <algorithm>

#include "base/error.h"
#include "query/sql/clickhouse_lexer.h"

namespace assay::engine::exact {
namespace {

void add_stars(const Syntax& node, std::vector<const Syntax*>& stars) {
  if (node.is(Syntax::Kind::kCall, "count") || node.kind == Syntax::Kind::kQuery) return;
  if (node.is(Syntax::Kind::kOther, "star")) stars.push_back(&node);
  for (const Syntax& child : node.children) add_stars(child, stars);
}

}  // namespace

std::optional<Syntax> try_parse(std::string_view select) {
  try {
    return sql::clickhouse::parse_select(select);
  } catch (const Error&) {
    return std::nullopt;
  }
}

bool has_node(const Syntax& node, const std::function<bool(const Syntax&)>& is_wanted) {
  return is_wanted(node) || std::ranges::any_of(node.children, [&](const Syntax& child) {
           return has_node(child, is_wanted);
         });
}

bool has_name(const Syntax& node, std::string_view name) {
  return has_node(node, [&](const Syntax& each) { return each.is(Syntax::Kind::kName, name); });
}

bool has_keyword(const Syntax& node, std::string_view word) {
  return std::ranges::any_of(sql::clickhouse::tokenize(node.text),
                             [&](const auto& token) { return token.is(word); });
}

bool has_arithmetic(const Syntax& node) {
  return has_node(node, [](const Syntax& each) { return computes_value(operation_of(each)); });
}

bool needs_types(const Syntax& node) {
  return has_arithmetic(node) || has_node(node, [](const Syntax& each) {
           return each.clause("group") != nullptr && has_node(each, is_min_or_max);
         });
}

std::vector<const Syntax*> stars_of(const Syntax& select) {
  std::vector<const Syntax*> stars;
  add_stars(select, stars);
  return stars;
}

const Syntax* window_of(const Syntax& call) {
  const Syntax* over = call.clause("over");
  return over == nullptr ? call.clause("frame") : over;
}

}  // namespace assay::engine::exact
