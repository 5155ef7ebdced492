#pragma once

#include "features/reports/page/sheet.h"

namespace assay::reports {

// Writes {{table:RESULT_ID ...}}, and adds its entry to the page's data.
void write_data_table(Sheet& sheet, const Directive& directive);

}  // namespace assay::reports
