#pragma once

#include "base/calendar/dates.h"
#include "features/semantic/filter.h"

namespace assay::semantic {

// The most metrics that a query may have, and likewise dimensions, segments and sort keys.
inline constexpr std::size_t kMaxQueryMembers = 500;

// What both query formats are read into. Its names are still as the caller wrote them.
struct Query {
  struct Group {
    std::string member;
    std::string grain;  // Empty when the name says it, or there is none.
  };
  struct Period {
    std::string member;  // Empty for the metrics' own time.
    Span span;
  };
  struct Order {
    std::string member;
    bool descends = false;
  };

  std::vector<std::string> metrics;
  std::vector<Group> groups;
  std::vector<std::string> segments;
  std::vector<std::string> imposed_segments;  // Those of them that keep rows from the caller.
  std::vector<Filter> filters;
  std::vector<std::string> where;  // SQL with dbt's templates.
  std::vector<Period> periods;
  std::vector<Period> compared;             // One result for each.
  std::optional<std::vector<Order>> order;  // Nothing for the default.
  std::optional<std::int64_t> limit;
  std::int64_t offset = 0;
  Clock clock = Clock::now_in({});
  std::vector<std::vector<std::string>> join_paths;
  // For a total: the dimensions of its breakdown. It makes the same joins, and so covers the same
  // rows.
  std::vector<std::string> joined;
  bool names_zone = false;
  bool has_nulls_greatest = false;  // As in Cube. Otherwise they come last either way.
  bool wants_total = false;
  bool is_ungrouped = false;
  bool allows_candidates = false;
  bool may_name_hidden = false;  // The project's rules have added to it, once it was checked.

  // For checks of the model itself: it may name hidden members, and list one table's dimensions.
  bool is_check = false;
  std::optional<std::size_t> root;
};

// The two front ends. What is wrong goes to `faults`, and the rest is still read.

// With `clamps_limit`, one above Cube's ceiling is no fault.
Query read_cube_query(const json::Object& given, Faults& faults, bool clamps_limit = false);

struct MetricRequest {
  std::vector<std::string> metrics;
  std::vector<std::string> dimensions;
  json::Array filters;
  std::vector<std::string> where;
  std::string start_time;
  std::string end_time;
  std::vector<std::string> order_by;
};
Query read_metric_query(const MetricRequest& request, Faults& faults);

// For the other kinds of model, whose `kind` goes into the fault.
void refuse_cube_features(const Query& query, std::string_view kind, Faults& faults);

// Throws TOO_LARGE beyond kMaxQueryMembers.
void check_size(const Query& query);

}  // namespace assay::semantic
