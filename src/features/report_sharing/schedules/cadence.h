#pragma once

#include "base/calendar/calendar.h"

namespace assay::report_sharing {

// When a schedule is due. All times are Unix milliseconds.
class Cadence {
 public:
  // `day` counts from 1 within a week, a month or a quarter's first month. `at` is such as "08:00".
  // Throws INVALID_ARGUMENT naming the argument that is unfit.
  Cadence(std::string_view every, std::int64_t day, std::string_view at, std::string_view zone);

  const Zone& zone() const { return zone_; }
  // The latest time at which it was due, which may be `now`.
  std::int64_t last_due(std::int64_t now) const;
  // The first time after `now` at which it is due.
  std::int64_t next_due(std::int64_t now) const;

 private:
  // When it is due in the period that lies `periods` after the one that `now` is in.
  std::int64_t due_in(std::int64_t now, std::int64_t periods) const;

  Grain grain_;
  std::int64_t day_;
  std::int64_t seconds_ = 0;  // Since midnight, or for an hourly one since the full hour.
  Zone zone_;
};

}  // namespace assay::report_sharing
