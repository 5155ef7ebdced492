#pragma once

#include <map>
#include <mutex>
#include <optional>
#include <string>

#include "base/call_context.h"

namespace assay {

// A cache whose entries expire after a fixed time. Thread-safe.
template <class Value>
class TtlCache {
 public:
  explicit TtlCache(double seconds, std::size_t max_entries = 4096)
      : seconds_(seconds), max_entries_(max_entries) {}

  std::optional<Value> find(const std::string& key) {
    const std::scoped_lock lock(mutex_);
    const auto found = entries_.find(key);
    if (found == entries_.end() || found->second.age.seconds() > seconds_) return std::nullopt;
    return found->second.value;
  }

  void keep(const std::string& key, Value value) {
    const std::scoped_lock lock(mutex_);
    if (entries_.size() >= max_entries_) entries_.clear();
    entries_.insert_or_assign(key, Entry{std::move(value), {}});
  }

  // Two threads that miss at once both call `fetch`: neither waits on the other's deadline.
  template <class Fetch>
  Value get(const std::string& key, Fetch fetch) {
    if (auto known = find(key)) return std::move(*known);
    Value value = fetch();
    keep(key, value);
    return value;
  }

  void forget() {
    const std::scoped_lock lock(mutex_);
    entries_.clear();
  }

 private:
  struct Entry {
    Value value;
    Stopwatch age;
  };

  double seconds_;
  std::size_t max_entries_;
  std::mutex mutex_;
  std::map<std::string, Entry> entries_;
};

}  // namespace assay
