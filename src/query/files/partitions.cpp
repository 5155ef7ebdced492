#include "query/files/partitions.h"

#include <fmt/core.h>

#include <chrono>
#include <map>
#include <set>
#include <vector>

#include "base/text.h"
#include "base/url.h"

namespace assay::files {
namespace {

std::string decoded_partition_text(std::string_view text) {
  const std::optional<std::string> decoded = percent_decode(text);
  return decoded && is_utf8(*decoded) ? *decoded : std::string(text);
}

// Returns the keys, and keeps the values in `member`.
std::vector<std::string> read_partition_path(DataFile& member) {
  std::vector<std::string> keys;
  for (const fs::path& folder : fs::path(member.member_name).parent_path()) {
    const std::string_view name = folder.native();
    if (!is_partition_name(name)) continue;
    const std::string_view value = name.substr(name.find('=') + 1);
    keys.push_back(decoded_partition_text(name.substr(0, name.find('='))));
    // Hive and Spark write the first for NULL, and DuckDB the second.
    member.partition_values.push_back(is_one_of(value, {"__HIVE_DEFAULT_PARTITION__", "NULL"})
                                          ? std::nullopt
                                          : std::optional(decoded_partition_text(value)));
  }
  return keys;
}

// The 01 of a month is a number, and the 00501 of a postal code is not.
bool are_partition_numbers(const std::set<std::string>& values) {
  std::set<std::int64_t> numbers;
  return std::ranges::all_of(values, [&](const std::string& value) {
    const auto number = parse_number<std::int64_t>(value);
    return number && (value.size() <= 2 || std::to_string(*number) == value) &&
           numbers.insert(*number).second;
  });
}

std::string settle_partition_type(DataFile& table, std::size_t column) {
  std::set<std::string> values;
  for (const DataFile& member : table.members) {
    if (const auto& value = member.partition_values[column]) values.insert(*value);
  }
  if (values.empty()) return "String";
  if (std::ranges::all_of(values, is_partition_date)) return "Date32";
  if (!are_partition_numbers(values)) return "String";
  for (DataFile& member : table.members) {
    auto& value = member.partition_values[column];
    if (value) value = std::to_string(parse_number<std::int64_t>(*value).value_or(0));
  }
  return "Int64";
}

}  // namespace

bool is_partition_name(std::string_view name) {
  const std::size_t sign = name.find('=');
  return sign != std::string_view::npos && sign > 0;
}

bool is_partition_date(std::string_view text) {
  if (text.size() != 10 || text[4] != '-' || text[7] != '-') return false;
  const auto number = [&](std::size_t start, std::size_t size) {
    return parse_number<unsigned>(text.substr(start, size)).value_or(0);
  };
  const auto year = static_cast<int>(number(0, 4));
  return year >= 1900 && year <= 2299 &&
         (std::chrono::year(year) / std::chrono::month(number(5, 2)) /
          std::chrono::day(number(8, 2)))
             .ok();
}

std::string add_partitions(DataFile& table) {
  std::vector<std::string> keys;
  for (DataFile& member : table.members) {
    const std::vector<std::string> own = read_partition_path(member);
    if (&member == &table.members.front()) keys = own;
    if (own != keys) {
      return fmt::format("{} and {} are not partitioned by the same columns",
                         table.members.front().label, member.label);
    }
  }
  for (std::size_t column = 0; column < keys.size(); ++column) {
    if (std::ranges::count(keys, keys[column]) > 1 || keys[column] == kFileColumn)
      return fmt::format("it would have two columns named {}", keys[column]);
    table.partition_columns.push_back({keys[column], settle_partition_type(table, column)});
  }
  return {};
}

}  // namespace assay::files
