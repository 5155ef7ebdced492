#include "query/files/text/cover_sheet.h"

#include <fmt/core.h>

#include "query/files/text/dialect_finder.h"
#include "query/files/text/record_window.h"
#include "query/files/workbook.h"

namespace assay::files {
namespace {

constexpr std::size_t kMostCoverRecords = 50;

bool is_name_of_cover(std::string_view sheet) {
  return is_one_of(to_lower(sheet), {"about",
                                     "contents",
                                     "cover",
                                     "cover page",
                                     "cover sheet",
                                     "deckblatt",
                                     "disclaimer",
                                     "index",
                                     "info",
                                     "information",
                                     "inhalt",
                                     "instructions",
                                     "intro",
                                     "introduction",
                                     "metadata",
                                     "notes",
                                     "read me",
                                     "readme",
                                     "table of contents",
                                     "title",
                                     "title page",
                                     "toc"});
}

// Titles, sentences and details such as "Author,Ann", but not a name over a list.
bool reads_as_cover(Records records) {
  const auto is_lone = [](const CsvRecord& record) { return record.filled() == 1; };
  if (std::ranges::all_of(records, is_lone)) {
    const std::string top = text_of(records.front());
    return (contains(top, ' ') && !is_column_name(top)) ||
           std::ranges::adjacent_find(records, is_gap_between) != records.end();
  }
  const auto remarks = std::ranges::count_if(
      records, [&](const CsvRecord& record) { return is_lone(record) || is_detail(record); });
  return remarks * 2 > std::ssize(records) && std::ranges::any_of(records, is_detail) &&
         std::ranges::all_of(records, [](const CsvRecord& record) { return record.filled() <= 2; });
}

}  // namespace

void refuse_cover_sheet(const DataFile& workbook, const DataFile& text,
                        const CallContext& context) {
  if (!workbook.options.sheet.empty() || workbook.options.header_row) return;
  RecordWindow window(text, find_dialect(text, context).dialect, context);
  const Records records = window.ahead(kMostCoverRecords);
  const auto amounts = std::ranges::count_if(records, [](const CsvRecord& record) {
    return !is_detail(record) && std::ranges::any_of(record.fields, [](const std::string& field) {
      return look_of(field) == Look::kNumber;
    });
  });
  if (records.empty() || !window.has_ended() || amounts > 1) return;
  const std::vector<std::string> sheets = list_sheets(workbook.path, context);
  const bool is_cover =
      is_name_of_cover(sheets.front()) || (amounts == 0 && reads_as_cover(records));
  if (sheets.size() < 2 || !is_cover) return;
  throw unreadable(fmt::format(
      "its first sheet, '{}', is a cover and no table. Each sheet is a table of its own: {}. To "
      "give one of them this table's name, call {}",
      abbreviate(sheets.front()), abbreviate(join(sheets, ", "), 500),
      options_call(workbook.name, {.sheet = sheets[1]})));
}

}  // namespace assay::files
