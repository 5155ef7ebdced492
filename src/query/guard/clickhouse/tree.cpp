#include "query/guard/clickhouse/tree.h"

#include <algorithm>

#include "base/error.h"
#include "base/text.h"

namespace assay::guard::clickhouse {
namespace {

// Walking a tree recurses. ClickHouse itself runs none deeper than 1000.
constexpr std::size_t kMaxDepth = 2000;

// Removes a last part such as " (alias n)", and returns its value.
std::string_view take_suffix(std::string_view& line, std::string_view opening) {
  const std::size_t start = line.rfind(opening);
  if (start == std::string_view::npos || !line.ends_with(')')) return {};
  const std::string_view value = line.substr(start + opening.size());
  line = line.substr(0, start);
  return value.substr(0, value.size() - 1);
}

Node read_node(std::string_view line) {
  take_suffix(line, " (children ");
  const std::string_view alias = take_suffix(line, " (alias ");
  const std::size_t space = std::min(line.find(' '), line.size());
  return {std::string(line.substr(0, space)),
          std::string(line.substr(std::min(space + 1, line.size()))), std::string(alias)};
}

}  // namespace

std::span<const Node> Node::arguments() const {
  if (children.empty() || children.front().type != "ExpressionList") return {};
  return children.front().children;
}

bool Node::contains_type(std::string_view wanted) const {
  return type == wanted || std::ranges::any_of(children, [&](const Node& child) {
           return child.contains_type(wanted);
         });
}

Node read_tree(std::span<const std::vector<std::string>> rows) {
  Node top;
  std::vector<Node*> path = {&top};
  for (const std::vector<std::string>& row : rows) {
    const std::string_view line = row.at(0);
    const std::size_t depth = line.find_first_not_of(' ');
    if (depth >= path.size())
      throw Error(ErrorCode::kInvalidSql, "The statement's tree cannot be read.");
    if (depth > kMaxDepth) {
      throw Error(ErrorCode::kTooLarge, "An expression in the SQL is nested too deeply.",
                  "Name its parts in a WITH clause.");
    }
    path.resize(depth + 1);
    path.push_back(&path.back()->children.emplace_back(read_node(line.substr(depth))));
  }
  if (top.children.size() != 1)
    throw Error(ErrorCode::kInvalidSql, "The SQL is not one statement.");
  return std::move(top.children.front());
}

}  // namespace assay::guard::clickhouse
