#pragma once

#include "query/policy/policy.h"
#include "query/warehouse/dependencies.h"
#include "query/warehouse/warehouse.h"

namespace assay::policy {

// The tables of one source, and the rules that reach each.
class RuledTables {
 public:
  // Throws if the source does not answer.
  RuledTables(const warehouse::Source& source, const CallContext& context);

  const warehouse::Source& source() const { return *source_; }
  const std::vector<sql::TableName>& all() const { return tables_; }
  // By the table's own name, or by that of a whole or a folder that it is in.
  bool reaches(const Rule& rule, const sql::TableName& table) const;
  // Whether some rule hides a column, whose name is in lower case, from someone.
  bool hides(const Policy& policy, const sql::TableName& table, const std::string& column) const;
  std::vector<sql::TableName> reached_by(const Rule& rule, const CallContext& context) const;

 private:
  const warehouse::Source* source_;
  std::vector<sql::TableName> tables_;
  std::shared_ptr<const warehouse::Dependencies> dependencies_;
};

// A sentence for each rule that hides nothing, since it matches no table. One may have been
// renamed.
std::vector<std::string> idle_rules(const Policy& policy, const warehouse::Warehouse& warehouse,
                                    const CallContext& context);

}  // namespace assay::policy
