#pragma once

#include <string>
#include <vector>

#include "base/caller.h"
#include "platform/store/store.h"
#include "query/warehouse/warehouse.h"

namespace assay::warehouse {

struct SavedQuery {
  std::string name;
  std::string description;
  QueryRequest request;  // Its params are the defaults.
  std::int64_t created_at = 0;
  std::int64_t updated_at = 0;
};

// Each caller's own. Thread-safe.
class SavedQueries {
 public:
  explicit SavedQueries(store::Store& store) : store_(store) {}

  // Throws INVALID_ARGUMENT for a name that is taken, unless it `overwrites`.
  SavedQuery save(const SavedQuery& query, bool overwrites, const Caller& owner);

  // find() and remove() throw NOT_FOUND, with the nearest names.
  SavedQuery find(const std::string& name, const Caller& caller);
  void remove(const std::string& name, const Caller& caller);

  // By name, from the one after `after`.
  std::vector<SavedQuery> list(const std::string& after, std::int64_t limit, const Caller& caller);

 private:
  Error missing(const std::string& name, const Caller& caller);

  store::Store& store_;
};

}  // namespace assay::warehouse
