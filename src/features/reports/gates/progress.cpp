#include "features/reports/gates/progress.h"

#include "base/text.h"

namespace assay::reports {
namespace {

void add_names(const json::Object& facts, std::string_view key, std::set<std::string>& names) {
  if (!facts.contains(key)) return;
  for (const json::Value& name : facts.at(key).as_array())
    names.insert(plain_name(json::text_of(name)));
}

}  // namespace

std::string plain_name(std::string_view model) {
  return to_lower(trim(model.substr(model.rfind('.') + 1)));
}

Progress::Progress(std::span<const Step> steps) {
  for (const Step& step : steps) take(step);
}

void Progress::take(const Step& step) {
  const json::Object& facts = step.facts;
  // Even a failed attempt shows that the metrics were tried first.
  if (step.activity == mcp::Activity::kMetricQuery) ++metric_attempts;
  if (facts.contains("route")) {
    const bool is_preflight = step.activity == mcp::Activity::kPreflight;
    route = json::text_of(facts.at("route"));
    if (is_preflight || !has_report_preflight) mode = json::text_of(facts.at("mode"));
    // A preflight starts a new question.
    if (is_preflight) {
      has_report_preflight = mode == "report";
      discovered.clear();
      excluded.clear();
      statistical_queries = correlation_queries = metric_attempts = 0;
    }
  }
  if (const json::Value* found = facts.if_contains("discovered")) {
    ++discoveries;
    for (const auto& [name, module] : found->as_object())
      discovered[plain_name(name)] = to_lower(json::text_of(module));
  }
  queries += facts.contains("queries") ? facts.at("queries").to_number<std::int64_t>() : 0;
  statistical_queries += facts.contains("is_statistical") ? 1 : 0;
  correlation_queries += facts.contains("is_correlation") ? 1 : 0;
  add_names(facts, "detailed", detailed);
  add_names(facts, "tables", verified);
  add_names(facts, "excluded", excluded);
  if (const json::Value* ids = facts.if_contains("result_ids")) {
    for (const json::Value& id : ids->as_array()) result_ids.emplace_back(json::text_of(id));
  }
  if (const json::Value* passed = facts.if_contains("claims"))
    claims.insert(claims.end(), passed->as_array().begin(), passed->as_array().end());
}

std::vector<std::string> Progress::uncovered() const {
  std::vector<std::string> names;
  for (const auto& [name, module] : discovered) {
    if (!detailed.contains(name) && !verified.contains(name) && !excluded.contains(name))
      names.push_back(name);
  }
  return names;
}

}  // namespace assay::reports
