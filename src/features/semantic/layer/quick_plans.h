#pragma once

#include "base/ttl_cache.h"
#include "features/semantic/plan/plan.h"
#include "features/semantic/query.h"
#include "query/warehouse/source.h"

namespace assay::semantic {

// Plans a query again for the source that will run it. Thread-safe.
class QuickPlans {
 public:
  // A plan with the same rows as `plain`, which is the plan of `query`. Nothing if there is no
  // other to try.
  std::optional<Plan> instead_of(const Plan& plain, const Model& model, const Query& query,
                                 const warehouse::Source& source, const CallContext& context) const;

 private:
  using Rows = std::optional<std::uint64_t>;

  static constexpr double kSecondsKept = 60;

  Rows rows_of(const Table& table, const warehouse::Source& source,
               const CallContext& context) const;

  mutable TtlCache<Rows> sizes_{kSecondsKept};
};

}  // namespace assay::semantic
