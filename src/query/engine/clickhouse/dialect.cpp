#include "query/engine/clickhouse/dialect.h"

#include <fmt/core.h>

#include <map>

#include "base/error.h"
#include "base/text.h"
#include "query/engine/clickhouse/parameter.h"
#include "query/sql/builder/renderer.h"
#include "query/sql/clickhouse_lexer.h"
#include "query/sql/clickhouse_quoting.h"

namespace assay::engine::clickhouse {
namespace {

using sql::clickhouse::Cursor;
using sql::clickhouse::Token;

std::vector<Placeholder> find_placeholders(std::string_view sql) {
  std::vector<Placeholder> found;
  if (sql.find('{') == std::string_view::npos) return found;
  const std::vector<Token> tokens =
      sql::clickhouse::tokenize(sql::clickhouse::without_inline_data(sql));
  for (Cursor cursor(tokens); !cursor.at_end();) {
    const std::size_t start = cursor.position();
    if (!cursor.peek().is("{") || !cursor.peek(1).is_name() || !cursor.peek(2).is(":")) {
      cursor.take();
      continue;
    }
    cursor.skip_brackets();
    const std::size_t last = cursor.position() - 1;
    if (last < start + 4 || !tokens[last].is("}")) continue;
    found.push_back({tokens[start + 1].value(), text_between(tokens[start + 3], tokens[last - 1]),
                     text_between(tokens[start], tokens[last])});
  }
  return found;
}

std::string checked_text(const Placeholder& placeholder, const json::Value& value) {
  try {
    if (placeholder.type != "Identifier")
      return parameter_text(value, parse_type(placeholder.type));
    if (json::text_of(value).empty()) throw Error(ErrorCode::kInvalidArgument, "a name");
    return sql::clickhouse::quote_name(json::text_of(value));
  } catch (const Error& error) {
    throw bad_value(placeholder, error);
  }
}

class ClickHouseDialect final : public Dialect {
 public:
  std::string_view name() const override { return "ClickHouse"; }

  Traits traits() const override {
    return {.fraction_type = "Float64",
            .wide_integer_type = "Int256",
            .calls_without_brackets = true,
            .text_holds_zero_byte = true};
  }

  std::vector<sql::Token> tokenize(std::string_view sql) const override {
    using enum sql::Token::Kind;
    std::vector<sql::Token> tokens;
    for (const Token& token : sql::clickhouse::tokenize(sql)) {
      const bool is_word = token.kind == sql::clickhouse::TokenKind::kWord;
      tokens.push_back(token.is_name()
                           ? sql::Token{is_word ? kWord : kQuotedName, token.text, token.value()}
                           : sql::Token{kOther, token.text});
    }
    return tokens;
  }

  std::vector<Placeholder> placeholders(std::string_view sql) const override {
    return find_placeholders(sql);
  }

  BoundSql bind(std::string_view sql, const json::Object& values) const override {
    const std::vector<Placeholder> found = find_placeholders(sql);
    match_values(found, values);
    std::map<std::string, std::string> texts;
    BoundSql bound;
    bound.sql = replace_placeholders(sql, found, [&](const Placeholder& placeholder) {
      const std::string text = checked_text(placeholder, values.at(placeholder.name));
      // The guard must see the name that the engine will.
      if (placeholder.type == "Identifier") return " " + text + " ";
      if (texts.emplace(placeholder.name, text).first->second != text) {
        throw Error(ErrorCode::kInvalidArgument,
                    fmt::format("The parameter {} is used with two types.", placeholder.name),
                    "Give each type a parameter of its own.");
      }
      return std::string(placeholder.text);
    });
    for (auto& [name, text] : texts) bound.parameters.push_back({name, std::move(text)});
    return bound;
  }

  bool may_know_type(std::string_view type) const override {
    return type == "Identifier" || parse_type(type).kind != Type::Kind::kOpaque;
  }

  std::string outline(std::string_view sql) const override {
    return replace_placeholders(sql, find_placeholders(sql), [](const Placeholder& placeholder) {
      return placeholder.type == "Identifier" ? " name " : std::string(placeholder.text);
    });
  }

  std::string quote_name(std::string_view name) const override {
    return sql::clickhouse::quote_name(name);
  }
  std::string double_quote(std::string_view name) const override {
    return '"' + replace_all(replace_all(name, "\\", "\\\\"), "\"", "\"\"") + '"';
  }
  std::string quote_table(const sql::TableName& table) const override {
    return sql::clickhouse::quote_table(table);
  }

  // The name that ClickHouse makes up for an expression changes with its place.
  std::string column_at(std::span<const std::string> /*columns*/,
                        std::size_t position) const override {
    return fmt::format("tupleElement(tuple(*), {})", position + 1);
  }
  std::string columns_except(std::string_view alias, std::span<const std::string> /*columns*/,
                             std::string_view other) const override {
    return fmt::format("{}.* EXCEPT ({})", alias, other);
  }

  const sql::builder::Renderer& renderer() const override {
    return sql::builder::clickhouse_renderer();
  }
  std::string as_text(std::string_view expression) const override {
    return fmt::format("toString({})", expression);
  }
  std::string as_unix_seconds(std::string_view time) const override {
    return fmt::format("toUnixTimestamp64Micro(toDateTime64({}, 6)) / 1e6", time);
  }
  std::string time_constant(std::int64_t unix_milliseconds, TimeType type) const override {
    const std::string instant = fmt::format("toDateTime({})", unix_milliseconds / 1000);
    return type == TimeType::kDate ? fmt::format("toDate({})", instant) : instant;
  }
  std::string bit_or(std::string_view integer) const override {
    return fmt::format("groupBitOr({})", integer);
  }
  std::string hash(std::string_view text, std::string_view integer) const override {
    return fmt::format("sipHash64({}, {})", text, integer);
  }

  std::string with_limit(std::string_view statement, std::size_t rows) const override {
    return fmt::format("{} LIMIT {}", statement, rows);
  }

  std::string explain(std::string_view statement) const override {
    return fmt::format("EXPLAIN {}", statement);
  }

  std::string dry_run(std::string_view statement) const override {
    return fmt::format("DESCRIBE ({})", statement);
  }
};

}  // namespace

const Dialect& dialect() {
  static const ClickHouseDialect instance;
  return instance;
}

}  // namespace assay::engine::clickhouse
