#pragma once

#include <algorithm>
#include <charconv>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace assay {

// Character classes and letter case here are ASCII only, so no locale can change a result.
constexpr bool is_digit(char c) {
  return c >= '0' && c <= '9';
}
constexpr bool is_upper(char c) {
  return c >= 'A' && c <= 'Z';
}
constexpr bool is_letter(char c) {
  return is_upper(c) || (c >= 'a' && c <= 'z');
}
constexpr bool is_word_char(char c) {
  return is_letter(c) || is_digit(c) || c == '_';
}
constexpr bool is_space(char c) {
  return c == ' ' || (c >= '\t' && c <= '\r');
}
constexpr bool is_ascii(char c) {
  return static_cast<unsigned char>(c) < 0x80;
}

std::string to_lower(std::string_view text);
std::string to_upper(std::string_view text);
constexpr bool equals_ignoring_case(std::string_view a, std::string_view b) {
  return std::ranges::equal(a, b, [](char x, char y) {
    constexpr char kCaseBit = 'a' - 'A';
    return x == y || ((x ^ y) == kCaseBit && is_letter(x));
  });
}

std::string_view trim(std::string_view text);
std::vector<std::string> split(std::string_view text, char separator);
std::string join(std::span<const std::string> parts, std::string_view separator);
std::string replace_all(std::string_view text, std::string_view from, std::string_view to);

// Removes `prefix` from the front of `text`, and says whether it was there.
constexpr bool consume(std::string_view& text, std::string_view prefix) {
  if (!text.starts_with(prefix)) return false;
  text.remove_prefix(prefix.size());
  return true;
}
// Removes and returns the digits at the front of `text`.
constexpr std::string_view consume_digits(std::string_view& text) {
  const std::string_view digits(text.begin(), std::ranges::find_if_not(text, is_digit));
  text.remove_prefix(digits.size());
  return digits;
}

bool is_utf8(std::string_view text);
// The longest prefix of at most `bytes` bytes that splits no character.
std::string_view utf8_prefix(std::string_view text, std::size_t bytes);
// `text`, or its first `bytes` bytes and an ellipsis. For quoting input in a message.
std::string abbreviate(std::string_view text, std::size_t bytes = 60);
// Unicode's composed form (NFC). Text that is not UTF-8 comes back unchanged.
std::string compose_accents(std::string_view text);
// Terminal columns that `text` takes.
std::size_t display_width(std::string_view text);

std::string to_hex(std::string_view bytes);
// Such as "12.9 MiB".
std::string readable_size(std::uint64_t bytes);

// The whole of `text` as a number, or nothing.
template <class Number>
std::optional<Number> parse_number(std::string_view text) {
  Number value{};
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
  if (error != std::errc() || end != text.end()) return std::nullopt;
  return value;
}

template <class Range, class Value>
constexpr bool contains(const Range& range, const Value& value) {
  return std::find(std::begin(range), std::end(range), value) != std::end(range);
}

inline bool is_one_of(std::string_view text, std::initializer_list<std::string_view> choices) {
  return contains(choices, text);
}

// Whether `names` has `wanted`, in any letter case.
bool is_among(std::span<const std::string> names, std::string_view wanted);
// Prose on one line, cut at `bytes`.
std::string brief(std::string_view prose, std::size_t bytes);

}  // namespace assay
