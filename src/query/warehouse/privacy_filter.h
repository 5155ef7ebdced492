#pragma once

#include <limits>

#include "base/ttl_cache.h"
#include "query/warehouse/dependencies.h"
#include "query/warehouse/source.h"

namespace assay::warehouse {

// The private tables of one source, at one moment.
class PrivateTableSet {
 public:
  // Whether a table is private: those that the manifest lists are, and those that get rows from one
  // at any depth. A public model is its author's to judge, so nothing is private for reading one.
  bool operator()(const sql::TableName& table) const;
  // The error for a table that is private.
  Error refusal(const sql::TableName& table) const;
  const PrivateTables& listed() const { return *listed_; }

 private:
  friend class PrivacyFilter;

  bool gets_private_rows(const sql::TableName& table, bool follows_unseen_views) const;
  bool is_listed(const sql::TableName& table) const;
  bool is_part_of_listed(const sql::TableName& table) const;

  std::shared_ptr<const PrivateTables> listed_;
  std::shared_ptr<const Dependencies> dependencies_;  // Null when they are not needed.
  const sql::Scope* scope_ = nullptr;
  bool is_dbt_source_ = false;
  bool lacks_dependencies_ = false;  // Needed, but could not be read.
};

// Tells which tables of a source are private. What it gives must not outlive it. Thread-safe.
//
// On dbt's source, all but listed() throw UNAVAILABLE while no manifest has ever loaded.
class PrivacyFilter {
 public:
  // The source's engine must still see every table.
  PrivacyFilter(const Source& source, PrivateTablesNow tables, bool is_dbt_source);

  std::shared_ptr<const PrivateTables> listed(const CallContext& context) const;
  // The tables that the manifest lists, without the views that read them.
  PrivateTableSet by_name(const CallContext& context) const;
  // Follows views through the catalog: from `tables`, or from every table when that is empty.
  PrivateTableSet now(std::span<const sql::TableName> tables, const CallContext& context) const;
  // As now() was a few seconds ago, or when the source was last up. If the source has never been
  // up, the set throws UnknownDependencies for a table that the manifest does not decide.
  PrivateTableSet cached(const CallContext& context) const;

 private:
  static constexpr double kCacheSeconds = 5;

  PrivateTablesNow tables_;
  bool is_dbt_source_;
  sql::Scope scope_;
  std::unique_ptr<DependencyReader> reader_;
  // recent_ and last_good_ are by database role.
  mutable TtlCache<std::shared_ptr<const Dependencies>> recent_{kCacheSeconds};
  mutable TtlCache<std::shared_ptr<const Dependencies>> last_good_{
      std::numeric_limits<double>::infinity()};
};

}  // namespace assay::warehouse
