#pragma once

#include <map>
#include "base/json.h"
#include "features/evm/abi/type.h"

namespace assay::evm::abi {

// A function, an event or an error.
struct Entry {
  enum class Kind : std::uint8_t { kFunction, kEvent, kError };

  // Parses a declaration such as "function f(uint a) view returns (bool)", or "f(uint)(bool)".
  // `kind` applies when the text has no keyword. Throws INVALID_ARGUMENT.
  static Entry parse(std::string_view text, Kind kind = Kind::kFunction);

  std::string signature() const { return name + inputs.canonical; }
  std::string declaration() const { return name + inputs.declaration(); }
  std::string_view selector() const { return std::string_view(hash).substr(0, 4); }
  bool only_reads() const { return mutability == "view" || mutability == "pure"; }
  // How many topics a log of this event has.
  std::size_t topic_count() const;

  Kind kind = Kind::kFunction;
  std::string name;
  Type inputs;
  Type outputs;
  bool has_outputs = false;  // Whether the outputs are known.
  std::string mutability;    // Empty when it is not known.
  bool is_anonymous = false;
  std::string hash;  // The Keccak hash of the signature.
};

class Abi {
 public:
  // Reads the array that a compiler writes. An item may also be a declaration. An item that cannot
  // be read is left out, and noted in problems().
  static Abi from_json(const json::Array& items);

  // Adds `entry`, unless an entry that is already here would hide it.
  void add(Entry entry);
  void add_all(const Abi& other);

  const std::vector<Entry>& entries() const { return entries_; }
  // The entries whose `id` matches: an event's hash, or a function's or an error's selector.
  std::vector<const Entry*> find(Entry::Kind kind, std::string_view id) const;
  bool has(Entry::Kind kind) const;
  const std::vector<std::string>& problems() const { return problems_; }
  // The ABI as it was given, with constructors and the like.
  const json::Array& items() const { return items_; }

 private:
  std::vector<Entry> entries_;
  std::multimap<std::string, std::size_t, std::less<>> by_id_;
  std::vector<std::string> problems_;
  json::Array items_;
};

}  // namespace assay::evm::abi
