#pragma once

#include "server/mcp/registry.h"

namespace assay::apps {

// One page of the shell, and all that it may call.
struct App {
  std::string_view id;
  std::string_view title;
  std::vector<std::string_view> tools;         // It is offered if the first of them is.
  std::vector<std::string_view> people_tools;  // These also need a browser's session.
};

std::vector<const App*> offered_apps(const mcp::Registry& registry);
const App* declared_app(std::string_view id);
// Null when it is not offered.
const App* find_app(const mcp::Registry& registry, std::string_view id);

// The built browser code. Not string_views, whose lengths would have start-up read them all.
struct Shell {
  const char* page_script = "";
  const char* hosted_script = "";
  const char* style = "";

  // It holds no data and no secret. `is_hosted` makes it an MCP App.
  std::string html(const App& app, bool is_hosted) const;
};

// Each app's resource and opening tools, and the one tool through which apps call the others. Add
// them after those others.
void add_apps(mcp::Registry& registry, const Shell& shell);
void add_openers(mcp::Registry& registry);

inline std::string uri_of(std::string_view app) {
  return "ui://assay/" + std::string(app);
}

// For a tool that only apps can reach.
inline mcp::ToolInfo app_tool(const char* name, Role role = Role::kViewer) {
  return {.name = name, .role = role, .risk = mcp::Risk::kAppOnly};
}

}  // namespace assay::apps
