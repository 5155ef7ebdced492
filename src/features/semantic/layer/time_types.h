#pragma once

#include "base/ttl_cache.h"
#include "features/semantic/plan/plan.h"
#include "query/warehouse/source.h"

namespace assay::semantic {

// Looks up the types of the time columns that plans read, where the SQL is quicker for knowing
// them. Thread-safe.
class TimeTypes {
 public:
  // `plan`, with those columns kTyped. A column whose type cannot be learnt stays as it is.
  // Nothing if there is none.
  std::optional<Plan> added_to(const Plan& plan, const Model& model,
                               const warehouse::Source& source, const CallContext& context) const;

 private:
  struct Types {
    sql::TableName table;
    std::string version;  // Of a table of files, whose types change with its contents.
    std::map<std::string, std::string, std::less<>> by_column;
  };

  static constexpr double kSecondsKept = 60;

  Types types_of(const sql::TableName& table, const warehouse::Source& source,
                 const CallContext& context) const;

  mutable TtlCache<Types> tables_{kSecondsKept};
};

}  // namespace assay::semantic
