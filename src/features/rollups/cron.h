#pragma once

#include <bitset>
#include <optional>
#include <string_view>

#include "base/calendar/calendar.h"

namespace assay::rollups {

// The minutes that a cron expression names.
class Cron {
 public:
  // Five fields, or six of which the first is one second. Nothing for any other text, and for a
  // time that never comes.
  static std::optional<Cron> parse(std::string_view text);

  // The first such minute that starts after `time`.
  std::optional<Moment> next_after(Moment time) const;

 private:
  using Field = std::bitset<60>;

  bool has_day(Moment day) const;

  Field minutes_;
  Field hours_;
  Field days_;
  Field months_;
  Field weekdays_;
  bool takes_either_day_ = false;  // When both the days and the weekdays are restricted.
};

}  // namespace assay::rollups
