#pragma once

#include <string>

#include "base/error.h"
#include "server/mcp/registry.h"

namespace assay::mcp {

class Interceptor;  // interceptor.h defines it.

// The tool through which apps call others. Nothing else reaches a tool that has no toolset.
inline constexpr std::string_view kAppGateway = "call_app_tool";

// One finished call. The references last only while the call is being recorded.
struct CallRecord {
  const Peer& peer;
  std::string_view tool_name;
  const Tool* tool;      // Null when there is no tool of that name.
  std::string_view via;  // The tool or resource that forwarded the call, if any.
  const json::Value& arguments;
  const json::Object& trail;
  const Facts& facts;
  const json::Fields& result;
  const Error* error;  // Null for a success.
  double seconds;
};

class Auditor {
 public:
  virtual ~Auditor() = default;
  // Thread-safe. Throws when the record could not be kept.
  virtual void record(const CallRecord& record) = 0;
};

// What a client is told of one call.
struct Outcome {
  std::string json;  // One compact object: the result, or {"error": ...}.
  std::optional<Error> error;
  std::string task_id;
  bool changes_listing = false;
  std::string png;
  bool is_plain_failure = false;  // Whether the error goes out as a normal result.
};

// The one way for a client to run a tool: authorise, check the arguments, run, audit. Thread-safe.
class Dispatcher {
 public:
  // Tools page their own lists; a result that is still beyond `max_result_bytes` is refused.
  Dispatcher(const Registry& registry, Auditor& auditor, std::size_t max_result_bytes)
      : registry_(registry), auditor_(auditor), max_result_bytes_(max_result_bytes) {}

  const Registry& registry() const { return registry_; }

  // A watcher hears of each call once it is audited. If it throws, the result is withheld. Add
  // watchers before the first call.
  using Watcher = std::function<void(const CallRecord&)>;
  void watch(Watcher watcher) { watchers_.push_back(std::move(watcher)); }

  // Makes each failure a normal result with the code that `namer` gives. Set it before the first
  // call.
  using CodeNamer = std::function<std::string(std::string_view tool, const Error&)>;
  void name_codes(CodeNamer namer) { namer_ = std::move(namer); }

  // Has `interceptor` asked before each call. Set it before the first call.
  void intercept_with(Interceptor& interceptor) { interceptor_ = &interceptor; }
  // Null when there is none.
  Interceptor* interceptor() const { return interceptor_; }

  // Every failure is in the outcome. A result that could not be audited is withheld.
  Outcome call(std::string_view tool_name, const json::Value& arguments, const Peer& peer,
               const CallContext& context, std::string_view via = {}) const;

 private:
  const Registry& registry_;
  Auditor& auditor_;
  std::size_t max_result_bytes_;
  std::vector<Watcher> watchers_;
  CodeNamer namer_;
  Interceptor* interceptor_ = nullptr;
};

// The result of a failed call: {"error": {"code", "message", "hint"}}.
json::Fields failure(const Error& error, std::string_view code = {});

}  // namespace assay::mcp
