#pragma once

#include <condition_variable>
#include <deque>
#include "features/evm/scans/sweep.h"

namespace assay::evm {

// One pass over what is left of a scan. Workers read ranges in any order, and the calling thread
// commits their rows together with the ranges that those came from.
class Run {
 public:
  struct Hooks {
    std::function<RowWriter()> make_writer;
    // The part has no rows when only the progress has moved.
    std::function<void(const Progress&, const warehouse::Part&)> commit;
    std::function<void()> check;  // Throws when the scan must stop.
  };

  Run(const Sweep& sweep, Progress& progress, const ScanOptions& options, const Hooks& hooks);

  // Reads all that is left. Throws when it stops early, after committing what it could of what was
  // read.
  void finish(const Rpc& rpc);

 private:
  struct Batch {
    std::string packed;
    std::size_t bytes = 0;  // Before packing.
    std::int64_t rows = 0;
    std::set<std::string> remarks;
    std::vector<Range> read;
    std::vector<Progress::Skip> skipped;
  };

  void work(const Rpc& rpc);
  std::optional<Range> take();
  void read(Range range, const Rpc& rpc);
  void give_back(Range range, const Error& error);
  void stop(const Error& error);
  bool is_full(std::int64_t times) const;
  bool is_over() const { return failure_ || (queue_.empty() && reader_ == 0); }
  void commit_until_over();
  void commit();

  const Sweep& sweep_;
  Progress& progress_;
  const ScanOptions& options_;
  const Hooks& hooks_;
  Stopwatch age_;
  std::int64_t read_before_;
  std::stop_source stopping_;

  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<Range> queue_;
  Window window_;
  int reader_ = 0;
  std::size_t skips_ = 0;
  int skips_in_a_row_ = 0;
  std::int64_t rows_ = 0;
  Batch batch_;
  std::optional<Error> failure_;
};

}  // namespace assay::evm
