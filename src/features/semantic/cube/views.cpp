#include <ranges>

#include "base/nearest.h"
#include "base/text.h"
#include "features/semantic/cube/definitions.h"
#include "features/semantic/cube/join_tree.h"

namespace assay::semantic::cube {
namespace {

std::string short_name(const Member& member) {
  return member.name.substr(member.name.find('.') + 1);
}

struct JoinPath {
  std::vector<std::size_t> tables;  // Those of its cubes that there are.
  bool has_end = false;             // Whether its last cube is among them.
  std::optional<Error> fault;
};

JoinPath read_path(const Model& model, const Node& node) {
  JoinPath path;
  if (trim(node.peek("join_path")).empty())
    return {.fault = node.place.fault("This needs one join_path.")};
  for (const std::string& name : split(trim(node.peek("join_path")), '.')) {
    const auto table = model.table_positions.find(name);
    path.has_end = table != model.table_positions.end();
    if (!path.fault && !path.has_end) {
      path.fault = node.place.fault("The join_path names " + name + ", which is no cube.",
                                    nearest_cubes(model, name));
    } else if (!path.fault && !path.tables.empty()) {
      const Table& last = model.tables[path.tables.back()];
      if (std::ranges::count(last.joins, table->second, &Join::target) == 0)
        path.fault = node.place.fault(last.name + " has no join to " + name + ".");
    }
    if (path.has_end) path.tables.push_back(table->second);
  }
  return path;
}

const std::string& name_in(const Node& node) {
  return node.kind == Node::Kind::kMap ? node.required("name") : node.text();
}

const Member* find_in(const Topic& cube, const std::string& name) {
  const auto found = std::ranges::find(cube.members, cube.name + "." + name, &Member::name);
  return found == cube.members.end() ? nullptr : &*found;
}

const Member& member_named(const Topic& cube, const Node& node) {
  const std::string& name = name_in(node);
  if (const Member* member = find_in(cube, name)) return *member;
  if (cube.is_faulty) throw fault_of(cube);
  std::vector<std::string> names;
  std::ranges::transform(cube.members, std::back_inserter(names), short_name);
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
  const Definition given = read_definition(node, {"alias", "format", "currency"});
  if (node["alias"]) member.name = node["alias"].text();
  for (const auto field :
       {&Definition::label, &Definition::description, &Definition::note, &Definition::unit}) {
    if (!(given.*field).empty()) member.*field = given.*field;
  }
  if (member.unsupported.empty()) member.unsupported = given.unsupported;
  member.is_public = given.is_public;
  return member;
}

// Gathers a view's members.
class ViewReader {
 public:
  ViewReader(Model& model, Topic& view) : model_(model), view_(view) {}

  // Takes an item of the view's `cubes`.
  void include(const Node& node) {
    const JoinPath path = read_path(model_, node);
    const std::size_t known_faults = model_.faults.size();
    if (path.fault) leave_out(*path.fault, "");
    try {
      if (path.has_end) add_all(node, path);
    } catch (const Error& fault) {
      leave_out(fault, "");
    }
    if (model_.faults.size() == known_faults) return;
    for (const std::size_t table : path.tables | std::views::drop(1))
      astray_.emplace(table, model_.faults[known_faults].error);
  }

  // The same member may be listed twice. If two have one name, nobody knows which is meant.
  void add(Member member) {
    const auto [known, is_new] = positions_.try_emplace(member.name, view_.members.size());
    if (is_new) return view_.members.push_back(std::move(member));
    Member& first = view_.members[known->second];
    if (first.kind == member.kind && first.index == member.index && first.path == member.path)
      return;
    disable(model_, first,
            member.place.fault("Two members are named " + member.name + ".",
                               "Give one an alias or a prefix, or exclude it."));
  }

