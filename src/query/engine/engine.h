#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "base/call_context.h"
#include "base/json.h"
#include "query/engine/dialect.h"
#include "query/engine/rows.h"
#include "query/sql/names.h"

namespace assay::engine {

// Rows that were fetched from elsewhere, as a table that lasts for one query.
struct InputFile {
  sql::TableName name;
  std::string path;     // Of a RowBinary file, on the file system of the engine's work folder.
  std::string columns;  // Their definitions.
};

struct Query {
  std::string sql;       // One statement that the guard has admitted.
  std::string database;  // Where unqualified names are looked up; empty when there are none.
  std::vector<Parameter> parameters;
  std::vector<sql::TableName> tables;  // All that it reads, qualified.
  bool reads_catalog = false;          // Whether it asks which tables exist.
  bool is_select = false;
  std::size_t max_cell_bytes = std::size_t{1} << 20U;
  bool may_write = false;  // Only an engine that was made for writing heeds this.
  // Times as ClickHouse's own clients write them: in the server's zone, with a space, and no Z.
  bool has_client_times = false;
  bool is_urgent = false;           // It does not wait its turn for a connection.
  bool has_nullable_joins = false;  // Whether its outer joins give NULL under any settings.
  bool is_long = false;      // A copy or a background query, which has a time limit of its own.
  bool skips_final = false;  // Whether it reads rows that a table has yet to merge away.
  std::vector<InputFile> inputs;  // Only the embedded engine takes any.
  // Whether a policy hides some of its tables' values. No message may then quote a file's cells.
  bool hides_values = false;
  // The engine stops the query once it has read more, if it can. 0 for no limit.
  std::uint64_t max_scan_bytes = 0;
  // If set, an engine that can tell adds the bytes that the query read, even when it fails.
  std::shared_ptr<std::atomic<std::uint64_t>> scanned_bytes;
};

struct DatabaseSummary {
  std::string name;
  std::size_t table_count = 0;
};

struct TableSummary {
  std::string name;
  std::string engine;
  std::optional<std::uint64_t> rows;  // Nothing when only a long scan could tell.
  std::optional<std::uint64_t> bytes;
  std::string problem;  // Why it cannot be read, if so.
  bool rows_is_estimate = false;
};

struct ColumnDescription {
  std::string name;
  std::string type;
  std::string default_kind;
  std::string comment;
  std::string unit;  // That a file writes with the column's numbers, such as "$" or "%".
  // Sentences on why a file's column has its type, and on the call that would change that.
  std::string explanation;
  std::string expression;  // The SQL that computes the column or its default, if any does.

  bool operator==(const ColumnDescription&) const = default;
};

struct TableDescription {
  std::string engine;
  std::string comment;
  std::vector<ColumnDescription> columns;
  std::vector<std::string> notes;
  std::vector<std::string> warnings;
  json::Object options;  // With which a file is read, as set_table_options takes them.
};

// What a search needs to know of a table.
struct TableOutline {
  sql::TableName name;
  std::string engine;
  std::string comment;
  std::string target;      // The table that a materialized view fills, as SQL names it.
  std::string definition;  // A view's SELECT.
  std::vector<ColumnDescription> columns;  // None when only a long read could tell.

  bool operator==(const TableOutline&) const = default;
};

struct TableList {
  std::vector<std::string> names;  // Sorted.
  std::vector<std::string> problems;
};

// Such as a month's file and its folder, or a sheet and its workbook.
struct TablePart {
  sql::TableName part;
  sql::TableName whole;
  // Whether `whole` is only a name that the part's path gives, such as that of a folder above it.
  bool is_place = false;
};

struct Status {
  json::Object facts;
  std::vector<std::string> problems;
  std::vector<std::string> warnings;  // What works, but should be set up otherwise.
};

// A database that assay reads. Only the warehouse and the guard may hold one.
//
// Thread-safe. It connects on first need. Every call honours its CallContext, database role
// included, and throws Error; what a call started in the database has stopped by the time it
// returns.
class Engine {
 public:
  virtual ~Engine() = default;

  virtual std::string_view name() const = 0;
  virtual const Dialect& dialect() const = 0;

  // Sends rows to `sink` until they end or it declines more. A failure after some rows throws.
  virtual void run(const Query& query, RowSink& sink, const CallContext& context) = 0;

  // The bytes that a SELECT would read, found without running it. Nothing if it cannot be told.
  virtual std::optional<std::uint64_t> estimate_scan(const Query& /*query*/,
                                                     const CallContext& /*context*/) {
    return std::nullopt;
  }

  // Where unqualified names are, when a call does not say.
  virtual std::string default_database(const CallContext& context) = 0;

  // Discovery leaves out system databases and those out of scope; has_table() does not.
  virtual std::vector<DatabaseSummary> databases(const CallContext& context) = 0;
  virtual TableList tables(const std::string& database, const CallContext& context) = 0;
  virtual std::vector<TableSummary> summarize(const std::string& database,
                                              std::span<const std::string> tables,
                                              const CallContext& context) = 0;
  virtual TableDescription describe(const sql::TableName& table, const CallContext& context) = 0;
  // The outline of every table that discovery shows, sorted.
  virtual std::vector<TableOutline> outlines(const CallContext& context) = 0;
  virtual bool has_table(const sql::TableName& table, const CallContext& context) = 0;
  // Text that changes whenever a table's files or options do, and is equal in every process. It is
  // found without reading the files. Empty when the engine cannot tell, or has no such table.
  virtual std::string table_version(const sql::TableName& /*table*/) { return {}; }
  // Which tables are made of other tables' files: at least all that concerns `tables`, and all
  // there is when that is empty. Only an engine of files tells.
  virtual std::vector<TablePart> table_parts(std::span<const sql::TableName> /*tables*/,
                                             const CallContext& /*context*/) {
    return {};
  }

  virtual Status status(const CallContext& context) = 0;

  // The whole result of one of assay's own statements.
  std::vector<std::vector<std::string>> fetch(const Query& query, const CallContext& context) {
    TextRows rows;
    run(query, rows, context);
    return rows.rows();
  }
};

}  // namespace assay::engine
