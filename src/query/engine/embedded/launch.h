#pragma once

#include <cstdint>

#include "base/file.h"

namespace assay::engine::embedded {

// What it takes to start an engine process.
struct Launch {
  fs::path program;  // Started with kChildArgument to become the engine process.
  fs::path library;  // libchdb.so
  fs::path work_root;
  std::int64_t memory_bytes = 0;  // For one query.
  fs::path cache_folder;          // Keeps the copies of text files between processes.
  std::int64_t cache_bytes = 0;
};

}  // namespace assay::engine::embedded
