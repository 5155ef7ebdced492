#include "features/evm/scans/run.h"

#include <gtest/gtest.h>

#include <random>

#include "base/text.h"
#include "query/engine/clickhouse/dialect.h"

namespace assay::evm {
namespace {

// A scan whose row for each position is that position, from a source that fails at random.
class Trial {
 public:
  explicit Trial(unsigned seed) : random_(seed) {
    sweep_.over_blocks(0, draw(200), 1 + draw(3));
    sweep_.max_window = 1 + draw(64);
    sweep_.workers = 1 + draw(4);
    sweep_.read = [this](Range range, const Rpc& /*rpc*/, RowWriter& rows) {
      EXPECT_EQ(range.first / sweep_.lap, (range.end - 1) / sweep_.lap);
      for (std::int64_t position = range.first; position < range.end; ++position)
        rows.integer(position).end_row();
      if (draw(4) == 0)
        throw Fault(draw(30) == 0 ? Fault::Kind::kDown : Fault::Kind::kRefused, "No.");
      return static_cast<std::size_t>(range.size());
    };
    hooks_.make_writer = [] { return RowWriter(engine::clickhouse::dialect()); };
    hooks_.check = [] {};
    hooks_.commit = [this](const Progress& progress, const warehouse::Part& part) {
      if (draw(10) == 0) throw Error(ErrorCode::kUnavailable, "The disk is full.");
      EXPECT_EQ(part.first_row, std::ssize(table_));
      stored_ = progress.encode();
      for (const std::string& line : split(part.lines(), '\n')) {
        if (!line.empty()) table_.push_back(std::stoll(line));
      }
    };
  }

  void check() {
    Progress start{.size = sweep_.size};
    start.left[0] = sweep_.size;
    stored_ = start.encode();
    while (Progress::decode(stored_).read() < sweep_.size) resume();
    std::ranges::sort(table_);
    ASSERT_EQ(std::ssize(table_), sweep_.size);
    for (std::int64_t position = 0; position < sweep_.size; ++position)
      ASSERT_EQ(table_[position], position);
  }

 private:
  std::int64_t draw(std::int64_t below) {
    const std::scoped_lock lock(mutex_);
    return static_cast<std::int64_t>(random_() % below);
  }

  void resume() {
    Progress progress = Progress::decode(stored_);
    progress.retry_skipped();
    try {
      evm::Run(sweep_, progress, options_, hooks_).finish({unused_, {}, {}});
    } catch (const Error& error) {
      EXPECT_EQ(error.code(), ErrorCode::kUnavailable);
    }
  }

  std::mutex mutex_;
  std::mt19937 random_;
  Node unused_{"http://127.0.0.1", "", ""};
  ScanOptions options_{.batch_rows = 10, .flush_seconds = 1, .max_rows = 1'000'000};
  Sweep sweep_;
  evm::Run::Hooks hooks_;
  std::string stored_;
  std::vector<std::int64_t> table_;
};

TEST(ScanRun, ReadsEachPositionOnceWhateverFails) {
  for (unsigned seed = 0; seed < 100; ++seed) {
    SCOPED_TRACE(seed);
    Trial(seed).check();
  }
}

TEST(ScanWindow, SettlesBelowALimitAndSeldomTriesAbove) {
  Window window(8, 10'000);
  std::int64_t read = 0;
  int failures = 0;
  for (int request = 0; request < 1000; ++request) {
    const std::int64_t size = window.size();
    if (size > 100) {
      window.failed(size);
      ++failures;
    } else {
      window.succeeded(size, 0);
      read += size;
    }
  }
  EXPECT_LT(failures, 80);
  EXPECT_GT(read, 45'000);
}

TEST(ScanWindow, ShrinksWhereAnswersAreLarge) {
  Window window(1000, 10'000);
  window.succeeded(1000, 40'000);
  EXPECT_EQ(window.size(), 100);
}

}  // namespace
}  // namespace assay::evm
