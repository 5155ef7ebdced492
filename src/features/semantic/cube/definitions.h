#pragma once

#include "features/semantic/cube/yaml.h"

// The stages of loading, in order. They throw UNAVAILABLE, naming file and line.
namespace assay::semantic::cube {

// Each node has all that it inherits. References stay as written, and joins have no target yet.
void add_cube(Model& model, const Node& cube);
// Ties each reference and join to what it names, and lists each cube's members.
void link_cubes(Model& model);
void add_view(Model& model, const Node& view);

Dimension read_dimension(const Node& node);
Metric read_measure(const Node& node);
// Ties the references that are still as written, as if `sql` stood in the cube `table`.
void link_sql(Model& model, Fragment& sql, std::size_t table, Definition& owner,
              bool takes_metrics);

// A node's name, words and visibility. A key beyond the common ones and `keys` makes it
// unsupported.
Definition read_definition(const Node& node, std::initializer_list<std::string_view> keys);
// "line_items" as "Line Items".
std::string title_of(std::string_view name);

}  // namespace assay::semantic::cube
