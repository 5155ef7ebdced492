#include "features/catalog/entry.h"

#include <array>

#include "base/text.h"

namespace assay::catalog {

std::string_view Entry::kind_name() const {
  constexpr auto kNames = std::to_array<std::string_view>(
      {"model", "seed", "snapshot", "source", "table", "metric", "exposure"});
  return kNames.at(static_cast<std::size_t>(kind));
}

const Column* Entry::column(std::string_view wanted) const {
  auto found = std::ranges::find(columns, wanted, &Column::name);
  if (found == columns.end())
    found = std::ranges::find_if(
        columns, [&](const Column& each) { return equals_ignoring_case(each.name, wanted); });
  return found == columns.end() ? nullptr : &*found;
}

Layer layer_named(std::string_view word) {
  const std::string mark = to_lower(word);
  if (is_one_of(mark, {"fct", "fact", "dim", "mart", "marts", "rpt", "reporting", "api", "gold"}))
    return {"mart", 1.1F};
  if (is_one_of(mark, {"int", "intermediate", "silver"})) return {"intermediate"};
  if (is_one_of(mark, {"stg", "staging", "base"})) return {"staging", 0.85F};
  return is_one_of(mark, {"raw", "bronze", "tmp", "temp"}) ? Layer{"raw", 0.8F} : Layer();
}

Layer layer_of(const Entry& entry) {
  if (entry.kind == Entry::Kind::kSource || entry.kind == Entry::Kind::kSeed)
    return layer_named("raw");
  const std::string& name = entry.kind == Entry::Kind::kTable ? entry.table.table : entry.name;
  Layer layer = contains(name, '_') ? layer_named(name.substr(0, name.find('_'))) : Layer();
  for (auto folder = entry.folders.rbegin(); layer.name.empty() && folder != entry.folders.rend();
       ++folder)
    layer = layer_named(*folder);
  return layer;
}

}  // namespace assay::catalog
