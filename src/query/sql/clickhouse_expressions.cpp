#include "base/error.h"
#include "query/sql/clickhouse_parser.h"

namespace assay::sql::clickhouse {
namespace {

// ClickHouse itself runs no tree deeper than 1000.
constexpr std::size_t kMaxDepth = 1200;

bool is_time_unit(const Token& token) {
  if (token.kind != TokenKind::kWord) return false;
  std::string word = to_lower(token.text);
  if (word.starts_with("sql_tsi_")) return true;
  if (word.size() > 3 && word.ends_with('s')) word.pop_back();
  return is_one_of(
      word, {"nanosecond", "microsecond", "millisecond", "second", "minute", "hour", "day", "week",
             "month",      "quarter",     "year",        "ns",     "mcs",    "ms",   "ss",  "s",
             "mi",         "n",           "hh",          "h",      "dd",     "d",    "wk",  "ww",
             "mm",         "m",           "qq",          "q",      "yyyy",   "yy"});
}

// Counts the levels that one expression adds to the tree.
class Levels {
 public:
  explicit Levels(std::size_t& depth) : depth_(depth), outer_(depth) { add(); }
  Levels(const Levels&) = delete;
  Levels& operator=(const Levels&) = delete;
  ~Levels() { depth_ = outer_; }

  void add() {
    if (++depth_ <= kMaxDepth) return;
    throw Error(ErrorCode::kTooLarge, "An expression in the SQL is nested too deeply.",
                "Name its parts in a WITH clause.");
  }

