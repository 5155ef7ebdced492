#pragma once

#include "query/warehouse/copies/file_sink.h"
#include "query/warehouse/warehouse.h"

namespace assay::warehouse {

class WorkbookWriter;

// Streams a whole result into a new Excel workbook, with its SQL on a second sheet. `context` gives
// the time limit. Throws TOO_LARGE beyond `max_bytes` or a limit of Excel's.
Copied copy_to_xlsx(const Admitted& query, const fs::path& file, std::uint64_t max_bytes,
                    const CallContext& context);

// Adds a query's SQL, params and source to the last sheet, with those of its parts.
void add_query_notes(WorkbookWriter& workbook, const QueryRequest& query);

}  // namespace assay::warehouse
