#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace assay::evm::abi {

// Data is raw bytes. An address is text: "0x" and 40 digits in lower case.

inline constexpr std::size_t kWordBytes = 32;
inline constexpr std::size_t kAddressBytes = 20;
inline constexpr std::size_t kSelectorBytes = 4;

std::string keccak(std::string_view bytes);

// `bytes` in hexadecimal, after "0x".
std::string hex(std::string_view bytes);
// The bytes of hexadecimal text, with or without "0x". Nullopt for anything but pairs of digits.
std::optional<std::string> unhex(std::string_view text);

// The read_ functions take what a caller wrote, and throw INVALID_ARGUMENT naming `what`.
std::string read_bytes(std::string_view what, std::string_view text);
std::string read_hash(std::string_view what, std::string_view text);
// An address in mixed case must have a right EIP-55 checksum.
std::string read_address(std::string_view what, std::string_view text);

std::string checksummed(std::string_view address);

std::string word_of(std::uint64_t number);
std::string word_of_address(std::string_view address);
// The address in a 32-byte word. Empty unless its first twelve bytes are zero.
std::string address_in(std::string_view word);
// The decimal digits of a big-endian number of up to a word.
std::string digits_of(std::string_view bytes);
bool is_zero(std::string_view bytes);

}  // namespace assay::evm::abi
