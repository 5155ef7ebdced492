#include "server/mcp/registry.h"

#include <fmt/core.h>

#include "base/error.h"
#include "base/finally.h"
#include "base/nearest.h"
#include "base/routing.h"
#include "base/text.h"
#include "base/url.h"

namespace assay::mcp {

std::string ResourceTemplate::uri_template() const {
  std::vector<std::string> parts;
  parts.reserve(variables.size());
  for (const PromptArgument& variable : variables) parts.push_back("{" + variable.name + "}");
  return prefix + join(parts, "/");
}

std::optional<json::Object> ResourceTemplate::match(std::string_view uri) const {
  if (variables.empty()) return uri == prefix ? std::optional(fixed_arguments) : std::nullopt;
  if (!consume(uri, prefix) || std::ranges::count(uri, '/') + 1 != std::ssize(variables))
    return std::nullopt;
  const std::vector<std::string> parts = split(uri, '/');
  json::Object arguments = fixed_arguments;
  for (std::size_t index = 0; index < parts.size(); ++index) {
    const auto text = percent_decode(parts[index]);
    if (!text || text->empty()) return std::nullopt;
    arguments[variables[index].name] = *text;
  }
  return arguments;
}

void Registry::add(Tool tool) {
  const std::string& name = tool.info.name;
  if (find_tool(name) != nullptr) {
    if (!adding_off_.empty()) return;
    throw Error(ErrorCode::kInternal, "Two tools are named " + name + ".");
  }
  // The name of a tool that is off is free, as for an operator's own tool.
  if (off_reasons_.erase(name) > 0)
    std::erase_if(tools_, [&](const Tool& other) { return other.info.name == name; });
  if (!adding_off_.empty()) off_reasons_[name] = adding_off_;
  for (const auto& extend : extenders_) extend(tool);
  tools_.push_back(std::move(tool));
}

void Registry::add(App app) {
  if (app.tools.empty() || std::ranges::count(apps_, app.id, &App::id) > 0)
    throw Error(ErrorCode::kInternal, "The app " + app.id + " needs a tool and an id of its own.");
  const auto place = std::ranges::upper_bound(apps_, app.position, {}, &App::position);
  apps_.insert(place, std::move(app));
}

const App* Registry::find_app(std::string_view id) const {
  const auto found = std::ranges::find(apps_, id, &App::id);
  return found == apps_.end() || find_tool(found->tools.front()) == nullptr ? nullptr : &*found;
}

void Registry::add_unless(const std::string& off_reason, const std::function<void()>& add) {
  const std::string outer = adding_off_;
  const Finally restore([&] { adding_off_ = outer; });
  if (!off_reason.empty()) adding_off_ = off_reason;
  add();
}

std::string Registry::off_reason(std::string_view tool) const {
  const auto found = off_reasons_.find(tool);
  return found == off_reasons_.end() ? "" : found->second;
}

void Registry::adapt_tools(const std::function<void(Tool&)>& adapt) {
  for (Tool& tool : tools_) {
    if (is_on(tool)) adapt(tool);
  }
}

void Registry::fit_core() {
  constexpr std::size_t kMaxTools = 20;
  // 14,000, less the envelope.
  constexpr std::size_t kMaxBytes = 13'700;
  std::vector<std::pair<ToolInfo*, std::size_t>> core;
  std::size_t bytes = 1;
  for (Tool& tool : tools_) {
    if (tool.info.listing == Listing::kWithToolset || !is_on(tool)) continue;
    bytes += core.emplace_back(&tool.info, json::write(tool.definition()).size() + 1).second;
  }
  std::ranges::stable_sort(core, std::greater(),
                           [](const auto& each) { return each.first->core_priority; });
  std::optional<CorePriority> leaving;
  for (; !core.empty(); core.pop_back()) {
    const auto [info, size] = core.back();
    const bool fits = core.size() <= kMaxTools && bytes <= kMaxBytes;
    if (info->core_priority == CorePriority::kEssential || (fits && leaving != info->core_priority))
      return;
    if (info->core_priority != CorePriority::kCustom) leaving = info->core_priority;
    info->listing = Listing::kWithToolset;
    bytes -= size;
  }
}

void Registry::show_toolsets(std::vector<std::string> names) {
  std::vector<std::string> known = {"core", "all"};
  for (const Tool& tool : tools_) {
    if (is_on(tool) && !tool.info.toolset.empty() && !contains(known, tool.info.toolset))
      known.push_back(tool.info.toolset);
  }
  for (std::string& name : names) {
    name = to_lower(name);
    if (contains(known, name)) continue;
    throw Error(ErrorCode::kInvalidArgument,
                fmt::format("There is no toolset {}.", abbreviate(name)),
                fmt::format("Choose from {}.", join(known, ", ")));
  }
  shown_toolsets_ = std::move(names);
}

bool Registry::is_listed(const Tool& tool) const {
  return tool.info.listing == Listing::kAlways || contains(shown_toolsets_, "all") ||
         contains(shown_toolsets_, tool.info.toolset) ||
         (tool.info.listing == Listing::kWithCore && contains(shown_toolsets_, "core"));
}

std::vector<const Tool*> Registry::listed_for(const Caller& caller) const {
  const std::vector<std::string> loaded = loaded_ ? loaded_(caller) : std::vector<std::string>();
  std::vector<const Tool*> tools = tools_for(caller);
  std::erase_if(tools, [&](const Tool* tool) {
    return !is_listed(*tool) && !contains(loaded, tool->info.name);
  });
  return tools;
}

const Tool* Registry::find_declared(std::string_view name) const {
  const auto found =
      std::ranges::find_if(tools_, [&](const Tool& tool) { return tool.info.name == name; });
  return found == tools_.end() ? nullptr : &*found;
}

const Tool* Registry::find_tool(std::string_view name) const {
  const Tool* found = find_declared(name);
  return found != nullptr && is_on(*found) ? found : nullptr;
}

const Tool& Registry::declaration_of(std::string_view name) const {
  if (const Tool* found = find_declared(name)) return *found;
  throw Error(ErrorCode::kInternal, fmt::format("The tool {} is not declared yet.", name));
}

json::Fields Registry::run(std::string_view tool, const json::Value& arguments, Call& call) const {
  const Tool* found = find_tool(tool);
  if (found == nullptr) throw unknown_tool(tool, call.caller);
  return run(*found, arguments, call);
}

json::Fields Registry::run(const Tool& tool, const json::Value& arguments, Call& call) {
  const std::string& name = tool.info.name;
  if (call.caller.role < tool.info.role || is_hidden_from(call.caller, name)) {
    throw Error(ErrorCode::kNotAllowed, fmt::format("Your role may not call {}.", name),
                "Ask whoever runs this server.");
  }
  call.context.check();
  // Any call may name its analysis, for the trace, though few tools read it.
  if (json::member(arguments, "analysis_id").is_string() &&
      std::ranges::find(tool.parameters, "analysis_id", &Parameter::name) ==
          tool.parameters.end()) {
    json::Object own = arguments.get_object();
    own.erase("analysis_id");
    return tool.handler(check_arguments(name, tool.parameters, own), call);
  }
  return tool.handler(check_arguments(name, tool.parameters, arguments), call);
}

json::Object Registry::invoke(std::string_view tool, const json::Value& arguments,
                              Call& call) const {
  // What the inner tool finds is not shown to the model, so it must not count for the gates.
  const Finally restore([&call, facts = call.facts] { call.facts = facts; });
  const json::Fields result = run(tool, arguments, call);
  if (const auto next = std::exchange(call.forward, std::nullopt))
    return invoke(next->tool, next->arguments, call);
  return std::move(json::parse(result.write()).as_object());
}

Error Registry::unknown_tool(std::string_view name, const Caller& caller) const {
  return {ErrorCode::kNotFound, fmt::format("There is no tool {}.", abbreviate(name)),
          hint_for_unknown(name, caller)};
}

std::vector<const Tool*> Registry::tools_for(const Caller& caller) const {
  std::vector<const Tool*> allowed;
  for (const Tool& tool : tools_) {
    if (caller.role >= tool.info.role && !tool.info.toolset.empty() && is_on(tool) &&
        !is_hidden_from(caller, tool.info.name))
      allowed.push_back(&tool);
  }
  return allowed;
}

std::vector<std::string> Registry::tool_names_for(const Caller& caller) const {
  std::vector<std::string> names;
  for (const Tool* tool : tools_for(caller)) {
    if (tool->info.risk != Risk::kAppOnly) names.push_back(tool->info.name);
  }
  return names;
}

std::string Registry::hint_for_unknown(std::string_view name, const Caller& caller) const {
  const std::string reason = off_reason(name);
  return reason.empty() ? nearest_hint(name, tool_names_for(caller)) : reason;
}

}  // namespace assay::mcp
