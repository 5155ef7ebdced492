#include <fmt/core.h>

#include "base/text.h"
#include "features/semantic/cube/cube.h"
#include "features/semantic/cube/scan.h"

namespace assay::semantic::cube {
namespace {

constexpr const char* kRangeColumn = "compareDateRange";

// As Cube writes it: both ends included, to the millisecond.
std::string range_label(const Span& span) {
  return cube_time(*span.start) + " - " + cube_time(*span.end + Interval{0, -1});
}

// A metric's value for one row.
Expr ungrouped_value(const Context& context, const Expansion& expansion, const Metric& metric) {
  if (metric.window || !metric.shifts.empty() || metric.kind == Metric::Kind::kStaged ||
      (metric.kind == Metric::Kind::kFormula && !is_composite(metric)))
    context.faults.reject(metric.name + " has no value for one row, so it cannot be ungrouped.");
  if (metric.kind == Metric::Kind::kFormula) {
    return expansion.formula(metric.sql, metric.table, [&](const Metric& part) {
      return ungrouped_value(context, expansion, part);
    });
  }
  const bool counts = metric.aggregation == Aggregation::kCount ||
                      metric.aggregation == Aggregation::kCountDistinct;
  Expr value = expansion.row_value(metric);
  return counts ? only_if(is_not_null(std::move(value)), number(1)) : value;
}

class QueryPlanner {
 public:
  QueryPlanner(const Model& model, const Query& query, Faults& faults, const Costs* costs)
      : query_(query), context_{model, query.clock, planner_, faults, /*depth=*/0, costs} {}

  Plan plan() && {
    const Binding binding = Binding::of(context_.model, query_, planner_, context_.faults);
    Select result = binding.compared.empty() ? select(binding) : compare(binding);
    context_.faults.check();
    Plan plan = std::move(planner_).finish(std::move(result));
    if (!binding.compared.empty()) plan.columns.push_back({kRangeColumn, "Date range"});
    plan.source = source_;
    plan.is_in_utc = true;
    return plan;
  }

 private:
  void note_tables(const Scan& scan) {
    const Model& model = context_.model;
    const Table& root = model.tables[scan.tree().root];
    planner_.note_root(root.name);
    source_ = root.source;
    for (const std::size_t table : scan.tree().tables()) {
      if (model.tables[table].source == source_) continue;
      context_.faults.reject(
          fmt::format("{} and {} have different data sources, and one query reads one.", root.name,
                      model.tables[table].name));
    }
    for (const Binding::Group& group : scan.binding().groups)
      planner_.note_path({group.name(), names_of(model, scan.tree().path_to(group.member->table))});
  }

  void check_keys(const Scan& scan) {
    for (const std::size_t table : scan.tree().tables()) {
      const Table& own = context_.model.tables[table];
      for (const Dimension* key : own.with_role(Dimension::Role::kKey)) {
        const auto is_key = [&](const Binding::Group& group) {
          return &dimension_of(context_.model, *group.member) == key;
        };
        if (std::ranges::any_of(scan.binding().groups, is_key)) continue;
        context_.faults.add(
            fmt::format("An ungrouped query needs the primary key {}.{} among its dimensions.",
                        own.name, key->name));
      }
    }
  }

  Relation ungrouped(const Scan& scan) {
    check_keys(scan);
    const Expansion expansion = scan.expansion();
    Select rows = scan.select(expansion);
    for (const Member* member : scan.binding().metrics) {
      rows.outputs.push_back(
          {column_name(member->name),
           ungrouped_value(context_, expansion, context_.model.metrics[member->index])});
    }
    return planner_.add("rows", "Read the rows.", std::move(rows));
  }

  Expr shown(const Member& member, Expr value) const {
    if (member.type == ValueType::kBoolean) return wrap(Expr::Kind::kAsBoolean, std::move(value));
    if (member.type != ValueType::kTime) return value;
    return wrap(Expr::Kind::kInZone, std::move(value), query_.clock.zone.name());
  }

  Select select(const Binding& binding) {
    Hints hints(context_.model);
    for (const Hint& path : binding.join_paths) hints.add(path);
    for (const Member* member : binding.metrics) hints.add(*member);
    const Scan scan(context_, binding, std::move(hints));
    note_tables(scan);

    Measurement measurement(scan);
    const auto value_of = [&](const Member& member) {
      return measurement.value_of(context_.model.metrics[member.index]);
    };
    for (const Member* member : binding.metrics) value_of(*member);
    measurement.conditions();
    const Relation rows = query_.is_ungrouped ? ungrouped(scan) : measurement.compute();

    std::vector<Answer> answers;
    answers.reserve(binding.groups.size());
    for (const Binding::Group& group : binding.groups) {
      answers.push_back(
          {{.name = group.name(), .label = group.member->label, .unit = group.member->unit},
           rows[column_name(group.name())]});
    }
    for (const Member* member : binding.metrics) {
      Expr value = query_.is_ungrouped ? rows[column_name(member->name)] : value_of(*member);
      answers.push_back({{member->name, member->label, /*is_metric=*/true, member->unit,
                          context_.model.metrics[member->index].synonyms},
                         shown(*member, std::move(value))});
    }
    Select result = planner_.answer(rows, std::move(answers), measurement.conditions());
    if (!binding.order.empty()) planner_.sort(result, binding.order, query_.has_nulls_greatest);
    result.limit = query_.limit;
    result.offset = query_.offset;
    return result;
  }

  // One result for each range, one after another.
  Select compare(const Binding& binding) {
    std::vector<Select> branches;
    std::vector<Select::Order> order;
    for (const Binding::Period& range : binding.compared) {
      Binding own = binding;
      own.periods.insert(own.periods.begin(), range);
      Select result = select(own);
      order = result.order;
      const Relation rows =
          planner_.add("range", "Answer for " + range_label(range.span) + ".", std::move(result));
      planner_.note_answer(rows);
      Select& branch = branches.emplace_back(Select{rows.outputs(rows.columns), rows.from()});
      branch.outputs.push_back({kRangeColumn, text_value(range_label(range.span))});
      branch.outputs.push_back({"_range", number(std::ssize(branches))});
    }
    Select stacked = std::move(branches.front());
    std::move(branches.begin() + 1, branches.end(), std::back_inserter(stacked.appended));
    const Relation all = planner_.add("ranges", "Stack the ranges.", std::move(stacked));
    order.insert(order.begin(), {"_range"});
    return {
        .outputs = all.outputs_except({"_range"}), .from = all.from(), .order = std::move(order)};
  }

  const Query& query_;
  Planner planner_;
  Context context_;
  std::string source_;
};

}  // namespace

Plan plan(const Model& model, const Query& query, Faults& faults, const Costs* costs) {
  return QueryPlanner(model, query, faults, costs).plan();
}

}  // namespace assay::semantic::cube
