#include "features/semantic/project/access.h"

#include <fmt/core.h>

#include "base/hash.h"
#include "base/text.h"
#include "features/semantic/cube/join_tree.h"

namespace assay::semantic {

std::string Identity::key() const {
  return sha256(json::write(json::Array{context, json::Array(groups.begin(), groups.end()),
                                        json::Array(roles.begin(), roles.end()), has_own_groups,
                                        has_own_roles, is_outline}));
}

bool Grant::covers(const std::string& member) const {
  return (includes.contains("*") || includes.contains(member)) && !excludes.contains("*") &&
         !excludes.contains(member);
}

namespace project {
namespace {

std::string without_cube(const std::string& name) {
  return name.substr(name.find('.') + 1);
}

// With those that the sub-query only passes through. None if it cannot be planned.
std::vector<std::size_t> tables_joined_for(const Model& model, std::size_t table,
                                           const Dimension& sub_query) try {
  cube::Hints hints(model);
  hints.add(sub_query.sql);
  hints.add(cube::Hint{table});
  Planner planner;
  Faults faults;
  return cube::JoinTree::choose(model, hints, planner, faults).tables();
} catch (const Rejection&) {
  return {};
}

// As in Cube: each member that a query uses must be granted. It shows the rows of any policy that
// grants it, and the query gets the rows that all its members show.
class Demands {
 public:
  Demands(const Model& model, const CallerView& view) : model_(model), view_(view) {}

  void add(const Member& member) {
    const Topic& topic = model_.topic_of(member);
    through_ = topic.is_view ? &topic : nullptr;
    seen_.clear();
    if (topic.is_view) demand(topic.name, without_cube(member.name));
    is_views_own_ = topic.is_view && definition_of(member).name == member.name;
    visit(member.kind == Member::Kind::kMetric, member.table, member.index);
  }

  // For a cube of which only the rows count.
  void add_cube(const std::string& name) { demand(name, ""); }

  const std::string& denied() const { return denied_; }

  json::Array filters() const {
    if (!fault_.empty()) throw Error(ErrorCode::kNotAllowed, fault_);
    if (!denied_.empty()) {
      throw Error(ErrorCode::kNotAllowed,
                  fmt::format("The access_policy of {} does not let you run this query.", denied_),
                  join(view_.lacks, " "));
    }
    json::Array all;
    for (const auto& [text, filter] : filters_) all.push_back(filter);
    return all;
  }

 private:
  const Definition& definition_of(const Member& member) const {
    if (member.kind == Member::Kind::kMetric) return model_.metrics[member.index];
    return model_.tables[member.table].dimensions[member.index];
  }

  static json::Value qualified(const std::string& owner, json::Value filter) {
    if (json::Array* list = filter.if_array()) {
      for (json::Value& item : *list) item = qualified(owner, std::move(item));
    } else if (json::Value* name = filter.as_object().if_contains("member")) {
      *name = fmt::format("{}.{}", owner, json::text_of(*name));
    } else {
      for (auto& entry : filter.as_object()) entry.value() = qualified(owner, entry.value());
    }
    return filter;
  }

  // Returns whether rows are withheld. Any grant will do for an empty `member`.
  bool demand(const std::string& owner, const std::string& member) {
    const auto found = view_.policies.find(owner);
    if (found == view_.policies.end()) return false;
    if (!found->second.fault.empty()) fault_ = found->second.fault;
    json::Array choices;
    for (const Grant& grant : found->second.grants) {
      if (!member.empty() && !grant.covers(member)) continue;
      if (grant.filters.empty()) return false;
      choices.push_back(json::Object{{"and", grant.filters}});
    }
    if (choices.empty()) {
      denied_ = owner;
    } else {
      json::Value filter = qualified(owner, json::Object{{"or", std::move(choices)}});
      filters_.emplace(json::write(filter), filter);
    }
    return true;
  }

