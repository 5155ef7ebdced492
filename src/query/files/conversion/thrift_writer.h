#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "base/binary.h"
#include "query/files/parquet/thrift_type.h"

namespace assay::files {

// Writes a struct in Thrift's compact protocol, as Parquet's headers and footers are. A struct's
// fields must come in the order of their ids, at most 15 apart. An item of a list has the id kItem.
class ThriftWriter {
 public:
  static constexpr unsigned kItem = 0;

  explicit ThriftWriter(std::string& out) : out_(out) {}

  // No number here is negative.
  ThriftWriter& int32(unsigned id, std::uint64_t value) {
    return number(id, ThriftType::kInteger, value);
  }
  ThriftWriter& int64(unsigned id, std::uint64_t value) {
    return number(id, ThriftType::kLong, value);
  }
  ThriftWriter& truth(unsigned id, bool value) {
    return field(id, value ? ThriftType::kTrue : ThriftType::kFalse);
  }

  ThriftWriter& text(unsigned id, std::string_view value) {
    append_sized(field(id, ThriftType::kBinary).out_, value);
    return *this;
  }

  ThriftWriter& list(unsigned id, ThriftType items, std::size_t size) {
    constexpr std::size_t kLong = 15;
    field(id, ThriftType::kList).append(std::min(size, kLong), items);
    if (size >= kLong) append_varint(out_, size);
    return *this;
  }

  ThriftWriter& begin(unsigned id) {
    field(id, ThriftType::kStruct).last_ids_.push_back(0);
    return *this;
  }

  // Ends the struct that was begun last, or else the whole.
  ThriftWriter& end() {
    out_ += '\0';
    last_ids_.pop_back();
    return *this;
  }

 private:
  void append(std::size_t high, ThriftType low) {
    out_ += static_cast<char>((high << 4U) | static_cast<unsigned>(low));
  }

  ThriftWriter& field(unsigned id, ThriftType type) {
    if (id == kItem) return *this;
    append(id - last_ids_.back(), type);
    last_ids_.back() = id;
    return *this;
  }

  ThriftWriter& number(unsigned id, ThriftType type, std::uint64_t value) {
    append_varint(field(id, type).out_, value << 1U);
    return *this;
  }

  std::string& out_;
  std::vector<unsigned> last_ids_{0};
};

}  // namespace assay::files
