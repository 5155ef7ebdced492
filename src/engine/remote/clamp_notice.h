#pragma once

#include <utility>
#include "engine/rows.h"

namespace assay::engine::remote {

// For a server that may not be told to extend its dates, and so moves one that it cannot hold to
// the nearer end of its range. This warns when such an end shows in a result.
class ClampNotice final : public ForwardingSink {
 public:
  using ForwardingSink::ForwardingSink;

  bool row(std::span<Cell> cells) override {
    for (const Cell& cell : cells) {
      const bool is_end = cell.json.starts_with("\"1970-01-01") ||
                          cell.json.starts_with("\"2149-06-0") ||
                          cell.json.starts_with("\"2106-02-0");
      if (is_end) warn_once();
    }
    return ForwardingSink::row(cells);
  }

  void warn_once() {
    if (std::exchange(has_warned_, true)) return;
    warn(
        "Here toStartOfMonth(), toDate() and the like put any date before 1970 or after 2105 at an "
        "end of ClickHouse's range. For those, use toYear(), toMonth() and toDate32().");
  }

 private:
  bool has_warned_ = false;
};

}  // namespace assay::engine::remote
