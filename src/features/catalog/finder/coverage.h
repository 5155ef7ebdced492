#pragma once

#include "features/catalog/relevance.h"

namespace assay::catalog {

// How far governed metrics answer a question. A question's topics are its words, except those that
// any question may have.
struct Coverage {
  // "semantic_ready", "hybrid_ready" or "semantic_coverage_gap".
  std::string_view route() const;

  std::vector<std::string> metrics;  // One query can take them all.
  std::vector<std::string> dimensions;
  std::vector<std::string> covered;
  std::vector<std::string> uncovered;
  // The uncovered topics that a metric would cover, if it could run.
  std::vector<std::string> provisional;
};

// `question` without phrases such as "last 3 months", which would match each metric that has those
// words.
std::string without_time_phrases(std::string_view question);

// How far `hits`, which are best first, cover the question. Hits that are not metrics are ignored.
Coverage cover(std::string_view question, std::span<const Hit> hits);

}  // namespace assay::catalog
