#pragma once

#include <functional>
#include <string>
#include <vector>

#include "base/config/layer.h"
#include "base/json.h"

namespace assay::config {

struct Node;

// A key of the YAML file that holds a structure. If a setting has the same name, one value under
// that key is the setting's.
struct Section {
  std::string name;
  std::string help;
  // A JSON Schema, in the words that base/config/schema.h lists. Editors get it, and the value is
  // checked against it before `read` sees it.
  json::Object schema;
  // Keeps what it needs of the value, and returns the settings that the value stands for, if any.
  // Throws a Node's fault().
  std::function<std::vector<Layer>(const Node&)> read;
  bool checks_itself = false;  // Then `schema` is for editors alone.
  bool is_own_data = false;    // As a setting's.
};

using Sections = std::vector<Section>;

}  // namespace assay::config
