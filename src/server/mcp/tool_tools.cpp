#include "server/mcp/tool_tools.h"

#include <fmt/core.h>

#include <cmath>

#include "base/error.h"
#include "base/text.h"
#include "server/mcp/tool_search.h"

namespace assay::mcp {
namespace {

constexpr std::size_t kMaxHelpNames = 16;

struct SearchArguments {
  std::string query;
  std::int64_t limit = 8;
};

json::Object search_tools(ToolSearch& search, const SearchArguments& arguments,
                          const Caller& caller) {
  json::Array matches;
  for (const ToolSearch::Match& match : search.find(arguments.query, caller)) {
    if (std::ssize(matches) == arguments.limit) break;
    const Tool& tool = *match.tool;
    json::Array names;
    for (const Parameter& parameter : tool.parameters) names.emplace_back(parameter.name);
    matches.push_back(json::Object{{"name", tool.info.name},
                                   {"score", std::round(match.score * 100) / 100},
                                   {"description", tool.info.description},
                                   {"params", std::move(names)}});
  }
  return {{"matches", std::move(matches)}};
}

Tool search_tools_tool(const Registry& registry) {
  using A = Argument<SearchArguments>;
  return make_tool<SearchArguments>(
      {.name = "search_tools",
       .title = "Find a tool",
       .toolset = "tools",
       .listing = Listing::kAlways,
       .role = Role::kViewer,
       .risk = Risk::kReadOnly,
       .description = "Find tools by what they do, including those that are not listed. Read one "
                      "with get_tool_help and run it with call_tool.",
       .example = R"({"query": "export rows to a file"})"},
      {A("query", &SearchArguments::query, "What you want to do, in a few words.").required(),
       A("limit", &SearchArguments::limit, "Most matches to return.").between(1, 25)},
      [search = std::make_shared<ToolSearch>(registry)](const SearchArguments& arguments,
                                                        Call& call) {
        return search_tools(*search, arguments, call.caller);
      });
}

struct HelpArguments {
  std::vector<std::string> names;
};

json::Object get_tool_help(const Registry& registry, const HelpArguments& arguments,
                           const Caller& caller) {
  if (arguments.names.size() > kMaxHelpNames) {
    throw Error(ErrorCode::kInvalidArgument,
                fmt::format("names may hold at most {} tools.", kMaxHelpNames),
                "Ask for the rest in another call.");
  }
  const std::vector<std::string> allowed = registry.tool_names_for(caller);
  json::Array tools;
  json::Array missing;
  json::Array warnings;
  for (const std::string& name : arguments.names) {
    if (!contains(allowed, name)) {
      missing.emplace_back(abbreviate(name, 200));
      warnings.emplace_back(fmt::format("There is no tool {}. {}", abbreviate(name),
                                        registry.hint_for_unknown(name, caller)));
      continue;
    }
    const Tool& tool = *registry.find_tool(name);
    tools.push_back(json::Object{{"name", name},
                                 {"description", tool.info.description},
                                 {"schema", input_schema(tool.parameters)},
                                 {"toolset", tool.info.toolset},
                                 {"risk_class", tool.info.risk.name()}});
  }
  return {{"tools", std::move(tools)},
          {"missing", std::move(missing)},
          {"warnings", std::move(warnings)}};
}

Tool get_tool_help_tool(const Registry& registry) {
  using A = Argument<HelpArguments>;
  return make_tool<HelpArguments>(
      {.name = "get_tool_help",
       .title = "Read a tool's schema",
       .toolset = "tools",
       .listing = Listing::kAlways,
       .role = Role::kViewer,
       .risk = Risk::kReadOnly,
       .description = "Get the description and the input schema of tools, by name.",
       .example = R"({"names": ["export_query"]})"},
      {A("names", &HelpArguments::names, fmt::format("Up to {} tool names.", kMaxHelpNames))
           .required()},
      [&registry](const HelpArguments& arguments, Call& call) {
        return get_tool_help(registry, arguments, call.caller);
      });
}

struct CallArguments {
  std::string name;
  json::Object arguments;
};

Tool call_tool_tool() {
  using A = Argument<CallArguments>;
  return make_tool<CallArguments>(
      {.name = "call_tool",
       .title = "Call a tool by name",
       .toolset = "tools",
       .listing = Listing::kAlways,
       .role = Role::kViewer,
       .risk = Risk::kReadOnly,
       .description = "Run any tool by name, listed or not, with the same checks. Returns that "
                      "tool's result.",
       .example = R"({"name": "describe_table", "arguments": {"table": "airports"}})"},
      {A("name", &CallArguments::name, "The tool, as search_tools names it.").required(),
       A("arguments", &CallArguments::arguments, "Its arguments.")},
      [](const CallArguments& arguments, Call& call) {
        if (arguments.name == "call_tool") {
          throw Error(ErrorCode::kInvalidArgument, "call_tool cannot call itself.",
                      "Name the tool that you want to run.");
        }
        call.forward = {arguments.name, arguments.arguments};
        return json::Fields();
      });
}

}  // namespace

void add_tool_tools(Registry& registry) {
  registry.add(search_tools_tool(registry));
  registry.add(get_tool_help_tool(registry));
  registry.add(call_tool_tool());
}

}  // namespace assay::mcp
