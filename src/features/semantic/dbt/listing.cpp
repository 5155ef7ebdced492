#include <set>

#include "base/text.h"
#include "features/semantic/dbt/table_rows.h"

namespace assay::semantic::dbt {
namespace {

// MetricFlow prefers the table that offers the fewest ways to group.
std::size_t size_of(const Table& table) {
  constexpr std::size_t kDateParts = 6;
  std::size_t size = table.entities.size();
  for (const Dimension& dimension : table.dimensions)
    size +=
        dimension.type == ValueType::kTime ? grain_names(dimension.grain).size() + kDateParts : 1;
  const auto links = std::ranges::count_if(
      table.entities, [](const Entity& entity) { return entity.role != Entity::Role::kForeign; });
  return size * (1 + links + (table.entity(table.primary_entity) == nullptr ? 1 : 0));
}

// Nothing unless it has one of the items itself, and reaches the rest.
std::optional<std::size_t> joins_from(const Model& model, const Table& table, const Items& items) {
  std::set<std::pair<const Entity*, const Table*>> joins;
  bool has_one = false;
  for (const Item& item : items) {
    const std::vector<Route> found = routes(model, table, item.links, item.element);
    if (found.size() != 1) return std::nullopt;
    has_one |= found.front().hops.empty();
    if (!found.front().hops.empty())
      joins.emplace(found.front().hops.front().from, found.front().hops.back().table);
  }
  return has_one ? std::optional(joins.size()) : std::nullopt;
}

const Table& root_for(Context& context, const Items& items) {
  const Table* best = nullptr;
  std::pair<std::size_t, std::size_t> least;
  for (const Table& table : context.model.tables) {
    const auto joins = joins_from(context.model, table, items);
    if (!joins || (best != nullptr && std::pair(*joins, size_of(table)) >= least)) continue;
    best = &table;
    least = {*joins, size_of(table)};
  }
  if (best == nullptr)
    context.faults.reject(
        "No one semantic model reaches all of these dimensions. Add a metric, or ask for fewer.");
  return *best;
}

}  // namespace

Relation list_values(Context& context, const Frame& frame, const Conditions& filters,
                     const Table* root) {
  Items times;
  Items others;
  const auto add = [&](const Item& item) {
    Items& items = item.is_metric_time() ? times : others;
    if (!contains(items, item)) items.push_back(item);
  };
  std::ranges::for_each(frame.groups, add);
  for (const Condition* filter : filters) std::ranges::for_each(filter->items, add);
  if (times.empty() && !frame.span.is_open())
    context.faults.reject(
        "start_time and end_time need a metric, or metric_time among the dimensions.");

  Relation rows = times.empty() ? Relation() : list_periods(context, times, {}, frame.span);
  if (!others.empty()) {
    if (root == nullptr) root = &root_for(context, others);
    context.planner.note_root(root->name);
    TableRows source(context, *root, nullptr, JoinClause::Kind::kFull);
    for (const Item& item : others) source.need(item);
    const Relation own = source.read({});
    // As in MetricFlow, a row that only a joined table has is in no period.
    rows =
        source.join(times.empty() ? own
                                  : context.planner.pair_up("Pair each period with each row.", rows,
                                                            own, JoinClause::Kind::kCross, {}));
  }
  std::vector<Expr> conditions = sql_of(filters, rows);
  if (!frame.span.is_open()) conditions.push_back(is_not_null(rows[times.front().column()]));
  Relation values = context.planner.add("values", "Take each combination once.",
                                        {.outputs = rows.outputs(frame.keys()),
                                         .from = rows.from(),
                                         .conditions = std::move(conditions),
                                         .is_distinct = true});
  if (others.empty()) context.planner.note_calendar(values);
  // With periods, each row stands once for every period.
  if (times.empty()) context.planner.note_totals(values);
  return values;
}

}  // namespace assay::semantic::dbt
