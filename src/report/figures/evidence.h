#pragma once

#include <set>

#include "report/figures/citation.h"
#include "report/figures/typed.h"

namespace assay::report {

// A claim that verify_numbers passed.
struct PassedClaim {
  double value = 0;
  json::Object shown;  // {label, formula, computed}
};

// All that a typed figure may agree with.
class Evidence {
 public:
  struct Support {
    std::optional<CellPlace> cell;
    const Table* counted = nullptr;  // The figure is its number of rows.
    const PassedClaim* claim = nullptr;
    bool is_threshold = false;  // A query compares with it, as in "delay > 15". So it is no claim.
    bool is_chance = false;     // Some cell agrees, but one of so many would.
  };

  // The tables must outlive this.
  Evidence(const Tables& tables, std::vector<PassedClaim> claims);

  // `passage` is the sentence or table row that it stands in.
  Support support(const Typed& typed, std::string_view passage) const;

 private:
  struct Cell {
    double size = 0;  // Without its sign.
    bool is_negative = false;
    bool stands_out = false;  // The first, last, least or greatest of its column.
    CellPlace place;
  };

  void add(const Table& table);
  std::span<const Cell> between(double least, double most) const;
  double chance_of(const Typed::Reading& reading) const;

  std::vector<Cell> cells_;  // By size.
  std::vector<const Table*> tables_;
  std::vector<PassedClaim> claims_;
  std::set<double> thresholds_;
};

}  // namespace assay::report
