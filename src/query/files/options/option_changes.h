#pragma once

#include "base/json.h"
#include "query/files/table_options.h"

// A table's options as users write them. Each function throws INVALID_ARGUMENT naming the option.
namespace assay::files {

// `options`, with each member of `changes` set, or removed where it is null. The members of `types`
// are set and removed one by one.
TableOptions with_changes(const TableOptions& options, const json::Object& changes);

// Checks the names of the time zone, the encoding and the types, which this machine must know.
void check_names(const TableOptions& options);

}  // namespace assay::files
