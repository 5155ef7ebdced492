#pragma once

#include <mutex>

#include "platform/store/store.h"

namespace assay::auth {

// Signs with a key that is made on first need and kept in the store, so that every replica accepts
// what any has signed. Thread-safe.
class Signer {
 public:
  explicit Signer(store::Store& store) : store_(store) {}

  // A token that is safe in a URL, and that vouches for `subject` for that long.
  std::string sign(std::string_view subject, double seconds);

  enum class Verdict : std::uint8_t { kValid, kExpired, kForged };
  Verdict check(std::string_view subject, std::string_view token);

  // An unguessable text that is always equal for one subject.
  std::string digest(std::string_view subject);

 private:
  store::Store& store_;
  std::mutex mutex_;
  std::string key_;
};

}  // namespace assay::auth
