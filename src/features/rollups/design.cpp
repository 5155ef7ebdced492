#include "features/rollups/design.h"

#include <fmt/core.h>

#include "base/hash.h"
#include "base/text.h"
#include "features/semantic/cube/expansion.h"
#include "features/semantic/plan/conditions.h"
#include "features/snapshots/clock.h"

namespace assay::rollups {
namespace {

using semantic::Aggregation;
using semantic::Metric;
using semantic::Model;

// The SELECT in which the first key of `plan` is computed, and how. Null if a joined step does it.
std::pair<Select*, Expr> home_of_time(Plan& plan) {
  Select* select = &plan.result;
  Expr time = select->outputs.front().value;
  while (Select* earlier = step_of(plan, select->from)) {
    if (time.kind != Expr::Kind::kColumn || time.table != select->from.alias) return {};
    select = earlier;
    time = std::ranges::find(select->outputs, time.text, &semantic::Output::name)->value;
  }
  return {select, std::move(time)};
}

// The test is on the table's own column, so that its index serves.
Plan limited_to(Plan plan, const Design::Range& range, const Zone& zone) {
  if (range.within.is_open() && !range.without) return plan;
  const auto [select, key] = home_of_time(plan);
  const Period period = Period::of(key).value();
  select->conditions.push_back(period.within(range.within, zone));
  if (range.without) {
    select->conditions.push_back(semantic::any_of(
        {period.within({.end = range.without->start}, zone),
         period.within({.start = range.without->end}, zone), is_null(period.raw())}));
  }
  return plan;
}

bool reads_clock(const std::string& statement, const sql::Dialect& dialect) {
  try {
    sql::Edits edits(statement);
    snapshots::stop_clock(sql::SqlText(statement, dialect), {}, dialect, 0, edits);
    return edits.apply() != statement;
  } catch (const Error& error) {
    if (error.code() != ErrorCode::kInvalidArgument) throw;
    return true;
  }
}

// `model`, such that a query gives what a rollup keeps: a rolling measure's plain totals, and a
// segment as a column.
Model for_building(Model model) {
  if (model.format != Model::Format::kCube) return model;
  for (Metric& metric : model.metrics) metric.window.reset();
  for (semantic::Topic& topic : model.topics) {
    for (semantic::Member& member : topic.members) {
      if (member.kind == semantic::Member::Kind::kSegment)
        member.kind = semantic::Member::Kind::kDimension;
    }
  }
  return model;
}

class Designer {
 public:
  Designer(const semantic::Runner& runner, const Model& model, const Model& plain, Rollup& rollup)
      : runner_(runner), model_(model), plain_(plain), rollup_(rollup) {}

  void design(std::span<const Zone> zones) {
    for (const std::string& name : rollup_.declaration.measures) add_measure(name);
    if (!is_readable(measures_)) drop_unreadable_measures();
    for (const Zone& zone : zones) {
      std::vector<Design> designs = designs_in(zone);
      const auto is_alike = [&](const std::vector<Design>& other) {
        return other.front().digest == designs.front().digest;
      };
      if (std::ranges::none_of(rollup_.zones, is_alike))
        rollup_.zones.push_back(std::move(designs));
    }
  }

 private:
  void remark(const std::string& measure, std::string_view cause) {
    rollup_.remarks.push_back(fmt::format("It does not answer {}, {}.", measure, cause));
  }

  // Of a measure that is computed from others, those are kept.
  void add_measure(const std::string& name) {
    const semantic::Member* member = model_.member(name);
    if (model_.format == Model::Format::kCube && member != nullptr &&
        member->kind == semantic::Member::Kind::kMetric) {
      const Metric& metric = model_.metrics[member->index];
      if (!metric.shifts.empty()) remark(name, "which has a time_shift");
      if (metric.window && contains(std::array{Aggregation::kCountDistinct, Aggregation::kAverage},
                                    metric.aggregation))
        remark(name, "whose window is computed from single rows");
      if (metric.unsupported.empty() &&
          (metric.kind == Metric::Kind::kStaged || semantic::cube::is_composite(metric))) {
        for (const semantic::Piece& piece : metric.sql.pieces) {
          if (piece.kind == semantic::Piece::Kind::kMetric)
            add_measure(model_.metrics[piece.index].name);
        }
        return;
      }
    }
    if (!contains(measures_, name)) measures_.push_back(name);
  }

  semantic::Compilation compile(std::vector<std::string> measures, const Zone& zone) const {
    semantic::Query query{std::move(measures), rollup_.declaration.groups};
    query.join_paths = rollup_.declaration.join_paths;
    query.clock = Clock::now_in(zone);
    query.is_check = true;
    return runner_.compile({}, plain_, query, {});
  }

  bool is_readable(std::vector<std::string> measures) const {
    const semantic::Compilation compiled = compile(std::move(measures), {});
    const auto shapes = group_bys_of(compiled.plan, *compiled.dialect);
    return shapes && std::ranges::all_of(*shapes, [&](const GroupBy& shape) {
             return shape.keys.size() ==
                    static_cast<std::size_t>(
                        std::ranges::count(compiled.plan.columns, false, &Plan::Column::is_metric));
           });
  }

  void drop_unreadable_measures() {
    constexpr std::string_view kCause =
        "which is no plain aggregate of these rows: joins repeat its rows, or it needs a time "
        "spine, a snapshot or a window function";
    std::erase_if(measures_, [&](const std::string& name) {
      if (is_readable({name})) return false;
      remark(name, kCause);
      return true;
    });
    if (!measures_.empty() && is_readable(measures_)) return;
    throw Error(ErrorCode::kNotAllowed, fmt::format("It holds only a result {}.", kCause));
  }

