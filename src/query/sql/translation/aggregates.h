#pragma once

#include <functional>

#include "query/sql/translation/comparison.h"

namespace assay::sql::translation {

// Takes one call of a ClickHouse aggregate, and gives an expression for its value.
using Aggregator = std::function<std::string(const std::string& call)>;

struct AggregateCall {
  std::string name;
  std::vector<Value> arguments;  // None for count(*).
  bool is_distinct = false;
  std::string filter;           // A condition, unless empty.
  std::vector<Ordering> order;  // Of its ORDER BY or its WITHIN GROUP.
  bool is_within_group = false;
};

bool is_aggregate(std::string_view name);
Value aggregate(const AggregateCall& call, const Aggregator& aggregator, const Locale& locale);

}  // namespace assay::sql::translation
