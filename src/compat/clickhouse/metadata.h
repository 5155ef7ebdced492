#pragma once

#include <string>

#include "query/warehouse/source.h"

// A server's system tables, as mcp-clickhouse shows them.
namespace assay::compat::clickhouse {

json::Array database_names(const warehouse::Source& source, const CallContext& context);

struct TableSearch {
  std::string database;
  std::string like;
  std::string not_like;
  std::string page_token;
  std::int64_t page_size = 50;
  bool include_detailed_columns = true;
};

// Throws INVALID_ARGUMENT for a token of another search.
json::Object table_page(const warehouse::Source& source, const TableSearch& search,
                        std::size_t max_bytes, const CallContext& context);

}  // namespace assay::compat::clickhouse
