#include "base/text.h"
#include "base/url.h"
#include "features/apps/apps.h"

namespace assay::apps {
namespace {

json::Object open(const mcp::Registry& registry, const mcp::App& app, const mcp::Preview& preview,
                  const json::Object& given, mcp::Call& call) {
  json::Object reply = {
      {"type", "INITIAL_LOAD"}, {"app_id", app.id}, {"title", app.title}, {"status", "ready"}};
  if (const auto arguments = preview.tool.empty() ? std::nullopt : preview.arguments(given)) {
    json::Object result = registry.invoke(preview.tool, *arguments, call);
    for (const std::string& field : preview.fields) reply[field] = std::move(result[field]);
  }
  json::Object state;
  std::vector<std::string> pairs;
  for (const auto& [key, value] : given) {
    if (value == "") continue;
    const std::string text =
        value.is_string() ? std::string(json::text_of(value)) : json::write(value);
    state[key] = text;
    pairs.push_back(std::string(key) + "=" + percent_encode(text));
  }
  reply.insert(
      {{"view_state", std::move(state)},
       {"url", mcp::page_url(call, "/app/" + app.id, join(pairs, "&"))},
       {"note",
        call.link
            ? "A host that shows MCP Apps has it in the chat. Otherwise give the user the url."
            : "A host that shows MCP Apps has it in the chat. For a browser, serve with `assay "
              "--http`."}});
  return reply;
}

mcp::Tool opening_tool(const mcp::Registry& registry, const mcp::App& app,
                       const mcp::Opener& opener) {
  const std::string& previewed = opener.preview.tool;
  return {{.name = opener.name,
           .title = "Open " + app.title,
           .toolset = "apps",
           .role = previewed.empty() ? Role::kViewer : registry.declaration_of(previewed).info.role,
           .risk = mcp::Risk::kReadOnly,
           .description = opener.description,
           .example = opener.example,
           .app_uri = uri_of(app)},
          opener.parameters,
          [&registry, id = app.id, preview = opener.preview](const json::Object& given,
                                                             mcp::Call& call) -> json::Fields {
            return open(registry, *registry.find_app(id), preview, given, call);
          }};
}

}  // namespace

void add_openers(mcp::Registry& registry) {
  for (const mcp::App& app : registry.declared_apps()) {
    const std::string off_reason = registry.off_reason(app.tools.front());
    // A profile may leave an app's tools out, which gives no reason.
    if (off_reason.empty() && registry.find_app(app.id) == nullptr) continue;
    registry.add_unless(off_reason, [&] {
      for (const mcp::Opener& opener : app.openers)
        registry.add(opening_tool(registry, app, opener));
    });
  }
}

}  // namespace assay::apps
