#include "query/files/parquet/parquet_zones.h"

#include <fstream>

#include "base/binary.h"
#include "base/error.h"
#include "base/json.h"

// A file ends with its footer, the footer's length and "PAR1". The footer is a struct in Thrift's
// compact protocol, whose last byte ends it. The added field's value is JSON, its
// length and kMark, so that it can be found from the end of the file.
namespace assay::files {
namespace {

constexpr std::string_view kMark = "assay.zones";
constexpr std::streamoff kLengthBytes = sizeof(std::uint32_t);
// The end of the struct, the footer's length and "PAR1".
constexpr std::streamoff kEndBytes = 1 + kLengthBytes + 4;

// The `count` bytes that start `back` bytes before the end.
std::string read_back(std::istream& file, std::streamoff back, std::streamoff count) {
  std::string bytes(count, '\0');
  file.seekg(-back, std::ios::end).read(bytes.data(), count);
  return bytes;
}

}  // namespace

void annotate(const fs::path& parquet_file, const Annotations& annotations) {
  json::Object by_column;
  for (const auto& [column, zone] : annotations.zones) by_column[column] = zone;
  for (const auto& [column, type] : annotations.types)
    by_column[column] = json::Object{{"type", type}};
  if (by_column.empty()) return;
  std::string value = json::write(by_column);
  append_fixed(value, static_cast<std::uint32_t>(value.size()));
  std::string end = "\x08\xFE\xFF\x03";  // Of the type binary, with the id 32767.
  append_sized(end, value.append(kMark));

  std::fstream file(parquet_file, std::ios::in | std::ios::out | std::ios::binary);
  const auto length = static_cast<std::uint32_t>(
      load_fixed<std::uint32_t>(read_back(file, kEndBytes - 1, kLengthBytes)) + end.size());
  append_fixed(end += '\0', length);
  file.seekp(-kEndBytes, std::ios::end) << end << "PAR1";
  if (!file.flush()) throw system_failure("write " + parquet_file.string());
}

Annotations annotations_in(const fs::path& parquet_file) {
  constexpr std::streamoff kMostBytes = 1 << 20;
  std::ifstream file(parquet_file, std::ios::binary);
  const std::streamoff back = kEndBytes + std::ssize(kMark) + kLengthBytes;
  const std::string tail = read_back(file, back, back - kEndBytes);
  const std::streamoff length = load_fixed<std::uint32_t>(tail);
  if (!tail.ends_with(kMark) || length > kMostBytes) return {};
  const json::Value stored = json::parse(read_back(file, back + length, length));
  Annotations annotations;
  for (const auto& each : stored.as_object()) {
    if (each.value().is_object()) {
      annotations.types.emplace(each.key(), json::text_of(json::member(each.value(), "type")));
    } else {
      annotations.zones.emplace(each.key(), json::text_of(each.value()));
    }
  }
  return annotations;
}

}  // namespace assay::files
