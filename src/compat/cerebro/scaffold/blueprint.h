#pragma once

#include "base/json_record.h"

namespace assay::scaffold {

// A tab of a metrics dashboard with its queries, checked, and with the keys that its files use.
struct Blueprint {
  // The last line of each module that assay writes.
  static constexpr std::string_view kMark =
      "// Written by assay. It is replaced when its tab is scaffolded again.\n";

  struct Query {
    std::string id;
    std::string sql;  // Empty for a text.
    json::Object properties;

    // A JavaScript module that exports the query.
    std::string module() const;
  };

  // Throws INVALID_ARGUMENT.
  static Blueprint read(const json::Value& given);

  std::string dashboard_id;
  json::Object tab;
  std::vector<Query> queries;
  bool is_dry_run = false;
  bool checks_build = false;
  bool overwrites = false;
};

}  // namespace assay::scaffold
