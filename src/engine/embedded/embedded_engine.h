#pragma once

#include <memory>
#include <vector>

#include "base/file.h"
#include "engine/engine.h"
#include "sql/scope.h"

namespace assay::engine::embedded {

struct Options {
  fs::path program;  // Started with kChildArgument to become the engine process.
  fs::path library;  // libchdb.so
  fs::path work_root;
  std::vector<fs::path> data;    // Files and folders to serve.
  std::vector<fs::path> hidden;  // Folders never to serve.
  sql::Scope scope;
  std::int64_t memory_bytes = 0;  // For one query.
};

// ClickHouse in a confined child process, with the user's files as its tables. Nothing is read,
// written or started until it is needed.
std::unique_ptr<Engine> make_engine(Options options);

}  // namespace assay::engine::embedded
