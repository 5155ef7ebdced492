#pragma once

#include "features/policy/policy_in_force.h"
#include "toolkit/services.h"

namespace assay::policy {

struct Question {
  std::string caller;  // As a policy names one, or a role, a group, or an account's bare name.
  std::string table;
  std::string source;  // Empty for the first that has the table.
  std::string role;    // Empty for the caller's own.
};

// What that caller sees of that table, and by which rules, as text for a terminal. Throws
// NOT_FOUND.
std::string explain(const Question& question, PolicyInForce& in_force,
                    const toolkit::Services& services);

}  // namespace assay::policy
