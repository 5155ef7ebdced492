#include "features/semantic/project/query_json.h"

#include "base/text.h"
#include "features/semantic/cube/pushdown.h"

namespace assay::semantic::project {
namespace {

// Cube gives a rewrite this limit in place of none.
constexpr std::int64_t kDefaultLimit = 10'000;

json::Array names_in(const std::vector<const Member*>& members) {
  json::Array names;
  for (const Member* member : members) names.emplace_back(member->name);
  return names;
}

json::Array range_of(const Span& span) {
  return json::strings(
      std::array{cube::cube_time(*span.start), cube::cube_time(*span.end + Interval{0, -1})});
}

bool is_half_open(const Span& span) {
  return span.start.has_value() != span.end.has_value();
}

// A filter that a rewrite leaves as it is keeps its own operator.
Filter::Operator nearest_in_cube(Filter::Operator op) {
  using enum Filter::Operator;
  if (op == kDiffers) return kNotEquals;
  if (op == kNotLike) return kNotContains;
  return op == kLike || op == kLikeInAnyCase ? kContains : op;
}

json::Array filters_of(const std::vector<Filter>& filters) {
  json::Array all;
  for (const Filter& filter : filters) {
    if (filter.is_group()) {
      all.push_back(json::Object{
          {filter.op == Filter::Operator::kOr ? "or" : "and", filters_of(filter.parts)}});
      continue;
    }
    json::Object test = {{"member", filter.member}};
    test["operator"] = name_of(nearest_in_cube(filter.op));
    json::Array values;
    for (const Filter::Value& value : filter.values)
      values.push_back(value.kind == Filter::Value::Kind::kNull ? json::Value()
                                                                : json::Value(value.text));
    if (!values.empty()) test["values"] = std::move(values);
    all.push_back(std::move(test));
  }
  return all;
}

json::Array times_of(const Query& query, const cube::Binding& binding) {
  json::Array times;
  for (const cube::Binding::Group& group : binding.groups) {
    if (!group.grain.empty())
      times.push_back(
          json::Object{{"dimension", group.member->name}, {"granularity", group.grain}});
  }
  const auto entry_for = [&](const Member& member, const char* absent) -> json::Object& {
    for (json::Value& time : times) {
      if (json::text_of(time.at("dimension")) == member.name && !time.as_object().contains(absent))
        return time.as_object();
    }
    return times.emplace_back(json::Object{{"dimension", member.name}}).as_object();
  };
  // Any further periods are the query's filters.
  for (const auto& period : std::span(binding.periods).first(query.periods.size())) {
    json::Object& time = entry_for(*period.member, "dateRange");
    if (period.span.start && period.span.end) time["dateRange"] = range_of(period.span);
  }
  if (binding.compared.empty()) return times;
  json::Array& ranges =
      entry_for(*binding.compared.front().member, "dateRange")["compareDateRange"].emplace_array();
  for (const auto& period : binding.compared) ranges.push_back(range_of(period.span));
  return times;
}

void add_names(const json::Value& part, std::vector<std::string>& names) {
  if (part.is_string()) names.emplace_back(json::text_of(part));
  if (part.is_array()) {
    for (const json::Value& item : part.get_array()) add_names(item, names);
  }
  if (!part.is_object()) return;
  for (const char* key : {"member", "dimension", "and", "or"})
    add_names(json::member(part, key), names);
}

void mark_imposed(Filter& filter, bool is_in_utc) {
  filter.is_imposed = true;
  filter.is_in_utc = is_in_utc;
  for (Filter& part : filter.parts) mark_imposed(part, is_in_utc);
}

void change_filters(const json::Array& asked, const json::Value& rewritten, Query& query,
                    Faults& faults) {
  const std::vector<Filter> own = std::exchange(query.filters, {});
  if (!rewritten.is_array()) return impose(rewritten, query, faults);
  // A second copy is the project's, even though the caller sent the same.
  json::Array unmatched = asked;
  for (const json::Value& filter : rewritten.get_array()) {
    auto* kept = std::ranges::find(unmatched, filter);
    if (kept != unmatched.end() && !filter.is_null()) {
      query.filters.push_back(own[kept - unmatched.begin()]);
      *kept = nullptr;
    } else {
      impose(json::Array(1, filter), query, faults);
    }
  }
}

}  // namespace

json::Object cube_query_of(const Query& query, const cube::Binding& binding) {
  json::Array dimensions;
  for (const cube::Binding::Group& group : binding.groups) {
    if (group.grain.empty()) dimensions.emplace_back(group.member->name);
  }
  json::Object made = {
      {"measures", names_in(binding.metrics)},       {"dimensions", std::move(dimensions)},
      {"segments", names_in(binding.segments)},      {"timeDimensions", times_of(query, binding)},
      {"filters", filters_of(query.filters)},        {"timezone", query.clock.zone.name()},
      {"limit", query.limit.value_or(kDefaultLimit)}};
  if (query.offset != 0) made["offset"] = query.offset;
  if (query.wants_total) made["total"] = true;
  if (query.is_ungrouped) made["ungrouped"] = true;
  if (!query.join_paths.empty()) {
    json::Array& paths = made["joinHints"].emplace_array();
    for (const auto& path : query.join_paths) paths.push_back(json::strings(path));
  }
  if (query.order) {
    json::Array& order = made["order"].emplace_array();
    for (const Query::Order& key : *query.order)
      order.push_back(
          json::strings(std::array<std::string, 2>{key.member, key.descends ? "desc" : "asc"}));
  }
  return made;
}

std::vector<std::string> members_of(const json::Object& query, bool only_outputs) {
  std::vector<std::string> names;
  for (const std::string_view key :
       {"measures", "dimensions", "timeDimensions", "segments", "filters"}) {
    if (!only_outputs || !is_one_of(key, {"segments", "filters"}))
      add_names(json::member(query, key), names);
  }
  // A dimension may have its granularity after it.
  for (std::string& name : names)
    name.resize(std::min(name.size(), name.find('.', name.find('.') + 1)));
  return names;
}

Query with_changes(Query query, const json::Object& asked, json::Object rewritten, Faults& faults) {
  const auto differs = [&](std::string_view key) {
    return json::member(asked, key) != json::member(rewritten, key);
  };
  change_filters(asked.at("filters").as_array(), json::member(rewritten, "filters"), query, faults);
  for (const char* key : {"filters", "cacheMode"}) rewritten.erase(key);
  Query changed = read_cube_query(rewritten, faults, /*clamps_limit=*/true);
  if (differs("measures")) query.metrics = std::move(changed.metrics);
  if (differs("segments")) {
    query.segments = std::move(changed.segments);
    // As with filters, a second copy is the project's.
    for (const std::string& name : query.segments) {
      if (std::ranges::count(query.segments, name) >
          std::ranges::count(asked.at("segments").as_array(), json::Value(name)))
        query.imposed_segments.push_back(name);
    }
  }
  if (differs("dimensions") || differs("timeDimensions")) query.groups = std::move(changed.groups);
  if (differs("timeDimensions")) {
    std::erase_if(query.periods,
                  [](const Query::Period& each) { return !is_half_open(each.span); });
    std::ranges::move(changed.periods, std::back_inserter(query.periods));
    query.compared = std::move(changed.compared);
  }
  if (differs("order")) query.order = std::move(changed.order);
  if (differs("limit")) query.limit = changed.limit;
  query.offset = changed.offset;
  query.clock.zone = changed.clock.zone;
  query.join_paths = std::move(changed.join_paths);
  query.is_ungrouped = changed.is_ungrouped;
  return query;
}

void impose(const json::Value& filters, Query& query, Faults& faults, bool is_in_utc) {
  for (Filter& filter : Filter::read(filters, faults)) {
    mark_imposed(filter, is_in_utc);
    query.filters.push_back(std::move(filter));
  }
}

}  // namespace assay::semantic::project
