#include "features/catalog/flow/expression.h"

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
  return token.is_any({"XOR",     "AND",      "OR",        "NOT",      "CASE",   "WHEN",
                       "THEN",    "ELSE",     "IN",        "IS",       "LIKE",   "ILIKE",
                       "RLIKE",   "REGEXP",   "BETWEEN",   "DISTINCT", "ALL",    "FROM",
                       "FOR",     "INTERVAL", "PARTITION", "ORDER",    "BY",     "WHERE",
                       "TO",      "ESCAPE",   "DIV",       "MOD",      "GLOBAL", "BOTH",
                       "LEADING", "TRAILING", "EXISTS",    "ANY"});
}

bool is_date_part(const Token& token) {
  return token.is_any({"SECOND", "MINUTE", "HOUR", "DAY", "WEEK", "MONTH", "QUARTER", "YEAR",
                       "MILLISECOND", "MICROSECOND"});
}

bool ends_operand(const Token& token) {
  return token.kind == TokenKind::kSymbol ? nesting_change(token) < 0 : !leads_operand(token);
}

// Where an operand is due, these are the names of columns.
bool is_only_between_operands(const Tokens& rest) {
  return rest.peek().is_any({"TO", "DIV", "MOD", "FOR", "ESCAPE", "XOR", "GLOBAL"}) ||
         (rest.peek().is_any({"PARTITION", "ORDER"}) && !rest.peek(1).is("BY"));
}

bool may_follow_operand(const Token& token) {
  const bool is_plural_unit = token.text.ends_with('s') || token.text.ends_with('S');
  return is_date_part(
             {token.kind, token.text.substr(0, token.text.size() - (is_plural_unit ? 1 : 0))}) ||
         token.is_any({"END",    "ASC",       "DESC",    "NULLS",     "FIRST",     "LAST",   "OVER",
                       "FILTER", "WITHIN",    "GROUP",   "PRECEDING", "FOLLOWING", "ROW",    "ROWS",
                       "RANGE",  "PRECISION", "VARYING", "WITH",      "WITHOUT",   "TIME",   "ZONE",
                       "IGNORE", "RESPECT",   "SIMILAR", "LIMIT",     "ISNULL",    "NOTNULL"});
}

// A word that follows an operand is a keyword or a type, and any other is a name.
class Walker {
 public:
  explicit Walker(Syntax syntax) : syntax_(syntax) {}

  void walk(Tokens rest, const std::string& function = {}) {
    if (rest.is_query()) {
      reads.subqueries.push_back(rest);
      return;
    }
    const std::size_t outer_parameters = parameters_.size();
    const std::vector<Tokens> arguments = rest.split_at_commas();
    const Tokens* unit = unit_among(arguments, function);
    for (const Tokens& each : arguments) {
      if (&each == unit || (function == "count" && each.peek(each.size() - 1).is("*"))) continue;
      Tokens argument = each;
      if (function == "extract" && argument.peek(1).is("FROM")) argument.take();
      take_parameters(argument);
      for (bool is_due = true; !argument.empty();) is_due = step(argument, is_due);
    }
    parameters_.resize(outer_parameters);
  }

  Reads reads;

 private:
  // As in dateadd(day, 1, x) and date_trunc(x, day).
  const Tokens* unit_among(const std::vector<Tokens>& arguments,
                           const std::string& function) const {
    const bool is_of_dates = function.starts_with("date") || function.starts_with("time");
    const bool cuts = function.ends_with("trunc") || function.ends_with("part");
    if (!is_of_dates || arguments.size() != (cuts ? 2 : 3)) return nullptr;
    const Tokens& unit = syntax_ == Syntax::kBigQuery ? arguments.back() : arguments.front();
    return unit.size() == 1 && is_date_part(unit.peek()) ? &unit : nullptr;
  }

  // Takes a lambda's parameters and its arrow, if `argument` is a lambda.
  void take_parameters(Tokens& argument) {
    Tokens rest = argument;
    const Tokens names =
        rest.peek().is("(") ? rest.take_brackets() : argument.first(rest.take().is_name() ? 1 : 0);
    if (!rest.accept("->")) return;
    // Elsewhere, x -> 'key' reads a column.
    bool is_lambda = syntax_ == Syntax::kClickHouse;
    const bool has_key = rest.peek().kind == TokenKind::kString || rest.peek().is(">");
    for (std::size_t at = 0; !has_key && at < rest.size(); ++at)
      is_lambda = is_lambda || rest.peek(at).text == names.peek().text;
    if (!is_lambda) return;
    for (const Tokens& name : names.split_at_commas()) parameters_.push_back(name.peek().value());
    argument = rest;
  }

  void take_keyword(Tokens& rest) {
    const Token word = rest.take();
    if (!may_follow_operand(word))
      throw untraceable("has the word " + abbreviate(word.text) + " where assay cannot follow it");
    if (word.is("OVER") && rest.peek().is_name()) reads.windows.push_back(rest.take().value());
  }

  void take_operand(Tokens& rest) {
    const Token first = rest.peek();
    std::vector<std::string> parts = rest.take_dotted_name();
    if (rest.peek().is("(")) {
      walk(rest.take_brackets(), to_lower(parts.back()));
    } else if (rest.peek().kind != TokenKind::kString && !is_constant(first) &&
               !contains(parameters_, parts.front())) {
      reads.names.push_back(std::move(parts));
    }
  }

  // Returns whether an operand is due next.
  bool step(Tokens& rest, bool is_due) {
    const Token token = rest.peek();
    if (token.is("*") && (is_due || rest.size() == 1))
      throw untraceable("gives a whole row to a function");
    if (nesting_change(token) > 0) {
      walk(rest.take_brackets());
    } else if (rest.peek(1).is("(") && rest.accept("EXISTS")) {
      rest.take_brackets();
    } else if (!rest.peek(1).is("*") &&
               (rest.accept_any({"::", "AS", ".", "COLLATE"}) ||
                (syntax_ == Syntax::kSnowflake && !is_due && rest.accept(":")))) {
      // A type, or a field.
      const bool is_typed = rest.take().is_name() && rest.peek().is("(");
      if (is_typed) rest.take_brackets();
    } else if (!is_due && token.is("AT") && rest.peek(2).is("ZONE")) {
      while (!rest.take().is("ZONE")) continue;
      return true;
    } else if (!token.is_name() ||
               (leads_operand(token) && (!is_due || !is_only_between_operands(rest)))) {
      return !ends_operand(rest.take());
    } else if (!is_due ||
               (token.is_any({"ROWS", "RANGE"}) && rest.peek(1).is_any({"BETWEEN", "UNBOUNDED"}))) {
      take_keyword(rest);
      return token.is_any({"ROWS", "RANGE"});
    } else {
      take_operand(rest);
    }
    return false;
  }

  Syntax syntax_;
  std::vector<std::string> parameters_;
};

}  // namespace

Reads reads_of(Tokens expression, Syntax syntax) {
  Walker walker(syntax);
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
