#pragma once

#include "features/grafana/intent.h"

namespace assay::grafana {

struct DataSource {
  std::string type;
  std::string uid;
  bool is_postgres = false;

  // A query, as a panel holds it and as /api/ds/query takes it.
  json::Object target(const std::string& sql) const;
};

// Grafana's JSON model, without an id or a version. The same input gives the same bytes.
json::Object compile(const Intent& intent, const DataSource& source, std::int64_t schema_version);
// A line for each row of its panels.
std::string sketch(const json::Object& model);

}  // namespace assay::grafana
