#pragma once

#include <mutex>

#include "base/ttl_cache.h"
#include "platform/store/versioned_json_store.h"

namespace assay::policy {

// The claims that each holder of a JWT showed last, for work that is done for them later.
// Thread-safe.
class ClaimMemory {
 public:
  explicit ClaimMemory(store::Store& store) : records_(store, "claims") {}

  // Keeps `claims`, with the caller's role under "role". It writes only what has changed.
  void remember(const Caller& caller, json::Object claims);
  // Empty when none are known.
  json::Object recall(const Caller& caller);

 private:
  json::Object load(const Caller& caller) const;

  store::VersionedJsonStore records_;
  TtlCache<json::Object> known_{2};  // Briefly, since another replica may see a newer token.
  std::mutex writing_;
};

}  // namespace assay::policy
