#pragma once

#include <functional>
#include <mutex>
#include <string>
#include <string_view>

namespace assay::warehouse {

// The secret that hashed columns are keyed with. Thread-safe.
class HashKey {
 public:
  explicit HashKey(std::function<std::string()> fetch) : fetch_(std::move(fetch)) {}

  // Hexadecimal digits.
  std::string get() const;
  // `text` without the key. An engine may quote a statement from any place to any other, so parts
  // of the key go too.
  std::string scrub(std::string_view text) const;

 private:
  std::function<std::string()> fetch_;
  mutable std::mutex mutex_;
  mutable std::string key_;
};

}  // namespace assay::warehouse
