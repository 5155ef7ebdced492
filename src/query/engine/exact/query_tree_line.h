#pragma once

#include <algorithm>
#include <span>
#include <string_view>
#include <vector>

namespace assay::engine::exact {

// Starts the text that marks an expression or a table in a probe.
inline constexpr std::string_view kMark = "assay__mark";

// A line of EXPLAIN QUERY TREE, such as
// "FUNCTION id: 7, function_name: sum, function_type: aggregate, result_type: Int64".
struct Line {
  std::string_view text;
  std::vector<const Line*> children;

  bool is(std::string_view kind) const {
    return text.starts_with(kind) && text.substr(kind.size()).starts_with(" id: ");
  }
  const Line* section(std::string_view title) const {
    const auto found = std::ranges::find(children, title, &Line::text);
    return found == children.end() || (*found)->children.empty() ? nullptr : (*found)->children[0];
  }
  std::span<const Line* const> list(std::string_view title) const {
    const Line* items = section(title);
    return items == nullptr ? std::span<const Line* const>() : items->children;
  }
  // What stands between two labels. A user's text can hold either, but only between them.
  std::string_view field(std::string_view label, std::string_view next) const {
    const std::size_t start = text.find(label);
    if (start == std::string_view::npos) return {};
    const std::string_view rest = text.substr(start + label.size());
    return rest.substr(0, rest.rfind(next));
  }
  std::string_view function() const {
    return is("FUNCTION") ? field("function_name: ", ", function_type: ") : "";
  }
  std::string_view constant() const {
    return is("CONSTANT") ? field("constant_value: ", ", constant_value_type: ") : "";
  }
  // What a constant was computed from, or else the line itself.
  const Line& unfolded() const {
    const Line* source = is("CONSTANT") ? section("EXPRESSION") : nullptr;
    return source == nullptr ? *this : source->unfolded();
  }
};

// The numbers of the mark that `call` makes, if it makes one.
std::vector<std::size_t> marks_of(const Line& call);

// The expression that a mark stands around, or else the line itself.
const Line* unmarked(const Line* line);

std::string_view type_of(const Line& line);

}  // namespace assay::engine::exact
