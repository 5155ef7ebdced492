#include "server/mcp/server.h"

#include <fmt/core.h>

#include "base/text.h"
#include "server/mcp/interceptor.h"
#include "server/mcp/methods.h"
#include "server/mcp/task_methods.h"

namespace assay::mcp {
namespace {

// In the stateless revision, lists change only when the server is started anew.
constexpr int kListLifeMilliseconds = 300'000;

struct Method {
  std::string_view name;
  json::Fields (*answer)(const Dispatcher&, const Request&);
  bool may_wait = false;
  std::optional<int> cache_milliseconds;
};

constexpr auto kMethods = std::to_array<Method>({
    {"tools/list", list_tools, false, kListLifeMilliseconds},
    {"tools/call", call_tool, true},
    {"prompts/list", list_prompts, false, kListLifeMilliseconds},
    {"prompts/get", get_prompt},
    {"resources/list", list_resources, false, kListLifeMilliseconds},
    {"resources/templates/list", list_resource_templates, false, kListLifeMilliseconds},
    {"resources/read", read_resource, true, 0},
    {"completion/complete", complete, true},
    {"tasks/get", get_task, true},
    {"tasks/cancel", cancel_task, true},
    {"tasks/update", update_task, true},
    {"tasks/result", await_task_result, true},
    {"tasks/list", list_tasks, true},
});

const Method* find_method(std::string_view name) {
  const auto* found = std::ranges::find(kMethods, name, &Method::name);
  return found == kMethods.end() ? nullptr : found;
}

json::Object capabilities(const Registry& registry, std::string_view revision) {
  json::Object offered = {{"tools", json::Object()},
                          {"prompts", json::Object()},
                          {"resources", json::Object()},
                          {"completions", json::Object()}};
  if (revision != kStatelessRevision) offered["logging"] = json::Object();
  if (revision != kStatelessRevision && registry.can_list_more())
    offered["tools"] = json::Object{{"listChanged", true}};
  if (registry.tasks() != nullptr) add_task_capabilities(offered, revision);
  return offered;
}

json::Array revisions() {
  json::Array all(kRevisions.begin(), kRevisions.end());
  return all;
}

void add_cache_hints(json::Fields& result, int milliseconds) {
  // What a caller is shown depends on their role.
  result.add("ttlMs", milliseconds).add("cacheScope", "private");
}

// What a caller needs to know is in a result's `warnings`, so no level brings a message.
json::Fields set_log_level(const json::Value& params) {
  if (!is_one_of(json::text_of(json::member(params, "level")),
                 {"debug", "info", "notice", "warning", "error", "critical", "alert", "emergency"}))
    throw RpcError(RpcCode::kInvalidParams, "level must be one of syslog's, such as info.");
  return {};
}

std::string_view negotiate(const json::Value& params) {
  const json::Value& wanted = json::member(params, "protocolVersion");
  if (!wanted.is_string())
    throw RpcError(RpcCode::kInvalidParams, "protocolVersion must be a string.");
  const auto* known = std::find(kRevisions.begin() + 1, kRevisions.end(), json::text_of(wanted));
  return known == kRevisions.end() ? kNewestHandshakeRevision : *known;
}

}  // namespace

RpcError unsupported_revision(std::string_view wanted) {
  return {RpcCode::kUnsupportedRevision,
          "Unsupported protocol version.",
          {{"supported", revisions()}, {"requested", abbreviate(wanted)}}};
}

std::string_view Server::revision_of(const Message& message, std::string_view agreed) {
  if (!message.params.is_null() && !message.params.is_object()) {
    throw RpcError(RpcCode::kInvalidParams, "params must be an object.");
  }
  if (message.method == "initialize") return negotiate(message.params);
  const json::Value& meta = json::member(message.params, "_meta");
  const json::Value& wanted = json::member(meta, kRevisionKey);
  if (wanted.is_null() && message.method != "server/discover") {
    if (!agreed.empty()) return agreed;
    if (message.method == "ping") return kNewestHandshakeRevision;
  }
  const auto* known = std::ranges::find(kRevisions, json::text_of(wanted));
  if (wanted.is_string() && known == kRevisions.end()) {
    throw unsupported_revision(json::text_of(wanted));
  }
  if (!wanted.is_string() || !json::member(meta, kCapabilitiesKey).is_object()) {
    throw RpcError(RpcCode::kInvalidParams,
                   fmt::format("Send initialize first, or give {} and {} in params._meta.",
                               kRevisionKey, kCapabilitiesKey));
  }
  return message.method == "server/discover" ? kStatelessRevision : *known;
}

bool Server::may_wait(std::string_view method) {
  const Method* found = find_method(method);
  return found != nullptr && found->may_wait;
}

json::Object Server::server_info() const {
  return {{"name", identity_.name}, {"version", identity_.version}};
}

json::Fields Server::result_of(std::string_view method, const Request& request) const {
  // The stateless revision has no ping, and answering one does no harm.
  if (method == "ping") return {};
  if (method == "logging/setLevel" && request.revision != kStatelessRevision)
    return set_log_level(request.params);
  if (method == "initialize") {
    return json::Object{{"protocolVersion", request.revision},
                        {"capabilities", capabilities(dispatcher_.registry(), request.revision)},
                        {"serverInfo", server_info()},
                        {"instructions", identity_.instructions}};
  }
  if (method == "server/discover") {
    json::Fields result =
        json::Object{{"supportedVersions", revisions()},
                     {"capabilities", capabilities(dispatcher_.registry(), request.revision)},
                     {"instructions", identity_.instructions}};
    add_cache_hints(result, kListLifeMilliseconds);
    return result;
  }
  const Method* found = find_method(method);
  if (found == nullptr) {
    throw RpcError(RpcCode::kMethodNotFound,
                   fmt::format("There is no method {}.", abbreviate(method)));
  }
  // A task's status tells of its query's failure, without a call of any tool.
  if (method.starts_with("tasks/"))
    permitted_caller(dispatcher_.interceptor(), request.peer, method, {}, request.context);
  json::Fields result = found->answer(dispatcher_, request);
  if (found->cache_milliseconds && request.revision == kStatelessRevision) {
    add_cache_hints(result, *found->cache_milliseconds);
  }
  return result;
}

json::Fields Server::answer(std::string_view method, const Request& request) const {
  try {
    json::Fields result = result_of(method, request);
    if (request.revision == kStatelessRevision) return as_stateless(std::move(result), {});
    return result;
  } catch (const RpcError&) {
    throw;
  } catch (const std::exception& exception) {
    throw RpcError(RpcCode::kInternalError, as_error(exception).what());
  }
}

json::Fields Server::close_subscription(const json::Value& id) const {
  return as_stateless({}, {{kSubscriptionKey, id}});
}

json::Fields Server::as_stateless(json::Fields result, json::Object meta) const {
  meta["io.modelcontextprotocol/serverInfo"] = server_info();
  if (std::ranges::count(result.fields(), "resultType", &json::Fields::Field::name) == 0)
    result.add("resultType", "complete");
  result.add("_meta", std::move(meta));
  return result;
}

}  // namespace assay::mcp
