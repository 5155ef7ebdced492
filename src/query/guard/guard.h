#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "base/call_context.h"
#include "query/sql/names.h"

namespace assay::policy {
struct Applied;  // query/policy/applied.h defines it.
}  // namespace assay::policy

namespace assay::guard {

enum class StatementKind : std::uint8_t { kSelect, kExplain, kDescribe, kShow, kWrite };

// A statement that may run, and what it touches.
struct Admission {
  std::string sql;  // Trimmed, and mended where the engine would misread it. Run this one.
  StatementKind kind = StatementKind::kSelect;
  std::vector<sql::TableName> tables;  // Qualified and sorted.
  std::vector<std::string> functions;
  std::vector<sql::TableName> types;  // Each may be a table's row type, which tells its columns.
  bool reads_catalog = false;         // Whether it asks which tables exist.
  bool accepts_limit = false;  // Whether a LIMIT put after it would cut its rows and do no more.
  std::vector<std::string> warnings;

  // Those of `tables` that its own text names.
  std::set<sql::TableName> named_tables;
  // The tables that the body of each function reads. Nothing for a body that cannot be seen.
  std::map<std::string, std::optional<std::set<sql::TableName>>> function_tables;
  // The names that it defines, where those could stand in for a name inside any of its subqueries.
  std::set<std::string> with_names;
  std::set<std::string> aliases;
  std::shared_ptr<const policy::Applied> policy;  // Null when no policy bears on the caller.
};

inline constexpr std::size_t kMaxSqlBytes = std::size_t{256} << 10U;
inline constexpr int kMaxNesting = 128;

// Decides whether SQL may run. Thread-safe.
class Guard {
 public:
  virtual ~Guard() = default;

  // Admits one read-only statement that stays within the permitted databases; unqualified names
  // are in `database`. Otherwise throws INVALID_SQL, NOT_READ_ONLY, NOT_ALLOWED or TOO_LARGE, with
  // a hint that says what to change. It never runs the statement.
  virtual Admission admit(std::string_view sql, const std::string& database,
                          const CallContext& context) = 0;

  // Throws as admit() does, for what shows without asking the engine.
  virtual void check_text(std::string_view sql) const = 0;
};

// Throws TOO_LARGE beyond kMaxSqlBytes.
void check_size(std::string_view sql);

}  // namespace assay::guard
