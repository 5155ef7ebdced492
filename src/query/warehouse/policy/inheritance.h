#pragma once

#include <string>

#include "base/error.h"
#include "query/policy/access.h"
#include "query/sql/scope.h"
#include "query/warehouse/dependencies.h"

namespace assay::warehouse {

// How rules reach from a table to its parts and to the views that read it.
class Inheritance {
 public:
  // All four must outlive this.
  Inheritance(const policy::Access& access, const std::string& source, const sql::Scope& scope,
              const Dependencies& dependencies)
      : access_(access), source_(source), scope_(scope), dependencies_(dependencies) {}

  // As policy::Enforcer::view().
  policy::TableView view(const sql::TableName& table) const;
  // Whether view() would throw.
  bool is_refused(const sql::TableName& table) const;

 private:
  policy::TableView with_wholes(const sql::TableName& table) const;
  bool is_part(const sql::TableName& part, const sql::TableName& whole) const;
  bool has_narrower_part(const sql::TableName& table, const policy::TableView& view) const;
  bool reads_governed(const sql::TableName& table) const;

  const policy::Access& access_;
  const std::string& source_;
  const sql::Scope& scope_;
  const Dependencies& dependencies_;
};

// The names whose rules hold for a table: its own, those of its wholes, and those of their places.
std::vector<sql::TableName> ruling_names(const sql::TableName& table,
                                         const Dependencies& dependencies);

// Whether a table describes the others, or holds samples or statistics of them.
bool is_catalog_table(const sql::TableName& table, const sql::Scope& scope);

// Such as "the rule no-payroll", for a sentence.
std::string rules_text(const policy::TableView& view);

}  // namespace assay::warehouse
