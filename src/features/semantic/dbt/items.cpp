#include "features/semantic/dbt/items.h"

#include <fmt/core.h>

#include "base/text.h"

namespace assay::semantic::dbt {
namespace {

// MetricFlow's limit. A longer path must be written out in full.
constexpr std::size_t kImpliedHops = 2;
constexpr std::size_t kMaxHops = 5;

bool names_own_rows(const Table& table, const std::string& link) {
  const Entity* entity = table.entity(link);
  return table.primary_entity == link ||
         (entity != nullptr && entity->role != Entity::Role::kForeign);
}

bool has_validity(const Table& table) {
  return table.with_role(Dimension::Role::kValidFrom).size() == 1 &&
         table.with_role(Dimension::Role::kValidTo).size() == 1;
}

// The tables that have at most one row, at any one time, for each value of `from`.
std::vector<Route::Hop> hops_by(const Model& model, const Table& root,
                                const std::vector<Route::Hop>& taken, const Entity& from) {
  std::vector<Route::Hop> hops;
  for (const Table& table : model.tables) {
    const Entity* to = table.entity(from.name);
    if (to == nullptr || to->role == Entity::Role::kForeign || &table == &root) continue;
    const bool is_used = std::ranges::any_of(taken, [&](const Route::Hop& hop) {
      return hop.table == &table || hop.to->name == from.name ||
             (has_validity(*hop.table) && has_validity(table));
    });
    const bool is_safe = to->role == Entity::Role::kUnique ||
                         (has_validity(table) && from.role != Entity::Role::kNatural);
    if (!is_used && is_safe) hops.push_back({&from, &table, to});
  }
  return hops;
}

void arrive(const Table& table, std::vector<Route::Hop> hops, const std::string& last_link,
            const std::string& element, std::vector<Route>& found) {
  const Dimension* dimension = last_link.empty() ? nullptr : table.dimension(element);
  const Entity* entity = element == last_link ? nullptr : table.entity(element);
  if (dimension != nullptr || entity != nullptr)
    found.push_back({std::move(hops), dimension, dimension == nullptr ? entity : nullptr});
}

void follow(const Model& model, const Table& root, const std::vector<Route::Hop>& taken,
            const Names& links, const std::string& element, std::vector<Route>& found) {
  const Table& here = taken.empty() ? root : *taken.back().table;
  if (taken.size() == links.size())
    return arrive(here, taken, links.empty() ? "" : links.back(), element, found);
  const Entity* from = here.entity(links[taken.size()]);
  if (from == nullptr) return;
  for (const Route::Hop& hop : hops_by(model, root, taken, *from)) {
    std::vector<Route::Hop> further = taken;
    further.push_back(hop);
    follow(model, root, further, links, element, found);
  }
}

struct Match {
  Names links;
  Route route;
};

// MetricFlow lets the first links be left out, when only one way fits.
std::vector<Match> matches(const Model& model, const Table& root, const Item& wanted) {
  std::vector<Match> found;
  const auto try_links = [&](const Names& links) {
    for (Route& route : routes(model, root, links, wanted.element))
      found.push_back({links, std::move(route)});
  };
  try_links(wanted.links);
  if (!found.empty() || wanted.links.size() >= kImpliedHops ||
      (wanted.links.empty() && wanted.kind != Item::Kind::kMetric))
    return found;
  for (const Entity& first : root.entities) {
    Names links = wanted.links;
    links.insert(links.begin(), first.name);
    try_links(links);
  }
  return found;
}

class Resolver {
 public:
  Resolver(const Model& model, std::span<const Metric* const> metrics, Faults& faults)
      : model_(model), metrics_(metrics), faults_(faults) {
    for (const Metric* metric : metrics) {
      for (const Metric* each : model.aggregates_of(*metric)) {
        if (!contains(roots_, &model.tables[each->table]))
          roots_.push_back(&model.tables[each->table]);
      }
    }
  }

  std::optional<Item> resolve(std::string_view name) {
    name_ = abbreviate(name, 200);
    std::string suffix;
    Item item = parse(to_lower(name), suffix);
    Grain finest = Grain::kNanosecond;
    if (item.element == kMetricTime && item.links.empty()) {
      item.kind = Item::Kind::kTime;
      for (const Metric* metric : metrics_)
        finest = std::max(finest, finest_grain(model_, *metric));
      item.grain = default_grain(model_, metrics_);
    } else if (item.links.size() > kMaxHops || !locate(item, finest)) {
      if (item.links.size() > kMaxHops)
        faults_.add(fmt::format("{} takes more than {} joins.", name_, kMaxHops));
      return std::nullopt;
    }
    if (suffix.empty()) return item;
    if (item.kind != Item::Kind::kTime) return fail("is no time dimension, so it takes no grain");
    return with_suffix(std::move(item), suffix, finest);
  }

