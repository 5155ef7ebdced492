#pragma once

#include <optional>
#include <string>

#include "base/caller.h"
#include "base/ttl_cache.h"
#include "platform/store/store.h"

namespace assay::dashboards {

// The rights that pages' authors have now, which may be fewer than when they wrote. Thread-safe.
class Authors {
 public:
  explicit Authors(store::Store& store) : store_(store) {}

  // Call it for each request over HTTP. The rights of a caller who has no stored account, such as
  // one with a JWT, show only in their requests.
  void note(const Caller& caller);

  // Nothing if the author's account has ended. `earlier` has their id, and stands for a caller of
  // whom nothing later is known.
  std::optional<Caller> now(Caller earlier) const;

 private:
  // Another replica may have seen other rights meanwhile.
  static constexpr double kNotedSeconds = 30;

  store::Store& store_;
  TtlCache<std::string> noted_{kNotedSeconds};
};

}  // namespace assay::dashboards
