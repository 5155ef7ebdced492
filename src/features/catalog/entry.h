#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "features/catalog/flow/syntax.h"
#include "query/sql/names.h"

namespace assay::catalog {

struct Column {
  std::string name;
  std::string type;
  std::string description;
  std::string synonyms;
};

struct Test {
  std::string id;
  std::string name;  // Such as "not_null".
  std::string column;
};

// Something that can be found: a dbt resource, or a table that only its warehouse knows of.
struct Entry {
  enum class Kind : std::uint8_t { kModel, kSeed, kSnapshot, kSource, kTable, kMetric, kExposure };

  std::string_view kind_name() const;
  bool has_rows() const { return kind < Kind::kMetric; }
  // The column of that exact name, else in any letter case. Null when there is none.
  const Column* column(std::string_view wanted) const;

  Kind kind = Kind::kModel;
  std::string id;
  std::string name;                      // Unique in its catalog.
  std::vector<std::string> other_names;  // Other entries may have these names too.
  std::string label;
  std::string source;
  sql::TableName table;  // Empty when nothing is built, as for an ephemeral model.
  std::string description;
  std::string synonyms;
  std::string materialized;
  std::vector<std::string> folders;  // The first is the entry's module.
  std::string path;
  std::string owner;
  std::string tier;
  std::vector<std::string> tags;
  std::string meta;  // JSON text, or empty.
  std::string sql;   // The SQL as its author wrote it.
  std::string compiled_sql;
  flow::Syntax dialect = flow::Syntax::kStandard;
  std::vector<Column> columns;
  bool has_all_columns = false;  // Whether `columns` is complete, and in order.
  std::vector<Test> tests;
  std::vector<std::string> grains;  // For a metric: the grains of its column of type "time".
  bool is_executable = false;       // For a metric: whether the semantic layer computes it.
  // A factor for its rank: above 1 for a curated entry, and below 1 for a raw or deprecated one.
  float standing = 1;

  // Positions in its catalog.
  std::vector<std::uint32_t> parents;
  std::vector<std::uint32_t> children;
};

// What the name and folders of a table say of it, by the conventions of dbt projects.
struct Layer {
  std::string_view name;
  float standing = 1;
};
Layer layer_named(std::string_view word);
Layer layer_of(const Entry& entry);

}  // namespace assay::catalog
