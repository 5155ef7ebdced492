#pragma once

#include "query/files/table_copy.h"

namespace assay::files {

// A scratch table that grows is a layout, of a name and a type on each line, and parts of
// tab-separated rows in zstd. None ever changes. Users' stores hold these names.
std::string layout_file(std::string_view table);
std::string part_file(std::string_view table, std::int64_t first_row, std::int64_t end_row);

// The names of all of a table's files in `folder`, its layout first.
std::vector<std::string> part_files(const fs::path& folder, std::string_view table);

// Each such table in `folder`, by name, as far as its parts follow on without a gap. Its path is
// its last file's, so it is another file whenever it has grown.
std::map<std::string, DataFile> tables_in_parts(const fs::path& folder);

// Joins the parts into one file of zstd frames.
TableCopy copy_parts(const DataFile& file, const fs::path& target, const CallContext& context);

}  // namespace assay::files
