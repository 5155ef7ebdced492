#pragma once

#include "base/text.h"
#include "engine/rows.h"

namespace assay::engine {

// Passes a result on, with a warning when its instants are written in UTC while the database works
// in another zone: midnight there can look like the day before.
class ZoneNotice final : public ForwardingSink {
 public:
  ZoneNotice(RowSink& sink, std::string zone) : ForwardingSink(sink), zone_(std::move(zone)) {}

  void begin(std::vector<Column> columns) override {
    // A ClickHouse type that names its zone is written in that zone.
    const auto is_in_utc = [](const Column& column) {
      return column.shape == Shape::kInstant && !contains(column.type, '\'');
    };
    if (!is_one_of(zone_, {"UTC", "Etc/UTC", "UCT", "GMT", "Etc/GMT", "Universal", "Zulu"}) &&
        std::ranges::any_of(columns, is_in_utc)) {
      warn(
          "Instants are shown in UTC. The database cuts them into days and hours in its own "
          "zone, " +
          zone_ + ".");
    }
    ForwardingSink::begin(std::move(columns));
  }

 private:
  std::string zone_;
};

}  // namespace assay::engine
