#include "features/semantic/cube/binding.h"

#include <fmt/core.h>

#include "base/text.h"
#include "features/semantic/cube/expansion.h"
#include "features/semantic/cube/window_range.h"
#include "query/sql/builder/grain_suffix.h"

namespace assay::semantic::cube {
namespace {

using Kind = Member::Kind;

std::string_view word_for(Kind kind) {
  return std::array{"measure", "dimension", "segment"}.at(static_cast<std::size_t>(kind));
}

// "cube.member.month" or "cube.member__month" as member and grain.
Query::Group split_grain(const Model& model, Query::Group group) {
  if (!group.grain.empty() || model.member(group.member) != nullptr) return group;
  const std::size_t dot = group.member.rfind('.');
  if (dot != std::string::npos && model.member(group.member.substr(0, dot)) != nullptr)
    return {group.member.substr(0, dot), group.member.substr(dot + 1)};
  const auto parts = sql::builder::split_grain_suffix(group.member);
  if (parts && model.member(parts->column) != nullptr)
    return {std::string(parts->column), std::string(parts->suffix)};
  return group;
}

class Binder {
 public:
  Binder(const Model& model, const Query& query, Planner& planner, Faults& faults)
      : model_(model), query_(query), planner_(planner), faults_(faults) {}

  Binding bind() && {
    for (const std::string& name : query_.metrics) add(name, Kind::kMetric, bound_.metrics);
    for (const Query::Group& group : query_.groups) bind_group(group, bound_.groups);
    for (const std::string& name : query_.joined) bind_group({name}, bound_.joined);
    for (const std::string& name : query_.segments) add(name, Kind::kSegment, bound_.segments);
    for (const std::string& name : query_.imposed_segments)
      add(name, Kind::kSegment, bound_.imposed_segments);
    bind_filters();
    for (const Query::Period& period : query_.periods) bind_period(period, bound_.periods);
    for (const Query::Period& period : query_.compared) bind_period(period, bound_.compared);
    for (const auto& path : query_.join_paths) bind_path(path);
    if (!query_.where.empty())
      faults_.add(
          "where is for dbt metrics. Filter Cube's with filters: {member, operator, values}.");
    if (query_.order) {
      for (const Query::Order& key : *query_.order) bind_order(key);
    } else {
      order_by_default();
    }
    faults_.check();
    bound_.is_check = query_.is_check;
    range_from_filters(model_, query_.clock, bound_, faults_);
    return std::move(bound_);
  }

 private:
  // One that is hidden is answered like one that is not there.
  const Member* find(const std::string& name, std::optional<Kind> kind) {
    const Member* member = model_.member(name);
    const bool is_needed_key = member != nullptr && query_.is_ungrouped && member->is_hidden_as_key;
    if (member == nullptr ||
        !(query_.is_check || query_.may_name_hidden ||
          (model_.topic_of(*member).is_public && (member->is_public || is_needed_key)))) {
      faults_.add_unknown(kind ? word_for(*kind) : "member", name, model_.member_names(kind));
      return nullptr;
    }
    if (member->is_faulty) {
      faults_.add(refusal_of(*member), ErrorCode::kNotAllowed);
      return nullptr;
    }
    if (!kind || member->kind == *kind) return member;
    faults_.add(fmt::format("{0} is a {1}, not a {2}. List it among the {1}s.", name,
                            word_for(member->kind), word_for(*kind)));
    return nullptr;
  }

  void add(const std::string& name, Kind kind, std::vector<const Member*>& members) {
    const Member* member = find(name, kind);
    if (member != nullptr && !contains(members, member)) members.push_back(member);
  }

  const Member* find_time(const std::string& name) {
    const Member* member = find(name, Kind::kDimension);
    if (member == nullptr || member->type == ValueType::kTime) return member;
    faults_.add(
        fmt::format("{} is no time dimension, so it takes no granularity or date range.", name));
    return nullptr;
  }

  // dbt's metric_time works here too.
  Query::Group named(const Query::Group& given) {
    std::string_view rest = given.member;
    if (!consume(rest, "metric_time") || !(rest.empty() || consume(rest, "__")))
      return split_grain(model_, given);
    return {own_time(),
            !given.grain.empty() ? given.grain : std::string(rest.empty() ? "day" : rest)};
  }

  void bind_group(const Query::Group& given, std::vector<Binding::Group>& groups) {
    const Query::Group group = named(given);
    if (group.member.empty()) return;
    const Member* member =
        group.grain.empty() ? find(group.member, Kind::kDimension) : find_time(group.member);
    if (member == nullptr) return;
    const Dimension& dimension = dimension_of(model_, *member);
    Binding::Group own{member,
                       custom_grain(dimension, group.grain) ? group.grain : to_lower(group.grain)};
    if (!own.grain.empty() && !grain_length(dimension, own.grain)) {
      Names grains = grain_names(Grain::kSecond);
      for (const Granularity& custom : dimension.granularities) grains.push_back(custom.name);
      faults_.add(fmt::format("{} has no granularity {}. It has {}.", member->name,
                              abbreviate(group.grain), join(grains, ", ")));
    } else if (!contains(groups, own)) {
      groups.push_back(std::move(own));
    }
  }

