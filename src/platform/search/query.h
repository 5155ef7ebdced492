#pragma once

#include <array>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <functional>
#include "platform/search/index.h"
#include "platform/search/thesaurus.h"

namespace assay::search {

// A score for each document of an index. 0 is no match.
using Scores = std::vector<float>;

struct Match {
  std::size_t document = 0;
  float score = 0;
};

// Every match, best first.
std::vector<Match> ranked(const Scores& scores);

// A question, read against one or more indexes as if they were one, so that their scores compare.
//
// Each word has readings: itself, what a thesaurus gives, and its respellings. A document earns a
// word's best reading only, so having many synonyms is worth no more than having one.
class Query {
 public:
  static constexpr std::size_t kMaxBytes = 2000;

  // Throws TOO_LARGE beyond kMaxBytes. The general thesaurus is always used.
  Query(std::string_view text, std::span<const Index* const> indexes,
        std::span<const Thesaurus* const> thesauri = {});

  // How many of its words no document has in any reading.
  std::size_t unknown_words() const { return unknown_words_; }

  // Given each document's credit for one word, it sets what each may borrow from related ones.
  using Lend = std::function<void(const Scores& own, Scores& borrowed)>;
  // A document that has no word of its own borrows nothing.
  Scores score(const Index& index, const Lend& lend = {}) const;

 private:
  class Reader;

  struct Reading {
    std::vector<std::string> terms;  // A document must have them all.
    float weight = 0;
  };

  std::vector<std::vector<Reading>> words_;
  std::size_t unknown_words_ = 0;
};

// Every match of a question in a single index, best first.
inline std::vector<Match> rank(std::string_view text, const Index& index) {
  return ranked(Query(text, std::array{&index}).score(index));
}

}  // namespace assay::search
