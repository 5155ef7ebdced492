#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <tuple>
#include <vector>

namespace assay::files {

// The offsets from UTC that a column's times are written with.
class OffsetHistory {
 public:
  void add(int offset, std::int64_t instant);
  void merge(const OffsetHistory& other);

  // A time zone whose clocks show every one of the times as it is written, if assay knows one.
  std::optional<std::string> zone() const;

  static auto saved_members(auto& self) { return std::tie(self.periods_, self.is_irregular_); }

 private:
  // The times with one offset, in a stretch too short for clocks to change and change back.
  struct Period {
    int offset = 0;
    std::int64_t stretch = 0;
    std::int64_t first = 0;
    std::int64_t last = 0;

    static auto saved_members(auto& self) {
      return std::tie(self.offset, self.stretch, self.first, self.last);
    }
  };

  std::vector<Period> periods_;  // By offset, and then by stretch.
  bool is_irregular_ = false;    // There were too many periods to keep.
};

}  // namespace assay::files
