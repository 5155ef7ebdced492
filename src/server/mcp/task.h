#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/error.h"
#include "server/mcp/tool.h"

namespace assay::mcp {

// Work that a tool started, and that goes on after its call.
struct Task {
  std::string id;
  bool has_ended = false;
  std::optional<Error> error;
  std::int64_t created_at = 0;  // Unix milliseconds.
  std::int64_t updated_at = 0;
  std::int64_t kept_milliseconds = 0;
};

// Where a server's tasks are kept. Thread-safe.
class Tasks {
 public:
  virtual ~Tasks() = default;

  // Returns the task, after waiting up to `seconds` for its end. Throws NOT_FOUND.
  virtual Task find(const std::string& id, const Caller& caller, double seconds,
                    const CallContext& context) = 0;
  virtual std::vector<Task> recent(const Caller& caller) = 0;
  virtual Task add_failed(const Caller& owner, const Error& error) = 0;

  // Reading and cancelling a task are tool calls, so they are authorised and audited like any
  // other.
  virtual Call::Forward call_for_result(const std::string& id) const = 0;
  virtual Call::Forward call_to_cancel(const std::string& id) const = 0;
};

}  // namespace assay::mcp