  // A member whose SQL names another cube reaches it by the join path of the view's other members.
  // Where a fault took all those away, it would go another way.
  void disable_users_of_faulty_paths() {
    for (const Member& member : view_.members) {
      for (const std::size_t table : member.path | std::views::drop(1)) {
        if (!member.is_faulty) astray_.erase(table);
      }
    }
    if (astray_.empty()) return;
    for (Member& member : view_.members) {
      Hints hints(model_);
      if (member.kind == Member::Kind::kMetric) {
        hints.add(model_.metrics[member.index]);
      } else {
        hints.add(model_.tables[member.table].dimensions[member.index].sql);
      }
      for (const Hint& hint : hints.all()) {
        const auto fault = astray_.find(hint.back());
        if (fault != astray_.end() && !contains(member.path, hint.back()))
          disable(model_, member, fault->second);
      }
    }
  }

 private:
  void leave_out(const Error& fault, const std::string& name) {
    model_.faults.push_back({fault, {view_.name + "." + name}});
  }

  void add_all(const Node& node, const JoinPath& path) {
    node.check();
    for (const Node& entry : node.children) {
      if (!is_one_of(entry.key, {"join_path", "includes", "excludes", "prefix", "alias"}) &&
          view_.unsupported.empty())
        view_.unsupported = entry.key;
    }
    const Topic& cube = model_.topics[path.tables.back()];
    const std::string owner = node["alias"] ? node["alias"].text() : cube.name;
    const std::string prefix = node["prefix"].truth() ? owner + "_" : "";
    std::vector<Member> members = listed(node["includes"], path.tables.back(), prefix);
    for (const Node& exclude : node["excludes"].items())
      remove(exclude, path.tables.back(), members);
    for (Member& member : members) {
      member.name = view_.name + "." + prefix + member.name;
      if (!prefix.empty()) member.label = title_of(owner) + " " + member.label;
      member.path = path.tables;
      if (path.fault) disable(model_, member, *path.fault);
      add(std::move(member));
    }
  }

  std::vector<Member> listed(const Node& includes, std::size_t table, const std::string& prefix) {
    const Topic& cube = model_.topics[table];
    std::vector<Member> members;
    if (includes.scalar == "*") {
      members = cube.members;
      for (Member& member : members) {
        member.name = short_name(member);
        member.place = includes.place;
      }
      return members;
    }
    std::vector<std::string> levels;
    for (const Node& item : includes.items()) {
      const std::string name(item.kind == Node::Kind::kMap ? item.peek("name") : item.scalar);
      const auto& hierarchies = model_.tables[table].hierarchies;
      try {
        if (hierarchies.contains(name)) {
          std::ranges::copy(hierarchies.at(name), std::back_inserter(levels));
        } else {
          members.push_back(included(cube, item));
        }
      } catch (const Error& fault) {
        leave_out(fault, prefix + (item.peek("alias").empty() ? name : ""));
      }
    }
    add_levels(levels, cube, members);
    return members;
  }

  // A hierarchy brings its cube's dimensions with it, as in Cube.
  static void add_levels(std::span<const std::string> levels, const Topic& cube,
                         std::vector<Member>& members) {
    for (std::string_view name : levels) {
      if (!consume(name, "CUBE.")) consume(name, cube.name + ".");
      const Member* level = find_in(cube, std::string(name));
      const auto is_it = [&](const Member& each) {
        return each.kind == level->kind && each.index == level->index;
      };
      if (level != nullptr && std::ranges::none_of(members, is_it))
        members.emplace_back(*level).name = name;
    }
  }

  // Cube passes over a name that is no member. That hides nothing, so it is listed as a fault.
  void remove(const Node& exclude, std::size_t table, std::vector<Member>& members) {
    if (model_.tables[table].hierarchies.contains(name_in(exclude))) return;
    try {
      const Member& unwanted = member_named(model_.topics[table], exclude);
      std::erase_if(members, [&](const Member& member) {
        return member.kind == unwanted.kind && member.index == unwanted.index;
      });
    } catch (const Error& fault) {
      model_.faults.push_back({fault});
    }
  }

