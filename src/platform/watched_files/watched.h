#pragma once

#include <condition_variable>
#include <functional>
#include <memory>
#include <mutex>
#include <thread>

#include "platform/watched_files/load_pass.h"

namespace assay::watched_files {

// Watched<Value> without its type.
class Watcher {
 public:
  // Begins to load, in the background, if that is due.
  void start();
  // Makes the next call load it again, changed or not, and wait for that.
  void expire();

  // The problems of the latest load, which it waits for as current() does.
  std::vector<std::string> problems(const CallContext& context);

 protected:
  using Load = std::function<std::shared_ptr<const void>(LoadPass&)>;

  Watcher(Load load, double refresh_seconds)
      : load_(std::move(load)), refresh_seconds_(refresh_seconds) {}
  std::shared_ptr<const void> value(bool is_required, const CallContext& context);

 private:
  std::unique_lock<std::mutex> settled(const CallContext& context);
  bool start_if_due();
  void reload(bool asks_first, const std::stop_token& ending);

  Load load_;
  double refresh_seconds_;
  std::mutex mutex_;
  std::condition_variable loaded_;
  std::shared_ptr<const void> value_;
  std::optional<LoadPass> pass_;
  std::optional<Error> failure_;
  Stopwatch age_;
  bool is_loading_ = false;
  bool is_expired_ = false;
  std::jthread loader_;
};

// What `load` makes of some artifacts, kept up to date. A load that throws leaves the last good
// value in place. Thread-safe; one load runs at a time.
//
// A call waits for the first load, and for a file that has changed. A URL is asked again, without
// waiting, at the first call after `refresh_seconds`.
template <class Value>
class Watched : public Watcher {
 public:
  Watched(std::function<Value(LoadPass&)> load, double refresh_seconds)
      : Watcher([load = std::move(load)](
                    LoadPass& pass) { return std::make_shared<const Value>(load(pass)); },
                refresh_seconds) {}

  // Throws the load's error while there has been no good one.
  std::shared_ptr<const Value> current(const CallContext& context) {
    return std::static_pointer_cast<const Value>(value(/*is_required=*/true, context));
  }
  // As current(), but null while there has been no good load.
  std::shared_ptr<const Value> if_loaded(const CallContext& context) {
    return std::static_pointer_cast<const Value>(value(/*is_required=*/false, context));
  }
};

}  // namespace assay::watched_files
