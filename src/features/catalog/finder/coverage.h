#pragma once

#include "features/catalog/relevance.h"

namespace assay::catalog {

// How far governed metrics answer a question. Its topics are its words, but for those that any
// question may have.
struct Coverage {
  // "semantic_ready", "hybrid_ready" or "semantic_coverage_gap".
  std::string_view route() const;

  std::vector<std::string> metrics;  // One query can take them all.
  std::vector<std::string> dimensions;
  std::vector<std::string> covered;
  std::vector<std::string> uncovered;
  std::vector<std::string>
      provisional;  // Those of the uncovered that a metric which cannot run has.
};

// `question` without such as "last 3 months", which would match each metric that has those words.
std::string without_time_phrases(std::string_view question);

// `hits` are best first. Those that are no metrics are passed over.
Coverage cover(std::string_view question, std::span<const Hit> hits);

}  // namespace assay::catalog
