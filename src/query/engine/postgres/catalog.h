#pragma once

#include "query/engine/engine.h"
#include "query/sql/scope.h"

namespace assay::engine::postgres {

// Discovery for PostgreSQL, where a schema stands for a database. It reads pg_catalog, shows only
// what the account may read, and counts no rows.
class Catalog : public Engine {
 public:
  explicit Catalog(sql::Scope scope) : scope_(std::move(scope)) {}

  std::vector<DatabaseSummary> databases(const Control& control) final;
  TableList tables(const std::string& database, const Control& control) final;
  std::vector<TableSummary> summarize(const std::string& database,
                                      std::span<const std::string> tables,
                                      const Control& control) final;
  TableDescription describe(const sql::TableName& table, const Control& control) final;
  std::vector<TableOutline> outlines(const Control& control) final;
  bool has_table(const sql::TableName& table, const Control& control) final;

 protected:
  const sql::Scope& scope() const { return scope_; }
  // Throws NOT_FOUND, with the nearest names, for one of `wanted` that is not there.
  void check_tables(std::span<const sql::TableName> wanted, const Control& control);
  // `values` are for $1, $2, ...
  std::vector<std::vector<std::string>> ask(std::string sql,
                                            std::initializer_list<std::string> values,
                                            const Control& control);

 private:
  bool is_discoverable(const std::string& schema) const;

  sql::Scope scope_;
};

}  // namespace assay::engine::postgres
