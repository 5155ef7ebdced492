#pragma once

#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace assay::search {

// Phrases that may stand for each other.
class Thesaurus {
 public:
  static constexpr std::size_t kLongestPhrase = 5;

  struct Meaning {
    std::vector<std::string> terms;
    float trust = 1;
  };

  // The abbreviations and synonyms of analytics in any trade.
  static const Thesaurus& general();

  // Each of `phrases` comes to stand for the others.
  void add_group(std::span<const std::string> phrases, float trust);
  // Adds the abbreviations that `prose` spells out, as in "annual recurring revenue (ARR)".
  void learn_from(std::string_view prose);

  // `stems` are a phrase's, fillers included, with a space between each two.
  std::span<const Meaning> meanings_of(std::string_view stems) const;

 private:
  std::map<std::string, std::vector<Meaning>, std::less<>> meanings_;
};

}  // namespace assay::search
