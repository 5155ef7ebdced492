#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "base/json.h"

namespace assay::mcp {

enum class ValueType : std::uint8_t {
  kString,
  kInteger,
  kBoolean,
  kObject,
  kStrings,
  kObjects,
  // The exact types are checked as their digits, in a string.
  kExactInteger,
  kExactNumber,
  kValues  // Declared as strings, since a schema must name one type.
};

// One argument of a tool, as callers see it.
struct Parameter {
  std::string name;
  ValueType type = ValueType::kString;
  std::string description;
  bool is_required = false;
  json::Value fallback;  // The default that the schema shows, or null.
  std::optional<std::int64_t> least;
  std::optional<std::int64_t> most;  // A larger number counts as this one.
};

// The JSON Schema of the object that holds `parameters`.
json::Object input_schema(std::span<const Parameter> parameters);

// `arguments` with each value in exactly its parameter's type, and no nulls. A value is converted
// only where its meaning is certain. Throws INVALID_ARGUMENT.
json::Object check_arguments(std::string_view tool, std::span<const Parameter> parameters,
                             const json::Value& arguments);

}  // namespace assay::mcp
