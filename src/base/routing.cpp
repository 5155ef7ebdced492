#include "base/routing.h"

#include <limits>

#include "base/error.h"
#include "base/hash.h"
#include "base/text.h"
#include "base/ttl_cache.h"

namespace assay {
namespace {

constexpr std::string_view kRoutingPrefix = "hook:";

// A key is a digest of its routing, so it means the same to every part of the process.
TtlCache<std::shared_ptr<const Routing>>& known_routings() {
  constexpr std::size_t kMaxRoutings = 65'536;
  static TtlCache<std::shared_ptr<const Routing>> known(std::numeric_limits<double>::infinity(),
                                                        kMaxRoutings);
  return known;
}

}  // namespace

bool can_change_answers(std::string_view setting) {
  return !is_one_of(to_lower(setting),
                    {"log_comment", "quota_key", "priority", "workload", "max_threads",
                     "max_memory_usage", "max_execution_time", "application_name", "work_mem"});
}

CallContext without_passing_settings(const CallContext& context) {
  const auto routing = routing_of(context);
  if (!routing) return context;
  Routing lasting = *routing;
  std::erase_if(lasting.settings, [](const auto& each) { return !can_change_answers(each.first); });
  Caller caller = *context.caller();
  caller.routing = std::make_shared<const Routing>(std::move(lasting));
  return context.on_behalf_of(caller);
}

std::string routing_key(std::string_view identity) {
  return std::string(kRoutingPrefix) + sha256(identity).substr(0, 32);
}

bool is_routing_key(std::string_view database_role) {
  return database_role.starts_with(kRoutingPrefix);
}

void remember_routing(const std::shared_ptr<const Routing>& routing) {
  known_routings().keep(routing->key, routing);
}

std::shared_ptr<const Routing> routing_of(const CallContext& context) {
  const Caller* caller = context.caller();
  if (caller == nullptr) return nullptr;
  const std::string& role = caller->database_role;
  if (!is_routing_key(role) || (caller->routing && caller->routing->key == role))
    return caller->routing;
  if (auto known = known_routings().find(role)) return std::move(*known);
  throw Error(ErrorCode::kUnavailable,
              "This was made under a routing that the hook has not given since assay started.",
              "It works again once a caller with that routing has made a call.");
}

std::shared_ptr<const Routing> routing_to(std::string_view address, const CallContext& context) {
  std::shared_ptr<const Routing> routing = routing_of(context);
  return routing && routing->address == address ? routing : nullptr;
}

std::string role_in_database(const CallContext& context) {
  const std::string& role = context.database_role();
  return is_routing_key(role) ? routing_of(context)->database_role : role;
}

bool is_hidden_from(const Caller& caller, std::string_view tool) {
  return caller.routing && contains(caller.routing->hidden_tools, tool);
}

}  // namespace assay
