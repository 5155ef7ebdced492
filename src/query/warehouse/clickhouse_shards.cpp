#include "query/warehouse/clickhouse_shards.h"

#include <fmt/core.h>

#include <set>

#include "query/guard/clickhouse/definition.h"
#include "query/sql/clickhouse_quoting.h"

namespace assay::warehouse {
namespace {

// A shard counts a table from its metadata, unless a row policy or a lightweight DELETE hides some
// rows. With these settings, one that would have to read the table fails before it starts.
constexpr std::string_view kCountUnread =
    "SELECT count() FROM {} SETTINGS force_optimize_projection = 1, optimize_use_projections = 1, "
    "optimize_use_implicit_projections = 0, optimize_trivial_count_query = 1, final = 0";

bool must_read_to_count(const Inspection& inspection, const sql::TableName& table) {
  try {
    inspection.ask(fmt::format(kCountUnread, sql::clickhouse::quote_table(table)));
    return false;
  } catch (const Error& error) {
    if (error.code() == ErrorCode::kTimeout || error.code() == ErrorCode::kUnavailable) throw;
    inspection.context.check();
    return std::string_view(error.what()).find("No projection is used") != std::string_view::npos;
  }
}

}  // namespace

bool may_shards_filter(const Inspection& inspection, const sql::TableName& table) {
  using sql::clickhouse::quote_string;
  std::set<sql::TableName> seen = {table};
  for (std::vector<sql::TableName> open = {table}; !open.empty();) {
    const sql::TableName name = std::move(open.back());
    open.pop_back();
    for (const auto& row :
         inspection.ask(fmt::format("SELECT engine, create_table_query FROM system.tables WHERE "
                                    "database = {} AND name = {}",
                                    quote_string(name.database), quote_string(name.table)))) {
      if (row.at(0) == "Distributed" || row.at(0) == "Merge") {
        if (must_read_to_count(inspection, name)) return true;
        continue;
      }
      auto references = guard::clickhouse::references_in(row.at(1), name.database);
      if (references.target) references.tables = {*references.target};
      for (sql::TableName& read : references.tables) {
        if (seen.insert(read).second) open.push_back(std::move(read));
      }
    }
  }
  return false;
}

}  // namespace assay::warehouse
