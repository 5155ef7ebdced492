#include "features/evm/abi/type.h"

#include <fmt/format.h>
#include <algorithm>
#include "base/error.h"
#include "base/text.h"
#include "features/evm/abi/bytes.h"

namespace assay::evm::abi {

namespace {

using Kind = Type::Kind;

constexpr std::size_t kMaxStaticBytes = std::size_t{1} << 24U;

Type leaf(Kind kind, std::string canonical, std::size_t bytes = 0, int scale = 0) {
  return {.kind = kind,
          .canonical = std::move(canonical),
          .bytes = bytes,
          .scale = scale,
          .is_dynamic = kind >= Kind::kBytes,
          .head_bytes = kWordBytes};
}

// 0 for none.
std::size_t take_size(std::string_view& text) {
  return text.starts_with('0') ? 0 : parse_number<std::size_t>(consume_digits(text)).value_or(0);
}

std::optional<Type> number_type(std::string_view word) {
  constexpr std::size_t kMaxScale = 80;
  std::string_view rest = word;
  const Kind kind = consume(rest, "u") ? Kind::kUnsigned : Kind::kSigned;
  if (rest == "int") return leaf(kind, std::string(word) + "256", kWordBytes);
  if (rest == "fixed") return leaf(kind, std::string(word) + "128x18", 16, 18);
  const bool is_fixed = consume(rest, "fixed");
  if (!is_fixed && !consume(rest, "int")) return std::nullopt;
  const std::size_t bits = take_size(rest);
  const std::size_t scale = is_fixed && consume(rest, "x") ? take_size(rest) : 0;
  if (!rest.empty() || bits == 0 || bits % 8 != 0 || bits > 256 || is_fixed != (scale > 0) ||
      scale > kMaxScale)
    return std::nullopt;
  return leaf(kind, std::string(word), bits / 8, static_cast<int>(scale));
}

Type checked(Type type) {
  if (type.depth > Type::kMaxDepth)
    throw Error(ErrorCode::kInvalidArgument,
                fmt::format("A type is nested more than {} deep.", Type::kMaxDepth));
  if (type.head_bytes > kMaxStaticBytes)
    throw Error(ErrorCode::kInvalidArgument,
                "A type is larger than " + readable_size(kMaxStaticBytes) + ".");
  if (type.is_dynamic) type.head_bytes = kWordBytes;
  return type;
}

}  // namespace

Type Type::elementary(std::string_view word) {
  constexpr std::size_t kFunctionBytes = kAddressBytes + kSelectorBytes;
  if (word == "address") return leaf(Kind::kAddress, "address");
  if (word == "bool") return leaf(Kind::kBool, "bool");
  if (word == "string") return leaf(Kind::kString, "string");
  if (word == "bytes") return leaf(Kind::kBytes, "bytes");
  if (word == "function") return leaf(Kind::kFixedBytes, "function", kFunctionBytes);
  if (std::string_view rest = word; consume(rest, "bytes")) {
    const std::size_t size = take_size(rest);
    if (rest.empty() && size > 0 && size <= kWordBytes)
      return leaf(Kind::kFixedBytes, std::string(word), size);
  }
  if (std::optional<Type> number = number_type(word)) return std::move(*number);
  throw Error(
      ErrorCode::kInvalidArgument, fmt::format("'{}' is no ABI type.", abbreviate(word)),
      "Use such as address, uint256, bytes32, string, or a tuple in brackets. An enum is uint8.");
}

Type Type::array_of(Type item, std::optional<std::size_t> length) {
  Type array{
      .kind = Kind::kArray,
      .canonical = fmt::format("{}[{}]", item.canonical, length ? std::to_string(*length) : ""),
      .length = length,
      .is_dynamic = item.is_dynamic || !length,
      .head_bytes = std::min(length.value_or(0), kMaxStaticBytes + 1) * item.head_bytes,
      .depth = item.depth + 1};
  array.items.push_back(std::move(item));
  return checked(std::move(array));
}

Type Type::tuple_of(std::vector<Type> members) {
  Type tuple{.depth = 1};
  std::vector<std::string> spellings;
  for (const Type& member : members) {
    spellings.push_back(member.canonical);
    tuple.is_dynamic = tuple.is_dynamic || member.is_dynamic;
    tuple.head_bytes += member.head_bytes;
    tuple.depth = std::max(tuple.depth, member.depth + 1);
  }
  // A repeated name would hide a value.
  std::vector<std::string> names;
  names.reserve(members.size());
  for (const Type& member : members) names.push_back(member.name);
  std::ranges::sort(names);
  for (Type& member : members) {
    if (std::ranges::equal_range(names, member.name).size() > 1) member.name.clear();
  }
  tuple.canonical = "(" + join(spellings, ",") + ")";
  tuple.items = std::move(members);
  return checked(std::move(tuple));
}

bool Type::has_names() const {
  return !items.empty() && std::ranges::none_of(items, &std::string::empty, &Type::name);
}

std::string Type::key_of(std::size_t member) const {
  return items.at(member).name.empty() ? std::to_string(member) : items[member].name;
}

std::string Type::declaration() const {
  std::string text = canonical;
  if (kind == Kind::kArray)
    text = items.front().declaration() + canonical.substr(canonical.rfind('['));
  if (kind == Kind::kTuple) {
    std::vector<std::string> members;
    members.reserve(items.size());
    for (const Type& member : items) members.push_back(member.declaration());
    text = "(" + join(members, ", ") + ")";
  }
  return text + (is_indexed ? " indexed" : "") + (name.empty() ? "" : " " + name);
}

}  // namespace assay::evm::abi
