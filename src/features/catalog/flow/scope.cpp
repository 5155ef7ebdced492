#include "features/catalog/flow/scope.h"

#include "base/text.h"

namespace assay::catalog::flow {

const Relation* Scope::common_table(const std::string& name) const {
  const auto found = common_tables.find(to_lower(name));
  if (found != common_tables.end()) return &found->second;
  return outer == nullptr ? nullptr : outer->common_table(name);
}

const Scope::Input* Scope::input(std::string_view alias) const {
  const auto found = std::ranges::find(inputs, to_lower(alias), &Input::alias);
  if (found != inputs.end()) return &*found;
  return outer == nullptr ? nullptr : outer->input(alias);
}

std::optional<Origins> Scope::known_column(const std::string& name) const {
  const bool is_joined = contains(joined_columns, to_lower(name));
  std::optional<Origins> all;
  for (const Input& each : inputs) {
    if (!is_joined && each.relation.output(name) == nullptr) continue;
    auto own = each.relation.origins_of(name);
    if (!is_joined) return own;
    // Both sides of USING give its value.
    if (own) (all ? *all : all.emplace()).merge(*own);
  }
  return all;
}

std::optional<Origins> Scope::possible_column(const std::string& name) const {
  std::vector<Origins> candidates;
  for (const Input& each : inputs) {
    if (auto own = each.relation.origins_of(name)) candidates.push_back(std::move(*own));
  }
  if (candidates.empty()) return std::nullopt;
  Origins all;
  for (const Origins& origins : candidates) {
    for (const Origin& origin : origins)
      all.insert({origin.table, origin.column, origin.is_certain && candidates.size() == 1});
  }
  return all;
}

Relation Scope::star() const {
  const auto open_inputs = std::ranges::count_if(
      inputs, [](const Input& each) { return !each.relation.open_tables.empty(); });
  Relation all;
  for (const Input& each : inputs) {
    for (const Output& output : each.relation.outputs) {
      if (!contains(joined_columns, to_lower(output.name))) {
        all.outputs.push_back(output);
      } else if (all.output(output.name) == nullptr) {
        all.outputs.push_back({output.name, known_column(output.name).value_or(Origins())});
      }
    }
    for (const Relation::OpenTable& open : each.relation.open_tables)
      all.open_tables.push_back({open.table, open.is_certain && open_inputs == 1, open.without});
  }
  return all;
}

}  // namespace assay::catalog::flow
