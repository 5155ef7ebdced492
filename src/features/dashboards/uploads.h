#pragma once

#include "base/caller.h"
#include "platform/store/store.h"

namespace assay::dashboards {

inline constexpr std::size_t kMaxPageBytes = std::size_t{8} << 20U;

// Throws TOO_LARGE for a page beyond the limit, or INVALID_ARGUMENT for bytes that no page holds.
void check_page_text(std::string_view text);
// Throws INVALID_ARGUMENT unless `expected` is empty, or is the SHA-256 of `content`.
void check_checksum(std::string_view content, std::string_view expected);

// Pages on their way to being published. Each belongs to its caller. Thread-safe.
class Uploads {
 public:
  static constexpr std::int64_t kHours = 48;
  static constexpr std::int64_t kMaxEach = 100;

  struct Upload {
    std::string id;
    std::string content;
  };

  explicit Uploads(store::Store& store) : store_(store) {}

  // An empty `id` starts an upload. `checksum` covers the whole upload; if it is wrong, nothing
  // changes.
  Upload put(const std::string& id, const std::string& text, bool appends,
             std::string_view checksum, const Caller& owner);
  // Throws the same NOT_FOUND for an upload that is missing, has expired or is another caller's.
  std::string read(const std::string& id, const Caller& caller) const;

 private:
  store::Store& store_;
};

}  // namespace assay::dashboards
