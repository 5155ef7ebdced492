#pragma once

#include <string>
#include <vector>

namespace assay::reports {

// A report as its author gives it.
struct Draft {
  enum class Layout : std::uint8_t { kDashboard, kResearch, kStory, kAnswer };

  struct Card {
    std::string label;
    std::string value;
    std::string hint;
  };

  Layout layout = Layout::kDashboard;
  std::string title;
  std::string deck;
  std::string markdown;
  std::string category;
  std::vector<std::string> authors;
  std::string published;
  std::vector<Card> cards;
  std::vector<std::string> takeaways;
  std::vector<std::pair<std::string, std::string>> footnotes;  // Id and text.
  std::string hero_image;
  std::string hero_chart;
  std::string action_label;
  std::string action_link;
  std::vector<std::string> result_ids;  // Cited for the whole report.
};

}  // namespace assay::reports
