#pragma once

#include "query/engine/engine.h"
#include "query/sql/scope.h"

namespace assay::engine::postgres {

// Discovery for PostgreSQL, where a schema stands for a database. It reads pg_catalog, shows only
// what the account may read, and counts no rows.
class Catalog : public Engine {
 public:
  explicit Catalog(sql::Scope scope) : scope_(std::move(scope)) {}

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
  // Throws NOT_FOUND, with the nearest names, for one of `wanted` that is not there.
  void check_tables(std::span<const sql::TableName> wanted, const CallContext& context);
  // `values` are for $1, $2, ...
  std::vector<std::vector<std::string>> ask(std::string sql,
                                            std::initializer_list<std::string> values,
                                            const CallContext& context);

 private:
  bool is_discoverable(const std::string& schema) const;

  sql::Scope scope_;
};

}  // namespace assay::engine::postgres
