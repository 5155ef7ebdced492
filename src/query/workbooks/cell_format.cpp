#include "query/workbooks/cell_format.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "base/text.h"
#include "base/time.h"
#include "query/files/values/number_spelling.h"
#include "query/files/values/unit_spelling.h"

namespace assay::workbooks {
namespace {

constexpr std::int64_t kMillisecondsPerDay = kSecondsPerDay * 1000;
// Excel's numbers for 1970-01-01, for its 29 February 1900, which never was, and for 10000-01-01.
constexpr std::int64_t kUnixSerial = 25569;
constexpr double kFalseLeapDay = 60;
constexpr double kSerialLimit = 2958466;
constexpr std::int64_t kDaysFrom1900To1904 = 1462;

// The parts of a format code's first section.
struct FormatParts {
  std::string symbols;  // In lower case, without the literal text.
  std::string literal;
  bool names_currency = false;
  bool has_elapsed_time = false;

  explicit FormatParts(std::string_view code) {
    const auto take_until = [&](char end) {
      const std::string_view part = code.substr(0, code.find(end));
      code.remove_prefix(std::min(part.size() + 1, code.size()));
      return part;
    };
    while (!code.empty() && code.front() != ';') {
      const char c = code.front();
      code.remove_prefix(1);
      if (c == '"') {
        literal += take_until('"');
      } else if (c == '[') {
        read_bracket(take_until(']'));
      } else if (contains(std::string_view("\\_*"), c) && !code.empty()) {
        // An underscore and a star only make room, as wide as the next character.
        const auto size = std::ranges::find_if(code.substr(1), starts_character) - code.begin();
        if (c == '\\') literal += code.substr(0, size);
        code.remove_prefix(size);
      } else {
        (c == '$' || !is_ascii(c) ? literal : symbols) += c;
      }
    }
    symbols = replace_all(to_lower(symbols), "general", "");
  }

  static bool starts_character(char c) { return (static_cast<unsigned char>(c) & 0xC0U) != 0x80U; }

  void read_bracket(std::string_view inside) {
    if (consume(inside, "$")) {
      const std::string_view currency = inside.substr(0, inside.find('-'));
      literal += currency;
      names_currency = names_currency || !currency.empty();
    } else if (!inside.empty() && inside.find_first_not_of("hHmMsS") == std::string_view::npos) {
      has_elapsed_time = true;
    }
  }

  bool has(std::string_view any) const { return symbols.find_first_of(any) != std::string::npos; }
};

// The formats that ECMA-376 numbers, and does not write into the file.
CellFormat built_in_format(int id) {
  using Kind = CellFormat::Kind;
  const auto is_in = [id](int first, int last) { return id >= first && id <= last; };
  if (is_in(9, 10)) return {.unit = std::string(files::kFractionUnit)};
  // A workbook that means another currency by these defines them anew.
  if (is_in(5, 8) || id == 42 || id == 44) return {.unit = "$"};
  if (id == 46) return {Kind::kDuration};
  if (is_in(18, 21) || is_in(32, 33) || is_in(45, 47)) return {Kind::kTime};
  if (is_in(14, 22) || is_in(27, 36) || is_in(50, 58) || is_in(71, 81)) return {Kind::kDate};
  return {};
}

std::string clock_text(std::int64_t milliseconds) {
  constexpr std::int64_t kHour = 3'600'000;
  const std::int64_t size = std::abs(milliseconds);
  std::string clock;
  write_clock(clock, Seconds::from_ticks(size % kHour, 3));
  return fmt::format("{}{:02}{}", milliseconds < 0 ? "-" : "", size / kHour, clock.substr(2));
}

std::string serial_text(double serial, const CellFormat& format) {
  std::int64_t milliseconds = std::llround(serial * kMillisecondsPerDay);
  if (format.kind == CellFormat::Kind::kDuration ||
      (format.kind == CellFormat::Kind::kTime && serial < kFalseLeapDay))
    return clock_text(milliseconds);
  std::int64_t shift = -kUnixSerial;
  if (format.is_from_1904) {
    shift += kDaysFrom1900To1904;
  } else if (serial >= 1 && serial < kFalseLeapDay) {
    ++shift;
  }
  milliseconds += shift * kMillisecondsPerDay;
  std::string text;
  if (milliseconds % kMillisecondsPerDay == 0) {
    write_date(text, milliseconds / kMillisecondsPerDay);
  } else {
    write_date_time(text, Seconds::from_ticks(milliseconds, 3));
  }
  return text;
}

std::string number_text(double number) {
  constexpr std::size_t kLongestClean = 14;
  if (number == std::trunc(number) && std::abs(number) < 1e18)
    return std::to_string(static_cast<std::int64_t>(number));
  std::string text = fmt::format("{}", number);
  if (text.size() <= kLongestClean) return text;
  // Spreadsheets show 15 digits, which hides the noise of 0.1 + 0.2 = 0.30000000000000004.
  std::string shown = fmt::format("{:.15g}", number);
  return shown.size() <= kLongestClean ? shown : text;
}

}  // namespace

CellFormat CellFormat::of_code(std::string_view code) {
  const FormatParts parts(code);
  if (parts.has_elapsed_time) return {Kind::kDuration};
  if (parts.has("yd")) return {Kind::kDate};
  if (parts.has("hs") && (parts.has(":") || !parts.has("0#"))) return {Kind::kTime};
  if (parts.has("m") && !parts.has("0#")) return {Kind::kDate};
  if (parts.has("%")) return {.unit = std::string(files::kFractionUnit)};
  if (parts.literal.empty() && parts.symbols.size() > 2 &&
      parts.symbols.find_first_not_of('0') == std::string::npos)
    return {.digits = parts.symbols.size()};
  // A comma after the digits shows thousands, and then the text beside them is no unit of the
  // value.
  if (parts.symbols.find("0,") != std::string::npos &&
      parts.symbols.find("0,0") == std::string::npos)
    return {};
  std::string unit = replace_all(parts.literal, "\u00A0", "");
  std::erase_if(unit, [](char c) { return contains(std::string_view(" ()-+"), c); });
  // Any other text of a format, such as "days", is only for show.
  std::string_view rest = unit;
  const bool is_code = unit.size() == 3 && std::ranges::all_of(unit, is_upper);
  const bool is_known = !files::consume_unit(rest).empty() && rest.empty();
  return {.unit = parts.names_currency || is_code || is_known ? unit : ""};
}

void CellStyles::add_style(int format_id) {
  const auto defined = defined_.find(format_id);
  styles_.push_back(defined == defined_.end() ? built_in_format(format_id) : defined->second);
}

void CellStyles::count_from_1904() {
  for (CellFormat& format : styles_) format.is_from_1904 = true;
}

std::string_view iso_cell_text(std::string_view stored) {
  if (stored.ends_with('Z')) stored.remove_suffix(1);
  const std::size_t time = stored.find('T');
  const bool is_midnight = stored.find_first_not_of("T0:.", time) == std::string_view::npos;
  return is_midnight ? stored.substr(0, time) : stored;
}

std::string cell_text(double number, const CellFormat& format) {
  if (!std::isfinite(number)) return "#NUM!";
  if (format.kind != CellFormat::Kind::kNumber && std::abs(number) < kSerialLimit)
    return serial_text(number, format);
  std::string text = number_text(number);
  if (text.size() < format.digits && std::ranges::all_of(text, is_digit))
    text.insert(0, format.digits - text.size(), '0');
  std::ranges::replace(text, '.', files::kCellDecimalMark);
  return format.unit.empty() ? text : text + files::kCellUnitMark + format.unit;
}

}  // namespace assay::workbooks
