#include "query/engine/remote/account_grants.h"

#include <set>
#include <vector>

#include "base/text.h"
#include "query/sql/clickhouse_lexer.h"
#include "query/sql/names.h"

namespace assay::engine::remote {
namespace {

using sql::clickhouse::Cursor;

// A GRANT or REVOKE of the right to read.
struct ReadRight {
  bool is_revoked = false;
  std::string privilege;          // "select" or "dictget".
  std::set<std::string> columns;  // Empty for all.
  sql::TableName target;          // Either part may end in "*".
};

// Takes a name, "*" or a name's start and "*".
std::string take_pattern(Cursor& cursor) {
  std::string pattern = cursor.peek().is_name() ? cursor.take().value() : "";
  return cursor.accept("*") ? pattern + "*" : pattern;
}

void add_rights(std::string_view line, std::vector<ReadRight>& rights) {
  const auto tokens = sql::clickhouse::tokenize(line);
  Cursor cursor(tokens);
  const bool is_revoked = cursor.take().is("REVOKE");
  if (cursor.peek().is("GRANT")) return;  // REVOKE GRANT OPTION leaves the right itself.
  std::vector<ReadRight> listed;
  while (!cursor.at_end() && !cursor.peek().is("ON")) {
    const auto token = cursor.take();
    std::set<std::string> columns;
    if (cursor.accept("(")) {
      while (!cursor.at_end() && !cursor.accept(")")) {
        if (!cursor.accept(",")) columns.insert(cursor.take().value());
      }
    }
    for (const char* privilege : {"select", "dictget"}) {
      if (token.is_any({privilege, "ALL"})) listed.push_back({is_revoked, privilege, columns});
    }
  }
  if (!cursor.accept("ON")) return;
  sql::TableName target{take_pattern(cursor)};
  target.table = cursor.accept(".") ? take_pattern(cursor) : "*";
  for (ReadRight& right : listed) {
    right.target = target;
    rights.push_back(std::move(right));
  }
}

std::vector<ReadRight> rights_in(std::span<const std::string> lines) {
  std::vector<ReadRight> rights;
  for (const std::string& line : lines) add_rights(line, rights);
  return rights;
}

bool includes(std::string_view pattern, std::string_view name) {
  return pattern.ends_with('*') ? name.starts_with(pattern.substr(0, pattern.size() - 1))
                                : pattern == name;
}

bool includes(const sql::TableName& pattern, const sql::TableName& name) {
  return includes(pattern.database, name.database) && includes(pattern.table, name.table);
}

bool is_covered(const ReadRight& wanted, std::span<const ReadRight> rights) {
  bool is_granted = false;
  for (const ReadRight& right : rights) {
    if (right.privilege != wanted.privilege) continue;
    const bool spans_target = includes(right.target, wanted.target);
    if (right.is_revoked && (spans_target || includes(wanted.target, right.target))) return false;
    const bool spans_columns =
        right.columns.empty() ||
        (!wanted.columns.empty() && std::ranges::includes(right.columns, wanted.columns));
    is_granted = is_granted || (spans_target && spans_columns);
  }
  return is_granted;
}

}  // namespace

bool grants_writing(std::string_view line) {
  const auto tokens = sql::clickhouse::tokenize(line);
  Cursor cursor(tokens);
  if (!cursor.accept("GRANT")) return false;
  while (!cursor.at_end() && !cursor.peek().is("ON")) {
    const auto token = cursor.take();
    if (token.is_any({"ALL", "INSERT", "ALTER", "DROP", "TRUNCATE", "CREATE"}) &&
        !cursor.peek().is("TEMPORARY")) {
      return true;
    }
  }
  return false;
}

std::optional<std::string> readable_beyond_role(std::span<const std::string> account,
                                                std::span<const std::string> role,
                                                const std::string& scratch) {
  const std::vector<ReadRight> of_role = rights_in(role);
  for (const ReadRight& right : rights_in(account)) {
    const bool is_exempt =
        right.target == sql::TableName{"system", "processes"} || right.target.database == scratch;
    if (!right.is_revoked && !is_exempt && !is_covered(right, of_role)) return right.target.text();
  }
  return std::nullopt;
}

}  // namespace assay::engine::remote
