#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "base/ttl_cache.h"
#include "query/engine/embedded/loaded_table.h"
#include "query/engine/engine.h"

// The engine counts the compressed bytes that it reads of Parquet files. It reads a text file from
// a Parquet copy, and all of that copy counts as the size of the text.
namespace assay::engine::embedded {

struct TableBytes {
  double counted = 0;  // What reading all of the tables counts as.
  double scale = 1;    // What each byte that the engine reads of them counts as.
};
TableBytes bytes_of(const LoadedTables& tables);

struct FileScan {
  double bytes = 0;       // That the statement is sure to read.
  bool is_short = false;  // It takes the first rows of its tables, and reads no others.
};

// Works out what a statement would read, from its plan and the files' footers. Thread-safe.
class FileScans {
 public:
  // `engine` must outlive it.
  explicit FileScans(Engine& engine) : engine_(engine) {}

  // Nothing is sure of a filtered read, since the engine skips partitions and row groups as it
  // goes.
  FileScan estimate(const Query& query, const LoadedTables& tables, const CallContext& context);

 private:
  // The files of one schema.
  struct Layout {
    double rows = 0;
    std::map<std::string, double> bytes;  // By column.
  };

  std::vector<Layout> layouts(const LoadedTable& table, const CallContext& context);

  static constexpr double kLayoutSeconds = 3600;

  Engine& engine_;
  TtlCache<std::vector<Layout>> layouts_{kLayoutSeconds, /*max_entries=*/256};
};

}  // namespace assay::engine::embedded
