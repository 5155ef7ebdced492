#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "base/file.h"
#include "base/file_stamp.h"
#include "query/files/table_options.h"
#include "query/sql/names.h"

namespace assay::files {

// The database of the files that are in no subfolder.
inline constexpr std::string_view kTopDatabase = "default";

// The database of the tables that assay makes. No folder of the user's can be it.
inline constexpr std::string_view kScratchDatabase = "scratch";

// The column of a combined table that says which member a row came from.
inline constexpr std::string_view kFileColumn = "_file";

enum class Format : std::uint8_t {
  kParquet,
  kCsv,
  kTsv,
  kJson,
  kJsonLines,
  kParts,
  kXlsx,
  kXls,
  kOds,
  kDelta,
  kIceberg,
};

std::string_view format_name(Format format);
bool is_workbook(Format format);

// A column whose values are in the names of folders, such as year=2024.
struct PartitionColumn {
  std::string name;
  std::string type;  // Int64, Date32 or String. The column is Nullable.

  bool operator==(const PartitionColumn&) const = default;
};

// What one table is read from: a file, or the members of a combined table.
struct DataFile {
  fs::path path;
  std::string label;  // The path below its root, for messages.
  Format format = Format::kCsv;
  bool gzipped = false;
  std::vector<fs::path> parts;  // See parts.h.
  std::int64_t part_rows = 0;
  TableOptions options;         // In a workbook, `options.sheet` names the sheet to read.
  std::size_t table_index = 0;  // Which of the tables in the file or the sheet, from the top.
  // Of a later table: the `header_row` of the first, from which the tables are counted.
  std::optional<std::uint64_t> first_header_row;
  sql::TableName name;  // A member has the name of its own table.

  // The files of a combined table, whose `path` is their folder and whose `format` is the first's.
  // They are all Parquet, all JSON, or all delimited text and workbooks. Of a Delta or Iceberg
  // table, they are all the files among which its log chooses, and the log.
  std::vector<DataFile> members;
  std::vector<PartitionColumn> partition_columns;
  // Of a member: its value of kFileColumn, and of each of its table's partition columns.
  std::string member_name;
  std::vector<std::optional<std::string>> partition_values;
  bool may_be_empty = false;  // Spark writes members without a byte.

  bool is_combined() const { return !members.empty(); }
  bool operator==(const DataFile&) const = default;
};

// The format that a name such as "Sales.CSV.gz" promises.
std::optional<Format> format_of(std::string_view file_name);

// "Sales" for "exports/Sales.CSV.gz", with its accents composed.
std::string data_file_stem(const fs::path& path);

// The names that a file's path gives: its own, that of its series, and that of each folder above
// it.
std::set<sql::TableName> places_of(const DataFile& file);

// Something that looks like data and is no table.
struct Problem {
  std::string database;
  std::string message;
};

// What the names of files and folders tell of a combined table.
struct Combination {
  // The table of each member, in their order, and then of the data set's other files.
  std::vector<sql::TableName> parts;
  std::string folder_database;    // The database that its subfolder is. Empty for other tables.
  std::string refusal;            // Why its files are not one table after all, or empty.
  std::vector<Problem> left_out;  // Files nearby that are not part of it.
  bool is_data_set = false;  // A program wrote it as one table, so its parts are of no interest.
  bool is_shown = true;      // False for a table that only answers to its name.
};

// The tables that some files and folders make, at one moment.
struct Listing {
  std::map<sql::TableName, DataFile> tables;
  std::map<sql::TableName, Combination> combinations;    // For each combined one of `tables`.
  std::multimap<sql::TableName, sql::TableName> wholes;  // The combined tables, by their parts.
  // The table of each workbook, by what the names of its sheets' tables start with.
  std::map<sql::TableName, sql::TableName> workbooks;
  std::set<std::string> databases;
  std::vector<Problem> problems;
  std::vector<std::pair<fs::path, std::optional<FileStamp>>> folders;

  // Whether no file has been added, removed or renamed since.
  bool is_current() const;
};

// Reads names only. Nothing within `hidden` folders is listed, not even through a link, but for the
// files in `scratch`.
Listing list_files(const std::vector<fs::path>& roots, const std::vector<fs::path>& hidden,
                   const fs::path& scratch = {});

}  // namespace assay::files
