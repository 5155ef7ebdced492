#include "platform/search/index.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "base/nearest.h"
#include "base/text.h"
#include "platform/search/terms.h"

namespace assay::search {
namespace {

// BM25's k1.
constexpr float kSaturation = 2.2F;
constexpr std::size_t kLongestWord = 80;

std::uint32_t letters_of(std::string_view word) {
  std::uint32_t bits = 0;
  for (const char c : word) bits |= 1U << (static_cast<unsigned char>(c) % 32U);
  return bits;
}

bool has_at_most(std::uint32_t bits, std::size_t count) {
  for (; count > 0; --count) bits &= bits - 1;
  return bits == 0;
}

}  // namespace

std::span<const Index::Posting> Index::postings(std::string_view term) const {
  const auto found = terms_.find(term);
  if (found == terms_.end()) return {};
  return {postings_.data() + starts_[found->second], postings_.data() + starts_[found->second + 1]};
}

std::vector<std::string> Index::terms_near(std::string_view word, std::size_t slips) const {
  const std::uint32_t letters = letters_of(word);
  const auto most = static_cast<int>(slips);
  std::vector<std::string> terms;
  for (const Word& other : words_) {
    // A slip adds at most one letter and drops at most one.
    if (has_at_most(letters & ~other.letters, slips) &&
        has_at_most(other.letters & ~letters, slips) &&
        std::abs(std::ssize(other.text) - std::ssize(word)) <= most &&
        edit_distance(word, other.text) <= slips)
      terms.push_back(stem(other.text));
  }
  return terms;
}

std::vector<std::string> Index::terms_starting(std::string_view word) const {
  constexpr std::size_t kMost = 20;
  std::vector<std::string> terms;
  for (auto other = std::ranges::lower_bound(words_, word, std::less<>(), &Word::text);
       other != words_.end() && other->text.starts_with(word) && terms.size() < kMost; ++other)
    terms.push_back(stem(other->text));
  return terms;
}

IndexBuilder::IndexBuilder(std::vector<FieldKind> fields)
    : fields_(std::move(fields)), lengths_(fields_.size()) {}

// A word such as userCount is found whole, and by its parts.
const std::vector<std::uint32_t>& IndexBuilder::terms_of(std::string_view word) {
  if (const auto known = spellings_.find(word); known != spellings_.end()) return known->second;
  std::vector<std::string> forms = parts_of(word);
  std::erase_if(forms,
                [](const std::string& part) { return part.size() == 1 && !is_digit(part[0]); });
  forms.push_back(fold(word));
  std::vector<std::uint32_t> terms;
  for (const std::string& form : forms) {
    if (is_filler(form)) continue;
    const auto next = static_cast<std::uint32_t>(index_.terms_.size());
    terms.push_back(index_.terms_.try_emplace(stem(form), next).first->second);
    if (std::ranges::none_of(form, is_digit)) index_.words_.push_back({form, letters_of(form)});
  }
  latest_.resize(index_.terms_.size());
  return spellings_.emplace(word, std::move(terms)).first->second;
}

void IndexBuilder::add(std::size_t field, std::string_view text) {
  const std::size_t start = ends_.empty() ? 0 : ends_.back();
  for (std::string_view word = take_word(text); !word.empty(); word = take_word(text)) {
    if (word.size() > kLongestWord) continue;
    for (const std::uint32_t term : terms_of(word)) {
      ++lengths_[(ends_.size() * fields_.size()) + field];
      std::size_t& latest = latest_[term];
      if (latest <= start || counts_[latest - 1].field != field) {
        counts_.push_back({term, static_cast<std::uint16_t>(field), 0});
        latest = counts_.size();
      }
      if (std::uint16_t& times = counts_[latest - 1].times; times < UINT16_MAX) ++times;
    }
  }
}

void IndexBuilder::end_document() {
  ends_.push_back(counts_.size());
  lengths_.resize(lengths_.size() + fields_.size());
}

Index IndexBuilder::finish() && {
  const std::size_t kinds = fields_.size();
  // Among the documents that have the field.
  std::vector<float> usual(kinds);
  std::vector<float> filled(kinds);
  for (std::size_t at = 0; at < lengths_.size(); ++at) {
    usual[at % kinds] += static_cast<float>(lengths_[at]);
    filled[at % kinds] += lengths_[at] > 0 ? 1.0F : 0.0F;
  }
  for (std::size_t field = 0; field < kinds; ++field) {
    const float given = fields_[field].usual_length;
    usual[field] = given > 0 ? given : usual[field] / std::max(filled[field], 1.0F);
  }

  const auto for_each_count = [this](const auto& visit) {
    std::vector<std::uint32_t> last_holder(latest_.size(), UINT32_MAX);
    std::uint32_t document = 0;
    for (std::size_t at = 0; at < counts_.size(); ++at) {
      while (ends_.at(document) <= at) ++document;
      visit(counts_[at], document,
            std::exchange(last_holder[counts_[at].term], document) != document);
    }
  };
  std::vector<std::size_t>& starts = index_.starts_;
  starts.resize(latest_.size() + 1);
  for_each_count([&](const Count& count, std::uint32_t /*document*/, bool is_first) {
    if (is_first) ++starts[count.term + 1];
  });
  std::partial_sum(starts.begin(), starts.end(), starts.begin());

  index_.postings_.resize(starts.back());
  std::vector<std::size_t> ends = starts;
  for_each_count([&](const Count& count, std::uint32_t document, bool is_first) {
    if (is_first) index_.postings_[ends[count.term]++].document = document;
    const auto [weight, penalty, given_length] = fields_[count.field];
    const float length =
        static_cast<float>(lengths_[(document * kinds) + count.field]) / usual[count.field];
    index_.postings_[ends[count.term] - 1].strength +=
        weight * static_cast<float>(count.times) / (1 - penalty + (penalty * length));
  });
  for (Index::Posting& posting : index_.postings_)
    posting.strength /= posting.strength + kSaturation;

  std::vector<Index::Word>& words = index_.words_;
  std::ranges::sort(words, {}, &Index::Word::text);
  words.erase(std::ranges::unique(words, {}, &Index::Word::text).begin(), words.end());
  index_.documents_ = ends_.size();
  return std::move(index_);
}

}  // namespace assay::search
