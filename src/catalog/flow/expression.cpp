#include "catalog/flow/expression.h"

#include "base/text.h"

namespace assay::catalog::flow {
namespace {

bool is_constant(const Token& token) {
  return token.is_any({"NULL", "TRUE", "FALSE", "CURRENT_DATE", "CURRENT_TIMESTAMP", "CURRENT_TIME",
                       "LOCALTIMESTAMP", "LOCALTIME", "CURRENT_USER", "UNBOUNDED", "CURRENT", "NAN",
                       "INF"});
}

// After one of these, an operand is due.
bool leads_operand(const Token& token) {
  return token.is_any({"AND",      "OR",        "NOT",      "CASE",   "WHEN",  "THEN",
                       "ELSE",     "IN",        "IS",       "LIKE",   "ILIKE", "RLIKE",
                       "REGEXP",   "BETWEEN",   "DISTINCT", "ALL",    "FROM",  "FOR",
                       "INTERVAL", "PARTITION", "ORDER",    "BY",     "WHERE", "TO",
                       "ESCAPE",   "DIV",       "MOD",      "GLOBAL", "BOTH",  "LEADING",
                       "TRAILING", "EXISTS",    "ANY"});
}

bool is_date_part(const Token& token) {
  return token.is_any({"SECOND", "MINUTE", "HOUR", "DAY", "WEEK", "MONTH", "QUARTER", "YEAR",
                       "MILLISECOND", "MICROSECOND"});
}

bool ends_operand(const Token& token) {
  return token.kind == TokenKind::kSymbol ? nesting_change(token) < 0 : !leads_operand(token);
}

// A word that follows an operand is a keyword or a type, and any other is a name.
class Walker {
 public:
  void walk(Tokens rest, const std::string& function = {}) {
    if (rest.is_query()) {
      reads.subqueries.push_back(rest);
      return;
    }
    const std::size_t outer_parameters = parameters_.size();
    const std::vector<Tokens> arguments = rest.split_at_commas();
    for (Tokens argument : arguments) {
      if (function == "extract" && argument.peek(1).is("FROM")) argument.take();
      // As in dateadd(day, 1, x) and date_trunc(x, day).
      const bool takes_part = function.find("diff") != std::string::npos ||
                              function.find("add") != std::string::npos ||
                              function.find("trunc") != std::string::npos;
      const bool has_quoted_part = arguments.front().peek().kind == TokenKind::kString;
      if (takes_part && !has_quoted_part && argument.size() == 1 && is_date_part(argument.peek()))
        continue;
      take_parameters(argument);
      for (bool is_due = true; !argument.empty();) is_due = step(argument, is_due);
    }
    parameters_.resize(outer_parameters);
  }

  Reads reads;

 private:
  // Of a lambda.
  void take_parameters(Tokens& argument) {
    Tokens rest = argument;
    const Tokens names =
        rest.peek().is("(") ? rest.take_brackets() : argument.first(rest.take().is_name() ? 1 : 0);
    // In PostgreSQL, x -> 'key' reads a column.
    const TokenKind next = rest.peek(1).kind;
    if (!rest.accept("->") || next == TokenKind::kString ||
        (next == TokenKind::kNumber && rest.size() == 1) || rest.peek().is(">"))
      return;
    for (const Tokens& name : names.split_at_commas()) parameters_.push_back(name.peek().value());
    argument = rest;
  }

  // Returns whether an operand is due next.
  bool step(Tokens& rest, bool is_due) {
    const Token token = rest.peek();
    if (nesting_change(token) > 0) {
      walk(rest.take_brackets());
      return false;
    }
    if (rest.accept_any({"::", "AS", "."}) || (!is_due && rest.accept(":"))) {
      // A type, or a field.
      const bool is_typed = rest.take().is_name() && rest.peek().is("(");
      if (is_typed) rest.take_brackets();
      return false;
    }
    if (!token.is_name() || leads_operand(token)) return !ends_operand(rest.take());
    if (!is_due) {
      if (rest.take().is("OVER") && rest.peek().is_name())
        reads.windows.push_back(rest.take().value());
      return false;
    }
    if (token.is_any({"ROWS", "RANGE"}) && rest.peek(1).is_any({"BETWEEN", "UNBOUNDED"}))
      return !ends_operand(rest.take());
    std::vector<std::string> parts = rest.take_dotted_name();
    if (rest.peek().is("(")) {
      walk(rest.take_brackets(), to_lower(parts.back()));
    } else if (rest.peek().kind != TokenKind::kString && !is_constant(token) &&
               !contains(parameters_, parts.front())) {
      reads.names.push_back(std::move(parts));
    }
    return false;
  }

  std::vector<std::string> parameters_;
};

}  // namespace

Reads reads_of(Tokens expression) {
  Walker walker;
  walker.walk(expression);
  return std::move(walker.reads);
}

Aliased split_alias(Tokens item) {
  const std::size_t size = item.size();
  const Token last = item.peek(size - 1);
  const Token before = item.peek(size - 2);
  if (size > 2 && before.is("AS")) return {item.first(size - 2), last.value()};
  Tokens rest = item;
  if (item.peek().is_name()) {
    std::vector<std::string> parts = rest.take_dotted_name();
    if (rest.empty() || (rest.peek().is("::") && rest.size() == 2))
      return {item, std::move(parts.back())};
  }
  const bool is_unit = is_date_part(last) && item.peek(size - 3).is("INTERVAL");
  const bool is_keyword =
      last.is_any({"END", "PRECISION", "VARYING", "ZONE"}) || is_constant(last) || is_unit;
  if (size > 1 && last.is_name() && !is_keyword && ends_operand(before) && !before.is("OVER"))
    return {item.first(size - 1), last.value()};
  return {item, {}};
}

}  // namespace assay::catalog::flow
