#include "query/warehouse/policy/enforcement.h"

#include "query/warehouse/policy/governed_engine.h"
#include "query/warehouse/policy/governed_guard.h"

namespace assay::warehouse {

void enforce_policy(Source& source, policy::AccessNow access,
                    std::function<std::string()> hash_key) {
  const auto tables =
      std::make_shared<const GovernedTables>(source, std::move(access), std::move(hash_key));
  source.guard = make_governed_guard(std::move(source.guard), tables);
  source.engine = make_governed_engine(std::move(source.engine), tables);
  source.policy = tables;
}

}  // namespace assay::warehouse
