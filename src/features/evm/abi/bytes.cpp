#include "features/evm/abi/bytes.h"

#include <cryptopp/keccak.h>
#include <fmt/format.h>
#include <algorithm>
#include <array>
#include "base/decimal.h"
#include "base/error.h"
#include "base/text.h"

namespace assay::evm::abi {

namespace {

constexpr auto kNibbles = [] {
  std::array<std::int8_t, 256> values{};
  values.fill(-1);
  for (std::int8_t value = 0; value < 16; ++value) {
    values.at("0123456789abcdef"[value]) = value;
    values.at("0123456789ABCDEF"[value]) = value;
  }
  return values;
}();

std::string_view without_prefix(std::string_view text) {
  if (!consume(text, "0x")) consume(text, "0X");
  return text;
}

std::string read_sized(std::string_view what, std::string_view text, std::size_t size,
                       const char* noun) {
  const std::optional<std::string> bytes = unhex(trim(text));
  if (bytes && bytes->size() == size) return *bytes;
  throw Error(ErrorCode::kInvalidArgument,
              fmt::format("{} is not {}: '{}'.", what, noun, abbreviate(text, 80)),
              fmt::format("Give 0x and {} hexadecimal digits.", 2 * size));
}

}  // namespace

std::string keccak(std::string_view bytes) {
  std::string digest(kWordBytes, '\0');
  CryptoPP::Keccak_256().CalculateDigest(reinterpret_cast<CryptoPP::byte*>(digest.data()),
                                         reinterpret_cast<const CryptoPP::byte*>(bytes.data()),
                                         bytes.size());
  return digest;
}

std::string hex(std::string_view bytes) {
  return "0x" + to_hex(bytes);
}

std::optional<std::string> unhex(std::string_view text) {
  text = without_prefix(text);
  if (text.size() % 2 != 0) return std::nullopt;
  std::string bytes(text.size() / 2, '\0');
  const char* next = text.begin();
  for (char& byte : bytes) {
    const std::int8_t high = kNibbles[static_cast<unsigned char>(*next++)];
    const std::int8_t low = kNibbles[static_cast<unsigned char>(*next++)];
    if ((high | low) < 0) return std::nullopt;
    byte = static_cast<char>((high * 16) + low);
  }
  return bytes;
}

std::string read_bytes(std::string_view what, std::string_view text) {
  if (std::optional<std::string> bytes = unhex(trim(text))) return std::move(*bytes);
  throw Error(ErrorCode::kInvalidArgument,
              fmt::format("{} is not hexadecimal data: '{}'.", what, abbreviate(text)),
              "Give 0x and two digits for each byte.");
}

std::string read_hash(std::string_view what, std::string_view text) {
  return hex(read_sized(what, text, kWordBytes, "a hash"));
}

std::string read_address(std::string_view what, std::string_view text) {
  std::string address = hex(read_sized(what, text, kAddressBytes, "an address"));
  const std::string_view digits = without_prefix(trim(text));
  if (digits == to_lower(digits) || digits == to_upper(digits) ||
      checksummed(address).ends_with(digits))
    return address;
  throw Error(
      ErrorCode::kInvalidArgument,
      fmt::format("{} has a wrong EIP-55 checksum: {}.", what, trim(text)),
      "A digit may be mistyped. Copy it again, or write it in lower case if you are sure of it.");
}

std::string checksummed(std::string_view address) {
  std::string digits(without_prefix(address));
  const std::string hash = to_hex(keccak(digits));
  for (std::size_t at = 0; at < digits.size(); ++at) {
    if (digits[at] >= 'a' && hash.at(at) >= '8') digits[at] -= 'a' - 'A';
  }
  return "0x" + digits;
}

std::string word_of(std::uint64_t number) {
  std::string word(kWordBytes, '\0');
  for (auto byte = word.rbegin(); number != 0; number >>= 8U) *byte++ = static_cast<char>(number);
  return word;
}

std::string word_of_address(std::string_view address) {
  return std::string(kWordBytes - kAddressBytes, '\0') + unhex(address).value_or("");
}

std::string address_in(std::string_view word) {
  constexpr std::size_t kPadding = kWordBytes - kAddressBytes;
  return word.size() == kWordBytes && is_zero(word.substr(0, kPadding)) ? hex(word.substr(kPadding))
                                                                        : "";
}

std::string digits_of(std::string_view bytes) {
  return Decimal::from_bytes(std::string(bytes.rbegin(), bytes.rend()), /*is_signed=*/false, 0)
      .text();
}

bool is_zero(std::string_view bytes) {
  return bytes.find_first_not_of('\0') == std::string_view::npos;
}

}  // namespace assay::evm::abi