  void bind_filters() {
    for (const Filter& filter : query_.filters) {
      for (const Filter* test : filter.tests()) {
        const Member* member = find(test->member, std::nullopt);
        if (member == nullptr) continue;
        if (member->kind == Kind::kSegment) {
          faults_.add(member->name + " is a segment. List it among the segments.");
          continue;
        }
        test_condition(*test, operand_of(model_, *member, {}), query_.clock, faults_);
        bound_.tested[test] = member;
      }
    }
    const auto tests_metric = [&](const Filter& test) {
      const auto known = bound_.tested.find(&test);
      return known != bound_.tested.end() && known->second->kind == Kind::kMetric &&
             test.op != Filter::Operator::kMeasureFilter;
    };
    bound_.filters = sort_filters(query_.filters, tests_metric, faults_);
    if (query_.is_ungrouped && !bound_.filters.on_metrics.empty())
      faults_.add("An ungrouped query cannot filter on a measure.");
  }

  // For metric_time, start_time and end_time.
  std::string own_time() {
    Names times;
    for (const Binding::Group& group : bound_.groups) {
      if (group.member->type == ValueType::kTime && !contains(times, group.member->name))
        times.push_back(group.member->name);
    }
    if (times.empty() && !bound_.metrics.empty()) {
      for (const Member& member : model_.topic_of(*bound_.metrics.front()).members) {
        if (member.kind == Kind::kDimension && member.type == ValueType::kTime && member.is_public)
          times.push_back(member.name);
      }
    }
    if (times.size() == 1) return times.front();
    faults_.add(
        fmt::format("metric_time, start_time and end_time need the query to have one time "
                    "dimension, and it has {}{}. "
                    "Group by one, or filter one with inDateRange.",
                    times.size(), times.empty() ? "" : ": " + join(times, ", ")));
    return "";
  }

  void bind_period(const Query::Period& period, std::vector<Binding::Period>& periods) {
    const std::string name = period.member.empty() ? own_time() : named({period.member}).member;
    const Member* member = name.empty() ? nullptr : find_time(name);
    if (member != nullptr) periods.push_back({member, period.span});
  }

  void bind_path(const Names& names) {
    std::vector<std::size_t> path;
    for (const std::string& name : names) {
      const auto table = std::ranges::find(model_.tables, name, &Table::name);
      if (table == model_.tables.end() ||
          !(table->is_public || query_.is_check || query_.may_name_hidden)) {
        faults_.add_unknown("cube", name, {});
        return;
      }
      path.push_back(table - model_.tables.begin());
    }
    if (!path.empty()) bound_.join_paths.push_back(std::move(path));
  }

  // A time dimension's own name stands for its finest granularity.
  std::optional<std::size_t> position_of(const std::string& name) {
    const Query::Group wanted = named({name});
    std::optional<std::size_t> found;
    Moment finest;
    for (std::size_t at = 0; at < bound_.groups.size(); ++at) {
      const Binding::Group& group = bound_.groups[at];
      if (!equals_ignoring_case(group.member->name, wanted.member)) continue;
      if (equals_ignoring_case(group.grain, wanted.grain)) return at;
      const Moment length =
          Moment() +
          grain_length(dimension_of(model_, *group.member), group.grain).value_or(Interval());
      if (!wanted.grain.empty() || (found && finest <= length)) continue;
      found = at;
      finest = length;
    }
    for (std::size_t at = 0; at < bound_.metrics.size(); ++at) {
      if (equals_ignoring_case(bound_.metrics[at]->name, name)) return bound_.groups.size() + at;
    }
    return found;
  }

  void bind_order(const Query::Order& key) {
    if (const auto position = position_of(key.member)) {
      bound_.order.emplace_back(*position, key.descends);
    } else if (find(split_grain(model_, {key.member}).member, std::nullopt) != nullptr) {
      const std::string fact = "The order names " + key.member + ", which is not selected";
      // Cube passes over it. Under a limit, that would pick other rows than were meant.
      if (query_.limit) faults_.add(fact + ".");
      planner_.warn(fact + ", so it was passed over.");
    }
  }

  void order_by_default() {
    const auto timed = std::ranges::find_if(
        bound_.groups, [](const Binding::Group& group) { return !group.grain.empty(); });
    if (timed != bound_.groups.end()) {
      bound_.order.emplace_back(timed - bound_.groups.begin(), false);
    } else if (!bound_.groups.empty()) {
      bound_.order.emplace_back(bound_.metrics.empty() ? 0 : bound_.groups.size(),
                                !bound_.metrics.empty());
    }
  }

  const Model& model_;
  const Query& query_;
  Planner& planner_;
  Faults& faults_;
  Binding bound_;
};

}  // namespace

Binding Binding::of(const Model& model, const Query& query, Planner& planner, Faults& faults) {
  return Binder(model, query, planner, faults).bind();
}

const Dimension& dimension_of(const Model& model, const Member& member) {
  return model.tables[member.table].dimensions[member.index];
}

Operand operand_of(const Model& model, const Member& member, Expr value) {
  if (member.kind != Kind::kMetric)
    return {std::move(value), member.type, false, /*is_instant=*/true};
  const Metric& metric = model.metrics[member.index];
  // The least or greatest may be of any type.
  const bool is_open =
      metric.kind == Metric::Kind::kAggregate &&
      (metric.aggregation == Aggregation::kMin || metric.aggregation == Aggregation::kMax);
  return {std::move(value), is_open ? ValueType::kUnknown : member.type, true, /*is_instant=*/true};
}

}  // namespace assay::semantic::cube
