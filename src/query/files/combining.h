#pragma once

#include <set>
#include <span>
#include <string>
#include <vector>

#include "query/files/listing.h"

namespace assay::files {

// A folder as a listing found it, with everything in name order.
struct ScannedFolder {
  struct File {
    DataFile file;      // Its `name` is that of its own table.
    std::string fault;  // Why it is not served, or empty.
    bool is_link = false;
  };

  fs::path path;
  fs::path relative;  // Empty for a root.
  std::string database;
  std::string fault;  // Why some of it is not served, or empty.
  std::vector<File> files;
  std::vector<std::string> others;  // The names of its entries that are no data, or are hidden.
  std::vector<ScannedFolder> folders;
};

// Adds the tables that several files make together. Names that are in `listing` or in `reserved`
// are left alone. A root without a path holds the files that were named on their own.
void add_combined_tables(std::span<const ScannedFolder> roots,
                         const std::set<sql::TableName>& reserved, Listing& listing);

}  // namespace assay::files
