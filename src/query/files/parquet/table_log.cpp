#include "query/files/parquet/table_log.h"

#include <fmt/core.h>

#include <array>

#include "base/file_input.h"
#include "base/text.h"

namespace assay::files {

std::string type_in_log(std::string_view name) {
  constexpr auto kTypes = std::to_array<std::pair<std::string_view, std::string_view>>({
      {"boolean", "Bool"},
      {"byte", "Int8"},
      {"short", "Int16"},
      {"int", "Int32"},
      {"integer", "Int32"},
      {"long", "Int64"},
      {"float", "Float32"},
      {"double", "Float64"},
      {"string", "String"},
      {"binary", "String"},
      {"date", "Date32"},
      {"timestamp", "DateTime64(6, 'UTC')"},
      {"timestamptz", "DateTime64(6, 'UTC')"},
  });
  for (const auto& [known, type] : kTypes) {
    if (name == known) return std::string(type);
  }
  if (!consume(name, "decimal(")) return {};
  const std::string_view precision = consume_digits(name);
  consume(name, ",");
  name = trim(name);
  return fmt::format("Decimal({}, {})", precision, consume_digits(name));
}

std::string read_log_file(const DataFile& file, const CallContext& context) {
  std::string text;
  try {
    FileInput input(file.path, context);
    for (auto chunk = input.next_chunk(); !chunk.empty(); chunk = input.next_chunk()) text += chunk;
  } catch (const Error& error) {
    if (error.code() != ErrorCode::kQueryFailed) throw;
    throw unreadable(fmt::format("{}: {}", file.label, error.what()));
  }
  if (trim(text).empty()) throw unreadable(file.label + " is empty");
  return text;
}

LoggedFiles::LoggedFiles(const DataFile& table) {
  for (const DataFile& member : table.members) files_.emplace(member.member_name, &member);
}

const DataFile& LoggedFiles::at(const std::string& path) const {
  const auto found = files_.find(compose_accents(path));
  if (found == files_.end() || found->second->format != Format::kParquet) {
    throw unreadable(fmt::format("its log names {}, which is no Parquet file in its folder",
                                 abbreviate(path, 200)));
  }
  return *found->second;
}

}  // namespace assay::files
