#pragma once

#include <map>
#include <memory>
#include <mutex>

#include "features/catalog/catalog.h"
#include "query/warehouse/source.h"

namespace assay::catalog {

// A source's own tables, views and comments, as each database role sees them. Thread-safe.
class LiveCatalog {
 public:
  explicit LiveCatalog(const warehouse::Source& source) : source_(source) {}

  const warehouse::Source& source() const { return source_; }
  // The source's tables, from a cache. The slower they are to list, the longer they are cached, up
  // to a minute.
  std::shared_ptr<const Catalog> current(const CallContext& context);
  void forget();

 private:
  struct View {
    std::timed_mutex mutex;
    std::vector<engine::TableOutline> outlines;
    std::shared_ptr<const Catalog> catalog;
    Stopwatch age;
    std::atomic<double> kept_seconds = 0;
  };

  std::shared_ptr<View> view_of(const std::string& role);

  const warehouse::Source& source_;

  std::mutex mutex_;
  std::map<std::string, std::shared_ptr<View>> views_;
};

}  // namespace assay::catalog
