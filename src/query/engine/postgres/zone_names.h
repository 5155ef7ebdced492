#pragma once

#include "base/ttl_cache.h"
#include "query/engine/postgres/session.h"

namespace assay::engine::postgres {

// Names the zone of a server that knows it only as a file, such as `localtime`. Thread-safe.
class ZoneNames {
 public:
  // A name with the same clock as the zone of `connection`, which must be idle. If there is none,
  // the server's own word.
  std::string of(Connection& connection, const CallContext& context);

 private:
  static constexpr double kCacheSeconds = 3600;

  TtlCache<std::string> names_{kCacheSeconds};
};

}  // namespace assay::engine::postgres
