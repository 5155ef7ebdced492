#pragma once

#include <algorithm>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "server/mcp/task.h"
#include "server/mcp/tool.h"

namespace assay::mcp {

using Texts = std::map<std::string, std::string, std::less<>>;

// An argument of a prompt, or a variable of a URI template.
struct PromptArgument {
  std::string name;
  std::string description;
  bool is_required = false;
  // Every value that it may take, given the other blanks filled so far. May be empty.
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
  std::function<std::string()> app_html;  // An MCP App has this instead.
};

// Reading <prefix><a>/<b> calls a tool with those arguments, so it is authorised and audited as
// one.
struct ResourceTemplate {
  std::string prefix;
  std::vector<PromptArgument> variables;
  std::string name;
  std::string description;
  std::string tool;
  json::Object fixed_arguments;

  std::string uri_template() const;
  // The tool's arguments, when `uri` fits.
  std::optional<json::Object> match(std::string_view uri) const;
};

// All that a server offers. It is filled at start-up and only read after that.
class Registry {
 public:
  void add(Tool tool);
  void add(Prompt prompt) { prompts_.push_back(std::move(prompt)); }
  void add(Resource resource) { resources_.push_back(std::move(resource)); }
  void add(ResourceTemplate family) { templates_.push_back(std::move(family)); }

  // Remembers why a tool is not here, for whoever asks for it.
  void note_absence(const std::string& tool, const std::string& hint) { absences_[tool] = hint; }

  void offer_tasks(std::unique_ptr<Tasks> tasks) { tasks_ = std::move(tasks); }
  // Null when there are none.
  Tasks* tasks() const { return tasks_.get(); }

  // Whether `core` would stay within its limits, with `tool` listed in it.
  bool has_room_in_core(const Tool& tool) const;

  void leave_out_of_core(std::string_view tool);

  // Chooses what tools/list shows: "core", "all" or the tools' own toolsets.
  // Throws INVALID_ARGUMENT for any other name.
  void show_toolsets(std::vector<std::string> names);
  bool is_listed(const Tool& tool) const;
  // Names the further tools that a caller has asked to have listed. It is thread-safe.
  using Loaded = std::function<std::vector<std::string>(const Caller&)>;
  void list_also(Loaded loaded) { loaded_ = std::move(loaded); }
  bool can_list_more() const { return loaded_ != nullptr; }
  std::vector<const Tool*> listed_for(const Caller& caller) const;
  // For a profile that reshapes the tools.
  void adapt_tools(const std::function<void(Tool&)>& adapt) {
    std::ranges::for_each(tools_, adapt);
  }

  const Tool* find_tool(std::string_view name) const;
  // Those that `caller` may call, in the order of adding.
  std::vector<const Tool*> tools_for(const Caller& caller) const;
  std::vector<std::string> tool_names_for(const Caller& caller) const;

  // For a name that `caller` has no tool of: why it is absent, or else the nearest names.
  std::string hint_for_unknown(std::string_view name, const Caller& caller) const;

  const std::vector<Prompt>& prompts() const { return prompts_; }
  const std::vector<Resource>& resources() const { return resources_; }
  const std::vector<ResourceTemplate>& templates() const { return templates_; }

 private:
  std::vector<Tool> tools_;
  Texts absences_;
  std::unique_ptr<Tasks> tasks_;
  Loaded loaded_;
  std::vector<Prompt> prompts_;
  std::vector<Resource> resources_;
  std::vector<ResourceTemplate> templates_;
  std::vector<std::string> shown_toolsets_ = {"core"};
};

}  // namespace assay::mcp
