#pragma once

#include <bitset>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace assay::reports::claims {

// The things that businesses commonly measure, each of which has several names. A bit for each.
using Topics = std::bitset<128>;

// What a word tells of the measure that it names.
struct Vocabulary {
  enum Trait : std::uint16_t {
    kMoney = 1U << 0U,
    kCount = 1U << 1U,
    kRate = 1U << 2U,     // It is usually given as a percentage.
    kBad = 1U << 3U,      // Less of it is better.
    kStock = 1U << 4U,    // It is a level at a time, which is not added up over periods.
    kAverage = 1U << 5U,  // It is not added up at all.
    kDuration = 1U << 6U,
    kChange = 1U << 7U,
    kPlan = 1U << 8U,
    kPrior = 1U << 9U,
    kVague = 1U << 10U,  // It names no column by itself, as "total" does not.
    kFlow = 1U << 11U,   // It makes a stock a flow, as "new" does.
    kGood = 1U << 12U,   // It makes a bad thing good, as "savings" does.
    kAlike = 1U << 13U,  // The words of its topic are alike, but are no names for each other.
  };

  bool has(unsigned any) const { return (traits & any) != 0; }

  Topics names;     // What the word names.
  Topics is_of;     // What it names, and any topic that it is only an example of.
  Topics suggests;  // What it only hints at, as "earned" does at revenue.
  unsigned traits = 0;
};

const Vocabulary& vocabulary_of(std::string_view stem);

// A unit of measurement, such as hours or kWh.
struct PhysicalUnit {
  int family = 0;
  double size = 1;  // In the smallest of its family.
};
std::optional<PhysicalUnit> physical_unit(std::string_view word);

}  // namespace assay::reports::claims
