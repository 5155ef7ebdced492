#include "query/engine/exact/query_tree_line.h"

#include <cstdint>

#include "base/text.h"

namespace assay::engine::exact {

std::vector<std::size_t> marks_of(const Line& call) {
  const auto arguments = call.list("ARGUMENTS");
  std::string_view text = arguments.size() == 2 ? arguments[0]->constant() : "";
  std::vector<std::size_t> marks;
  if (!consume(text, "'") || !consume(text, kMark)) return marks;
  while (consume(text, " "))
    marks.push_back(parse_number<std::size_t>(consume_digits(text)).value_or(SIZE_MAX));
  return marks;
}

const Line* unmarked(const Line* line) {
  const Line& call = line->unfolded();
  const auto arguments = call.list("ARGUMENTS");
  if (call.function() != "tupleElement" || arguments.empty()) return line;
  const Line& tuple = arguments[0]->unfolded();
  return marks_of(tuple).empty() ? line : tuple.list("ARGUMENTS")[1];
}

std::string_view type_of(const Line& line) {
  // A correlated subquery has the type of its column.
  if (line.is("QUERY") && !line.list("PROJECTION").empty())
    return type_of(*line.list("PROJECTION")[0]);
  const std::string_view label = line.is("CONSTANT") ? "constant_value_type: " : "result_type: ";
  const std::size_t start = line.text.rfind(label);
  if (start == std::string_view::npos) return {};
  const std::string_view rest = line.text.substr(start + label.size());
  return rest.substr(0, rest.rfind(", source_id: "));
}

}  // namespace assay::engine::exact
