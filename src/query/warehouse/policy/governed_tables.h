#pragma once

#include <memory>

#include "base/ttl_cache.h"
#include "query/policy/enforcer.h"
#include "query/warehouse/policy/governed_table.h"
#include "query/warehouse/policy/inheritance.h"
#include "query/warehouse/source.h"

namespace assay::warehouse {

// Works out what each caller may see of the tables of one source. Thread-safe.
class GovernedTables final : public policy::Enforcer {
 public:
  // The source's guard and engine must still see every table, and must outlive this.
  GovernedTables(const Source& source, policy::AccessNow access,
                 std::function<std::string()> hash_key);

  std::shared_ptr<const policy::Access> access(const CallContext& context) const override {
    return access_(context);
  }
  policy::TableView view(const policy::Access& access, const sql::TableName& table,
                         const CallContext& context) const override;
  std::set<std::string> effects(const policy::Access& access, const sql::TableName& table,
                                const CallContext& context) const override;
  engine::Engine& ungoverned() const override { return engine_; }

  // For a view that hides something. Throws NOT_ALLOWED unless its rules fit the table as it is.
  std::shared_ptr<const GovernedTable> governed(const policy::Access& access,
                                                const policy::TableView& view,
                                                const sql::TableName& table,
                                                const CallContext& context) const;
  // All of them. An error quotes no cell, and names no denied table.
  std::vector<engine::ColumnDescription> columns_of(const policy::Access& access,
                                                    const sql::TableName& table,
                                                    const CallContext& context) const;
  // Those that are not refused.
  engine::TableList tables(const policy::Access& access, const std::string& database,
                           const CallContext& context) const;
  // Of every table, for a listing.
  std::shared_ptr<const Dependencies> all_dependencies(const CallContext& context) const;
  Inheritance inheritance(const policy::Access& access, const Dependencies& dependencies) const {
    return {access, source_, scope_, dependencies};
  }
  // Drops what is remembered of the tables' columns.
  void forget_columns() const { governed_.forget(); }

  const std::string& source() const { return source_; }
  const sql::Scope& scope() const { return scope_; }
  bool are_files() const { return are_files_; }
  const sql::Dialect& dialect() const { return engine_.dialect(); }
  const PolicySpelling& spelling() const { return spelling_; }
  const HashKey& key() const { return key_; }

 private:
  std::string cache_key(const sql::TableName& table, const CallContext& context) const;
  void add_condition(GovernedTable& table, const policy::TableView& view,
                     const CallContext& context) const;

  // How long a change to a server's tables or views can go unseen.
  static constexpr double kCatalogSeconds = 1;
  static constexpr double kTriedSeconds = 600;

  std::string source_;
  sql::Scope scope_;
  bool are_files_;
  engine::Engine& engine_;
  guard::Guard& guard_;
  const PolicySpelling& spelling_;
  policy::AccessNow access_;
  HashKey key_;
  std::unique_ptr<DependencyReader> reader_;
  mutable TtlCache<std::shared_ptr<const Dependencies>> dependencies_{kCatalogSeconds};
  mutable TtlCache<std::shared_ptr<const GovernedTable>> governed_{kCatalogSeconds};
  mutable TtlCache<bool> tried_{kTriedSeconds};  // Conditions that work, by their table's columns.
};

}  // namespace assay::warehouse
