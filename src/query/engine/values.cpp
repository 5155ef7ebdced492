#include "query/engine/values.h"

#include <array>
#include <charconv>

#include "base/binary.h"
#include "base/decimal.h"
#include "base/json.h"
#include "base/text.h"

namespace assay::engine {
namespace {

constexpr std::int64_t kMaxSafeInteger = (std::int64_t{1} << 53U) - 1;
constexpr int kMaxNarrowScale = 18;

template <class Integer>
void write_digits(std::string& out, Integer number, bool is_safe) {
  std::array<char, 24> digits{};
  if (!is_safe) out += '"';
  out.append(digits.data(),
             std::to_chars(digits.begin(), digits.end(), number).ptr - digits.data());
  if (!is_safe) out += '"';
}

// Most decimals fit 64 bits, and wide arithmetic would be most of their cost.
void write_narrow_decimal(std::string& out, std::int64_t units, std::size_t scale) {
  const auto bits = static_cast<std::uint64_t>(units);
  std::uint64_t rest = units < 0 ? 0 - bits : bits;
  for (; scale > 0 && rest % 10 == 0; --scale) rest /= 10;
  std::array<char, 24> text;
  char* start = text.end();
  const auto put_digit = [&] {
    *--start = static_cast<char>('0' + (rest % 10));
    rest /= 10;
  };
  for (std::size_t place = 0; place < scale; ++place) put_digit();
  if (scale > 0) *--start = '.';
  put_digit();
  while (rest > 0) put_digit();
  if (units < 0) *--start = '-';
  out.append(start, text.end() - start);
}

// The longest prefix of a JSON string's inside that splits no escape and no character.
std::string_view whole_escapes(std::string_view inside, std::size_t bytes) {
  inside = utf8_prefix(inside, bytes);
  std::size_t end = 0;
  while (end < inside.size()) {
    std::size_t step = 1;
    if (inside[end] == '\\') step = inside.substr(end).starts_with("\\u") ? 6 : 2;
    if (inside[end] == '"' || end + step > inside.size()) break;
    end += step;
  }
  return inside.substr(0, end);
}

}  // namespace

void write_integer(std::string& out, std::int64_t number) {
  write_digits(out, number, number >= -kMaxSafeInteger && number <= kMaxSafeInteger);
}

void write_integer(std::string& out, std::uint64_t number) {
  write_digits(out, number, number <= kMaxSafeInteger);
}

void write_wide_integer(std::string& out, std::string_view little_endian, bool is_signed) {
  const std::string digits = Decimal::from_bytes(little_endian, is_signed, 0).text();
  if (const auto narrow = parse_number<std::int64_t>(digits)) {
    write_integer(out, *narrow);
  } else {
    json::write_string(out, digits);
  }
}

void write_decimal(std::string& out, std::string_view little_endian, int scale) {
  out += '"';
  if (little_endian.size() > sizeof(std::int64_t) || scale < 0 || scale > kMaxNarrowScale) {
    out += Decimal::from_bytes(little_endian, /*is_signed=*/true, scale).text();
  } else {
    write_narrow_decimal(out,
                         little_endian.size() == 4 ? load_fixed<std::int32_t>(little_endian)
                                                   : load_fixed<std::int64_t>(little_endian),
                         scale);
  }
  out += '"';
}

void write_bytes(std::string& out, std::string_view bytes) {
  if (json::write_plain_string(out, bytes)) return;
  if (is_utf8(bytes)) {
    json::write_string(out, bytes);
  } else {
    out.append("\"0x").append(to_hex(bytes)) += '"';
  }
}

void write_day(std::string& out, std::int64_t days) {
  out += '"';
  write_date(out, days);
  out += '"';
}

void write_local_time(std::string& out, Seconds since_epoch) {
  out += '"';
  write_date_time(out, since_epoch);
  out += '"';
}

void write_instant(std::string& out, Seconds since_epoch, int utc_offset) {
  // ISO 8601 has no seconds in an offset, and old local mean times do.
  if (utc_offset % 60 != 0) utc_offset = 0;
  out += '"';
  write_date_time(out, {since_epoch.whole + utc_offset, since_epoch.nanoseconds});
  write_utc_offset(out, utc_offset);
  out += '"';
}

void write_duration(std::string& out, std::int64_t ticks, int scale) {
  ticks = std::max(ticks, -std::numeric_limits<std::int64_t>::max());
  out += ticks < 0 ? "\"-" : "\"";
  write_clock(out, Seconds::from_ticks(std::abs(ticks), scale));
  out += '"';
}

void cut_cell(Cell& cell, std::size_t bytes) {
  constexpr std::string_view kEnd = "…\"";
  std::string quoted;
  if (cell.json.starts_with('"')) {
    quoted.swap(cell.json);
  } else {
    json::write_string(quoted, utf8_prefix(cell.json, bytes));
  }
  const std::size_t room = std::max(bytes, kEnd.size() + 1) - kEnd.size() - 1;
  cell.json = '"' + std::string(whole_escapes(std::string_view(quoted).substr(1), room));
  cell.json += kEnd;
  cell.is_cut = true;
}

}  // namespace assay::engine
