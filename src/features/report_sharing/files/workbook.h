#pragma once

#include "features/reports/page/report_store.h"

namespace assay::report_sharing {

// Writes a report as an Excel workbook: a first sheet about the report, and then one for each table
// and chart, with its rows and its SQL. Returns the warnings of WorkbookWriter::close().
std::vector<std::string> write_workbook(const reports::SavedReport& report,
                                        reports::Tables& results, const fs::path& file,
                                        std::uint64_t max_bytes);

}  // namespace assay::report_sharing
