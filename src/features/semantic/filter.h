#pragma once

#include <string>
#include <vector>

#include "base/calendar/calendar.h"
#include "base/json.h"
#include "features/semantic/faults.h"

namespace assay::semantic {

inline constexpr std::size_t kMaxFilterDepth = 32;
inline constexpr std::size_t kMaxFilterValues = 10'000;

struct Filter {
  enum class Operator : std::uint8_t {
    kAnd,
    kOr,
    kEquals,
    kNotEquals,  // Keeps NULL, as Cube does.
    kDiffers,    // SQL's <>, which does not.
    kSet,
    kNotSet,
    kContains,
    kNotContains,
    kStartsWith,
    kNotStartsWith,
    kEndsWith,
    kNotEndsWith,
    kLike,
    kNotLike,
    kLikeInAnyCase,
    kGreater,
    kAtLeast,
    kLess,
    kAtMost,
    kInDateRange,
    kNotInDateRange,
    kOnTheDate,
    kBeforeDate,
    kBeforeOrOnDate,
    kAfterDate,
    kAfterOrOnDate,
    kMeasureFilter,
    kUnknown,
  };

  struct Value {
    enum class Kind : std::uint8_t { kText, kNumber, kBoolean, kNull };

    Kind kind = Kind::kText;
    std::string text;
  };

  // Reads Cube's {member, operator, values} and its groups, or Cerebro's {field, op, value}.
  static std::vector<Filter> read(const json::Value& list, Faults& faults);

  bool is_group() const { return op == Operator::kAnd || op == Operator::kOr; }
  // The filters within this one that are no groups, in order.
  std::vector<const Filter*> tests() const;

  Operator op = Operator::kAnd;
  bool is_in_sql_terms = false;  // As {field, op, value}, and not as Cube writes it.
  bool is_imposed = false;       // By the project, to keep rows from the caller.
  bool is_in_utc = false;        // The caller's time zone must not move it.
  std::string spelling;          // Of the operator, as it was given.
  std::string member;
  std::vector<Value> values;
  std::vector<Filter> parts;
};

// Cube's name for an operator.
std::string_view name_of(Filter::Operator op);

}  // namespace assay::semantic
