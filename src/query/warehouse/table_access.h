#pragma once

#include <map>
#include <optional>
#include <span>

#include "query/warehouse/origin.h"
#include "query/warehouse/source.h"

// What a server says of a table, for the database role of `context`. Rows are read only for a row
// policy that looks values up. These functions throw what the source's engine throws.
namespace assay::warehouse {

// Nothing for a table that is missing, or whose row policies the server does not show.
// With `is_urgent`, the question does not wait for a free connection.
std::optional<TableAccess> inspect_table(const Source& source, const sql::TableName& table,
                                         bool is_urgent, const CallContext& context);

// As Engine::summarize(), but with no size for a table of which a row policy may hide rows.
std::vector<engine::TableSummary> visible_summaries(const Source& source,
                                                    const std::string& database,
                                                    std::span<const std::string> tables,
                                                    const CallContext& context);

// Whether the row policies of `now` may hide a row that those of `before` showed.
bool is_narrower(const TableAccess& now, const TableAccess& before);

// What PostgreSQL says of a table's name, once the table has been dropped.
struct NameAccess {
  std::string id;                // Of the table that has the name now. Empty if none does.
  bool needs_no_grant = false;   // The role reads every table, whatever is revoked.
  bool gets_new_tables = false;  // It owns the schema, or has default privileges there.
};
NameAccess inspect_name(const Source& source, const sql::TableName& table,
                        const CallContext& context);

struct LocatedTable {
  sql::TableName name;
  bool is_granted = false;  // Whether any of its columns may be read.
};
// By TableAccess::id, those of the tables that still exist.
std::map<std::string, LocatedTable> locate_tables(const Source& source,
                                                  std::span<const std::string> ids,
                                                  const CallContext& context);

}  // namespace assay::warehouse
