#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/call_context.h"
#include "base/json.h"
#include "query/files/listing.h"

// Delta and Iceberg tables, as the Parquet files that their logs say they are made of now. The
// engine's own readers are not used: they read only below the engine's folder, and a filter on an
// Iceberg column whose name another column once had misses rows.
namespace assay::files {

struct LoggedColumn {
  std::string name;
  std::string type;         // The engine's, without Nullable. Empty when only a file can tell.
  std::string stored_name;  // In the files. Empty when only `field_id` can tell.
  std::optional<std::int64_t> field_id;
  bool is_partition = false;  // Its values are in the log, and not in the files.
  // A file without it may still have values for it, elsewhere. With field ids, that is not so.
  bool has_outside_values = false;
};

struct LoggedTable {
  std::vector<LoggedColumn> columns;
  std::vector<DataFile> members;  // With a value for each column that is a partition's, in order.
  std::string note;
};

// The rows of some files in the engine's `format`, as JSON objects. `structure` names the wanted
// columns and their types. One that a file lacks is NULL or 0.
using RecordReader = std::function<std::vector<json::Value>(
    const std::vector<fs::path>& paths, std::string_view format, std::string_view structure)>;

// Both throw unreadable(), also for a table that uses a feature that is not read.
LoggedTable read_delta_log(const DataFile& table, const RecordReader& read,
                           const CallContext& context);
LoggedTable read_iceberg_log(const DataFile& table, const RecordReader& read,
                             const CallContext& context);

// The engine's type for one that a log names, or nothing.
std::string type_in_log(std::string_view name);

// The text of one of a log's files. Throws unreadable(), naming it.
std::string read_log_file(const DataFile& file, const CallContext& context);

// Finds the files that a log names among those that are served.
class LoggedFiles {
 public:
  explicit LoggedFiles(const DataFile& table);

  // `path` is relative to the table's folder. Throws unreadable().
  const DataFile& at(const std::string& path) const;

 private:
  std::map<std::string, const DataFile*> files_;
};

}  // namespace assay::files
