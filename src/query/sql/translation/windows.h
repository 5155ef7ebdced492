#pragma once

#include "query/sql/translation/aggregates.h"

namespace assay::sql::translation {

// What OVER says, with its expressions translated.
struct Window {
  std::vector<Value> partition;
  std::vector<Ordering> order;
  std::int64_t frame = 0;  // The grammar's frameOptions.
  Value start;             // The offsets of the frame, where it has them.
  Value end;
};

// A window function, or an aggregate that is used as one.
Value over_window(const AggregateCall& call, const Window& window, const Locale& locale);

}  // namespace assay::sql::translation
