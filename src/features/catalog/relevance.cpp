#include "features/catalog/relevance.h"

#include <algorithm>

#include <bit>

#include "base/text.h"
#include "platform/search/terms.h"

namespace assay::catalog {
namespace {

// One column that fits says more than the same words spread over many.
constexpr float kBestColumnShare = 0.15F;
// A model says little of what goes without saying: that is in its parents, and all over its folder.
constexpr float kParentShare = 0.3F;
constexpr float kChildShare = 0.35F;
constexpr float kFolderShare = 0.6F;

constexpr float kSamenessCost = 0.3F;
constexpr std::size_t kVariedHits = 30;

void lend(const Catalog::Relations& relations, const search::Scores& own,
          search::Scores& borrowed) {
  std::ranges::fill(borrowed, 0);
  for (const auto& [parent, child] : relations.edges) {
    borrowed[child] = std::max(borrowed[child], kParentShare * own[parent]);
    borrowed[parent] = std::max(borrowed[parent], kChildShare * own[child]);
  }
  search::Scores shares(relations.folder_sizes.size());
  for (std::size_t at = 0; at < own.size(); ++at) shares[relations.folders[at]] += own[at];
  for (std::size_t folder = 0; folder < shares.size(); ++folder)
    shares[folder] *= kFolderShare / (relations.folder_sizes[folder] + 1);
  for (std::size_t at = 0; at < own.size(); ++at) borrowed[at] += shares[relations.folders[at]];
}

// The hashes of the words of its name, apart from those of its layer and grain.
std::vector<std::size_t> subject_of(const Entry& entry) {
  std::vector<std::size_t> words;
  std::string_view rest = entry.name;
  for (std::string_view word = search::take_word(rest); !word.empty();
       word = search::take_word(rest)) {
    if (!is_one_of(word, {"api", "fct", "int", "stg", "dim", "by", "hourly", "daily", "weekly",
                          "monthly", "quarterly", "yearly", "latest"}))
      words.push_back(search::TextHash()(word));
  }
  return words;
}

// Sorts as a stable sort would, in half the time. A positive float's bits are in its order.
void sort_by_score(std::vector<Hit>& hits) {
  std::vector<std::uint64_t> keys;
  keys.reserve(hits.size());
  for (const Hit& hit : hits)
    keys.push_back((std::uint64_t{~std::bit_cast<std::uint32_t>(hit.score)} << 32U) | keys.size());
  std::ranges::sort(keys);
  std::vector<Hit> sorted;
  sorted.reserve(hits.size());
  for (const std::uint64_t key : keys) sorted.push_back(hits[static_cast<std::uint32_t>(key)]);
  hits = std::move(sorted);
}

float likeness(std::span<const std::size_t> a, std::span<const std::size_t> b) {
  const auto shared = static_cast<float>(
      std::ranges::count_if(a, [&](std::size_t word) { return contains(b, word); }));
  return shared / std::max(1.0F, static_cast<float>(std::max(a.size(), b.size())));
}

}  // namespace

search::Scores score_entries(const Catalog& catalog, const search::Query& query,
                             const search::Scores& columns) {
  search::Scores scores =
      query.score(catalog.index(), std::bind_front(lend, std::cref(catalog.relations())));
  for (std::size_t at = 0; at < scores.size(); ++at) {
    const std::span own(columns.data() + catalog.first_column(at),
                        columns.data() + catalog.first_column(at + 1));
    if (scores[at] > 0 && !own.empty()) scores[at] += kBestColumnShare * std::ranges::max(own);
  }
  return scores;
}

void rank_with_variety(std::vector<Hit>& hits) {
  sort_by_score(hits);
  struct Candidate {
    Hit* hit;
    std::vector<std::size_t> subject;
    float full_score;
  };
  std::vector<Candidate> open;
  for (Hit& hit : std::span(hits).first(std::min(hits.size(), kVariedHits)))
    open.push_back({&hit, subject_of(*hit.entry), hit.score});
  if (open.empty()) return;
  // The hits that lose score stay ahead of the hits that were not compared.
  const float floor = hits.size() > kVariedHits ? hits[kVariedHits].score : 0;
  while (!open.empty()) {
    const auto next =
        std::ranges::max_element(open, {}, [](const Candidate& each) { return each.hit->score; });
    const std::vector<std::size_t> chosen = std::move(next->subject);
    open.erase(next);
    for (const Candidate& other : open) {
      const float alike = likeness(chosen, other.subject);
      other.hit->score = std::max(
          floor, std::min(other.hit->score, other.full_score * (1 - (kSamenessCost * alike))));
    }
  }
  std::stable_sort(hits.begin(),
                   hits.begin() + std::min<std::ptrdiff_t>(std::ssize(hits), kVariedHits),
                   [](const Hit& a, const Hit& b) { return a.score > b.score; });
}

}  // namespace assay::catalog
