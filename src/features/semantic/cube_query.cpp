#include <fmt/core.h>

#include "base/calendar/years.h"
#include "base/nearest.h"
#include "base/text.h"
#include "features/semantic/query.h"

namespace assay::semantic {
namespace {

constexpr std::int64_t kMaxLimit = 50'000;
constexpr std::size_t kMaxComparedRanges = 24;

class CubeQueryReader {
 public:
  explicit CubeQueryReader(Faults& faults) : faults_(faults) {}

  Query read(const json::Value& given) && {
    // The last three steer Cube's cache and wire format, and change no number.
    check_keys(given, "A query",
               {"measures", "dimensions", "segments", "filters", "timeDimensions", "order", "limit",
                "offset", "timezone", "total", "ungrouped", "joinHints", "renewQuery", "cache",
                "responseFormat"});
    read_zone(json::member(given, "timezone"));
    query_.metrics = names(json::member(given, "measures"), "measures");
    for (std::string& name : names(json::member(given, "dimensions"), "dimensions"))
      query_.groups.push_back({std::move(name)});
    query_.segments = names(json::member(given, "segments"), "segments");
    query_.filters = Filter::read(json::member(given, "filters"), faults_);
    for (const json::Value& each : items(json::member(given, "timeDimensions"))) read_time(each);
    for (const json::Value& path : items(json::member(given, "joinHints")))
      query_.join_paths.push_back(names(path, "joinHints"));
    read_order(json::member(given, "order"));
    query_.limit = count(given, "limit");
    query_.offset = count(given, "offset").value_or(0);
    query_.has_nulls_greatest = true;
    query_.wants_total = truth(given, "total");
    query_.is_ungrouped = truth(given, "ungrouped");
    if (query_.metrics.empty() && query_.groups.empty())
      faults_.add("A query needs a measure, a dimension, or a time dimension with a granularity.");
    check_size(query_);
    return std::move(query_);
  }

 private:
  static std::span<const json::Value> items(const json::Value& value) {
    if (value.is_array()) return {value.get_array().data(), value.get_array().size()};
    return {&value, value.is_null() ? 0U : 1U};
  }

  static std::string plain(const json::Value& value) {
    return value.is_string() ? std::string(trim(json::text_of(value))) : json::write(value);
  }

  void check_keys(const json::Value& object, std::string_view owner,
                  const std::vector<std::string>& keys) {
    for (const auto& entry : object.get_object()) {
      if (contains(keys, std::string_view(entry.key()))) continue;
      const std::string key = abbreviate(entry.key());
      faults_.add(fmt::format("{} has no key {}. {}", owner, key, nearest_hint(key, keys)));
    }
  }

  std::vector<std::string> names(const json::Value& list, std::string_view key) {
    std::vector<std::string> all;
    for (const json::Value& item : items(list)) {
      if (item.is_string()) {
        all.push_back(plain(item));
      } else {
        faults_.add(fmt::format("{} must be a list of names.", key));
      }
    }
    return all;
  }

  std::optional<std::int64_t> count(const json::Value& given, std::string_view key) {
    const json::Value& value = json::member(given, key);
    if (value.is_null()) return std::nullopt;
    const auto number = parse_number<std::int64_t>(plain(value));
    if (!number || *number < 0) faults_.add(fmt::format("{} must be a whole number from 0.", key));
    return number;
  }

  bool truth(const json::Value& given, std::string_view key) {
    const std::string text = to_lower(plain(json::member(given, key)));
    if (!is_one_of(text, {"true", "false", "null"}))
      faults_.add(fmt::format("{} must be true or false.", key));
    return text == "true";
  }

  void read_zone(const json::Value& name) {
    if (name.is_null()) return;
    query_.names_zone = true;
    if (const auto zone = Zone::named(plain(name))) {
      query_.clock.zone = *zone;
    } else {
      faults_.add(fmt::format("There is no time zone {}. Give UTC, or a name such as Europe/Paris.",
                              abbreviate(plain(name))));
    }
  }

