#pragma once

#include <cstdint>

namespace assay::files {

// The type codes of Thrift's compact protocol.
enum class ThriftType : std::uint8_t {
  kTrue = 1,
  kFalse,
  kByte,
  kShort,
  kInteger,
  kLong,
  kDouble,
  kBinary,
  kList,
  kSet,
  kMap,
  kStruct,
};

}  // namespace assay::files
