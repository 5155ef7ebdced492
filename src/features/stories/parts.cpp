#include "features/stories/parts.h"

#include <map>
#include <set>

#include "base/wording.h"

namespace assay::stories {
namespace {

constexpr std::size_t kMaxScenes = 50;
constexpr std::size_t kMaxPartBytes = 16'000;

json::Object within_limit(json::Object part) {
  wording::prose("This part of the story", json::write(part), kMaxPartBytes);
  return part;
}

// A label names a topic, where a sentence says something about it.
std::string sentence(const char* argument, const std::string& text, std::size_t least) {
  std::string said = wording::prose(argument, text, 1000);
  const bool lacks_space = std::ranges::all_of(said, is_ascii) && !contains(said, ' ');
  if (display_width(said) >= least && !lacks_space && !said.ends_with(':')) return said;
  throw Error(
      ErrorCode::kInvalidArgument,
      fmt::format("{} must be a sentence of at least {} characters, with no colon at its end.",
                  argument, least),
      "Say what is so, and not what it is about.");
}

// `part` with these of `given`, which may be absent.
json::Object with_texts(json::Object part, const json::Record& given,
                        std::initializer_list<const char*> keys) {
  for (const char* key : keys) part[key] = trim(given.text(key));
  return within_limit(std::move(part));
}

}  // namespace

json::Object check_brief(const json::Record& given) {
  const std::string audience = wording::filled("audience", given.text("audience"));
  std::string plain = to_lower(audience);
  if (plain.ends_with('.')) plain.pop_back();
  if (plain.starts_with("the ")) plain.erase(0, plain.find(' ') + 1);
  if (is_one_of(plain,
                {"stakeholders", "internal and external stakeholders", "leadership", "management",
                 "anyone interested", "everyone", "team", "org", "organization", "organisation"})) {
    throw Error(ErrorCode::kInvalidArgument,
                fmt::format("The audience '{}' is too vague.", audience),
                "Name who decides. If the user has not said, ask them.");
  }
  constexpr std::size_t kShortestAction = 10;
  const std::string action(trim(given.text("required_action")));
  if (display_width(action) < kShortestAction) {
    throw Error(ErrorCode::kInvalidArgument,
                fmt::format("required_action must have at least {} characters.", kShortestAction),
                "Say what the audience should do or decide.");
  }
  const std::string tone = given.text("tone");
  return with_texts(
      {{"audience", audience},
       {"required_action", action},
       {"mechanism", wording::one_of("mechanism", given.text("mechanism"), kMechanisms)},
       {"tone", tone.empty() ? kTones.front() : wording::one_of("tone", tone, kTones)}},
      given, {"background", "biases", "weakens_case", "constraints", "success_definition"});
}

json::Object check_big_idea(const json::Record& given) {
  return with_texts({{"sentence", sentence("sentence", given.text("sentence"), 20)}}, given,
                    {"stakes"});
}

json::Object check_storyboard(const json::Record& given) {
  const auto count = std::ssize(given.list("scenes"));
  if (count < 2 || given.list("scenes").size() > kMaxScenes)
    throw Error(ErrorCode::kInvalidArgument,
                fmt::format("A storyboard has 2 to {} scenes.", kMaxScenes));
  json::Array scenes(count);
  std::set<std::string> roles;
  for (const json::Value& each : given.list("scenes")) {
    const json::Record scene(each);
    const std::int64_t index = scene.integer("index");
    if (index < 0 || index >= count || !scenes[index].is_null())
      throw Error(ErrorCode::kInvalidArgument,
                  fmt::format("The scenes must have each index from 0 to {} once.", count - 1));
    const std::string& role =
        *roles.insert(wording::one_of("role", scene.text("role"), kRoles)).first;
    scenes[index] = with_texts({{"index", index},
                                {"intent", wording::filled("intent", scene.text("intent"))},
                                {"role", role}},
                               scene, {"notes"});
  }
  for (const char* needed : {"tension", "resolution"}) {
    if (!roles.contains(needed))
      throw Error(ErrorCode::kInvalidArgument, fmt::format("No scene has the role {}.", needed),
                  "A story needs a problem, and what to do about it.");
  }
  return with_texts({{"scenes", std::move(scenes)},
                     {"narrative_order",
                      wording::one_of("narrative_order", given.text("narrative_order"), kOrders)}},
                    given, {"rationale"});
}

json::Object check_spec(const json::Record& given) {
  return with_texts(
      {{"scene_index", given.integer("scene_index")},
       {"relationship",
        wording::one_of("relationship", given.text("relationship"), kRelationships)},
       {"chart_family", wording::one_of("chart_family", given.text("chart_family"), kFamilies)},
       {"focal_element", wording::filled("focal_element", given.text("focal_element"))},
       {"action_title", sentence("action_title", given.text("action_title"), 15)},
       {"annotations", json::strings(given.texts("annotations"))}},
      given, {"deemphasize", "justification", "chart_id"});
}

json::Object check_critique(const json::Record& given) {
  if (given.list("checks").empty())
    throw Error(ErrorCode::kInvalidArgument,
                "checks is empty, and an empty checklist does not pass.",
                "Run the tests, and give each one's outcome.");
  json::Array checks;
  for (const json::Value& each : given.list("checks")) {
    const json::Record check(each);
    checks.push_back(with_texts({{"test", wording::one_of("test", check.text("test"), kTests)},
                                 {"passed", check.truth("passed")}},
                                check, {"finding", "fix"}));
  }
  json::Object critique = {{"checks", std::move(checks)}};
  for (const char* list : {"assumptions_surfaced", "weak_evidence", "alternative_interpretations"})
    critique[list] = json::strings(given.texts(list));
  return within_limit(std::move(critique));
}

}  // namespace assay::stories
