#pragma once

#include "query/sql/text/edits.h"
#include "query/sql/text/sql_text.h"

namespace assay::snapshots {

// Makes now(), today() and their like give `time`, so that "the last 30 days" of the past are that
// moment's. Throws INVALID_ARGUMENT for a form that reads the clock and cannot be set.
void stop_clock(const sql::SqlText& text, const json::Object& params, const sql::Dialect& dialect,
                std::int64_t time, sql::Edits& edits);

}  // namespace assay::snapshots
