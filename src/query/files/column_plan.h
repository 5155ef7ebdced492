#pragma once

#include <cstdint>
#include <string>

#include "query/files/date_spelling.h"
#include "query/files/number_spelling.h"

namespace assay::files {

// ClickHouse has no timestamp without a zone. "Factory" is the time zone database's name for "not
// known", and it computes as UTC: such values are shown with neither Z nor an offset.
inline constexpr std::string_view kNoTimeZone = "Factory";

// How the texts of one column become values.
struct ColumnPlan {
  enum class Kind : std::uint8_t { kText, kBool, kInteger, kFloat, kDecimal, kDate, kTimestamp };

  Kind kind = Kind::kText;
  std::size_t width = 0;  // Bytes a value; 0 for text.
  int scale = 0;          // Digits after the point, of a decimal or a timestamp.
  DecimalMark mark = DecimalMark::kPoint;
  DateOrder order = DateOrder::kDayFirst;
  bool is_zoned = false;

  // Without Nullable().
  std::string clickhouse_type() const;

  // Appends the value in ClickHouse's binary form. Returns false, and appends nothing, for a
  // text that means "no value".
  bool encode(std::string_view text, std::string& out) const;
};

}  // namespace assay::files
