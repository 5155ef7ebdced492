#pragma once

#include <string>
#include <vector>

#include "base/file.h"

// This folder runs only in the confined program assay-workbook-reader. It throws unreadable().
namespace assay::workbooks {

struct SheetOutput {
  int text = -1;
  int draft = -1;  // An empty file, which is written and read again.
};

struct SheetReport {
  std::vector<std::string> warnings;
  std::vector<std::string> notes;
};

// The sheets that hold a value: the visible ones in their order, then the hidden ones.
std::vector<std::string> sheet_names(const fs::path& file);

// Writes the sheet of that name, or with no name the first of sheet_names().
SheetReport write_sheet(const fs::path& file, const std::string& name, const SheetOutput& output);

}  // namespace assay::workbooks