 private:
  std::size_t& depth_;
  std::size_t outer_;
};

}  // namespace

Parser::Nodes Parser::list() {
  Nodes items = only(aliased());
  while (accept(",")) {
    // A list may end in a comma, and a column may be named `from`.
    const bool ends =
        cursor_.at_end() || peek().is_any({")", "]"}) || (peek().is("FROM") && starts_query(0));
    if (ends) break;
    items.push_back(aliased());
  }
  return items;
}

Syntax Parser::aliased() {
  const std::size_t start = cursor_.position();
  Syntax value = expression();
  std::optional<std::string> given = alias();
  return given ? node(Kind::kAlias, start, std::move(*given), only(std::move(value))) : value;
}

std::optional<Parser::Operator> Parser::next_operator() const {
  static constexpr std::pair<std::string_view, Operator> kSigns[] = {
      {"->", {"lambda", Rank::kLambda}},
      {"?", {"if", Rank::kChoice}},
      {"OR", {"or", Rank::kOr}},
      {"AND", {"and", Rank::kAnd}},
      {"IS", {"is", Rank::kIs}},
      {"BETWEEN", {"between", Rank::kBetween}},
      {"=", {"equals", Rank::kComparison}},
      {"==", {"equals", Rank::kComparison}},
      {"<=>", {"equals", Rank::kComparison}},
      {"!=", {"notequals", Rank::kComparison}},
      {"<>", {"notequals", Rank::kComparison}},
      {"<", {"less", Rank::kComparison}},
      {"<=", {"lessorequals", Rank::kComparison}},
      {">", {"greater", Rank::kComparison}},
      {">=", {"greaterorequals", Rank::kComparison}},
      {"IN", {"in", Rank::kComparison}},
      {"LIKE", {"like", Rank::kComparison}},
      {"ILIKE", {"like", Rank::kComparison}},
      {"REGEXP", {"like", Rank::kComparison}},
      {"ESCAPE", {"like", Rank::kComparison}},
      {"||", {"concat", Rank::kConcat}},
      {"+", {"plus", Rank::kSum}},
      {"-", {"minus", Rank::kSum}},
      {"\u2212", {"minus", Rank::kSum}},
      {"*", {"multiply", Rank::kProduct}},
      {"/", {"divide", Rank::kProduct}},
      {"%", {"modulo", Rank::kProduct}},
      {"MOD", {"modulo", Rank::kProduct}},
      {"DIV", {"intdiv", Rank::kProduct}},
  };
  if (peek().is("AT") && peek(1).is("TIME")) return Operator{"totimezone", Rank::kProduct, 3};
  std::size_t lead = peek().is("GLOBAL") ? 1 : 0;
  if (peek(lead).is("NOT")) ++lead;
  for (const auto& [sign, found] : kSigns) {
    if (peek(lead).is(sign)) return Operator{found.name, found.rank, lead + 1};
  }
  return std::nullopt;
}

Syntax Parser::expression(Rank above) {
  Levels levels(depth_);
  const std::size_t start = cursor_.position();
  Syntax left = prefixed();
  for (auto found = next_operator(); found && found->rank > above; found = next_operator()) {
    skip(found->tokens);
    // ClickHouse puts no limit on the length of these chains.
    const bool extends =
        left.is(Kind::kCall, found->name) && is_one_of(found->name, {"and", "or", "concat"});
    if (!extends) levels.add();
    Nodes operands = extends ? std::move(left.children) : only(std::move(left));
    right_operands(*found, operands);
    left = node(Kind::kCall, start, std::string(found->name), std::move(operands));
  }
  return left;
}

void Parser::right_operands(const Operator& found, Nodes& operands) {
  if (found.rank == Rank::kIs) {
    accept("NOT");
    if (!accept("DISTINCT", "FROM")) {
      cursor_.take();
      return;
    }
  }
  const bool leans_right = found.rank == Rank::kLambda || found.rank == Rank::kChoice;
  operands.push_back(expression(leans_right ? Rank::kAny : found.rank));
  if (found.rank != Rank::kChoice && found.rank != Rank::kBetween) return;
  expect(found.rank == Rank::kChoice ? ":" : "AND");
  operands.push_back(expression(leans_right ? Rank::kLambda : found.rank));
}

Syntax Parser::prefixed() {
  const std::size_t start = cursor_.position();
  const bool is_signed_number = peek().is_any({"-", "+"}) && peek(1).kind == TokenKind::kNumber;
  if (is_signed_number || !peek().is_any({"NOT", "-", "+", "\u2212"}) || !starts_operand(1))
    return postfixed();
  const Token sign = cursor_.take();
  Nodes operand = only(expression(sign.is("NOT") ? Rank::kNot : Rank::kSign));
  if (sign.is_any({"NOT", "+"})) return node(Kind::kOther, start, {}, std::move(operand));
  return node(Kind::kCall, start, "negate", std::move(operand));
}

Syntax Parser::postfixed() {
  Levels levels(depth_);
  const std::size_t start = cursor_.position();
  Syntax value = primary();
  for (;; levels.add()) {
    const bool is_element = peek().kind == TokenKind::kNumber && peek().text.starts_with('.');
    if (!is_element && !peek().is_any({"::", "[", "."})) return value;
    Nodes parts = only(std::move(value));
    const Token sign = cursor_.take();
    if (sign.is("::")) {
      skip_type();
    } else if (sign.is("[")) {
      if (!peek().is("]")) parts.push_back(aliased());
      expect("]");
    } else if (sign.is(".")) {
      // As in json.path.:Int64 and json.^object.
      const bool is_type = accept(":");
      cursor_.accept_any({"^", "@"});
      cursor_.take();
      if (is_type && peek().is("(")) cursor_.skip_brackets();
    }
    value = sign.is("::") ? node(Kind::kCall, start, "cast", std::move(parts))
                          : node(Kind::kOther, start, {}, std::move(parts));
  }
}

void Parser::skip_type() {
  cursor_.take();
  if (peek().is("(")) cursor_.skip_brackets();
  while (cursor_.accept_any({"PRECISION", "VARYING", "SIGNED", "UNSIGNED"})) {
    if (peek().is("(")) cursor_.skip_brackets();
  }
}

Syntax Parser::primary() {
  const std::size_t start = cursor_.position();
  const Token token = peek();
  if (token.is("(")) return brackets();
  if (accept("*")) return star(start);
  if (token.is("{")) {
    cursor_.skip_brackets();
    return node(Kind::kOther, start, "parameter");
  }
  if (accept("[")) {
    Nodes items = peek().is("]") ? Nodes() : list();
    expect("]");
    return node(Kind::kOther, start, "array", std::move(items));
  }
  if (token.kind == TokenKind::kNumber || token.is_any({"-", "+"})) {
    skip(token.kind == TokenKind::kNumber ? 1 : 2);
    return node(Kind::kNumber, start);
  }
  if (token.kind == TokenKind::kString) return node(Kind::kString, start, cursor_.take().value());
  if (accept("@@")) return name();
  if (!token.is_name()) fail();
  if (token.is_any({"DATE", "TIMESTAMP"}) && peek(1).kind == TokenKind::kString) {
    cursor_.take();
    Nodes text = only(primary());
    return node(Kind::kCall, start, token.is("DATE") ? "todate" : "todatetime", std::move(text));
  }
  if (token.is("CASE") && starts_operand(1)) return choice();
  if (std::optional<Syntax> span = token.is("INTERVAL") ? interval() : std::nullopt) return *span;
  return peek(1).is("(") ? call() : name();
}

Syntax Parser::brackets() {
  const Levels levels(depth_);
  const std::size_t start = cursor_.position();
  // In ((SELECT 1) UNION SELECT 2), only what follows the inner brackets tells of a query.
  Cursor after(tokens_, start + 1);
  if (after.peek().is("(")) after.skip_brackets();
  const bool is_query = starts_query(1) || after.peek().is_any({"UNION", "EXCEPT", "INTERSECT"});
  if (peek(1).is_any({"EXPLAIN", "VALUES"}) && starts_operand(2)) {
    cursor_.skip_brackets();
    return node(Kind::kOther, start);
  }
  expect("(");
  Nodes items = is_query ? only(query()) : peek().is(")") ? Nodes() : list();
  expect(")");
  return node(Kind::kBrackets, start, {}, std::move(items));
}

Syntax Parser::choice() {
  const std::size_t start = cursor_.position();
  expect("CASE");
  Nodes parts = peek().is("WHEN") ? Nodes() : only(expression());
  while (cursor_.accept_any({"WHEN", "THEN", "ELSE"})) parts.push_back(expression());
  expect("END");
  return node(Kind::kOther, start, {}, std::move(parts));
}

// Nothing for a column that is named `interval`.
std::optional<Syntax> Parser::interval() {
  const std::size_t start = cursor_.position();
  if (!starts_operand(1) || peek(1).is("*")) return std::nullopt;
  if (peek(1).kind == TokenKind::kString && !is_time_unit(peek(2))) {
    skip(2);
    return node(Kind::kOther, start);
  }
  Cursor ahead(tokens_, start + 1);
  for (bool has_operand = false; !has_operand || !is_time_unit(ahead.peek());) {
    const Token token = ahead.peek();
    const bool goes_on = token.kind == TokenKind::kSymbol
                             ? token.is_any({"(", "[", "{", "+", "-", "*", "/", "%", ".", "::"})
                             : !has_operand && !ahead.at_end();
    if (!goes_on) return std::nullopt;
    has_operand = token.kind != TokenKind::kSymbol || nesting_change(token) > 0;
    if (nesting_change(token) > 0) {
      ahead.skip_brackets();
    } else {
      ahead.take();
    }
  }
  cursor_.take();
  Nodes amount = only(expression(Rank::kConcat));
  cursor_.take();
  if (peek().is("TO") && is_time_unit(peek(1))) skip(2);
  return node(Kind::kOther, start, {}, std::move(amount));
}

Syntax Parser::call() {
  const std::size_t start = cursor_.position();
  std::string function = to_lower(cursor_.take().value());
  Cursor after = cursor_;
  after.skip_brackets();
  if (function == "columns") {
    cursor_ = after;
    return star(start);
  }
  // The first brackets of quantile(0.5)(x) hold its parameters.
  if (after.peek().is("(")) cursor_ = after;
  Nodes children = starts_query(1) ? only(brackets()) : arguments(function);
  call_clauses(children);
  return node(Kind::kCall, start, std::move(function), std::move(children));
}

Parser::Nodes Parser::arguments(std::string_view function) {
  Cursor end = cursor_;
  end.skip_brackets();
  expect("(");
  if (starts_operand(1)) cursor_.accept_any({"DISTINCT", "ALL"});
  if (function == "trim" && cursor_.accept_any({"BOTH", "LEADING", "TRAILING"})) accept("FROM");
  Nodes operands;
  while (!accept(")")) {
    operands.push_back(function == "cast" ? expression() : aliased());
    if (function == "cast" && !peek().is(",")) {
      cursor_ = end;
      break;
    }
    if (!cursor_.accept_any({",", "FROM", "FOR", "PLACING"}) && !peek().is(")")) fail();
  }
  return operands;
}

void Parser::call_clauses(Nodes& children) {
  for (;;) {
    const std::size_t start = cursor_.position();
    if (accept("RESPECT", "NULLS") || accept("IGNORE", "NULLS")) continue;
    if (peek(2).is("WHERE") && accept("FILTER", "(")) {
      cursor_.take();
      Nodes condition = only(aliased());
      expect(")");
      children.push_back(node(Kind::kClause, start, "filter", std::move(condition)));
    } else if (!accept("OVER")) {
      return;
    } else if (peek().is("(")) {
      children.push_back(window(start));
    } else {
      cursor_.take();
      children.push_back(node(Kind::kClause, start, "frame"));
    }
  }
}

Syntax Parser::name() {
  Levels levels(depth_);
  const std::size_t start = cursor_.position();
  Syntax whole = node(Kind::kName, start, cursor_.take().value());
  for (; peek().is(".") && (peek(1).is_name() || peek(1).is("*")); levels.add()) {
    cursor_.take();
    if (peek().is("COLUMNS") && peek(1).is("(")) {
      cursor_.take();
      cursor_.skip_brackets();
      return star(start);
    }
    if (accept("*")) return star(start);
    std::string part = cursor_.take().value();
    whole = node(Kind::kName, start, std::move(part), only(std::move(whole)));
  }
  return whole;
}

// What may follow *, t.* or COLUMNS(...). A function that APPLY names is a child of kind kName.
Syntax Parser::star(std::size_t start) {
  Nodes parts;
  if (peek().is_any({"LIKE", "ILIKE"})) skip(2);
  while (peek().is_any({"APPLY", "REPLACE", "EXCEPT"})) {
    const bool is_set_operation =
        peek().is("EXCEPT") && (starts_query(1) || peek(1).is_any({"ALL", "DISTINCT"}) ||
                                (peek(1).is("(") && starts_query(2)));
    if (is_set_operation) break;
    const bool applies = cursor_.take().is("APPLY");
    accept("STRICT");
    const std::size_t part = cursor_.position();
    const bool is_bracketed = accept("(");
    Nodes items = is_bracketed ? list() : only(applies ? expression() : aliased());
    if (is_bracketed) expect(")");
    parts.push_back(node(Kind::kClause, part, applies ? "apply" : "columns", std::move(items)));
  }
  return node(Kind::kOther, start, "star", std::move(parts));
}

}  // namespace assay::sql::clickhouse
