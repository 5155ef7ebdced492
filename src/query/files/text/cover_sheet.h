#pragma once

#include "base/call_context.h"
#include "query/files/listing.h"

namespace assay::files {

// Whether a sheet's text has only titles and details such as "Author,Ann", and no header over rows.
bool reads_as_cover(const DataFile& text, const CallContext& context);

// Throws unreadable() if the workbook's first sheet only introduces the others, and no option says
// to read it. `text` is that sheet's text.
void refuse_cover_sheet(const DataFile& workbook, const DataFile& text, const CallContext& context);

}  // namespace assay::files
