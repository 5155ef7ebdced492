#pragma once

#include <cstdint>
#include <functional>
#include <string_view>

namespace assay::files {

// Reads Thrift's compact protocol, in which Parquet describes itself. Bytes that end early or make
// no sense throw unreadable().
class ThriftReader {
 public:
  explicit ThriftReader(std::string_view bytes) : rest_(bytes) {}

  // Reads a struct. `read_field` gets each field's id, and may read its value with one call of this
  // reader. A value that it leaves is skipped.
  void fields(const std::function<void(int id)>& read_field);
  // Reads a list. `read_item` may read each item, or leave it, in that way.
  void items(const std::function<void(std::size_t index)>& read_item);
  std::int64_t integer();
  std::string_view text() { return take(varint()); }

  std::uint64_t varint();
  std::string_view take(std::uint64_t size);
  std::string_view rest() const { return rest_; }

 private:
  std::uint8_t byte() { return static_cast<std::uint8_t>(take(1).front()); }
  void read_or_skip(unsigned type, const std::function<void()>& read);
  void skip(unsigned type);

  std::string_view rest_;
  int depth_ = 0;
};

}  // namespace assay::files
