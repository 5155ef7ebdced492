#include "query/engine/clickhouse/byte_reader.h"

#include "base/error.h"

namespace assay::engine::clickhouse {

bool ByteReader::at_end() {
  if (chunk_.empty()) chunk_ = source_();
  return chunk_.empty();
}

std::string_view ByteReader::take_some(std::size_t most) {
  if (at_end()) throw Error(ErrorCode::kQueryFailed, "The result ended in the middle of a row.");
  return take(std::min(most, chunk_.size()));
}

std::string_view ByteReader::take_across_chunks(std::size_t size) {
  joined_.clear();
  while (joined_.size() < size) joined_ += take_some(size - joined_.size());
  return joined_;
}

void ByteReader::skip(std::size_t size) {
  while (size > 0) size -= take_some(size).size();
}

std::uint64_t ByteReader::varint() {
  std::uint64_t number = 0;
  for (unsigned shift = 0; shift < 64; shift += 7) {
    const auto byte = fixed<std::uint8_t>();
    number |= std::uint64_t{byte & 0x7FU} << shift;
    if (byte < 0x80) break;
  }
  return number;
}

}  // namespace assay::engine::clickhouse
