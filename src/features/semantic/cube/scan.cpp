#include "features/semantic/cube/scan.h"

#include <fmt/core.h>

#include "base/text.h"

namespace assay::semantic::cube {
namespace {

constexpr std::size_t kMaxSubQueryDepth = 8;

bool has_sub_query(const Model& model, const Member& member) {
  Hints hints(model);
  hints.add(member);
  return !hints.sub_queries().empty();
}

// The segments, periods and row filters that use no sub-query themselves.
Binding inherited(const Model& model, const Binding& outer) {
  Binding inner{.imposed_segments = outer.imposed_segments, .tested = outer.tested};
  for (const Member* segment : outer.segments) {
    if (!has_sub_query(model, *segment)) inner.segments.push_back(segment);
  }
  for (const Binding::Period& period : outer.periods) {
    if (!has_sub_query(model, *period.member)) inner.periods.push_back(period);
  }
  for (const Filter* filter : outer.filters.on_rows) {
    const auto uses_one = [&](const Filter* test) {
      return has_sub_query(model, *outer.tested.at(test));
    };
    if (std::ranges::none_of(filter->tests(), uses_one)) inner.filters.on_rows.push_back(filter);
  }
  return inner;
}

}  // namespace

// The order of the hints breaks ties between roots, as in Cube.
Scan::Scan(Context context, const Binding& binding, Hints hints)
    : context_(context), binding_(binding), hints_(std::move(hints)) {
  const auto& groups = binding.joined.empty() ? binding.groups : binding.joined;
  for (const Binding::Group& group : groups) {
    if (group.grain.empty()) hints_.add(*group.member);
  }
  for (const Member* segment : binding.segments) hints_.add(*segment);
  for (const auto* filters : {&binding.filters.on_rows, &binding.filters.on_metrics}) {
    for (const Filter* filter : *filters) {
      for (const Filter* test : filter->tests()) hints_.add(*binding.tested.at(test));
    }
  }
  for (const Binding::Group& group : groups) hints_.add(*group.member);
  for (const Binding::Period& period : binding.periods) hints_.add(*period.member);
  tree_ = JoinTree::choose(context.model, hints_, context.planner, context.faults);
  for (const auto& [table, dimension] : hints_.sub_queries())
    sub_queries_[dimension] = plan_sub_query(table, *dimension);
}

Relation Scan::plan_sub_query(std::size_t table, const Dimension& dimension) const {
  const Model& model = context_.model;
  const Table& owner = model.tables[table];
  if (context_.depth == kMaxSubQueryDepth)
    context_.faults.reject(
        fmt::format("Sub-queries are nested deeper than {}.", kMaxSubQueryDepth));
  Binding binding = dimension.takes_filters ? inherited(model, binding_) : Binding();
  for (const Dimension* key : owner.with_role(Dimension::Role::kKey))
    binding.groups.push_back({model.member(owner.name + "." + key->name)});
  Hints hints(model);
  hints.add(dimension.sql);
  Context inner = context_;
  ++inner.depth;
  const Scan scan(inner, binding, std::move(hints));
  Measurement measurement(scan);
  const auto value = [&] {
    return scan.expansion().formula(
        dimension.sql, table, [&](const Metric& metric) { return measurement.value_of(metric); });
  };
  value();
  const Relation totals = measurement.compute();
  Select select{totals.outputs(scan.key_names()), totals.from()};
  select.outputs.push_back({Expansion::kSubQueryValue, value()});
  return context_.planner.add(
      dimension.name, fmt::format("Compute {} for each row of {}.", dimension.name, owner.name),
      std::move(select));
}

Expansion Scan::expansion(std::vector<Shift> shifts) const {
  return {context_.model,
          context_.clock,
          !tree_.edges.empty(),
          std::move(shifts),
          {&binding_, &context_.faults, tree_.root}};
}

Names Scan::key_names() const {
  Names names;
  for (const Binding::Group& group : binding_.groups) names.push_back(column_name(group.name()));
  return names;
}

std::vector<Output> Scan::identity(const Expansion& expansion, std::size_t table) const {
  std::vector<Output> outputs;
  for (const Dimension* key : context_.model.tables[table].with_role(Dimension::Role::kKey))
    outputs.push_back({"_key_" + key->name, expansion.dimension(table, *key)});
  return outputs;
}

void Scan::join_sub_queries(std::size_t table, const Hints& hints, Select& select) const {
  const Expansion plain = expansion();
  for (const auto& [owner, dimension] : hints.sub_queries()) {
    if (owner != table) continue;
    const Relation& step = sub_queries_.at(dimension);
    const std::string alias = plain.sub_query_alias(table, *dimension);
    std::vector<Expr> matches;
    for (Output& key : identity(plain, table)) {
      const Dimension& own =
          *context_.model.tables[table].with_role(Dimension::Role::kKey)[matches.size()];
      if (own.type == ValueType::kTime) key.value = plain.local_time(table, own, "");
      matches.push_back(
          infix(column(alias, step.columns[matches.size()]), "=", std::move(key.value)));
    }
    select.joins.push_back(
        {JoinClause::Kind::kLeft, {.alias = alias, .step = step.step}, all_of(std::move(matches))});
  }
}

void Scan::add_joins(const Expansion& sources, const JoinTree& tree, const Hints& hints,
                     Select& select) const {
  const Expansion plain = expansion();
  join_sub_queries(tree.root, hints, select);
  for (const JoinTree::Edge& edge : tree.edges) {
    select.joins.push_back(
        {JoinClause::Kind::kLeft, sources.source(edge.join->target), plain.condition(*edge.join)});
    join_sub_queries(edge.join->target, hints, select);
  }
}

Select Scan::select(const Expansion& expansion, bool applies_periods) const {
  const Model& model = context_.model;
  // A shift must not move what keeps rows from the caller.
  const Expansion unshifted = this->expansion();
  const auto value_of = [&](const Member& member, bool is_imposed = false) {
    return (is_imposed ? unshifted : expansion)
        .dimension(member.table, dimension_of(model, member));
  };
  const Expansion sources = applies_periods ? expansion : expansion.for_window();
  Select select{{}, sources.source(tree_.root)};
  add_joins(sources, tree_, hints_, select);
  for (const Binding::Group& group : binding_.groups) {
    const Member& member = *group.member;
    Expr value = member.type == ValueType::kTime
                     ? expansion.local_time(member.table, dimension_of(model, member), group.grain)
                     : value_of(member);
    if (member.type == ValueType::kBoolean) value = wrap(Expr::Kind::kAsBoolean, std::move(value));
    select.outputs.push_back({column_name(group.name()), std::move(value)});
  }
  for (const Member* segment : binding_.segments)
    select.conditions.push_back(value_of(*segment, contains(binding_.imposed_segments, segment)));
  for (const Filter* filter : binding_.filters.on_rows) {
    select.conditions.push_back(filter_condition(*filter, [&](const Filter& test) {
      const Member& member = *binding_.tested.at(&test);
      if (member.kind == Member::Kind::kMetric)
        return expansion.filters_of(model.metrics[member.index]);
      return test_condition(test, operand_of(model, member, value_of(member, test.is_imposed)),
                            context_.clock, context_.faults);
    }));
  }
  for (const Binding::Period& period : binding_.periods) {
    if (!applies_periods) break;
    select.conditions.push_back(within(operand_of(model, *period.member, value_of(*period.member)),
                                       period.span, context_.clock.zone));
  }
  return select;
}

}  // namespace assay::semantic::cube
