#pragma once

#include <mutex>

#include "platform/search/index.h"
#include "server/mcp/registry.h"

namespace assay::mcp {

// Ranks a registry's tools, which it indexes at the first search. Thread-safe.
class ToolSearch {
 public:
  struct Match {
    const Tool* tool;
    double score;
  };

  explicit ToolSearch(const Registry& registry) : registry_(registry) {}

  // The matching tools that `caller` may call, best first.
  std::vector<Match> find(std::string_view query, const Caller& caller);

 private:
  const Registry& registry_;
  std::once_flag indexed_;
  std::vector<const Tool*> tools_;
  search::Index index_;
};

}  // namespace assay::mcp
