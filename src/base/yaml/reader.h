#pragma once

#include <yaml-cpp/yaml.h>

#include <map>
#include <string>
#include <vector>

#include "base/error.h"

namespace assay::yaml {

// Reads a YAML file that a person wrote. Each fault is INVALID_ARGUMENT, and names the line.
class Reader {
 public:
  using Fields = std::map<std::string, YAML::Node>;

  explicit Reader(std::string file) : file_(std::move(file)) {}

  // The items of the list `key`, in each of the file's documents. `item` names one, as "tool".
  std::vector<YAML::Node> list(const std::string& text, const std::string& key,
                               std::string_view item, std::size_t most) const;

  std::vector<YAML::Node> documents(const std::string& text) const;
  // A mapping's values, by their keys in lower case. An unknown key is a fault, since it would
  // otherwise pass for one that was left out.
  Fields fields_of(const YAML::Node& node, std::string_view what,
                   const std::vector<std::string>& keys) const;

  // A scalar's text. Empty for null.
  std::string text(const YAML::Node& node, std::string_view key) const;

  // "<file>, line <n>"
  std::string place_of(const YAML::Mark& mark) const;
  Error fault(const YAML::Node& node, std::string_view cause, std::string hint = {}) const;

 private:
  Error fault(const YAML::Mark& mark, std::string_view cause, std::string hint = {}) const;

  std::string file_;
};

}  // namespace assay::yaml
