#include "query/sql/clickhouse_parser.h"

#include <fmt/core.h>

#include "base/error.h"
#include "query/sql/clickhouse_select_list.h"

namespace assay::sql::clickhouse {
namespace {

bool is_join_word(const Token& token) {
  return token.is_any({"GLOBAL", "LOCAL", "NATURAL", "ANY", "ALL", "ASOF", "SEMI", "ANTI", "ONLY",
                       "INNER", "LEFT", "RIGHT", "FULL", "CROSS", "PASTE", "OUTER"});
}

// Whether the next word starts a clause or a join, and so is no alias that lacks its AS.
bool is_reserved(Cursor cursor) {
  if (is_join_word(cursor.peek())) {
    while (is_join_word(cursor.peek())) cursor.take();
    return cursor.peek().is_any({"JOIN", "ARRAY"});
  }
  return cursor.peek().is_any({"SELECT",    "FROM",     "FINAL",  "SAMPLE", "ARRAY",  "JOIN",
                               "ON",        "USING",    "WHERE",  "GROUP",  "WITH",   "PREWHERE",
                               "ORDER",     "HAVING",   "WINDOW", "LIMIT",  "OFFSET", "QUALIFY",
                               "FETCH",     "UNION",    "EXCEPT", "FOR",    "FORMAT", "INTO",
                               "INTERSECT", "SETTINGS", "PLACING"});
}

void append(std::vector<Syntax>& nodes, std::vector<Syntax> more) {
  std::ranges::move(more, std::back_inserter(nodes));
}

// The keys of ROLLUP(a, b) and of GROUPING SETS ((a, b), a, ()).
void add_keys(Syntax key, std::vector<Syntax>& keys) {
  const bool is_list = (key.kind == Syntax::Kind::kBrackets && !key.is_subquery()) ||
                       key.is(Syntax::Kind::kCall, "rollup") || key.is(Syntax::Kind::kCall, "cube");
  if (!is_list) {
    keys.push_back(std::move(key));
    return;
  }
  for (Syntax& child : key.children) add_keys(std::move(child), keys);
}

}  // namespace

Syntax parse_select(std::string_view sql) {
  return Parser(sql).statement();
}

Syntax Parser::statement() {
  Syntax whole = query();
  if (!cursor_.at_end()) fail();
  return whole;
}

Syntax Parser::query() {
  const std::size_t start = cursor_.position();
  Nodes branches;
  do {
    cursor_.accept_any({"ALL", "DISTINCT"});
    branches.push_back(peek().is("(") ? brackets() : select());
  } while (cursor_.accept_any({"UNION", "EXCEPT", "INTERSECT"}));
  return node(Kind::kQuery, start, {}, std::move(branches));
}

Syntax Parser::select() {
  const std::size_t start = cursor_.position();
  Nodes clauses;
  while (std::optional<Syntax> next = clause()) clauses.push_back(std::move(*next));
  Syntax whole = node(Kind::kSelect, start, {}, std::move(clauses));
  if (whole.clause("select") == nullptr) fail();
  return whole;
}

std::optional<Syntax> Parser::clause() {
  const std::size_t start = cursor_.position();
  const auto named = [&](const char* name, Nodes children) {
    return node(Kind::kClause, start, name, std::move(children));
  };
  if (!peek(2).is("AS") && accept("WITH", "TOTALS")) return named("totals", {});
  if (accept("WITH")) return named("with", common_tables());
  if (accept("SELECT")) return named("select", select_list());
  if (accept("FROM")) return named("from", tables());
  if (accept("GROUP", "BY")) return grouping(start);
  if (accept("WINDOW")) return named("window", windows());
  if (accept("ORDER", "BY")) return named("order", ordering());
  if (peek().is_any({"LIMIT", "OFFSET", "FETCH"})) return named("limit", limits());
  if (accept("SETTINGS")) {
    list();
    return named("settings", {});
  }
  for (const char* name : {"prewhere", "where", "having", "qualify"}) {
    if (accept(name)) return named(name, only(aliased()));
  }
  return std::nullopt;
}

Parser::Nodes Parser::common_tables() {
  if (peek(1).is_name() && !peek(1).is("AS")) accept("RECURSIVE");
  Nodes entries;
  do {
    const std::size_t start = cursor_.position();
    Cursor ahead(tokens_, start + 1);
    if (ahead.peek().is("(")) ahead.skip_brackets();
    const bool has_as = peek().is_name() && ahead.accept("AS");
    if (ahead.peek(1).is("(")) ahead.accept("MATERIALIZED");
    if (has_as && ahead.peek().is("(")) {
      cursor_ = ahead;
      Nodes body = only(brackets());
      entries.push_back(node(Kind::kCommonTable, start, tokens_[start].value(), std::move(body)));
    } else {
      entries.push_back(aliased());
    }
  } while (accept(",") && !peek().is("SELECT"));
  return entries;
}

Parser::Nodes Parser::select_list() {
  const Cursor first_item = first_select_item(cursor_);
  Nodes items;
  if (accept("DISTINCT", "ON")) {
    const std::size_t start = cursor_.position();
    Nodes keys = only(brackets());
    items.push_back(node(Kind::kClause, start, "distinct", std::move(keys)));
  }
  cursor_ = first_item;
  append(items, list());
  return items;
}

Parser::Nodes Parser::tables() {
  Nodes parts = only(table(""));
  for (;;) {
    Cursor ahead = cursor_;
    ahead.accept_any({"LEFT", "INNER"});
    if (ahead.accept("ARRAY") && ahead.accept("JOIN")) {
      cursor_ = ahead;
      append(parts, list());
    } else if (std::optional<std::string> kind = join()) {
      parts.push_back(table(std::move(*kind)));
      if (accept("ON")) parts.push_back(aliased());
      if (accept("USING")) append(parts, peek().is("(") ? only(brackets()) : list());
    } else {
      return parts;
    }
  }
}

std::optional<std::string> Parser::join() {
  if (accept(",")) return "";
  std::string kind;
  bool fills = true;
  while (is_join_word(peek())) {
    const Token word = cursor_.take();
    if (word.is_any({"LEFT", "RIGHT", "FULL"})) kind = to_lower(word.text);
    fills = fills && !word.is_any({"SEMI", "ANTI", "ONLY"});
  }
  if (!accept("JOIN")) return std::nullopt;
  return fills ? kind : "";
}

Syntax Parser::table(std::string join_kind) {
  const std::size_t start = cursor_.position();
  Nodes parts = only(peek().is("(") || peek(1).is("(") || !peek().is_name() ? primary() : name());
  // A view with parameters is called as database.view(...).
  if (peek().is("(")) {
    cursor_.skip_brackets();
    parts[0] = node(Kind::kOther, start);
  }
  std::size_t part = cursor_.position();
  if (std::optional<std::string> given = alias()) {
    if (peek().is("(")) cursor_.skip_brackets();
    parts.push_back(node(Kind::kAlias, part, std::move(*given)));
  }
  part = cursor_.position();
  if (accept("FINAL")) parts.push_back(node(Kind::kClause, part, "final"));
  part = cursor_.position();
  if (accept("SAMPLE")) {
    do expression();
    while (accept("OFFSET"));
    parts.push_back(node(Kind::kClause, part, "sample"));
  }
  return node(Kind::kTable, start, std::move(join_kind), std::move(parts));
}

Syntax Parser::grouping(std::size_t start) {
  bool has_subtotals =
      accept("GROUPING", "SETS") || (peek().is_any({"ROLLUP", "CUBE"}) && peek(1).is("("));
  Nodes keys = list();
  if (accept("WITH", "ROLLUP") || accept("WITH", "CUBE")) has_subtotals = true;
  if (!has_subtotals) return node(Kind::kClause, start, "group", std::move(keys));
  Nodes each;
  for (Syntax& key : keys) add_keys(std::move(key), each);
  return node(Kind::kClause, start, "subtotals", std::move(each));
}

Parser::Nodes Parser::windows() {
  Nodes definitions;
  do {
    cursor_.take();
    expect("AS");
    definitions.push_back(window(cursor_.position()));
  } while (accept(","));
  return definitions;
}

Syntax Parser::window(std::size_t start) {
  Cursor end = cursor_;
  end.skip_brackets();
  expect("(");
  const auto starts_frame = [this] { return peek().is_any({"ROWS", "RANGE", "GROUPS"}); };
  const bool has_parent = peek().is_name() && !peek(1).is("BY") && !starts_frame();
  if (has_parent) cursor_.take();
  Nodes keys;
  if (accept("PARTITION", "BY")) keys = ordering();
  if (accept("ORDER", "BY")) append(keys, ordering());
  const bool may_have_frame = has_parent || starts_frame();
  if (!starts_frame() && !peek().is(")")) fail();
  cursor_ = end;
  return node(Kind::kClause, start, may_have_frame ? "frame" : "over", std::move(keys));
}

Parser::Nodes Parser::ordering() {
  Nodes keys;
  do {
    keys.push_back(expression());
    if (accept("AS")) cursor_.take();
    cursor_.accept_any({"ASC", "DESC", "ASCENDING", "DESCENDING"});
    if (accept("NULLS")) cursor_.take();
    if (accept("COLLATE")) cursor_.take();
    if (!accept("WITH", "FILL")) continue;
    while (cursor_.accept_any({"FROM", "TO", "STEP", "STALENESS"})) keys.push_back(expression());
  } while (accept(","));
  if (accept("INTERPOLATE") && peek().is("(")) cursor_.skip_brackets();
  return keys;
}

Parser::Nodes Parser::limits() {
  Nodes parts;
  for (;;) {
    if (cursor_.accept_any({"FETCH", "FIRST", "NEXT", "ROW", "ROWS", "ONLY"}) ||
        accept("WITH", "TIES")) {
      const bool counts = tokens_[cursor_.position() - 1].is_any({"FIRST", "NEXT"});
      if (counts && !peek().is_any({"ROW", "ROWS"})) parts.push_back(expression());
    } else if (cursor_.accept_any({"LIMIT", "OFFSET", "BY", ","})) {
      parts.push_back(expression());
      if (accept("AS")) cursor_.take();
    } else {
      return parts;
    }
  }
}

bool Parser::accept(std::string_view first, std::string_view second) {
  if (!peek().is(first) || !peek(1).is(second)) return false;
  skip(2);
  return true;
}

void Parser::expect(std::string_view spelling) {
  if (!accept(spelling)) fail();
}

void Parser::skip(std::size_t count) {
  for (; count > 0; --count) cursor_.take();
}

std::optional<std::string> Parser::alias() {
  if (!accept("AS") && (!peek().is_name() || is_reserved(cursor_))) return std::nullopt;
  if (cursor_.at_end()) fail();
  return cursor_.take().value();
}

bool Parser::starts_query(std::size_t ahead) const {
  if (peek(ahead).is("SELECT")) return starts_operand(ahead + 1) || peek(ahead + 1).is("FROM");
  return peek(ahead).is_any({"WITH", "FROM"}) && starts_operand(ahead + 1) &&
         !(peek(ahead).is("FROM") && peek(ahead + 1).is_any({"-", "+", "*", "[", "NOT"}));
}

bool Parser::starts_operand(std::size_t ahead) const {
  const Token token = peek(ahead);
  if (token.kind == TokenKind::kSymbol) return token.is_any({"(", "[", "{", "-", "+", "*"});
  const bool is_keyword = token.is_any({"AS", "FROM", "AND", "OR", "IN", "IS", "LIKE", "ILIKE",
                                        "BETWEEN", "THEN", "ELSE", "ASC", "DESC", "WHERE"});
  return token.kind != TokenKind::kInvalid && !is_keyword;
}

Syntax Parser::node(Kind kind, std::size_t start, std::string name, Nodes children) const {
  const std::size_t end = std::min(cursor_.position(), tokens_.size());
  if (end <= start) fail();
  return {kind, text_between(tokens_[start], tokens_[end - 1]), std::move(name),
          std::move(children)};
}

Parser::Nodes Parser::only(Syntax child) {
  Nodes nodes;
  nodes.push_back(std::move(child));
  return nodes;
}

void Parser::fail() const {
  throw Error(ErrorCode::kInvalidSql,
              fmt::format("assay cannot follow the statement at {}, so cannot check its values.",
                          cursor_.at_end()                    ? "its end"
                          : peek().kind == TokenKind::kString ? "a string"
                                                              : abbreviate(peek().text, 20)),
              "Write that part more plainly, and put a name that is also a keyword in double "
              "quotes.");
}

}  // namespace assay::sql::clickhouse
