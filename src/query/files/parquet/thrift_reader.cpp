#include "query/files/parquet/thrift_reader.h"

#include "base/file_input.h"
#include "query/files/parquet/thrift_type.h"

namespace assay::files {
namespace {

constexpr int kMostThriftLevels = 32;
constexpr unsigned kLowFourBits = 0x0F;

Error damaged_description() {
  return unreadable("its description of itself is damaged");
}

}  // namespace

std::string_view ThriftReader::take(std::uint64_t size) {
  if (size > rest_.size()) throw damaged_description();
  const std::string_view taken = rest_.substr(0, size);
  rest_.remove_prefix(size);
  return taken;
}

std::uint64_t ThriftReader::varint() {
  std::uint64_t number = 0;
  for (unsigned shift = 0; shift < 64; shift += 7) {
    const std::uint8_t next = byte();
    number |= std::uint64_t{next & 0x7FU} << shift;
    if (next < 0x80) return number;
  }
  throw damaged_description();
}

std::int64_t ThriftReader::integer() {
  const std::uint64_t zigzag = varint();
  return static_cast<std::int64_t>((zigzag >> 1U) ^ (0 - (zigzag & 1U)));
}

// A field starts with one byte: its id's step from the last id, and its type.
void ThriftReader::fields(const std::function<void(int id)>& read_field) {
  std::int16_t id = 0;
  for (unsigned head = byte(); head != 0; head = byte()) {
    id = static_cast<std::int16_t>(head > kLowFourBits ? id + std::int64_t{head >> 4U} : integer());
    // A boolean field's value is its type.
    if ((head & kLowFourBits) > static_cast<unsigned>(ThriftType::kFalse))
      read_or_skip(head & kLowFourBits, [&] { read_field(id); });
  }
}

void ThriftReader::items(const std::function<void(std::size_t index)>& read_item) {
  const unsigned head = byte();
  const std::uint64_t size = head >> 4U == kLowFourBits ? varint() : head >> 4U;
  for (std::size_t index = 0; index < size; ++index)
    read_or_skip(head & kLowFourBits, [&] { read_item(index); });
}

// Every value takes at least a byte, which tells whether `read` has taken it.
void ThriftReader::read_or_skip(unsigned type, const std::function<void()>& read) {
  if (++depth_ > kMostThriftLevels) throw damaged_description();
  const std::size_t before = rest_.size();
  read();
  if (rest_.size() == before) skip(type);
  --depth_;
}

void ThriftReader::skip(unsigned type) {
  switch (static_cast<ThriftType>(type)) {
    case ThriftType::kTrue:
    case ThriftType::kFalse:
    case ThriftType::kByte: take(1); return;
    case ThriftType::kShort:
    case ThriftType::kInteger:
    case ThriftType::kLong: varint(); return;
    case ThriftType::kDouble: take(sizeof(double)); return;
    case ThriftType::kBinary: text(); return;
    case ThriftType::kList:
    case ThriftType::kSet: items([](std::size_t /*index*/) {}); return;
    case ThriftType::kStruct: fields([](int /*id*/) {}); return;
    case ThriftType::kMap: break;  // Parquet has none.
  }
  throw damaged_description();
}

}  // namespace assay::files
