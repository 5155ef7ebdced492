#include "query/engine/exact/nan_filters.h"

#include <algorithm>

#include "base/text.h"
#include "query/engine/exact/rewriter.h"
#include "query/sql/clickhouse_lexer.h"

namespace assay::engine::exact {
namespace {

bool has_word(std::string_view sql, std::string_view word) {
  return std::ranges::any_of(sql::clickhouse::tokenize(sql),
                             [&](const auto& token) { return token.is(word); });
}

bool is_call_among(const Syntax& node, std::initializer_list<std::string_view> names) {
  return node.kind == Syntax::Kind::kCall && is_one_of(node.name, names);
}

bool joins_conditions(const Syntax& node) {
  return is_call_among(node, {"and", "or"}) ||
         (node.kind == Syntax::Kind::kBrackets && node.children.size() == 1);
}

bool is_comparison(const Syntax& node) {
  return is_call_among(node.unbracketed(), {"equals", "notequals", "less", "lessorequals",
                                            "greater", "greaterorequals", "in", "between"});
}

// NaN fails every comparison, so it meets only a negated one.
bool may_hold_for_nan(const Syntax& node) {
  if (node.children.empty()) return false;
  if (joins_conditions(node)) return std::ranges::any_of(node.children, may_hold_for_nan);
  if (is_call_among(node, {"not", "notequals", "notin"})) return true;
  const Syntax& first = node.children.front();
  if (node.kind == Syntax::Kind::kOther)
    return equals_ignoring_case(trim({node.text.begin(), first.text.begin()}), "NOT");
  if (!is_comparison(node) || node.children.size() < 2) return false;
  const Syntax& second = node.children[1];
  if (node.name == "in")
    return has_word({first.text.end(), second.text.begin()}, "NOT") || has_word(second.text, "nan");
  // As in (x < 5) = 0.
  return is_comparison(first) || is_comparison(second);
}

std::string with_nan_kept(const Syntax& node);

// For a condition that may be a GROUP BY key, and so must stay in one piece.
std::string hidden_whole(const Syntax& condition) {
  const std::string text = with_nan_kept(condition);
  return may_hold_for_nan(condition) ? " " + kept_whole(text) + " " : text;
}

std::string hidden_by_part(const Syntax& condition) {
  return joins_conditions(condition) ? condition.spliced(hidden_by_part) : hidden_whole(condition);
}

std::string with_nan_kept(const Syntax& node) {
  const bool is_clause = node.kind == Syntax::Kind::kClause;
  if (is_clause && is_one_of(node.name, {"where", "prewhere", "from"}))
    return node.spliced(hidden_by_part);
  // A filter may name a condition by its alias.
  if (node.kind == Syntax::Kind::kAlias ||
      (is_clause && is_one_of(node.name, {"having", "qualify"})))
    return node.spliced(hidden_whole);
  return node.spliced(with_nan_kept);
}

}  // namespace

std::string keep_nan_in_filters(const std::string& sql) {
  return with_nan_kept(sql::clickhouse::parse_select(sql));
}

}  // namespace assay::engine::exact
