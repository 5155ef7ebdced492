#pragma once

#include <mutex>

#include "base/file.h"

namespace assay::engine::embedded {

// This process's own folder below `parent`, made on first need and removed at the end. Making it
// also clears away those of processes that were killed. Thread-safe.
class WorkFolder {
 public:
  explicit WorkFolder(fs::path parent) : parent_(std::move(parent)) {}
  ~WorkFolder();

  // Holds the files that the engine reads as tables.
  fs::path tables() { return path() / "tables"; }
  fs::path path();

 private:
  fs::path parent_;
  std::mutex mutex_;
  fs::path path_;
  Descriptor lock_;
};

}  // namespace assay::engine::embedded