  void read_range(const json::Value& range, const std::string& member,
                  std::vector<Query::Period>& periods) {
    const std::span<const json::Value> ends = items(range);
    if (ends.empty() || ends.size() > 2) {
      faults_.add(fmt::format("A date range of {} must be [from, to], [day] or text.", member));
      return;
    }
    const auto first = parse_period(plain(ends.front()), query_.clock);
    const auto last = parse_period(plain(ends.back()), query_.clock);
    if (!first || !last) {
      faults_.add(fmt::format("The date range {} of {} cannot be read. {} {}",
                              abbreviate(json::write(range)), member, kPeriodForms, kYearsAdvice));
    } else if (*last->end <= *first->start) {
      faults_.add(fmt::format("The date range {} ends before it starts.", json::write(range)));
    } else {
      periods.push_back({member, {first->start, last->end}});
    }
  }

  void read_time(const json::Value& given) {
    const std::string member(trim(json::text_of(json::member(given, "dimension"))));
    if (member.empty()) {
      faults_.add("Each of timeDimensions must be an object with a dimension.");
      return;
    }
    check_keys(given, "A time dimension",
               {"dimension", "granularity", "dateRange", "compareDateRange"});
    const json::Value& grain = json::member(given, "granularity");
    const json::Value& range = json::member(given, "dateRange");
    const json::Value& ranges = json::member(given, "compareDateRange");
    if (!grain.is_null() && grain != "") query_.groups.push_back({member, plain(grain)});
    if (!range.is_null()) read_range(range, member, query_.periods);
    // It still joins its cube, and must be a time dimension.
    if (range.is_null() && ranges.is_null()) query_.periods.push_back({member});
    if (ranges.is_null()) return;
    if (!range.is_null() || !query_.compared.empty())
      faults_.add("One time dimension may have a compareDateRange, and then no dateRange.");
    if (items(ranges).empty() || items(ranges).size() > kMaxComparedRanges) {
      faults_.add(fmt::format("compareDateRange takes 1 to {} ranges.", kMaxComparedRanges));
      return;
    }
    for (const json::Value& each : items(ranges)) read_range(each, member, query_.compared);
  }

  void add_order(std::string_view member, const json::Value& direction) {
    const std::string way = to_lower(plain(direction));
    if (!is_one_of(way, {"asc", "desc"}))
      faults_.add(fmt::format("The order of {} must be asc or desc.", abbreviate(member)));
    query_.order->push_back({std::string(member), way == "desc"});
  }

  void read_order(const json::Value& order) {
    if (order.is_null()) return;
    query_.order.emplace();
    for (const json::Value& key : items(order)) {
      if (key.is_object()) {
        for (const auto& entry : key.get_object()) add_order(entry.key(), entry.value());
      } else if (items(key).size() == 2) {
        add_order(plain(items(key)[0]), items(key)[1]);
      } else {
        faults_.add(R"(order must be {"member": "asc"} or [["member", "desc"]].)");
      }
    }
  }

  Faults& faults_;
  Query query_;
};

}  // namespace

void refuse_cube_features(const Query& query, std::string_view kind, Faults& faults) {
  for (const auto& [is_used, key] : {std::pair(!query.segments.empty(), "segments"),
                                     std::pair(!query.compared.empty(), "compareDateRange"),
                                     std::pair(query.clock.zone.name() != "UTC", "timezone"),
                                     std::pair(!query.join_paths.empty(), "joinHints"),
                                     std::pair(query.is_ungrouped, "ungrouped")}) {
    if (is_used)
      faults.add(fmt::format("{} is for Cube models, and not for {} metrics.", key, kind));
  }
}

Query read_cube_query(const json::Object& given, Faults& faults, bool clamps_limit) {
  Query query = CubeQueryReader(faults).read(given);
  if (query.limit > kMaxLimit && !clamps_limit)
    faults.add(fmt::format("limit must be at most {}.", kMaxLimit));
  return query;
}

}  // namespace assay::semantic
