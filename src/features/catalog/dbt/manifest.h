#pragma once

#include <map>
#include <string>
#include <vector>

#include "features/catalog/entry.h"
#include "platform/watched_files/load_pass.h"

namespace assay::catalog::dbt {

// A manifest's resource, as it was written.
struct Node {
  bool has_entry() const;

  Entry entry;
  std::string type;
  std::string package;
  std::string source_name;
  std::string version;
  std::string latest_version;
  std::vector<std::string> depends_on;
  std::vector<std::string> hidden_columns;  // In lower case.
  Test test;
  std::string tested;  // The id of a test's model.
  bool is_built = true;
  bool is_disabled = false;
  bool is_private = false;
  bool is_curated = false;
  bool is_deprecated = false;
};

struct Manifest {
  int schema_version = 0;
  std::string dbt_version;
  std::string generated_at;
  std::string project;
  std::string adapter;
  std::vector<Node> nodes;
};

// Reads a manifest of schema version 7 to 12, or 20. Throws UNAVAILABLE, naming the cause.
Manifest read_manifest(watched_files::Artifact artifact);

// What the warehouse had for one node, according to a catalog.json.
struct Built {
  std::string comment;
  std::vector<Column> columns;
};
using BuiltTables = std::map<std::string, Built, std::less<>>;
// Reads a catalog.json, by the nodes' ids. Throws UNAVAILABLE, naming the cause.
BuiltTables read_built_tables(watched_files::Artifact artifact);

}  // namespace assay::catalog::dbt
