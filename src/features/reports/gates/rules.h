#pragma once

#include <cstdint>
#include <string>

namespace assay::reports {

// The operator's settings for the gates. A threshold of 0 is always met.
struct Rules {
  std::string gates;  // "note", "block" or "off".
  bool enforces_preconditions = true;
  std::int64_t models_detailed = 0;
  std::int64_t models_detailed_lite = 0;
  std::int64_t tables_verified = 0;
  std::int64_t charts = 0;
  std::int64_t exploratory_queries = 0;
  std::int64_t statistical_queries = 0;
  std::int64_t correlation_queries = 0;
  bool needs_report_mode = true;
  bool needs_diversity = true;
  bool needs_breakdown = true;
  bool needs_relation = true;
  bool checks_stock_flow = true;
  bool checks_residual_bucket = true;
  bool checks_stationarity = true;
  bool checks_aggregator_volume = true;
  bool checks_coverage = true;

  bool are_on() const { return enforces_preconditions && gates != "off"; }
  bool block() const { return are_on() && gates == "block"; }
};

// A gate that is not met.
struct Gap {
  std::string gate;
  std::string remedy;      // For the assistant.
  std::string limitation;  // For the reader. Empty when it is no concern of theirs.
  bool is_hard = true;     // Whether it refuses, where gates block.
};

}  // namespace assay::reports
