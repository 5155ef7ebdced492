#include "features/semantic/registry/providers.h"

#include <fmt/core.h>

#include "base/nearest.h"
#include "base/text.h"
#include "query/sql/builder/grain_suffix.h"

namespace assay::semantic::registry {
namespace {

constexpr std::size_t kMaxHops = 3;
constexpr std::size_t kMaxRejectionsNoted = 5;

struct Way {
  std::vector<const Join*> joins;
  int cost = 0;
  bool has_rival = false;  // Whether another costs the same.
};

std::string objection_to(const Join& join) {
  if (!join.unsupported.empty()) return join.unsupported;
  return join.repeats_own_rows ? "would multiply the metric's rows" : "";
}

// The cheapest safe way to each table in reach. A round for each hop, so that the work grows with
// the joins and not with the paths.
std::map<std::size_t, Way> ways_from(const Model& model, std::size_t root) {
  std::map<std::size_t, Way> best = {{root, {}}};
  std::map<std::size_t, Way> latest = best;
  const auto offer = [](std::map<std::size_t, Way>& ways, std::size_t table, const Way& way) {
    const auto [known, is_new] = ways.try_emplace(table, way);
    if (!is_new && way.cost == known->second.cost) known->second.has_rival = true;
    if (way.cost < known->second.cost) known->second = way;
  };
  for (std::size_t hop = 0; hop < kMaxHops; ++hop) {
    std::map<std::size_t, Way> next;
    for (const auto& [table, way] : latest) {
      for (const Join& join : model.tables[table].joins) {
        if (!join.unsupported.empty() || join.repeats_own_rows ||
            !model.tables[join.target].is_approved)
          continue;
        Way further = way;
        further.joins.push_back(&join);
        further.cost += join.cost;
        offer(next, join.target, further);
      }
    }
    for (const auto& [table, way] : next) offer(best, table, way);
    latest = std::move(next);
  }
  return best;
}

class Search {
 public:
  Search(const Model& model, std::size_t root, const Metric& metric, const std::string& name,
         Planner& planner, Faults& faults)
      : model_(model),
        metric_(metric),
        root_(model.tables[root]),
        name_(name),
        planner_(planner),
        faults_(faults) {}

  std::optional<Provider> find() {
    const Dimension* own = root_.dimension(name_);
    const Dimension* day = own != nullptr ? own : root_.dimension(day_alias(name_));
    // Its column may have the time of day too.
    if (!day_alias(name_).empty() && day != nullptr && day->type == ValueType::kTime &&
        day->grain == Grain::kDay)
      return allowed({{}, day, Grain::kDay});
    if (own != nullptr) return allowed({{}, own});

    // "week", "metric_time", "metric_time__week" or "signed_up__week".
    const auto parts =
        sql::builder::split_grain_suffix(name_).value_or(sql::builder::GrainSuffix());
    const std::string head(parts.column);
    const std::string tail = name_ == "date" ? "day"
                             : head.empty()  ? name_
                                             : std::string(parts.suffix);
    const bool is_grain = contains(grain_names(Grain::kHour), tail);
    const Dimension* time =
        head.empty() || head == "metric_time" ? own_time() : root_.dimension(head);
    if (time != nullptr && time->type == ValueType::kTime) {
      if (name_ == "metric_time") return allowed({{}, time});
      if (is_grain) return rolled_up(*time, *grain_named(tail));
    }
    return joined();
  }

 private:
  std::nullopt_t fail(const std::string& fault) {
    faults_.add(fault, ErrorCode::kNotFound);
    return std::nullopt;
  }

  const Dimension* own_time() const {
    if (const Dimension* named = root_.dimension(root_.default_time)) return named;
    const Dimension* first = nullptr;
    for (const Dimension& dimension : root_.dimensions) {
      if (dimension.type != ValueType::kTime) continue;
      if (first == nullptr || !day_alias(dimension.name).empty()) first = &dimension;
    }
    return first;
  }

  std::optional<Provider> allowed(Provider provider) {
    const Names& names = metric_.allowed_dimensions;
    const std::string& own = provider.dimension->name;

    if (names.empty() || contains(names, own) || contains(names, name_) ||
        contains(names, day_alias(own)))
      return provider;
    return fail(fmt::format("{} may not be broken down by {}. Its allowed dimensions are {}.",
                            metric_.name, name_, join(names, ", ")));
  }

