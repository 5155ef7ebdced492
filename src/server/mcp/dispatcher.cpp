#include "server/mcp/dispatcher.h"

#include <fmt/core.h>

#include "base/log.h"
#include "base/routing.h"
#include "base/text.h"
#include "server/mcp/hosts.h"
#include "server/mcp/interceptor.h"

namespace assay::mcp {
namespace {

// These only pass a call on, so it is the inner call that the interceptor is asked about.
bool only_forwards(std::string_view tool) {
  return is_one_of(tool, {"call_tool", kAppGateway});
}

// Makes `call` what the interceptor permits, and returns the arguments if it changes them.
std::optional<json::Value> intercept(Interceptor& interceptor,
                                     const Interceptor::Question& question,
                                     const Registry& registry, Call& call) {
  Interceptor::Permission permission = interceptor.ask(question, call.context);
  call.caller = std::move(permission.caller);
  call.context = call.context.on_behalf_of(call.caller);
  if (permission.seconds) call.context = call.context.with_timeout(*permission.seconds);
  if (!permission.overridden.empty()) call.trail["hook"] = json::strings(permission.overridden);
  for (const std::string_view name : {question.via, question.tool}) {
    if (is_hidden_from(call.caller, name)) throw registry.unknown_tool(name, call.caller);
  }
  return std::move(permission.arguments);
}

}  // namespace

json::Fields failure(const Error& error, std::string_view code) {
  const char* fallback = error.code() == ErrorCode::kUnavailable
                             ? "Run `assay doctor` on the server."
                             : "Correct what the message names, and call again.";
  return json::Object{
      {"error", json::Object{{"code", code.empty() ? code_name(error.code()) : code},
                             {"message", error.what()},
                             {"hint", error.hint().empty() ? fallback : error.hint()}}}};
}

Outcome Dispatcher::call(std::string_view tool_name, const json::Value& arguments, const Peer& peer,
                         const CallContext& context, std::string_view via) const {
  const Stopwatch stopwatch;
  const Tool* tool = registry_.find_tool(tool_name);
  if (tool != nullptr && tool->info.risk == Risk::kAppOnly &&
      (tool->info.toolset.empty() ? via != kAppGateway : via == "call_tool"))
    tool = nullptr;
  Call call{.caller = peer.caller, .context = context.on_behalf_of(peer.caller), .link = peer.link};
  const bool hides_hosts = peer.caller.role == Role::kViewer;
  Outcome outcome;
  json::Fields result;
  std::optional<json::Value> changed;
  try {
    if (interceptor_ != nullptr && (tool == nullptr || !only_forwards(tool_name))) {
      changed = intercept(*interceptor_, {peer, "tools/call", arguments, tool_name, via}, registry_,
                          call);
    }
    if (tool == nullptr) throw registry_.unknown_tool(tool_name, call.caller);
    result = Registry::run(*tool, changed ? *changed : arguments, call);
    if (hides_hosts) result = without_hosts(result);
    outcome.json = result.write();
    // The limit is for a model's sake, and no model reads what only apps may ask for.
    if (outcome.json.size() > max_result_bytes_ && tool->info.risk != Risk::kAppOnly) {
      throw Error(ErrorCode::kTooLarge,
                  fmt::format("The result is {} bytes; the limit is {}.", outcome.json.size(),
                              max_result_bytes_),
                  "Ask for less at a time.");
    }
  } catch (const std::exception& exception) {
    outcome.error = as_error(exception);
    result = failure(*outcome.error);
  }
  if (call.forward && !outcome.error) {
    return this->call(call.forward->tool, std::move(call.forward->arguments), peer, context,
                      tool_name);
  }
  try {
    const CallRecord record{peer,
                            tool_name,
                            tool,
                            via,
                            changed ? *changed : arguments,
                            call.trail,
                            call.facts,
                            result,
                            outcome.error ? &*outcome.error : nullptr,
                            stopwatch.seconds()};
    auditor_.record(record);
    for (const Watcher& watcher : watchers_) watcher(record);
  } catch (const std::exception& exception) {
    outcome.error =
        Error(ErrorCode::kUnavailable,
              fmt::format("The call could not be audited, so its result is withheld. {}",
                          as_error(exception).what()),
              "Run `assay doctor` on the server.");
    log::error(outcome.error->what());
    result = failure(*outcome.error);
  }
  if (outcome.error && hides_hosts) {
    outcome.error = without_hosts(*outcome.error);
    result = failure(*outcome.error);
  }
  outcome.is_plain_failure = outcome.error && namer_;
  if (outcome.is_plain_failure) result = failure(*outcome.error, namer_(tool_name, *outcome.error));
  if (outcome.error) outcome.json = result.write();
  if (outcome.error) return outcome;
  outcome.task_id = std::move(call.task_id);
  outcome.changes_listing = call.changes_listing;
  outcome.png = std::move(call.png);
  return outcome;
}

}  // namespace assay::mcp
