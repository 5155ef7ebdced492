#include <fmt/format.h>
#include <algorithm>
#include <cmath>
#include "base/decimal.h"
#include "base/error.h"
#include "base/text.h"
#include "features/evm/abi/bytes.h"
#include "features/evm/abi/codec.h"

namespace assay::evm::abi {

namespace {

using Kind = Type::Kind;

Error misfit(const std::string& what, const Type& type, std::string_view cause,
             std::string hint = {}) {
  return {ErrorCode::kInvalidArgument,
          fmt::format("{} does not fit {}: {}.", what, abbreviate(type.canonical), cause),
          std::move(hint)};
}

std::string text_of(const json::Value& value) {
  return value.is_string() ? std::string(json::text_of(value)) : json::write(value);
}

std::string padded(std::string bytes) {
  bytes.resize((bytes.size() + kWordBytes - 1) / kWordBytes * kWordBytes);
  return bytes;
}

std::optional<Decimal> number_of(std::string_view text) {
  const bool is_negative = consume(text, "-");
  if (!consume(text, "0x") && !consume(text, "0X"))
    return Decimal::parse((is_negative ? "-" : "") + std::string(text));
  const auto bytes = unhex((text.size() % 2 == 0 ? "0x" : "0x0") + std::string(text));
  if (!bytes || bytes->empty() || bytes->size() > kWordBytes) return std::nullopt;
  return Decimal::parse((is_negative ? "-" : "") + digits_of(*bytes));
}

std::string encode_number(const Type& type, const json::Value& value, const std::string& what) {
  constexpr int kMaxDigits = 78;
  if (value.is_number() && std::abs(value.to_number<double>()) >= 0x1p53 && value.is_double())
    throw misfit(what, type, "as a JSON number it may have been rounded",
                 "Give its digits as a string.");
  const std::optional<Decimal> number = number_of(trim(text_of(value)));
  if (!number) throw misfit(what, type, "it is no number");
  if (number->scale() > type.scale)
    throw misfit(what, type, "it has too many decimal places",
                 "Give amounts in the token's smallest unit.");
  if (number->integer_digits() + type.scale > kMaxDigits && !number->digits.empty())
    throw misfit(what, type, "it is out of range");
  std::string word = number->digits.empty() ? word_of(0) : number->to_bytes(type.scale, kWordBytes);
  // It is in range if its own bytes alone read back as it.
  const std::string_view own = std::string_view(word).substr(0, type.bytes);
  if (!number->digits.empty() &&
      Decimal::from_bytes(own, type.kind == Kind::kSigned, type.scale) != *number)
    throw misfit(what, type, "it is out of range");
  std::ranges::reverse(word);
  return word;
}

json::Array members_of(const Type& type, const json::Value& given, const std::string& what) {
  const std::string_view text = trim(json::text_of(given));
  const json::Value value =
      text.starts_with('[') || text.starts_with('{') ? json::parse(text) : given;
  if (value.is_array()) return value.get_array();
  if (!value.is_object() || type.kind != Kind::kTuple) throw misfit(what, type, "it is no list");
  json::Array members;
  for (std::size_t index = 0; index < type.items.size(); ++index) {
    const json::Value* member = value.get_object().if_contains(type.key_of(index));
    if (member == nullptr) throw misfit(what, type, "it has no " + type.key_of(index));
    members.push_back(*member);
  }
  if (value.get_object().size() != members.size())
    throw misfit(what, type, "it has other members too");
  return members;
}

std::string encode_members(const Type& type, const json::Value& value, const std::string& what) {
  const json::Array members = members_of(type, value, what);
  const bool is_tuple = type.kind == Kind::kTuple;
  const std::size_t count = is_tuple ? type.items.size() : type.length.value_or(members.size());
  if (members.size() != count)
    throw misfit(what, type, fmt::format("it has {} values, not {}", members.size(), count));
  std::size_t head_bytes = 0;
  for (std::size_t index = 0; index < count; ++index)
    head_bytes += type.items[is_tuple ? index : 0].head_bytes;
  std::string head = is_tuple || type.length ? "" : word_of(count);
  std::string tail;
  for (std::size_t index = 0; index < count; ++index) {
    const Type& item = type.items[is_tuple ? index : 0];
    if (item.is_dynamic) head += word_of(head_bytes + tail.size());
    (item.is_dynamic ? tail : head) +=
        encode(item, members[index], fmt::format("{}[{}]", what, index));
  }
  return head + tail;
}

}  // namespace

std::string encode(const Type& type, const json::Value& value, const std::string& what) {
  if (type.kind >= Kind::kArray) return encode_members(type, value, what);
  if (value.is_null() || value.is_structured()) throw misfit(what, type, "it must be one value");
  if (type.is_number()) return encode_number(type, value, what);
  const std::string text = text_of(value);
  if (type.kind == Kind::kString) return word_of(text.size()) + padded(text);
  if (type.kind == Kind::kBool) {
    const std::string word = to_lower(trim(text));
    if (!is_one_of(word, {"true", "false", "1", "0"}))
      throw misfit(what, type, "it is neither true nor false");
    return word_of(is_one_of(word, {"true", "1"}) ? 1 : 0);
  }
  if (type.kind == Kind::kAddress) return word_of_address(read_address(what, text));
  if (!to_lower(trim(text).substr(0, 2)).starts_with("0x"))
    throw misfit(what, type, "it must start with 0x");
  const std::string bytes = read_bytes(what, text);
  if (type.kind == Kind::kBytes) return word_of(bytes.size()) + padded(bytes);
  if (bytes.size() != type.bytes)
    throw misfit(what, type, fmt::format("it has {} bytes", bytes.size()));
  return padded(bytes);
}

}  // namespace assay::evm::abi
