#pragma once

#include "features/policy/document.h"
#include "toolkit/findings.h"
#include "toolkit/services.h"

namespace assay::policy {

// Compares a policy with the live sources and the stored accounts.
void check_policy(const Document& document, const toolkit::Services& services,
                  toolkit::Findings& findings);

// Such as "contact (policy.yaml:7)", or only the place of a rule that was given no name.
template <class AnyRule>
std::string title_of(const AnyRule& rule) {
  return rule.name == rule.place ? rule.place : rule.name + " (" + rule.place + ")";
}

}  // namespace assay::policy
