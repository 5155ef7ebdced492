#include "query/warehouse/policy/hash_key.h"

#include "base/hash.h"
#include "base/secrets.h"

namespace assay::warehouse {

std::string HashKey::get() const {
  // With a value of up to 23 bytes, this fits one block of SHA-256.
  constexpr std::size_t kDigits = 32;
  const std::scoped_lock lock(mutex_);
  if (key_.empty()) key_ = sha256(fetch_()).substr(0, kDigits);
  return key_;
}

std::string HashKey::scrub(std::string_view text) const {
  constexpr std::size_t kShortestPart = 6;
  std::unique_lock lock(mutex_);
  const std::string key = key_;
  lock.unlock();
  std::string scrubbed;
  while (!text.empty()) {
    std::size_t length = 0;
    while (length < text.size() && key.find(text.substr(0, length + 1)) != std::string::npos)
      ++length;
    if (length < kShortestPart) {
      scrubbed += text.front();
      length = 1;
    } else {
      scrubbed += kRedacted;
    }
    text.remove_prefix(length);
  }
  return scrubbed;
}

}  // namespace assay::warehouse
