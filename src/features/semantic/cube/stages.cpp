#include "features/semantic/cube/stages.h"

#include <fmt/core.h>

#include "base/text.h"

namespace assay::semantic::cube {
namespace {

using Groups = std::vector<Binding::Group>;

std::vector<const Piece*> pieces_of(const Metric& metric) {
  std::vector<const Piece*> pieces;
  pieces.reserve(metric.sql.pieces.size());
  for (const Piece& piece : metric.sql.pieces) pieces.push_back(&piece);
  for (const Fragment& filter : metric.filters) {
    for (const Piece& piece : filter.pieces) pieces.push_back(&piece);
  }
  return pieces;
}

// Whether it ranks or aggregates other measures' totals, and not rows.
bool is_over_totals(const Metric& metric) {
  return metric.stage.kind == Stage::Kind::kRank ||
         (metric.stage.kind == Stage::Kind::kAggregate &&
          std::ranges::count(pieces_of(metric), Piece::Kind::kMetric, &Piece::kind) > 0);
}

bool drops_groups(const Stage& stage) {
  return stage.group_by || !stage.reduce_by.empty();
}

// Empty if assay supports all of it.
std::string_view unsupported_in_stage(const Metric& metric) {
  if (metric.window) return "rolling_window with multi_stage";
  if (!is_over_totals(metric)) return {};
  const auto is_column = [](const Piece* piece) {
    return piece->is_column || piece->kind == Piece::Kind::kColumn ||
           piece->kind == Piece::Kind::kAlias;
  };
  if (metric.sql.empty() || metric.sql.has_aggregate ||
      std::ranges::any_of(pieces_of(metric), is_column))
    return "multi_stage over both measures and rows";
  if (metric.stage.kind == Stage::Kind::kRank)
    return metric.filters.empty() ? "" : "filters on a rank";
  return metric.aggregation == Aggregation::kCountDistinct && drops_groups(metric.stage) &&
                 metric.stage.add_group_by.empty()
             ? "group_by or reduce_by on a distinct count of measures"
             : "";
}

class StagePlanner {
 public:
  StagePlanner(const Scan& scan, const Metric& metric, const std::vector<Shift>& shifts,
               std::string column)
      : scan_(scan),
        context_(scan.context()),
        metric_(metric),
        stage_(metric.stage),
        shifts_(shifts),
        column_(std::move(column)),
        groups_(scan.binding().groups) {}

  Relation plan() const {
    if (stage_.kind != Stage::Kind::kAggregate) check_added();
    const Groups kept = partition();
    if (kept == groups_ || is_over_groups()) return by(groups_);
    const Relation totals = by(kept);
    return spread(totals, by(groups_));
  }

 private:
  Relation by(const Groups& groups) const {
    return is_over_totals(metric_) ? over_totals(groups) : computed_by(groups);
  }

  // Whether it is computed from the query's own groups. Otherwise the groups that it drops must
  // make no difference: a total is no sum of distinct counts, or of rows that are in two groups.
  bool is_over_groups() const {
    if (stage_.kind == Stage::Kind::kRank) return true;
    if (!is_over_totals(metric_) || !stage_.add_group_by.empty() ||
        inner_groups(groups_) != groups_)
      return false;
    if (metric_.sql.pieces.size() > 1 || !metric_.filters.empty()) return true;
    const Metric& part = context_.model.metrics[metric_.sql.pieces.front().index];
    const bool is_plain = part.kind == Metric::Kind::kAggregate && !part.window;
    if (metric_.aggregation == Aggregation::kAverage)
      return !is_plain || part.aggregation != Aggregation::kAverage;
    return metric_.aggregation != Aggregation::kSum ||
           (is_plain && !scan_.tree().repeats(part.table) &&
            contains(std::array{Aggregation::kSum, Aggregation::kCount}, part.aggregation));
  }

  // A time dimension without a granularity stands for each of its granularities.
  static bool names(const Piece& piece, const Binding::Group& group) {
    return group.member->table == piece.table && group.member->index == piece.index &&
           (piece.text.empty() || piece.text == group.grain);
  }

  static bool lists(const Fragment& list, const Binding::Group& group) {
    return std::ranges::any_of(list.pieces,
                               [&](const Piece& piece) { return names(piece, group); });
  }

  static Names columns_of(const Groups& groups) {
    Names columns;
    for (const Binding::Group& group : groups) columns.push_back(column_name(group.name()));
    return columns;
  }

  Binding::Group group_for(const Piece& piece) const {
    const Table& table = context_.model.tables[piece.table];
    const std::string name = table.name + "." + table.dimensions[piece.index].name;
    return {context_.model.member(name), piece.text};
  }

