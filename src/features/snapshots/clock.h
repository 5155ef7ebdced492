#pragma once

#include "query/sql/text/sql_text.h"

namespace assay::monitor {

// Makes now(), today() and their like give `time`, so that "the last 30 days" of the past are that
// moment's. Throws INVALID_ARGUMENT for a form that reads the clock and cannot be set.
void stop_clock(const SqlText& text, const json::Object& params, const engine::Dialect& dialect,
                std::int64_t time, Edits& edits);

}  // namespace assay::monitor
