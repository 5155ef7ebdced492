#pragma once

#include <string>
#include <vector>

#include "base/call_context.h"
#include "query/files/listing.h"

namespace assay::files {

// Each call reads an .xlsx, .xlsm, .xls or .ods file in a confined process, whatever its name ends
// in, and throws unreadable().

// The names of the sheets that hold a value: the visible ones in their order, then the hidden ones.
// Never empty.
std::vector<std::string> list_sheets(const fs::path& workbook, const CallContext& context);

// A sheet as delimited text, with a record for each of its rows.
struct SheetText {
  DataFile file;  // The workbook's, with the path, the format and the options that read the text.
  std::vector<std::string> warnings;
  std::vector<std::string> notes;
};

// Writes the sheet `workbook.options.sheet`, or else the first of list_sheets(), to the new file
// `target`. The caller removes that file.
SheetText write_sheet_text(const DataFile& workbook, const fs::path& target,
                           const CallContext& context);

}  // namespace assay::files
