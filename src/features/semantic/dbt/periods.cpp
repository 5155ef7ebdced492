#include <fmt/core.h>

#include "features/semantic/dbt/table_rows.h"

namespace assay::semantic::dbt {
namespace {

// The coarsest that is fine enough.
const Spine& spine_for(Context& context, Grain grain) {
  const Spine* best = nullptr;
  for (const Spine& spine : context.model.spines) {
    const Grain own = spine.dimensions.front().grain;
    if (own <= grain && (best == nullptr || own > best->dimensions.front().grain)) best = &spine;
  }
  if (best == nullptr) {
    context.faults.reject(fmt::format(
        "This query needs a time spine at the grain {} or a finer one, and the manifest has none.",
        name_of(grain)));
  }
  return *best;
}

}  // namespace

Relation list_periods(Context& context, const Items& items, const Conditions& filters,
                      const Span& span) {
  Grain finest = Grain::kYear;
  const auto refine = [&](const Item& item) {
    finest = std::min(finest, item.part.empty() ? item.grain : Grain::kDay);
  };
  std::ranges::for_each(items, refine);
  for (const Condition* filter : filters) std::ranges::for_each(filter->items, refine);
  TableRows source = TableRows::of_spine(context, spine_for(context, finest));
  for (const Item& item : items) source.need(item);
  source.need(filters);
  const Relation all = source.join(source.read(span));
  return context.planner.note_calendar(
      context.planner.add("periods", "List the periods.",
                          {.outputs = all.outputs(Frame{items}.keys()),
                           .from = all.from(),
                           .conditions = sql_of(filters, all),
                           .is_distinct = true}));
}

Relation shifted_periods(Context& context, const Shift& shift, const Items& items,
                         bool by_whole_periods) {
  const std::string& name = shift.custom_grain;
  const Spine* spine = spine_with(context.model, name);
  const Grain grain = spine->dimensions.front().grain;
  Planner& planner = context.planner;

  TableRows source = TableRows::of_spine(context, *spine);
  source.give(kSourceTime, spine->dimensions.front().sql, grain);
  source.give(kSourcePeriod, spine->dimension(name)->sql);
  const Relation days = source.read({});
  const Relation periods =
      planner.aggregate("bounds", days, {kSourcePeriod},
                        {{"_first", aggregate(Aggregation::kMin, days[kSourceTime])},
                         {"_last", aggregate(Aggregation::kMax, days[kSourceTime])}});
  Select ahead{periods.outputs({kSourcePeriod}), periods.from()};
  for (const std::string& column : periods.columns) {
    ahead.outputs.push_back(
        {"_later" + column,
         over(aggregate(Aggregation::kMin, periods[column]), {}, {{periods["_first"]}},
              fmt::format("ROWS BETWEEN {0} FOLLOWING AND {0} FOLLOWING", shift.custom_count))});
  }
  const Relation later =
      planner.add("later", "Find the period that each is compared with.", std::move(ahead));
  Select numbering{days.outputs(days.columns), days.from()};
  numbering.outputs.push_back(
      {"_place", over(call("row_number", {}), {days[kSourcePeriod]}, {{days[kSourceTime]}})});
  const Relation places =
      planner.add("places", "Number the days of each period.", std::move(numbering));

  const Expr target = moved(later["_later_first"], infix(places["_place"], "-", number(1)), grain);
  const Expr time = only_if(infix(target, "<=", later["_later_last"]), target);
  Select select{places.outputs({kSourceTime, kSourcePeriod}), places.from()};
  select.joins.push_back({JoinClause::Kind::kInner, later.from(),
                          infix(places[kSourcePeriod], "=", later[kSourcePeriod])});
  for (const Item& item : items) {
    if (item.custom_grain.empty())
      select.outputs.push_back({item.column(), time_value(time, item)});
    if (item.custom_grain == name && by_whole_periods)
      select.outputs.push_back({item.column(), later[std::string("_later") + kSourcePeriod]});
  }
  return planner.add("shifted", "Move each day to its place in that period.", std::move(select));
}

}  // namespace assay::semantic::dbt
