#include "query/files/values/column_plan.h"

#include <fmt/core.h>

#include "base/binary.h"
#include "base/calendar/calendar.h"
#include "base/text.h"
#include "query/files/values/column_saving.h"
#include "query/files/values/unit_spelling.h"

namespace assay::files {
namespace {

bool append_number(const ColumnPlan& plan, std::string_view text, std::string& out) {
  std::optional<SpelledNumber> number = read_number(text, plan.mark, plan.is_declared);
  if (plan.scales_fractions && number && number->unit == kFractionUnit &&
      !number->value.digits.empty())
    number->value.exponent += 2;
  if (plan.kind == ColumnPlan::Kind::kFloat) {
    const std::optional<double> value = number ? number->value.to_double() : read_infinity(text);
    if (value) append_fixed(out, *value);
    return value.has_value();
  }
  if (!number || !plan.holds(number->value)) return false;
  out += number->value.to_bytes(plan.scale, plan.width);
  return true;
}

bool append_date(const ColumnPlan& plan, std::string_view text, std::string& out) {
  std::optional<SpelledDate> date = read_iso_date(text);
  if (!date) date = read_date(text, plan.order, plan.last_short_year);
  if (!date && plan.is_declared) date = read_compact_date(text);
  if (!date && (plan.is_declared || plan.reads_serials)) date = read_serial_date(text);
  return date && plan.append(*date, out);
}

bool append_typed(const ColumnPlan& plan, std::string_view text, std::string& out) {
  if (plan.is_temporal()) return append_date(plan, text, out);
  if (plan.is_number()) {
    const std::optional<PlainNumber> plain = read_plain_number(text);
    return (plain && plan.append(*plain, out)) || append_number(plan, text, out);
  }
  const std::optional<bool> truth = read_boolean(text, plan.is_declared);
  if (truth) out += *truth ? '\1' : '\0';
  return truth.has_value();
}

std::int64_t instant_in(const std::string& zone_name, std::int64_t clock_reading) {
  constexpr std::int64_t kMicroseconds = 1'000'000;
  thread_local Zone zone;
  if (zone.name() != zone_name) zone = Zone::named(zone_name).value_or(Zone());
  return zone.to_utc({clock_reading * kMicroseconds}).microseconds / kMicroseconds;
}

}  // namespace

bool is_null_text(std::string_view text, const NullTexts& null_texts) {
  if (null_texts)
    return may_be_cell_number(text) ? contains(*null_texts, as_shown(text))
                                    : contains(*null_texts, text);
  return text.size() == 4 ? text == "NULL" || text == "null" : text == "\\N";
}

std::optional<bool> read_boolean(std::string_view text, bool is_declared) {
  if (equals_ignoring_case(text, "true")) return true;
  if (equals_ignoring_case(text, "false")) return false;
  if (!is_declared) return std::nullopt;
  const std::string word = to_lower(text);
  if (is_one_of(word, {"t", "yes", "y", "1"})) return true;
  return is_one_of(word, {"f", "no", "n", "0"}) ? std::optional(false) : std::nullopt;
}

ColumnPlan ColumnPlan::decimal(int precision, int scale) {
  const std::size_t short_width = precision <= 9 ? 4 : 8;
  const std::size_t long_width = precision <= 38 ? 16 : 32;
  return {.kind = Kind::kDecimal,
          .width = precision <= 18 ? short_width : long_width,
          .precision = precision,
          .scale = scale};
}

bool ColumnPlan::holds(const Decimal& number) const {
  if (number.scale() > scale) return false;
  if (kind == Kind::kDecimal) return number.integer_digits() + scale <= precision;
  if (number.integer_digits() > kMostDecimalDigits || (is_unsigned && number.negative))
    return false;
  // A byte holds any two digits. A longer number fits if it reads back unchanged.
  return number.integer_digits() <= static_cast<int>(2 * width) ||
         Decimal::from_bytes(number.to_bytes(0, width), !is_unsigned, 0) == number;
}

std::string ColumnPlan::clickhouse_type() const {
  switch (kind) {
    case Kind::kText: return "String";
    case Kind::kBool: return "Bool";
    case Kind::kInteger: return fmt::format("Int{}", width * 8);
    case Kind::kFloat: return "Float64";
    case Kind::kDecimal: return fmt::format("Decimal({}, {})", precision, scale);
    case Kind::kDate: return "Date32";
    case Kind::kTimestamp: break;
  }
  return fmt::format("DateTime64({}, '{}')", scale, zone.empty() ? kNoTimeZone : zone);
}

bool ColumnPlan::append(const SpelledDate& date, std::string& out) const {
  Seconds time = date.since_epoch;
  if (kind == Kind::kDate) {
    if (time.whole % kSecondsPerDay != 0 || time.nanoseconds != 0) return false;
    append_fixed(out, static_cast<std::int32_t>(time.whole / kSecondsPerDay));
    return true;
  }
  if (kind != Kind::kTimestamp || (scale == 9 && !fits_nanoseconds(time))) return false;
  if (time.nanoseconds != 0 && time.scale() > scale && !cuts_fraction) return false;
  if (!date.utc_offset && !zone.empty()) time.whole = instant_in(zone, time.whole);
  append_fixed(out, time.ticks(scale));
  return true;
}

Encoded ColumnPlan::try_encode(std::string_view text, std::string& out) const {
  const std::string_view trimmed = trim(text);
  if (is_null_text(trimmed, null_texts)) return Encoded::kNull;
  if (kind == Kind::kText) {
    may_be_cell_number(text) ? append_sized(out, as_shown(text)) : append_sized(out, text);
    return Encoded::kValue;
  }
  if (trimmed.empty() || is_missing_marker(trimmed)) return Encoded::kNull;
  if (append_typed(*this, trimmed, out)) return Encoded::kValue;
  const std::optional<std::string> narrow = without_full_width(trimmed);
  return narrow && append_typed(*this, *narrow, out) ? Encoded::kValue : Encoded::kMisfit;
}

json::Value ColumnPlan::save() const {
  return saving::save(*this);
}

ColumnPlan ColumnPlan::load(const json::Value& saved) {
  ColumnPlan plan;
  saving::restore(saved, plan);
  return plan;
}

}  // namespace assay::files
