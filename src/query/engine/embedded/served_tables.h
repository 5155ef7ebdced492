#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <span>
#include <string>
#include <vector>

#include "query/files/listing.h"
#include "query/sql/scope.h"

namespace assay::engine::embedded {

// A table that SQL may name, and how it is read.
struct ServedTable {
  files::DataFile source;  // With its options.
  sql::TableName
      listed_name;            // Of the file's own table, when this one is a sheet or a later table.
  sql::TableName first_name;  // Of a later table: the first table of its file or sheet.
  files::OptionsByTable options;  // What users have set, for the table and for its members.
  std::string refusal;            // A sentence on why its files are not one table, or empty.
  std::vector<std::string> warnings;

  bool is_inner() const { return listed_name != source.name; }
  // Parquet files that are read in place, as one table.
  bool is_parquet_set() const;
};
using ServedTablePtr = std::shared_ptr<const ServedTable>;

// The tables that names of files make, within a scope and with users' options, at one moment. It
// reads no file. Thread-safe.
class ServedTables {
 public:
  // `scope` must outlive it. `options` may be null.
  ServedTables(std::shared_ptr<const files::Listing> listing,
               std::shared_ptr<const files::OptionsByTable> options, const sql::Scope& scope)
      : listing_(std::move(listing)), options_(std::move(options)), scope_(scope) {}

  const files::Listing& listing() const { return *listing_; }
  const std::shared_ptr<const files::OptionsByTable>& options() const { return options_; }

  // A combined table is permitted only if what its folder holds is, too.
  bool permits(const sql::TableName& name) const;
  // The data set that the file of `name` is a part of, if that is served. Else null.
  const sql::TableName* data_set_of(const sql::TableName& name) const;

  // Null unless the listing has it and it is permitted.
  ServedTablePtr listed(const sql::TableName& name) const;
  // A sheet of `workbook`, under `name`.
  ServedTablePtr sheet(const ServedTable& workbook, const std::string& sheet,
                       const sql::TableName& name) const;
  // The table with `number`, from 2, in the file or the sheet whose first table is `first`.
  ServedTablePtr later(const ServedTable& first, std::size_t number,
                       const sql::TableName& name) const;

  // As Engine::table_version().
  std::string version(const sql::TableName& name) const;

 private:
  files::TableOptions own_options(const sql::TableName& name) const;
  files::TableOptions options_of(const sql::TableName& name) const;
  ServedTablePtr make(const files::DataFile& source) const;
  void add_members(ServedTable& table) const;
  ServedTable inner(const ServedTable& outer, files::TableOptions inherited,
                    const sql::TableName& name) const;

  std::shared_ptr<const files::Listing> listing_;
  std::shared_ptr<const files::OptionsByTable> options_;
  const sql::Scope& scope_;

  mutable std::mutex mutex_;
  mutable std::map<sql::TableName, ServedTablePtr> made_;
};

// The members of a combined table, or else the table's one file.
inline std::span<const files::DataFile> files_of(const files::DataFile& source) {
  return source.is_combined() ? std::span(source.members) : std::span(&source, 1);
}

// What `name` starts with up to each of its underscores, the longest first.
std::vector<sql::TableName> name_prefixes(const sql::TableName& name);

}  // namespace assay::engine::embedded
