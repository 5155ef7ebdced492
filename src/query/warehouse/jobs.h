#pragma once

#include <functional>
#include <list>
#include <map>
#include <mutex>
#include <optional>
#include <set>
#include <string>

#include "base/call_context.h"
#include "base/caller.h"
#include "base/error.h"
#include "base/json.h"
#include "base/worker_pool.h"
#include "platform/store/store.h"

namespace assay::warehouse {

struct Job {
  enum class Status : std::uint8_t { kPending, kRunning, kCompleted, kFailed, kCancelled };

  std::string id;
  Status status = Status::kPending;
  std::int64_t created_at = 0;  // Unix milliseconds.
  std::int64_t updated_at = 0;
  json::Object product;        // Of one that completed.
  std::optional<Error> error;  // Of one that failed or was cancelled.

  bool has_ended() const { return status > Status::kRunning; }
  std::string_view status_name() const;
};

// Work that goes on after its call has been answered. A job runs in the process that started it;
// any process that shares the store can read or cancel it. Thread-safe.
class Jobs {
 public:
  using Work = std::function<json::Object(const CallContext&)>;

  Jobs(store::Store& store, std::size_t workers, std::int64_t kept_milliseconds)
      : store_(store),
        kept_milliseconds_(kept_milliseconds),
        max_running_(workers),
        workers_(workers) {}
  // Stops those that have not ended. They fail as INTERRUPTED, as they do when the process dies.
  ~Jobs();

  Job start(const Caller& owner, Work work);
  // For a protocol that needs a job even when it could not start.
  Job add_failed(const Caller& owner, const Error& error);

  // find(), await() and cancel() throw NOT_FOUND alike for an id that is unknown, expired or
  // another caller's.
  Job find(const std::string& id, const Caller& caller);
  // As find(), once it has ended or `seconds` have passed.
  Job await(const std::string& id, const Caller& caller, double seconds,
            const CallContext& context);
  // A job that has ended stays as it is.
  Job cancel(const std::string& id, const Caller& caller);

  // Newest first.
  std::vector<Job> recent(const Caller& caller, std::int64_t limit);
  // is_idle(), stop_all() and finish_all() concern only this process's jobs. Only finish_all()
  // waits.
  bool is_idle() { return !is_here({}); }
  void stop_all();
  void finish_all();
  std::int64_t kept_milliseconds() const { return kept_milliseconds_; }

 private:
  struct Unfinished {
    std::string owner;
    std::stop_source stop;
  };
  struct Waiting {
    std::string id;
    Caller owner;
    Work work;
  };

  Job add(const std::string& id, const Caller& owner);
  void run_waiting();
  std::optional<Waiting> take_next();
  void run(const std::string& id, const Work& work, const std::stop_source& stop);
  bool advance(const std::string& id, Job::Status status, const json::Object& outcome);
  void finish(const std::string& id, Job::Status status, const json::Object& outcome,
              const CallContext& context);
  bool is_here(const std::string& id);

  store::Store& store_;
  std::int64_t kept_milliseconds_;
  std::size_t max_running_;
  std::mutex mutex_;
  std::map<std::string, Unfinished> here_;
  std::list<Waiting> waiting_;
  std::multiset<std::string> running_;  // Their owners.
  std::string last_served_;
  WorkerPool workers_;
};

}  // namespace assay::warehouse
