#include <fmt/core.h>

#include "base/calendar/years.h"
#include "base/text.h"
#include "features/semantic/query.h"

namespace assay::semantic {
namespace {

// "-name", "name DESC" or "name".
Query::Order read_order(std::string_view text) {
  text = trim(text);
  Query::Order order;
  order.descends = consume(text, "-");
  const std::size_t space = text.rfind(' ');
  const std::string last = space == std::string_view::npos ? "" : to_lower(text.substr(space + 1));
  if (is_one_of(last, {"asc", "desc"})) {
    order.descends |= last == "desc";
    text = text.substr(0, space);
  }
  order.member = trim(text);
  return order;
}

std::optional<Span> read_time(std::string_view argument, const std::string& text,
                              const Clock& clock, Faults& faults) {
  if (trim(text).empty()) return std::nullopt;
  const auto span = parse_period(text, clock);
  if (!span)
    faults.add(fmt::format("{} {} cannot be read. {} {}", argument, abbreviate(text), kPeriodForms,
                           kYearsAdvice));
  return span;
}

}  // namespace

Query read_metric_query(const MetricRequest& request, Faults& faults) {
  Query query;
  for (const std::string& name : request.metrics) query.metrics.emplace_back(trim(name));
  for (const std::string& name : request.dimensions)
    query.groups.push_back({std::string(trim(name))});
  query.filters = Filter::read(request.filters, faults);
  for (const std::string& sql : request.where) {
    if (!trim(sql).empty()) query.where.push_back(sql);
  }
  Span span;
  if (const auto first = read_time("start_time", request.start_time, query.clock, faults))
    span.start = first->start;
  if (const auto last = read_time("end_time", request.end_time, query.clock, faults))
    span.end = last->end;
  if (span.start && span.end && *span.end <= *span.start)
    faults.add("end_time is before start_time.");
  if (!span.is_open()) query.periods.push_back({"", span});
  if (!request.order_by.empty()) query.order.emplace();
  for (const std::string& key : request.order_by) query.order->push_back(read_order(key));
  if (query.metrics.empty() && query.groups.empty())
    faults.add("A query needs a metric, or a dimension whose values to list.");
  check_size(query);
  return query;
}

void check_size(const Query& query) {
  std::size_t tests = 0;
  for (const Filter& filter : query.filters) tests += filter.tests().size();
  if (std::max({query.metrics.size(), query.groups.size(), query.segments.size(), tests,
                query.where.size(), query.periods.size(), query.join_paths.size(),
                query.joined.size(), query.order ? query.order->size() : 0}) <= kMaxQueryMembers)
    return;
  throw Error(ErrorCode::kTooLarge,
              fmt::format("A list in the query has more than {} items.", kMaxQueryMembers),
              "Split the query, or give one filter several values.");
}

}  // namespace assay::semantic
