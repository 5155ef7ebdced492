#pragma once

#include <map>

#include "base/json.h"
#include "features/grafana/options.h"

namespace assay::grafana {

// What assay must know of the Grafana data source plugin that runs one SQL dialect.
struct Plugin {
  // Throws INVALID_ARGUMENT for a dialect that has no plugin.
  static Plugin for_dialect(std::string_view dialect, const Options& options);

  // A query, as a panel holds it and as /api/ds/query takes it.
  json::Object target(const std::string& sql) const;

  std::string type;
  std::string uid;  // Of the configured data source. Empty when none is configured.
  std::string_view uid_setting;
  json::Object target_fields;  // What the plugin wants in each query, beside the SQL.
  // SQL of the kind that each macro becomes, by the macro's name. "%" stands for its first
  // argument.
  std::map<std::string_view, std::string_view> macros;
  std::string_view macro_hint;  // For a query with any other macro.
};

}  // namespace assay::grafana
