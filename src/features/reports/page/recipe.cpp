#include "features/reports/page/recipe.h"

#include "base/json_record.h"

namespace assay::reports {
namespace {

// Users' stores hold these keys: add to them, and never rename.
constexpr auto kDraftTexts = std::to_array<std::pair<const char*, std::string Draft::*>>({
    {"title", &Draft::title},
    {"deck", &Draft::deck},
    {"markdown", &Draft::markdown},
    {"category", &Draft::category},
    {"published", &Draft::published},
    {"hero_image", &Draft::hero_image},
    {"hero_chart", &Draft::hero_chart},
    {"action_label", &Draft::action_label},
    {"action_link", &Draft::action_link},
});
constexpr auto kDraftLists =
    std::to_array<std::pair<const char*, std::vector<std::string> Draft::*>>({
        {"authors", &Draft::authors},
        {"takeaways", &Draft::takeaways},
        {"result_ids", &Draft::result_ids},
    });

}  // namespace

json::Object Recipe::encode() const {
  json::Object stored = {{"layout", static_cast<int>(draft.layout)},
                         {"limitations", json::strings(limitations)},
                         {"written_for", written_for},
                         {"first_id", first_id}};
  for (const auto& [key, member] : kDraftTexts) stored[key] = draft.*member;
  for (const auto& [key, member] : kDraftLists) stored[key] = json::strings(draft.*member);
  json::Array cards;
  for (const Draft::Card& card : draft.cards)
    cards.push_back(
        json::Object{{"label", card.label}, {"value", card.value}, {"hint", card.hint}});
  stored["cards"] = std::move(cards);
  json::Array footnotes;
  for (const auto& [id, text] : draft.footnotes)
    footnotes.push_back(json::Object{{"id", id}, {"text", text}});
  stored["footnotes"] = std::move(footnotes);
  return stored;
}

Recipe Recipe::decode(json::Value encoded) {
  const json::Record stored(std::move(encoded));
  Recipe recipe{.draft = {.layout = static_cast<Draft::Layout>(stored.integer("layout"))},
                .limitations = stored.texts("limitations"),
                .written_for = stored.object("written_for"),
                .first_id = stored.text("first_id")};
  Draft& draft = recipe.draft;
  for (const auto& [key, member] : kDraftTexts) draft.*member = stored.text(key);
  for (const auto& [key, member] : kDraftLists) draft.*member = stored.texts(key);
  for (const json::Value& each : stored.list("cards")) {
    const json::Record card(each);
    draft.cards.push_back({card.text("label"), card.text("value"), card.text("hint")});
  }
  for (const json::Value& each : stored.list("footnotes")) {
    const json::Record footnote(each);
    draft.footnotes.emplace_back(footnote.text("id"), footnote.text("text"));
  }
  return recipe;
}

}  // namespace assay::reports
