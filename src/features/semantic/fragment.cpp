#include "features/semantic/fragment.h"

#include <array>
#include <optional>
#include <utility>

#include <set>
#include "base/error.h"
#include "base/text.h"
#include "base/url.h"

namespace assay::semantic {
namespace {

using Braces = Fragment::Braces;

struct Token {
  enum class Kind : std::uint8_t { kWord, kQuotedName, kLiteral, kSign, kBraces };

  bool is_name() const { return kind == Kind::kWord || kind == Kind::kQuotedName; }
  bool is(std::string_view spelling) const {
    return (kind == Kind::kWord || kind == Kind::kSign) && equals_ignoring_case(text, spelling);
  }

  Kind kind = Kind::kSign;
  std::string_view text;
  bool follows_space = false;
};

Error malformed(std::string_view cause) {
  return {ErrorCode::kInvalidArgument, "The SQL " + std::string(cause) + "."};
}

bool is_name_char(char c) {
  return is_word_char(c) || !is_ascii(c);
}

// Nothing when the quote stays open.
std::optional<std::size_t> quoted_length(std::string_view sql, bool has_escapes) {
  for (std::size_t at = 1; at < sql.size(); ++at) {
    const bool is_doubled = sql[at] == sql[0] && at + 1 < sql.size() && sql[at + 1] == sql[0];
    if (is_doubled || (has_escapes && sql[at] == '\\')) {
      ++at;
    } else if (sql[at] == sql[0]) {
      return at + 1;
    }
  }
  return std::nullopt;
}

std::string_view take_through(std::string_view& sql, std::string_view end) {
  const std::size_t at = sql.find(end);
  if (at == std::string_view::npos) throw malformed("lacks a closing " + std::string(end));
  const std::string_view taken = sql.substr(0, at);
  sql.remove_prefix(at + end.size());
  return taken;
}

// Up to the brace that closes an open one.
std::string_view take_braced(std::string_view& sql) {
  std::size_t depth = 1;
  for (std::size_t at = 0; at < sql.size(); ++at) {
    if (sql[at] == '\\') {
      ++at;
    } else if (sql[at] == '{') {
      ++depth;
    } else if (sql[at] == '}' && --depth == 0) {
      return std::exchange(sql, sql.substr(at + 1)).substr(0, at);
    }
  }
  throw malformed("lacks a closing }");
}

bool skip_blank(std::string_view& sql, Braces braces) {
  if (braces == Braces::kDouble && consume(sql, "{#")) {
    take_through(sql, "#}");
  } else if (consume(sql, "--")) {
    sql.remove_prefix(std::min(sql.find('\n'), sql.size()));
  } else if (consume(sql, "/*")) {
    take_through(sql, "*/");
  } else if (is_space(sql.front())) {
    sql.remove_prefix(1);
  } else {
    return false;
  }
  return true;
}

std::optional<Token> take_token(std::string_view& sql, Braces braces, bool has_escapes) {
  if (braces == Braces::kDouble && consume(sql, "{{"))
    return Token{Token::Kind::kBraces, trim(take_through(sql, "}}"))};
  if (braces == Braces::kSingle && (consume(sql, "{") || consume(sql, "${")))
    return Token{Token::Kind::kBraces, trim(take_braced(sql))};
  Token token;
  std::size_t length =
      sql.starts_with("::") || sql.starts_with("->") || sql.starts_with("\\{") ? 2 : 1;
  const char first = sql.front();
  if (first == '\'' || first == '"' || first == '`') {
    const auto quoted = quoted_length(sql, has_escapes);
    if (!quoted) return std::nullopt;
    length = *quoted;
    token.kind = first == '\'' ? Token::Kind::kLiteral : Token::Kind::kQuotedName;
  } else if (is_name_char(first)) {
    length = std::ranges::find_if_not(sql, is_name_char) - sql.begin();
    token.kind = is_digit(first) ? Token::Kind::kLiteral : Token::Kind::kWord;
  }
  token.text = sql.substr(0, length);
  sql.remove_prefix(length);
  return token;
}

std::optional<std::vector<Token>> tokenize(std::string_view sql, Braces braces, bool has_escapes) {
  std::vector<Token> tokens;
  for (bool follows_space = false; !sql.empty();) {
    if (skip_blank(sql, braces)) {
      follows_space = !tokens.empty();
      continue;
    }
    const auto token = take_token(sql, braces, has_escapes);
    if (!token) return std::nullopt;
    tokens.push_back(*token);
    tokens.back().follows_space = std::exchange(follows_space, false);
  }
  if (!tokens.empty() && tokens.back().is(";")) tokens.pop_back();
  return tokens;
}

// Words after which an operand comes.
bool is_operator(const Token& token) {
  return token.kind == Token::Kind::kWord &&
         is_one_of(
             to_lower(token.text),
             {"and",      "or",    "not",     "case",     "when", "then",     "else", "between",
              "like",     "ilike", "in",      "is",       "from", "distinct", "by",   "where",
              "interval", "both",  "leading", "trailing", "for",  "zone"});
}

bool is_scalar_type(const Token& token) {
  return is_one_of(to_lower(token.text),
                   {"timestamp", "datetime", "date", "text", "varchar", "string", "int", "integer",
                    "bigint", "float", "double", "real", "boolean", "bool"});
}

class Scanner {
 public:
  Scanner(std::vector<Token> tokens, Braces braces) : tokens_(std::move(tokens)), braces_(braces) {
    for (std::size_t at = 0; at < tokens_.size(); ++at) {
      // Before a literal, the arrow is PostgreSQL's, into JSON.
      const bool is_json = peek(at + 1).kind == Token::Kind::kLiteral || peek(at + 1).is(">");
      if (tokens_[at].is("->") && !is_json) note_parameters(at);
    }
  }

