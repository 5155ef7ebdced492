#pragma once

#include <map>
#include <set>

#include "features/semantic/plan/sql.h"

namespace assay::semantic {

// How a query is answered, and what was decided on the way.
struct Plan {
  struct Column {
    std::string name;
    std::string label;
    bool is_metric = false;
    std::string unit;
    std::vector<std::string> synonyms;
  };
  // How a dimension is reached from the table of some metrics.
  struct Path {
    std::string dimension;
    std::vector<std::string> tables;

    bool operator==(const Path&) const = default;
  };
  struct RejectedPath {
    std::string dimension;
    std::string provider;
    std::string reason;

    bool operator==(const RejectedPath&) const = default;
  };

  // What min_group_size must know of the steps, by their names.
  struct Grouping {
    // The steps that turn rows into the query's groups. Where joins repeat rows, each has the
    // aggregates that count those once.
    std::map<std::string, std::vector<Expr>> totals;
    std::set<std::string> calendars;  // They list periods, and tell nothing of any row.
    std::set<std::string> answers;    // They filter and cut their groups, as `result` does.
    std::string objection;            // A clause on why the groups' sizes prove nothing, if so.
  };

  std::vector<Step> steps;
  Select result;
  std::vector<Column> columns;  // One for each output of `result`.
  std::vector<std::string> roots;
  std::vector<Path> paths;
  std::vector<RejectedPath> rejected_paths;
  std::vector<std::string> warnings;
  std::string source;  // Empty for the model's own.
  Grouping grouping;
  bool is_in_utc = false;  // Cube runs its SQL in a session of that zone.
};

}  // namespace assay::semantic
