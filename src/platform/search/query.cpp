#include "platform/search/query.h"

#include <fmt/core.h>

#include <cmath>
#include <utility>

#include "base/error.h"
#include "base/text.h"
#include "platform/search/terms.h"

namespace assay::search {
namespace {

using Terms = std::vector<std::string>;

// How much of its weight a respelling keeps.
constexpr float kJoinedTrust = 0.9F;
constexpr float kTypoTrust = 0.8F;
constexpr float kGuessTrust = 0.5F;

constexpr std::size_t kShortestPart = 3;
constexpr std::size_t kShortestTypo = 4;
constexpr std::size_t kShortestDoubleTypo = 8;
constexpr std::size_t kLongestRespelled = 30;

// What a document keeps of its score when it has next to none of the question's words.
constexpr float kLeastCoverage = 0.55F;

// Raises `best` for the documents that have all of `terms`, and adds the new ones to `holders`.
void credit(const Index& index, const Terms& terms, float weight, Scores& best,
            std::vector<std::uint32_t>& holders) {
  std::vector<std::span<const Index::Posting>> lists;
  lists.reserve(terms.size());
  for (const std::string& term : terms) lists.push_back(index.postings(term));
  std::ranges::sort(lists, {}, [](const auto& list) { return list.size(); });
  for (auto [document, strength] : lists.front()) {
    for (const auto& others : std::span(lists).subspan(1)) {
      const auto found = std::ranges::lower_bound(others, document, {}, &Index::Posting::document);
      strength = found != others.end() && found->document == document
                     ? std::min(strength, found->strength)
                     : 0;
    }
    if (strength > 0 && best[document] == 0) holders.push_back(document);
    best[document] = std::max(best[document], weight * strength);
  }
}

}  // namespace

class Query::Reader {
 public:
  Reader(std::string_view text, std::span<const Index* const> indexes) : indexes_(indexes) {
    for (std::string_view word = take_word(text); !word.empty(); word = take_word(text)) {
      std::string folded = fold(word);
      words_.push_back({.written = word, .term = stem(folded), .is_filler = is_filler(folded)});
      words_.back().folded = std::move(folded);
    }
    for (const Index* index : indexes) documents_ += index->size();
    for (std::size_t at = 0; at < words_.size(); ++at) {
      if (!words_[at].is_filler) offer(at, 1, {words_[at].term}, 1);
    }
    for (std::size_t at = 0; at + 1 < words_.size(); ++at) {
      // "sign up" for signup, but not "a part" for apart.
      if (!words_[at].is_filler)
        offer(at, 2, {stem(words_[at].folded + words_[at + 1].folded)}, kJoinedTrust);
    }
  }

  void consult(const Thesaurus& thesaurus) {
    for (std::size_t first = 0; first < words_.size(); ++first) {
      std::string stems;
      for (std::size_t count = 1;
           count <= Thesaurus::kLongestPhrase && first + count <= words_.size(); ++count) {
        stems.append(count > 1 ? " " : "").append(words_[first + count - 1].term);
        for (const auto& [terms, trust] : thesaurus.meanings_of(stems))
          offer(first, count, terms, trust);
      }
    }
  }

  void finish(Query& query) && {
    bool has_sure_word = false;
    std::vector<std::string_view> seen;
    for (std::size_t at = 0; at < words_.size(); ++at) {
      if (!words_[at].is_filler && contains(seen, words_[at].term)) continue;
      seen.emplace_back(words_[at].term);
      has_sure_word = has_sure_word || (!words_[at].is_filler && holders(words_[at].term) > 0);
      if (!words_[at].is_filler) respell(at);
      if (!words_[at].readings.empty()) {
        query.words_.push_back(std::move(words_[at].readings));
      } else if (!words_[at].is_filler) {
        ++query.unknown_words_;
      }
    }
    // Where words are unknown and the rest are guesses, the question is about something else.
    if (!has_sure_word && query.unknown_words_ >= query.words_.size()) query.words_.clear();
  }

 private:
  struct Word {
    std::string_view written;
    std::string folded;
    std::string term;
    bool is_filler = false;
    std::vector<Reading> readings;
  };

  std::size_t holders(const std::string& term) const {
    const auto [count, is_new] = holders_.try_emplace(term);
    if (!is_new) return count->second;
    for (const Index* index : indexes_) count->second += index->postings(term).size();
    return count->second;
  }

  // 0 when no document has it.
  float rarity(const std::string& term) const {
    const auto count = static_cast<float>(holders(term));
    if (count == 0) return 0;
    return std::log1p((static_cast<float>(documents_) - count + 0.5F) / (count + 0.5F));
  }

