#include "features/report_sharing/reruns/relative_dates.h"

#include "base/error.h"
#include "base/text.h"

namespace assay::report_sharing {
namespace {

std::string date_in(std::string_view edge, std::string_view period, const Clock& clock) {
  std::optional<Span> span = parse_period(period, clock);
  // "2 months ago" is read as one day, and here stands for that day's month.
  const std::vector<std::string> words = split(to_lower(trim(period)), ' ');
  const auto grain = words.size() == 3 && words[2] == "ago" ? grain_named(words[1]) : std::nullopt;
  if (span && grain) span = Span{span->start->start_of(*grain), span->start->start_of_next(*grain)};
  if (!span || span->start->start_of(Grain::kDay) != *span->start ||
      span->end->start_of(Grain::kDay) != *span->end) {
    throw Error(
        ErrorCode::kInvalidArgument,
        std::string(edge) + " takes a period of whole days, and not '" + abbreviate(period) + "'.",
        "Write yesterday, last week, last month, this quarter, last 30 days or 2 months ago.");
  }
  const Moment day = edge == "start_of" ? *span->start
                     : edge == "end_of" ? *span->end + Interval::of(Grain::kDay, -1)
                                        : *span->end;
  const std::string text = day.text();
  return text.substr(0, text.find(' '));
}

}  // namespace

Zone zone_named(std::string_view name) {
  if (std::optional<Zone> zone = Zone::named(name)) return std::move(*zone);
  throw Error(ErrorCode::kInvalidArgument, "There is no timezone " + abbreviate(name) + ".",
              "Give UTC, or a name such as Europe/Paris.");
}

json::Object with_dates(json::Object params, const Clock& clock) {
  for (auto& param : params) {
    const json::Object* inner = param.value().if_object();
    if (inner == nullptr) continue;
    const bool is_relative =
        inner->size() == 1 && is_one_of(inner->begin()->key(), {"start_of", "end_of", "day_after"});
    json::Value value = is_relative
                            ? json::Value(date_in(inner->begin()->key(),
                                                  json::text_of(inner->begin()->value()), clock))
                            : json::Value(with_dates(*inner, clock));
    param.value() = std::move(value);
  }
  return params;
}

}  // namespace assay::report_sharing
