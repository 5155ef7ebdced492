#include "base/nearest.h"
#include "base/text.h"
#include "features/reports/tools/context.h"
#include "toolkit/paging.h"
#include "toolkit/queries.h"

namespace assay::reports {
namespace {

struct Arguments {
  std::string text;
  std::vector<std::string> names;
  std::string reason;
  std::string analysis_id;
};
using A = mcp::Argument<Arguments>;
// Whether a discovered model, with its module, is one to exclude.
using Choice = std::function<bool(const Arguments&, const std::string&, const std::string&)>;

json::Object exclude(ReportContext& feature, Arguments given, const Choice& chooses,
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

}  // namespace

void add_exclusion_tools(mcp::Registry& registry, ReportContext& feature) {
  const auto add = [&](const char* name, const std::string& what, A argument, Choice chooses) {
    registry.add(mcp::make_tool<Arguments>(
        {.name = name,
         .title = "Set aside " + what,
         .toolset = "reasoning",
         .role = Role::kViewer,
         .risk = mcp::Risk::kServerStateWrite,
         .description = "Exempt " + what +
                        " from the rule that a report examines all that its searches found."},
        {std::move(argument).required(), A("reason", &Arguments::reason, "Why, for the audit log."),
         analysis_argument<Arguments>()},
        [&feature, chooses = std::move(chooses)](const Arguments& given, mcp::Call& call) {
          return exclude(feature, given, chooses, call);
        }));
  };
  using Text = const std::string&;
  add("record_model_exclusion", "one model",
      A("model_name", &Arguments::text, "As the search named it."),
      [](const Arguments& given, Text name, Text) { return plain_name(given.text) == name; });
  add("record_model_exclusion_batch", "several models",
      A("model_names", &Arguments::names, "As the search named them."),
      [](const Arguments& given, Text name, Text) { return contains(given.names, name); });
  add("exclude_models_by_prefix", "the models with a prefix",
      A("prefix", &Arguments::text, "Such as stg_."), [](const Arguments& given, Text name, Text) {
        return !given.text.empty() && name.starts_with(given.text);
      });
  add("exclude_module", "a module's models",
      A("module", &Arguments::text, "As the search named it."),
      [](const Arguments& given, Text, Text module) {
        return !module.empty() && given.text == module;
      });
  add("exclude_all_discovered_except", "all models but some",
      A("keep", &Arguments::names, "Those that matter."),
      [](const Arguments& given, Text name, Text) { return !contains(given.names, name); });
}

}  // namespace assay::reports
