#include <fmt/core.h>

#include "app/commands.h"
#include "app/runtime.h"
#include "features/policy/inspection/check.h"
#include "features/policy/inspection/explanation.h"
#include "features/policy/module.h"

namespace assay::app {

int run_policy(const Configuration& configuration, const PolicyOrder& order) {
  const Runtime runtime(configuration);
  policy::PolicyInForce& in_force = configuration.modules().get<policy::Module>().in_force();
  if (order.action == "explain") {
    fmt::print("{}", policy::explain({order.caller, order.table, order.source, order.role},
                                     in_force, runtime.services()));
    return 0;
  }
  if (in_force.file() == nullptr)
    throw Error(ErrorCode::kInvalidArgument, "There is no policy.",
                "Name one in ASSAY_POLICY, or write it under policy in assay.yaml.");
  toolkit::Findings findings;
  policy::check_policy(*in_force.document({}), runtime.services(), findings);
  fmt::print("\n{}\n", findings.verdict());
  return findings.fixes() == 0 ? 0 : 1;
}

}  // namespace assay::app
