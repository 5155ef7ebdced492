#pragma once

#include <string_view>

#include "engine/clickhouse/byte_reader.h"
#include "engine/rows.h"

namespace assay::engine::clickhouse {

// The only output format that changes no value and depends on no setting.
inline constexpr std::string_view kResultFormat = "RowBinaryWithNamesAndTypes";

// Decodes a result into `sink`, in memory bounded by the cap on a cell. Returns whether it was
// read to its end.
bool decode_rows(ByteReader& reader, RowSink& sink, std::size_t max_cell_bytes);

}  // namespace assay::engine::clickhouse
