#include "query/warehouse/listed.h"

namespace assay::warehouse {

void check_listed(engine::Engine& engine, std::span<const sql::TableName> tables,
                  const CallContext& context) {
  for (const sql::TableName& table : tables) {
    if (engine.has_table(table, context)) continue;
    std::vector<sql::TableName> known;
    for (const engine::DatabaseSummary& database : engine.databases(context)) {
      for (std::string& name : engine.tables(database.name, context).names)
        known.push_back({database.name, std::move(name)});
    }
    throw engine::missing_table(table, known);
  }
}

}  // namespace assay::warehouse
