#pragma once

#include <map>
#include <string>

#include "base/file.h"

// Parquet has no place for an instant's time zone, which decides where its days begin. assay keeps
// the zones of its own copies in a field of the footer that other readers skip.
namespace assay::files {

using Zones = std::map<std::string, std::string>;  // By column.

void add_zones(const fs::path& parquet_file, const Zones& zones);
// None for a file that add_zones() has not seen.
Zones zones_in(const fs::path& parquet_file);

}  // namespace assay::files
