#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "query/sql/names.h"

// PostgreSQL's SQL as ClickHouse's, with the same answer. The translation is written from the
// statement's tree, so none of the caller's text reaches ClickHouse with another meaning.
namespace assay::sql::translation {

// The numbers, and then the times, are in the order in which PostgreSQL widens them.
enum class Kind : std::uint8_t {
  kUnknown,  // A string or NULL, until its place gives it a type.
  kBool,
  kInteger,
  kBigint,
  kNumeric,
  kReal,
  kFloat,
  kDate,
  kTimestamp,
  kInstant,
  kChar,  // char(n), without its padding.
  kText,
  kInterval,  // In microseconds, with 30 days to a month, as PostgreSQL compares them.
  kAge,       // The whole months of age().
  kLabel,     // Kept as text that is equal, and sorts, as the values do: a uuid, an enum, a time.
  kOpaque,    // It can be shown, counted and tested for NULL.
};

struct Type {
  enum class Interval : std::uint8_t { kAny, kWithoutMonths, kDifference };

  Kind kind = Kind::kUnknown;
  int scale = 0;                // Of a numeric in ClickHouse.
  bool has_exact_scale = true;  // Whether PostgreSQL prints every value with that many places.
  Interval interval = Interval::kAny;
  std::string name;                      // Of a label or an opaque type.
  std::vector<std::string> labels;       // Of an enum, in order.
  std::optional<std::string> collation;  // Of text that does not have the locale's.
};

std::string postgres_name(const Type& type);

// A collation is a language. One of these follows it, unless it orders signs as ICU does.
constexpr std::string_view kSignsLast = ":signs last";  // As glibc: they only break ties.
constexpr std::string_view kSignsUnknown = ":signs unknown";

// What the source's answers depend on, beyond its rows.
struct Locale {
  enum class Letters : std::uint8_t { kAscii, kOneForOne, kFull };

  std::string zone = "UTC";
  std::string collation;                  // A language, such as "en". Empty for the order of bytes.
  Letters letters = Letters::kOneForOne;  // Those whose case upper() and lower() change.
  std::int64_t now = 0;                   // Unix milliseconds.
};

struct Column {
  std::string name;
  Type type;
  std::string stored_type;  // In ClickHouse.
};

struct Table {
  TableName name;
  std::vector<Column> columns;
};

struct Translation {
  std::string sql;
  std::vector<Column> columns;  // Under PostgreSQL's names, which the SQL does not give them.
  bool keeps_fraction = false;  // Of a quotient of integers, which PostgreSQL cuts.
};

// False when the text alone shows that it is no PostgreSQL query: by its grammar, or by a function
// or type that only ClickHouse has. `rejection` then says why, in a clause that follows "since".
bool may_be_postgres(std::string_view sql, std::string& rejection);

// `parameters` are the texts of $1, $2 and so on. Gives nothing for a statement that PostgreSQL
// would refuse and ClickHouse may take, and says why in `rejection`. Throws INVALID_SQL, naming the
// construct, for one that has no translation.
std::optional<Translation> translate(std::string_view sql,
                                     std::span<const std::optional<std::string>> parameters,
                                     std::span<const Table> tables, const Locale& locale,
                                     std::string& rejection);

}  // namespace assay::sql::translation
