#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <tuple>
#include <vector>

#include "base/binary.h"
#include "base/json.h"
#include "query/files/values/date_spelling.h"
#include "query/files/values/number_spelling.h"

namespace assay::files {

// ClickHouse has no timestamp without a zone. "Factory" is the time zone database's name for "not
// known", and it computes as UTC: such values are shown with neither Z nor an offset.
inline constexpr std::string_view kNoTimeZone = "Factory";

inline constexpr int kMostDecimalDigits = 76;

enum class Encoded : std::uint8_t {
  kValue,   // It was appended.
  kNull,    // The text means "no value". Nothing was appended.
  kMisfit,  // The plan was made from other values, and cannot hold the text. Nothing was appended.
};

// The texts that are NULL even in a text column. Without a list they are NULL, null and \N.
using NullTexts = std::optional<std::vector<std::string>>;
bool is_null_text(std::string_view text, const NullTexts& null_texts);

// Reads true and false, and if `is_declared` also yes, no, 1, 0 and their kin.
std::optional<bool> read_boolean(std::string_view text, bool is_declared);

// How the texts of one column become values. Equal plans make the same bytes of the same texts.
struct ColumnPlan {
  enum class Kind : std::uint8_t { kText, kBool, kInteger, kFloat, kDecimal, kDate, kTimestamp };

  Kind kind = Kind::kText;
  std::size_t width = 0;          // Bytes a value; 0 for text.
  int precision = 0;              // Digits of a decimal.
  int scale = 0;                  // Digits after the point, of a decimal or a timestamp.
  bool is_unsigned = false;       // Only in a type that the user named, to check the values.
  bool cuts_fraction = false;     // Of a second, to `scale` digits.
  bool scales_fractions = false;  // A workbook's 0.45 that is shown as 45% is read as 45.
  bool reads_serials = false;     // 45678 is a spreadsheet's number of a day.
  DecimalMark mark = DecimalMark::kPoint;
  DateOrder order = DateOrder::kDayFirst;
  int last_short_year = kLastSureShortYear;
  std::string zone;  // Of a timestamp that has one. Times without an offset are read in it.
  // The user named the type, so 00501 is a number and 20240131 a date.
  bool is_declared = false;
  NullTexts null_texts;

  static ColumnPlan decimal(int precision, int scale);

  bool is_number() const {
    return kind == Kind::kInteger || kind == Kind::kFloat || kind == Kind::kDecimal;
  }
  bool is_temporal() const { return kind == Kind::kDate || kind == Kind::kTimestamp; }
  // For an integer or a decimal: whether it has room for every digit of `number`.
  bool holds(const Decimal& number) const;

  // Without Nullable().
  std::string clickhouse_type() const;

  // Appends the value in ClickHouse's binary form.
  Encoded try_encode(std::string_view text, std::string& out) const;
  // For a value that has been read already. They return false where try_encode() must decide.
  bool append(const PlainNumber& number, std::string& out) const;
  bool append(const SpelledDate& date, std::string& out) const;

  json::Value save() const;
  static ColumnPlan load(const json::Value& saved);
  static auto saved_members(auto& self) {
    return std::tie(self.kind, self.width, self.precision, self.scale, self.is_unsigned,
                    self.cuts_fraction, self.scales_fractions, self.reads_serials, self.mark,
                    self.order, self.last_short_year, self.zone, self.is_declared, self.null_texts);
  }

  bool operator==(const ColumnPlan&) const = default;
};

// Whether 64 bits can count the nanoseconds to `time`, which they can from 1679 to 2261.
inline bool fits_nanoseconds(const Seconds& time) {
  return time.whole > -9'200'000'000 && time.whole < 9'214'646'400;
}

inline bool ColumnPlan::append(const PlainNumber& number, std::string& out) const {
  if (kind == Kind::kFloat && (number.is_neutral() || number.mark == character_of(mark))) {
    append_fixed(out, number.to_double());
    return true;
  }
  if (kind != Kind::kInteger || width != 8 || number.mark != 0) return false;
  append_fixed(out, number.units);
  return true;
}

}  // namespace assay::files
