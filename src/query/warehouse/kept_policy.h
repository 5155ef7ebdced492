#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "query/warehouse/warehouse.h"

// What a policy means for rows, values and names that assay keeps.
namespace assay::warehouse {

// A sentence on why the policy keeps rows that were read earlier from the caller of `context`, or
// nothing. It objects if they hold more than that caller may see. It also objects if they hold
// less, since they would pass for the whole, unless the caller is their maker or is unknown.
// Warehouse::may_still_read() asks this too.
std::optional<std::string> policy_objection(const Warehouse& warehouse,
                                            std::span<const Origin> origins,
                                            const CallContext& context);
// Throws NOT_ALLOWED for an objection. `what` starts a sentence, as "The sandbox s" does.
void check_policy(const Warehouse& warehouse, std::span<const Origin> origins,
                  std::string_view what, const CallContext& context);

// `origins` for rows that answer for their tables to everyone, their maker included.
Origins without_maker(Origins origins);
// Cubes, observations and alerts are for everyone, so they are read with the view that the policy
// gives every admin. Throws NOT_ALLOWED if the caller of `context` read `origins` with another.
void check_common_view(const Warehouse& warehouse, const Origins& origins, std::string_view what,
                       const CallContext& context);
// Whether the caller of `context` sees all that every admin does, of every table.
bool has_common_view(const Warehouse& warehouse, const CallContext& context);

// The message of a failure that was stored, as the caller of `context` may read it. An engine's
// message can quote any value that it read.
std::string stored_error(const Warehouse& warehouse, std::string message,
                         const CallContext& context);

// Access::key() for the caller of `context`. It is empty when the policy hides nothing from them.
std::string view_key(const Source& source, const CallContext& context);
std::string view_key(const Warehouse& warehouse, const CallContext& context);

// Whether the policy hides any of a table from the caller of `context`, if only its single rows.
bool hides_any_of(const Source& source, const sql::TableName& table, const CallContext& context);
bool is_denied(const Source& source, const sql::TableName& table, const CallContext& context);
// The origin of what the caller of `context` learns of a table without a statement.
Origin origin_of_description(const Source& source, const sql::TableName& table,
                             const CallContext& context);

}  // namespace assay::warehouse
