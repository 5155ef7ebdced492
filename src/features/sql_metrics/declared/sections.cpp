#include "features/sql_metrics/declared/sections.h"

#include <fmt/core.h>

#include "base/config/schema.h"
#include "features/sql_metrics/tools/patch_arguments.h"

namespace assay::sql_metrics {
namespace {

using snapshots::Kind;

json::Object schema_of(Kind kind) {
  std::vector<mcp::Parameter> parameters;
  for (const auto& argument : with_patch<Patch>({}, kind)) parameters.push_back(argument.parameter);
  const json::Object arguments = mcp::input_schema(parameters);
  return config::named(config::fields(arguments.at("properties").as_object(), {"sql"}));
}

snapshots::Declaration read_declaration(Kind kind, const config::Named& item) {
  const config::Node& node = *item.node;
  Patch patch;
  for (const auto& argument : with_patch<Patch>({}, kind)) {
    if (const config::Node* given = node.find(argument.parameter.name))
      argument.assign(patch, given->value);
  }
  if (trim(patch.sql.value_or("")).empty()) throw node.fault("has an empty sql");
  try {
    Draft draft{kind, snapshots::checked_name(kind, item.name)};
    apply(patch, draft);
    check_draft(draft);
    return {kind, draft.name, node.place(), draft.definition, draft.category};
  } catch (const Error& error) {
    throw node.fault("is wrong", error.with_hint());
  }
}

config::Section section_of(Kind kind, std::vector<snapshots::Declaration>& target) {
  const auto read = [kind, &target](const config::Node& section) {
    section.refuse_secrets();
    for (const config::Named& item : config::named_items(section)) {
      snapshots::Declaration declaration = read_declaration(kind, item);
      // cubes.orders and orders are one name.
      if (std::ranges::any_of(target, [&](const snapshots::Declaration& other) {
            return other.kind == kind && other.name == declaration.name;
          }))
        throw item.node->fault("is set twice");
      target.push_back(std::move(declaration));
    }
    return std::vector<config::Layer>();
  };
  return {.name = fmt::format("{}s", name_of(kind)),
          .help = fmt::format("The {0}s, by name, each with the arguments of `edit_{0}`.",
                              name_of(kind)),
          .schema = schema_of(kind),
          .read = read,
          .is_own_data = true};
}

}  // namespace

config::Sections declare_sections(std::vector<snapshots::Declaration>& target) {
  return {section_of(Kind::kMetric, target), section_of(Kind::kCube, target)};
}

}  // namespace assay::sql_metrics
