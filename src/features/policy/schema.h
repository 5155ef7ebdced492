#pragma once

#include "base/json.h"

// The JSON Schemas of a policy and its parts. Editors get them, and the reader takes its keys from
// them.
namespace assay::policy {

json::Object policy_schema();
json::Object rule_schema();
json::Object limit_schema();

}  // namespace assay::policy
