#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <variant>
#include <vector>

#include "base/file.h"

namespace assay::config {

// The values that one place gives: the flags, the environment or a file.
struct Layer {
  enum class Keys : std::uint8_t { kFlags, kVariables, kNames };
  using Value = std::variant<std::string, std::vector<std::string>>;

  std::string origin;  // For messages, such as "environment".
  Keys keys = Keys::kVariables;
  fs::path folder;  // Where its relative paths start. Empty for the working folder.
  std::map<std::string, Value> values;
};

// `variables` ends with a null pointer, as `environ` does.
Layer environment_layer(const char* const* variables);

// Throws INVALID_ARGUMENT naming the file and the line.
Layer dotenv_layer(const fs::path& file);

}  // namespace assay::config
