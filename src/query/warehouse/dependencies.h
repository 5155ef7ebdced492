#pragma once

#include <map>
#include <memory>
#include <span>
#include <vector>

#include "query/engine/engine.h"

namespace assay::warehouse {

// Where views, combined files and like tables get their rows.
struct Dependencies {
  // What the rows of a table come from. A function is a name without a database.
  std::multimap<sql::TableName, sql::TableName> reads;
  // The tables whose rows include a table's own, as a partition's parent does.
  std::multimap<sql::TableName, sql::TableName> parents;
  // The names that a file's path gives, whether or not they are tables. They last when other files
  // change what the file's table is called, or is a part of.
  std::multimap<sql::TableName, sql::TableName> places;

  // In `reads`, for a definition that does not say which tables it reads.
  static sql::TableName any_table() { return {"", "*"}; }
  // In `reads`, for the materialized views that the account cannot see. It reads what they do, and
  // is read by each table that they could fill.
  static sql::TableName unseen_views() { return {"", "?"}; }
};

// Thrown for a table that may be a view of a private one, when its server has never said.
struct UnknownDependencies : Error {
  using Error::Error;
};

// Reads dependencies from a server's catalog. Thread-safe.
class DependencyReader {
 public:
  virtual ~DependencyReader() = default;

  // As they are now: at least all that `tables` lead to, and without `tables` those of every table.
  virtual std::shared_ptr<const Dependencies> read(std::span<const sql::TableName> tables,
                                                   const CallContext& context) = 0;
};

struct Source;

// The reader for a source of any kind. Its engine must see every table.
std::unique_ptr<DependencyReader> make_dependency_reader(const Source& source);

// `engine` must see every table. `scratch` is the database of assay's own tables.
std::unique_ptr<DependencyReader> make_clickhouse_dependency_reader(engine::Engine& engine,
                                                                    std::string scratch);
std::unique_ptr<DependencyReader> make_file_dependency_reader(engine::Engine& engine);
std::unique_ptr<DependencyReader> make_postgres_dependency_reader(engine::Engine& engine);

}  // namespace assay::warehouse
