#pragma once

#include <span>
#include <string>
#include <vector>

namespace assay::guard::clickhouse {

// A line of EXPLAIN AST, such as "Function count (alias n) (children 1)".
struct Node {
  std::string type;
  std::string detail;
  std::string alias;
  std::vector<Node> children;

  // A function's arguments.
  std::span<const Node> arguments() const;
  bool contains_type(std::string_view wanted) const;
};

// Each row holds one line. Throws INVALID_SQL when they are not one tree.
Node read_tree(std::span<const std::vector<std::string>> rows);

}  // namespace assay::guard::clickhouse
