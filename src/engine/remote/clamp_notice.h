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
      if (!is_end || std::exchange(has_warned_, true)) continue;
      warn(
          "A date here is at an end of ClickHouse's range, where toStartOfMonth(), toDate() and "
          "the like put any date "
          "before 1970 or after 2105. For those, use toYear(), toMonth() and toDate32().");
    }
    return ForwardingSink::row(cells);
  }

 private:
  bool has_warned_ = false;
};

}  // namespace assay::engine::remote
