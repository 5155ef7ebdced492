#pragma once

#include <set>

#include "features/reports/figures/citation.h"
#include "features/reports/figures/mentions.h"
#include "features/reports/figures/passed_claim.h"
#include "features/reports/figures/typed.h"

namespace assay::reports {

// All that a typed figure may agree with.
class Evidence {
 public:
  struct Support {
    std::optional<CellPlace> cell;
    const ResultTable* counted = nullptr;  // The figure is this table's number of rows.
    const PassedClaim* claim = nullptr;
    bool is_no_claim = false;   // The figure is a bound, as in "delay > 15", or part of a name.
    bool is_elsewhere = false;  // A cell agrees, in another row than the passage names.
    bool is_chance = false;     // Some cell agrees, but one of so many would.
  };

  // `tables` must outlive the Evidence.
  Evidence(const Tables& tables, std::vector<PassedClaim> claims);

  // What bears out a typed figure. `passage` is the sentence or table row that it stands in.
  Support support(const Typed& typed, std::string_view passage) const;

 private:
  // What a column holds, as far as its name and values tell.
  enum class Unit : std::uint8_t { kAny, kPercent, kFraction, kCount, kYear };
  struct Cell {
    double size = 0;  // Without its sign.
    bool is_negative = false;
    bool stands_out = false;  // The first, last, least or greatest of its column.
    CellPlace place;
    Unit unit = Unit::kAny;
  };

  static Unit unit_of(const std::string& name, std::span<const Cell> column);
  static bool suits(Unit unit, const Typed& typed, const Typed::Reading& reading);
  void add(const ResultTable& table);
  Support find_cell(const Typed& typed, const Mentions& mentions) const;
  bool is_no_claim(const Typed& typed, std::string_view passage) const;
  std::span<const Cell> between(double least, double most) const;
  double chance_of(const Typed::Reading& reading) const;

  std::vector<Cell> cells_;  // By size.
  std::vector<const ResultTable*> tables_;
  std::vector<PassedClaim> claims_;
  std::set<double> thresholds_;
};

}  // namespace assay::reports
