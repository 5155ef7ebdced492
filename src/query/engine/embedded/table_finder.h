#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <vector>

#include "query/engine/embedded/embedded_engine.h"
#include "query/engine/embedded/file_catalog.h"
#include "query/engine/embedded/loaded_table.h"

namespace assay::engine::embedded {

// How long discovery looks into files that are new to it.
inline constexpr double kSurveySeconds = 2;

// Finds and loads the tables of the user's files, also those that only a file's content tells of:
// sheets, later tables, and whether files are of one shape. Thread-safe.
class TableFinder {
 public:
  // Both must outlive it.
  TableFinder(const Options& options, WorkFolder& folder);

  // Returns one and the same object for as long as no file comes or goes and no option changes.
  std::shared_ptr<const ServedTables> now();

  // Null when there is no such table in scope. It reads only a file that the name starts with.
  ServedTablePtr find(const ServedTables& tables, const sql::TableName& name,
                      const CallContext& context);

  // The table with `number`, from 2, in the file or the sheet whose first table is `first`. Null
  // when other tables have both of the names that it can take.
  ServedTablePtr later(const ServedTables& tables, const ServedTable& first, std::size_t number,
                       const CallContext& context);

  // What discovery shows of `database`, or of all when that is empty. Files are looked into until
  // `budget` runs out, and what was found before is shown in any case.
  std::map<sql::TableName, ServedTablePtr> shown(const ServedTables& tables,
                                                 std::string_view database,
                                                 const CallContext& budget);

  // As Engine::table_parts().
  std::vector<TablePart> parts(const ServedTables& tables, std::span<const sql::TableName> wanted,
                               const CallContext& context);

  // Reads what is new or has changed. See FileCatalog::load().
  LoadedTable load(const ServedTablePtr& table, const CallContext& context);
  // Nothing when loading it would take a while.
  std::optional<LoadedTable> survey(const ServedTablePtr& table, const CallContext& budget);
  // Starts to read the files that follow FROM or JOIN in `sql`, and does not wait.
  void prefetch(const ServedTables& tables, std::string_view sql, const std::string& database);

 private:
  struct Sheets {
    FileStamp stamp;
    std::vector<std::string> names;
  };
  struct ShapeCheck {
    std::vector<files::DataFile> sample;
    std::vector<std::optional<FileStamp>> stamps;
    bool is_one_shape = false;
  };

  std::vector<std::string> sheets_of(const files::DataFile& workbook, const CallContext& context);
  std::vector<ServedTablePtr> sheet_tables(const ServedTables& tables, const sql::TableName& prefix,
                                           const CallContext& context);
  ServedTablePtr find_first(const ServedTables& tables, const sql::TableName& name,
                            const CallContext& context);
  bool is_one_shape(const files::DataFile& table, const CallContext& budget);
  bool is_shown(const ServedTables& tables, const ServedTable& table, const CallContext& budget);
  std::size_t count_tables(const ServedTables& tables, const ServedTablePtr& first,
                           const CallContext& budget);

  const Options& options_;
  FileCatalog catalog_;

  std::mutex mutex_;
  std::shared_ptr<const ServedTables> tables_;
  std::map<fs::path, Sheets> sheets_;
  std::map<sql::TableName, ShapeCheck> shapes_;
  std::map<sql::TableName, std::shared_ptr<const ParquetSet>> sets_;
};

// The bytes of a table's files.
std::int64_t size_of(const files::DataFile& source);

}  // namespace assay::engine::embedded
