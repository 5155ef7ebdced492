#pragma once

#include <functional>
#include <string>

#include "query/policy/access.h"
#include "query/warehouse/source.h"

namespace assay::warehouse {

// Puts a policy in front of the source's guard and engine, and sets Source::policy. The guard then
// replaces each governed table by what the caller may see of it, and the engine lists only that.
// `hash_key` gives a lasting secret. It is first called when a column is hashed.
void enforce_policy(Source& source, policy::AccessNow access,
                    std::function<std::string()> hash_key);

}  // namespace assay::warehouse
