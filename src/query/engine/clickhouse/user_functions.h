#pragma once

#include <map>
#include <mutex>
#include <set>
#include <string>

#include "base/ttl_cache.h"
#include "query/engine/engine.h"

namespace assay::engine::clickhouse {

// The functions that a server's users have made. Thread-safe.
class UserFunctions {
 public:
  explicit UserFunctions(Engine& engine) : engine_(engine) {}

  // The users' functions among `names`, each with its lambda, or with no text when it is a program.
  std::map<std::string, std::string> find(std::set<std::string> names, const CallContext& context);

 private:
  bool is_settled(const std::string& name);

  Engine& engine_;
  std::mutex mutex_;
  std::set<std::string> built_in_;  // No user's function can take one of these names.
  // Listing the functions takes a server longer than most queries.
  TtlCache<bool> absent_{5};
};

}  // namespace assay::engine::clickhouse
