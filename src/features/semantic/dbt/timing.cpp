#include "features/semantic/dbt/timing.h"

#include "base/text.h"
#include "features/semantic/dbt/table_rows.h"

namespace assay::semantic::dbt {

Timing::Timing(const Model& model, const Metric& metric, const Frame& frame,
               const Conditions& filters) {
  const auto is_time = [&](const Item& item) { return is_own_time(model, item, metric); };
  std::ranges::copy_if(frame.groups, std::back_inserter(groups), is_time);
  std::ranges::stable_sort(groups, {}, [](const Item& item) {
    return std::tuple(!item.part.empty(), !item.custom_grain.empty(), item.grain);
  });
  for (const Condition* filter : filters) {
    const auto times = std::ranges::count_if(filter->items, is_time);
    (times == 0                           ? on_others
     : times == std::ssize(filter->items) ? on_time_alone
                                          : on_time_and_more)
        .push_back(filter);
  }
}

bool Timing::shifts_whole_periods(const Shift& shift) const {
  if (!shift.unit || !groups.front().has_standard_grain()) return false;
  const Grain finest = groups.front().grain;
  // Each other group must follow from the finest. A week may lie in two months.
  const bool follows = std::ranges::all_of(groups, [&](const Item& item) {
    return item.grain == finest || (item.grain > finest && finest != Grain::kWeek);
  });
  if (!shift.is_to_start) return follows && shift.back.is_whole(finest);
  return follows && finest <= *shift.unit && (finest != Grain::kWeek || finest == *shift.unit);
}

bool Timing::is_in_grain_of(const Shift& shift) const {
  return std::ranges::all_of(
      groups, [&](const Item& item) { return item.custom_grain == shift.custom_grain; });
}

Relation Timing::align(Context& context, const Relation& totals, const Shift& shift, bool keeps_all,
                       const Span& span) const {
  const Relation periods = list_periods(context, groups, on_time_alone, span);
  std::vector<Expr> matches;
  for (const Item& group : groups) {
    matches.push_back(
        infix(shifted_back(periods[group.column()], shift), "=", totals[group.column()]));
    if (shift.is_set()) break;
  }
  return context.planner.pair_up(
      shift.is_set() ? "Give each period the totals of the one that its offset leads to."
                     : "Add the periods that have no rows.",
      periods, totals, keeps_all ? JoinClause::Kind::kLeft : JoinClause::Kind::kInner,
      all_of(std::move(matches)));
}

Expr shifted_back(Expr time, const Shift& shift) {
  return shift.is_to_start ? truncated(std::move(time), *shift.unit)
                           : moved(std::move(time), -shift.back);
}

Conditions on_groups(const Conditions& filters, const Frame& frame) {
  Conditions kept;
  std::ranges::copy_if(filters, std::back_inserter(kept), [&](const Condition* filter) {
    return !filter->items.empty() && std::ranges::all_of(filter->items, [&](const Item& item) {
      return contains(frame.groups, item);
    });
  });
  return kept;
}

}  // namespace assay::semantic::dbt
