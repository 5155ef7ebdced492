#include "features/semantic/project/own_limits.h"

#include "base/error.h"
#include "base/json_record.h"

namespace assay::semantic::project {
namespace {

constexpr const char* kEarliest = "1900-01-01T00:00:00.000";
constexpr const char* kLatest = "2299-12-31T23:59:59.999";

// Empty for a range in words, such as "last 30 days".
std::string_view range_start(const json::Value& time) {
  const json::Array* range = json::member(time, "dateRange").if_array();
  return range == nullptr || range->empty() ? "" : json::text_of(range->front());
}

// Each time has a range, so that a project that only gives a default gives none.
json::Object without_limits(json::Object query, const json::Record& rewritten) {
  query["filters"] = query["segments"] = json::Array();
  json::Array& times = query["timeDimensions"].as_array();
  for (const json::Value& time : rewritten.list("timeDimensions")) {
    const json::Value& name = json::member(time, "dimension");
    if (std::ranges::none_of(times,
                             [&](const json::Value& own) { return own.at("dimension") == name; }))
      times.push_back(json::Object{{"dimension", name}});
  }
  for (json::Value& time : times) {
    if (!time.as_object().contains("compareDateRange"))
      time.as_object()["dateRange"] = json::strings(std::array<std::string, 2>{kEarliest, kLatest});
  }
  return query;
}

// The filter that keeps rows from before `limit`, if the real query starts no earlier. A project
// that only shortens long ranges has then set none.
json::Value filter_for(const json::Value& limit, const json::Record& rewritten) {
  const json::Value& name = json::member(limit, "dimension");
  const json::Value& range = json::member(limit, "dateRange");
  const std::string_view start = range_start(limit);
  for (const json::Value& time : rewritten.list("timeDimensions")) {
    if (json::member(time, "dimension") != name) continue;
    if (range.is_string() && json::member(time, "dateRange") == range)
      return json::Object{
          {"member", name}, {"operator", "inDateRange"}, {"values", json::Array(1, range)}};
    if (start > kEarliest && start <= range_start(time))
      return json::Object{{"member", name},
                          {"operator", "afterOrOnDate"},
                          {"values", json::Array(1, json::Value(start))}};
  }
  return nullptr;
}

}  // namespace

void mark_own_limits(const json::Object& asked,
                     const std::function<json::Object(const json::Object&)>& rewrite,
                     json::Object& rewritten) try {
  const json::Record real(rewritten);
  const json::Record own(rewrite(without_limits(asked, real)));
  const auto add = [&](const char* key, const json::Value& limit) {
    json::Value& list = rewritten[key];
    if (list.is_null()) list.emplace_array();
    if (list.is_array()) list.get_array().push_back(limit);
  };
  // A second copy is the project's.
  for (const char* key : {"filters", "segments"}) {
    for (const json::Value& each : own.list(key)) {
      if (std::ranges::count(asked.at(key).as_array(), each) > 0 &&
          std::ranges::count(real.list(key), each) > 0)
        add(key, each);
    }
  }
  for (const json::Value& time : own.list("timeDimensions")) {
    if (const json::Value filter = filter_for(time, real); !filter.is_null())
      add("filters", filter);
  }
} catch (const Error& error) {
  // A project that demands a filter adds none.
  if (error.code() != ErrorCode::kNotAllowed) throw;
}

}  // namespace assay::semantic::project