  void visit(bool is_metric, std::size_t table, std::size_t index) {
    const Table& cube = model_.tables[table];
    const Definition& own =
        is_metric ? static_cast<const Definition&>(model_.metrics[index]) : cube.dimensions[index];
    if (!seen_.emplace(&own, sub_query_).second) return;
    // A view decides which members are seen through it.
    note_rows(table, demand(cube.name, through_ == nullptr ? without_cube(own.name) : ""));
    if (is_views_own_) demand_of_view(own);
    if (is_metric) {
      const Metric& metric = model_.metrics[index];
      visit(metric.sql);
      for (const Fragment& filter : metric.filters) visit(filter);
      visit(metric.stage.add_group_by);
      return;
    }
    const Dimension& dimension = cube.dimensions[index];
    const Dimension* outer = sub_query_;
    const std::size_t outer_table = sub_query_table_;
    if (dimension.is_sub_query) {
      std::tie(sub_query_, sub_query_table_) = std::pair(&dimension, table);
      for (const std::size_t joined : tables_joined_for(model_, table, dimension))
        note_rows(joined, demand(model_.tables[joined].name, ""));
    }
    visit(dimension.sql);
    std::tie(sub_query_, sub_query_table_) = std::pair(outer, outer_table);
  }

  void visit(const Fragment& sql) {
    for (const Piece& piece : sql.pieces) {
      if (piece.kind == Piece::Kind::kMetric) {
        visit(/*is_metric=*/true, model_.metrics[piece.index].table, piece.index);
      } else if (piece.kind == Piece::Kind::kDimension) {
        visit(/*is_metric=*/false, piece.table, piece.index);
      } else if (piece.kind == Piece::Kind::kColumn || piece.kind == Piece::Kind::kAlias) {
        note_rows(piece.table, demand(model_.tables[piece.table].name, ""));
      }
    }
  }

  // A view's own member is made of its other members, which are known by what they stand for.
  void demand_of_view(const Definition& used) {
    for (const Member& member : through_->members) {
      if (&definition_of(member) == &used) demand(through_->name, without_cube(member.name));
    }
  }

  // A query's filters do not reach into a sub-query.
  void note_rows(std::size_t table, bool are_withheld) {
    if (!are_withheld || sub_query_ == nullptr || table == sub_query_table_) return;
    fault_ = fmt::format(
        "The sub_query dimension {} reads {}, whose access_policy withholds rows from you.",
        sub_query_->name, model_.tables[table].name);
  }

  const Model& model_;
  const CallerView& view_;
  std::map<std::string, json::Value> filters_;  // By their text, so that each is there once.
  std::string denied_;
  std::string fault_;

  // Of the member that is being added.
  const Topic* through_ = nullptr;
  bool is_views_own_ = false;
  const Dimension* sub_query_ = nullptr;
  std::size_t sub_query_table_ = 0;
  std::set<std::pair<const Definition*, const Dimension*>> seen_;
};

}  // namespace

void hide_denied(Model& model, const CallerView& view) {
  for (Topic& topic : model.topics) {
    bool shows_some = false;
    for (Member& member : topic.members) {
      Demands demands(model, view);
      demands.add(member);
      shows_some |= demands.denied().empty();
      if (!demands.denied().empty()) member.is_public = member.is_hidden_as_key = false;
    }
    if (!shows_some && !topic.members.empty()) topic.is_public = false;
  }
}

json::Array row_filters(const Model& model, std::span<const std::string> members,
                        std::span<const std::string> cubes) {
  if (!model.caller_view || model.caller_view->policies.empty()) return {};
  Demands demands(model, *model.caller_view);
  for (const std::string& name : members) {
    const Member* member = model.member(name);
    if (member == nullptr)
      throw Error(ErrorCode::kNotAllowed, "The model has no member " + abbreviate(name) + ".");
    demands.add(*member);
  }
  for (const std::string& name : cubes) demands.add_cube(name);
  return demands.filters();
}

}  // namespace project
}  // namespace assay::semantic
