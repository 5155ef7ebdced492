#pragma once

#include "base/json.h"
#include "features/evm/abi/type.h"

namespace assay::evm::abi {

// Encodes `value` as the only content of some data. A list of parameters takes an array, or an
// object keyed by their names. Throws INVALID_ARGUMENT, naming the part of `what` that does not
// fit.
std::string encode(const Type& type, const json::Value& value, const std::string& what);

// Tables hold addresses in lower case, so that they join.
enum class Addresses : std::uint8_t { kChecksummed, kLowerCase };

struct Decoded {
  json::Array values;     // One for each parameter.
  std::size_t bytes = 0;  // How far into the data the values reach.
};

// Values are as results have them. A tuple whose members all have names is an object. Throws
// INVALID_ARGUMENT for data that is short, points outside itself or has a value beyond its type.
Decoded decode(const Type& parameters, std::string_view data, Addresses addresses);

// Keys decoded `values` by their parameters' names, or else by their positions.
json::Object by_name(const Type& parameters, json::Array values);

// A JSON number while that is exact, and otherwise a string of the digits.
json::Value exact_integer(const std::string& digits);

}  // namespace assay::evm::abi