  Fragment scan() && {
    std::vector<std::size_t> open;
    for (std::size_t at = 0; at < tokens_.size(); ++at) {
      const Token& token = tokens_[at];
      if (token.is(";")) throw malformed("has a semicolon");
      if (token.is("(")) open_bracket(at, open);
      if (!select_depth_ && (token.is("select") || (token.is("with") && peek(at - 1).is("("))))
        select_depth_ = open.size();
      if (token.is(")")) {
        if (open.empty()) throw malformed("closes a bracket that it did not open");
        fragment_.has_aggregate |=
            !select_depth_ && is_aggregate(peek(open.back() - 1)) && !peek(at + 1).is("over");
        if (select_depth_ == open.size()) select_depth_.reset();
        if (rows_depth_ == open.size()) rows_depth_.reset();
        open.pop_back();
      }
      if (token.follows_space) add_text(" ");
      at += add(at);
    }
    if (!open.empty()) throw malformed("leaves a bracket open");
    return std::move(fragment_);
  }

 private:
  Token peek(std::size_t at) const {
    return at < tokens_.size() ? tokens_[at] : Token{.text = ","};
  }

  static bool is_aggregate(const Token& token) {
    const std::string name = to_lower(token.text);
    return token.kind == Token::Kind::kWord &&
           (is_one_of(name, {"count", "sum", "avg", "min", "max", "countif", "sumif", "avgif"}) ||
            name.starts_with("uniq") || name.ends_with("_agg"));
  }

  void open_bracket(std::size_t at, std::vector<std::size_t>& open) {
    open.push_back(at);
    const Token before = peek(at - 1);
    const std::string name = to_lower(before.text);
    const auto starts_name = [&](const char* start) { return name.starts_with(start); };
    // As in FILTER (WHERE x) and WITHIN GROUP (ORDER BY x).
    const bool is_of_rows =
        is_aggregate(before) || is_one_of(name, {"filter", "group", "corr", "every"}) ||
        std::ranges::any_of(
            std::array{"stddev", "var_", "variance", "covar", "regr_", "bool_", "bit_"},
            starts_name);
    if (is_of_rows && !rows_depth_) rows_depth_ = open.size();
  }

  // Of the lambda whose arrow is at `arrow`: "x ->" or "(x, y) ->".
  void note_parameters(std::size_t arrow) {
    const bool is_list = peek(arrow - 1).is(")");
    for (std::size_t at = arrow - (is_list ? 2 : 1); peek(at).is_name(); at -= 2) {
      parameters_.insert(peek(at).text);
      if (!is_list || !peek(at - 1).is(",")) break;
    }
  }

