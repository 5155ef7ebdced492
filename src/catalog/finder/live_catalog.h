#pragma once

#include <memory>
#include <mutex>

#include "catalog/catalog.h"
#include "warehouse/source.h"

namespace assay::catalog {

// A source's own tables, views and comments. Thread-safe.
class LiveCatalog {
 public:
  explicit LiveCatalog(const warehouse::Source& source) : source_(source) {}

  const warehouse::Source& source() const { return source_; }
  // As of a moment ago: the slower the source's catalog, the longer, up to a minute.
  std::shared_ptr<const Catalog> current(const Control& control);
  void forget();

 private:
  const warehouse::Source& source_;
  std::timed_mutex mutex_;
  std::vector<engine::TableOutline> outlines_;
  std::shared_ptr<const Catalog> catalog_;
  Stopwatch age_;
  std::atomic<double> kept_seconds_ = 0;
};

}  // namespace assay::catalog
