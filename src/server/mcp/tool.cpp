#include "server/mcp/tool.h"

#include <array>
#include "base/decimal.h"
#include "base/error.h"

namespace assay::mcp {

std::string_view Risk::name() const {
  constexpr auto kNames =
      std::to_array<std::string_view>({"read_only", "server_state_write", "app_only",
                                       "workspace_write", "external_write", "subprocess"});
  return kNames.at(value_);
}

json::Object Tool::definition() const {
  const bool reaches_outside = info.risk == Risk::kExternalWrite || info.risk == Risk::kSubprocess;
  json::Object definition = {
      {"name", info.name},
      {"title", info.title},
      {"description", info.description},
      {"inputSchema", input_schema(parameters)},
      {"annotations",
       json::Object{{"readOnlyHint", info.risk == Risk::kReadOnly},
                    {"destructiveHint", reaches_outside || info.risk == Risk::kWorkspaceWrite},
                    {"openWorldHint", reaches_outside}}}};
  if (info.answers_in_text)
    definition["outputSchema"] = input_schema(
        std::array{Parameter{.name = "result", .description = "JSON text.", .is_required = true}});
  if (info.risk == Risk::kAppOnly)
    definition["_meta"].emplace_object()["ui"] =
        json::Object{{"visibility", json::Array(1, "app")}};
  else if (!info.app_uri.empty())
    definition["_meta"].emplace_object()["ui"] = json::Object{{"resourceUri", info.app_uri}};
  return definition;
}

Parameter parameter_for(const std::string& fallback) {
  return {.type = ValueType::kString, .fallback = json::string_or_null(fallback)};
}

Parameter parameter_for(std::int64_t fallback) {
  return {.type = ValueType::kInteger, .fallback = fallback};
}

Parameter parameter_for(bool fallback) {
  return {.type = ValueType::kBoolean, .fallback = fallback};
}

Parameter parameter_for(double fallback) {
  return {.type = ValueType::kExactNumber, .fallback = fallback};
}

Parameter parameter_for(const json::Object& /*fallback*/) {
  return {.type = ValueType::kObject};
}

Parameter parameter_for(const json::Array& /*fallback*/) {
  return {.type = ValueType::kObjects};
}

Parameter parameter_for(const std::vector<std::string>& /*fallback*/) {
  return {.type = ValueType::kStrings};
}

void read_value(const json::Value& value, std::string& target) {
  target = json::text_of(value);
}

void read_value(const json::Value& value, std::int64_t& target) {
  target = value.as_int64();
}

void read_value(const json::Value& value, bool& target) {
  target = value.as_bool();
}

void read_value(const json::Value& value, double& target) {
  const auto number = Decimal::parse(json::text_of(value)).value_or(Decimal()).to_double();
  if (!number) throw Error(ErrorCode::kInvalidArgument, "A number is out of range.");
  target = *number;
}

void read_value(const json::Value& value, json::Object& target) {
  target = value.as_object();
}

void read_value(const json::Value& value, json::Array& target) {
  target = value.as_array();
}

void read_value(const json::Value& value, std::vector<std::string>& target) {
  target.clear();
  for (const json::Value& item : value.as_array()) target.emplace_back(json::text_of(item));
}

json::Value page_url(const Call& call, const std::string& path, const std::string& query) {
  if (!call.link) return nullptr;
  return json::Value(call.link(path) + (query.empty() ? "" : "?" + query));
}

}  // namespace assay::mcp
