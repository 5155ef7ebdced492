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

enum class Format : std::uint8_t { kParquet, kCsv, kTsv, kJson, kJsonLines, kParts };

std::string_view format_name(Format format);

struct DataFile {
  fs::path path;
  std::string label;  // The path below its root, for messages.
  Format format = Format::kCsv;
  bool gzipped = false;
  std::vector<fs::path> parts;  // See parts.h.
  std::int64_t part_rows = 0;
  TableOptions options;         // In a workbook, `options.sheet` names the sheet to read.
  std::size_t table_index = 0;  // Which of the tables in the file or the sheet, from the top.
};

// The format that a name such as "Sales.CSV.gz" promises.
std::optional<Format> format_of(std::string_view file_name);

// Something that looks like data and is no table.
struct Problem {
  std::string database;
  std::string message;
};

// The tables that some files and folders make, at one moment.
struct Listing {
  std::map<sql::TableName, DataFile> tables;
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
