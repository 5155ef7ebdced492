#include <fmt/format.h>
#include <algorithm>
#include "base/decimal.h"
#include "base/error.h"
#include "base/text.h"
#include "features/evm/abi/bytes.h"
#include "features/evm/abi/codec.h"

namespace assay::evm::abi {

namespace {

using Kind = Type::Kind;

Error malformed(std::string_view cause) {
  return {ErrorCode::kInvalidArgument, fmt::format("The data does not fit its ABI: {}.", cause),
          "Check that the data is whole, and that the ABI is this contract's."};
}

class Decoder {
 public:
  // Offsets may all point at one long value, so the output is held to a multiple of the input.
  Decoder(std::string_view data, Addresses addresses)
      : data_(data), addresses_(addresses), allowance_((8 * data.size()) + (1024 * kWordBytes)) {}

  json::Array members(const Type& type, std::size_t count, std::size_t start) {
    json::Array values;
    values.reserve(std::min(count, data_.size() / kWordBytes));
    std::size_t at = start;
    for (std::size_t index = 0; index < count; ++index) {
      const Type& item = type.items[type.kind == Kind::kTuple ? index : 0];
      values.push_back(value(item, item.is_dynamic ? start + size_at(at, "an offset") : at));
      at += item.head_bytes;
    }
    if (count == 0) spend(kWordBytes);
    return values;
  }

  std::size_t reach() const { return reach_; }

 private:
  void spend(std::size_t bytes) {
    if (bytes > allowance_)
      throw malformed("its offsets overlap, and would give far more than it holds");
    allowance_ -= bytes;
  }

  std::string_view bytes_at(std::size_t at, std::size_t size) {
    if (at > data_.size() || size > data_.size() - at)
      throw malformed(fmt::format("it has {} bytes, and {} are needed", data_.size(), at + size));
    spend(size);
    reach_ = std::max(
        reach_, std::min(data_.size(), at + ((size + kWordBytes - 1) / kWordBytes * kWordBytes)));
    return data_.substr(at, size);
  }

  static std::uint64_t low_bits(std::string_view word) {
    std::uint64_t number = 0;
    for (const char byte : word.substr(kWordBytes - sizeof(number)))
      number = (number << 8U) | static_cast<unsigned char>(byte);
    return number;
  }

  static bool is_small(std::string_view word) {
    return is_zero(word.substr(0, kWordBytes - sizeof(std::uint64_t)));
  }

  std::size_t size_at(std::size_t at, std::string_view what) {
    const std::string_view word = bytes_at(at, kWordBytes);
    if (is_small(word) && low_bits(word) <= data_.size()) return low_bits(word);
    throw malformed(fmt::format("{} of {} at byte {} is beyond its {} bytes", what, digits_of(word),
                                at, data_.size()));
  }

  static json::Value number(const Type& type, std::string_view word) {
    if (type.scale == 0 && is_small(word) && low_bits(word) < (std::uint64_t{1} << 53U))
      return static_cast<std::int64_t>(low_bits(word));
    const std::string text = Decimal::from_bytes(std::string(word.rbegin(), word.rend()),
                                                 type.kind == Kind::kSigned, type.scale)
                                 .text();
    return type.scale == 0 ? exact_integer(text) : json::Value(text);
  }

  static bool is_in_range(const Type& type, std::string_view word) {
    if (type.kind == Kind::kFixedBytes) return is_zero(word.substr(type.bytes));
    if (type.kind == Kind::kBool) return is_small(word) && low_bits(word) <= 1;
    const std::size_t padding =
        kWordBytes - (type.kind == Kind::kAddress ? kAddressBytes : type.bytes);
    const char fill = type.kind == Kind::kSigned && !is_ascii(word[padding]) ? '\xFF' : '\0';
    return word.find_first_not_of(fill) >= padding;
  }

  json::Value word_value(const Type& type, std::size_t at) {
    const std::string_view word = bytes_at(at, kWordBytes);
    if (!is_in_range(type, word))
      throw malformed(fmt::format("{} at byte {} is no {}", hex(word), at, type.canonical));
    if (type.is_number()) return number(type, word);
    if (type.kind == Kind::kBool) return word.back() == 1;
    if (type.kind == Kind::kFixedBytes) return json::Value(hex(word.substr(0, type.bytes)));
    return json::Value(addresses_ == Addresses::kLowerCase ? address_in(word)
                                                           : checksummed(address_in(word)));
  }

  json::Value value(const Type& type, std::size_t at) {
    if (type.kind == Kind::kTuple) {
      json::Array values = members(type, type.items.size(), at);
      if (type.has_names()) return by_name(type, std::move(values));
      return values;
    }
    if (type.kind == Kind::kArray)
      return type.length ? members(type, *type.length, at)
                         : members(type, size_at(at, "a length"), at + kWordBytes);
    if (!type.is_dynamic) return word_value(type, at);
    const std::string_view bytes = bytes_at(at + kWordBytes, size_at(at, "a length"));
    return type.kind == Kind::kString && is_utf8(bytes) ? json::Value(bytes)
                                                        : json::Value(hex(bytes));
  }

  std::string_view data_;
  Addresses addresses_;
  std::size_t allowance_;
  std::size_t reach_ = 0;
};

}  // namespace

Decoded decode(const Type& parameters, std::string_view data, Addresses addresses) {
  Decoder decoder(data, addresses);
  json::Array values = decoder.members(parameters, parameters.items.size(), 0);
  return {std::move(values), decoder.reach()};
}

json::Object by_name(const Type& parameters, json::Array values) {
  json::Object named(values.size());
  for (std::size_t index = 0; index < values.size(); ++index)
    named.emplace(parameters.key_of(index), std::move(values[index]));
  return named;
}

json::Value exact_integer(const std::string& digits) {
  constexpr std::int64_t kLimit = std::int64_t{1} << 53U;
  const auto small = parse_number<std::int64_t>(digits);
  return small && *small < kLimit && *small > -kLimit ? json::Value(*small) : json::Value(digits);
}

}  // namespace assay::evm::abi
