#include "features/evm/scans/scans.h"

#include <algorithm>
#include <cmath>
#include "base/crypto.h"
#include "base/hash.h"
#include "base/log.h"
#include "base/signals.h"
#include "base/text.h"
#include "base/time.h"
#include "features/evm/scans/run.h"

namespace assay::evm {

namespace {

constexpr std::ptrdiff_t kMaxUnfinished = 100;
constexpr std::int64_t kRateLimitRetries = 10;
constexpr double kWriteSeconds = 120;
constexpr const char* kInterrupted = "The assay process that ran it ended first.";

// The rows cannot be trusted, so there is no use in going on.
class Spoiled : public Error {
 public:
  explicit Spoiled(const std::string& message)
      : Error(ErrorCode::kUnavailable, message, "Scan again.") {}
};

void check_pin(const json::Record& spec, const Rpc& rpc) {
  if (rpc.block(spec.integer("pinned")).hash == spec.text("pinned_hash")) return;
  throw Spoiled(
      fmt::format("Block {} is no longer the one that the scan began with: the chain was "
                  "reorganised, or the node is another chain's.",
                  spec.integer("pinned")));
}

std::vector<std::string> while_unfinished(std::vector<std::string> caveats, const std::string& id) {
  caveats.push_back(fmt::format(
      "The scan {} has not completed, so rows may be missing. See rpc_scan_status.", id));
  return caveats;
}

std::string encode(const Lists& lists) {
  json::Object stored;
  for (const auto& [name, addresses] : lists) stored[name] = join(addresses, ",");
  return json::write(stored);
}

std::shared_ptr<const Lists> decode_lists(std::string_view text) {
  const auto lists = std::make_shared<Lists>();
  const json::Value stored = json::parse(text);
  for (const auto& [name, addresses] : stored.as_object())
    (*lists)[name] = split(json::text_of(addresses), ',');
  return lists;
}

}  // namespace

std::vector<std::string> Scan::warnings(const Progress& now) const {
  std::vector<std::string> all = spec.texts("warnings");
  all.insert(all.end(), now.remarks.begin(), now.remarks.end());
  return all;
}

Scans::Scans(store::Store& store, warehouse::Scratch& scratch, const Chains& chains,
             const Options& options)
    : store_(store),
      scratch_(scratch),
      chains_(chains),
      options_(options),
      workers_(options.scans.concurrent_jobs) {}

Rpc Scans::rpc_for(const Chain& chain, std::string_view kind, const CallContext& context) const {
  return {chain.node(kind != "logs" || options_.scans.prefers_archive_for_logs),
          {options_.scans.timeout_seconds, options_.retries, options_.retries + kRateLimitRetries},
          context};
}

std::int64_t Scans::kept_milliseconds() const {
  return std::llround(options_.scans.kept_days * kSecondsPerDay * 1000);
}

// It is here before the store says so, where it would otherwise pass for an interrupted one.
Scans::Hold Scans::hold(const std::string& id, const Caller& caller) {
  const std::scoped_lock lock(mutex_);
  if (std::ranges::count_if(here_, [&](const auto& each) { return each.second == caller.id; }) >=
      kMaxUnfinished)
    throw Error(ErrorCode::kTooLarge, fmt::format("{} scans have not ended yet.", kMaxUnfinished),
                "Wait for them, or cancel some.");
  return {this, [entry = here_.emplace(id, caller.id)](Scans* scans) {
            const std::scoped_lock again(scans->mutex_);
            scans->here_.erase(entry);
          }};
}

bool Scans::is_here(const std::string& id) {
  const std::scoped_lock lock(mutex_);
  return id.empty() ? !here_.empty() : here_.contains(id);
}

void Scans::finish_all() {
  while (is_here({})) std::this_thread::sleep_for(CallContext::kPollInterval);
}

std::string Scans::start(json::Object spec, Lists lists,
                         std::span<const warehouse::Admitted> origins, const Caller& caller,
                         const CallContext& context) {
  constexpr std::size_t kIdDigits = 8;
  std::string id = random_id("").substr(0, kIdDigits);
  Hold held = hold(id, caller);
  const std::string addresses = encode(lists);
  const Sweep sweep =
      make_sweep(json::Record(spec), std::make_shared<Lists>(std::move(lists)), options_.scans);
  const std::string table = fmt::format("rpc_{}_{}", json::text_of(spec.at("kind")), id);
  spec.insert({{"table", table},
               {"key", json::strings(sweep.key)},
               {"tally", sweep.tally},
               {"flaw", sweep.flaw}});
  const std::vector<std::string> caveats =
      while_unfinished(json::Record(spec).texts("warnings"), id);
  expire(context);
  scratch_.begin_growing({table, sweep.columns, sweep.key}, origins, caveats, caller, context);
  Progress progress{.size = sweep.size};
  progress.left[0] = sweep.size;
  store_.run_durably(
      "INSERT INTO scans (id, owner, created_at, updated_at, status, process, run, is_cancelling, "
      "note, spec, addresses, progress, last_part) "
      "VALUES ($1, $2, $3, $3, 'pending', $4, 0, 0, '', $5, $6, $7, '{}')",
      {id, caller.id, unix_milliseconds(), store_.presence(), json::write(spec), addresses,
       progress.encode()});
  submit(id, 0, caller, std::move(held));
  return id;
}

void Scans::submit(const std::string& id, std::int64_t run, const Caller& owner, Hold held) {
  workers_.submit([this, id, run, owner, held = std::move(held)]() mutable {
    block_signals_in_thread();
    const Hold until_done = std::move(held);
    try {
      if (!store_
               .run("UPDATE scans SET status = 'running' WHERE id = $1 AND run = $2 AND status = "
                    "'pending' RETURNING id",
                    {id, run})
               .empty()) {
        Scan scan = find(id, owner);
        scan.run = run;
        work(scan);
      }
    } catch (const std::exception& failure) {
      log::error(fmt::format("The end of the scan {} could not be stored. {}", id, failure.what()));
    }
  });
}

void Scans::commit(const Scan& scan, const Progress& progress, const warehouse::Part& part,
                   const CallContext& context) {
  const json::Object stored = {
      {"first_row", part.first_row}, {"end_row", part.end_row}, {"packed", to_base64(part.packed)}};
  if (store_
          .run_durably(
              "UPDATE scans SET progress = $3, last_part = $4, updated_at = $5 WHERE id = $1 AND "
              "run = $2 AND status = 'running' RETURNING id",
              {scan.id, scan.run, progress.encode(), json::write(stored), unix_milliseconds()})
          .empty())
    throw Error(ErrorCode::kInterrupted, "Another process has taken the scan over.");
  if (!progress.remarks.empty())
    scratch_.set_caveats(scan.spec.text("table"),
                         while_unfinished(scan.warnings(progress), scan.id));
  if (part.end_row > part.first_row) scratch_.grow(scan.spec.text("table"), part, context);
}

void Scans::sweep(const Scan& scan, Progress& progress, const Rpc& rpc) {
  // A write is not given up on when the process is closing.
  const auto writing = [] { return CallContext().with_timeout(kWriteSeconds); };
  const store::Record stored =
      store_.run("SELECT addresses, last_part FROM scans WHERE id = $1", {scan.id}).at(0);
  if (const auto last = json::Record::parse(stored.text(1));
      last.integer("end_row") > last.integer("first_row"))
    scratch_.grow(scan.spec.text("table"),
                  {last.integer("first_row"), last.integer("end_row"),
                   from_base64(last.text("packed")).value_or(""), /*may_be_there=*/true},
                  writing());
  const Sweep plan = make_sweep(scan.spec, decode_lists(stored.text(0)), options_.scans);
  Run::Hooks hooks;
  hooks.make_writer = [this] { return scratch_.row_writer(); };
  hooks.commit = [&](const Progress& now, const warehouse::Part& part) {
    commit(scan, now, part, writing());
  };
  hooks.check = [&] {
    rpc.context().check();
    if (store_.run("SELECT is_cancelling FROM scans WHERE id = $1", {scan.id}).at(0).integer(0) !=
        0)
      throw Error(ErrorCode::kCancelled, "It was cancelled.");
  };
  if (scan.run > 0) check_pin(scan.spec, rpc);
  Run(plan, progress, options_.scans, hooks).finish(rpc);
  progress.retry_skipped();
  if (!progress.left.empty()) Run(plan, progress, options_.scans, hooks).finish(rpc);
  check_pin(scan.spec, rpc);
}

void Scans::work(const Scan& scan) {
  Progress progress = scan.progress;
  try {
    const CallContext context(closing_.get_token());
    sweep(scan, progress,
          rpc_for(chains_.find(scan.spec.text("chain"), context), scan.spec.text("kind"), context));
    if (!progress.skipped.empty())
      return end(scan, "partial",
                 fmt::format("{} could not be read, in two passes.", progress.skipped.size()));
    scratch_.set_caveats(scan.spec.text("table"), scan.warnings(progress));
    end(scan, "completed", "");
  } catch (const Spoiled& error) {
    scratch_.set_caveats(scan.spec.text("table"), {error.with_hint()});
    end(scan, "failed", error.with_hint());
  } catch (const std::exception& exception) {
    const Error error = as_error(exception);
    if (closing_.stop_requested()) return end(scan, "partial", kInterrupted);
    const bool is_worth_resuming =
        progress.read() > 0 || scan.run > 0 || error.code() == ErrorCode::kTooLarge;
    end(scan,
        error.code() == ErrorCode::kCancelled ? "cancelled"
        : is_worth_resuming                   ? "partial"
                                              : "failed",
        error.with_hint());
  }
}

void Scans::end(const Scan& scan, std::string_view status, const std::string& note) {
  store_.run_durably(
      "UPDATE scans SET status = $3, note = $4, updated_at = $5 WHERE id = $1 AND run = $2 AND "
      "status IN ('pending', 'running')",
      {scan.id, scan.run, status, note, unix_milliseconds()});
  store_.run(
      "UPDATE scans SET addresses = '{}', last_part = '{}' WHERE id = $1 AND status IN "
      "('completed', 'failed')",
      {scan.id});
}

Scan Scans::find(const std::string& id, const Caller& caller) {
  const auto found = store_.run(
      "SELECT status, created_at, updated_at, note, spec, progress, run, process FROM scans WHERE "
      "id = $1 AND owner = $2",
      {id, caller.id});
  if (found.empty())
    throw Error(ErrorCode::kNotFound, fmt::format("There is no scan {}.", abbreviate(id)),
                "rpc_list_scans gives yours.");
  const store::Record& row = found.front();
  Scan scan{id, row.text(0), row.integer(1), row.integer(2), row.text(3)};
  scan.spec = json::Record::parse(row.text(4));
  scan.progress = Progress::decode(row.text(5));
  scan.run = row.integer(6);
  if (scan.has_ended()) {
    if (!scratch_.is_growing_kind(scan.spec.text("table"))) scan.status = "expired";
    return scan;
  }
  if (row.text(7) == store_.presence() ? is_here(id) : store_.is_present(row.text(7))) return scan;
  end(scan, "partial", kInterrupted);
  return find(id, caller);
}

Scan Scans::await(const std::string& id, const Caller& caller, double seconds,
                  const CallContext& context) {
  for (const Stopwatch waited;; std::this_thread::sleep_for(CallContext::kPollInterval)) {
    Scan scan = find(id, caller);
    if (scan.has_ended() || waited.seconds() >= seconds) return scan;
    context.check();
  }
}

void Scans::cancel(const std::string& id, const Caller& caller) {
  find(id, caller);
  // One that is running is ended by its own process, after its last commit.
  store_.run_durably(
      "UPDATE scans SET is_cancelling = 1, status = CASE status WHEN 'pending' THEN 'cancelled' "
      "ELSE status END WHERE id = $1",
      {id});
}

void Scans::resume(const std::string& id, const Caller& caller) {
  const Scan scan = find(id, caller);
  if (!is_one_of(scan.status, {"partial", "cancelled"}))
    throw Error(ErrorCode::kInvalidArgument,
                fmt::format("The scan {} is {}, and only a partial or cancelled one resumes.", id,
                            scan.status),
                scan.has_ended() ? "Start a new scan." : "rpc_scan_status follows it.");
  Hold held = hold(id, caller);
  if (!store_
           .run_durably(
               "UPDATE scans SET status = 'pending', run = run + 1, process = $3, is_cancelling = "
               "0, note = '', updated_at = $4 WHERE id = $1 AND run = $2 RETURNING id",
               {id, scan.run, store_.presence(), unix_milliseconds()})
           .empty())
    submit(id, scan.run + 1, caller, std::move(held));
}

std::vector<Scan> Scans::recent(const Caller& caller, std::int64_t limit) {
  std::vector<Scan> scans;
  for (const store::Record& row :
       store_.run("SELECT id FROM scans WHERE owner = $1 ORDER BY created_at DESC LIMIT $2",
                  {caller.id, limit}))
    scans.push_back(find(row.text(0), caller));
  return scans;
}

void Scans::expire(const CallContext& context) {
  const std::int64_t oldest = unix_milliseconds() - kept_milliseconds();
  for (const store::Record& row : store_.run(
           "SELECT id, owner FROM scans WHERE updated_at < $1 AND status <> 'expired'", {oldest})) {
    const Caller owner{.id = row.text(1)};
    const Scan scan = find(row.text(0), owner);
    if (!scan.has_ended()) continue;
    try {
      if (scan.status != "expired") scratch_.drop(scan.spec.text("table"), owner, context);
      store_.run(
          "UPDATE scans SET status = 'expired', addresses = '{}', last_part = '{}' WHERE id = $1",
          {scan.id});
    } catch (const Error& error) {
      log::warn(
          fmt::format("The table of the scan {} could not be dropped. {}", scan.id, error.what()));
    }
  }
}

}  // namespace assay::evm
