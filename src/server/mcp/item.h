#pragma once

#include <string>
#include <vector>

#include "base/json_record.h"
#include "server/mcp/parameter.h"

namespace assay::mcp {

// For the objects inside an argument, whose fields are checked as a tool's arguments are.

inline Parameter field(const char* name, ValueType type = ValueType::kString,
                       bool is_required = false) {
  return {.name = name, .type = type, .is_required = is_required};
}

// Checks one object against its fields. `what` names it in an error, such as "Each of scenes".
// Throws INVALID_ARGUMENT.
inline json::Record read_item(std::string_view what, const json::Value& item,
                              const std::vector<Parameter>& fields) {
  return json::Record(check_arguments(what, fields, item));
}

}  // namespace assay::mcp
