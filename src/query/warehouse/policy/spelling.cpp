#include "query/warehouse/policy/spelling.h"

#include <fmt/core.h>

#include "base/text.h"
#include "query/engine/dialect.h"
#include "query/sql/clickhouse_quoting.h"
#include "query/sql/postgres/quoting.h"
#include "query/warehouse/policy_effects.h"

namespace assay::warehouse {
namespace {

bool starts_with_one_of(std::string_view text, std::initializer_list<std::string_view> starts) {
  return std::ranges::any_of(starts, [&](std::string_view each) { return text.starts_with(each); });
}

class ClickHouseSpelling final : public PolicySpelling {
 public:
  std::string hashed(std::string_view column, std::string_view type,
                     std::string_view key) const override {
    const std::string text =
        bare(type).starts_with("DateTime")
            ? fmt::format("toString(toUnixTimestamp64Micro(toDateTime64({}, 6)))", column)
            : fmt::format("toString({})", column);
    return fmt::format("lower(hex(substring(SHA256(concat('{}', {})), 1, 16)))", key, text);
  }
  std::string masked(std::string_view column) const override {
    return fmt::format("concat('***', substring(toString({}), 1, 0))", column);
  }
  std::string hidden_type(std::string_view type) const override {
    consume(type, "LowCardinality(");
    return type.starts_with("Nullable(") ? "Nullable(String)" : "String";
  }
  // The greatest limit that leaves room for an outer OFFSET to be added to it.
  std::string_view barrier() const override { return "LIMIT 9223372036854775807"; }
  bool compares_safely(std::string_view type) const override {
    return starts_with_one_of(bare(type), {"Int", "UInt", "Date", "String", "UUID", "Bool"});
  }
  std::string with_constants(std::string_view sql, const json::Object& values,
                             const sql::Dialect& dialect) const override {
    dialect.bind(sql, values);
    return engine::replace_placeholders(
        sql, dialect.placeholders(sql), [&](const sql::Placeholder& placeholder) {
          const json::Value& value = values.at(placeholder.name);
          return placeholder.type == "String" && value.is_string()
                     ? constant(value)
                     : fmt::format("CAST({} AS {})", constant(value), placeholder.type);
        });
  }
  std::optional<std::string> all_but(std::string_view columns,
                                     std::string_view left_out) const override {
    return fmt::format("COLUMNS({}) EXCEPT STRICT ({})", columns, left_out);
  }
  std::string row_hashes(std::string_view table) const override {
    return clickhouse_row_hashes("*", table);
  }
  bool has_row_values() const override { return false; }

 private:
  static std::string_view bare(std::string_view type) {
    consume(type, "LowCardinality(");
    consume(type, "Nullable(");
    return type;
  }

  static std::string constant(const json::Value& value) {
    if (value.is_number() || value.is_bool()) return json::write(value);
    if (!value.is_array()) {
      return sql::clickhouse::quote_string(value.is_string() ? std::string(json::text_of(value))
                                                             : json::write(value));
    }
    std::vector<std::string> items;
    for (const json::Value& item : value.as_array()) items.push_back(constant(item));
    return "[" + join(items, ", ") + "]";
  }
};

class PostgresSpelling final : public PolicySpelling {
 public:
  std::string hashed(std::string_view column, std::string_view type,
                     std::string_view key) const override {
    std::string value(column);
    if (!type.ends_with("[]") && type.starts_with("timestamp")) {
      // Before PostgreSQL 14, the seconds are a float.
      value = fmt::format(
          "CASE WHEN pg_catalog.isfinite({0}) THEN CAST(CAST(EXTRACT(EPOCH FROM {0}) * 1000000 AS "
          "bigint) AS text) ELSE CAST({0} AS text) END",
          column);
    } else if (!type.ends_with("[]") && type.starts_with("numeric")) {
      value = fmt::format("pg_catalog.trim_scale({})", column);
    } else if (is_one_of(type, {"real", "double precision"})) {
      // A float's own text has an exponent where other engines write none.
      value = fmt::format(
          "CASE WHEN pg_catalog.abs({0}) < 'Infinity' THEN CAST(CAST(CAST({0} AS text) AS numeric) "
          "AS text) ELSE CAST({0} AS text) END",
          column);
    } else if (type == "inet") {
      // A cast would add /32 to an address.
      value = fmt::format("pg_catalog.abbrev({})", column);
    } else if (type.ends_with("citext")) {
      value = fmt::format("pg_catalog.lower(CAST({} AS text))", column);
    }
    // The column's own collation could not be compared with that of another hashed column.
    return fmt::format(
        "pg_catalog.left(pg_catalog.encode(pg_catalog.sha256(pg_catalog.convert_to('{}' || "
        "CAST({} AS text) COLLATE \"default\", 'UTF8')), 'hex'), 32)",
        key, value);
  }
  std::string masked(std::string_view column) const override {
    return fmt::format("CASE WHEN pg_catalog.num_nulls({}) = 0 THEN CAST('***' AS text) END",
                       column);
  }
  std::string hidden_type(std::string_view /*type*/) const override { return "text"; }
  std::string_view barrier() const override { return "OFFSET 0"; }
  bool compares_safely(std::string_view type) const override {
    return !type.ends_with("[]") &&
           starts_with_one_of(type, {"smallint", "integer", "bigint", "date", "timestamp", "text",
                                     "character", "uuid", "boolean"});
  }
  std::string with_constants(std::string_view sql, const json::Object& values,
                             const sql::Dialect& dialect) const override {
    const sql::BoundSql bound = dialect.bind(sql, values);
    return engine::replace_placeholders(
        bound.sql, dialect.placeholders(bound.sql), [&](const sql::Placeholder& placeholder) {
          const std::size_t number = parse_number<std::size_t>(placeholder.name).value_or(0);
          const std::string& text = bound.parameters.at(number - 1).text;
          sql::postgres::refuse_nul(text);
          return " E'" + replace_all(replace_all(text, "\\", "\\\\"), "'", "''") + "'";
        });
  }
  std::optional<std::string> all_but(std::string_view /*columns*/,
                                     std::string_view /*left_out*/) const override {
    return std::nullopt;
  }
  std::string row_hashes(std::string_view table) const override {
    return postgres_row_hashes("t.*", table);
  }
  bool has_row_values() const override { return true; }
};

}  // namespace

const PolicySpelling& clickhouse_policy_spelling() {
  static const ClickHouseSpelling instance;
  return instance;
}

const PolicySpelling& postgres_policy_spelling() {
  static const PostgresSpelling instance;
  return instance;
}

}  // namespace assay::warehouse
