#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "base/json.h"
#include "query/sql/names.h"

namespace assay::warehouse {

// How the name of the table that holds a cube's snapshot starts.
inline constexpr std::string_view kSnapshotPrefix = "_cube_";

// How a server showed a table to one database role, at one time.
struct TableAccess {
  std::string id;  // Lasts through a rename. Empty on ClickHouse, whose grants are by name.
  // The row policies, as digests of their conditions. A row is shown if it meets a condition of
  // every inner set.
  std::set<std::set<std::string>> row_filter;

  bool operator==(const TableAccess&) const = default;
};

// A statement that read a source's own tables. Whatever keeps rows also keeps their origins, those
// of the copies that it read included, and gives the rows only while each origin may be read.
struct Origin {
  std::string source;
  std::string database_role;
  std::vector<sql::TableName> tables;
  // The statement tells which columns were read. Without it, the right to any column is enough.
  std::string sql;
  std::string database;
  json::Object params;
  std::string source_id;  // As store::SourceIds has it.
  // As it was when the rows were read. It lacks the tables of which nothing is known.
  std::map<sql::TableName, TableAccess> access;
  // For rows that have been kept since: the Unix milliseconds at which they were read. Otherwise 0.
  std::int64_t copied_at = 0;
  // The Engine::table_version() at that time, of each table that had one.
  std::map<sql::TableName, std::string> versions;
  // What a policy hid when the rows were read, as query/policy encodes it. Empty if it hid nothing.
  json::Object policy;

  bool operator==(const Origin&) const = default;
};
using Origins = std::vector<Origin>;

// Appends those that `origins` does not have yet.
void add_origins(Origins& origins, std::span<const Origin> more);

// The origin of rows of which only Admitted::tables() was kept.
Origin origin_of_tables(std::string source, std::span<const std::string> tables);

// Binds an origin of store format 6, which has only its source's name, to the first of that name.
Origin of_first_source(Origin origin);

// Origins as the store keeps them. Null stands for none.
json::Array encode_origins(std::span<const Origin> origins);
Origins decode_origins(const json::Value& encoded);

// Writes `tables` into a call's audit trail, and as `copied_from` the other tables of `origins`.
void note_tables(json::Object& trail, std::span<const std::string> tables,
                 std::span<const Origin> origins);

}  // namespace assay::warehouse
