#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "base/config/layer.h"
#include "base/config/variables.h"
#include "base/json.h"

namespace YAML {  // NOLINT(readability-identifier-naming): yaml-cpp's own.
class Node;
}

namespace assay::config {

// One value of the YAML file, with its variables expanded.
struct Node {
  enum class Kind : std::uint8_t { kNull, kScalar, kList, kMapping };

  // "<file>, line <n>"
  std::string place() const;
  // INVALID_ARGUMENT, as "<place>: <path> <predicate>."
  Error fault(std::string_view predicate, std::string hint = {}) const;
  // A mapping's member of that key, unless it is null.
  const Node* find(std::string_view wanted) const;
  // It and all that it holds.
  std::vector<const Node*> with_descendants() const;

  // Gives the setting `name` this value, which must be a scalar or a list of them.
  Layer as_setting(const std::string& name) const;
  // For a value that may be shown: throws if a secret variable is part of it.
  void refuse_secrets() const;
  Error would_show(const Variable& secret) const;

  // For a key at the top of the file: its value in `content`, which the file holds by now.
  Node read_again(const std::string& content) const;

  Kind kind = Kind::kNull;
  std::string key;   // Empty for an item of a list.
  std::string path;  // Such as "metrics.revenue.sql".
  fs::path file;
  int line = 1;  // Of its key, if it has one.
  std::vector<Node> children;

  std::string text;
  bool is_text = false;  // Whether it is quoted or from a variable, and so no number.
  std::vector<Variable> variables;

  json::Value value;                       // In its schema's types, once check() has passed it.
  std::shared_ptr<const Lookup> lookup;    // Only for a key at the top.
  std::shared_ptr<const YAML::Node> yaml;  // For a reader that also takes a file of its own.
};

// The file's mapping, with its keys in the form of settings' names. Throws INVALID_ARGUMENT naming
// the file and the line.
Node read_nodes(const fs::path& file, const std::string& content, const Lookup& lookup);

// A key as a message may show it. Without a space after its colon, a key takes in its value, which
// may be a secret.
std::string shown_key(std::string_view key);

}  // namespace assay::config
