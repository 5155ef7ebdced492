#pragma once

#include "features/policy/policy_in_force.h"

namespace assay::policy {

// The policy's part of system_status: what bears on the caller, and for an admin the state of the
// file. Null without a file.
json::Value status_of(PolicyInForce& in_force, std::vector<std::string>& problems,
                      const CallContext& context);

// Each that is set, under its key in the file.
json::Object describe_limits(const Limits& limits);

}  // namespace assay::policy
