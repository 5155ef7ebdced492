#pragma once

#include "query/files/conversion/field_profile.h"
#include "query/files/conversion/schema.h"
#include "query/files/conversion/table_input.h"

namespace assay::files {

// 1,5 in one program's file does not show that 1.234 in another's is over a thousand, nor does
// 31/03/2025 show the order of 03/04/2025. Files with different separators come from different
// programs, and so do sheets. Throws unreadable() when `schema` reads a member by another program's
// habits, or otherwise than the member is read on its own. Returns warnings of lesser doubts.
std::vector<std::string> check_mixed_writers(const TableInput& input, const FieldProfile& profile,
                                             const Schema& schema);

}  // namespace assay::files
