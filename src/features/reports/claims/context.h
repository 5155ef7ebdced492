#pragma once

#include "features/reports/claims/checker.h"
#include "features/reports/claims/syntax/sentence.h"

namespace assay::reports::claims {

// What the earlier parts of a page tell about the next sentence.
class Context {
 public:
  // Call these around the sentences of each text.
  void start(const Text& text);
  void finish(const Text& text);

  // Reads a sentence of `text`.
  Sentence read(const Text& text, std::vector<Term> terms) const;
  // Takes in a sentence, or the terms of a table's header.
  void keep(const Sentence& sentence);
  void keep_header(const Text& text, std::span<const Term> terms);

 private:
  struct Header {
    std::vector<Term> terms;
    double scale = 1;  // 1000 for "Revenue ($k)".
    bool is_percent = false;
  };

  std::vector<Term> with_header(std::vector<Term> row) const;

  std::vector<Header> header_;
  std::vector<Term> heading_;  // What the last heading is about.
  std::vector<Term> lead_in_;  // The same, with what a line such as "In June:" adds for its list.
  std::vector<Term> topic_;
};

}  // namespace assay::reports::claims
