#include "features/semantic/plan/planner.h"

#include <fmt/core.h>

#include "base/text.h"

namespace assay::semantic {
namespace {

template <class Item>
void add_once(std::vector<Item>& items, Item item) {
  if (!contains(items, item)) items.push_back(std::move(item));
}

std::string listed(const Names& columns) {
  Names shown;
  for (const std::string& name : columns)
    shown.push_back(name.substr(name.starts_with('_') ? 1 : 0));
  return join(shown, ", ");
}

}  // namespace

bool Relation::has(const std::string& name) const {
  return contains(columns, name);
}

std::vector<Output> Relation::outputs(const Names& names) const {
  std::vector<Output> all;
  all.reserve(names.size());
  for (const std::string& name : names) all.push_back({name, (*this)[name]});
  return all;
}

std::vector<Output> Relation::outputs_except(const Names& names) const {
  std::vector<Output> all;
  for (const std::string& name : columns) {
    if (!contains(names, name)) all.push_back({name, (*this)[name]});
  }
  return all;
}

std::string column_name(std::string_view member) {
  const std::string name = replace_all(member, ".", "__");
  return name.find("__") == std::string::npos ? "_" + name : name;
}

Relation Planner::add(std::string_view subject, std::string purpose, Select select) {
  if (plan_.steps.size() == kMaxSteps) {
    throw Error(ErrorCode::kTooLarge, fmt::format("The query takes more than {} steps.", kMaxSteps),
                "Ask for fewer metrics at once.");
  }
  Relation relation{fmt::format("_{}_{}", plan_.steps.size() + 1, utf8_prefix(subject, 40))};
  for (const Output& output : select.outputs) relation.columns.push_back(output.name);
  plan_.steps.push_back({relation.step, std::move(purpose), std::move(select)});
  return relation;
}

Relation Planner::aggregate(std::string_view subject, const Relation& rows, const Names& keys,
                            std::vector<Output> totals, std::vector<Expr> conditions) {
  Select select{rows.outputs(keys), rows.from(), {}, std::move(conditions), keys.size()};
  std::ranges::move(totals, std::back_inserter(select.outputs));
  return add(subject, keys.empty() ? "Aggregate all rows." : "Aggregate by " + listed(keys) + ".",
             std::move(select));
}

// A union and a grouping, since neither engine has a fast outer join that matches NULLs.
Totals Planner::merge(std::vector<Totals> parts, const Names& keys) {
  if (parts.size() == 1) return std::move(parts.front());
  // A column of each part's own step then gives each value its type.
  for (Totals& part : parts) {
    const auto is_stored = [&](const Output& own) { return own.value == part.relation[own.name]; };
    if (std::ranges::all_of(part.values, is_stored)) continue;
    Select select{part.relation.outputs(keys), part.relation.from()};
    select.outputs.insert(select.outputs.end(), part.values.begin(), part.values.end());
    part.relation = add("computed", "Compute from these totals.", std::move(select));
  }
  std::vector<Select> branches;
  for (const Totals& part : parts) {
    Select& branch =
        branches.emplace_back(Select{part.relation.outputs(keys), part.relation.from()});
    for (const Totals& owner : parts) {
      for (const Output& value : owner.values) {
        Expr own = owner.relation[value.name];
        // The first branch sets the types.
        if (&owner != &part && branches.size() == 1 && parts.size() > 2)
          own.kind = Expr::Kind::kAbsent;
        if (&owner != &part && own.kind != Expr::Kind::kAbsent) own = verbatim("NULL");
        branch.outputs.push_back({value.name, std::move(own)});
      }
    }
  }
  Select stacked = std::move(branches.front());
  std::move(branches.begin() + 1, branches.end(), std::back_inserter(stacked.appended));
  const Relation all =
      add("stacked", "Stack the totals that were computed apart.", std::move(stacked));

  Select select{all.outputs(keys), all.from(), {}, {}, keys.size()};
  for (const Totals& part : parts) {
    for (const Output& value : part.values) {
      select.outputs.push_back(
          {value.name, value.value.kind == Expr::Kind::kAsBoolean
                           ? wrap(Expr::Kind::kAnyTrue, all[value.name])
                           : sql::builder::aggregate(Aggregation::kMax, all[value.name])});
    }
  }
  const Relation merged = add("merged", "Put them side by side.", std::move(select));
  return {merged, merged.outputs_except(keys)};
}

Relation Planner::first_of_each(std::string purpose, const Relation& rows, const Names& partition,
                                const std::vector<SortKey>& order, Ties ties,
                                std::vector<Expr> conditions) {
  std::vector<Expr> keys;
  for (const std::string& name : partition) keys.push_back(rows[name]);
  Select ranking{rows.outputs(rows.columns), rows.from(), {}, std::move(conditions)};
  ranking.outputs.push_back({"_rank", over(call(ties == Ties::kKeep ? "rank" : "row_number", {}),
                                           std::move(keys), order)});
  const Relation ranked = add("ranked", "Rank the rows.", std::move(ranking));
  return add(
      "first", std::move(purpose),
      {ranked.outputs(rows.columns), ranked.from(), {}, {infix(ranked["_rank"], "=", number(1))}});
}

Relation Planner::pair_up(std::string purpose, const Relation& periods, const Relation& rows,
                          JoinClause::Kind kind, Expr condition) {
  Select select{periods.outputs(periods.columns), periods.from()};
  std::ranges::move(rows.outputs_except(periods.columns), std::back_inserter(select.outputs));
  if (kind == JoinClause::Kind::kCross) select.conditions.push_back(std::exchange(condition, {}));
  select.joins.push_back({kind, rows.from(), std::move(condition)});
  return add("paired", std::move(purpose), std::move(select));
}

Select Planner::answer(const Relation& rows, std::vector<Answer> answers,
                       std::vector<Expr> conditions) {
  Select select{{}, rows.from(), {}, std::move(conditions)};
  plan_.columns.clear();
  for (Answer& each : answers) {
    std::string name = replace_all(each.column.name, ".", "__");
    while (std::ranges::count(select.outputs, name, &Output::name) > 0) name += '_';
    select.outputs.push_back({std::move(name), std::move(each.value)});
    plan_.columns.push_back(std::move(each.column));
  }
  return select;
}

void Planner::sort(Select& select,
                   const std::vector<std::pair<std::size_t, bool>>& descends_by_position,
                   bool has_nulls_greatest) const {
  const auto add_key = [&](std::size_t position, bool descends) {
    const std::string& name = select.outputs.at(position).name;
    if (std::ranges::count(select.order, name, &Select::Order::output) == 0)
      select.order.push_back({name, descends, descends && has_nulls_greatest});
  };
  for (const auto& [position, descends] : descends_by_position) add_key(position, descends);
  for (std::size_t at = 0; at < plan_.columns.size(); ++at) {
    if (!plan_.columns[at].is_metric) add_key(at, /*descends=*/false);
  }
}

Relation Planner::note_totals(Relation step, std::vector<Expr> counts) {
  plan_.grouping.totals[step.step] = std::move(counts);
  return step;
}

Relation Planner::note_calendar(Relation step) {
  plan_.grouping.calendars.insert(step.step);
  return step;
}

void Planner::note_overlap(const std::string& metric) {
  plan_.grouping.objection =
      "the periods of " + metric + " share rows, so two of them could differ by a single one";
}

void Planner::warn(std::string warning) {
  add_once(plan_.warnings, std::move(warning));
}

void Planner::note_root(const std::string& table) {
  add_once(plan_.roots, table);
}

void Planner::note_path(Plan::Path path) {
  add_once(plan_.paths, std::move(path));
}

void Planner::note_rejected(Plan::RejectedPath path) {
  add_once(plan_.rejected_paths, std::move(path));
}

std::string Planner::fresh(const std::string& name) {
  std::string chosen = name;
  for (int count = 2; !names_.insert(chosen).second; ++count)
    chosen = fmt::format("{}_{}", name, count);
  return chosen;
}

Plan Planner::finish(Select result) && {
  plan_.result = std::move(result);
  return std::move(plan_);
}

}  // namespace assay::semantic
