#include "server/mcp/registry.h"

#include <fmt/core.h>

#include "base/error.h"
#include "base/nearest.h"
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
  if (find_tool(tool.info.name) != nullptr) {
    throw Error(ErrorCode::kInternal, "Two tools are named " + tool.info.name + ".");
  }
  tools_.push_back(std::move(tool));
}

bool Registry::has_room_in_core(const Tool& tool) const {
  constexpr std::size_t kMaxTools = 20;
  // 14,000, less the envelope.
  constexpr std::size_t kMaxBytes = 13'700;
  json::Array core(1, tool.definition());
  for (const Tool& other : tools_) {
    if (other.info.listing != Listing::kWithToolset) core.push_back(other.definition());
  }
  return core.size() <= kMaxTools && json::write(core).size() <= kMaxBytes;
}

void Registry::leave_out_of_core(std::string_view tool) {
  for (Tool& each : tools_) {
    if (each.info.name == tool) each.info.listing = Listing::kWithToolset;
  }
}

void Registry::show_toolsets(std::vector<std::string> names) {
  std::vector<std::string> known = {"core", "all"};
  for (const Tool& tool : tools_) {
    if (!tool.info.toolset.empty() && !contains(known, tool.info.toolset))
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

const Tool* Registry::find_tool(std::string_view name) const {
  const auto found =
      std::ranges::find_if(tools_, [&](const Tool& tool) { return tool.info.name == name; });
  return found == tools_.end() ? nullptr : &*found;
}

std::vector<const Tool*> Registry::tools_for(const Caller& caller) const {
  std::vector<const Tool*> allowed;
  for (const Tool& tool : tools_) {
    if (caller.role >= tool.info.role && !tool.info.toolset.empty()) allowed.push_back(&tool);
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
  const auto absence = absences_.find(name);
  return absence == absences_.end() ? nearest_hint(name, tool_names_for(caller)) : absence->second;
}

}  // namespace assay::mcp
