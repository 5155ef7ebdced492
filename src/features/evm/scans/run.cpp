#include "features/evm/scans/run.h"

#include <algorithm>
#include <cmath>
#include <thread>

namespace assay::evm {

namespace {

constexpr std::size_t kBatchBytes = std::size_t{8} << 20U;
constexpr std::size_t kMaxSkips = 1000;
// So many skips in a row point to a fault of the node, not of the blocks.
constexpr int kMaxSkipsInARow = 50;
constexpr std::chrono::milliseconds kCheckInterval(100);

}  // namespace

Run::Run(const Sweep& sweep, Progress& progress, const ScanOptions& options, const Hooks& hooks)
    : sweep_(sweep),
      progress_(progress),
      options_(options),
      hooks_(hooks),
      read_before_(progress.read()),
      window_(sweep.first_window, sweep.max_window),
      rows_(progress.rows) {
  for (const auto& [first, end] : progress.left) queue_.push_back({first, end});
}

bool Run::is_full(std::int64_t times) const {
  return batch_.rows >= times * options_.batch_rows || batch_.bytes >= times * kBatchBytes;
}

// The mutex is held.
void Run::stop(const Error& error) {
  if (!failure_) failure_ = error;
  stopping_.request_stop();
}

std::optional<Range> Run::take() {
  std::unique_lock lock(mutex_);
  // A range that is being read may yet come back in halves.
  changed_.wait(lock, [this] { return is_over() || (!queue_.empty() && !is_full(2)); });
  if (is_over()) return std::nullopt;
  Range& front = queue_.front();
  const Range range{front.first, std::min({front.end, front.first + window_.size(),
                                           ((front.first / sweep_.lap) + 1) * sweep_.lap})};
  front.first = range.end;
  if (front.size() == 0) queue_.pop_front();
  ++reader_;
  return range;
}

void Run::read(Range range, const Rpc& rpc) {
  RowWriter rows = hooks_.make_writer();
  const std::size_t items = sweep_.read(range, rpc.over(range.size()), rows);
  const std::string packed = warehouse::Part::pack(rows.lines());
  const std::scoped_lock lock(mutex_);
  if (rows_ + rows.count() > options_.max_rows)
    throw Error(ErrorCode::kTooLarge,
                fmt::format("The scan would have more than {} rows.", options_.max_rows),
                "Scan less, or raise RPC_SCAN_MAX_ROWS_PER_JOB and resume it.");
  window_.succeeded(range.size(), items);
  skips_in_a_row_ = 0;
  rows_ += rows.count();
  batch_.rows += rows.count();
  batch_.packed += packed;
  batch_.bytes += rows.lines().size();
  batch_.remarks.insert(rows.remarks().begin(), rows.remarks().end());
  batch_.read.push_back(range);
}

// The mutex is held.
void Run::give_back(Range range, const Error& error) {
  if (range.size() > 1) {
    window_.failed(range.size());
    const std::int64_t middle = range.first + (range.size() / 2);
    queue_.insert(queue_.begin(), {{range.first, middle}, {middle, range.end}});
    return;
  }
  json::Object what = sweep_.describe(range);
  what["error"] = error.what();
  batch_.skipped.push_back({range, std::move(what)});
  if (++skips_in_a_row_ >= kMaxSkipsInARow || ++skips_ >= kMaxSkips) stop(error);
}

void Run::work(const Rpc& rpc) {
  while (const std::optional<Range> range = take()) {
    std::optional<Error> failure;
    bool is_local = false;
    try {
      read(*range, rpc);
    } catch (const Fault& fault) {
      failure = fault;
      is_local = fault.kind() == Fault::Kind::kRefused || fault.kind() == Fault::Kind::kReverted;
    } catch (const std::exception& exception) {
      failure = as_error(exception);
    }
    const std::scoped_lock lock(mutex_);
    if (is_local) {
      give_back(*range, *failure);
    } else if (failure) {
      stop(*failure);
    }
    --reader_;
    changed_.notify_all();
  }
}

void Run::commit() {
  std::unique_lock lock(mutex_);
  Batch batch = std::exchange(batch_, {});
  changed_.notify_all();
  lock.unlock();
  if (batch.read.empty() && batch.skipped.empty()) return;
  const warehouse::Part part{progress_.rows, progress_.rows + batch.rows, std::move(batch.packed)};
  progress_.rows = part.end_row;
  progress_.remarks.merge(batch.remarks);
  for (const Range range : batch.read) progress_.take_off(range);
  for (Progress::Skip& skip : batch.skipped) {
    progress_.take_off(skip.range);
    progress_.skipped.push_back(std::move(skip));
  }
  const std::int64_t read = progress_.read();
  if (read > read_before_)
    progress_.seconds_left =
        std::llround(age_.seconds() * static_cast<double>(progress_.size - read) /
                     static_cast<double>(read - read_before_));
  hooks_.commit(progress_, part);
}

void Run::commit_until_over() {
  for (Stopwatch since_commit;;) {
    std::unique_lock lock(mutex_);
    changed_.wait_for(lock, kCheckInterval, [this] { return is_over() || is_full(1); });
    if (is_over()) return;
    // The first rows show soon, and a long scan is not cut into countless parts.
    const bool is_due =
        is_full(1) ||
        since_commit.seconds() >= std::min(options_.flush_seconds, 0.2 + (age_.seconds() / 4));
    lock.unlock();
    if (is_due) {
      commit();
      since_commit = {};
    }
    try {
      hooks_.check();
    } catch (const Error& error) {
      lock.lock();
      stop(error);
    }
  }
}

void Run::finish(const Rpc& rpc) {
  const Rpc own = rpc.under(CallContext(stopping_.get_token()));
  std::vector<std::jthread> workers;
  std::optional<Error> broken;
  try {
    while (std::ssize(workers) < std::min(sweep_.workers, sweep_.size))
      workers.emplace_back([&] { work(own); });
    commit_until_over();
  } catch (const std::exception& exception) {
    broken = as_error(exception);
    const std::scoped_lock lock(mutex_);
    stop(*broken);
  }
  changed_.notify_all();
  workers.clear();
  // After a commit that failed, another would replace the part that the table may lack.
  if (broken) throw Error(*broken);
  commit();
  if (failure_) throw Error(*failure_);
}

}  // namespace assay::evm
