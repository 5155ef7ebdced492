#include "base/nearest.h"
#include "base/text.h"
#include "features/semantic/cube/definitions.h"

namespace assay::semantic::cube {
namespace {

std::string short_name(const Member& member) {
  return member.name.substr(member.name.find('.') + 1);
}

std::vector<std::size_t> read_path(const Model& model, const Node& node) {
  std::vector<std::size_t> path;
  for (const std::string& name : split(trim(node.required("join_path")), '.')) {
    const auto table = std::ranges::find(model.tables, name, &Table::name);
    if (table == model.tables.end())
      throw node.place.fault("The join_path names " + name + ", which is no cube.");
    const auto position = static_cast<std::size_t>(table - model.tables.begin());
    if (!path.empty() &&
        std::ranges::count(model.tables[path.back()].joins, position, &Join::target) == 0)
      throw node.place.fault(model.tables[path.back()].name + " has no join to " + name + ".");
    path.push_back(position);
  }
  return path;
}

const Member& member_named(const Topic& cube, const Node& node) {
  const std::string& name = node.kind == Node::Kind::kMap ? node.required("name") : node.text();
  std::vector<std::string> names;
  for (const Member& member : cube.members) {
    if (names.emplace_back(short_name(member)) == name) return member;
  }
  throw node.place.fault("The cube " + cube.name + " has no member " + name + ".",
                         nearest_hint(name, names));
}

// One that is included by name is meant to be seen, even if its cube hides it.
Member included(const Topic& cube, const Node& node) {
  Member member = member_named(cube, node);
  member.name = short_name(member);
  member.is_public = true;
  member.place = node.place;
  if (node.kind != Node::Kind::kMap) return member;
  const Definition given = read_definition(node, {"alias", "format"});
  if (node["alias"]) member.name = node["alias"].text();
  for (const auto field : {&Definition::label, &Definition::description, &Definition::note,
                           &Definition::unsupported, &Definition::unit}) {
    if (!(given.*field).empty()) member.*field = given.*field;
  }
  member.is_public = given.is_public;
  return member;
}

void add_members(const Model& model, const Node& node, Topic& view) {
  for (const Node& entry : node.children) {
    if (!is_one_of(entry.key, {"join_path", "includes", "excludes", "prefix", "alias"}))
      view.unsupported = entry.key;
  }
  const std::vector<std::size_t> path = read_path(model, node);
  const Topic& cube = model.topics[path.back()];
  std::vector<Member> members;
  if (node["includes"].scalar == "*") {
    members = cube.members;
    for (Member& member : members) member.name = short_name(member);
  } else {
    for (const Node& include : node["includes"].items()) members.push_back(included(cube, include));
  }
  for (const Node& exclude : node["excludes"].items()) {
    const Member& unwanted = member_named(cube, exclude);
    std::erase_if(members, [&](const Member& member) {
      return member.kind == unwanted.kind && member.index == unwanted.index;
    });
  }
  const std::string owner = node["alias"] ? node["alias"].text() : cube.name;
  const bool has_prefix = node["prefix"].truth();
  for (Member& member : members) {
    member.name = view.name + "." + (has_prefix ? owner + "_" : "") + member.name;
    if (has_prefix) member.label = title_of(owner) + " " + member.label;
    member.path = path;
    view.members.push_back(std::move(member));
  }
}

// A view's own member is made of others: its own so far, or a cube's. It starts where the first
// does.
Member link_own(Model& model, const Topic& view, Definition& definition, Fragment& sql,
                bool takes_metrics) {
  for (Piece& piece : sql.pieces) {
    std::string_view name = piece.text;
    if (!consume(name, "CUBE.")) consume(name, view.name + ".");
    const auto own = std::ranges::find(view.members, name, short_name);
    if (piece.kind != Piece::Kind::kBraces || own == view.members.end()) continue;
    const bool is_metric = own->kind == Member::Kind::kMetric;
    if (is_metric && !takes_metrics)
      throw definition.place.fault("A dimension cannot refer to the measure " + own->name + ".");
    piece = {.kind = is_metric ? Piece::Kind::kMetric : Piece::Kind::kDimension,
             .table = own->table,
             .index = own->index,
             .path = own->path};
  }
  const auto is_of_no_table = [](const Piece& piece) {
    return piece.is_column || (piece.kind == Piece::Kind::kBraces &&
                               (piece.text.starts_with("CUBE") || !piece.detail.empty() ||
                                !contains(piece.text, '.')));
  };
  if (std::ranges::none_of(sql.pieces, is_of_no_table))
    link_sql(model, sql, 0, definition, takes_metrics);
  const auto first =
      std::ranges::find_if(sql.pieces, [](const Piece& piece) { return !piece.path.empty(); });
  if (first == sql.pieces.end() || sql.has_aggregate ||
      std::ranges::any_of(sql.pieces, is_of_no_table))
    definition.unsupported = "SQL in a view that is not made of members alone";
  if (definition.label.empty()) definition.label = title_of(definition.name);
  definition.name.insert(0, view.name + ".");
  Member member{definition};
  member.path = {first == sql.pieces.end() ? 0 : first->path.front()};
  member.table = member.path.front();
  return member;
}

void add_own_members(Model& model, const Node& node, Topic& view) {
  for (const Node& item : node["dimensions"].items()) {
    Dimension dimension = read_dimension(item);
    if (dimension.is_sub_query || dimension.role != Dimension::Role::kPlain)
      dimension.unsupported = "sub_query or primary_key in a view";
    Member& member = view.members.emplace_back(
        link_own(model, view, dimension, dimension.sql, /*takes_metrics=*/false));
    member.kind = Member::Kind::kDimension;
    member.type = dimension.type;
    member.index = model.tables[member.table].dimensions.size();
    dimension.role = Dimension::Role::kPlain;
    model.tables[member.table].dimensions.push_back(std::move(dimension));
  }
  for (const Node& item : node["measures"].items()) {
    Metric metric = read_measure(item);
    if (metric.kind != Metric::Kind::kFormula || !metric.shifts.empty())
      metric.unsupported = "aggregation or time_shift in a view";
    Member& member = view.members.emplace_back(
        link_own(model, view, metric, metric.sql, /*takes_metrics=*/true));
    member.type = metric.type;
    member.index = model.metrics.size();
    metric.table = member.table;
    model.metrics.push_back(std::move(metric));
  }
}

}  // namespace

void add_view(Model& model, const Node& view) {
  Topic topic{read_definition(view, {"cubes", "extends", "folders", "measures", "dimensions"}),
              /*is_view=*/true};
  if (topic.label.empty()) topic.label = title_of(topic.name);
  for (const Node& node : view["cubes"].items()) add_members(model, node, topic);
  add_own_members(model, view, topic);
  model.topics.push_back(std::move(topic));
}

}  // namespace assay::semantic::cube
