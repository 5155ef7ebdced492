#pragma once

#include <algorithm>
#include <functional>
#include <set>
#include <span>
#include <string>
#include <utility>

#include "base/text.h"
#include "query/engine/exact/syntax_search.h"

namespace assay::engine::exact {

// Some columns, and the aliases that a statement gives them.
class ColumnUses {
 public:
  ColumnUses(const Syntax& statement, std::set<std::string> columns) : names_(std::move(columns)) {
    for (std::size_t known = 0; std::exchange(known, names_.size()) != names_.size();)
      add_aliases(statement);
  }

  bool has(const std::string& name) const { return names_.contains(name); }
  bool is_column(const Syntax& node) const {
    const Syntax& inner = node.unbracketed();
    const bool keeps_values =
        inner.kind == Syntax::Kind::kAlias ||
        (inner.kind == Syntax::Kind::kCall && is_one_of(inner.name, {"tostring", "cast"}));
    if (keeps_values) return !inner.children.empty() && is_column(inner.children[0]);
    return inner.kind == Syntax::Kind::kName && names_.contains(inner.name);
  }
  bool is_in(const Syntax& node) const {
    return has_node(node, std::bind_front(&ColumnUses::is_column, this));
  }
  bool is_among(std::span<const Syntax> nodes) const {
    return std::ranges::any_of(nodes, std::bind_front(&ColumnUses::is_column, this));
  }

 private:
  void add_aliases(const Syntax& node) {
    if (node.kind == Syntax::Kind::kAlias && is_column(node)) names_.insert(node.name);
    for (const Syntax& child : node.children) add_aliases(child);
  }

  std::set<std::string> names_;
};

}  // namespace assay::engine::exact
