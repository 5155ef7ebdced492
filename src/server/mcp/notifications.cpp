#include "server/mcp/notifications.h"

#include <fmt/core.h>

#include <cmath>

#include "base/wait_status.h"
#include "server/mcp/task_methods.h"

namespace assay::mcp {

// A query's total work is unknown, so its progress is the seconds that it has run.
CallContext::Heartbeat progress_for(const Message& message, std::function<void(std::string)> send) {
  constexpr double kProgressSeconds = 0.5;
  const json::Value& token = json::member(json::member(message.params, "_meta"), "progressToken");
  if (!token.is_string() && !token.is_int64()) return {};
  return [&token, send = std::move(send), stopwatch = Stopwatch(),
          reported = std::make_shared<double>(0)] {
    const double seconds = std::round(stopwatch.seconds() * 10) / 10;
    if (seconds < *reported + kProgressSeconds) return;
    *reported = seconds;
    std::string text = WaitStatus::current();
    if (text.empty()) text = fmt::format("Running for {} s", seconds);
    send(write_notification("notifications/progress",
                            {{"progressToken", token}, {"progress", seconds}, {"message", text}}));
  };
}

bool is_subscription(const Message& message, std::string_view revision) {
  return message.method == "subscriptions/listen" && revision == kStatelessRevision;
}

// In this revision no list changes while the server runs, so it agrees to send none of the
// notifications.
std::string acknowledge_subscription(const Message& message) {
  if (!json::member(json::member(message.params, "notifications"), "taskIds").is_null())
    require_task_extension(message.params);
  return write_notification(
      "notifications/subscriptions/acknowledged",
      {{"notifications", json::Object()}, {"_meta", json::Object{{kSubscriptionKey, message.id}}}});
}

}  // namespace assay::mcp