  bool is_column(std::size_t at) const {
    const Token before = peek(at - 1);
    const Token after = peek(at + 1);
    const std::string word = to_lower(tokens_[at].text);
    const bool is_operand = is_operator(before) || (before.kind == Token::Kind::kSign &&
                                                    !is_one_of(before.text, {")", "]", "::"}));
    const bool is_constant =
        is_one_of(word, {"null", "true", "false", "unknown", "array", "nan", "inf", "unbounded"}) ||
        word.starts_with("current_") || word.starts_with("localtime");
    // As in EXTRACT(year FROM x), dateDiff(day, x, y) and DATE '2024-01-01'.
    const bool is_unit =
        before.is("(") && (peek(at - 2).is("extract") ||
                           (after.is(",") && to_lower(peek(at - 2).text).starts_with("date")));
    const bool starts_phrase = after.kind == Token::Kind::kLiteral ||
                               is_one_of(to_lower(after.text), {"precision", "by", "row"}) ||
                               (word == "rows" && before.is("("));
    return is_operand && !select_depth_ && !parameters_.contains(tokens_[at].text) &&
           !is_operator(tokens_[at]) && !is_constant && !is_unit && !starts_phrase;
  }

  void add_text(std::string_view text) {
    if (fragment_.empty() || fragment_.pieces.back().kind != Piece::Kind::kText)
      fragment_.pieces.emplace_back();
    fragment_.pieces.back().text +=
        braces_ == Braces::kSingle ? replace_all(replace_all(text, "\\{", "{"), "\\}", "}") : text;
  }

  bool add_value(const Token& token) {
    std::string_view text = token.text;
    if (token.kind != Token::Kind::kBraces) {
      if (text.find("{" + std::string(kValueMark)) == std::string_view::npos) return false;
      throw malformed("has a value of the security context within a string or a name");
    }
    const auto value = consume(text, kValueMark) ? percent_decode(text) : std::nullopt;
    if (value) fragment_.pieces.push_back({Piece::Kind::kLiteral, *value});
    return value.has_value();
  }

  // Returns how many further tokens it took.
  std::size_t add(std::size_t at) {
    const Token& token = tokens_[at];
    const Token after = peek(at + 1);
    if (braces_ == Braces::kSingle && add_value(token)) return 0;
    if (token.kind == Token::Kind::kBraces) {
      const bool has_column = after.is(".") && peek(at + 2).is_name();
      fragment_.pieces.push_back({Piece::Kind::kBraces, std::string(token.text),
                                  std::string(has_column ? peek(at + 2).text : "")});
      return has_column ? 2 : 0;
    }
    if (token.is("/") && !rows_depth_ && !select_depth_) {
      fragment_.pieces.push_back({Piece::Kind::kDivide});
    } else if (peek(at - 1).is("as") && after.is(")") && is_scalar_type(token)) {
      fragment_.pieces.push_back({Piece::Kind::kType, std::string(token.text)});
    } else if (token.is_name() && !peek(at - 1).is(".") && !after.is(".") && !after.is("(")) {
      fragment_.pieces.push_back({Piece::Kind::kWord, std::string(token.text), {}, is_column(at)});
    } else {
      add_text(token.text == "\\" && after.is("}") ? "" : token.text);
    }
    return 0;
  }

  std::vector<Token> tokens_;
  Braces braces_;
  std::set<std::string_view> parameters_;
  std::optional<std::size_t>
      select_depth_;                       // Of the outermost open SELECT, whose names are its own.
  std::optional<std::size_t> rows_depth_;  // Of the open arguments of an aggregate.
  Fragment fragment_;
};

}  // namespace

Fragment Fragment::scan(std::string_view sql, Braces braces) {
  // ClickHouse escapes a quote with a backslash, and PostgreSQL does not.
  auto tokens = tokenize(sql, braces, /*has_escapes=*/false);
  if (!tokens) tokens = tokenize(sql, braces, /*has_escapes=*/true);
  if (!tokens) throw malformed("leaves a quote open");
  Fragment fragment = Scanner(std::move(*tokens), braces).scan();
  fragment.text = trim(sql);
  return fragment;
}

}  // namespace assay::semantic
