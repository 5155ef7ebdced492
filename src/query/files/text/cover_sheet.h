#pragma once

#include "base/call_context.h"
#include "query/files/listing.h"

namespace assay::files {

// Throws unreadable() if the workbook's first sheet only introduces the others, and no option says
// to read it. `text` is that sheet's text.
void refuse_cover_sheet(const DataFile& workbook, const DataFile& text, const CallContext& context);

}  // namespace assay::files
