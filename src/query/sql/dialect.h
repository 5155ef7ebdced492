#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/json.h"
#include "query/sql/names.h"
#include "query/sql/token.h"

namespace assay::sql {

namespace builder {
class Renderer;
}  // namespace builder

// A value in the text form that its engine binds.
struct Parameter {
  std::string name;
  std::string text;
  bool is_null = false;  // Only for an engine that has no text for NULL.
};

struct Placeholder {
  std::string name;
  std::string_view type;
  std::string_view text;  // All of "{name:Type}", pointing into the SQL.
};

struct BoundSql {
  std::string sql;
  std::vector<Parameter> parameters;
};

// How one engine's SQL is read and written. A feature asks its source's Dialect for whatever
// differs between engines, and never tests which engine it has. Each dialect is one constant
// object, which any number of threads may use. A `statement` has no trailing comment or semicolon.
class Dialect {
 public:
  struct Traits {
    // The types of placeholders that behave as a literal of the same value would.
    std::string_view fraction_type;
    std::string_view wide_integer_type;  // For an integer beyond 64 bits.
    // The type that a bound text needs if it is only tested for NULL. Empty where String serves.
    std::string_view null_tested_text_type;
    // Whether a text such as 'now', and age() with one argument, read the clock.
    bool has_implicit_clock = false;
    // Whether a function such as now() may be called without its brackets.
    bool calls_without_brackets = false;
    // Whether an integer literal beyond 64 bits is exact, and not read as a float.
    bool has_wide_literals = false;
    bool text_holds_zero_byte = false;
    // Whether tab-separated rows are loaded with lists as JSON, and with a Z after each instant.
    bool loads_json_forms = false;
  };

  enum class TimeType : std::uint8_t { kInstant, kLocalTime, kDate };

  virtual ~Dialect() = default;

  // For people to read, such as "PostgreSQL".
  virtual std::string_view name() const = 0;
  virtual Traits traits() const = 0;

  // Reading.

  // The tokens of `sql`, without its comments. Throws INVALID_SQL.
  virtual std::vector<Token> tokenize(std::string_view sql) const = 0;
  // The placeholders outside quotes and comments, in order.
  virtual std::vector<Placeholder> placeholders(std::string_view sql) const = 0;
  // Checks `values` against the placeholders in `sql`. Throws INVALID_ARGUMENT for a value that is
  // missing or unused, or that its type would change.
  virtual BoundSql bind(std::string_view sql, const json::Object& values) const = 0;
  // False for a placeholder's type that no value could be bound to.
  virtual bool may_know_type(std::string_view type) const = 0;
  // `sql` as a guard can judge it before its placeholders have values.
  virtual std::string outline(std::string_view sql) const = 0;

  // Names.

  virtual std::string quote_name(std::string_view name) const = 0;
  // `name` in double quotes, which every dialect's lexer takes for a name. Use it in SQL that may
  // be moved to another source.
  virtual std::string double_quote(std::string_view name) const = 0;
  virtual std::string quote_table(const TableName& table) const = 0;
  // The column at `position` of a SELECT's only input, a subquery that alone gave `columns`. A name
  // that an engine makes up for an expression may change with the subquery's place.
  virtual std::string column_at(std::span<const std::string> columns,
                                std::size_t position) const = 0;
  // The select list for `columns` of the subquery `alias`, whose only other column is `other`.
  virtual std::string columns_except(std::string_view alias, std::span<const std::string> columns,
                                     std::string_view other) const = 0;

  // Expressions.

  // Writes the trees of query/sql/builder: casts, date truncation, aggregates, joins.
  virtual const builder::Renderer& renderer() const = 0;
  // An expression of any type as text.
  virtual std::string as_text(std::string_view expression) const = 0;
  // A date or a time as seconds since 1970, with their fraction.
  virtual std::string as_unix_seconds(std::string_view time) const = 0;
  // A constant. A local time and a date are in the session's zone.
  virtual std::string time_constant(std::int64_t unix_milliseconds, TimeType type) const = 0;
  // The aggregate that combines integers by a bitwise OR.
  virtual std::string bit_or(std::string_view integer) const = 0;
  // A hash of a text and an integer, for an order that is arbitrary but repeatable.
  virtual std::string hash(std::string_view text, std::string_view integer) const = 0;

  // Statements.

  virtual std::string with_limit(std::string_view statement, std::size_t rows) const = 0;
  // A statement that gives the plan, a line a row.
  virtual std::string explain(std::string_view statement) const = 0;
  // A statement that resolves every name and type in a SELECT without giving its rows.
  virtual std::string dry_run(std::string_view statement) const = 0;
};

}  // namespace assay::sql
