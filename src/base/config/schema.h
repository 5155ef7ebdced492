#pragma once

#include <string>
#include <vector>

#include "base/config/node.h"

// The JSON Schemas of sections. These words are checked: type, enum, minimum, maximum, items,
// properties, required, additionalProperties, and anyOf with at most one choice each for a scalar,
// a list and a mapping. An empty schema takes anything, in YAML's own types.
namespace assay::config {

// Gives `node` and all that it holds their values. A null member counts as left out, and one value
// stands for a list of one. Throws the fault() of the node that is wrong, and quotes no value.
void check(Node& node, const json::Value& schema);

json::Object of_type(const char* type, std::string_view description = {});
json::Object any_of(const std::vector<json::Object>& choices, std::string_view description = {});
json::Object list_of(const json::Object& item, std::string_view description = {});
// One text, or a list of them.
json::Object texts(std::string_view description = {});
json::Object one_of(const std::vector<std::string>& words, std::string_view description = {});
// A mapping whose keys its writer chooses.
json::Object mapping_of(const json::Object& value, std::string_view description = {});
// A mapping with no other keys than these.
json::Object fields(const json::Object& properties, const std::vector<std::string>& required = {});
// The keys that a schema from fields() takes.
std::vector<std::string> keys_of(const json::Object& schema);

// Items by name: a mapping, or a list in which each has a `name`. In a mapping, an item may also
// take one of `short_forms`.
json::Object named(const json::Object& item, std::vector<json::Object> short_forms = {});

struct Named {
  std::string name;  // In lower case.
  const Node* node = nullptr;
};
// The items of a value that has passed named(). Throws for a name that is given twice.
std::vector<Named> named_items(const Node& node);

}  // namespace assay::config
