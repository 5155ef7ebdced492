#include "query/engine/postgres/dialect.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "base/error.h"
#include "base/text.h"
#include "base/time.h"
#include "query/engine/postgres/parameter.h"
#include "query/sql/builder/renderer.h"
#include "query/sql/postgres/grammar.h"
#include "query/sql/postgres/quoting.h"

namespace assay::engine::postgres {
namespace {

using sql::postgres::Token;

// The protocol counts parameters in 16 bits.
constexpr std::size_t kMaxParameters = 65'535;

// How many of the tokens before `at` are IN or NOT IN. A placeholder's text takes them in.
std::size_t words_of_in(const std::vector<Token>& tokens, std::size_t at) {
  const auto is = [&](std::size_t back, std::string_view word) {
    return at >= back && equals_ignoring_case(tokens[at - back].text, word);
  };
  const bool is_array = to_lower(tokens[at + 3].text) == "array" ||
                        (at + 4 < tokens.size() && tokens[at + 4].is('['));
  if (!is_array || !is(1, "in")) return 0;
  return is(2, "not") ? 2 : 1;
}

// PostgreSQL has no IN for an array.
std::string in_context(const Placeholder& placeholder, const std::string& spelling) {
  if (!is_letter(placeholder.text.front())) return spelling;
  return fmt::format(" {}({}) ", to_lower(placeholder.text).starts_with("not") ? "<> ALL" : "= ANY",
                     spelling);
}

std::vector<Placeholder> find_placeholders(std::string_view sql) {
  std::vector<Placeholder> found;
  if (sql.find_first_of("{$") == std::string_view::npos) return found;
  const std::vector<Token> tokens = sql::postgres::tokenize(sql);
  std::size_t open = tokens.size();
  for (std::size_t at = 0; at < tokens.size(); ++at) {
    const Token& token = tokens[at];
    if (token.kind == Token::Kind::kParameter) {
      found.push_back({std::string(token.text.substr(1)), "String", token.text});
    } else if (token.is('}') && at > open + 3 && tokens[open + 2].is(':')) {
      found.push_back({std::string(tokens[open + 1].text),
                       {tokens[open + 3].text.begin(), tokens[at - 1].text.end()},
                       {tokens[open - words_of_in(tokens, open)].text.begin(), token.text.end()}});
    } else {
      if (token.is('{')) open = at;
      continue;
    }
    open = tokens.size();
  }
  return found;
}

sql::Token classify(std::string_view text) {
  using enum sql::Token::Kind;
  if (text.starts_with('"'))
    return {kQuotedName, text, replace_all(text.substr(1, text.size() - 2), "\"\"", "\"")};
  const auto is_of_word = [](char c) { return is_word_char(c) || c == '$' || !is_ascii(c); };
  if (!is_digit(text[0]) && text[0] != '$' && std::ranges::all_of(text, is_of_word))
    return {kWord, text, to_lower(text)};
  return {kOther, text};
}

class PostgresDialect final : public Dialect {
 public:
  std::string_view name() const override { return "PostgreSQL"; }

  Traits traits() const override {
    return {.fraction_type = "numeric",
            .wide_integer_type = "numeric",
            .null_tested_text_type = "text",
            .has_implicit_clock = true,
            .has_wide_literals = true,
            .loads_json_forms = true};
  }

  std::vector<sql::Token> tokenize(std::string_view sql) const override {
    std::vector<sql::Token> tokens;
    for (const Token& token : sql::postgres::tokenize(sql)) {
      if (token.kind != Token::Kind::kComment) tokens.push_back(classify(token.text));
    }
    return tokens;
  }

  std::vector<Placeholder> placeholders(std::string_view sql) const override {
    return find_placeholders(sql);
  }

