#include "catalog/finder/coverage.h"

#include <map>

#include "base/text.h"
#include "search/terms.h"

namespace assay::catalog {
namespace {

constexpr std::size_t kConsidered = 40;
constexpr std::size_t kMaxMetrics = 3;

using Terms = std::vector<std::string>;

bool is_general(const std::string& word) {
  static const Terms general = search::terms_of(
      "total overall sum amount number count top best most least highest lowest biggest largest "
      "trend chart plot graph "
      "report compare comparison breakdown break broken down split group grouped per over across "
      "between since last "
      "past previous next current latest recent today yesterday now time date period far all list "
      "see metric data "
      "during until ago change make made "
      "january february march april may june july august september october november december q1 q2 "
      "q3 q4");
  return is_digit(word.front()) || contains(general, search::stem(word));
}

std::string grain_of(const std::string& word) {
  if (word == "daily") return "day";
  if (is_one_of(word, {"annual", "annually"})) return "year";
  for (const std::string grain : {"hour", "day", "week", "month", "quarter", "year"}) {
    if (word == grain || word == grain + "s" || word == grain + "ly") return grain;
  }
  return "";
}

// Without the cube, or the entities, that it starts with.
std::string_view own_name(std::string_view name) {
  const std::size_t cut = name.rfind("__");
  return name.substr(cut == std::string_view::npos ? name.rfind('.') + 1 : cut + 2);
}

Terms naming(const Entry& metric) {
  return search::terms_of(metric.name + " " + metric.label + " " + metric.synonyms);
}

class Matcher {
 public:
  explicit Matcher(std::string_view question) {
    std::string before;
    for (auto word = search::take_word(question); !word.empty();
         word = search::take_word(question)) {
      const std::string folded = search::fold(word);
      const std::string grain = grain_of(folded);
      // "last month" is a range, and "by month" or "monthly" a grouping.
      if (!grain.empty() &&
          (folded.ends_with("ly") || is_one_of(before, {"by", "per", "each", "every", "and"})))
        grain_ = grain;
      before = folded;
      if (search::is_filler(folded)) continue;
      asked_.push_back(search::stem(folded));
      if (grain.empty() && !is_general(folded) && open_.try_emplace(asked_.back(), folded).second)
        order_.push_back(asked_.back());
    }
  }

  Coverage match(std::span<const Hit> all) && {
    std::vector<const Hit*> hits;
    for (const Hit& hit : all) {
      if (hit.entry->kind == Entry::Kind::kMetric && hits.size() < kConsidered)
        hits.push_back(&hit);
    }
    const std::map<std::string, std::string> topics = open_;
    const Hit* first = best(hits, nullptr);
    if (first != nullptr) choose(*first, hits);
    for (const std::string& term : order_) {
      const bool is_open = open_.contains(term);
      (is_open ? coverage_.uncovered : coverage_.covered).push_back(topics.at(term));
      const auto is_candidate = [&](const Hit* hit) {
        return !hit->entry->is_executable && contains(naming(*hit->entry), term);
      };
      if (is_open && std::ranges::any_of(hits, is_candidate))
        coverage_.provisional.push_back(topics.at(term));
    }
    return std::move(coverage_);
  }

 private:
  std::size_t count_open(const Terms& terms) const {
    return std::ranges::count_if(open_,
                                 [&](const auto& topic) { return contains(terms, topic.first); });
  }

  // The one that covers the most; then the one with the fewest words that were not asked for.
  const Hit* best(std::span<const Hit* const> hits, const Hit* first) const {
    const Hit* chosen = nullptr;
    std::pair<std::size_t, std::ptrdiff_t> most;
    for (const Hit* hit : hits) {
      const Entry& entry = *hit->entry;
      Terms terms = naming(entry);
      const bool goes_with_first =
          first == nullptr ||
          (hit->catalog == first->catalog &&
           std::ranges::all_of(coverage_.dimensions, [&](const std::string& name) {
             return std::ranges::any_of(entry.columns, [&](const Column& column) {
               return name.starts_with(column.name);
             });
           }));
      if (!entry.is_executable || !goes_with_first || count_open(terms) == 0) continue;
      for (const Column& column :
           first == nullptr ? std::span(entry.columns) : std::span<const Column>())
        std::ranges::move(search::terms_of(own_name(column.name)), std::back_inserter(terms));
      const auto unasked =
          std::ranges::count_if(search::terms_of(own_name(entry.name)),
                                [&](const std::string& term) { return !contains(asked_, term); });
      const std::pair merit(count_open(terms), -unasked);
      if (chosen != nullptr && merit <= most) continue;
      chosen = hit;
      most = merit;
    }
    return chosen;
  }

  void close(const Terms& terms) {
    for (const std::string& term : terms) open_.erase(term);
  }

  void choose(const Hit& first, std::span<const Hit* const> hits) {
    const Entry& entry = *first.entry;
    coverage_.metrics.push_back(entry.name);
    close(naming(entry));
    for (const Column& column : entry.columns) {
      if (column.type == "time" && !grain_.empty())
        coverage_.dimensions.push_back(column.name + "__" + grain_);
      if (column.type == "time" || count_open(search::terms_of(own_name(column.name))) == 0)
        continue;
      coverage_.dimensions.push_back(column.name);
      close(search::terms_of(column.name));
    }
    while (coverage_.metrics.size() < kMaxMetrics) {
      const Hit* next = best(hits, &first);
      if (next == nullptr) break;
      coverage_.metrics.push_back(next->entry->name);
      close(naming(*next->entry));
    }
    close(search::terms_of(entry.description));
    // One word in common with a long question is chance.
    if (open_.size() * 3 <= order_.size() * 2) return;
    coverage_ = {};
    for (const std::string& term : order_) open_.try_emplace(term);
  }

  Terms asked_;
  Terms order_;
  std::map<std::string, std::string> open_;  // Each topic's word, by its term.
  std::string grain_;
  Coverage coverage_;
};

}  // namespace

std::string_view Coverage::route() const {
  if (metrics.empty()) return "semantic_coverage_gap";
  return uncovered.empty() ? "semantic_ready" : "hybrid_ready";
}

Coverage cover(std::string_view question, std::span<const Hit> hits) {
  return Matcher(question).match(hits);
}

}  // namespace assay::catalog
