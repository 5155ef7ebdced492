#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

namespace assay::search {

struct FieldKind {
  float weight = 1;
  float length_penalty = 0.75;  // BM25's b: from 0, for none, to 1.
  float usual_length = 0;       // In words. Without it, the average in the index.
};

struct TextHash {
  using is_transparent = void;  // NOLINT(readability-identifier-naming): the standard's name.
  std::size_t operator()(std::string_view text) const {
    return std::hash<std::string_view>()(text);
  }
};

template <class Value>
using TextMap = std::unordered_map<std::string, Value, TextHash, std::equal_to<>>;

// Which documents have each term, and how strongly by BM25F. It never changes, so any number of
// threads may read it. Documents are numbered from 0 in the order of adding.
class Index {
 public:
  struct Posting {
    std::uint32_t document;
    float strength;  // From 0 to 1.
  };

  std::size_t size() const { return documents_; }
  // The documents that have `term`, in order.
  std::span<const Posting> postings(std::string_view term) const;
  // The terms of the words that are at most `slips` typing slips from the folded `word`.
  std::vector<std::string> terms_near(std::string_view word, std::size_t slips) const;
  // The terms of the words that start with `word`.
  std::vector<std::string> terms_starting(std::string_view word) const;

 private:
  friend class IndexBuilder;

  struct Word {
    std::string text;
    std::uint32_t letters;  // A bit for each letter that the word has.
  };

  std::size_t documents_ = 0;
  TextMap<std::uint32_t> terms_;
  std::vector<std::size_t> starts_;  // Of each term's postings, and one past the last.
  std::vector<Posting> postings_;
  std::vector<Word> words_;  // Sorted.
};

class IndexBuilder {
 public:
  explicit IndexBuilder(std::vector<FieldKind> fields);

  // Adds text to the current document. `field` is an index into the constructor's kinds.
  void add(std::size_t field, std::string_view text);
  void end_document();
  Index finish() &&;

 private:
  struct Count {
    std::uint32_t term;
    std::uint16_t field;
    std::uint16_t times;
  };

  const std::vector<std::uint32_t>& terms_of(std::string_view word);

  std::vector<FieldKind> fields_;
  Index index_;
  TextMap<std::vector<std::uint32_t>> spellings_;
  std::vector<Count> counts_;
  std::vector<std::size_t> ends_;       // Of each document's counts.
  std::vector<std::size_t> latest_;     // For each term, one past its latest count.
  std::vector<std::uint32_t> lengths_;  // Of each document's fields.
};

}  // namespace assay::search
