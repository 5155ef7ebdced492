#pragma once

#include <thread>
#include <vector>

#include "app/assembly.h"

namespace assay::app {

// Runs what is due while a server lives: refreshes, observations, each tier's sweeps and
// deliveries, each on a thread of its own, so that none waits for another. They are tool calls, and
// so are audited. Of the processes that share a store, one takes each job.
class Scheduler {
 public:
  Scheduler(const Settings& settings, Assembly& assembly);

 private:
  void start(std::function<void(const Control&)> job);
  void call(const char* tool, const json::Object& arguments, const Control& control) const;
  bool has_store() const;
  void refresh(const Control& control) const;
  void observe(const Control& control);

  const Settings& settings_;
  Assembly& assembly_;
  monitor::Attempts attempts_;
  std::vector<std::jthread> threads_;
};

}  // namespace assay::app
