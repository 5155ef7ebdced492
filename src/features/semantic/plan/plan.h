#pragma once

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

  std::vector<Step> steps;
  Select result;
  std::vector<Column> columns;  // One for each output of `result`.
  std::vector<std::string> roots;
  std::vector<Path> paths;
  std::vector<RejectedPath> rejected_paths;
  std::vector<std::string> warnings;
  std::string source;  // Empty for the model's own.
};

}  // namespace assay::semantic
