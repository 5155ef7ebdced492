#pragma once

#include <algorithm>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "base/error.h"
#include "server/mcp/app.h"
#include "server/mcp/task.h"
#include "server/mcp/tool.h"

namespace assay::mcp {

using Texts = std::map<std::string, std::string, std::less<>>;

// An argument of a prompt, or a variable of a URI template.
struct PromptArgument {
  std::string name;
  std::string description;
  bool is_required = false;
  // Lists the values that the argument may take, given those filled so far. May be null.
  std::function<std::vector<std::string>(const Texts& filled, const Call&)> choices;
};

struct Prompt {
  std::string name;
  std::string title;
  std::string description;
  std::vector<PromptArgument> arguments;
  std::function<std::string()> text;  // Markdown, with {{name}} for each argument.
};

struct Resource {
  std::string uri;
  std::string name;
  std::string description;
  std::string_view markdown;
  std::function<std::string()> app_html;  // An MCP App has this in place of `markdown`.
};

// Reading <prefix><a>/<b> calls a tool with the arguments a and b, so the read is authorised and
// audited as a tool call.
struct ResourceTemplate {
  std::string prefix;
  std::vector<PromptArgument> variables;
  std::string name;
  std::string description;
  std::string tool;
  json::Object fixed_arguments;

  std::string uri_template() const;
  // The tool's arguments, or nullopt when `uri` does not fit the template.
  std::optional<json::Object> match(std::string_view uri) const;
};

// All that a server offers. It is filled at start-up and only read after that.
class Registry {
 public:
  void add(Tool tool);
  // `extend` sees each tool, on or off, that is added from now on, and may add to it.
  void extend_tools(std::function<void(Tool&)> extend) { extenders_.push_back(std::move(extend)); }
  void add(Prompt prompt) { add_to(prompts_, std::move(prompt)); }
  void add(Resource resource) { add_to(resources_, std::move(resource)); }
  void add(ResourceTemplate family) { add_to(templates_, std::move(family)); }
  // Add an app after its own tools, and before features/apps makes the openers.
  void add(App app);

  // Runs `add`. Unless `off_reason` is empty, what that adds is off: nobody can list or call it,
  // and whoever asks for one of its tools is told the reason.
  void add_unless(const std::string& off_reason, const std::function<void()>& add);
  // Why `tool` is off. Empty for a tool that is on, or unknown.
  std::string off_reason(std::string_view tool) const;

  void offer_tasks(std::unique_ptr<Tasks> tasks) { tasks_ = std::move(tasks); }
  // Null when the server offers no tasks.
  Tasks* tasks() const { return tasks_.get(); }

  // Takes tools out of `core`, by their priority, until it is within its limits. Call it last.
  void fit_core();

  // Chooses what tools/list shows: "core", "all" or the tools' own toolsets.
  // Throws INVALID_ARGUMENT for any other name.
  void show_toolsets(std::vector<std::string> names);
  bool is_listed(const Tool& tool) const;
  // Names the further tools that a caller has asked to have listed. It is thread-safe.
  using Loaded = std::function<std::vector<std::string>(const Caller&)>;
  void list_also(Loaded loaded) { loaded_ = std::move(loaded); }
  bool can_list_more() const { return loaded_ != nullptr; }
  std::vector<const Tool*> listed_for(const Caller& caller) const;
  // Lets a module reshape the tools that are on.
  void adapt_tools(const std::function<void(Tool&)>& adapt);

  // Null for a tool that is off, or unknown.
  const Tool* find_tool(std::string_view name) const;
  // A tool that was added earlier, on or off, for another to build on.
  const Tool& declaration_of(std::string_view name) const;
  // Every tool, on or off, in the order of adding.
  const std::vector<Tool>& declared_tools() const { return tools_; }

  // The one way for a tool to call another: as the caller of `call`, whose role must allow it, and
  // with the arguments checked. It is audited as part of `call`, and leaves Call::facts as they
  // were. Throws what that tool throws.
  json::Object invoke(std::string_view tool, const json::Value& arguments, Call& call) const;
  // As invoke(), but it leaves the result unparsed, keeps the tool's facts, and leaves
  // Call::forward to its own caller.
  json::Fields run(std::string_view tool, const json::Value& arguments, Call& call) const;
  static json::Fields run(const Tool& tool, const json::Value& arguments, Call& call);

  // The tools that `caller` may call, in the order of adding.
  std::vector<const Tool*> tools_for(const Caller& caller) const;
  std::vector<std::string> tool_names_for(const Caller& caller) const;

  // The hint for a tool that `caller` cannot find: why it is off, or else the nearest names.
  std::string hint_for_unknown(std::string_view name, const Caller& caller) const;
  Error unknown_tool(std::string_view name, const Caller& caller) const;

  // Every app, on or off, in the order of the navigation.
  const std::vector<App>& declared_apps() const { return apps_; }
  // Null for an app that is off, or unknown.
  const App* find_app(std::string_view id) const;

  const std::vector<Prompt>& prompts() const { return prompts_; }
  const std::vector<Resource>& resources() const { return resources_; }
  const std::vector<ResourceTemplate>& templates() const { return templates_; }

 private:
  const Tool* find_declared(std::string_view name) const;
  template <class Item>
  void add_to(std::vector<Item>& items, Item item) {
    if (adding_off_.empty()) items.push_back(std::move(item));
  }
  bool is_on(const Tool& tool) const { return !off_reasons_.contains(tool.info.name); }

  std::vector<Tool> tools_;
  std::vector<std::function<void(Tool&)>> extenders_;
  Texts off_reasons_;       // By tool.
  std::string adding_off_;  // The reason of the add_unless() that is running.
  std::unique_ptr<Tasks> tasks_;
  Loaded loaded_;
  std::vector<App> apps_;
  std::vector<Prompt> prompts_;
  std::vector<Resource> resources_;
  std::vector<ResourceTemplate> templates_;
  std::vector<std::string> shown_toolsets_ = {"core"};
};

}  // namespace assay::mcp