  // The group that has exactly the values of a dimension. Null if there is none.
  static const Binding::Group* exact_group(const Piece& piece, const Groups& groups) {
    const auto found = std::ranges::find_if(groups, [&](const Binding::Group& group) {
      return names(piece, group) && group.grain == piece.text;
    });
    return found == groups.end() ? nullptr : &*found;
  }

  const Binding::Group& needed_group(const Piece& piece, const Groups& groups) const {
    if (const Binding::Group* exact = exact_group(piece, groups)) return *exact;
    const auto found = std::ranges::find_if(groups, std::bind_front(names, piece));
    if (found != groups.end()) return *found;
    context_.faults.reject(
        fmt::format("{} has a value for each {}, so the query must group by that.", metric_.name,
                    group_for(piece).name()));
  }

  // With nothing to aggregate them, finer groups would each give the query a row.
  void check_added() const {
    if (scan_.binding().is_check) return;
    for (const Piece& piece : stage_.add_group_by.pieces) needed_group(piece, groups_);
  }

  // The query's groups that the measure tells apart.
  Groups partition() const {
    Groups kept = groups_;
    std::erase_if(kept, [&](const Binding::Group& group) {
      return lists(stage_.reduce_by, group) || (stage_.group_by && !lists(*stage_.group_by, group));
    });
    return kept;
  }

  // `groups`, and for an aggregate also those that it adds or reads.
  Groups inner_groups(Groups groups) const {
    if (stage_.kind == Stage::Kind::kRank && !scan_.binding().is_check) return groups;
    std::vector<const Piece*> pieces = pieces_of(metric_);
    for (const Piece& piece : stage_.add_group_by.pieces) pieces.push_back(&piece);
    for (const Piece* piece : pieces) {
      if (piece->kind == Piece::Kind::kDimension && exact_group(*piece, groups) == nullptr)
        groups.push_back(group_for(*piece));
    }
    return groups;
  }

  bool tests_a_stage(const Filter* filter) const {
    Hints used(context_.model);
    for (const Filter* test : filter->tests()) used.add(*scan_.binding().tested.at(test));
    return std::ranges::any_of(context_.model.metrics, [&](const Metric& metric) {
      return metric.kind == Metric::Kind::kStaged && used.has_met(metric);
    });
  }

  // As in Cube, a rank or a share is among the groups that pass the filters on plain measures.
  Binding binding_by(Groups groups) const {
    Binding binding = scan_.binding();
    const bool keeps_filters = is_over_totals(metric_) && groups == groups_ && shifts_.empty();
    std::erase_if(binding.filters.on_metrics,
                  [&](const Filter* filter) { return !keeps_filters || tests_a_stage(filter); });
    binding.groups = std::move(groups);
    binding.joined.clear();
    return binding;
  }

  // The measure as if it had no stage. The query's hints make the joins, and so the rows, the same.
  Relation computed_by(const Groups& groups) const {
    Metric plain = metric_;
    plain.kind =
        stage_.kind == Stage::Kind::kFormula ? Metric::Kind::kFormula : Metric::Kind::kAggregate;
    plain.shifts.clear();
    const Binding binding = binding_by(groups);
    const Scan scan(context_, binding, scan_.hints());
    Measurement measurement(scan);
    measurement.value_of(plain, shifts_);
    const Relation totals = measurement.compute();
    Select select{totals.outputs(scan.key_names()), totals.from()};
    select.outputs.push_back({column_, measurement.value_of(plain, shifts_)});
    return context_.planner.add("stage", "Compute " + metric_.name + ".", std::move(select));
  }

  // Gives each of `rows` the value of its partition. A join would have to match NULLs.
  Relation spread(const Relation& totals, const Relation& rows) const {
    constexpr const char* kIsTotal = "_is_total";
    const Names keys = columns_of(groups_);
    Select stacked{rows.outputs(rows.columns), rows.from()};
    Select& coarse = stacked.appended.emplace_back(Select{{}, totals.from()});
    for (const std::string& name : rows.columns)
      coarse.outputs.push_back({name, totals.has(name) ? totals[name] : verbatim("NULL")});
    coarse.outputs.push_back({kIsTotal, number(1)});
    stacked.outputs.push_back({kIsTotal, number(0)});
    const Relation all =
        context_.planner.add("stacked", "Stack the groups and their totals.", std::move(stacked));

    Select select{all.outputs_except({column_}), all.from()};
    select.outputs.push_back({column_, in_partition(call("first_value", {all[column_]}), all,
                                                    {{all[kIsTotal], /*descends=*/true}})});
    const Relation given =
        context_.planner.add("spread", "Give each group its total.", std::move(select));
    return context_.planner.add(
        "stage", "Keep the groups.",
        {given.outputs(rows.columns), given.from(), {}, {infix(given[kIsTotal], "=", number(0))}});
  }

