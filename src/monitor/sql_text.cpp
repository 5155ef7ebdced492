#include "monitor/sql_text.h"

#include "base/text.h"
#include "sql/clickhouse_lexer.h"
#include "sql/postgres/grammar.h"

namespace assay::monitor {
namespace {

using Kind = Token::Kind;

std::vector<Token> postgres_tokens(std::string_view sql) {
  std::vector<Token> tokens;
  for (const auto& [kind, text] : sql::postgres::tokenize(sql)) {
    if (kind == sql::postgres::Token::Kind::kComment) continue;
    const auto is_of_word = [](char c) { return is_word_char(c) || c == '$' || !is_ascii(c); };
    if (text.starts_with('"')) {
      tokens.push_back(
          {Kind::kQuotedName, text, replace_all(text.substr(1, text.size() - 2), "\"\"", "\"")});
    } else if (!is_digit(text[0]) && text[0] != '$' && std::ranges::all_of(text, is_of_word)) {
      tokens.push_back({Kind::kWord, text, to_lower(text)});
    } else {
      tokens.push_back({Kind::kOther, text});
    }
  }
  return tokens;
}

std::vector<Token> clickhouse_tokens(std::string_view sql) {
  std::vector<Token> tokens;
  for (const sql::clickhouse::Token& token : sql::clickhouse::tokenize(sql)) {
    const bool is_word = token.kind == sql::clickhouse::TokenKind::kWord;
    tokens.push_back(token.is_name() ? Token{is_word ? Kind::kWord : Kind::kQuotedName, token.text,
                                             token.value()}
                                     : Token{Kind::kOther, token.text});
  }
  return tokens;
}

bool opens(const Token& token) {
  return token.is_any({"(", "[", "{"});
}

bool closes(const Token& token) {
  return token.is_any({")", "]", "}"});
}

bool ends_from(const Token& token) {
  return token.is_any({"where", "prewhere", "group", "having", "window", "qualify", "order",
                       "limit", "offset", "fetch", "settings", "union", "except", "intersect",
                       "format"});
}

bool is_alias(const Token& token) {
  return token.is_name() && !ends_from(token) &&
         !token.is_any({"join", "inner", "left",   "right", "full",   "cross",       "natural",
                        "on",   "using", "global", "any",   "all",    "asof",        "semi",
                        "anti", "array", "paste",  "final", "sample", "tablesample", "for"});
}

// One level of brackets.
struct Level {
  bool is_query = false;  // FROM is also a word of EXTRACT and SUBSTRING.
  bool is_in_from = false;
};

}  // namespace

bool is_postgres(const engine::Dialect& dialect) {
  return dialect.name() == "PostgreSQL";
}

std::string quote_name(std::string_view name, const engine::Dialect& dialect) {
  if (is_postgres(dialect)) return dialect.quote_name(name);
  return '"' + replace_all(replace_all(name, "\\", "\\\\"), "\"", "\"\"") + '"';
}

bool Token::is(std::string_view spelling) const {
  return equals_ignoring_case(text, spelling);
}

bool Token::is_any(std::initializer_list<std::string_view> spellings) const {
  return std::ranges::any_of(spellings, [this](std::string_view each) { return is(each); });
}

SqlText::SqlText(std::string_view sql, const engine::Dialect& dialect)
    : tokens_(is_postgres(dialect) ? postgres_tokens(sql) : clickhouse_tokens(sql)) {
  int depth = 0;
  for (Token& token : tokens_) {
    if (closes(token) && depth > 0) --depth;
    token.depth = depth;
    if (opens(token)) ++depth;
  }
}

const Token& SqlText::at(std::size_t position) const {
  return position < tokens_.size() ? tokens_[position] : none_;
}

std::string_view SqlText::between(std::size_t first, std::size_t last) const {
  return {tokens_.at(first).text.begin(), tokens_.at(last).text.end()};
}

std::size_t SqlText::read_table(std::size_t first, bool takes_alias,
                                std::vector<TableUse>& uses) const {
  std::size_t last = first;
  while (at(last + 1).is(".") && at(last + 2).is_name()) last += 2;
  if (at(last + 1).is("(")) return last;
  uses.push_back({.name = {last > first ? at(last - 2).name : "", at(last).name},
                  .text = between(first, last),
                  .lacks_alias = takes_alias && !is_alias(at(last + 1)),
                  .depth = at(first).depth});
  return last;
}

std::vector<TableUse> SqlText::table_uses() const {
  std::vector<TableUse> uses;
  std::vector<Level> levels = {{.is_query = true}};
  bool expects_table = false;
  for (std::size_t position = 0; position < tokens_.size(); ++position) {
    const Token& token = tokens_[position];
    const Token& before = at(position - 1);
    const bool is_expected = std::exchange(expects_table, false);
    if (opens(token)) {
      levels.push_back({.is_in_from = is_expected});
      expects_table = is_expected;
    } else if (closes(token)) {
      levels.resize(token.depth + 1);
    } else if (before.is(".")) {
      continue;
    } else if (token.is_any({"select", "with", "values"})) {
      levels.back() = {.is_query = true};
    } else if (token.is("from") && levels.back().is_query && !before.is("distinct")) {
      levels.back().is_in_from = expects_table = true;
    } else if (token.is("join")) {
      levels.back().is_in_from = expects_table = !before.is("array");
    } else if (token.is(",") || token.is_any({"lateral", "only"})) {
      expects_table = levels.back().is_in_from;
    } else if (ends_from(token) && !is_expected) {
      levels.back().is_in_from = false;
    } else if (token.is_name() && !token.is("table") &&
               (is_expected || before.is_any({"in", "table"}) ||
                (position == 1 && before.is_any({"describe", "desc"})))) {
      position = read_table(position, is_expected && !at(0).is("show"), uses);
    }
  }
  return uses;
}

bool SqlText::defines(std::string_view name) const {
  for (std::size_t position = 0; position < tokens_.size(); ++position) {
    if (!equals_ignoring_case(at(position).name, name) ||
        !at(position - 1).is_any({"with", "recursive", ","}))
      continue;
    if (at(position + 1).is("(") ||
        (at(position + 1).is("as") && at(position + 2).is_any({"(", "materialized", "not"})))
      return true;
  }
  return false;
}

std::string_view SqlText::statement() const {
  std::size_t count = tokens_.size();
  while (count > 0 && tokens_[count - 1].is(";")) --count;
  return count == 0 ? std::string_view() : between(0, count - 1);
}

void Edits::replace(std::string_view part, std::string replacement) {
  changes_[part.data() - text_.data()] = {part.size(), std::move(replacement)};
}

std::string Edits::apply() const {
  std::string changed;
  std::size_t done = 0;
  for (const auto& [start, change] : changes_) {
    if (start < done) continue;
    changed.append(text_.substr(done, start - done)).append(change.second);
    done = start + change.first;
  }
  return changed.append(text_.substr(done));
}

}  // namespace assay::monitor
