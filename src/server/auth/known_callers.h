#pragma once

#include <optional>
#include <string>

#include "base/caller.h"
#include "base/ttl_cache.h"
#include "platform/store/store.h"

namespace assay::auth {

// The rights that callers who are not there, such as the author of a page or the maker of a link,
// have now. Thread-safe.
class KnownCallers {
 public:
  explicit KnownCallers(store::Store& store) : store_(store) {}

  // Call it for each request over HTTP. The rights of a caller who has no stored account, such as
  // one with a JWT, show only in their requests.
  void note(const Caller& caller);

  // Nothing if the account has ended, or the caller has none and was never noted.
  std::optional<Caller> find(const std::string& id) const;
  // As find(), but `earlier` stands for a caller who was never noted.
  std::optional<Caller> now(Caller earlier) const;

 private:
  // Another replica may have seen other rights meanwhile.
  static constexpr double kNotedSeconds = 30;

  store::Store& store_;
  TtlCache<std::string> noted_{kNotedSeconds};
};

}  // namespace assay::auth
