#pragma once

#include "features/policy/policy_in_force.h"
#include "query/policy/security_context.h"

namespace assay::policy {

// As SecurityContextNow.
std::optional<SecurityContext> security_context_of(PolicyInForce& in_force,
                                                   const CallContext& context,
                                                   const std::string& claims_namespace);

}  // namespace assay::policy
