#include "server/mcp/task_methods.h"

#include <limits>

#include "base/time.h"
#include "server/mcp/methods.h"

namespace assay::mcp {
namespace {

constexpr std::string_view kExtension = "io.modelcontextprotocol/tasks";
constexpr std::string_view kUtilityRevision = "2025-11-25";
constexpr int kTaskPollMilliseconds = 500;

json::Object extension_capability() {
  return {{"extensions", json::Object{{kExtension, json::Object()}}}};
}

bool declares_extension(const json::Value& params) {
  const json::Value& capabilities = json::member(json::member(params, "_meta"), kCapabilitiesKey);
  return json::member(json::member(capabilities, "extensions"), kExtension).is_object();
}

// `revisions` are those that have the method.
Tasks& tasks_for(const Dispatcher& dispatcher, const Request& request,
                 std::initializer_list<std::string_view> revisions) {
  Tasks* tasks = dispatcher.registry().tasks();
  if (tasks == nullptr || std::ranges::count(revisions, request.revision) == 0)
    throw RpcError(RpcCode::kMethodNotFound,
                   "There is no such task method in this protocol version.");
  if (request.revision == kStatelessRevision) require_task_extension(request.params);
  return *tasks;
}

Task find(Tasks& tasks, const Request& request, double seconds = 0) {
  try {
    return tasks.find(std::string(json::text_of(json::member(request.params, "taskId"))),
                      request.peer.caller, seconds, request.context);
  } catch (const Error& error) {
    if (error.code() != ErrorCode::kNotFound) throw;
    throw RpcError(RpcCode::kInvalidParams, "There is no task with this taskId.");
  }
}

// In the extension, a tool's own error completes a task, and only the server's fails it.
std::string_view status_of(const Task& task, std::string_view revision) {
  if (!task.has_ended) return "working";
  if (!task.error) return "completed";
  if (task.error->code() == ErrorCode::kCancelled) return "cancelled";
  return revision == kUtilityRevision || task.error->code() == ErrorCode::kInterrupted
             ? "failed"
             : "completed";
}

json::Object describe(const Task& task, std::string_view revision) {
  const bool is_utility = revision == kUtilityRevision;
  json::Object entry = {{"taskId", task.id},
                        {"status", status_of(task, revision)},
                        {"createdAt", format_instant(task.created_at)},
                        {"lastUpdatedAt", format_instant(task.updated_at)},
                        {is_utility ? "ttl" : "ttlMs", task.kept_milliseconds},
                        {is_utility ? "pollInterval" : "pollIntervalMs", kTaskPollMilliseconds}};
  if (task.error) entry["statusMessage"] = task.error->what();
  return entry;
}

Outcome call(const Dispatcher& dispatcher, const Request& request, const Call::Forward& tool,
             std::string_view via) {
  return dispatcher.call(tool.tool, tool.arguments, request.peer, request.context, via);
}

json::Fields result_of(const Dispatcher& dispatcher, const Request& request, const Tasks& tasks,
                       const Task& task) {
  return tool_result(task.error
                         ? Outcome{failure(*task.error).write(), task.error}
                         : call(dispatcher, request, tasks.call_for_result(task.id), "tasks"));
}

}  // namespace

void add_task_capabilities(json::Object& capabilities, std::string_view revision) {
  if (revision == kStatelessRevision)
    capabilities["extensions"] = extension_capability()["extensions"];
  if (revision != kUtilityRevision) return;
  const json::Object offered;
  capabilities["tasks"] =
      json::Object{{"list", offered},
                   {"cancel", offered},
                   {"requests", json::Object{{"tools", json::Object{{"call", offered}}}}}};
}

bool asks_for_task(const Request& request) {
  return request.revision == kUtilityRevision && json::member(request.params, "task").is_object();
}

void require_task_extension(const json::Value& params) {
  if (declares_extension(params)) return;
  throw RpcError(RpcCode::kMissingCapability, "The request does not declare the tasks extension.",
                 {{"requiredCapabilities", extension_capability()}});
}

std::optional<json::Fields> as_task(const Dispatcher& dispatcher, const Request& request,
                                    const Outcome& outcome) {
  Tasks* tasks = dispatcher.registry().tasks();
  if (tasks == nullptr) return std::nullopt;
  const Caller& caller = request.peer.caller;
  // A task starts as working, however soon it ends.
  const auto started = [&] {
    Task task = outcome.error ? tasks->add_failed(caller, *outcome.error)
                              : tasks->find(outcome.task_id, caller, 0, {});
    task.has_ended = false;
    task.error.reset();
    return describe(task, request.revision);
  };
  if (asks_for_task(request)) return json::Object{{"task", started()}};
  if (outcome.task_id.empty() || request.revision != kStatelessRevision ||
      !declares_extension(request.params))
    return std::nullopt;
  return json::Fields(started()).add("resultType", "task");
}

json::Fields get_task(const Dispatcher& dispatcher, const Request& request) {
  Tasks& tasks = tasks_for(dispatcher, request, {kStatelessRevision, kUtilityRevision});
  const Task task = find(tasks, request);
  json::Fields reply = describe(task, request.revision);
  if (request.revision != kStatelessRevision) return reply;
  const std::string_view status = status_of(task, request.revision);
  if (status == "completed")
    reply.add_text(
        "result",
        result_of(dispatcher, request, tasks, task).add("resultType", "complete").write());
  if (status == "failed" && task.error)
    reply.add("error", json::Object{{"code", static_cast<int>(RpcCode::kInternalError)},
                                    {"message", task.error->with_hint()}});
  return reply;
}

json::Fields cancel_task(const Dispatcher& dispatcher, const Request& request) {
  Tasks& tasks = tasks_for(dispatcher, request, {kStatelessRevision, kUtilityRevision});
  const Task task = find(tasks, request);
  const bool is_utility = request.revision == kUtilityRevision;
  if (is_utility && task.has_ended)
    throw RpcError(RpcCode::kInvalidParams, "The task has ended already.");
  if (const auto error = call(dispatcher, request, tasks.call_to_cancel(task.id), "tasks").error)
    throw Error(*error);
  return is_utility ? describe(find(tasks, request), request.revision) : json::Object();
}

// No task here asks for input, and answers to nothing are to be ignored.
json::Fields update_task(const Dispatcher& dispatcher, const Request& request) {
  find(tasks_for(dispatcher, request, {kStatelessRevision}), request);
  return {};
}

json::Fields await_task_result(const Dispatcher& dispatcher, const Request& request) {
  Tasks& tasks = tasks_for(dispatcher, request, {kUtilityRevision});
  const Task task = find(tasks, request, std::numeric_limits<double>::infinity());
  return result_of(dispatcher, request, tasks, task)
      .add("_meta", json::Object{{"io.modelcontextprotocol/related-task",
                                  json::Object{{"taskId", task.id}}}});
}

json::Fields list_tasks(const Dispatcher& dispatcher, const Request& request) {
  json::Array entries;
  for (const Task& task :
       tasks_for(dispatcher, request, {kUtilityRevision}).recent(request.peer.caller))
    entries.push_back(describe(task, request.revision));
  return one_page(request, "tasks", std::move(entries));
}

}  // namespace assay::mcp
