#include "features/semantic/cube/definitions.h"

namespace assay::semantic::cube {
namespace {

json::Value as_json(const Node& node) {
  if (node.kind == Node::Kind::kText) return json::Value(node.scalar);
  if (node.kind == Node::Kind::kMissing) return nullptr;
  json::Array list;
  json::Object map;
  for (const Node& child : node.children) {
    if (node.kind == Node::Kind::kList) {
      list.push_back(as_json(child));
    } else if (child) {
      map[child.key] = as_json(child);
    }
  }
  return node.kind == Node::Kind::kList ? json::Value(std::move(list)) : std::move(map);
}

// Of one that could not be read, only the name is kept, with the cause as `fault`.
json::Value keys_of(const Node& node) {
  try {
    node.check();
    return as_json(node);
  } catch (const Error& error) {
    return json::Object{{"name", node.peek("name")}, {"fault", error.what()}};
  }
}

}  // namespace

void add_pre_aggregations(Model& model, const Node& cube) {
  const std::string name(cube.peek("name"));
  for (const Node& entry : cube.children) {
    if (entry.key == "refresh_key" && entry) model.refresh_keys[name] = keys_of(entry);
    if (entry.key != "pre_aggregations" || !entry) continue;
    if (entry.kind == Node::Kind::kList) {
      for (const Node& item : entry.children)
        model.pre_aggregations.push_back({name, item.place, keys_of(item)});
    } else if (entry.kind != Node::Kind::kMap || !entry.children.empty()) {
      model.pre_aggregations.push_back({name, entry.place, keys_of(entry)});
    }
  }
}

}  // namespace assay::semantic::cube
