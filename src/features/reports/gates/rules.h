#pragma once

#include <cstdint>
#include <string>
#include <vector>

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
  // Tables that hold a routed trade once for each pool that it passed through.
  std::vector<std::string> routed_volume_tables;

  // Whether gates that do not block still tell the reader how the analysis was done, and ask for
  // correlations. No setting: the profile cerebro sets it.
  bool notes_method = false;

  bool are_on() const { return enforces_preconditions && gates != "off"; }
  bool block() const { return are_on() && gates == "block"; }
  bool judge_method() const { return block() || notes_method; }
};

// A gate that is not met.
struct Gap {
  std::string gate;
  std::string remedy;          // What the assistant should do.
  std::string limitation;      // What the report's reader is told, if anything.
  bool is_hard = true;         // Whether the call is refused, where gates block.
  bool is_about_data = false;  // Whether the limitation is a fact about the data, not the method.
};

}  // namespace assay::reports
