#include "features/semantic/dbt/table_rows.h"

#include <fmt/core.h>

#include "base/text.h"

namespace assay::semantic::dbt {
namespace {

constexpr std::size_t kRoot = JoinedTables::kRoot;

std::string partition_column(const Dimension& partition) {
  return "_partition_" + partition.name;
}

}  // namespace

Expr time_value(Expr time, const Item& item) {
  if (item.part.empty()) return truncated(std::move(time), item.grain);
  return wrap(Expr::Kind::kExtract, std::move(time), item.part);
}

TableRows::TableRows(Context& context, const Table& table, const Dimension* time,
                     JoinClause::Kind join_kind)
    : context_(context), table_(table), time_(time), join_kind_(join_kind), tables_(table) {}

TableRows TableRows::of_spine(Context& context, const Spine& spine) {
  TableRows source(context, spine, &spine.dimensions.front());
  source.is_spine_ = true;
  return source;
}

void TableRows::need(const Conditions& conditions) {
  for (const Condition* condition : conditions) {
    filters_.push_back(condition);
    for (const Item& item : condition->items) read_item(item);
  }
}

void TableRows::need(const Item& item) {
  groups_.push_back(item);
  read_item(item);
}

void TableRows::read_item(const Item& item) {
  if (values_.contains(item.column())) return;
  Expr value = value_of(item);
  if (value.empty()) return;
  tables_.output(item.column(), value);
  values_[item.column()] = std::move(value);
}

void TableRows::give(const std::string& name, const Fragment& sql, std::optional<Grain> grain) {
  tables_.give(kRoot, name,
               grain ? truncated(tables_.own(table_, sql), *grain) : tables_.own(table_, sql));
}

// Empty for a custom grain, which join() looks up.
Expr TableRows::value_of(const Item& item) {
  if (item.kind == Item::Kind::kMetric) return metric_value(item);
  if (is_spine_ && !item.custom_grain.empty() &&
      spine_with(context_.model, item.custom_grain) == &table_)
    return tables_.give(kRoot, item.column(),
                        tables_.own(table_, table_.dimension(item.custom_grain)->sql));
  if (!item.custom_grain.empty()) {
    read_item(item.base());
    custom_grains_.push_back(item);
    return {};
  }
  if (is_spine_ || item.is_metric_time()) {
    if (time_ == nullptr)
      context_.faults.reject(
          "A table whose rows are valid for a time cannot be joined without a metric.");
    return tables_.give(kRoot, item.column(), time_value(tables_.own(table_, time_->sql), item));
  }
  const std::vector<Route> found = routes(context_.model, table_, item.links, item.element);
  if (found.size() != 1)
    context_.faults.reject(
        fmt::format("No one safe join leads from {} to {}.", table_.name, item.name()));
  const Route& route = found.front();
  Names path = {table_.name};
  for (const Route::Hop& hop : route.hops) path.push_back(hop.table->name);
  context_.planner.note_path({item.name(), std::move(path)});
  Expr value = tables_.own(route.hops.empty() ? table_ : *route.hops.back().table,
                           route.dimension != nullptr ? route.dimension->sql : route.entity->sql);
  if (item.kind == Item::Kind::kTime) value = time_value(std::move(value), item);
  const std::size_t node = walk(route);
  const auto joined = partitioned_.find(node);
  if (joined != partitioned_.end() && route.dimension != nullptr &&
      contains(joined->second.partitions, partition_column(*route.dimension)))
    joined->second.items.push_back(item);
  return tables_.give(node, item.column(), std::move(value));
}

std::size_t TableRows::walk(const Route& route) {
  std::vector<std::pair<std::size_t, const Table*>> passed = {{kRoot, &table_}};
  std::string way;
  for (const Route::Hop& hop : route.hops) {
    way += "/" + hop.to->name + "/" + hop.table->name;
    const auto [node, is_new] = tables_.attach(way, *hop.table, join_kind_);
    if (is_new) {
      const std::string key = "_key_" + hop.to->name;
      tables_.require(node,
                      infix(tables_.give(passed.back().first, key,
                                         tables_.own(*passed.back().second, hop.from->sql)),
                            "=", tables_.give(node, key, tables_.own(*hop.table, hop.to->sql))));
      match_partitions(node, *hop.table, key, passed);
      match_validity(node, *hop.table);
    }
    passed.emplace_back(node, hop.table);
  }
  return passed.back().first;
}

// A partitioned table has its key once in each partition.
void TableRows::match_partitions(std::size_t node, const Table& table, const std::string& key,
                                 const std::vector<std::pair<std::size_t, const Table*>>& earlier) {
  const auto value = [&](std::size_t at, const Table& owner, const std::string& name) {
    const Dimension& partition = *owner.dimension(name);
    Expr own = tables_.own(owner, partition.sql);
    if (partition.type == ValueType::kTime) own = truncated(std::move(own), partition.grain);
    return tables_.give(at, partition_column(partition), std::move(own));
  };
  Partitioned joined{&table, {key}};
  for (const Dimension* partition : table.with_role(Dimension::Role::kPartition)) {
    const auto other = std::ranges::find_if(earlier, [&](const auto& each) {
      const Dimension* namesake = each.second->dimension(partition->name);
      return namesake != nullptr && namesake->role == Dimension::Role::kPartition;
    });
    const bool is_matched = other != earlier.end();
    // A list of values has every partition's.
    if (!is_matched && join_kind_ != JoinClause::Kind::kLeft) continue;
    Expr own = value(node, table, partition->name);
    (is_matched ? joined.keys : joined.partitions).push_back(partition_column(*partition));
    if (is_matched)
      tables_.require(
          node, infix(value(other->first, *other->second, partition->name), "=", std::move(own)));
  }
  if (!joined.partitions.empty()) partitioned_[node] = std::move(joined);
}

// MetricFlow joins every partition, and so counts a row once for each.
Relation TableRows::latest_partitions(const Partitioned& joined, const Relation& rows) const {
  const auto is_partition = [&](const Item& item) { return contains(joined.items, item.base()); };
  const auto is_here = [&](const Item& item) { return rows.has(item.column()); };
  const auto refuse = [&](std::string_view use) {
    context_.faults.reject(fmt::format(
        "{} has a row for each key in each partition, and {} cannot be matched to one. So a query "
        "cannot {}.",
        joined.table->name, table_.name, use));
  };
  Names keys = joined.keys;
  for (const Item& item : groups_) {
    if (!is_partition(item)) continue;
    if (!is_here(item)) refuse("group that partition by a custom grain");
    keys.push_back(item.column());
  }
  std::vector<Expr> tests;
  for (const Condition* filter : filters_) {
    if (std::ranges::none_of(filter->items, is_partition)) continue;
    if (!std::ranges::all_of(filter->items, is_here))
      refuse("test that partition and another table in one filter");
    tests.push_back(filter->sql(rows));
  }
  std::vector<SortKey> order;
  if (Expr passes = all_of(std::move(tests)); !passes.empty())
    order.push_back({only_if(std::move(passes), number(1)), /*descends=*/true});
  for (const std::string& name : joined.partitions)
    order.push_back({rows[name], /*descends=*/true});
  return context_.planner.first_of_each(
      "Keep the latest partition of each key of " + joined.table->name + ".", rows, keys, order,
      Planner::Ties::kKeep);
}

void TableRows::match_validity(std::size_t node, const Table& table) {
  const auto starts = table.with_role(Dimension::Role::kValidFrom);
  const auto ends = table.with_role(Dimension::Role::kValidTo);
  if (starts.empty() || ends.empty() || (time_ == nullptr && join_kind_ == JoinClause::Kind::kFull))
    return;
  const Item anchor = Item::metric_time(time_->grain);
  need(anchor);
  const Expr time = values_.at(anchor.column());
  const Expr start = tables_.give(node, "_valid_from",
                                  truncated(tables_.own(table, starts[0]->sql), starts[0]->grain));
  const Expr end =
      tables_.give(node, "_valid_to", truncated(tables_.own(table, ends[0]->sql), ends[0]->grain));
  tables_.require(node, infix(time, ">=", start));
  tables_.require(node, any_of({infix(time, "<", end), is_null(end)}));
}

Expr TableRows::metric_value(const Item& item) {
  const Item entity{Item::Kind::kEntity, item.links, item.element};
  need(entity);
  const Frame frame{
      {resolve(context_.model, item.grouped_by, {&item.metric, 1}, context_.faults).value()}};
  const Ask ask{item.metric, context_.planner.fresh("_total_" + item.metric->name)};
  const Totals totals = evaluate(context_, {&ask, 1}, frame);
  const Relation step = context_.planner.add(
      item.metric->name,
      fmt::format("Take {} for each {}, for a filter.", item.metric->name, item.element),
      {{{"_key", totals.relation[frame.keys().front()]}, totals.values.front()},
       totals.relation.from()});
  tables_.require(tables_.attach(step, join_kind_),
                  infix(values_.at(entity.column()), "=", step["_key"]));
  return step[ask.column];
}

Select TableRows::select(const Span& span) const {
  Select select = tables_.root_select();
  if (span.is_open()) return select;
  const Expr time = tables_.own(table_, time_->sql);
  select.conditions.push_back(
      within(time_->grain > Grain::kDay ? truncated(time, time_->grain) : time, span));
  return select;
}

Relation TableRows::read(const Span& span) const {
  return context_.planner.add(table_.name, "Read " + table_.name + ".", select(span));
}

Relation TableRows::join(const Relation& rows) {
  for (const Item& item : custom_grains_) {
    if (rows.has(item.column())) continue;
    const Spine& spine = *spine_with(context_.model, item.custom_grain);
    const auto [node, is_new] =
        tables_.attach(item.base().name() + "/" + spine.name, spine, JoinClause::Kind::kLeft);
    if (is_new) {
      const Expr day = tables_.give(
          node, "_period", truncated(tables_.own(spine, spine.dimensions.front().sql), item.grain));
      tables_.require(node, infix(values_.at(item.base().column()), "=", day));
    }
    tables_.output(item.column(),
                   tables_.give(node, item.column(),
                                tables_.own(spine, spine.dimension(item.custom_grain)->sql)));
  }
  for (const auto& [node, joined] : partitioned_)
    tables_.narrow(node, std::bind_front(&TableRows::latest_partitions, this, joined));
  return tables_.join(context_.planner, rows);
}

}  // namespace assay::semantic::dbt
