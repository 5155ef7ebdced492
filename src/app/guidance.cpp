#include "app/guidance.h"

#include <fmt/core.h>

#include <array>

#include "base/error.h"
#include "base/text.h"

namespace assay::app {
namespace {

struct ContentFile {
  std::string_view path;
  std::string_view text;
};

constexpr auto kContent = std::to_array<ContentFile>({
#include "content.inc"
});

struct Guide {
  std::string_view topic;
  std::string_view description;

  std::string_view text() const { return content(fmt::format("guides/{}.md", topic)); }
};

constexpr auto kGuides = std::to_array<Guide>({
    {"overview", "How to find data, query it and cite the result."},
    {"sql", "The ClickHouse SQL that runs, what is refused, and how values come back."},
    {"postgres", "The same for PostgreSQL."},
    {"analysis", "The usual ways in which sound SQL gives a wrong figure."},
});

struct HelpArguments {
  std::string topic = "overview";
};

json::Object help(const mcp::Registry& registry, const HelpArguments& arguments, mcp::Call& call) {
  std::vector<std::string> topics;
  topics.reserve(kGuides.size());
  for (const Guide& guide : kGuides) topics.emplace_back(guide.topic);
  const std::string topic = arguments.topic.empty() ? topics.front() : to_lower(arguments.topic);
  const auto* guide = std::ranges::find(kGuides, topic, &Guide::topic);
  if (guide == kGuides.end()) {
    throw Error(
        ErrorCode::kNotFound, fmt::format("There is no topic {}.", abbreviate(topic)),
        fmt::format("Choose from {}. For one tool, call get_tool_help.", join(topics, ", ")));
  }
  json::Array tools;
  for (const mcp::Tool* tool : registry.tools_for(call.caller)) {
    if (guide != kGuides.begin()) break;
    tools.push_back(json::Object{
        {"name", tool->info.name}, {"title", tool->info.title}, {"toolset", tool->info.toolset}});
  }
  return {{"topic", topic},
          {"guide", guide->text()},
          {"topics", json::strings(topics)},
          {"tools", std::move(tools)}};
}

mcp::Tool help_tool(const mcp::Registry& registry) {
  return mcp::make_tool<HelpArguments>(
      {.name = "get_help",
       .title = "Read the guide",
       .toolset = "server",
       .listing = mcp::Listing::kWithCore,
       .role = Role::kViewer,
       .risk = mcp::Risk::kReadOnly,
       .description = "Read a short guide to this server and its tools, or to the SQL dialect and "
                      "its pitfalls."},
      {{"topic", &HelpArguments::topic, "overview, sql (ClickHouse), postgres or analysis."}},
      std::bind_front(help, std::cref(registry)));
}

}  // namespace

std::string_view content(std::string_view path) {
  const auto* found = std::ranges::find(kContent, path, &ContentFile::path);
  if (found == kContent.end())
    throw Error(ErrorCode::kInternal, fmt::format("content/{} was not built in.", path));
  return trim(found->text);
}

std::string server_instructions(std::string_view dialect) {
  return replace_all(content("instructions.md"), "{{dialect}}",
                     dialect.empty() ? "list_sources gives each source's SQL dialect"
                                     : std::string(dialect) + " SQL");
}

void add_guidance(mcp::Registry& registry, const mcp::Blank& database) {
  registry.add(help_tool(registry));
  for (const Guide& guide : kGuides) {
    registry.add(mcp::Resource{fmt::format("assay://guides/{}", guide.topic),
                               std::string(guide.topic), std::string(guide.description),
                               guide.text()});
  }
  registry.add(
      mcp::Prompt{.name = "getting_started",
                  .title = "Show me the data",
                  .description = "Survey what is served, and suggest questions that it can answer.",
                  .text = content("prompts/getting_started.md")});
  registry.add(mcp::Prompt{.name = "analyze_data",
                           .title = "Analyse a topic",
                           .description = "Investigate a topic, with a receipt for every figure.",
                           .arguments = {{"topic", "What to find out about.", true}, database},
                           .text = content("prompts/analyze_data.md")});
  registry.add(
      mcp::Prompt{.name = "write_query",
                  .title = "Write a query",
                  .description = "Turn a question into checked SQL.",
                  .arguments = {{"question", "What the query should answer.", true}, database},
                  .text = content("prompts/write_query.md")});
}

}  // namespace assay::app
