#include "toolkit/profile.h"

#include "base/program.h"

namespace assay::toolkit {

http::Reply Profile::health(int status, const std::string& cause) const {
  return http::Reply::json(status, health_fields(cause));
}

std::unique_ptr<telemetry::Metrics> Profile::make_metrics(
    std::span<const std::string> sources) const {
  return std::make_unique<telemetry::Metrics>("assay_", program_version(), sources);
}

std::vector<config::Layer> Profile::layer_of(std::map<std::string, config::Layer::Value> values) {
  return {{.origin = "profile", .keys = config::Layer::Keys::kNames, .values = std::move(values)}};
}

json::Object Profile::health_fields(const std::string& cause) {
  json::Object fields = {{"status", cause.empty() ? "ok" : "error"}};
  if (!cause.empty()) fields["error"] = cause;
  return fields;
}

}  // namespace assay::toolkit
