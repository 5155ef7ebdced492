#pragma once

#include "query/engine/engine.h"
#include "query/sql/scope.h"

namespace assay::engine::clickhouse {

// Discovery for a ClickHouse that keeps its own tables. It reads the system database, and counts
// no rows.
class SystemCatalog : public Engine {
 public:
  explicit SystemCatalog(sql::Scope scope) : scope_(std::move(scope)) {}

  const Dialect& dialect() const final;
  std::vector<DatabaseSummary> databases(const CallContext& context) final;
  TableList tables(const std::string& database, const CallContext& context) final;
  std::vector<TableSummary> summarize(const std::string& database,
                                      std::span<const std::string> tables,
                                      const CallContext& context) final;
  TableDescription describe(const sql::TableName& table, const CallContext& context) final;
  std::vector<TableOutline> outlines(const CallContext& context) final;
  bool has_table(const sql::TableName& table, const CallContext& context) final;

 protected:
  const sql::Scope& scope() const { return scope_; }
  // Throws NOT_FOUND, with the nearest names, for a database or table of `query` that is not there.
  void check_names(const Query& query, const CallContext& context);

 private:
  void check_database(const std::string& database, const CallContext& context);
  std::string is_discoverable(std::string_view column) const;

  sql::Scope scope_;
};

}  // namespace assay::engine::clickhouse
