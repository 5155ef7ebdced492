#pragma once

#include <functional>
#include <memory>
#include <string>

#include "base/error.h"
#include "base/file.h"
#include "query/workbooks/sheet_writer.h"

namespace assay::workbooks {

class ZipArchive;

struct Sheet {
  std::string name;
  std::size_t index = 0;  // Among all of the file's sheets.
  bool is_hidden = false;
};

// An open file of one of the formats.
class Workbook {
 public:
  // Returns whether more are wanted.
  using SheetVisitor = std::function<bool(const Sheet&)>;

  virtual ~Workbook() = default;

  // Visits the sheets that hold a value, in order.
  virtual void list(const SheetVisitor& visit) = 0;
  virtual void read(std::size_t index, SheetWriter& writer) = 0;
};

std::unique_ptr<Workbook> open_xlsx(ZipArchive archive);
std::unique_ptr<Workbook> open_ods(ZipArchive archive);
std::unique_ptr<Workbook> open_xls(const fs::path& file);

Error damaged(std::string_view detail);
Error encrypted();

}  // namespace assay::workbooks
