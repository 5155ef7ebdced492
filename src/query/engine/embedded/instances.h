#pragma once

#include <functional>
#include <list>

#include "query/engine/embedded/instance.h"

namespace assay::engine::embedded {

// The processes of one engine. Short queries share a common one. A caller who runs long queries has
// one to themselves meanwhile, so that nobody else's query can end it. Thread-safe.
class Instances {
 public:
  explicit Instances(std::function<std::shared_ptr<Instance>()> start) : start_(std::move(start)) {}

  // A process that may read `tables`. A process that is replaced lives on until its last lease
  // ends, which must be before this object does.
  std::shared_ptr<Instance> lease(const LoadedTables& tables, bool is_long,
                                  const CallContext& context);
  // Null before its first use.
  std::shared_ptr<Instance> common();

 private:
  struct Reserved {
    std::string caller;
    std::size_t leases = 0;
    std::shared_ptr<Instance> instance;
  };

  void renew(std::shared_ptr<Instance>& instance, const LoadedTables& tables);
  void release(std::list<Reserved>::iterator reserved);

  std::function<std::shared_ptr<Instance>()> start_;
  std::mutex mutex_;
  std::shared_ptr<Instance> common_;
  std::list<Reserved> reserved_;  // At most one has no lease. It is kept for the next caller.
};

}  // namespace assay::engine::embedded
