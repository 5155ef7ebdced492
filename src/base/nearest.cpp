#include "base/nearest.h"

#include <algorithm>
#include <numeric>

#include "base/text.h"

namespace assay {

std::size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<std::size_t> older(b.size() + 1);
  std::vector<std::size_t> previous(b.size() + 1);
  std::vector<std::size_t> row(b.size() + 1);
  std::iota(previous.begin(), previous.end(), 0);
  for (std::size_t i = 1; i <= a.size(); ++i) {
    row[0] = i;
    for (std::size_t j = 1; j <= b.size(); ++j) {
      const std::size_t substitution = previous[j - 1] + (a[i - 1] == b[j - 1] ? 0 : 1);
      row[j] = std::min({previous[j] + 1, row[j - 1] + 1, substitution});
      if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1]) {
        row[j] = std::min(row[j], older[j - 2] + 1);
      }
    }
    older.swap(previous);
    previous.swap(row);
  }
  return previous.back();
}

std::vector<std::string> nearest(std::string_view wanted, std::span<const std::string> choices,
                                 std::size_t limit) {
  // Comparing is quadratic, and no real name is longer than this.
  constexpr std::size_t kComparedBytes = 128;
  const std::string target = to_lower(wanted.substr(0, kComparedBytes));
  std::vector<std::pair<double, std::string_view>> ranked;
  for (const std::string& choice : choices) {
    const std::string name = to_lower(std::string_view(choice).substr(0, kComparedBytes));
    const auto longer = std::max<std::size_t>({target.size(), name.size(), 1});
    double distance =
        static_cast<double>(edit_distance(target, name)) / static_cast<double>(longer);
    if (name.find(target) != std::string::npos || target.find(name) != std::string::npos) {
      distance /= 2;
    }
    ranked.emplace_back(distance, choice);
  }
  std::ranges::sort(ranked);
  std::vector<std::string> best;
  for (const auto& [distance, choice] : ranked) {
    if (best.size() == limit) break;
    if (!contains(best, choice)) best.emplace_back(choice);
  }
  return best;
}

std::string nearest_hint(std::string_view wanted, std::span<const std::string> choices) {
  if (choices.empty()) return {};
  return "Nearest: " + join(nearest(wanted, choices), ", ") + ".";
}

}  // namespace assay
