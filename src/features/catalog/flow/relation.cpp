#include "features/catalog/flow/relation.h"

#include "base/text.h"

namespace assay::catalog::flow {

const Output* Relation::output(std::string_view name) const {
  if (const auto exact = std::ranges::find(outputs, name, &Output::name); exact != outputs.end())
    return &*exact;
  const auto found = std::ranges::find_if(
      outputs, [&](const Output& each) { return equals_ignoring_case(each.name, name); });
  return found == outputs.end() ? nullptr : &*found;
}

std::optional<Origins> Relation::origins_of(std::string_view name) const {
  if (const Output* known = output(name)) return known->origins;
  Origins origins;
  for (const OpenTable& open : open_tables) {
    if (!contains(open.without, to_lower(name)))
      origins.insert({open.table, std::string(name), open.is_certain});
  }
  return origins.empty() ? std::nullopt : std::optional(std::move(origins));
}

void Relation::remove(const std::string& name) {
  std::erase_if(outputs, [&](const Output& each) { return equals_ignoring_case(each.name, name); });
  for (OpenTable& open : open_tables) open.without.push_back(to_lower(name));
}

}  // namespace assay::catalog::flow
