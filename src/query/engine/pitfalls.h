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
  // Users' stores hold these numbers.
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
  std::string key;  // Empty in a copy that lacks the column.
  // Of such a copy: rows that agree in any one of these columns had the same key. For kLostColumn,
  // they agree in whether it is NULL.
  std::vector<std::string> stand_ins;
  std::set<std::string> columns;
  std::vector<std::string> lacking;
  bool is_picked = false;  // Whether these are the rows of files that were chosen by name.
  std::string cause;       // Sentences.
  std::string remedy;

  bool is_of_sums() const { return kind <= Kind::kLostColumn && !remedy.empty(); }
};

// Those of a query's tables. The first search of a file's table can take a look at its rows.
using FindPitfalls = std::function<std::vector<Pitfall>(const CallContext&)>;

}  // namespace assay::engine
