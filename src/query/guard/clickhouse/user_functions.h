#pragma once

#include <map>
#include <mutex>
#include <set>
#include <string>

#include "base/ttl_cache.h"
#include "query/engine/engine.h"
#include "query/guard/clickhouse/references.h"

namespace assay::guard::clickhouse {

// The functions that a server's users have made. Thread-safe.
class UserFunctions {
 public:
  explicit UserFunctions(engine::Engine& engine) : engine_(engine) {}

  // Those that `referenced` names, each with its lambda, or with no text when it is a program.
  std::map<std::string, std::string> find(const ReferencedObjects& referenced,
                                          const CallContext& context);

 private:
  bool is_settled(const std::string& name);

  engine::Engine& engine_;
  std::mutex mutex_;
  std::set<std::string> built_in_;  // No user's function can take one of these names.
  // Listing the functions takes a server longer than most queries.
  TtlCache<bool> absent_{5};
};

}  // namespace assay::guard::clickhouse
