#pragma once

#include "query/files/conversion/field_profile.h"
#include "query/files/conversion/schema_planner.h"
#include "query/files/conversion/table_input.h"

namespace assay::files {

// When some files show one date order or decimal mark and others the opposite, has each of them
// read again in its own. Returns whether any must be.
bool separate_habits(TableInput& input, const FieldProfile& profile);

// 1,5 in one program's file does not show that 1.234 in another's is over a thousand, nor does
// 31/03/2025 show the order of 03/04/2025. Files with different separators come from different
// programs, and so do sheets. Throws unreadable() when `schema` reads a member by another program's
// habits, or otherwise than the member is read on its own. Returns the columns that only a file of
// another name settles.
ColumnDoubts check_mixed_writers(const TableInput& input, const FieldProfile& profile,
                                 const Schema& schema);

}  // namespace assay::files
