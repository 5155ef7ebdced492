#include "query/files/column_plan.h"

#include <fmt/core.h>

#include "base/binary.h"
#include "base/file_input.h"
#include "base/text.h"

namespace assay::files {
namespace {

// The plan was made from every value, so one that does not fit was written since.
template <class Value>
Value planned(std::optional<Value> value) {
  if (!value) throw unreadable("it changed while it was being read");
  return std::move(*value);
}

std::optional<double> read_float(std::string_view text, DecimalMark mark) {
  const std::optional<SpelledNumber> number = read_number(text, mark);
  return number ? number->value.to_double() : read_infinity(text);
}

}  // namespace

std::string ColumnPlan::clickhouse_type() const {
  switch (kind) {
    case Kind::kText: return "String";
    case Kind::kBool: return "Bool";
    case Kind::kInteger: return fmt::format("Int{}", width * 8);
    case Kind::kFloat: return "Float64";
    case Kind::kDecimal: return fmt::format("Decimal({}, {})", width == 16 ? 38 : 76, scale);
    case Kind::kDate: return "Date32";
    case Kind::kTimestamp: break;
  }
  return fmt::format("DateTime64({}, '{}')", scale, is_zoned ? "UTC" : kNoTimeZone);
}

bool ColumnPlan::encode(std::string_view text, std::string& out) const {
  if (kind != Kind::kText) {
    text = trim(text);
    if (text.empty() || is_missing_marker(text)) return false;
  }
  switch (kind) {
    case Kind::kText: append_sized(out, text); break;
    case Kind::kBool: out += equals_ignoring_case(text, "true") ? '\1' : '\0'; break;
    case Kind::kFloat: append_fixed(out, planned(read_float(text, mark))); break;
    case Kind::kInteger:
    case Kind::kDecimal:
      if (const auto plain = width == 8 ? parse_number<std::int64_t>(text) : std::nullopt) {
        append_fixed(out, *plain);
      } else {
        out += planned(read_number(text, mark)).value.to_bytes(scale, width);
      }
      break;
    case Kind::kDate:
      append_fixed(out, static_cast<std::int32_t>(
                            planned(read_date(text, order)).since_epoch.whole / kSecondsPerDay));
      break;
    case Kind::kTimestamp:
      append_fixed(out, planned(read_date(text, order)).since_epoch.ticks(scale));
      break;
  }
  return true;
}

}  // namespace assay::files
