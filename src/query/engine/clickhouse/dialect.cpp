#include "query/engine/clickhouse/dialect.h"

#include <fmt/core.h>

#include <map>

#include "base/error.h"
#include "base/text.h"
#include "query/engine/clickhouse/parameter.h"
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
  std::string quote_table(const sql::TableName& table) const override {
    return sql::clickhouse::quote_table(table);
  }

  std::string as_text(std::string_view expression) const override {
    return fmt::format("toString({})", expression);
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
