#include "query/engine/query_plan.h"

#include <boost/json/parse.hpp>

#include "base/error.h"
#include "base/text.h"
#include "query/engine/scan_meter.h"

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

std::optional<json::Value> try_plan(Engine& engine, std::string_view explain, Query query,
                                    const CallContext& context) {
  using enum ErrorCode;
  query.sql.insert(0, explain);
  query.is_select = false;
  query.max_cell_bytes = std::size_t{64} << 20U;
  query.scanned_bytes = nullptr;
  try {
    return parse_plan(engine.fetch(query, context));
  } catch (const Error& error) {
    if (is_scan_stop(error) ||
        contains(std::array{kTimeout, kCancelled, kUnavailable}, error.code()))
      throw;
    return std::nullopt;
  }
}

std::span<const json::Value> plan_list(const json::Value& list) {
  const json::Array* items = list.if_array();
  return items == nullptr ? std::span<const json::Value>()
                          : std::span(items->data(), items->size());
}

double plan_number(const json::Value& step, std::string_view key) {
  const json::Value& number = json::member(step, key);
  return number.is_number() ? number.to_number<double>() : 0;
}

bool is_view_step(const json::Value& step) {
  return json::text_of(json::member(step, "Description")).starts_with("Convert VIEW");
}

}  // namespace assay::engine
