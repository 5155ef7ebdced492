#pragma once

#include "query/warehouse/copies/scratch_names.h"
#include "query/warehouse/source.h"

namespace assay::warehouse {

// Whether a policy keeps the copy of that name from the caller.
using IsWithheld = std::function<bool(const std::string&, const CallContext&)>;

// A copy's columns and size tell of what its database role may read. So from now on `source` lists
// and describes a scratch table only for that role, and unless it is withheld. `names` must outlive
// those calls.
void hide_other_roles_copies(Source& source, ScratchNames& names, IsWithheld is_withheld);

// NOT_ALLOWED, for a table of another role.
Error copied_by_other_role(const sql::TableName& table);

}  // namespace assay::warehouse
