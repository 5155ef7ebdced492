#pragma once

#include "query/files/conversion/reading_pass.h"

namespace assay::files {

// A Parquet file of a copy.
struct Part {
  CopyCache::File file;
  std::size_t blocks = 0;
};

// Makes the files of the table's copy: one, or a large one from `earlier` and its tail. It copies
// the blocks that `schema` leaves as they are, and converts the others again. The pieces of
// `input`, which are in `earlier` or in `draft`, are then in the result. Throws unreadable().
std::vector<CopyCache::File> pack_pieces(TableInput& input, const Schema& schema,
                                         std::span<const Part> earlier, Draft& draft);

}  // namespace assay::files
