#pragma once

#include <set>

#include "features/semantic/cube/yaml.h"

// The stages of loading, in order. A fault disables the definition that has it, and they go on.
namespace assay::semantic::cube {

// The names that occur in the files that could not be read.
using UnreadNames = std::set<std::string, std::less<>>;

// Each node has all that it inherits. References stay as written, and joins have no target yet.
void add_cube(Model& model, const Node& cube);
// Ties each join to its target. It may add a last table, which stands for all missing cubes.
void link_joins(Model& model, const UnreadNames& unread);
// Ties each reference to what it names, and lists each cube's members.
void link_cubes(Model& model);
// Notes a cube's pre-aggregations and its refresh key. It judges neither.
void add_pre_aggregations(Model& model, const Node& cube);
void add_view(Model& model, const Node& view);

// Lists the fault, and makes it the reason why no query may use `definition`.
void disable(Model& model, Definition& definition, const Error& fault);
// Runs `work`. If that throws, it disables `definition`.
void attempt(Model& model, Definition& definition, const std::function<void()>& work);
// Why no query may use `definition`, as the fault of what rests on it.
Error fault_of(const Definition& definition);
// What a node that cannot be read still tells: its name, its place and whether it is hidden.
Definition outline_of(const Node& node);
// What `read` makes of the node, or else its outline, disabled.
template <class Part>
Part read_or_disable(Model& model, const Node& node, Part (*read)(const Node&)) {
  Part part{outline_of(node)};
  attempt(model, part, [&] { part = read(node); });
  return part;
}
// The items of the list `key`. If it is no list, there are none, and `owner` is disabled.
std::span<const Node> items_of(Model& model, const Node& node, std::string_view key,
                               Definition& owner);
// Disables `user` unless the table has a primary key that can be used. `reason` says what needs it.
void require_key(Model& model, const Table& table, Definition& user, std::string_view reason);

// What follows throws UNAVAILABLE, naming file and line.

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
// The cubes that `name` may be a slip for, as a hint.
std::string nearest_cubes(const Model& model, std::string_view name,
                          std::vector<std::string> other_choices = {});

}  // namespace assay::semantic::cube
