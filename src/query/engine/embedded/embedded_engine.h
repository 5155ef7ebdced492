#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "base/file.h"
#include "query/engine/embedded/launch.h"
#include "query/engine/engine.h"
#include "query/files/table_options.h"
#include "query/sql/scope.h"

namespace assay::engine::embedded {

struct Options {
  Launch launch;
  std::vector<fs::path> data;    // Files and folders to serve.
  std::vector<fs::path> hidden;  // Folders never to serve.
  fs::path scratch;              // The folder of the Parquet files that assay makes.
                     // Brings that folder up to date. It is called before each look at the files.
  std::function<void()> refresh_scratch = [] {};
  sql::Scope scope;
  // What users have said about their tables. It gives the same pointer while that is unchanged.
  std::function<std::shared_ptr<const files::OptionsByTable>()> table_options = [] {
    return nullptr;
  };
};

// ClickHouse in a confined child process, with the user's files as its tables. Nothing is read,
// written or started until it is needed.
std::unique_ptr<Engine> make_engine(Options options);

}  // namespace assay::engine::embedded
