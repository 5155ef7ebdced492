#include "query/engine/exact/column_sources.h"

#include "base/text.h"

namespace assay::engine::exact {
namespace {

// The digits after the label that stands at `label` in `text`.
std::string_view id_after(std::string_view text, std::size_t label, std::size_t length) {
  if (label == std::string_view::npos) return {};
  text.remove_prefix(label + length);
  return consume_digits(text);
}

// A line under PROJECTION COLUMNS is a name, a space and a type.
std::optional<std::size_t> position_of(const Line& query, std::string_view name) {
  if (query.is("UNION")) {
    const auto parts = query.list("QUERIES");
    return parts.empty() ? std::nullopt : position_of(*parts[0], name);
  }
  const auto title = std::ranges::find(query.children, "PROJECTION COLUMNS", &Line::text);
  if (title == query.children.end()) return std::nullopt;
  const std::vector<const Line*>& columns = (*title)->children;
  if (columns.size() != query.list("PROJECTION").size()) return std::nullopt;
  const auto found = std::ranges::find_if(columns, [&](const Line* column) {
    std::string_view rest = column->text;
    return consume(rest, name) && consume(rest, " ") && !contains(rest, ' ');
  });
  return found == columns.end() ? std::nullopt
                                : std::optional<std::size_t>(found - columns.begin());
}

}  // namespace

ColumnSources::ColumnSources(std::span<const Line> lines) {
  constexpr std::string_view kLabel = " id: ";
  for (const Line& line : lines) {
    if (line.is("TABLE") || line.is("QUERY") || line.is("UNION"))
      sources_.try_emplace(id_after(line.text, line.text.find(kLabel), kLabel.size()), &line);
  }
}

std::optional<ColumnSources::Source> ColumnSources::of(const Line& column) const {
  constexpr std::string_view kLabel = ", source_id: ";
  const auto found = sources_.find(id_after(column.text, column.text.rfind(kLabel), kLabel.size()));
  if (found == sources_.end()) return std::nullopt;
  const Line& source = *found->second;
  const std::string_view name = column.field("column_name: ", ", result_type: ");
  if (source.is("TABLE")) return Source{source.field("table_name: ", "\n"), name};
  const std::optional<std::size_t> position = position_of(source, name);
  if (!position) return std::nullopt;
  return Source{.query = &source, .position = *position};
}

const Line* result_expression(const Line& query, std::size_t position) {
  const bool fills_gaps = std::ranges::any_of(query.list("ORDER BY"), [](const Line* key) {
    return key->text.find("with_fill: 1") != std::string_view::npos;
  });
  const auto columns = query.list("PROJECTION");
  return position < columns.size() && !fills_gaps ? columns[position] : nullptr;
}

}  // namespace assay::engine::exact