  // `terms` may stand for `count` words from `first`, which share their weight.
  void offer(std::size_t first, std::size_t count, const Terms& terms, float trust) {
    float weight = 0;
    for (const std::string& term : terms) {
      const float own = rarity(term);
      if (own == 0) return;
      weight = std::max(weight, own);
    }
    std::vector<Word*> meant;
    for (Word& word : std::span(words_).subspan(first, count)) {
      if (!word.is_filler) meant.push_back(&word);
    }
    if (meant.empty()) meant.push_back(&words_[first]);
    // A rare synonym must not outweigh the word that was asked for.
    if (const float asked = count == 1 ? rarity(words_[first].term) : 0; asked > 0)
      weight = std::min(weight, asked);
    weight *= trust / std::sqrt(static_cast<float>(meant.size()));
    for (Word* word : meant) {
      const auto same = std::ranges::find(word->readings, terms, &Reading::terms);
      if (same == word->readings.end()) {
        word->readings.push_back({terms, weight});
      } else {
        same->weight = std::max(same->weight, weight);
      }
    }
  }

  void offer_near(std::size_t at, std::size_t slips, float trust) {
    for (const Index* index : indexes_) {
      for (std::string& term : index->terms_near(words_[at].folded, slips))
        offer(at, 1, {std::move(term)}, trust);
    }
  }

  void respell(std::size_t at) {
    const Word& word = words_[at];
    const std::string& text = word.folded;
    const bool is_known = !word.readings.empty();
    Terms parts = terms_of(join(parts_of(word.written), " "));
    if (parts.size() > 1) offer(at, 1, parts, kJoinedTrust);
    if (text.size() < kShortestTypo || text.size() > kLongestRespelled ||
        std::ranges::any_of(text, is_digit))
      return;

    for (std::size_t cut = kShortestPart; cut + kShortestPart <= text.size(); ++cut)
      offer(at, 1, {stem(text.substr(0, cut)), stem(text.substr(cut))}, kGuessTrust);
    // The slip may also be the documents'.
    if (!is_known || text.size() >= kShortestDoubleTypo)
      offer_near(at, 1, is_known ? kGuessTrust : kTypoTrust);
    if (is_known) return;
    for (const Index* index : indexes_) {
      for (std::string& term : index->terms_starting(text))
        offer(at, 1, {std::move(term)}, kGuessTrust);
    }
    if (word.readings.empty() && text.size() >= kShortestDoubleTypo) offer_near(at, 2, kTypoTrust);
  }

  std::span<const Index* const> indexes_;
  mutable TextMap<std::size_t> holders_;  // Each of many indexes may offer the same term.
  std::size_t documents_ = 0;
  std::vector<Word> words_;
};

Query::Query(std::string_view text, std::span<const Index* const> indexes,
             std::span<const Thesaurus* const> thesauri) {
  if (text.size() > kMaxBytes) {
    throw Error(ErrorCode::kTooLarge, fmt::format("query is longer than {} bytes.", kMaxBytes),
                "Give a few words.");
  }
  Reader reader(text, indexes);
  reader.consult(Thesaurus::general());
  for (const Thesaurus* thesaurus : thesauri) reader.consult(*thesaurus);
  std::move(reader).finish(*this);
}

Scores Query::score(const Index& index, const Lend& lend) const {
  Scores totals(index.size());
  Scores best(index.size());
  Scores borrowed(lend ? index.size() : 0);
  Scores all_borrowed(borrowed.size());
  std::vector<std::uint16_t> covered(index.size());
  std::vector<std::uint32_t> matches;
  std::vector<std::uint32_t> holders;
  for (const std::vector<Reading>& readings : words_) {
    for (const auto& [terms, weight] : readings) credit(index, terms, weight, best, holders);
    if (lend) lend(best, borrowed);
    // Without indexes, which are checked, the compiler can do several documents at once.
    std::ranges::transform(borrowed, best, borrowed.begin(),
                           [](float lent, float own) { return std::max(lent, own) - own; });
    std::ranges::transform(all_borrowed, borrowed, all_borrowed.begin(), std::plus());
    for (const std::uint32_t document : holders) {
      totals[document] += std::exchange(best[document], 0);
      if (covered[document]++ == 0) matches.push_back(document);
    }
    holders.clear();
  }
  for (const std::uint32_t document : matches) {
    const float coverage =
        static_cast<float>(covered[document]) / static_cast<float>(words_.size());
    if (lend) totals[document] += all_borrowed[document];
    totals[document] *= kLeastCoverage + ((1 - kLeastCoverage) * coverage);
  }
  return totals;
}

std::vector<Match> ranked(const Scores& scores) {
  std::vector<Match> matches;
  for (std::size_t document = 0; document < scores.size(); ++document) {
    if (scores[document] > 0) matches.push_back({document, scores[document]});
  }
  std::ranges::stable_sort(matches, std::greater(), &Match::score);
  return matches;
}

}  // namespace assay::search
