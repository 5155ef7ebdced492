#pragma once

#include <atomic>
#include <cstdint>
#include <set>

#include "query/files/conversion/copy_cache.h"
#include "query/files/table_copy.h"

namespace assay::files {

// How far a conversion has come. Any thread may look.
struct ConversionProgress {
  std::atomic<std::uint64_t> read_bytes = 0;         // Of text that was converted.
  std::atomic<std::uint64_t> reconverted_bytes = 0;  // Under a schema that later values changed.
};

struct ConversionSettings {
  CopyCache* cache = nullptr;
  ConversionProgress* progress = nullptr;
  std::set<fs::path> growing;  // The files to read only up to their last whole line.

  std::size_t chunk_bytes = std::size_t{1} << 20U;
  // Less text is converted again more quickly than its copy is kept.
  std::uint64_t least_kept_bytes = std::uint64_t{256} << 10U;
  // A smaller copy is rewritten with its new rows, so that it stays one file, in order.
  std::uint64_t least_tailed_bytes = std::uint64_t{16} << 20U;
};

// Writes a table of text files or workbooks to `target` as Parquet, on all cores and in memory that
// does not grow with its length. Each column's type holds every one of its values. What the cache
// has of the table is not converted again. Throws unreadable().
TableCopy convert_table(const DataFile& table, const fs::path& target,
                        const ConversionSettings& settings, const CallContext& context);

// Whether the cache has a copy of some state of the table.
bool is_kept(const DataFile& table, const CopyCache& cache);

}  // namespace assay::files
