#pragma once

#include "query/warehouse/warehouse.h"

// The statements that assay itself sends for rollups.
namespace assay::rollups {

// A rollup is for every caller of a database role, so it is read as the scheduler sees the source.
CallContext as_builder(const CallContext& context, const std::string& database_role);

// Throws NOT_ALLOWED where min_group_size would leave rows out.
warehouse::Admitted admit_whole(const warehouse::Warehouse& warehouse, const std::string& source,
                                std::string sql, const CallContext& context);
std::vector<std::vector<std::string>> rows_of(const warehouse::Admitted& query);

// What the engine says of a statement before it reads a row.
struct Heading {
  static Heading of(const warehouse::Admitted& query);

  std::vector<engine::Column> columns;
  std::vector<std::string> warnings;
};

}  // namespace assay::rollups
