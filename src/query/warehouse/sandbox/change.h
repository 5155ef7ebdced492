#pragma once

#include <optional>
#include <string>
#include <vector>

#include "query/engine/embedded/temporary_engine.h"
#include "query/warehouse/copies/text_columns.h"
#include "query/warehouse/origin.h"
#include "query/warehouse/sandbox/amount_tracker.h"
#include "query/warehouse/sandbox/pitfall_tracker.h"

namespace assay::warehouse {

struct Change {
  std::optional<std::uint64_t> rows_affected;  // Of an INSERT, UPDATE or DELETE.
  std::vector<std::string> warnings;
  Origins origins;  // Of the sandbox's rows, for the audit log.
};

// Runs a write that the guard has admitted, as standard SQL means it, and waits for its end.
// After a failure, part of it may have happened. `text_columns` are those of the tables that it
// names, and gain each name that the write passes one on to.
Change apply_change(engine::embedded::TemporaryEngine& temporary, const std::string& sql,
                    TextColumns& text_columns, PitfallTracker& pitfalls, AmountTracker& amounts,
                    const CallContext& context);

}  // namespace assay::warehouse
