#include "features/catalog/dbt/outcomes.h"

#include "base/text.h"
#include "platform/watched_files/json_cursor.h"

namespace assay::catalog::dbt {
namespace {

using watched_files::JsonCursor;

std::pair<std::string, Outcome> read_result(JsonCursor fields) {
  std::string id;
  Outcome outcome;
  const auto read_step = [&](std::string_view key, JsonCursor value) {
    if (key == "completed_at") outcome.at = std::max(outcome.at, std::string(value.text()));
  };
  fields.members([&](std::string_view key, JsonCursor value) {
    if (key == "unique_id") id = value.text();
    if (key == "status") outcome.status = to_lower(value.text());
    if (key == "failures") outcome.failures = parse_number<std::int64_t>(value.text());
    if (key == "max_loaded_at") outcome.max_loaded_at = value.text();
    if (key == "snapshotted_at") outcome.at = value.text();
    if (key == "timing") value.items([&](JsonCursor step) { step.members(read_step); });
  });
  return {std::move(id), std::move(outcome)};
}

}  // namespace

Outcomes read_outcomes(watched_files::Artifact artifact) {
  Outcomes outcomes;
  std::string generated_at;
  std::string command;
  bool has_results = false;
  JsonCursor::read(artifact, [&](JsonCursor root) {
    root.members([&](std::string_view section, JsonCursor content) {
      if (section == "metadata") generated_at = content.member_text("generated_at");
      if (section == "args") command = content.member_text("which");
      if (section != "results") return;
      has_results = content.is_array();
      content.items([&](JsonCursor result) { outcomes.insert(read_result(result)); });
    });
  });
  if (!has_results) throw artifact.fault("it has no list of results");
  // These dbt commands report a success for each node, and run none.
  if (is_one_of(command, {"compile", "generate", "show"})) return {};
  for (auto& [id, outcome] : outcomes) {
    if (outcome.at.empty()) outcome.at = generated_at;
  }
  return outcomes;
}

}  // namespace assay::catalog::dbt
