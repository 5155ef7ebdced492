#include "query/warehouse/copies/unfinished_scan.h"

#include <fmt/core.h>

#include "base/error.h"

namespace assay::warehouse {

void check_scan_completed(store::Store& store, const sql::TableName& table, std::string_view sql) {
  if (sql.find(kPartialScanMark) != std::string_view::npos) return;
  // A scan's table is named rpc_<kind>_<id>.
  const std::string id = table.table.substr(table.table.rfind('_') + 1);
  const auto found = store.run("SELECT status FROM scans WHERE id = $1", {id});
  const std::string status = found.empty() ? "pending" : found.front().text(0);
  if (status == "completed") return;
  if (status == "failed") {
    throw Error(
        ErrorCode::kUnavailable,
        fmt::format("The scan {} failed, so the rows of {} cannot be trusted.", id, table.text()),
        "rpc_scan_status says why. Start a new scan.");
  }
  throw Error(ErrorCode::kUnavailable,
              fmt::format("The scan {} has not completed, so {} may lack rows.", id, table.text()),
              fmt::format("rpc_scan_status follows it, and rpc_scan_resume goes on with one that "
                          "has stopped. To read the rows so far, put {} in the SQL.",
                          kPartialScanMark));
}

}  // namespace assay::warehouse
