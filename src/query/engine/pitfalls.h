#pragma once

#include <cstdint>
#include <functional>
#include <set>
#include <string>
#include <vector>

#include "base/call_context.h"
#include "query/sql/names.h"

namespace assay::engine {

// Something about a file's table that makes some statements' numbers wrong, and not others'.
struct Pitfall {
  enum class Kind : std::uint8_t {
    // Rows that differ in `key` must not be added up:
    kCurrencies,  // In `columns`, unless those are converted. Without a remedy, it only warns.
    kFiles,       // In `columns`, where "*" is a count. With none, in any column or by counting.
    kLostColumn,  // In `columns`, where only some of the rows are from the files `lacking`.
    // These have no `key`:
    kMergedCodes,  // Values of `columns` that are equal may have been written differently.
    kPercents,     // In `columns`, 45% is 45.
    kFractions,    // In `columns`, 45% is 0.45.
    kHiddenNulls,  // The lists or structs in `columns` are read as empty where they are NULL.
    kHiddenItems,  // So are the items of `columns`.
  };

  Kind kind = Kind::kCurrencies;
  sql::TableName table;
  std::string key;
  std::set<std::string> columns;
  std::vector<std::string> lacking;
  std::string cause;  // Sentences.
  std::string remedy;
};

// Those of a query's tables. Those of sums and of NULLs can take a look at the rows to find, so
// they are left out unless the search `is_thorough`.
using FindPitfalls = std::function<std::vector<Pitfall>(bool is_thorough, const CallContext&)>;

}  // namespace assay::engine
