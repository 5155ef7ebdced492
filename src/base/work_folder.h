#pragma once

#include <mutex>

#include "base/file.h"

namespace assay {

// This process's own folder below `parent`, made on first need and removed at the end. Making it
// also clears away those of processes that were killed. Thread-safe.
class WorkFolder {
 public:
  explicit WorkFolder(fs::path parent) : parent_(std::move(parent)) {}
  ~WorkFolder();

  // Whether the process that made `folder` still lives.
  static bool is_in_use(const fs::path& folder);

  fs::path subfolder(std::string_view name);
  fs::path path();

 private:
  fs::path parent_;
  std::mutex mutex_;
  fs::path path_;
  Descriptor lock_;
};

}  // namespace assay