  std::vector<Design> designs_in(const Zone& zone) const {
    const semantic::Compilation compiled = compile(measures_, zone);
    std::vector<GroupBy> shapes = group_bys_of(compiled.plan, *compiled.dialect).value();
    std::vector<Design> designs;
    for (GroupBy& shape : shapes) {
      Design& design = designs.emplace_back(Design{
          rollup_.name, zone, compiled.source, compiled.dialect, compiled.plan, std::move(shape)});
      choose_columns(design);
      const std::string statement = design.sql({});
      check(design, statement);
      design.digest = sha256(design.name + " " + statement);
    }
    return designs;
  }

  static void choose_columns(Design& design) {
    GroupBy& shape = design.shape;
    Select select = *step_of(design.plan, {.alias = shape.step});
    // On ClickHouse, a filter can tell apart two numbers that are both true.
    for (std::size_t at = 0; at < shape.keys.size(); ++at) {
      if (select.outputs[at].value.kind != Expr::Kind::kAsBoolean) continue;
      select.outputs[at].value = Expr(select.outputs[at].value.parts[0]);
      shape.keys[at] = Expr(shape.keys[at].parts[0]);
    }
    // Averages cannot be added up, but their sums and counts can.
    for (std::size_t at = 0, count = shape.totals.size(); at < count; ++at) {
      if (shape.totals[at].kind != Expr::Kind::kAggregate ||
          shape.totals[at].aggregation != Aggregation::kAverage)
        continue;
      for (const Aggregation part : {Aggregation::kSum, Aggregation::kCount}) {
        Expr total = aggregate(part, shape.totals[at].parts[0]);
        if (contains(shape.totals, total)) continue;
        shape.totals.push_back(std::move(total));
        select.outputs.push_back(
            {{}, aggregate(part, select.outputs[shape.keys.size() + at].value.parts[0])});
      }
    }
    for (std::size_t at = 0; at < select.outputs.size(); ++at)
      select.outputs[at].name = Design::column_name(at);
    design.plan.result = std::move(select);
    drop_unread_steps(design.plan);
  }

  void check(Design& design, const std::string& statement) const {
    const Declaration& declared = rollup_.declaration;
    if (declared.partition && !Period::of(home_of_time(design.plan).second)) {
      throw Error(ErrorCode::kInvalidArgument,
                  "It cannot be partitioned by a time that its measures' own table lacks.",
                  "Leave partition_granularity out.");
    }
    const bool outlasts_clock =
        declared.update_window ||
        std::ranges::none_of(declared.keys, &std::string::empty, &RefreshKey::sql);
    if (outlasts_clock && reads_clock(statement, *design.dialect)) {
      throw Error(ErrorCode::kInvalidArgument,
                  "Its SQL reads the clock, so its rows change while their tables do not.",
                  "Give it a refresh_key with only every.");
    }
  }

  const semantic::Runner& runner_;
  const Model& model_;
  const Model& plain_;  // As for_building() gives it.
  Rollup& rollup_;
  std::vector<std::string> measures_;
};

}  // namespace

std::optional<Period> Period::of(const Expr& key) {
  const Expr& cut = key.kind == Expr::Kind::kAsDate ? key.parts[0] : key;
  if (cut.kind != Expr::Kind::kTruncate) return std::nullopt;
  return Period{cut.parts[0], cut.grain};
}

Expr Period::within(const Span& span, const Zone& zone) const {
  return semantic::within(semantic::Operand{.value = raw(),
                                            .type = semantic::ValueType::kTime,
                                            .is_instant = time.kind == Expr::Kind::kInZone},
                          span, zone);
}

std::string Design::column_name(std::size_t position) {
  return fmt::format("_column_{}", position + 1);
}

std::string Design::sql(const Range& range) const {
  return semantic::sql_of(limited_to(plan, range, zone), *dialect);
}

// Both counts are in one statement, so that they see the same rows.
std::string Design::join_test(const Range& range) const {
  using semantic::JoinClause;
  Plan own = limited_to(plan, range, zone);
  std::vector<Select> joining;
  for (Select* select = &own.result; select != nullptr; select = step_of(own, select->from)) {
    if (!select->joins.empty()) joining.push_back(*select);
  }
  const auto keeps_rows = [](const JoinClause& join) {
    return join.kind == JoinClause::Kind::kLeft;
  };
  if (joining.size() != 1 || !std::ranges::all_of(joining.front().joins, keeps_rows)) return "";
  Select& count = joining.front();
  count.outputs = {{"_rows", semantic::verbatim("count(*)")}};
  count.grouped_outputs = 0;
  const std::string joined = statement_of(own, count, *dialect);
  count.joins.clear();
  return fmt::format("SELECT CASE WHEN ({}) = ({}) THEN 1 ELSE 0 END", joined,
                     statement_of(own, count, *dialect));
}

std::vector<Rollup> design_rollups(const semantic::Runner& runner, const Model& model,
                                   std::span<const Zone> zones) {
  // The other formats cut periods on the warehouse's own clock.
  const std::array only_utc{Zone()};
  if (model.format != Model::Format::kCube) zones = only_utc;
  std::vector<Rollup> rollups;
  const Model plain = for_building(model);
  for (const semantic::PreAggregation& given : model.pre_aggregations) {
    Rollup rollup{name_of(given), given.place};
    try {
      if (std::ranges::count(rollups, rollup.name, &Rollup::name) > 0)
        throw Error(ErrorCode::kInvalidArgument, "Another pre-aggregation has its name.");
      rollup.declaration = Declaration::read(model, given);
      Designer(runner, model, plain, rollup).design(zones);
    } catch (const Error& error) {
      rollup.zones.clear();
      rollup.fault = error;
    }
    rollups.push_back(std::move(rollup));
  }
  return rollups;
}

}  // namespace assay::rollups
