#include "query/engine/exact/nan_filters.h"

#include <algorithm>
#include <functional>
#include <set>
#include <utility>

#include "base/text.h"
#include "query/engine/exact/rewriter.h"
#include "query/engine/exact/syntax_search.h"

namespace assay::engine::exact {
namespace {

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
    return has_keyword({.text = {first.text.end(), second.text.begin()}}, "NOT") ||
           has_keyword(second, "nan");
  // As in (x < 5) = 0.
  return is_comparison(first) || is_comparison(second);
}

class NanKeeper {
 public:
  explicit NanKeeper(const Syntax& statement) {
    // An alias may be used before the place that defines it.
    for (std::size_t known = SIZE_MAX;
         std::exchange(known, conditions_.size()) != conditions_.size();)
      find_conditions(statement);
  }

  std::string write(const Syntax& node) const {
    if (node.kind == Syntax::Kind::kClause) {
      if (node.name == "from")
        return node.spliced(std::bind_front(&NanKeeper::by_part, this, false));
      if (is_one_of(node.name, {"where", "prewhere"}))
        return node.spliced(std::bind_front(&NanKeeper::by_part, this, true));
      if (is_one_of(node.name, {"having", "qualify"}))
        return node.spliced(std::bind_front(&NanKeeper::whole, this, true));
    }
    return node.spliced(std::bind_front(&NanKeeper::write, this));
  }

 private:
  void find_conditions(const Syntax& node) {
    if (node.kind == Syntax::Kind::kAlias && !node.children.empty()) {
      const Syntax& value = node.children.front();
      if (may_hold_for_nan(value) || is_comparison(value) || names_condition(value))
        conditions_.insert(node.name);
    }
    for (const Syntax& child : node.children) find_conditions(child);
  }

  // As `is_open` and `is_open = 1` do, where that is the alias of a condition.
  bool names_condition(const Syntax& node) const {
    if (node.kind == Syntax::Kind::kName) return conditions_.contains(node.name);
    return (joins_conditions(node) || is_comparison(node)) &&
           std::ranges::any_of(node.children, std::bind_front(&NanKeeper::names_condition, this));
  }

  // For a condition that may be a GROUP BY key, and so must stay in one piece. A name in FROM is
  // left alone, as it may be the key of a join.
  std::string whole(bool is_filter, const Syntax& condition) const {
    const std::string text = write(condition);
    return may_hold_for_nan(condition) || (is_filter && names_condition(condition))
               ? " " + kept_whole(text) + " "
               : text;
  }

  std::string by_part(bool is_filter, const Syntax& condition) const {
    return joins_conditions(condition)
               ? condition.spliced(std::bind_front(&NanKeeper::by_part, this, is_filter))
               : whole(is_filter, condition);
  }

  std::set<std::string> conditions_;  // The aliases that stand for one.
};

}  // namespace

std::string keep_nan_in_filters(const std::string& sql) {
  const Syntax statement = sql::clickhouse::parse_select(sql);
  return NanKeeper(statement).write(statement);
}

}  // namespace assay::engine::exact
