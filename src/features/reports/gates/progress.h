#pragma once

#include <map>
#include <set>
#include <span>

#include "features/reports/trace.h"

namespace assay::reports {

// How far one analysis has come. Names are in lower case, and have no database before them.
struct Progress {
  explicit Progress(std::span<const Step> steps);

  // The models that a search found, and that were neither read, queried nor excluded.
  std::vector<std::string> uncovered() const;

  std::int64_t discoveries = 0;
  std::int64_t queries = 0;
  std::int64_t statistical_queries = 0;
  std::int64_t correlation_queries = 0;
  std::int64_t metric_attempts = 0;
  std::map<std::string, std::string> discovered;  // Each model's module.
  std::set<std::string> detailed;
  std::set<std::string> verified;  // The tables that were described or queried.
  std::set<std::string> excluded;
  std::string mode;
  std::string route;
  bool has_report_preflight = false;
  std::vector<std::string> result_ids;  // That its calls made or read, oldest first.
  json::Array claims;                   // The claims that verify_numbers passed.

 private:
  void take(const Step& step);
};

// A model's name as Progress keeps it: in lower case, and without its database.
std::string plain_name(std::string_view model);

}  // namespace assay::reports
