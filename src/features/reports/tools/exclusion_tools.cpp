#include "base/nearest.h"
#include "base/text.h"
#include "features/reports/tools/context.h"
#include "toolkit/paging.h"

namespace assay::reports {
namespace {

struct ExclusionArguments {
  std::string text;
  std::vector<std::string> names;
  std::string reason;
  std::string analysis_id;
};
using ExclusionArgument = mcp::Argument<ExclusionArguments>;
// Whether a discovered model, with its module, is one to exclude.
using Choice =
    std::function<bool(const ExclusionArguments&, const std::string&, const std::string&)>;

json::Object exclude(ReportContext& feature, const Choice& chooses, ExclusionArguments given,
                     mcp::Call& call) {
  Progress progress = feature.progress(call.caller, given.analysis_id);
  std::vector<std::string> discovered;
  discovered.reserve(progress.discovered.size());
  for (const auto& [name, module] : progress.discovered) discovered.push_back(name);
  std::vector<std::string> warnings;
  given.text = to_lower(trim(given.text));
  for (std::string& name : given.names) {
    name = plain_name(name);
    if (!contains(discovered, name))
      warnings.push_back("No search found " + abbreviate(name) + ". " +
                         nearest_hint(name, discovered));
  }
  std::vector<std::string> chosen;
  for (const auto& [name, module] : progress.discovered) {
    if (chooses(given, name, module)) chosen.push_back(*progress.excluded.insert(name).first);
  }
  if (chosen.empty())
    warnings.emplace_back("That fits no model that a search has found, so none is excluded.");
  call.trail["excluded"] = json::strings(chosen);
  json::Object reply = {{"excluded_count", chosen.size()},
                        {"excluded", json::Array()},
                        {"uncovered", json::Array()},
                        {"warnings", json::Array()}};
  toolkit::ReplyBudget budget(feature.warehouse.limits().reply_bytes, reply);
  budget.add_remarks(reply["warnings"], warnings);
  budget.add_remarks(reply["excluded"], chosen);
  budget.add_remarks(reply["uncovered"], progress.uncovered());
  return reply;
}

// The required argument that chooses the models, and the arguments that every exclusion takes.
std::vector<ExclusionArgument> exclusion_arguments(ExclusionArgument choice) {
  return {std::move(choice).required(),
          ExclusionArgument("reason", &ExclusionArguments::reason, "Why, for the audit log."),
          analysis_argument<ExclusionArguments>()};
}

std::string exclusion_description(const std::string& models) {
  return "Exempt " + models + " from the rule that a report examines all that its searches found.";
}

}  // namespace

void add_exclusion_tools(mcp::Registry& registry, ReportContext& feature) {
  using Text = const std::string&;
  registry.add(mcp::make_tool<ExclusionArguments>(
      {.name = "record_model_exclusion",
       .title = "Set aside one model",
       .toolset = "reasoning",
       .role = Role::kViewer,
       .risk = mcp::Risk::kServerStateWrite,
       .description = exclusion_description("one model"),
       .example = R"({"model_name": "airports", "reason": "Only a lookup table."})"},
      exclusion_arguments(
          ExclusionArgument("model_name", &ExclusionArguments::text, "As the search named it.")),
      std::bind_front(exclude, std::ref(feature),
                      [](const ExclusionArguments& given, Text name, Text) {
                        return plain_name(given.text) == name;
                      })));
  registry.add(mcp::make_tool<ExclusionArguments>(
      {.name = "record_model_exclusion_batch",
       .title = "Set aside several models",
       .toolset = "reasoning",
       .role = Role::kViewer,
       .risk = mcp::Risk::kServerStateWrite,
       .description = exclusion_description("several models"),
       .example = R"({"model_names": ["airports"], "reason": "Only a lookup table."})"},
      exclusion_arguments(ExclusionArgument("model_names", &ExclusionArguments::names,
                                            "As the search named them.")),
      std::bind_front(exclude, std::ref(feature),
                      [](const ExclusionArguments& given, Text name, Text) {
                        return contains(given.names, name);
                      })));
  registry.add(mcp::make_tool<ExclusionArguments>(
      {.name = "exclude_models_by_prefix",
       .title = "Set aside the models with a prefix",
       .toolset = "reasoning",
       .role = Role::kViewer,
       .risk = mcp::Risk::kServerStateWrite,
       .description = exclusion_description("the models with a prefix"),
       .example = R"({"prefix": "stg_", "reason": "Staging copies."})"},
      exclusion_arguments(ExclusionArgument("prefix", &ExclusionArguments::text, "Such as stg_.")),
      std::bind_front(exclude, std::ref(feature),
                      [](const ExclusionArguments& given, Text name, Text) {
                        return !given.text.empty() && name.starts_with(given.text);
                      })));
  registry.add(mcp::make_tool<ExclusionArguments>(
      {.name = "exclude_module",
       .title = "Set aside a module's models",
       .toolset = "reasoning",
       .role = Role::kViewer,
       .risk = mcp::Risk::kServerStateWrite,
       .description = exclusion_description("a module's models"),
       .example = R"({"module": "staging", "reason": "Staging copies."})"},
      exclusion_arguments(
          ExclusionArgument("module", &ExclusionArguments::text, "As the search named it.")),
      std::bind_front(exclude, std::ref(feature),
                      [](const ExclusionArguments& given, Text, Text module) {
                        return !module.empty() && given.text == module;
                      })));
  registry.add(mcp::make_tool<ExclusionArguments>(
      {.name = "exclude_all_discovered_except",
       .title = "Set aside all models but some",
       .toolset = "reasoning",
       .role = Role::kViewer,
       .risk = mcp::Risk::kServerStateWrite,
       .description = exclusion_description("all models but some"),
       .example = R"({"keep": ["flights"], "reason": "Only flights has delays."})"},
      exclusion_arguments(
          ExclusionArgument("keep", &ExclusionArguments::names, "Those that matter.")),
      std::bind_front(exclude, std::ref(feature),
                      [](const ExclusionArguments& given, Text name, Text) {
                        return !contains(given.names, name);
                      })));
}

}  // namespace assay::reports
