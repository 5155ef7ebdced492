#pragma once

#include <string>
#include <vector>

namespace assay::dashboards {

// The queries and metrics that can be seen in a page's source, without running the page.
struct Literals {
  static constexpr std::size_t kMaxQueries = 200;

  struct Query {
    std::string sql;
    bool is_whole = true;  // False when NULL stands for each part that the page computes.
  };

  // Adds the JavaScript strings in `source` that begin a SELECT, and the metrics that it names.
  void scan(std::string_view source);

  std::vector<Query> queries;
  std::vector<std::string> metrics;
};

}  // namespace assay::dashboards
