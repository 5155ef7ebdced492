#pragma once

#include "base/text.h"
#include "query/engine/notices.h"
#include "query/engine/rows.h"

namespace assay::engine {

// Passes a result on, with a warning when its instants are written in UTC while the database works
// in another zone: midnight there can look like the day before.
class ZoneNotice final : public ForwardingSink {
 public:
  ZoneNotice(RowSink& sink, std::string zone) : ForwardingSink(sink), zone_(std::move(zone)) {}

  void begin(std::vector<Column> columns) override {
    bool is_shifted = false;
    for (Column& column : columns) {
      if (column.shape != Shape::kInstant) continue;
      // A ClickHouse type that names its zone is written in that zone.
      const std::vector<std::string> parts = split(column.type, '\'');
      const std::string& zone = parts.size() > 1 ? parts[1] : zone_;
      if (is_one_of(zone, {"UTC", "Etc/UTC", "UCT", "GMT", "Etc/GMT", "Universal", "Zulu"}))
        continue;
      column.zone = zone;
      is_shifted = is_shifted || parts.size() == 1;
    }
    if (is_shifted)
      warn(std::string(kUtcNoticeStart) +
           " The database cuts them into days and hours in its own zone, " + zone_ + ".");
    ForwardingSink::begin(std::move(columns));
  }

 private:
  std::string zone_;
};

}  // namespace assay::engine
