#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace assay::evm::abi {

// A Solidity type, or a parameter of that type. A list of parameters is a tuple.
struct Type {
  enum class Kind : std::uint8_t {
    kUnsigned,
    kSigned,
    kAddress,
    kBool,
    kFixedBytes,
    kBytes,
    kString,
    kArray,
    kTuple
  };
  static constexpr std::size_t kMaxDepth = 32;

  // The functions that make a Type throw INVALID_ARGUMENT.
  static Type elementary(std::string_view word);
  static Type array_of(Type item, std::optional<std::size_t> length);
  static Type tuple_of(std::vector<Type> members);

  bool is_number() const { return kind == Kind::kUnsigned || kind == Kind::kSigned; }
  // Whether a log's topic holds only the hash of this parameter.
  bool is_hashed() const { return is_indexed && kind >= Kind::kBytes; }
  // Whether each member of this tuple has a name of its own.
  bool has_names() const;
  // The name of a member of this tuple, or else its position.
  std::string key_of(std::size_t member) const;
  // The type with its members' names, as a person would declare it.
  std::string declaration() const;

  Kind kind = Kind::kTuple;
  std::string canonical = "()";
  std::size_t bytes = 0;              // The size of a number, or of fixed bytes.
  int scale = 0;                      // The decimals of a fixed-point number.
  std::optional<std::size_t> length;  // Set for an array of fixed length.
  std::vector<Type> items;            // An array's item type, or a tuple's members.
  bool is_dynamic = false;
  std::size_t head_bytes = 0;  // What it takes in place, in the tuple or array that holds it.
  std::size_t depth = 0;

  std::string name;
  bool is_indexed = false;
};

}  // namespace assay::evm::abi
