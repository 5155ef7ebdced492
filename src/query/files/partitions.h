#pragma once

#include <string>
#include <string_view>

#include "query/files/listing.h"

namespace assay::files {

// Whether a folder's name is one of Hive's, such as year=2024.
bool is_partition_name(std::string_view name);

// Whether `text` is a day, as YYYY-MM-DD, that the engine's Date32 holds.
bool is_partition_date(std::string_view text);

// Fills in the partition columns and values of `table` from its members' names. Returns why the
// members are not one table, or nothing.
std::string add_partitions(DataFile& table);

}  // namespace assay::files
