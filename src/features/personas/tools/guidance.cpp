#include <fmt/core.h>

#include "base/text.h"
#include "features/personas/tools/tools.h"

namespace assay::personas {
namespace {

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
    {"research", "How to lead a research project, from its question to its review."},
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
    if (tool->info.risk == mcp::Risk::kAppOnly) continue;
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
       .core_priority = mcp::CorePriority::kAdvice,
       .role = Role::kViewer,
       .risk = mcp::Risk::kReadOnly,
       .description = "Read a short guide to this server and its tools, or to the SQL dialect and "
                      "its pitfalls.",
       .example = R"({"topic": "sql"})"},
      {{"topic", &HelpArguments::topic,
        "overview, sql (ClickHouse), postgres, analysis or research."}},
      std::bind_front(help, std::cref(registry)));
}

struct PersonaArguments {
  std::string role;
};

json::Object get_persona(const Library& library, const PersonaArguments& given,
                         mcp::Call& /*call*/) {
  json::Array warnings;
  if (given.role.empty()) {
    json::Array personas;
    for (const std::string& role : library.roles())
      personas.push_back(json::Object{{"role", role}, {"summary", library.persona(role).summary}});
    return {{"personas", std::move(personas)}};
  }
  const Library::Persona persona = library.persona(given.role);
  if (!persona.missing_pack.empty())
    warnings.emplace_back(
        fmt::format("This role is for the pack {}, which is off, so the tables and tools that it "
                    "names may be missing.",
                    persona.missing_pack));
  return {{"role", persona.role},
          {"title", persona.title},
          {"persona", persona.markdown},
          {"warnings", std::move(warnings)}};
}

void add_prompts(mcp::Registry& registry, const Library& library,
                 const mcp::PromptArgument& database) {
  const auto add = [&](const std::string& name, const char* title, const char* description,
                       std::vector<mcp::PromptArgument> arguments) {
    std::string_view role = name;
    std::string path =
        consume(role, "adopt_persona_") ? "personas/" + std::string(role) : "prompts/" + name;
    registry.add(mcp::Prompt{name, title, description, std::move(arguments),
                             [&library, path = std::move(path)] { return library.text(path); }});
  };
  const mcp::PromptArgument task = {"task", "What is to be done.", true};
  add("getting_started", "Show me the data",
      "Survey what is served, and suggest questions that it can answer.", {});
  add("analyze_data", "Analyse a topic", "Investigate a topic, with a receipt for every figure.",
      {{"topic", "What to find out about.", true}, database});
  add("write_query", "Write a query", "Turn a question into checked SQL.",
      {{"question", "What the query should answer.", true}, database});
  add("report", "Write a report", "Report on a period, with charts and checked figures.",
      {{"period", "By default the last 7 days."},
       {"topics", "What to cover."},
       {"focus", "What matters most."}});
  add("orchestrator", "Plan a request", "Split a request into tasks for the personas.",
      {{"user_request", "The request.", true}});
  add("data_engineer", "Prepare data", "Find, check and query the data for one task.",
      {task, {"context", "What is known so far."}});
  add("data_scientist", "Analyse data", "Test one question, with spread and rival explanations.",
      {task, {"data_description", "The tables or results."}});
  add("frontend_agent", "Present results", "Chart and lay out stored results.",
      {task, {"data", "The results' ids."}});
  add("conduct_research_peer_review", "Review a research project",
      "Judge a project's findings by their evidence.",
      {{"packet_json", "From prepare_peer_review.", true}});
  add("adopt_persona_cerebro_dispatcher", "Be the dispatcher",
      "Decide what a request needs, and who does it.", {});
  add("adopt_persona_analytics_reporter", "Be the reporter", "Turn questions into reports.", {});
  add("adopt_persona_ui_designer", "Be the designer", "Choose charts and layout.", {});
  add("adopt_persona_reality_checker", "Be the reality checker", "Try to break a draft's figures.",
      {});
}

}  // namespace

void add_guidance(mcp::Registry& registry, const Library& library,
                  const mcp::PromptArgument& database) {
  registry.add(help_tool(registry));
  registry.add(mcp::make_tool<PersonaArguments>(
      {.name = "get_agent_persona",
       .title = "Take a specialist's role",
       .toolset = "personas",
       .role = Role::kViewer,
       .risk = mcp::Risk::kReadOnly,
       .description = "Get the brief of a specialist persona, such as the dispatcher, an analyst "
                      "or a reviewer. Without a role, list them.",
       .example = R"({"role": "growth_analyst"})"},
      {{"role", &PersonaArguments::role, "Such as cerebro_dispatcher or growth_analyst."}},
      std::bind_front(get_persona, std::cref(library))));
  for (const Guide& guide : kGuides)
    registry.add(mcp::Resource{fmt::format("assay://guides/{}", guide.topic),
                               std::string(guide.topic), std::string(guide.description),
                               guide.text()});
  add_prompts(registry, library, database);
}

void add_pack(mcp::Registry& registry, const Library& library, const packs::Pack& pack) {
  for (const packs::Pack::Prompt& each : pack.prompts) {
    if (std::ranges::count(registry.prompts(), each.name, &mcp::Prompt::name) > 0)
      throw Error(ErrorCode::kInvalidArgument,
                  fmt::format("{}: there is a prompt {} already.", pack.texts.origin(), each.name));
    mcp::Prompt prompt{each.name,
                       replace_all(each.name, "_", " "),
                       each.description,
                       {},
                       [&library, path = each.path] { return library.text(path); }};
    for (const auto& [name, description] : each.arguments)
      prompt.arguments.push_back({name, description, true});
    registry.add(std::move(prompt));
  }
  for (const packs::Pack::Resource& each : pack.resources) {
    std::string name = each.uri.substr(each.uri.find("://") + 3);
    if (name.ends_with('/')) name.pop_back();
    if (each.tool.empty()) {
      registry.add(mcp::Resource{each.uri, name, each.description,
                                 pack.texts.find(each.path + ".md").value_or("")});
    } else if (registry.find_tool(each.tool) != nullptr) {
      mcp::ResourceTemplate family{each.uri, {}, name, each.description, each.tool, each.arguments};
      for (const std::string& variable : each.variables)
        family.variables.push_back({variable, {}, true});
      registry.add(std::move(family));
    }
  }
}

}  // namespace assay::personas
