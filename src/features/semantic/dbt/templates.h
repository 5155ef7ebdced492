#pragma once

#include "features/semantic/fragment.h"

// MetricFlow's Jinja calls. Both throw INVALID_ARGUMENT.
namespace assay::semantic::dbt {

struct Reference {
  std::string name;  // Such as "listing__created_at__month".
  bool is_metric = false;
  std::string group_by;  // Of a metric.
  bool descends = false;
};

// Such as TimeDimension('metric_time', 'day').descending(True).
Reference read_reference(std::string_view call);

// SQL with such calls in double braces.
Fragment read_filter(std::string_view sql);

}  // namespace assay::semantic::dbt