  std::optional<Item> resolve_entity(const std::string& entity) {
    name_ = abbreviate(entity, 200);
    Item item{Item::Kind::kMetric, {}, entity};
    Grain unused = Grain::kDay;
    if (!locate(item, unused)) return std::nullopt;
    return item.kind == Item::Kind::kEntity ? std::optional(item) : fail("is no entity");
  }

 private:
  std::nullopt_t fail(const std::string& predicate) {
    faults_.add(fmt::format("{} {}.", name_, predicate));
    return std::nullopt;
  }

  Item parse(const std::string& name, std::string& suffix) const {
    Names parts = split(replace_all(name, "__", "."), '.');
    const std::string& last = parts.back();
    const bool is_suffix = contains(grain_names(Grain::kNanosecond), last) ||
                           last.starts_with("extract_") || spine_with(model_, last) != nullptr ||
                           (parts.size() == 2 && parts[0] == kMetricTime);
    // A dimension may itself be called "month".
    const auto has_it = [&](const Table& table) {
      return parts.size() > 1 && table.dimension(last) != nullptr &&
             names_own_rows(table, parts[parts.size() - 2]);
    };
    if (parts.size() > 1 && is_suffix && std::ranges::none_of(model_.tables, has_it)) {
      suffix = last;
      parts.pop_back();
    }
    Item item{.element = parts.back()};
    item.links.assign(parts.begin(), parts.end() - 1);
    return item;
  }

  Names choices() const {
    Names names = {kMetricTime};
    for (const Table& table : model_.tables) {
      if (roots_.empty() || &table == roots_.front())
        std::ranges::move(reachable(model_, table), std::back_inserter(names));
    }
    std::ranges::sort(names);
    names.erase(std::ranges::unique(names).begin(), names.end());
    return names;
  }

  static void take(const Match& match, Item& item, Grain& finest) {
    item.links = match.links;
    const Dimension* dimension = match.route.dimension;
    item.kind = dimension == nullptr                  ? Item::Kind::kEntity
                : dimension->type == ValueType::kTime ? Item::Kind::kTime
                                                      : Item::Kind::kDimension;
    if (item.kind == Item::Kind::kTime) item.grain = finest = std::max(finest, dimension->grain);
  }

  bool locate_anywhere(Item& item, Grain& finest) {
    for (const Table& table : model_.tables) {
      const std::vector<Route> found = routes(model_, table, item.links, item.element);
      if (found.size() != 1) continue;
      take({item.links, found.front()}, item, finest);
      return true;
    }
    faults_.add_unknown("dimension", name_, choices());
    return false;
  }

  bool locate(Item& item, Grain& finest) {
    if (roots_.empty()) return locate_anywhere(item, finest);
    const Item wanted = item;
    for (const Table* root : roots_) {
      const std::vector<Match> found = matches(model_, *root, wanted);
      if (found.empty() && root == roots_.front()) {
        faults_.add_unknown("dimension", name_, choices());
        return false;
      }
      if (found.size() > 1) return ambiguous(found, wanted.element);
      if (found.empty() || (root != roots_.front() && found.front().links != item.links)) {
        fail(
            fmt::format("is reached as {}__{} from {}, but not so from {}. All metrics of a query "
                        "must share its dimensions",
                        join(item.links, "__"), item.element, roots_.front()->name, root->name));
        return false;
      }
      take(found.front(), item, finest);
    }
    return true;
  }

  bool ambiguous(const std::vector<Match>& found, const std::string& element) {
    Names ways;
    for (const Match& match : found) {
      ways.push_back(fmt::format(
          "{}__{}{}", join(match.links, "__"), element,
          match.route.hops.empty() ? "" : " of " + match.route.hops.back().table->name));
    }
    fail("is ambiguous: it could be " + join(ways, " or "));
    return false;
  }

  std::optional<Item> with_suffix(Item item, std::string_view suffix, Grain finest) {
    if (consume(suffix, "extract_")) {
      const bool is_of_day = is_one_of(suffix, {"day", "dow", "doy"});
      if (!is_of_day && !is_one_of(suffix, {"year", "quarter", "month"}))
        return fail("names no date part. They are year, quarter, month, day, dow and doy");
      item.part = suffix;
      item.grain = is_of_day ? Grain::kDay : *grain_named(suffix);
    } else if (const Spine* spine = spine_with(model_, suffix)) {
      item.custom_grain = suffix;
      item.grain = spine->dimensions.front().grain;
    } else if (contains(grain_names(Grain::kNanosecond), suffix)) {
      item.grain = *grain_named(suffix);
    } else {
      return fail("names no grain. They are " + join(grain_names(finest), ", "));
    }
    if (item.grain >= finest) return item;
    return fail("is finer than the data. Its grains are " + join(grain_names(finest), ", "));
  }

