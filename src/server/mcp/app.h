#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "server/mcp/parameter.h"

namespace assay::mcp {

// A call that an opener makes first, so that a view which would fail is an error for the model.
struct Preview {
  std::string tool;  // Empty for no call. The opener needs the same role as this tool.
  // The tool's arguments, from the opener's. Returns nullopt to skip the call.
  std::function<std::optional<json::Object>(json::Object view)> arguments;
  std::vector<std::string> fields;  // The fields of the tool's result that the opener repeats.
};

// A tool with which a model shows its user one view of an app.
struct Opener {
  std::string name;
  std::string description;
  std::string_view example;
  std::vector<Parameter> parameters;  // These become the view's state and its address's query.
  Preview preview;
};

// A page for people, shown in a browser or inside an MCP host. Its code is in web/src/apps, and
// features/apps serves it.
struct App {
  std::string id;
  std::string title;
  int position = 100;  // The navigation shows lower positions first.
  // All that the page may call. The app is offered only while the first of these tools is on.
  std::vector<std::string> tools;
  // Further tools, which only a person who has signed in with a browser may call.
  std::vector<std::string> people_tools;
  std::vector<Opener> openers;
  bool runs_published_code = false;  // Whether it shows HTML that a caller wrote, in a frame.
};

inline Parameter text_parameter(const char* name, const char* description) {
  return {name, ValueType::kString, description};
}

// Calls `tool` when the opener is given `parameter`, and passes that value as `argument`.
Preview preview_with(std::string tool, std::string parameter, std::string argument);

}  // namespace assay::mcp
