#pragma once

#include "server/mcp/registry.h"

namespace assay::apps {

// The built browser code. Not string_views, whose lengths would have start-up read them all.
struct Shell {
  const char* page_script = "";
  const char* hosted_script = "";
  const char* style = "";

  // An app's document, which holds no data and no secret. `is_hosted` makes it an MCP App.
  std::string html(const mcp::App& app, bool is_hosted) const;
};

// Serves the apps that `registry` has: adds each one's resource and openers, and the gateway tool
// through which their pages call other tools.
void serve_apps(mcp::Registry& registry, const Shell& shell);
void add_openers(mcp::Registry& registry);

inline std::string uri_of(const mcp::App& app) {
  return "ui://assay/" + app.id;
}

}  // namespace assay::apps