  BoundSql bind(std::string_view sql, const json::Object& values) const override {
    const std::vector<Placeholder> found = find_placeholders(sql);
    match_values(found, values);
    BoundSql bound;
    // A repeat keeps its number, or GROUP BY would not know its expression again.
    std::map<std::pair<std::string, std::string_view>, std::string> spellings;
    bound.sql = replace_placeholders(sql, found, [&](const Placeholder& placeholder) {
      std::string& spelling = spellings[{placeholder.name, placeholder.type}];
      if (spelling.empty())
        spelling = spell(placeholder, values.at(placeholder.name), bound.parameters);
      return in_context(placeholder, spelling);
    });
    if (bound.parameters.size() > kMaxParameters)
      throw Error(ErrorCode::kTooLarge, "The SQL has more than 65,535 parameters.",
                  "Pass them as one Array.");
    return bound;
  }

  // Users can make types of any name.
  bool may_know_type(std::string_view /*type*/) const override { return true; }

  std::string outline(std::string_view sql) const override {
    return replace_placeholders(sql, find_placeholders(sql), [](const Placeholder& placeholder) {
      return in_context(placeholder, placeholder.type == "Identifier" ? " name " : " $1 ");
    });
  }

  std::string quote_name(std::string_view name) const override {
    return sql::postgres::quote_name(name);
  }
  std::string double_quote(std::string_view name) const override { return quote_name(name); }
  std::string quote_table(const sql::TableName& table) const override {
    return sql::postgres::quote_table(table);
  }

  std::string column_at(std::span<const std::string> columns, std::size_t position) const override {
    return quote_name(columns[position]);
  }
  std::string columns_except(std::string_view /*alias*/, std::span<const std::string> columns,
                             std::string_view /*other*/) const override {
    std::vector<std::string> names;
    for (const std::string& column : columns) names.push_back(quote_name(column));
    return join(names, ", ");
  }

  const sql::builder::Renderer& renderer() const override {
    return sql::builder::postgres_renderer();
  }
  std::string as_text(std::string_view expression) const override {
    return fmt::format("CAST({} AS text)", expression);
  }
  std::string as_unix_seconds(std::string_view time) const override {
    return fmt::format("CAST(EXTRACT(EPOCH FROM CAST({} AS timestamptz)) AS double precision)",
                       time);
  }
  std::string time_constant(std::int64_t unix_milliseconds, TimeType type) const override {
    std::string instant =
        fmt::format("CAST('{}' AS timestamptz)", format_instant(unix_milliseconds));
    if (type == TimeType::kInstant) return instant;
    return fmt::format("CAST({} AS {})", instant, type == TimeType::kDate ? "date" : "timestamp");
  }
  std::string bit_or(std::string_view integer) const override {
    return fmt::format("bit_or({})", integer);
  }
  std::string hash(std::string_view text, std::string_view integer) const override {
    return fmt::format("md5({} || {})", text, as_text(integer));
  }

  std::string with_limit(std::string_view statement, std::size_t rows) const override {
    return fmt::format("{} LIMIT {}", statement, rows);
  }

  std::string explain(std::string_view statement) const override {
    return fmt::format("EXPLAIN {}", statement);
  }
  std::string dry_run(std::string_view statement) const override { return explain(statement); }

 private:
  static std::string spell(const Placeholder& placeholder, const json::Value& value,
                           std::vector<Parameter>& parameters) {
    try {
      if (placeholder.type == "Identifier") {
        if (json::text_of(value).empty()) throw Error(ErrorCode::kInvalidArgument, "a name");
        return " " + sql::postgres::quote_name(json::text_of(value)) + " ";
      }
      TypedValue typed =
          typed_value(value, placeholder.text.starts_with('$') ? "" : placeholder.type);
      parameters.push_back({placeholder.name, std::move(typed.text), value.is_null()});
      return typed.type.empty() ? fmt::format(" ${} ", parameters.size())
                                : fmt::format(" (${}::{}) ", parameters.size(), typed.type);
    } catch (const Error& error) {
      throw bad_value(placeholder, error);
    }
  }
};

}  // namespace

const Dialect& dialect() {
  static const PostgresDialect instance;
  return instance;
}

}  // namespace assay::engine::postgres
