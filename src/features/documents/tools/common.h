#pragma once

#include "features/catalog/tools/replies.h"
#include "features/documents/tools/tools.h"
#include "toolkit/queries.h"

namespace assay::documents {

using mcp::Argument;
using mcp::Call;

template <class Arguments>
Argument<Arguments> id_argument() {
  return Argument<Arguments>("doc_id", &Arguments::doc_id, "From ask_brain or brain_browse.")
      .required();
}

inline json::Array entity_entries(std::span<const Entity* const> entities, std::size_t most) {
  json::Array entries;
  for (const Entity* entity : entities.first(std::min(entities.size(), most)))
    entries.push_back(json::Object{{"kind", entity->kind}, {"label", entity->label}});
  return entries;
}

inline json::Array role_entries(const std::set<std::string>& roles) {
  return json::strings(std::vector(roles.begin(), roles.end()));
}

}  // namespace assay::documents
