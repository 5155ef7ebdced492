#include "query/guard/clickhouse/repairs.h"

#include <map>
#include <set>

#include "base/text.h"

namespace assay::guard::clickhouse {
namespace {

// Text to put at a place in the statement.
using Insertions = std::multimap<const char*, std::string_view>;

struct TableReference {
  std::string_view text;  // Without its alias.
  std::string name;       // Without its database.
  std::string alias;
  std::size_t depth = 0;
  bool is_generator = false;
  bool is_joined = false;
  bool has_modifier = false;  // FINAL or SAMPLE, which a subquery cannot take.
};

bool ends_tables(const Token& token) {
  return token.is_any({"SELECT", "WHERE", "PREWHERE", "GROUP", "HAVING", "WINDOW", "QUALIFY",
                       "ORDER", "LIMIT", "OFFSET", "UNION", "EXCEPT", "INTERSECT", "ARRAY",
                       "USING"});
}

bool continues_join(const Token& token) {
  return token.is_any({",", "JOIN", "INNER", "LEFT", "RIGHT", "FULL", "CROSS", "ANY", "ALL", "SEMI",
                       "ANTI", "ASOF", "GLOBAL", "PASTE", "NATURAL"});
}

TableReference read_reference(const std::vector<Token>& tokens, std::size_t start,
                              std::size_t depth) {
  Cursor cursor(tokens, start);
  const Token first = cursor.take();
  const bool is_qualified = cursor.peek(1).is_name() && cursor.accept(".");
  const Token name = is_qualified ? cursor.take() : first;
  const bool is_function = cursor.peek().is("(");
  if (is_function) cursor.skip_brackets();
  TableReference reference{.text = text_between(first, tokens[cursor.position() - 1]),
                           .name = name.value(),
                           .depth = depth};
  reference.is_generator =
      (is_function || first.value() == "system") &&
      is_one_of(to_lower(reference.name),
                {"numbers", "numbers_mt", "primes", "generate_series", "generateseries"});
  const Token next = cursor.peek();
  const bool is_bare_alias = next.is_name() && !ends_tables(next) && !continues_join(next) &&
                             !next.is_any({"ON", "FINAL", "SAMPLE"});
  if (cursor.accept("AS") || is_bare_alias) reference.alias = cursor.take().value();
  if (cursor.peek().is("(")) cursor.skip_brackets();
  reference.is_joined = !tokens[start - 1].is("FROM") || continues_join(cursor.peek());
  reference.has_modifier = cursor.peek().is_any({"FINAL", "SAMPLE"});
  return reference;
}

// Inside a subquery of its own, a table has no name and gets no LIMIT from outside.
void isolate_tables(const std::vector<Token>& tokens, Insertions& insertions) {
  std::vector<TableReference> references;
  for (const auto& [start, depth] : table_starts(tokens)) {
    if (tokens[start].is_name()) references.push_back(read_reference(tokens, start, depth));
  }
  std::map<std::string, std::size_t> outermost;  // Of each name that can qualify a column.
  for (const TableReference& reference : references) {
    const std::string& visible = reference.alias.empty() ? reference.name : reference.alias;
    std::size_t& depth = outermost.try_emplace(visible, reference.depth).first->second;
    depth = std::min(depth, reference.depth);
  }
  std::set<std::string> qualifiers;
  for (std::size_t at = 0; at + 1 < tokens.size(); ++at) {
    if (tokens[at].is_name() && tokens[at + 1].is(".")) qualifiers.insert(tokens[at].value());
  }
  for (const TableReference& reference : references) {
    const auto outer = outermost.find(reference.name);
    const bool hides_outer = !reference.alias.empty() && reference.alias != reference.name &&
                             outer != outermost.end() && outer->second < reference.depth &&
                             qualifiers.contains(reference.name);
    if (reference.has_modifier ||
        (!hides_outer && !(reference.is_generator && reference.is_joined)))
      continue;
    insertions.emplace(reference.text.begin(), "(SELECT * FROM ");
    insertions.emplace(reference.text.end(), ")");
  }
}

// Whether the bracket at `start` holds one count, with a condition that could refer outside it.
bool is_filtered_count(const std::vector<Token>& tokens, std::size_t start) {
  Cursor cursor(tokens, start);
  if (!cursor.accept("(") || !cursor.accept("SELECT") ||
      !cursor.accept_any({"count", "countIf", "uniqExact"}) || !cursor.peek().is("(")) {
    return false;
  }
  cursor.skip_brackets();
  if (cursor.accept("AS")) cursor.take();
  if (!cursor.accept("FROM")) return false;
  bool has_condition = false;
  while (!cursor.at_end() && !cursor.peek().is(")")) {
    // With these it may give no row, and then NULL is right.
    if (cursor.peek().is_any(
            {"GROUP", "HAVING", "LIMIT", "OFFSET", "UNION", "EXCEPT", "INTERSECT"}))
      return false;
    has_condition = has_condition || cursor.peek().is("WHERE");
    if (nesting_change(cursor.peek()) > 0) {
      cursor.skip_brackets();
    } else {
      cursor.take();
    }
  }
  return has_condition && !cursor.at_end();
}

bool expects_value(const Token& token) {
  return (token.kind == TokenKind::kSymbol && !token.is("(")) ||
         token.is_any({"SELECT", "WHERE", "HAVING", "BY", "AND", "OR", "NOT", "CASE", "WHEN",
                       "THEN", "ELSE"});
}

void count_from_zero(const std::vector<Token>& tokens, Insertions& insertions) {
  const auto tables = table_starts(tokens);
  std::size_t lead = 0;  // The last token so far that is no opening bracket.
  for (std::size_t at = 1; at < tokens.size(); ++at) {
    if (!tokens[at - 1].is("(")) lead = at - 1;
    const bool is_argument = lead + 1 < at && tokens[lead].is_name() &&
                             !tokens[lead].is_any({"FROM", "JOIN", "AS", "IN", "EXISTS", "ANY",
                                                   "ALL", "UNION", "DISTINCT", "view"});
    if ((!expects_value(tokens[lead]) && !is_argument) || tables.contains(lead + 1) ||
        !is_filtered_count(tokens, at))
      continue;
    Cursor cursor(tokens, at);
    cursor.skip_brackets();
    insertions.emplace(tokens[at].text.begin(), " coalesce(");
    insertions.emplace(tokens[cursor.position() - 1].text.end(), ", 0)");
  }
}

void group_all_rows(const std::vector<Token>& tokens, Insertions& insertions) {
  if (std::ranges::none_of(tokens, [](const Token& token) { return token.is("OVER"); })) return;
  // For each open bracket, whether it is in a GROUP BY.
  std::vector<bool> is_grouping = {false};
  for (std::size_t at = 1; at < tokens.size(); ++at) {
    const Token& token = tokens[at];
    const Token& before = tokens[at - 1];
    if (nesting_change(before) > 0) is_grouping.push_back(false);
    if (nesting_change(before) < 0) is_grouping.pop_back();
    if (before.is("GROUP") && token.is("BY")) is_grouping.back() = true;
    const bool is_operand =
        before.is("BY") || (before.kind == TokenKind::kSymbol && nesting_change(before) >= 0);
    if (!is_grouping.back() || is_operand) continue;
    const bool is_limited = token.is_any({"WINDOW", "QUALIFY", "LIMIT"});
    if (is_limited) insertions.emplace(token.text.begin(), " HAVING 1 ");
    if (is_limited || token.is_any({"HAVING", "ORDER", "SELECT"})) is_grouping.back() = false;
  }
}

void make_sets_distinct(const std::vector<Token>& tokens, Insertions& insertions) {
  for (Cursor cursor(tokens); !cursor.at_end();) {
    const Token token = cursor.take();
    if (!token.is_any({"UNION", "EXCEPT", "INTERSECT"})) continue;
    // "* EXCEPT (a)" and a column named `union` lead to no query.
    while (cursor.accept("(")) continue;
    if (cursor.peek().is_any({"SELECT", "WITH"}))
      insertions.emplace(token.text.end(), " DISTINCT ");
  }
}

}  // namespace

std::map<std::size_t, std::size_t> table_starts(const std::vector<Token>& tokens) {
  struct Level {
    bool is_query = false;
    bool lists_tables = false;
  };
  std::vector<Level> levels = {{.is_query = true}};
  std::map<std::size_t, std::size_t> starts;
  Token previous;
  for (Cursor cursor(tokens); !cursor.at_end();) {
    const Token token = cursor.take();
    if (nesting_change(token) > 0) levels.push_back({.is_query = cursor.peek().is("FROM")});
    if (nesting_change(token) < 0) levels.pop_back();
    Level& level = levels.back();
    level.is_query = level.is_query || token.is("SELECT");
    const bool leads_table =
        (token.is("FROM") && level.is_query && !previous.is_any({"DISTINCT", "FILL"})) ||
        (token.is("JOIN") && !previous.is("ARRAY")) || (token.is(",") && level.lists_tables);
    level.lists_tables = leads_table || (level.lists_tables && !ends_tables(token));
    if (leads_table && !cursor.at_end()) starts[cursor.position()] = levels.size();
    previous = token;
  }
  return starts;
}

std::optional<std::string> repair(const Statement& statement, bool standardizes_sets) {
  Insertions insertions;
  isolate_tables(statement.tokens, insertions);
  count_from_zero(statement.tokens, insertions);
  group_all_rows(statement.tokens, insertions);
  if (standardizes_sets) make_sets_distinct(statement.tokens, insertions);
  if (insertions.empty()) return std::nullopt;
  std::string sql;
  std::string_view rest = statement.text();
  for (const auto& [place, text] : insertions) {
    sql.append(rest.begin(), place).append(text);
    rest = {place, rest.end()};
  }
  return sql.append(rest);
}

}  // namespace assay::guard::clickhouse
