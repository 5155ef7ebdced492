#pragma once

#include <memory>
#include <vector>

#include "platform/journal/journal.h"
#include "platform/store/source_ids.h"
#include "query/warehouse/copies/exports.h"
#include "query/warehouse/copies/scratch.h"
#include "query/warehouse/jobs.h"
#include "query/warehouse/warehouse.h"
#include "server/mcp/dispatcher.h"
#include "toolkit/settings.h"

namespace assay::toolkit {

// Owns objects, and destroys them in the opposite order to that of their making. An object may so
// refer to any that was made before it.
class Owner {
 public:
  Owner() = default;
  Owner(const Owner&) = delete;
  Owner& operator=(const Owner&) = delete;
  ~Owner() {
    while (!objects_.empty()) objects_.pop_back();
  }

  template <class Object, class... Arguments>
  Object& make(Arguments&&... arguments) {
    return keep(std::make_unique<Object>(std::forward<Arguments>(arguments)...));
  }

  template <class Object>
  Object& keep(std::unique_ptr<Object> object) {
    Object& kept = *object;
    objects_.emplace_back(std::move(object));
    return kept;
  }

 private:
  std::vector<std::shared_ptr<void>> objects_;
};

// What a module may use before the warehouse exists. What `owner` holds outlives the warehouse.
struct Storage {
  const Settings& settings;
  store::Store& store;
  store::SourceIds& source_ids;
  Owner& owner;
};

// What a module may use of the lower layers. What `owner` holds ends before any of them does.
struct Services {
  const Settings& settings;
  store::Store& store;
  warehouse::Warehouse& warehouse;
  warehouse::Exports& exports;
  warehouse::Scratch& scratch;
  warehouse::Jobs& jobs;
  journal::Journal& journal;
  mcp::Dispatcher& dispatcher;
  Owner& owner;
};

// False until the first use has made a store. Scheduled work asks this, so as not to make one.
bool has_store(const Settings& settings);

// Makes copies of at most `gibibytes`.
warehouse::Copier copier_for(const Settings& settings, double gibibytes);

}  // namespace assay::toolkit
