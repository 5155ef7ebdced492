#include "query/workbooks/sheets.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <fstream>

#include "base/file_input.h"
#include "base/text.h"
#include "query/files/period_names.h"
#include "query/workbooks/workbook.h"
#include "query/workbooks/zip_archive.h"

namespace assay::workbooks {
namespace {

constexpr std::uint64_t kMaxWorkbookBytes = std::uint64_t{512} << 20U;
constexpr std::size_t kMaxSheets = 1000;

// By its content, since programs often give a file the wrong ending.
std::unique_ptr<Workbook> open_workbook(const fs::path& file) {
  std::ifstream input(file, std::ios::binary);
  if (!input) throw unreadable(std::generic_category().message(errno));
  if (fs::file_size(file) > kMaxWorkbookBytes) {
    throw unreadable(fmt::format("it is larger than {}; save its sheets as CSV",
                                 readable_size(kMaxWorkbookBytes)));
  }
  std::array<char, 4> bytes{};
  const std::string_view start(bytes.data(), input.read(bytes.data(), bytes.size()).gcount());
  if (start.empty()) throw unreadable("it is empty");
  if (start == "\xD0\xCF\x11\xE0") return open_xls(file);
  if (!start.starts_with("PK")) {
    throw unreadable(
        "it is damaged, or is not a workbook. If a spreadsheet program opens it, save it as .xlsx");
  }
  ZipArchive archive(file);
  const bool is_open_document = archive.has("content.xml") || archive.has("META-INF/manifest.xml");
  return is_open_document ? open_ods(std::move(archive)) : open_xlsx(std::move(archive));
}

// Up to the first that `is_wanted`, the visible ones first.
std::vector<Sheet> sheets_of(Workbook& workbook,
                             const std::function<bool(const Sheet&)>& is_wanted) {
  std::vector<Sheet> sheets;
  workbook.list([&](const Sheet& sheet) {
    if (sheets.size() == kMaxSheets)
      throw unreadable(fmt::format("it has more than {} sheets", kMaxSheets));
    sheets.push_back(sheet);
    sheets.back().name = compose_accents(sheet.name);
    return !is_wanted(sheets.back());
  });
  if (sheets.empty()) throw unreadable("it is empty");
  std::ranges::stable_sort(sheets, {}, &Sheet::is_hidden);
  return sheets;
}

std::vector<std::string> names_of(const std::vector<Sheet>& sheets) {
  std::vector<std::string> names(sheets.size());
  std::ranges::transform(sheets, names.begin(), &Sheet::name);
  return names;
}

}  // namespace

Error damaged(std::string_view detail) {
  return unreadable(fmt::format("it is damaged ({})", detail));
}

Error encrypted() {
  return unreadable("it is encrypted; save a copy without the password");
}

std::vector<std::string> sheet_names(const fs::path& file) {
  return names_of(sheets_of(*open_workbook(file), [](const Sheet&) { return false; }));
}

SheetReport write_sheet(const fs::path& file, const std::string& name, const SheetOutput& output) {
  const std::string wanted = compose_accents(name);
  const auto is_wanted = [&](const Sheet& sheet) {
    return name.empty() ? !sheet.is_hidden : equals_ignoring_case(sheet.name, wanted);
  };
  const std::unique_ptr<Workbook> workbook = open_workbook(file);
  const std::vector<Sheet> sheets = sheets_of(*workbook, is_wanted);
  const auto sheet = name.empty() ? sheets.begin() : std::ranges::find_if(sheets, is_wanted);
  if (sheet == sheets.end()) {
    throw unreadable(fmt::format("it has no sheet '{}' with a value. Its sheets are: {}",
                                 abbreviate(name), abbreviate(join(names_of(sheets), ", "), 500)));
  }
  SheetWriter writer(output);
  workbook->read(sheet->index, writer);
  SheetReport report = writer.finish();
  // A first sheet of one column is often a cover, and one named "Jan" is one month of several.
  const auto kind = files::read_period_name("data_" + sheet->name).kind;
  const bool is_period =
      kind != files::PeriodName::Kind::kWhole && kind != files::PeriodName::Kind::kPart;
  if (name.empty() && (writer.width() == 1 || is_period)) {
    const auto all = names_of(sheets_of(*workbook, [](const Sheet&) { return false; }));
    if (all.size() > 1) {
      report.warnings.push_back(
          fmt::format("This is only its first sheet. Each sheet is also a table: {}.",
                      abbreviate(join(all, ", "), 500)));
    }
  }
  report.notes.insert(report.notes.begin(),
                      fmt::format("This is the {}sheet '{}'. A line's number is that of its row.",
                                  sheet->is_hidden ? "hidden " : "", abbreviate(sheet->name)));
  return report;
}

}  // namespace assay::workbooks
