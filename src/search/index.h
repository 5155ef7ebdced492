#pragma once

#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

namespace assay::search {

struct Field {
  std::string_view text;
  double weight = 1;
};

struct Match {
  std::size_t document = 0;  // In the order of adding, from 0.
  double score = 0;
};

// Ranks documents by BM25 over weighted fields. Any number of threads may search once adding is
// over.
class Index {
 public:
  void add(std::span<const Field> fields);

  // Best first. A word that no document has matches the words one typing slip away from it.
  std::vector<Match> search(std::string_view query, std::size_t limit) const;

 private:
  struct Posting {
    std::size_t document;
    double frequency;
  };

  void score(const std::vector<Posting>& postings, double trust, std::vector<double>& scores) const;

  std::unordered_map<std::string, std::vector<Posting>> postings_;
  std::vector<double> lengths_;
  double total_length_ = 0;
};

}  // namespace assay::search