  const Model& model_;
  std::span<const Metric* const> metrics_;
  Faults& faults_;
  std::vector<const Table*> roots_;
  std::string name_;
};

void list_names(const Model& model, const Table& root, const std::vector<Route::Hop>& taken,
                const std::string& prefix, Names& names) {
  const Table& here = taken.empty() ? root : *taken.back().table;
  const std::string own = taken.empty() ? root.primary_entity + "__" : prefix;
  for (const Dimension& dimension : here.dimensions) {
    if (own != "__") names.push_back(own + dimension.name);
  }
  for (const Entity& entity : here.entities) {
    if (taken.empty() || &entity != taken.back().to) names.push_back(prefix + entity.name);
  }
  if (taken.size() == kImpliedHops) return;
  for (const Entity& entity : here.entities) {
    for (const Route::Hop& hop : hops_by(model, root, taken, entity)) {
      std::vector<Route::Hop> further = taken;
      further.push_back(hop);
      list_names(model, root, further, prefix + entity.name + "__", names);
    }
  }
}

}  // namespace

std::string Item::name() const {
  Names parts = links;
  parts.push_back(element);
  if (kind == Kind::kMetric) parts.insert(parts.end(), {grouped_by, metric->name});
  if (kind == Kind::kTime)
    parts.push_back(!part.empty()           ? "extract_" + part
                    : !custom_grain.empty() ? custom_grain
                                            : std::string(name_of(grain)));
  return join(parts, "__");
}

Item Item::base() const {
  Item plain = *this;
  plain.custom_grain.clear();
  return plain;
}

std::vector<Route> routes(const Model& model, const Table& root, const Names& links,
                          const std::string& element) {
  std::vector<Route> found;
  if (links.size() == 1 && names_own_rows(root, links.front()))
    arrive(root, {}, links.front(), element, found);
  if (found.empty()) follow(model, root, {}, links, element, found);
  if (found.empty() && links.size() > 1 && names_own_rows(root, links.front()))
    follow(model, root, {}, Names(links.begin() + 1, links.end()), element, found);
  return found;
}

std::optional<Item> resolve(const Model& model, std::string_view name,
                            std::span<const Metric* const> metrics, Faults& faults) {
  return Resolver(model, metrics, faults).resolve(name);
}

std::optional<Item> resolve_entity(const Model& model, const std::string& entity,
                                   std::span<const Metric* const> metrics, Faults& faults) {
  return Resolver(model, metrics, faults).resolve_entity(entity);
}

Names reachable(const Model& model, const Table& root) {
  Names all;
  list_names(model, root, {}, "", all);
  Names names;
  for (const std::string& name : all) {
    if (!contains(names, name)) names.push_back(name);
  }
  return names;
}

Grain finest_grain(const Model& model, const Metric& metric) {
  if (metric.kind == Metric::Kind::kAggregate) {
    const Dimension* time = model.tables[metric.table].dimension(metric.time);
    return time == nullptr ? Grain::kDay : time->grain;
  }
  Grain finest = Grain::kNanosecond;
  for (const Input& input : metric.inputs)
    finest = std::max(finest, finest_grain(model, model.metrics[input.metric]));
  return finest;
}

Grain default_grain(const Model& model, std::span<const Metric* const> metrics) {
  Grain chosen = metrics.empty() ? Grain::kDay : Grain::kNanosecond;
  for (const Metric* metric : metrics)
    chosen = std::max(
        {chosen, metric->default_grain.value_or(Grain::kDay), finest_grain(model, *metric)});
  return chosen;
}

bool is_own_time(const Model& model, const Item& item, const Metric& metric) {
  if (item.kind != Item::Kind::kTime) return false;
  return item.is_metric_time() ||
         std::ranges::all_of(model.aggregates_of(metric), [&](const Metric* each) {
           return item.element == each->time && item.links.size() == 1 &&
                  names_own_rows(model.tables[each->table], item.links.front());
         });
}

const Spine* spine_with(const Model& model, std::string_view custom_grain) {
  for (const Spine& spine : model.spines) {
    const Dimension* found = spine.dimension(custom_grain);
    if (found != nullptr && found != &spine.dimensions.front()) return &spine;
  }
  return nullptr;
}

}  // namespace assay::semantic::dbt
