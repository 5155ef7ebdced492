#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/file.h"
#include "base/json.h"

namespace assay::custom_tools {

// An operator's query, as a YAML file declares it.
struct CustomTool {
  struct Parameter {
    std::string name;
    std::string type;  // As in a placeholder.
    std::string description;
    std::optional<json::Value>
        fallback;  // Text, a list of texts, or null. Without one it is required.
  };

  std::string name;
  std::string description;
  std::vector<Parameter> parameters;
  std::string source;
  std::string database;
  std::string sql;
  std::string origin;  // Its file and line, for messages.
  // A pack's gives way to another of its name, and is left out where it could not run.
  bool is_optional = false;
};

// Checks the file's shape, and throws INVALID_ARGUMENT naming the line.
std::vector<CustomTool> read_custom_tools(const fs::path& file);
std::vector<CustomTool> read_pack_tools(const std::string& origin, std::string_view text);

}  // namespace assay::custom_tools
