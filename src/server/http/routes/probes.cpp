#include <future>

#include "server/http/routes/routes.h"

namespace assay::http {
namespace {

constexpr double kProbeSeconds = 2;
constexpr double kKeptSeconds = 1;
// For a probe that cannot be interrupted.
constexpr std::chrono::milliseconds kPatience(2500);

// However many ask, one probe runs at a time, and nobody waits long for it.
class HealthCheck {
 public:
  explicit HealthCheck(Health health) : health_(std::move(health)) {}

  void ask(const std::shared_ptr<RequestContext>& call) {
    const std::scoped_lock lock(mutex_);
    if (age_ && age_->seconds() < kKeptSeconds) {
      call->reply(health_.describe(down_));
      return;
    }
    waiting_.push_back(call);
    if (waiting_.size() == 1) waiter_.submit([this] { answer_all(); });
  }

 private:
  void answer_all() {
    if (!probing_.valid()) {
      auto task = std::make_shared<std::packaged_task<std::string()>>(
          [this] { return health_.probe(CallContext().with_timeout(kProbeSeconds)); });
      probing_ = task->get_future();
      prober_.submit([task] { (*task)(); });
    }
    const bool has_ended = probing_.wait_for(kPatience) == std::future_status::ready;
    const std::scoped_lock lock(mutex_);
    down_ = has_ended ? probing_.get() : "store";
    age_.emplace();
    for (const auto& call : std::exchange(waiting_, {})) call->reply(health_.describe(down_));
  }

  Health health_;
  std::mutex mutex_;
  std::string down_;
  std::optional<Stopwatch> age_;
  std::vector<std::shared_ptr<RequestContext>> waiting_;
  std::future<std::string> probing_;  // For the waiter's thread.

  WorkerPool prober_{1};
  WorkerPool waiter_{1};
};

}  // namespace

void add_probe_routes(std::vector<Route>& routes, Health health, telemetry::Metrics& metrics) {
  constexpr Route::Kind kProbe = Route::Kind::kProbe;
  routes.push_back({"GET", "/health", kProbe,
                    [check = std::make_shared<HealthCheck>(std::move(health))](const auto& call) {
                      check->ask(call);
                    }});
  routes.push_back({"GET", "/livez", kProbe, [](const auto& call) {
                      call->reply(Reply::json(200, json::Object{{"status", "ok"}}));
                    }});
  routes.push_back({"GET", "/metrics", kProbe, [&metrics](const auto& call) {
                      call->reply({200, telemetry::kContentType, metrics.scrape()});
                    }});
}

}  // namespace assay::http
