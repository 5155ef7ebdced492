#include "query/warehouse/copies/parquet_footer.h"

#include <fstream>

#include "base/binary.h"
#include "base/error.h"
#include "base/text.h"

namespace assay::warehouse {

// The footer is parquet.thrift's FileMetaData in Thrift's compact protocol, where a field starts
// with one byte: its id's step from the last, and its type. A boolean's value is its type.
void mark_zoneless(const fs::path& parquet_file, std::string_view column) {
  constexpr std::streamoff kTrailerBytes = 8;
  std::fstream file(parquet_file, std::ios::in | std::ios::out | std::ios::binary);
  std::string trailer(kTrailerBytes, '\0');
  file.seekg(-kTrailerBytes, std::ios::end).read(trailer.data(), kTrailerBytes);
  std::string footer(load_fixed<std::uint32_t>(trailer), '\0');
  const std::streamoff start = -kTrailerBytes - std::ssize(footer);
  file.seekg(start, std::ios::end).read(footer.data(), std::ssize(footer));

  std::string name = "\x18";  // SchemaElement.name
  append_sized(name, column);
  for (std::size_t at = footer.find(name); at != std::string::npos;
       at = footer.find(name, at + 1)) {
    std::string_view rest = std::string_view(footer).substr(at + name.size());
    // converted_type, which nanoseconds lack; then logicalType, TIMESTAMP, isAdjustedToUTC.
    const bool is_instant = consume(rest, "\x25\x12\x4C\x8C\x11") ||
                            consume(rest, "\x25\x14\x4C\x8C\x11") || consume(rest, "\x6C\x8C\x11");
    if (!is_instant) continue;
    file.seekp(start + (std::ssize(footer) - std::ssize(rest) - 1), std::ios::end).put('\x12');
    break;
  }
  if (!file.flush()) throw system_failure("write " + parquet_file.string());
}

}  // namespace assay::warehouse
