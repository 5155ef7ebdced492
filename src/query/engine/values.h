#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "base/time.h"
#include "query/engine/rows.h"

// The one encoding of values as JSON, for every engine. Each function appends to `out`.
namespace assay::engine {

// A number up to 2^53-1 in size, and beyond that an exact string.
void write_integer(std::string& out, std::int64_t number);
void write_integer(std::string& out, std::uint64_t number);
void write_wide_integer(std::string& out, std::string_view little_endian, bool is_signed);
void write_decimal(std::string& out, std::string_view little_endian, int scale);

// Text when the bytes are UTF-8, else "0x...".
void write_bytes(std::string& out, std::string_view bytes);

void write_day(std::string& out, std::int64_t days);
// A reading of a clock in no known zone.
void write_local_time(std::string& out, Seconds since_epoch);
void write_instant(std::string& out, Seconds since_epoch, int utc_offset);
// Such as "-100:30:00.5".
void write_duration(std::string& out, std::int64_t ticks, int scale);

// Makes `cell` a string of at most `bytes` bytes of JSON that holds its start and an ellipsis.
// Its JSON may already be incomplete.
void cut_cell(Cell& cell, std::size_t bytes);

}  // namespace assay::engine
