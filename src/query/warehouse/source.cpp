#include "query/warehouse/source.h"

#include <fmt/core.h>

#include "base/error.h"

namespace assay::warehouse {
namespace {

constexpr std::size_t kMaxNameBytes = 1024;

void check_name(std::string_view argument, const std::string& name) {
  if (name.size() <= kMaxNameBytes) return;
  throw Error(ErrorCode::kTooLarge,
              fmt::format("{} is longer than {} bytes.", argument, kMaxNameBytes),
              "Give a name as list_databases or list_tables shows it.");
}

}  // namespace

bool Source::may_read(const sql::TableName& table, const CallContext& context) const {
  if (is_private && is_private(table, context)) return false;
  return scope.permits(table.database) || sql::is_constant_table(table);
}

std::string Source::database(const std::string& given, const CallContext& context) const {
  check_name("database", given);
  std::string chosen = given.empty() ? engine->default_database(context) : given;
  if (!shows_cubes || chosen != sql::kCubesDatabase) scope.check(chosen);
  return chosen;
}

sql::TableName Source::table(const std::string& given_database, const std::string& given_table,
                             const CallContext& context) const {
  check_name("table", given_table);
  if (given_table.empty()) {
    throw Error(ErrorCode::kInvalidArgument, "table is empty.", "list_tables shows the tables.");
  }
  sql::TableName whole{database(given_database, context), given_table};
  const std::size_t dot = given_table.find('.');
  if (dot == std::string::npos || engine->has_table(whole, context)) return whole;
  sql::TableName split{given_table.substr(0, dot), given_table.substr(dot + 1)};
  const bool names_database = given_database.empty() || given_database == split.database;
  if (!names_database || split.database.empty()) return whole;
  database(split.database, context);
  return split;
}

}  // namespace assay::warehouse
