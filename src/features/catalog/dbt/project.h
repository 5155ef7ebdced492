#pragma once

#include <memory>

#include "base/json.h"
#include "features/catalog/catalog.h"
#include "features/catalog/dbt/hidden_columns.h"
#include "features/catalog/dbt/manifest.h"
#include "query/sql/scope.h"
#include "query/warehouse/private_tables.h"

namespace assay::catalog::dbt {

// A manifest as callers may know it: without what is private or out of scope. Lineage passes over
// the hidden nodes, so that what a change would reach is still whole.
struct Project {
  std::shared_ptr<const Catalog> catalog;
  std::shared_ptr<const warehouse::PrivateTables> private_tables;
  std::shared_ptr<const HiddenColumns> hidden_columns;
  std::shared_ptr<const std::vector<policy::Rule>> column_rules;  // They deny those columns.
  std::string elementary_database;                                // Empty when there is none.
  json::Object facts;  // Versions and counts, of the whole manifest.
};

// What the operator says of a project.
struct Setting {
  std::string source;
  sql::Scope scope;
  std::string elementary_database;  // In place of the one that the manifest names.
  std::vector<std::string> all_sources;
};

Project make_project(Manifest manifest, const BuiltTables& built, const Setting& setting);

}  // namespace assay::catalog::dbt
