#pragma once

#include <string>

#include "query/engine/clickhouse/byte_reader.h"

namespace assay::engine::clickhouse {

// Reads a type in ClickHouse's binary encoding, which precedes each Dynamic value, and gives a
// name for parse_type().
std::string read_binary_type(ByteReader& reader);

}  // namespace assay::engine::clickhouse