  Expr in_partition(Expr function, const Relation& rows, const std::vector<SortKey>& order) const {
    std::vector<Expr> keys;
    for (const std::string& name : columns_of(partition())) keys.push_back(rows[name]);
    return over(std::move(function), std::move(keys), order);
  }

  Expr written_over(const Fragment& sql, Measurement& measurement, const Relation& rows,
                    const Groups& groups) const {
    std::vector<Expr> parts;
    for (const Piece& piece : sql.pieces) {
      if (piece.kind == Piece::Kind::kMetric) {
        parts.push_back(
            enclosed(measurement.value_of(context_.model.metrics[piece.index], shifts_)));
      } else if (piece.kind == Piece::Kind::kDimension) {
        parts.push_back(rows[column_name(needed_group(piece, groups).name())]);
      } else {
        parts.push_back(piece.kind == Piece::Kind::kDivide ? Expr{Expr::Kind::kTrueDivide}
                                                           : as_written(piece));
      }
    }
    return sequence(std::move(parts));
  }

  Relation over_totals(const Groups& groups) const {
    const Binding binding = binding_by(inner_groups(groups));
    Hints hints = scan_.hints();
    hints.add(stage_.add_group_by);
    const Scan scan(context_, binding, std::move(hints));
    Measurement measurement(scan);
    const auto value_over = [&](const Relation& rows) {
      std::vector<Expr> filters;
      filters.reserve(metric_.filters.size());
      for (const Fragment& filter : metric_.filters)
        filters.push_back(written_over(filter, measurement, rows, binding.groups));
      return only_if(all_of(std::move(filters)),
                     written_over(metric_.sql, measurement, rows, binding.groups));
    };
    value_over({});
    measurement.conditions();
    const Relation rows = measurement.compute();

    const Names keys = columns_of(groups);
    const bool is_rank = stage_.kind == Stage::Kind::kRank;
    Expr value = is_rank ? in_partition(call("rank", {}), rows, {{value_over(rows)}})
                         : aggregate(metric_.aggregation, value_over(rows));
    if (!is_rank && (partition() == groups || !is_over_groups()))
      return context_.planner.aggregate("stage", rows, keys, {{column_, std::move(value)}},
                                        measurement.conditions());
    Select select{rows.outputs(keys), rows.from(), {}, measurement.conditions()};
    select.outputs.push_back(
        {column_, is_rank ? std::move(value) : in_partition(std::move(value), rows, {})});
    return context_.planner.add("stage", "Compute " + metric_.name + ".", std::move(select));
  }

  const Scan& scan_;
  const Context& context_;
  const Metric& metric_;
  const Stage& stage_;
  const std::vector<Shift>& shifts_;
  std::string column_;
  const Groups& groups_;
};

}  // namespace

void link_stage(Metric& metric, const std::function<void(Piece&)>& resolve) {
  Stage& stage = metric.stage;
  const auto link_list = [&](Fragment& list) {
    for (Piece& piece : list.pieces) {
      const std::string name = piece.text;
      resolve(piece);
      if (piece.kind != Piece::Kind::kDimension)
        throw metric.place.fault(
            fmt::format("{} groups by {}, which is no dimension.", metric.name, name));
    }
  };
  if (stage.group_by) link_list(*stage.group_by);
  link_list(stage.reduce_by);
  link_list(stage.add_group_by);
  if (stage.kind == Stage::Kind::kAggregate && !is_over_totals(metric) && !drops_groups(stage) &&
      metric.shifts.empty()) {
    metric.kind = Metric::Kind::kAggregate;
  } else if (metric.unsupported.empty()) {
    metric.unsupported = unsupported_in_stage(metric);
  }
}

Totals plan_stage(const Scan& scan, const Metric& metric, const std::vector<Shift>& shifts,
                  const std::string& column) {
  const Relation totals = StagePlanner(scan, metric, shifts, column).plan();
  scan.context().planner.note_objection(
      metric.name + " is computed from other groups than the query's, which may be small");
  Expr value = totals[column];
  if (metric.type == ValueType::kBoolean) value = wrap(Expr::Kind::kAsBoolean, std::move(value));
  return {totals, {{column, std::move(value)}}};
}

}  // namespace assay::semantic::cube
