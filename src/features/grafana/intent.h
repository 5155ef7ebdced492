#pragma once

#include "base/json_record.h"
#include "features/grafana/options.h"

namespace assay::grafana {

// What an assistant declares of a dashboard, checked and with its defaults filled in.

struct Panel {
  std::string title;
  std::string role;
  std::string viz;
  std::string shape;
  std::string sql;
  std::string sparkline_sql;
  std::string unit;
  json::Record given{nullptr};  // The panel as it was declared.

  // The columns that the panel's query must give, for the pivot that is added to it.
  std::vector<std::string> needed_columns() const;
};

struct Variable {
  std::string name;
  std::string type;
  std::string label;
  std::vector<std::string> options;  // The default is the first.
};

struct Intent {
  // Throws INVALID_ARGUMENT, and names every fault.
  static Intent read(const json::Object& dashboard, const Limits& limits);

  std::string uid;
  std::string title;
  std::string source;
  std::string refresh;
  std::string time_from;
  std::string time_to;
  std::vector<std::string> tags;
  std::vector<Variable> variables;
  std::vector<Panel> panels;  // In the order of their roles.
  bool force_overwrite = false;
  bool allow_empty = false;
};

// Returns `uid`. Throws INVALID_ARGUMENT if Grafana would not take it.
std::string checked_uid(const std::string& uid);

}  // namespace assay::grafana
