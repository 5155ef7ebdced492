#pragma once

#include <string_view>

#include "base/file.h"

namespace assay::warehouse {

// ClickHouse writes every timestamp as an instant in UTC. This marks `column` as a reading of a
// clock in no known zone, so that no reader shifts it. A column of another type is left alone.
void mark_zoneless(const fs::path& parquet_file, std::string_view column);

}  // namespace assay::warehouse
