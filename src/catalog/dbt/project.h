#pragma once

#include <memory>

#include "base/json.h"
#include "catalog/catalog.h"
#include "catalog/dbt/manifest.h"
#include "sql/scope.h"
#include "warehouse/private_tables.h"

namespace assay::catalog::dbt {

// A manifest as callers may know it: without what is private or out of scope. Lineage passes over
// those, so that what a change would reach is still whole.
struct Project {
  std::shared_ptr<const Catalog> catalog;
  std::shared_ptr<const warehouse::PrivateTables> private_tables;
  std::string elementary_database;  // Where the package's tables are built, if it is installed.
  json::Object facts;               // Versions and counts, of the whole manifest.
};

Project make_project(Manifest manifest, const BuiltTables& built, const std::string& source,
                     const sql::Scope& scope);

}  // namespace assay::catalog::dbt
