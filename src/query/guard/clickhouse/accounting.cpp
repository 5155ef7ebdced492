#include "query/guard/clickhouse/accounting.h"

#include "base/error.h"
#include "base/text.h"
#include "query/guard/clickhouse/functions.h"
#include "query/guard/clickhouse/repairs.h"
#include "query/sql/clickhouse_select_list.h"

namespace assay::guard::clickhouse {
namespace {

bool is_keyword(const Token& token) {
  return token.is_any({"SELECT", "WITH",   "FROM",     "JOIN",    "ON",       "USING",
                       "WHERE",  "BY",     "HAVING",   "AS",      "AND",      "OR",
                       "NOT",    "IN",     "CASE",     "WHEN",    "THEN",     "ELSE",
                       "OVER",   "FILTER", "DISTINCT", "ALL",     "UNION",    "NULL",
                       "TRUE",   "FALSE",  "VALUES",   "EXPLAIN", "INTERVAL", "BETWEEN"});
}

// The set of IN is a table when it is one name, in any brackets.
void add_set(Cursor cursor, std::set<std::size_t>& names) {
  while (cursor.accept_any({"(", "["}) ||
         (cursor.peek(1).is("(") && cursor.accept_any({"tuple", "array"})))
    continue;
  const Token next = cursor.peek(1);
  const bool is_name =
      cursor.peek().is_name() && !next.is_any({"(", ","}) && next.kind != TokenKind::kString;
  if (is_name && (next.is(".") || !is_keyword(cursor.peek()))) names.insert(cursor.position());
}

// After IN, as an operator and as the function in(x, set).
void add_sets(Cursor cursor, std::set<std::size_t>& names) {
  add_set(cursor, names);
  if (!cursor.accept("(") || cursor.peek().is_any({"SELECT", "WITH"})) return;
  while (!cursor.at_end() && nesting_change(cursor.peek()) >= 0 && !cursor.peek().is(","))
    cursor.skip_brackets();
  if (cursor.accept(",")) add_set(cursor, names);
}

bool is_judged_call(Cursor cursor) {
  const std::string name = cursor.take().value();
  if (!cursor.accept("(")) return false;
  if (reaches_outside(name) || names_table_first(name)) return true;
  // Unless a lambda comes first, a function may be passed by name.
  while (cursor.accept("(")) continue;
  return may_take_function(name) && cursor.peek().is_name() && !cursor.peek(1).is_any({"->", "("});
}

void add_printed(const Node& node, const Probe& probe, std::set<std::string>& printed) {
  printed.insert(node.alias);
  for (std::string& part : split(node.detail, '.')) {
    printed.insert(probe.original(part));
    printed.insert(std::move(part));
  }
  for (const Node& child : node.children) add_printed(child, probe, printed);
}

}  // namespace

RequiredTokens find_required_tokens(const Statement& statement) {
  RequiredTokens required;
  const std::vector<Token>& tokens = statement.tokens;
  int depth = 0;
  for (std::size_t at = 1; at < tokens.size(); ++at) {
    depth += nesting_change(tokens[at - 1]);
    if (!tokens[at].is_name()) continue;
    const Cursor after(tokens, at + 1);
    if (tokens[at].is("SELECT") && depth > 0 && !tokens[at - 1].is(".") &&
        sql::clickhouse::may_start_expression(after.peek()))
      required.subqueries.insert(sql::clickhouse::first_select_item(after).position());
    // The name in SHOW TABLES IN is read from the tokens.
    if (is_membership_test(tokens[at].value()) &&
        (statement.kind != StatementKind::kShow || depth > 0))
      add_sets(after, required.names);
    if (is_judged_call(Cursor(tokens, at))) required.names.insert(at);
  }
  return required;
}

bool may_apply_function(const Statement& statement) {
  const std::vector<Token>& tokens = statement.tokens;
  bool follows_star = false;
  for (std::size_t at = 1; at < tokens.size(); ++at) {
    const Token& before = tokens[at - 1];
    follows_star =
        follows_star || (tokens[at].is_any({"APPLY", "EXCEPT", "REPLACE"}) &&
                         (before.is_any({"*", ")"}) || before.kind == TokenKind::kString));
    if (follows_star && tokens[at].is("APPLY")) return true;
  }
  return false;
}

void account_for_tokens(const Statement& statement, const Probe& probe, const Node& root,
                        ReferencedObjects& referenced) {
  std::set<std::string> printed;
  add_printed(root, probe, printed);
  for (const std::string& witness : probe.witnesses()) {
    if (printed.contains(witness)) continue;
    throw Error(ErrorCode::kNotAllowed,
                "This ClickHouse does not show the guard all that the statement reads.",
                "Compute the subqueries and functions of a window or of WITH FILL in an inner "
                "SELECT, and use their aliases there.");
  }
  if (statement.kind == StatementKind::kShow) return;
  const std::vector<Token>& tokens = statement.tokens;
  const auto tables = table_starts(tokens);
  for (std::size_t at = 0; at < tokens.size(); ++at) {
    const Cursor cursor(tokens, at);
    if (!tokens[at].is_name() || is_keyword(tokens[at])) continue;
    const bool is_qualified = cursor.peek(1).is(".") && cursor.peek(2).is_name();
    const std::string name = cursor.peek(is_qualified ? 2 : 0).value();
    if (printed.contains(name) && (!is_qualified || printed.contains(tokens[at].value()))) continue;
    if (cursor.peek(1).is("(")) {
      referenced.possible_functions.insert(name);
    } else if (tables.contains(at)) {
      referenced.possible_tables.insert({is_qualified ? tokens[at].value() : "", name});
    }
  }
}

}  // namespace assay::guard::clickhouse