  std::optional<Provider> rolled_up(const Dimension& time, Grain grain) {
    const Names& grains = metric_.allowed_grains;
    if (grain < time.grain || (!grains.empty() && !contains(grains, name_of(grain)))) {
      return fail(fmt::format("{} has no values by {}. Its grains are {}.", metric_.name,
                              name_of(grain),
                              join(grains.empty() ? grain_names(time.grain) : grains, ", ")));
    }
    const auto times = std::ranges::count(root_.dimensions, ValueType::kTime, &Dimension::type);
    if (times > 1 && !name_.starts_with(time.name + "__"))
      planner_.warn(fmt::format("{} is taken from {}.{}.", name_, root_.name, time.name));
    if (time.grain == Grain::kWeek && grain > Grain::kWeek)
      planner_.warn(
          fmt::format("{} has a row a week, which counts whole for the {} that it starts in.",
                      root_.name, name_of(grain)));
    return allowed({{}, &time, grain});
  }

  // Of the joins next to the root, and then the rest.
  std::string why_not(std::size_t table) const {
    if (!model_.tables[table].is_approved) return "The model is not approved.";
    for (const Join& join : root_.joins) {
      if (join.target == table)
        return fmt::format("The relationship {} {}.", join.name, objection_to(join));
    }
    return fmt::format("No approved path of at most {} joins leads there without multiplying rows.",
                       kMaxHops);
  }

  std::string note_rejections(const std::map<std::size_t, Way>& ways) {
    std::vector<std::size_t> others;
    for (std::size_t at = 0; at < model_.tables.size(); ++at) {
      if (!ways.contains(at) && model_.tables[at].dimension(name_) != nullptr) others.push_back(at);
    }
    std::ranges::stable_partition(others, [&](std::size_t at) {
      return std::ranges::count(root_.joins, at, &Join::target) > 0;
    });
    others.resize(std::min(others.size(), kMaxRejectionsNoted));
    for (const std::size_t at : others)
      planner_.note_rejected({name_, model_.tables[at].name, why_not(at)});
    if (others.empty()) return "";
    return fmt::format(" {} has it, but cannot be joined: {}", model_.tables[others.front()].name,
                       why_not(others.front()));
  }

  std::optional<Provider> joined() {
    const std::map<std::size_t, Way> ways = ways_from(model_, &root_ - model_.tables.data());
    const std::string rejected = note_rejections(ways);
    std::vector<std::pair<int, std::size_t>> found;
    for (const auto& [table, way] : ways) {
      if (model_.tables[table].dimension(name_) != nullptr) found.emplace_back(way.cost, table);
    }
    std::ranges::sort(found);
    if (found.empty()) {
      Names choices = metric_.allowed_dimensions;
      for (const Dimension& dimension : root_.dimensions) {
        if (metric_.allowed_dimensions.empty()) choices.push_back(dimension.name);
      }
      return fail(std::string(
          trim(fmt::format("{} has no dimension {}.{} {}", metric_.name, abbreviate(name_),
                           rejected, nearest_hint(abbreviate(name_), choices)))));
    }
    const Table& best = model_.tables[found[0].second];
    const bool has_tie = found.size() > 1 && found[1].first == found[0].first;
    if (has_tie || ways.at(found[0].second).has_rival) {
      return fail(fmt::format("{} is ambiguous for {}: two paths of equal cost lead to {}{}.",
                              name_, metric_.name, best.name,
                              has_tie ? " and " + model_.tables[found[1].second].name : ""));
    }
    for (std::size_t at = 1; at < std::min(found.size(), kMaxRejectionsNoted); ++at)
      planner_.note_rejected({name_, model_.tables[found[at].second].name, "Its path costs more."});
    return Provider{ways.at(found[0].second).joins, best.dimension(name_)};
  }

  const Model& model_;
  const Metric& metric_;
  const Table& root_;
  const std::string& name_;
  Planner& planner_;
  Faults& faults_;
};

}  // namespace

std::string_view day_alias(std::string_view name) {
  return name == "day" ? "date" : name == "date" ? "day" : "";
}

std::optional<Provider> find_provider(const Model& model, std::size_t root, const Metric& metric,
                                      const std::string& name, Planner& planner, Faults& faults) {
  return Search(model, root, metric, name, planner, faults).find();
}

}  // namespace assay::semantic::registry
