#include "base/decimal.h"

#include <fmt/core.h>

#include <boost/multiprecision/cpp_int.hpp>

#include <cstring>
#include <limits>

#include "base/text.h"

namespace assay {
namespace {

using Wide = boost::multiprecision::uint256_t;

// Far beyond any numeric type, and small enough that text() stays short.
constexpr int kMaxExponent = 9999;

void normalise(Decimal& number) {
  number.digits.erase(0, number.digits.find_first_not_of('0'));
  while (number.digits.ends_with('0')) {
    number.digits.pop_back();
    ++number.exponent;
  }
  if (number.digits.empty()) number = {};
}

bool consume_minus(std::string_view& text) {
  return !consume(text, "+") && consume(text, "-");
}

}  // namespace

std::optional<Decimal> Decimal::parse(std::string_view text) {
  Decimal number;
  number.negative = consume_minus(text);
  number.digits = consume_digits(text);
  if (consume(text, ".")) {
    const std::string_view fraction = consume_digits(text);
    number.digits += fraction;
    number.exponent = -static_cast<int>(fraction.size());
  }
  if (number.digits.empty()) return std::nullopt;
  if (consume(text, "e") || consume(text, "E")) {
    const bool below_one = consume_minus(text);
    const auto power = parse_number<int>(consume_digits(text));
    if (!power || *power > kMaxExponent) return std::nullopt;
    number.exponent += below_one ? -*power : *power;
  }
  if (!text.empty()) return std::nullopt;
  normalise(number);
  return number;
}

int Decimal::integer_digits() const {
  return std::max(0, static_cast<int>(digits.size()) + exponent);
}

int Decimal::scale() const {
  return std::max(0, -exponent);
}

std::string Decimal::text() const {
  if (digits.empty()) return "0";
  std::string out = digits;
  const auto fraction = static_cast<std::size_t>(scale());
  if (fraction == 0) {
    out.append(static_cast<std::size_t>(exponent), '0');
  } else {
    if (out.size() <= fraction) out.insert(0, fraction - out.size() + 1, '0');
    out.insert(out.size() - fraction, 1, '.');
  }
  return negative ? "-" + out : out;
}

std::optional<double> Decimal::to_double() const {
  if (digits.empty()) return 0.0;
  // Both are exact as doubles, so one operation rounds as parsing the text would.
  if (digits.size() <= 15 && std::abs(exponent) <= 22) {
    double units = 0;
    double power = 1;
    for (const char digit : digits) units = (units * 10) + (digit - '0');
    for (int left = std::abs(exponent); left > 0; --left) power *= 10;
    return (negative ? -1 : 1) * (exponent < 0 ? units / power : units * power);
  }
  return parse_number<double>((negative ? "-" : "") + digits + "e" + std::to_string(exponent));
}

bool Decimal::is_printed_double() const {
  // Every decimal of up to 15 digits survives the trip through a normal double.
  if (digits.size() <= 15 && std::abs(exponent) < 290) return true;
  const std::optional<double> value = to_double();
  if (!value) return false;
  if (parse(fmt::format("{}", *value)) == *this) return true;
  const std::size_t precision = std::max<std::size_t>(digits.size(), 17) - 1;
  return parse(fmt::format("{:.{}e}", *value, precision)) == *this;
}

std::string Decimal::to_bytes(int scale, std::size_t width) const {
  Wide value = 0;
  for (const char digit : digits) value = value * 10 + (digit - '0');
  for (int i = 0; i < exponent + scale; ++i) value *= 10;
  if (negative) value = ~value + 1;
  std::string bytes;
  for (; bytes.size() < width; value >>= 8) {
    bytes += static_cast<char>(static_cast<unsigned char>(value & 0xFF));
  }
  return bytes;
}

Decimal Decimal::from_bytes(std::string_view little_endian, bool is_signed, int scale) {
  Decimal number;
  number.negative = is_signed && !is_ascii(little_endian.back());
  Wide value = number.negative ? ~Wide(0) : Wide(0);
  while (!little_endian.empty()) {
    const std::size_t size = std::min(little_endian.size(), sizeof(std::uint64_t));
    std::uint64_t word = 0;
    std::memcpy(&word, little_endian.end() - size, size);
    value = (value << (8 * size)) | word;
    little_endian.remove_suffix(size);
  }
  if (number.negative) value = ~value + 1;
  // Printing a wide integer is slow, and most are small.
  const bool is_small = value <= std::numeric_limits<std::uint64_t>::max();
  number.digits = is_small ? std::to_string(static_cast<std::uint64_t>(value)) : value.str();
  number.exponent = -scale;
  normalise(number);
  return number;
}

}  // namespace assay
