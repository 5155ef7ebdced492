#pragma once

#include <map>
#include <string>

#include "store/store.h"

namespace assay::monitor {

// When each recurring job last ran, on any replica, and how that went. Thread-safe.
class Attempts {
 public:
  struct Attempt {
    std::int64_t at = 0;  // 0 for never.
    std::string error;
  };

  explicit Attempts(store::Store& store) : store_(store) {}

  Attempt last(const std::string& job) const;
  void record(const std::string& job, const std::string& error = {});

  // True for one caller, once `period` milliseconds have passed since the last attempt. A job that
  // has never run counts from `since`.
  bool claim(const std::string& job, std::int64_t period, std::int64_t since);

 private:
  store::Store& store_;
};

}  // namespace assay::monitor
