#pragma once

#include <sys/types.h>

#include <array>
#include <atomic>
#include <condition_variable>
#include <list>
#include <mutex>
#include <optional>
#include <vector>

#include "base/call_context.h"
#include "base/error.h"
#include "query/engine/clickhouse/row_binary.h"
#include "query/engine/embedded/channel.h"
#include "query/engine/embedded/confinement.h"
#include "query/engine/rows.h"
#include "query/engine/scan_meter.h"

namespace assay::engine::embedded {

// The engine process ended before it answered.
class ChildLost : public Error {
 public:
  ChildLost(bool is_innocent, bool was_killed);

  // Whether it is known to have ended for another reason than this query.
  bool is_innocent() const { return is_innocent_; }

 private:
  bool is_innocent_;
};

// One engine process, from the parent's side. Thread-safe.
class Child {
 public:
  // Starts `program`, and does not wait for it.
  Child(const fs::path& program, const Setup& setup);
  // Kills it and removes its work folder.
  ~Child();

  // Waits until it has started.
  Confinement confinement(const CallContext& context);
  bool is_alive();
  pid_t process_id() const { return process_; }

  // Runs on a read-only connection, waiting for a free one. A query that will not stop costs the
  // process its life: it takes no more queries, and ends once it runs no long one and none of
  // another caller's. `meter` is for a request that is metered, and stops it at its limit.
  void read(const Request& request, RowSink& sink, const clickhouse::Decoding& decoding,
            const CallContext& context, bool is_long = false, ScanMeter* meter = nullptr);

  // Runs assay's own SQL with every right. One thread at a time.
  TextRows administer(const std::string& sql, const CallContext& context);
  void administer(const Request& request, RowSink& sink, const CallContext& context);

 private:
  struct Reading {
    std::size_t channel = 0;
    std::string caller;
    bool is_long = false;
  };

  void exchange(std::size_t index, const Request& request, RowSink& sink,
                const clickhouse::Decoding& decoding, const CallContext& context,
                ScanMeter* meter = nullptr);
  std::optional<Frame> next_frame(std::size_t index, ScanMeter* meter, const CallContext& context);
  void ask_progress(std::size_t index, ScanMeter& meter, const CallContext& context);
  void abandon(std::size_t index, const CallContext& context);
  bool kill_query(std::size_t index, CallContext::Clock::time_point deadline);
  void kill_if_doomed();
  void kill();

  fs::path work_folder_;
  pid_t process_ = 0;
  std::array<Channel, kChannels> channels_;
  std::atomic<bool> is_lost_ = false;
  std::atomic<bool> was_killed_ = false;

  std::timed_mutex starting_;
  std::optional<Confinement> confinement_;
  std::timed_mutex killing_;

  std::mutex readers_mutex_;
  std::condition_variable reader_freed_;
  std::vector<std::size_t> free_readers_;  // The last used comes first: its connection is open.
  std::list<Reading> readings_;
  std::optional<std::string> culprit_;  // The caller of the first query that would not stop.
  std::array<std::atomic<bool>, kChannels> is_stuck_{};
};

}  // namespace assay::engine::embedded
