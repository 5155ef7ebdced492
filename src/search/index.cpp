#include "search/index.h"

#include <algorithm>
#include <cmath>
#include <set>

#include "base/nearest.h"
#include "search/terms.h"

namespace assay::search {
namespace {

// BM25's customary k1 and b.
constexpr double kSaturation = 1.2;
constexpr double kLengthPenalty = 0.75;

constexpr double kTypoTrust = 0.5;
constexpr std::size_t kShortestTypo = 4;
constexpr std::size_t kQueryBytes = 1024;

bool is_typo_of(const std::string& typed, const std::string& term) {
  return typed.size() >= kShortestTypo && std::abs(std::ssize(typed) - std::ssize(term)) <= 1 &&
         edit_distance(typed, term) == 1;
}

}  // namespace

void Index::add(std::span<const Field> fields) {
  const std::size_t document = lengths_.size();
  double length = 0;
  for (const Field& field : fields) {
    for (const std::string& term : terms_of(field.text)) {
      std::vector<Posting>& postings = postings_[term];
      if (postings.empty() || postings.back().document != document)
        postings.push_back({document, 0});
      postings.back().frequency += field.weight;
      length += field.weight;
    }
  }
  lengths_.push_back(length);
  total_length_ += length;
}

std::vector<Match> Index::search(std::string_view query, std::size_t limit) const {
  std::vector<double> scores(lengths_.size());
  const std::vector<std::string> words = terms_of(query.substr(0, kQueryBytes));
  for (const std::string& word : std::set(words.begin(), words.end())) {
    if (const auto exact = postings_.find(word); exact != postings_.end()) {
      score(exact->second, 1, scores);
      continue;
    }
    for (const auto& [term, postings] : postings_) {
      if (is_typo_of(word, term)) score(postings, kTypoTrust, scores);
    }
  }
  std::vector<Match> matches;
  for (std::size_t document = 0; document < scores.size(); ++document) {
    if (scores[document] > 0) matches.push_back({document, scores[document]});
  }
  std::ranges::sort(matches, [](const Match& a, const Match& b) {
    return std::pair(b.score, a.document) < std::pair(a.score, b.document);
  });
  matches.resize(std::min(limit, matches.size()));
  return matches;
}

void Index::score(const std::vector<Posting>& postings, double trust,
                  std::vector<double>& scores) const {
  const auto documents = static_cast<double>(lengths_.size());
  const auto holders = static_cast<double>(postings.size());
  const double rarity = std::log1p((documents - holders + 0.5) / (holders + 0.5));
  for (const auto& [document, frequency] : postings) {
    const double relative_length = lengths_[document] * documents / total_length_;
    const double damping = kSaturation * (1 - kLengthPenalty + (kLengthPenalty * relative_length));
    scores[document] += trust * rarity * frequency * (kSaturation + 1) / (frequency + damping);
  }
}

}  // namespace assay::search
