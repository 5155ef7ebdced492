#pragma once

#include <functional>

#include "base/json.h"

namespace assay::app {

// Makes a report of flight delays, with the calls that an assistant would make. `call` throws for
// one that fails. Gives generate_report's result.
json::Object write_demo_report(
    const std::function<json::Object(std::string_view, json::Object)>& call);

}  // namespace assay::app
