#include "query/engine/query_plan.h"

#include <boost/json/parse.hpp>

#include "base/error.h"

namespace assay::engine {

json::Value parse_plan(std::span<const std::vector<std::string>> rows) {
  std::string text;
  for (const auto& row : rows) text += row.at(0);
  // Each view adds over a dozen levels, so a few nested ones pass the limit of json::parse().
  boost::json::parse_options options;
  options.max_depth = 2048;
  options.allow_invalid_utf8 = true;
  boost::json::error_code failure;
  json::Value plans = boost::json::parse(text, failure, {}, options);
  if (failure || !plans.is_array() || plans.get_array().empty() || !plans.at(0).is_object())
    throw Error(ErrorCode::kQueryFailed, "The server's query plan could not be read.");
  return std::move(plans.at(0).get_object()["Plan"]);
}

bool is_view_step(const json::Value& step) {
  return json::text_of(json::member(step, "Description")).starts_with("Convert VIEW");
}

}  // namespace assay::engine
