#pragma once

#include <functional>
#include <string>
#include <utility>

namespace assay {

// Says, for as long as it lives, what its thread is waiting for. A call's heartbeat runs on that
// thread, and passes the words on to the client.
class WaitStatus {
 public:
  explicit WaitStatus(std::function<std::string()> describe)
      : describe_(std::move(describe)), outer_(std::exchange(innermost(), this)) {}
  WaitStatus(const WaitStatus&) = delete;
  WaitStatus& operator=(const WaitStatus&) = delete;
  ~WaitStatus() { innermost() = outer_; }

  // Empty when this thread has none.
  static std::string current() { return innermost() == nullptr ? "" : innermost()->describe_(); }

 private:
  static const WaitStatus*& innermost() {
    thread_local const WaitStatus* status = nullptr;
    return status;
  }

  std::function<std::string()> describe_;
  const WaitStatus* outer_;
};

}  // namespace assay
