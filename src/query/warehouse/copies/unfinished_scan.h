#pragma once

#include <string_view>

#include "platform/store/store.h"
#include "query/sql/names.h"

namespace assay::warehouse {

// In a statement that wants the rows which a scan has read so far. As part of the SQL, it stays
// with a receipt or a saved query.
inline constexpr std::string_view kPartialScanMark = "/* partial scan */";

// Throws UNAVAILABLE unless the scan that fills `table` has completed, or `sql` has the mark.
void check_scan_completed(store::Store& store, const sql::TableName& table, std::string_view sql);

}  // namespace assay::warehouse
