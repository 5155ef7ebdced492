#pragma once

#include <map>
#include <string>

#include "base/file.h"

// Parquet has no place for an instant's time zone, which decides where its days begin, nor for
// types such as Int128. assay keeps those of its own copies in a field of the footer that other
// readers skip.
namespace assay::files {

// The time zones and the types that Parquet cannot hold, by column.
struct Annotations {
  std::map<std::string, std::string> zones;
  std::map<std::string, std::string> types;  // ClickHouse's, of values that are written as text.
};

void annotate(const fs::path& parquet_file, const Annotations& annotations);
// None for a file that annotate() has not seen.
Annotations annotations_in(const fs::path& parquet_file);

}  // namespace assay::files
