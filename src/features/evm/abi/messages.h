#pragma once

#include <span>
#include "features/evm/abi/codec.h"
#include "features/evm/abi/entry.h"

namespace assay::evm::abi {

// Calls, logs and reverts: the data that a selector or a topic names.

// The function that a caller means, by its name and arguments or by its signature. A signature that
// gives its outputs needs no ABI. Throws NOT_FOUND, or INVALID_ARGUMENT for an ambiguous overload.
Entry choose_function(const Abi& abi, std::string_view name_or_signature,
                      const json::Array& arguments);

std::string encode_call(const Entry& function, const json::Array& arguments);

// What a revert's data says, as a phrase.
std::string explain_revert(const Abi& abi, std::string_view data);

struct DecodedEvent {
  const Entry* event = nullptr;  // Null when no event fits.
  json::Object arguments;        // An indexed argument that is only a hash is "<name>_hash".
  std::string problem;           // Why an event of that topic did not fit.
};

// Reads logs by one ABI. Any number of threads may use it.
class LogReader {
 public:
  LogReader(Abi abi, Addresses addresses);
  LogReader(const LogReader&) = delete;
  LogReader& operator=(const LogReader&) = delete;

  // An anonymous event is chosen only when it alone fits, exactly.
  DecodedEvent read(std::span<const std::string> topics, std::string_view data) const;

  static std::string key_of(const Entry& event, std::size_t input);

 private:
  struct Layout {
    Type topics;
    Type data;
  };

  json::Object arguments(const Entry& event, std::span<const std::string> topics,
                         std::string_view data) const;
  DecodedEvent read_anonymous(std::span<const std::string> topics, std::string_view data) const;

  Abi abi_;
  Addresses addresses_;
  std::map<const Entry*, Layout> layouts_;
};

}  // namespace assay::evm::abi
