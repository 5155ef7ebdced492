#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>

#include "base/binary.h"

namespace assay::engine::clickhouse {

// Reads a stream that arrives in chunks. Reading past its end throws QUERY_FAILED.
class ByteReader {
 public:
  // Gives the next chunk, valid until the next call, or an empty one at the end.
  using Source = std::function<std::string_view()>;

  explicit ByteReader(Source source) : source_(std::move(source)) {}

  bool at_end();
  // Valid until the next call.
  std::string_view take(std::size_t size) {
    if (size > chunk_.size()) return take_across_chunks(size);
    const std::string_view taken = chunk_.substr(0, size);
    chunk_.remove_prefix(size);
    return taken;
  }
  // At least one byte.
  std::string_view take_some(std::size_t most);
  void skip(std::size_t size);

  template <class Number>
  Number fixed() {
    return load_fixed<Number>(take(sizeof(Number)));
  }
  std::uint64_t varint();
  std::string sized() { return std::string(take(varint())); }

 private:
  std::string_view take_across_chunks(std::size_t size);

  Source source_;
  std::string_view chunk_;
  std::string joined_;
};

}  // namespace assay::engine::clickhouse
