#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/json.h"
#include "base/routing.h"

namespace assay::hook {

// What the hook answered.
struct Reply {
  bool allows = false;
  std::string message;  // For a caller who is denied.
  std::optional<json::Value> arguments;
  std::optional<double> seconds;
  Routing routing;                // With only what the hook wrote.
  std::vector<std::string> keys;  // Those that change the call.
};

// Throws INVALID_ARGUMENT for anything but a well-formed reply. The message completes "The hook",
// and quotes no value, since any may be a secret.
Reply read_reply(std::string_view body);

}  // namespace assay::hook
