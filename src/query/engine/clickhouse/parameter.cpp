#include "query/engine/clickhouse/parameter.h"

#include <fmt/core.h>

#include "base/decimal.h"
#include "base/error.h"
#include "base/text.h"
#include "base/time.h"
#include "query/sql/clickhouse_quoting.h"

namespace assay::engine::clickhouse {
namespace {

using Kind = Type::Kind;

Error must_be(const std::string& expectation) {
  return {ErrorCode::kInvalidArgument, expectation};
}

std::string scalar_text(const json::Value& value) {
  if (value.is_structured()) throw must_be("a single value");
  return value.is_string() ? std::string(json::text_of(value)) : json::write(value);
}

std::string integer_text(const std::string& text, const Type& type) {
  constexpr int kMaxDigits = 78;
  const auto number = Decimal::parse(trim(text));
  if (!number || number->scale() > 0) throw must_be("a whole number");
  if (number->integer_digits() <= kMaxDigits) {
    constexpr std::size_t kRoomy = 40;
    const std::string kept = number->to_bytes(0, kRoomy).substr(0, type.width);
    if (Decimal::from_bytes(kept, type.is_signed, 0).text() == number->text())
      return number->text();
  }
  throw must_be("within the range of that type");
}

std::string decimal_text(const std::string& text, const Type& type) {
  const auto number = Decimal::parse(trim(text));
  const int whole_digits = type.precision - type.scale;
  if (!number || number->scale() > type.scale || number->integer_digits() > whole_digits) {
    throw must_be(fmt::format("a number with at most {} digits before the point and {} after it",
                              whole_digits, type.scale));
  }
  return number->text();
}

std::string float_text(const std::string& text) {
  if (!parse_number<double>(trim(text))) throw must_be("a number");
  return std::string(trim(text));
}

std::string bool_text(const std::string& text) {
  const std::string word = to_lower(text);
  if (!is_one_of(word, {"true", "false", "1", "0"})) throw must_be("true or false");
  return word;
}

std::optional<std::int64_t> parse_day(std::string_view text) {
  if (text.size() != 10 || text[4] != '-' || text[7] != '-') return std::nullopt;
  return days_from_civil(parse_number<int>(text.substr(0, 4)).value_or(-1),
                         parse_number<int>(text.substr(5, 2)).value_or(-1),
                         parse_number<int>(text.substr(8, 2)).value_or(-1));
}

// The first and last whole days that a type holds.
std::pair<std::string_view, std::string_view> range_of(const Type& type) {
  if (type.is_signed) return {"1900-01-01", type.scale == 9 ? "2262-04-10" : "2299-12-31"};
  return {"1970-01-01", type.kind == Kind::kDate ? "2149-06-06" : "2106-02-06"};
}

std::int64_t checked_day(std::string_view text, const Type& type, std::string_view example) {
  const auto day = parse_day(text);
  const auto [first, last] = range_of(type);
  if (!day || text < first || text > last) {
    throw must_be(fmt::format("written like {}, and from {} to {}", example, first, last));
  }
  return *day;
}

// It names the instant whatever the server's zone. ClickHouse knows it by its ten digits.
std::string unix_time_text(Seconds moment, const Type& type) {
  const bool is_negative = moment.whole < 0;
  if (is_negative && moment.nanoseconds > 0) {
    constexpr std::uint32_t kSecond = 1'000'000'000;
    moment = {moment.whole + 1, kSecond - moment.nanoseconds};
    // ClickHouse drops the sign of -0.5.
    if (moment.whole == 0)
      throw must_be("outside the last second of 1969, or written without a zone");
  }
  const std::string whole = fmt::format("{}{:010}", is_negative ? "-" : "", std::abs(moment.whole));
  return type.is_signed ? fmt::format("{}.{:09}", whole, moment.nanoseconds) : whole;
}

std::string date_time_text(const std::string& text, const Type& type) {
  constexpr std::string_view kExample = "2025-06-10T03:15:00Z";
  constexpr std::int64_t kTenDigits = 1'000'000'000;
  if (const auto unix_time = parse_number<std::uint32_t>(text); unix_time >= kTenDigits)
    return text;
  const std::int64_t day = checked_day(std::string_view(text).substr(0, 10), type, kExample);
  std::optional<TimeOfDay> time = TimeOfDay();
  if (text.size() > 10) {
    time = text[10] == 'T' || text[10] == ' ' ? parse_time_of_day(text.substr(11)) : std::nullopt;
  }
  if (!time || time->since_midnight.scale() > type.scale) {
    throw must_be(fmt::format("written like {}, with at most {} digits of a second's fraction",
                              kExample, type.scale));
  }
  Seconds moment = time->since_midnight;
  moment.whole += (day * kSecondsPerDay) - time->utc_offset.value_or(0);
  if (!type.is_signed && moment.whole < 0) throw must_be("no earlier than 1970-01-01T00:00:00Z");
  if (time->utc_offset) return unix_time_text(moment, type);
  std::string local;
  write_date_time(local, moment);
  return replace_all(local, "T", " ");
}

std::string text_of(const json::Value& value, const Type& type, bool is_nested);

std::string list_text(const json::Value& value, const Type& type) {
  const bool is_tuple = type.kind == Kind::kTuple;
  if (!value.is_array() || (is_tuple && value.get_array().size() != type.items.size())) {
    throw must_be(is_tuple ? fmt::format("an array of {} items", type.items.size()) : "an array");
  }
  std::vector<std::string> items;
  for (const json::Value& item : value.get_array()) {
    items.push_back(text_of(item, type.items[is_tuple ? items.size() : 0], true));
  }
  return is_tuple ? "(" + join(items, ",") + ")" : "[" + join(items, ",") + "]";
}

std::string map_text(const json::Value& value, const Type& type) {
  if (!value.is_object()) throw must_be("an object");
  std::vector<std::string> entries;
  for (const auto& entry : value.get_object()) {
    entries.push_back(text_of(json::Value(entry.key()), type.items[0], true) + ":" +
                      text_of(entry.value(), type.items[1], true));
  }
  return "{" + join(entries, ",") + "}";
}

std::string text_of(const json::Value& value, const Type& type, bool is_nested) {
  if (value.is_null()) {
    if (type.kind != Kind::kNullable) throw must_be("a value, or its type Nullable");
    return is_nested ? "NULL" : "\\N";
  }
  const auto quoted = is_nested ? sql::clickhouse::quote_string : sql::clickhouse::escape_parameter;
  switch (type.kind) {
    case Kind::kNullable: return text_of(value, type.items.front(), is_nested);
    case Kind::kArray:
    case Kind::kTuple: return list_text(value, type);
    case Kind::kMap: return map_text(value, type);
    case Kind::kBool: return bool_text(scalar_text(value));
    case Kind::kInteger: return integer_text(scalar_text(value), type);
    case Kind::kDecimal: return decimal_text(scalar_text(value), type);
    case Kind::kFloat: return float_text(scalar_text(value));
    case Kind::kDate:
      checked_day(scalar_text(value), type, "2025-06-10");
      return quoted(scalar_text(value));
    case Kind::kDateTime: return quoted(date_time_text(scalar_text(value), type));
    case Kind::kJson: return quoted(value.is_string() ? scalar_text(value) : json::write(value));
    case Kind::kOpaque:
      throw must_be(
          "of a type in ClickHouse's own spelling, such as String, Int64, Float64, "
          "Decimal(18, 2), Date, DateTime or Array(String)");
    default: return quoted(scalar_text(value));
  }
}

}  // namespace

std::string parameter_text(const json::Value& value, const Type& type) {
  return text_of(value, type, /*is_nested=*/false);
}

}  // namespace assay::engine::clickhouse
