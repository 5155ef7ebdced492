#pragma once

#include <cstdint>
#include <string>

#include "base/json.h"
#include "query/files/date_spelling.h"
#include "query/files/number_spelling.h"

namespace assay::files {

// ClickHouse has no timestamp without a zone. "Factory" is the time zone database's name for "not
// known", and it computes as UTC: such values are shown with neither Z nor an offset.
inline constexpr std::string_view kNoTimeZone = "Factory";

enum class Encoded : std::uint8_t {
  kValue,   // It was appended.
  kNull,    // The text means "no value". Nothing was appended.
  kMisfit,  // The plan was made from other values, and cannot hold the text. Nothing was appended.
};

// How the texts of one column become values. Equal plans make the same bytes of the same texts.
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
  Encoded try_encode(std::string_view text, std::string& out) const;

  json::Value save() const;
  static ColumnPlan load(const json::Value& saved);

  bool operator==(const ColumnPlan&) const = default;
};

}  // namespace assay::files
