#pragma once

#include "base/call_context.h"
#include "query/files/listing.h"
#include "query/files/text/csv_splitter.h"

namespace assay::files {

struct FoundDialect {
  CsvDialect dialect;
  bool are_escapes_settled = false;
  char rejected_separator = 0;  // In a file of one column: a character that splits most values.
};

// Decides from the start of the file. Throws unreadable().
FoundDialect find_dialect(const DataFile& file, const CallContext& context);

// Decides from the whole file.
bool has_backslash_escapes(const DataFile& file, char separator, const CallContext& context);

}  // namespace assay::files
