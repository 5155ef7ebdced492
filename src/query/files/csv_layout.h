#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "base/call_context.h"
#include "query/files/listing.h"

namespace assay::files {

// Where the table is in a delimited file.
struct CsvLayout {
  char separator = ',';
  std::vector<std::string> header;  // As written; empty names when the file has none.
  bool has_header = true;
  std::uint64_t first_data_line = 1;  // Records that start before it are not data.
  std::vector<std::string> preamble;  // The lines above the header.
  bool is_doubtful = false;           // The preamble could be the header of a narrower table.
};

// Decides from the file's first records. Throws unreadable().
CsvLayout detect_layout(const DataFile& file, const CallContext& context);

}  // namespace assay::files
