#include "query/warehouse/jobs.h"

#include <fmt/core.h>

#include <array>
#include <thread>

#include "base/finally.h"
#include "base/hash.h"
#include "base/log.h"
#include "base/text.h"
#include "base/time.h"
#include "query/warehouse/outage.h"

namespace assay::warehouse {
namespace {

using Status = Job::Status;

constexpr std::ptrdiff_t kMaxUnfinished = 1000;
constexpr std::size_t kMaxUnfinishedOfAll = 20'000;
// How often a job looks whether another process has cancelled it.
constexpr double kLookSeconds = 0.1;
constexpr auto kStatusNames =
    std::to_array<std::string_view>({"pending", "running", "completed", "failed", "cancelled"});

std::string_view name_of(Status status) {
  return kStatusNames.at(static_cast<std::size_t>(status));
}

json::Object encode_error(const Error& error) {
  return {{"code", code_name(error.code())}, {"message", error.what()}, {"hint", error.hint()}};
}

Error interruption() {
  return {ErrorCode::kInterrupted,
          "The query was interrupted: the assay process that ran it ended first.",
          "Start it again."};
}

}  // namespace

std::string_view Job::status_name() const {
  return name_of(status);
}

Jobs::~Jobs() {
  stop_all();
}

void Jobs::stop_all() {
  const std::scoped_lock lock(mutex_);
  for (auto& [id, job] : here_) job.stop.request_stop();
}

Job Jobs::add(const std::string& id, const Caller& owner) {
  const std::int64_t now = unix_milliseconds();
  Job job{.id = id, .created_at = now, .updated_at = now};
  store_.run(
      "DELETE FROM jobs WHERE created_at < $1 AND updated_at < $1 AND status NOT IN ('pending', "
      "'running')",
      {now - kept_milliseconds_});
  store_.run(
      "INSERT INTO jobs (id, owner, process, status, created_at, updated_at, outcome) VALUES ($1, "
      "$2, $3, 'pending', $4, $4, '{}')",
      {job.id, owner.id, store_.presence(), now});
  return job;
}

Job Jobs::start(const Caller& owner, Work work) {
  std::unique_lock lock(mutex_);
  const auto own =
      std::ranges::count_if(here_, [&](const auto& at) { return at.second.owner == owner.id; });
  if (own >= kMaxUnfinished) {
    throw Error(ErrorCode::kTooLarge,
                fmt::format("{} background queries have not ended yet.", kMaxUnfinished),
                "Wait for them, or cancel some.");
  }
  if (here_.size() >= kMaxUnfinishedOfAll)
    throw Error(ErrorCode::kUnavailable, "Too many background queries are waiting.",
                "Try again later.");
  // It is here before it is in the store, where it would otherwise pass for an interrupted one.
  const std::string id = random_id("q_");
  here_[id].owner = owner.id;
  lock.unlock();
  Job job;
  try {
    job = add(id, owner);
  } catch (const Error&) {
    lock.lock();
    here_.erase(id);
    throw;
  }
  lock.lock();
  waiting_.push_back({id, owner, std::move(work)});
  workers_.submit([this] { run_waiting(); });
  return job;
}

// The oldest of whoever has the fewest running. The last worker is for a caller who has none
// running, so that one caller's queue does not hold up the rest. The mutex is held.
std::optional<Jobs::Waiting> Jobs::take_next() {
  const auto next = std::ranges::min_element(waiting_, {}, [&](const Waiting& each) {
    return std::pair(running_.count(each.owner.id), each.owner.id == last_served_);
  });
  if (next == waiting_.end()) return std::nullopt;
  // On stdio there is nobody else to keep it for.
  if (running_.size() + 1 == max_running_ && running_.contains(next->owner.id) &&
      next->owner.id != Caller::local().id)
    return std::nullopt;
  std::optional<Waiting> job = std::move(*next);
  waiting_.erase(next);
  return job;
}

void Jobs::run_waiting() {
  std::unique_lock lock(mutex_);
  while (const std::optional<Waiting> job = take_next()) {
    last_served_ = job->owner.id;
    const auto turn = running_.insert(job->owner.id);
    const std::stop_source stop = here_[job->id].stop;
    lock.unlock();
    try {
      run(
          job->id,
          [&](const CallContext& context) { return job->work(context.on_behalf_of(job->owner)); },
          stop);
    } catch (const std::exception& failure) {
      log::error(fmt::format("The end of background query {} could not be stored. {}", job->id,
                             failure.what()));
    }
    lock.lock();
    running_.erase(turn);
    here_.erase(job->id);
  }
}

Job Jobs::add_failed(const Caller& owner, const Error& error) {
  const std::string id = add(random_id("q_"), owner).id;
  advance(id, Status::kFailed, encode_error(error));
  return find(id, owner);
}

// Returns false for one that has ended already.
bool Jobs::advance(const std::string& id, Status status, const json::Object& outcome) {
  return !store_
              .run(
                  "UPDATE jobs SET status = $2, outcome = $3, updated_at = $4 WHERE id = $1 AND "
                  "status IN ('pending', 'running') RETURNING id",
                  {id, name_of(status), json::write(outcome), unix_milliseconds()})
              .empty();
}

// During an outage, another process may have taken this one for dead. Only a cancellation is final.
void Jobs::finish(const std::string& id, Status status, const json::Object& outcome,
                  const CallContext& context) {
  outlast_outage(store_, context, [&] {
    store_.run(
        "UPDATE jobs SET status = $2, outcome = $3, updated_at = $4 WHERE id = $1 AND status <> "
        "'cancelled'",
        {id, name_of(status), json::write(outcome), unix_milliseconds()});
  });
}

void Jobs::run(const std::string& id, const Work& work, const std::stop_source& stop) {
  Stopwatch since_look;
  const CallContext context(stop.get_token(), [&] {
    if (since_look.seconds() < kLookSeconds) return;
    try {
      // A shared store forgets this process when it loses its connection.
      store_.presence();
      if (store_.run("SELECT 1 FROM jobs WHERE id = $1 AND status <> 'cancelled'", {id}).empty())
        stop.request_stop();
    } catch (const Error& error) {
      // The store may be back by the time that there is a result to keep.
      log::debug(error.what());
    }
    since_look = {};
  });
  try {
    bool is_wanted = false;
    outlast_outage(store_, context, [&] { is_wanted = advance(id, Status::kRunning, {}); });
    if (!is_wanted) return;
    context.check();
    finish(id, Status::kCompleted, work(context), context);
  } catch (const std::exception& exception) {
    // One that a caller cancelled has ended already, so this is the process that is ending.
    const Error error = as_error(exception);
    finish(id, Status::kFailed,
           encode_error(error.code() == ErrorCode::kCancelled ? interruption() : error), context);
  }
}

bool Jobs::is_here(const std::string& id) {
  const std::scoped_lock lock(mutex_);
  return id.empty() ? !here_.empty() : here_.contains(id);
}

Job Jobs::find(const std::string& id, const Caller& caller) {
  const auto records = store_.run(
      "SELECT status, created_at, updated_at, outcome, process FROM jobs WHERE id = $1 AND owner = "
      "$2",
      {id, caller.id});
  if (records.empty()) {
    throw Error(ErrorCode::kNotFound,
                fmt::format("There is no background query {}.", abbreviate(id)),
                "Give the query_id from start_query. Old ones expire with their results.");
  }
  const store::Record& record = records.front();
  Job job{.id = id,
          .status = static_cast<Status>(std::ranges::find(kStatusNames, record.text(0)) -
                                        kStatusNames.begin()),
          .created_at = record.integer(1),
          .updated_at = record.integer(2),
          .product = json::parse(record.text(3)).as_object()};
  const std::string& process = record.text(4);
  if (!job.has_ended() &&
      !(process == store_.presence() ? is_here(id) : store_.is_present(process))) {
    advance(id, Status::kFailed, encode_error(interruption()));
    return find(id, caller);
  }
  if (job.status > Status::kCompleted) {
    const auto text = [&](std::string_view key) {
      return std::string(json::text_of(job.product.at(key)));
    };
    job.error = Error(code_named(text("code")), text("message"), text("hint"));
  }
  return job;
}

Job Jobs::await(const std::string& id, const Caller& caller, double seconds,
                const CallContext& context) {
  for (const Stopwatch waited;; std::this_thread::sleep_for(CallContext::kPollInterval)) {
    Job job = find(id, caller);
    if (job.has_ended() || waited.seconds() >= seconds) return job;
    context.check();
  }
}

Job Jobs::cancel(const std::string& id, const Caller& caller) {
  const bool was_running = find(id, caller).status == Status::kRunning;
  advance(id, Status::kCancelled,
          encode_error({ErrorCode::kCancelled, "The query was cancelled.",
                        "Start it again if it is still wanted."}));
  std::unique_lock lock(mutex_);
  if (const auto found = here_.find(id); found != here_.end()) found->second.stop.request_stop();
  lock.unlock();
  // So that the reply means that the database has stopped too.
  for (const Stopwatch waited; was_running && is_here(id) && waited.seconds() < 1;)
    std::this_thread::sleep_for(std::chrono::milliseconds(2));
  return find(id, caller);
}

std::vector<Job> Jobs::recent(const Caller& caller, std::int64_t limit) {
  std::vector<Job> jobs;
  for (const store::Record& record :
       store_.run("SELECT id FROM jobs WHERE owner = $1 ORDER BY created_at DESC LIMIT $2",
                  {caller.id, limit}))
    jobs.push_back(find(record.text(0), caller));
  return jobs;
}

void Jobs::finish_all() {
  while (!is_idle()) std::this_thread::sleep_for(CallContext::kPollInterval);
}

}  // namespace assay::warehouse
