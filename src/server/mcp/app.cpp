#include "server/mcp/app.h"

namespace assay::mcp {

Preview preview_with(std::string tool, std::string parameter, std::string argument) {
  return {.tool = std::move(tool),
          .arguments = [parameter = std::move(parameter), argument = std::move(argument)](
                           const json::Object& view) -> std::optional<json::Object> {
            const json::Value& value = json::member(view, parameter);
            if (json::text_of(value).empty()) return std::nullopt;
            return json::Object{{argument, value}};
          }};
}

}  // namespace assay::mcp
