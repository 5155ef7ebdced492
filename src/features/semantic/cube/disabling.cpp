#include <fmt/core.h>

#include "base/nearest.h"
#include "base/text.h"
#include "features/semantic/cube/definitions.h"

namespace assay::semantic::cube {

void disable(Model& model, Definition& definition, const Error& fault) {
  model.faults.push_back({fault});
  if (definition.is_faulty) return;
  definition.unsupported = fault.what();
  definition.is_faulty = true;
}

void attempt(Model& model, Definition& definition, const std::function<void()>& work) {
  try {
    work();
  } catch (const Error& fault) {
    disable(model, definition, fault);
  }
}

Error fault_of(const Definition& definition) {
  return {ErrorCode::kUnavailable, refusal_of(definition)};
}

Definition outline_of(const Node& node) {
  Definition outline{.name = std::string(node.peek("name")), .place = node.place};
  outline.is_public = !outline.name.empty();
  for (const char* key : {"public", "shown", "visible"}) {
    if (node.kind == Node::Kind::kMap && node[key] && to_lower(node.peek(key)) != "true")
      outline.is_public = false;
  }
  return outline;
}

std::span<const Node> items_of(Model& model, const Node& node, std::string_view key,
                               Definition& owner) {
  std::span<const Node> items;
  attempt(model, owner, [&] { items = node[key].items(); });
  return items;
}

void require_key(Model& model, const Table& table, Definition& user, std::string_view reason) {
  const auto keys = table.with_role(Dimension::Role::kKey);
  if (keys.empty() && table.is_faulty) {
    disable(model, user, fault_of(table));
  } else if (keys.empty()) {
    disable(model, user,
            user.place.fault(
                fmt::format("The cube {} {}, so it needs a primary key.", table.name, reason),
                "Set primary_key: true on the dimension that tells its rows apart."));
  }
  for (const Dimension* key : keys) {
    if (!key->unsupported.empty()) disable(model, user, fault_of(*key));
  }
}

std::string nearest_cubes(const Model& model, std::string_view name,
                          std::vector<std::string> other_choices) {
  // Each hint looks at every cube, so a model that is all faults would load in quadratic time.
  constexpr std::size_t kMostHinted = 200;
  if (model.faults.size() < kMostHinted) {
    for (const auto& [cube, position] : model.table_positions) other_choices.push_back(cube);
  }
  return nearest_hint(name, other_choices);
}

}  // namespace assay::semantic::cube
