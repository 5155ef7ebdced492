#include "query/files/text/cover_sheet.h"

#include <fmt/core.h>

#include "query/files/text/dialect_finder.h"
#include "query/files/text/record_window.h"
#include "query/files/workbook.h"

namespace assay::files {
namespace {

constexpr std::size_t kMostCoverRecords = 50;

bool has_only_remarks(Records records) {
  const auto is_lone = [](const CsvRecord& record) { return record.filled() == 1; };
  const Records wide(std::ranges::find_if_not(records, is_lone), records.end());
  // A name that stands right over a list is its header.
  if (wide.empty()) {
    const std::string top = text_of(records[0]);
    if (records.size() == 1) return contains(top, ' ') && !is_column_name(top);
    return is_prose(top) || is_gap_between(records[0], records[1]);
  }
  if (wide.size() > 1 && is_all_names(wide[0]) && !(is_detail(wide[0]) && is_detail(wide[1])))
    return false;
  const auto remarks = std::ranges::count_if(
      records, [&](const CsvRecord& record) { return is_lone(record) || is_detail(record); });
  return remarks * 2 > std::ssize(records) && std::ranges::any_of(records, is_detail) &&
         std::ranges::all_of(records, [](const CsvRecord& record) { return record.filled() <= 2; });
}

}  // namespace

bool reads_as_cover(const DataFile& text, const CallContext& context) {
  RecordWindow window(text, find_dialect(text, context).dialect, context);
  const Records records = window.ahead(kMostCoverRecords);
  const auto amounts = std::ranges::count_if(records, [](const CsvRecord& record) {
    return !is_detail(record) && std::ranges::any_of(record.fields, [](const std::string& field) {
      return look_of(field) == Look::kNumber;
    });
  });
  return !records.empty() && window.has_ended() && amounts <= 1 && has_only_remarks(records);
}

void refuse_cover_sheet(const DataFile& workbook, const DataFile& text,
                        const CallContext& context) {
  if (!workbook.options.sheet.empty() || workbook.options.header_row) return;
  if (!reads_as_cover(text, context)) return;
  const std::vector<std::string> sheets = list_sheets(workbook.path, context);
  if (sheets.size() < 2) return;
  throw unreadable(fmt::format(
      "its first sheet, '{}', is a cover and no table. Each sheet is a table of its own: {}. To "
      "give one of them this table's name, call {}",
      abbreviate(sheets.front()), abbreviate(join(sheets, ", "), 500),
      options_call(workbook.name, {.sheet = sheets[1]})));
}

}  // namespace assay::files
