#include "engine/clickhouse/dialect.h"

#include <fmt/core.h>

#include <map>
#include <set>

#include "base/error.h"
#include "base/nearest.h"
#include "base/text.h"
#include "engine/clickhouse/parameter.h"
#include "sql/clickhouse_lexer.h"
#include "sql/clickhouse_quoting.h"

namespace assay::engine::clickhouse {
namespace {

using sql::clickhouse::Cursor;
using sql::clickhouse::Token;

struct Placeholder {
  std::string name;
  std::string_view type;
  std::string_view text;
};

std::vector<Placeholder> find_placeholders(std::string_view sql) {
  std::vector<Placeholder> found;
  if (sql.find('{') == std::string_view::npos) return found;
  const std::vector<Token> tokens = sql::clickhouse::tokenize(sql);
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
    throw Error(error.code(), fmt::format("The parameter {} must be {}.",
                                          abbreviate(placeholder.text), error.what()));
  }
}

class ClickHouseDialect final : public Dialect {
 public:
  BoundSql bind(std::string_view sql, const json::Object& values) const override {
    std::vector<std::string> given;
    for (const auto& entry : values) given.emplace_back(entry.key());
    std::set<std::string> unused(given.begin(), given.end());
    std::map<std::string, std::string> texts;
    BoundSql bound;
    for (const Placeholder& placeholder : find_placeholders(sql)) {
      const json::Value* value = values.if_contains(placeholder.name);
      if (value == nullptr) {
        throw Error(ErrorCode::kInvalidArgument,
                    fmt::format("params has no value for {}.", abbreviate(placeholder.text)),
                    nearest_hint(placeholder.name, given));
      }
      unused.erase(placeholder.name);
      const std::string text = checked_text(placeholder, *value);
      if (placeholder.type == "Identifier") {
        // The guard must see the name that the engine will.
        bound.sql.append(sql.begin(), placeholder.text.begin()).append(" " + text + " ");
        sql = {placeholder.text.end(), sql.end()};
      } else if (texts.emplace(placeholder.name, text).first->second != text) {
        throw Error(ErrorCode::kInvalidArgument,
                    fmt::format("The parameter {} is used with two types.", placeholder.name),
                    "Give each type a parameter of its own.");
      }
    }
    if (!unused.empty()) {
      const std::string name = abbreviate(*unused.begin());
      throw Error(ErrorCode::kInvalidArgument,
                  fmt::format("The SQL has no placeholder for the parameter {}.", name),
                  fmt::format("Write it outside any quotes, with its type: {{{}:String}}.", name));
    }
    bound.sql += sql;
    for (auto& [name, text] : texts) bound.parameters.push_back({name, std::move(text)});
    return bound;
  }

  std::string quote_table(const sql::TableName& table) const override {
    return sql::clickhouse::quote_table(table);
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
