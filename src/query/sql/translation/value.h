#pragma once

#include <fmt/core.h>

#include <array>
#include <stdexcept>

#include "base/error.h"
#include "query/sql/translation/translation.h"

namespace assay::sql::translation {

// The places that a computed numeric keeps. They leave 40 digits before the point.
inline constexpr int kMaxScale = 36;

// An expression in ClickHouse's SQL, with the type that PostgreSQL gives it.
struct Value {
  std::string sql;  // It needs no brackets around it.
  Type type;
  std::optional<std::string> literal;  // Of a constant number or text.
  // The months, days and microseconds of an interval that is written out.
  std::optional<std::array<std::string, 3>> parts;
  std::optional<std::string> whole_quotient;  // Of a quotient of integers: what PostgreSQL gives.

  Kind kind() const { return type.kind; }
  bool is_null() const { return kind() == Kind::kUnknown && !literal; }
};

// PostgreSQL would refuse the statement, and ClickHouse may take it.
// Its text is a clause that follows "since".
class NotPostgres : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// The statement reads a table that is no copy of PostgreSQL's.
class ForeignTable : public NotPostgres {
 public:
  using NotPostgres::NotPostgres;
};

// `construct` starts a sentence, as in "The function age".
[[noreturn]] void refuse(std::string_view construct, std::string_view advice = {});
// For a kind of node, or a member of one, as libpg_query names it.
[[noreturn]] void refuse_node(std::string_view name);
// For a mistake that PostgreSQL would report too.
[[noreturn]] void reject(const std::string& message, std::string hint = {});

bool is_whole(Kind kind);
bool is_number(Kind kind);
bool is_time(Kind kind);
bool is_text(Kind kind);
// A type's name, for a message.
std::string name_of(const Type& type);
// The values' types for a message, such as "(text, integer)".
std::string types_of(std::span<const Value> values);

// `pattern` with $1, $2 and so on replaced outside its strings. A long argument is written only
// once, so nested patterns do not multiply the text.
std::string fill(std::string_view pattern, std::span<const std::string> arguments);
std::string fill(std::string_view pattern, std::initializer_list<std::string> arguments);
// `value`, in a statement that fails with `message` on a row where `condition` is true.
std::string failing_if(std::string_view condition, std::string_view message,
                       std::string_view value);

std::vector<std::string> sql_of(std::span<const Value> values);
Value text_constant(std::string_view text);
Value number_constant(std::string_view digits);
// Refuses `what` for anything but a whole constant.
std::int64_t whole_constant(const Value& value, std::string_view what);
// Refuses `what` for anything but a constant text.
const std::string& constant_text(const Value& value, std::string_view what);

}  // namespace assay::sql::translation
