#include "query/engine/exact/statement_shape.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>

#include "base/text.h"

namespace assay::engine::exact {
namespace {

using Kind = Syntax::Kind;

// A whole stand-in is (/*assay:number 0*/255). The rules keep a comment that is inside brackets.
constexpr std::string_view kStandIn = "(/*assay:number ";
constexpr std::size_t kMostDigits = 18;

bool has_stand_in(std::string_view sql) {
  return sql.find(kStandIn) != std::string_view::npos;
}

bool is_whole_number(const Syntax& node) {
  return node.kind == Kind::kNumber && node.text.size() <= kMostDigits &&
         std::ranges::all_of(node.text, is_digit) &&
         (node.text.size() == 1 || !node.text.starts_with('0'));
}

bool has_constant(const Syntax& node, const TypedStatement& analysed) {
  if (!has_stand_in(node.text)) return false;
  const TypedStatement::Facts* facts = analysed.facts(node);
  if (facts != nullptr && std::ranges::any_of(analysed.signatures(*facts), &Signature::is_constant))
    return true;
  return std::ranges::any_of(node.children,
                             [&](const Syntax& child) { return has_constant(child, analysed); });
}

}  // namespace

StatementShape::StatementShape(const Syntax& statement) {
  if (!has_stand_in(statement.text)) sql_ = write_query(statement, /*is_branch=*/false);
}

// Only the statement and the subqueries in its FROM clauses. Any other subquery can give a
// constant.
std::string StatementShape::write_query(const Syntax& node, bool is_branch) {
  if (node.kind == Kind::kSelect) return write_select(node, is_branch);
  const bool holds_rows = node.kind == Kind::kQuery || node.kind == Kind::kTable ||
                          node.is_subquery() || node.is(Kind::kClause, "from");
  if (!holds_rows) return std::string(node.text);
  const bool has_branches = is_branch || (node.kind == Kind::kQuery && node.children.size() > 1);
  return node.spliced([&](const Syntax& child) {
    const bool is_join_condition = node.kind == Kind::kClause && child.kind != Kind::kTable;
    return is_join_condition ? std::string(child.text) : write_query(child, has_branches);
  });
}

std::string StatementShape::write_select(const Syntax& select, bool is_branch) {
  // GROUP BY, and ORDER BY after a UNION, find an item of the list by its spelling.
  const bool is_spelled_out =
      is_branch || select.clause("group") != nullptr || select.clause("subtotals") != nullptr;
  return select.spliced([&](const Syntax& clause) {
    if (clause.name == "from") return write_query(clause, /*is_branch=*/false);
    return clause.spliced([&](const Syntax& item) {
      if (clause.name == "where") return write_expression(item, /*is_condition=*/true);
      // Without an alias, a column is named by its expression.
      if (clause.name != "select" || is_spelled_out || item.kind != Kind::kAlias)
        return std::string(item.text);
      return item.spliced(
          [this](const Syntax& value) { return write_expression(value, /*is_condition=*/false); });
    });
  });
}

// `is_condition` holds where the value only decides whether a row is kept.
std::string StatementShape::write_expression(const Syntax& node, bool is_condition) {
  const bool is_call = node.kind == Kind::kCall;
  const bool is_open = is_call ? node.name != "lambda" && !multiplies_rows(node)
                               : node.kind == Kind::kBrackets || node.kind == Kind::kOther;
  if (!is_open) return std::string(node.text);
  const bool takes_any_number =
      is_call &&
      (is_one_of(node.name, {"plus", "minus", "multiply"}) ||
       (is_condition && is_one_of(node.name, {"equals", "notequals", "less", "lessorequals",
                                              "greater", "greaterorequals", "between"})));
  const bool joins_conditions = is_condition && (node.kind == Kind::kBrackets ||
                                                 (is_call && is_one_of(node.name, {"and", "or"})));
  return node.spliced([&](const Syntax& operand) {
    // Brackets around a first operand would read as a call of the keyword before it.
    if (takes_any_number && &operand != node.children.data() && is_whole_number(operand))
      return stand_in(operand.text);
    return write_expression(operand, joins_conditions);
  });
}

std::string StatementShape::stand_in(std::string_view digits) {
  const std::uint64_t value = parse_number<std::uint64_t>(digits).value_or(0);
  numbers_.push_back(digits);
  return fmt::format("{}{}*/{})", kStandIn, numbers_.size() - 1, std::bit_ceil(value + 1) - 1);
}

std::string StatementShape::with_numbers(std::string_view rewritten) const {
  std::string sql;
  for (std::size_t at = rewritten.find(kStandIn); at != std::string_view::npos;
       at = rewritten.find(kStandIn)) {
    sql += rewritten.substr(0, at);
    rewritten.remove_prefix(at + kStandIn.size());
    sql += numbers_.at(parse_number<std::size_t>(consume_digits(rewritten)).value_or(SIZE_MAX));
    rewritten.remove_prefix(rewritten.find(')') + 1);
  }
  return sql.append(rewritten);
}

bool StatementShape::has_constant_stand_in(const TypedStatement& analysed) {
  return has_constant(analysed.root(), analysed);
}

}  // namespace assay::engine::exact
