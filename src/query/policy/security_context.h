#pragma once

#include <functional>
#include <optional>
#include <set>
#include <string>

#include "base/call_context.h"

namespace assay::policy {

// A caller, for rules that a semantic model brings with it.
struct SecurityContext {
  json::Object values;          // Their token's claims, and their attributes.
  std::set<std::string> names;  // Their role and their groups, in lower case.
};

// Of the caller of a call, who must be there. It takes the claims from within `claims_namespace`,
// unless that is empty. Nothing for the holder of a JWT while they have sent none. Thread-safe.
using SecurityContextNow = std::function<std::optional<SecurityContext>(
    const CallContext&, const std::string& claims_namespace)>;

}  // namespace assay::policy
