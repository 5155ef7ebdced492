#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <string_view>
#include <vector>

#include "base/binary.h"
#include "base/text.h"

namespace assay::files {

// Remembers the shapes of texts that proved to be words, such as "SKU-111" for SKU-204. A shape has
// 1 for each digit. It spares most values of a text column the tests for numbers and dates.
class WordShapes {
 public:
  struct Shape {
    std::array<std::uint64_t, 4> bytes{};  // Overlapping parts that cover the text.
    std::size_t size = 0;
  };

  // Only short ASCII that starts with a letter has a shape. `shape` must be blank.
  [[gnu::always_inline]] static bool find_shape(std::string_view text, Shape& shape) {
    const std::size_t size = shape.size = text.size();
    if (size == 0 || size > sizeof shape.bytes || !is_letter(text.front())) return false;
    const char* const at = text.data();
    std::uint64_t all = 0;
    const auto masked = [&all](std::uint64_t word) {
      all |= word;
      const std::uint64_t digits = (~((word ^ (kOnes * '0')) + (kOnes * (128 - 10))) >> 7U) & kOnes;
      return (word & ~(digits * 0x0F)) | digits;
    };
    const auto part = [&](std::size_t from) {
      return masked(load_fixed<std::uint64_t>({at + from, 8}));
    };
    if (size >= 8) {
      shape.bytes[0] = part(0);
      shape.bytes[1] = part(size - 8);
    } else if (size >= 4) {
      const std::uint64_t last = load_fixed<std::uint32_t>({at + size - 4, 4});
      shape.bytes[0] = masked(load_fixed<std::uint32_t>({at, 4}) | (last << 32U));
    } else {
      const std::array<char, 8> few = {at[0], at[size / 2], at[size - 1]};
      shape.bytes[0] = masked(std::bit_cast<std::uint64_t>(few));
    }
    if (size > 16) {
      shape.bytes[2] = part(8);
      shape.bytes[3] = part(size - 16);
    }
    return (all & (kOnes << 7U)) == 0;
  }

  bool has(const Shape& shape) const {
    if (known_.empty()) return false;
    const Shape& known = known_[slot_of(shape)];
    return ((known.bytes[0] ^ shape.bytes[0]) | (known.bytes[1] ^ shape.bytes[1]) |
            (known.bytes[2] ^ shape.bytes[2]) | (known.bytes[3] ^ shape.bytes[3]) |
            (known.size ^ shape.size)) == 0;
  }

  // Whether a shape that it lacks is worth testing: not in a short column, nor in one of names.
  bool wants_more() { return ++misses_ > 16 && misses_ < 256; }

  void add(const Shape& shape) {
    known_.resize(std::size_t{1} << kSlotBits);
    known_[slot_of(shape)] = shape;
  }

 private:
  static constexpr std::uint64_t kOnes = 0x0101'0101'0101'0101;
  static constexpr unsigned kSlotBits = 7;

  static std::size_t slot_of(const Shape& shape) {
    constexpr std::uint64_t kGoldenRatio = 0x9E37'79B9'7F4A'7C15;
    return ((shape.bytes[0] + (shape.bytes[1] * 31) + shape.size) * kGoldenRatio) >>
           (64 - kSlotBits);
  }

  std::vector<Shape> known_;
  std::uint64_t misses_ = 0;
};

}  // namespace assay::files
