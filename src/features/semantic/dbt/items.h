#pragma once

#include "features/semantic/faults.h"
#include "features/semantic/plan/planner.h"

namespace assay::semantic::dbt {

inline constexpr const char* kMetricTime = "metric_time";

// Something to group or filter by, such as listing__created_at__month.
struct Item {
  enum class Kind : std::uint8_t { kDimension, kEntity, kTime, kMetric };

  static Item metric_time(Grain grain) { return {Kind::kTime, {}, kMetricTime, grain}; }

  std::string name() const;
  std::string column() const { return column_name(name()); }
  bool is_metric_time() const { return kind == Kind::kTime && element == kMetricTime; }
  bool has_standard_grain() const { return custom_grain.empty() && part.empty(); }
  // The item at the standard grain that its custom grain is made of.
  Item base() const;
  bool operator==(const Item&) const = default;

  Kind kind = Kind::kDimension;
  Names links;  // Entities, from the metric's table on.
  std::string element;
  Grain grain = Grain::kDay;
  std::string custom_grain;
  std::string part;  // Of the date, such as "dow".
  // For kMetric: `element` is an entity, and this metric is computed for each of `grouped_by`.
  const Metric* metric = nullptr;
  std::string grouped_by;
};
using Items = std::vector<Item>;

// The joins that lead from a table to a dimension or an entity. None of them repeats a row.
struct Route {
  struct Hop {
    const Entity* from = nullptr;
    const Table* table = nullptr;
    const Entity* to = nullptr;
  };

  std::vector<Hop> hops;
  const Dimension* dimension = nullptr;
  const Entity* entity = nullptr;
};

// The routes from `root` through `links`. More than one is an ambiguity.
std::vector<Route> routes(const Model& model, const Table& root, const Names& links,
                          const std::string& element);

// The item that all of `metrics` know by `name`. Without metrics, one that any table has.
std::optional<Item> resolve(const Model& model, std::string_view name,
                            std::span<const Metric* const> metrics, Faults& faults);

// The entity that a Metric filter is matched on, which may be a join away.
std::optional<Item> resolve_entity(const Model& model, const std::string& entity,
                                   std::span<const Metric* const> metrics, Faults& faults);

// Each name, without grains, that can be reached from `root` in at most two joins.
Names reachable(const Model& model, const Table& root);

// The finest grain that all of a metric's parts have.
Grain finest_grain(const Model& model, const Metric& metric);
// The grain of a bare metric_time.
Grain default_grain(const Model& model, std::span<const Metric* const> metrics);
// Whether `item` is the time that dates the rows of `metric`, by either name.
bool is_own_time(const Model& model, const Item& item, const Metric& metric);

// The spine that has that custom grain. Null when there is none.
const Spine* spine_with(const Model& model, std::string_view custom_grain);

}  // namespace assay::semantic::dbt
