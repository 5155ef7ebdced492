#pragma once

#include <functional>
#include <optional>
#include <string>

#include "query/engine/amounts.h"
#include "query/engine/engine.h"
#include "query/engine/pitfalls.h"

namespace assay::engine {

// Tells the unit of a column of a query's tables, as Meaning has it. `table` is database.table.
using UnitColumns = std::function<std::string(std::string_view table, std::string_view column)>;

// For an engine that can tell, without a query, whether its tables have changed. Thread-safe.
class TableVersions {
 public:
  // A query's tables as they were at one time.
  struct Pinned {
    // Text that differs whenever the tables' columns may. Nothing when the engine cannot tell.
    std::optional<std::string> version;
    // As Engine::run(), but a file that has grown since is not read again.
    std::function<void(const Query&, RowSink&, const CallContext&)> run;
    AmountColumns amounts;
    UnitColumns units;
    FindPitfalls pitfalls;
  };

  virtual ~TableVersions() = default;

  // Reads those files of `query` that are new or have changed.
  virtual Pinned pin_tables(const Query& query, const CallContext& context) = 0;
};

}  // namespace assay::engine
