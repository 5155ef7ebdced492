#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "query/engine/clickhouse/byte_reader.h"
#include "query/engine/rows.h"

namespace assay::engine::clickhouse {

// The only output format that changes no value and depends on no setting.
inline constexpr std::string_view kResultFormat = "RowBinaryWithNamesAndTypes";

struct Decoding {
  std::size_t max_cell_bytes = 0;
  // When set, times are written as Query::has_client_times says, in this zone unless their type
  // names another.
  std::optional<std::string> client_zone;
};

// Decodes a result into `sink`, in memory bounded by the cap on a cell. Returns whether it was
// read to its end.
bool decode_rows(ByteReader& reader, RowSink& sink, const Decoding& decoding);

}  // namespace assay::engine::clickhouse
