#pragma once

#include "base/calendar/instant.h"
#include "features/snapshots/tools/replies.h"
#include "features/sql_metrics/tools/tools.h"
#include "toolkit/listing.h"
#include "toolkit/paging.h"
#include "toolkit/queries.h"

namespace assay::sql_metrics {

using mcp::Argument;
using mcp::Call;
using mcp::Risk;

template <class Arguments>
Argument<Arguments> params_argument() {
  return {"params", &Arguments::params, "Values for its parameters, in place of their defaults."};
}

// The arguments of a Question, for a struct that derives from it.
template <class Arguments>
std::vector<Argument<Arguments>> question_arguments() {
  using A = Argument<Arguments>;
  return {
      A("name", static_cast<std::string Arguments::*>(&Arguments::name), "The metric.").required(),
      A("params", static_cast<json::Object Arguments::*>(&Arguments::params),
        "Values for its parameters, in place of their defaults."),
      A("as_of", static_cast<std::string Arguments::*>(&Arguments::as_of),
        "Use the data as it stood at this ISO 8601 instant. Only cubes keep their past."),
      A("def_as_of", static_cast<std::string Arguments::*>(&Arguments::def_as_of),
        "Use the definition in force at this ISO 8601 instant.")};
}

template <class Number>
json::Value or_null(const std::optional<Number>& number) {
  return number ? json::Value(*number) : json::Value();
}

// Adds status, verdict and check_result_id, which are null without a check.
void add_verdict(json::Object& reply, const std::optional<Verdict>& verdict);
json::Object observation_entry(const Observation& observation);

}  // namespace assay::sql_metrics
