#include "query/warehouse/xlsx/excel_values.h"

#include <fmt/core.h>
#include <utf8proc.h>

#include <cstdlib>
#include <memory>

#include "base/text.h"
#include "base/time.h"

namespace assay::warehouse {
namespace {

// As "_x000D_" stands for a carriage return.
bool starts_escape(std::string_view text) {
  constexpr std::string_view kHexDigits = "0123456789abcdefABCDEF";
  return text.starts_with("_x") && text.size() >= 6 &&
         text.substr(2, 4).find_first_not_of(kHexDigits) == std::string_view::npos &&
         // What follows may itself become an escape, which starts with "_".
         text.size() > 6 && (text[6] == '_' || text[6] < ' ');
}

}  // namespace

std::string excel_text(std::string_view text) {
  std::string escaped;
  escaped.reserve(text.size());
  while (!text.empty()) {
    if (consume(text, "\xEF\xBF\xBE")) {
      escaped += "_xFFFE_";
    } else if (consume(text, "\xEF\xBF\xBF")) {
      escaped += "_xFFFF_";
    } else {
      escaped += text.front() == '\0'  ? "_x0000_"
                 : starts_escape(text) ? "_x005F_"
                                       : text.substr(0, 1);
      text.remove_prefix(1);
    }
  }
  return escaped;
}

std::size_t excel_length(std::string_view text) {
  std::size_t length = 0;
  for (const char c : text) {
    const auto byte = static_cast<unsigned char>(c);
    length += byte >= 0xF0 ? 2 : byte >= 0xC0 || byte < 0x80 ? 1 : 0;
  }
  return length;
}

std::string sheet_name(std::string_view wanted, std::string_view suffix) {
  constexpr std::size_t kMaxLength = 31;
  std::string name(utf8_prefix(trim(wanted), 4 * kMaxLength));
  std::ranges::replace_if(
      name, [](char c) { return (is_ascii(c) && c < ' ') || contains("[]:*?/\\", c); }, ' ');
  name = replace_all(replace_all(name, "\xEF\xBF\xBE", ""), "\xEF\xBF\xBF", "");
  while (excel_length(name) + suffix.size() > kMaxLength)
    name.resize(utf8_prefix(name, name.size() - 1).size());
  name.erase(0, name.find_first_not_of("' "));
  name.erase(name.find_last_not_of("' ") + 1);
  // Excel keeps the name History for itself.
  if (name.empty() || equals_ignoring_case(name, "history")) name += name.empty() ? "Sheet" : "_";
  return name += suffix;
}

std::string folded_sheet_name(std::string_view name) {
  const std::string text(name);
  const std::unique_ptr<utf8proc_uint8_t, decltype(&std::free)> folded(
      utf8proc_NFKC_Casefold(reinterpret_cast<const utf8proc_uint8_t*>(text.c_str())), std::free);
  return folded ? reinterpret_cast<const char*>(folded.get()) : text;
}

std::optional<ExcelTime> excel_time(std::string_view text) {
  constexpr std::size_t kDateBytes = 10;
  constexpr std::int64_t kSerialOf1970 = 25569;
  // Excel counts a 29 February 1900, and other programs do not, so they differ on the days before.
  if (text.size() < kDateBytes || text[4] != '-' || text < "1900-03-01") return std::nullopt;
  const auto part = [&](std::size_t start, std::size_t length) {
    return parse_number<int>(text.substr(start, length)).value_or(0);
  };
  const std::optional<std::int64_t> days = days_from_civil(part(0, 4), part(5, 2), part(8, 2));
  if (!days) return std::nullopt;
  ExcelTime time{static_cast<double>(*days + kSerialOf1970), "yyyy-mm-dd"};
  if (text.size() == kDateBytes) return time;
  const std::optional<TimeOfDay> clock = parse_time_of_day(text.substr(kDateBytes + 1));
  if (!clock) return std::nullopt;
  constexpr std::uint32_t kMillisecond = 1'000'000;
  const auto [seconds, nanoseconds] = clock->since_midnight;
  const std::int64_t milliseconds = (seconds * 1000) + (nanoseconds / kMillisecond);
  time.serial += static_cast<double>(milliseconds) / (kSecondsPerDay * 1000);
  time.is_cut = nanoseconds % kMillisecond != 0;
  time.format += nanoseconds == 0 ? " hh:mm:ss" : " hh:mm:ss.000";
  if (clock->utc_offset) {
    std::string offset;
    write_utc_offset(offset, *clock->utc_offset);
    time.format += fmt::format(R"(" {}")", offset == "Z" ? "UTC" : offset);
  }
  return time;
}

}  // namespace assay::warehouse