  Model& model_;
  Topic& view_;
  std::map<std::string, std::size_t> positions_;
  std::map<std::size_t, Error> astray_;  // The cubes on join paths that have a fault.
};

// A view's own member is made of others: its own so far, or a cube's.
void link_to_view(Model& model, const Topic& view, Definition& definition, Fragment& sql,
                  bool takes_metrics) {
  for (Piece& piece : sql.pieces) {
    std::string_view name = piece.text;
    if (!consume(name, "CUBE.")) consume(name, view.name + ".");
    const auto own = std::ranges::find(view.members, name, short_name);
    if (piece.kind != Piece::Kind::kBraces || own == view.members.end()) continue;
    if (own->is_faulty) throw fault_of(*own);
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
  const auto has_path = [](const Piece& piece) { return !piece.path.empty(); };
  if (std::ranges::none_of(sql.pieces, has_path) || sql.has_aggregate ||
      std::ranges::any_of(sql.pieces, is_of_no_table))
    definition.unsupported = "SQL in a view that is not made of members alone";
}

// It starts where the first of those members does.
Member link_own(Model& model, const Topic& view, Definition& definition, Fragment& sql,
                bool takes_metrics) {
  if (!definition.is_faulty)
    attempt(model, definition, [&] { link_to_view(model, view, definition, sql, takes_metrics); });
  if (definition.is_faulty) sql = {};
  const auto first =
      std::ranges::find_if(sql.pieces, [](const Piece& piece) { return !piece.path.empty(); });
  if (definition.label.empty()) definition.label = title_of(definition.name);
  definition.name.insert(0, view.name + ".");
  Member member{definition};
  member.path = {first == sql.pieces.end() ? 0 : first->path.front()};
  member.table = member.path.front();
  return member;
}

void add_own_members(Model& model, const Node& node, Topic& view, ViewReader& reader) {
  for (const Node& item : items_of(model, node, "dimensions", view)) {
    Dimension dimension = read_or_disable(model, item, read_dimension);
    if (dimension.is_sub_query || dimension.role != Dimension::Role::kPlain)
      dimension.unsupported = "sub_query or primary_key in a view";
    Member member = link_own(model, view, dimension, dimension.sql, /*takes_metrics=*/false);
    member.kind = Member::Kind::kDimension;
    member.type = dimension.type;
    member.index = model.tables[member.table].dimensions.size();
    dimension.role = Dimension::Role::kPlain;
    model.tables[member.table].dimensions.push_back(std::move(dimension));
    reader.add(std::move(member));
  }
  for (const Node& item : items_of(model, node, "measures", view)) {
    Metric metric = read_or_disable(model, item, read_measure);
    if (!metric.is_faulty && (metric.kind != Metric::Kind::kFormula || !metric.shifts.empty()))
      metric.unsupported = "aggregation or time_shift in a view";
    Member member = link_own(model, view, metric, metric.sql, /*takes_metrics=*/true);
    member.type = metric.type;
    member.index = model.metrics.size();
    metric.table = member.table;
    model.metrics.push_back(std::move(metric));
    reader.add(std::move(member));
  }
}

Topic read_view(const Node& view) {
  return {read_definition(view, {"cubes", "extends", "folders", "measures", "dimensions",
                                 "view_group", "view_groups"})};
}

}  // namespace

void add_view(Model& model, const Node& view) {
  Topic topic = read_or_disable(model, view, read_view);
  topic.is_view = true;
  if (topic.label.empty()) topic.label = title_of(topic.name);
  ViewReader reader(model, topic);
  for (const Node& node : items_of(model, view, "cubes", topic)) reader.include(node);
  add_own_members(model, view, topic, reader);
  reader.disable_users_of_faulty_paths();
  if (topic.is_faulty) model.faults.push_back({fault_of(topic), {topic.name + "."}});
  model.topics.push_back(std::move(topic));
}

}  // namespace assay::semantic::cube
