#include "query/files/text/table_layout.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/file_input.h"
#include "base/file_stamp.h"
#include "base/text.h"
#include "query/files/text/dialect_finder.h"
#include "query/files/text/table_body.h"
#include "query/files/text/total_groups.h"
#include "query/files/text/total_runs.h"
#include "query/files/values/number_spelling.h"

namespace assay::files {
namespace {

constexpr std::size_t kMaxTablesInFile = 1000;
// The end of a gzipped or re-encoded file can be reached only by reading all of it.
constexpr std::int64_t kMaxPackedBytesScanned = 4 << 20;

// The records in about the last `bytes` of a plain file. None if they start within a quoted value.
std::vector<CsvRecord> last_records(const DataFile& file, CsvDialect dialect, std::uint64_t bytes,
                                    const CallContext& context) try {
  const auto size = static_cast<std::uint64_t>(stamp_of(file.path).value_or(FileStamp()).size);
  FileInput input(file.path, context);
  input.skip(size - std::min(size, bytes));
  std::string text(bytes, '\0');
  text.resize(input.read(text.data(), text.size()));
  text.erase(0, text.find_first_of("\r\n"));
  CsvSplitter splitter(file, dialect);
  std::vector<CsvRecord> records;
  for (splitter.start(text, 1); splitter.next();) {
    if (splitter.has_value())
      records.push_back({.fields = {splitter.fields().begin(), splitter.fields().end()}});
  }
  return records;
} catch (const Error& error) {
  if (error.code() != ErrorCode::kQueryFailed) throw;
  return {};
}

// Walks through a file's tables, and keeps the layout of the wanted one.
class LayoutReader {
 public:
  LayoutReader(const DataFile& file, const FoundDialect& found, const CallContext& context)
      : file_(file), found_(found), context_(context), window_(file, found.dialect, context) {}

  // Reads only the head if `may_stop` and the rows that it sees are plain.
  TableLayout read(bool may_stop) {
    // A header's line says by itself which table is meant.
    const bool has_line = file_.options.header_row.value_or(0) > 0;
    const std::size_t wanted = has_line ? 0 : file_.table_index;
    std::optional<TableLayout> found;
    std::size_t count = 0;
    for (; !window_.ahead(1).empty(); ++count) {
      if (count == kMaxTablesInFile)
        throw unreadable(fmt::format("it holds more than {} tables", kMaxTablesInFile));
      TableLayout layout =
          read_table(count, count == wanted, may_stop && wanted == 0 && count == 0);
      if (!layout.is_complete) return layout;
      if (count == wanted) found = std::move(layout);
    }
    if (window_.failure()) std::rethrow_exception(window_.failure());
    if (count == 0 && file_.may_be_empty) return {.separator = 0, .is_complete = true};
    if (count == 0) throw unreadable("it is empty");
    if (!found) throw unreadable(fmt::format("it holds only {} table(s)", count));
    found->table_count = count;
    return std::move(*found);
  }

  bool has_backslash() const { return has_backslash_; }

 private:
  TableLayout read_table(std::size_t index, bool is_wanted, bool may_stop) {
    TableLayout layout{.separator = found_.dialect.separator,
                       .has_backslash_escapes = found_.dialect.has_backslash_escapes,
                       .has_quotes = file_.options.quotes != Quotes::kLiteral,
                       .are_escapes_settled = found_.are_escapes_settled};
    const auto header_row = is_wanted ? file_.options.header_row : file_.first_header_row;
    const TableHead head = is_wanted || index == 0 ? chosen_head(header_row, layout)
                                                   : find_head(window_.ahead(kHeadRecords));
    const Records records = window_.ahead(kHeadRecords);
    const Records above = records.first(head.size());
    if (is_wanted && head.may_title_be_header)
      throw title_or_header(above.subspan(head.titles - 1));
    if (is_wanted && head.may_header_be_groups)
      throw row_or_header(records.subspan(head.size() - 1));
    describe(head, records, layout);
    has_backslash_ = has_backslash_ || std::ranges::any_of(records, &CsvRecord::has_backslash);
    const Records rows = records.subspan(head.size());
    if (may_stop && !window_.has_ended() && are_plain(rows, layout) &&
        !may_have_totals(rows, layout))
      return layout;
    layout.is_complete = true;
    TableBody body(file_, layout, head, above);
    window_.drop(head.size());
    body.read(window_);
    has_backslash_ = has_backslash_ || body.has_backslash();
    // A fault of the file comes before what the records above it seem to say.
    if (is_wanted && !window_.failure()) body.finish();
    return layout;
  }

  TableHead chosen_head(std::optional<std::uint64_t> line, TableLayout& layout) {
    if (line > 0) return head_at(*line, layout);
    const Records records = window_.ahead(kHeadRecords);
    TableHead head = find_head(records);
    if (line == 0) {
      // Only comments, and text too short to be a row, are skipped.
      head.titles = std::ranges::find_if(records.first(head.titles),
                                         [](const CsvRecord& record) {
                                           return record.fields.size() > 1 && !is_comment(record);
                                         }) -
                    records.begin();
      head = {.titles = head.titles, .names = std::vector<std::string>(head.names.size())};
    }
    report(head, records, layout);
    return head;
  }

  TableHead head_at(std::uint64_t line, TableLayout& layout) {
    std::uint64_t skipped = 0;
    window_.take_while([&](std::span<const std::string_view>, const CsvRecord& place) {
      return place.last_line < line && ++skipped > 0;
    });
    const Records records = window_.ahead(1);
    if (window_.failure()) std::rethrow_exception(window_.failure());
    if (records.empty() || records.front().line > line)
      throw unreadable(fmt::format("header_row is {}, but that line holds nothing", line));
    if (skipped > 0)
      layout.notes.push_back(fmt::format("{} line(s) above header_row were skipped.", skipped));
    return {.header_rows = 1, .names = records.front().fields};
  }

  std::string header_call(const CsvRecord& record) const {
    return options_call(file_.name, {.header_row = record.line});
  }

  Error title_or_header(Records records) const {
    return unreadable(fmt::format(
        "line {}, '{}', may be a title, or a header whose last name is empty. If it is the header, "
        "call {}. If it is a title, call {}",
        records[0].line, abbreviate(text_of(records[0])), header_call(records[0]),
        header_call(records[1])));
  }

  Error row_or_header(Records records) const {
    return unreadable(
        fmt::format("line {}, '{}', has text over numbers or dates, so it may be the header, under "
                    "a line of group names, or the first row. "
                    "If it is the header, call {}. If it is a row, call {}",
                    records[1].line, abbreviate(text_of(records[1])), header_call(records[1]),
                    header_call(records[0])));
  }

  void report(const TableHead& head, Records records, TableLayout& layout) const {
    if (head.titles > 0) {
      std::string message =
          fmt::format("{} line(s) above the table were skipped, starting with '{}'.", head.titles,
                      abbreviate(text_of(records.front())));
      if (head.are_titles_doubtful && records.front().fields.size() == 1 && head.titles == 1) {
        message += fmt::format(
            " If that is the name of the only column, call {}.",
            options_call(file_.name, {.separator = layout.separator == '\t' ? ',' : '\t'}));
      } else if (head.are_titles_doubtful) {
        message += fmt::format(" If that is a header, call {}.", header_call(records.front()));
      }
      (head.are_titles_doubtful ? layout.warnings : layout.notes).push_back(message);
    }
    const CsvRecord& first = records[head.titles];
    if (head.header_rows > 1) {
      (head.is_header_doubtful ? layout.warnings : layout.notes)
          .push_back(
              fmt::format("Lines {} to {} were read as one header. If only the first is, call {}.",
                          first.line, records[head.size() - 1].last_line, header_call(first)));
    } else if (head.header_rows == 0 && !file_.options.header_row) {
      layout.warnings.push_back(
          fmt::format("Line {} looks like data and not like a header, so the columns are named "
                      "column_1, column_2 and so on. If it is the header, call {}.",
                      first.line, header_call(first)));
    }
    if (found_.rejected_separator != 0) {
      layout.warnings.push_back(
          fmt::format("It was read as one column, though most values hold '{}'. If that is its "
                      "separator, call {}.",
                      found_.rejected_separator,
                      options_call(file_.name, {.separator = found_.rejected_separator})));
    }
  }

  static void describe(const TableHead& head, Records records, TableLayout& layout) {
    for (const std::string& name : head.names) layout.header.push_back(as_shown(name));
    layout.shapes = shapes_of(records.subspan(head.size()), head.names.size());
    std::size_t& first = layout.first_column;
    while (first + 1 < head.names.size() && head.names[first].empty() &&
           layout.shapes[first].look == Look::kEmpty)
      ++first;
    layout.subgroup_columns = find_subgroup_columns(layout, records.subspan(head.size()));
    if (head.header_rows == 0) {
      layout.data = {
          {.begin = records[head.size()].begin, .first_line = records[head.size()].line}};
    } else {
      const CsvRecord& last = records[head.size() - 1];
      layout.data = {{.begin = last.end, .first_line = last.last_line + 1}};
    }
  }

  static bool are_plain(Records rows, const TableLayout& layout) {
    std::uint64_t line = layout.data.front().first_line;
    std::vector<std::string_view> fields;
    return !may_start_with_total(layout, rows) &&
           std::ranges::all_of(rows, [&](const CsvRecord& record) {
             fields.assign(record.fields.begin(), record.fields.end());
             return layout.is_plain(fields, record.has_backslash ? "\\" : "", record.spans_lines(),
                                    std::exchange(line, record.last_line + 1) < record.line);
           });
  }

  bool may_have_totals(Records rows, const TableLayout& layout) const {
    if (rows.empty() || file_.options.total_rows == TotalRows::kKeep) return false;
    if (file_.gzipped || !file_.options.encoding.empty()) {
      return stamp_of(file_.path).value_or(FileStamp()).size <= kMaxPackedBytesScanned ||
             may_hide_totals(layout, rows, {});
    }
    const std::uint64_t bytes = (rows.back().end - rows.front().begin) / 2;
    return may_hide_totals(layout, rows, last_records(file_, layout.dialect(), bytes, context_));
  }

  const DataFile& file_;
  FoundDialect found_;
  const CallContext& context_;
  RecordWindow window_;
  bool has_backslash_ = false;
};

// The first escape may stand anywhere, so a file with a backslash may have to be read again.
TableLayout find_layout(const DataFile& file, const CallContext& context, bool may_stop) {
  FoundDialect found = find_dialect(file, context);
  const auto proves_escaped = [&] {
    return !found.are_escapes_settled &&
           has_backslash_escapes(file, found.dialect.separator, context);
  };
  try {
    LayoutReader reader(file, found, context);
    TableLayout layout = reader.read(may_stop);
    if (!layout.is_complete || !reader.has_backslash() || !proves_escaped()) return layout;
  } catch (const Error& error) {
    if (error.code() != ErrorCode::kQueryFailed || !proves_escaped()) throw;
  }
  found.dialect.has_backslash_escapes = found.are_escapes_settled = true;
  return LayoutReader(file, found, context).read(/*may_stop=*/false);
}

}  // namespace

TableLayout sample_layout(const DataFile& file, const CallContext& context) {
  return find_layout(file, context, /*may_stop=*/true);
}

TableLayout scan_layout(const DataFile& file, const CallContext& context) {
  return find_layout(file, context, /*may_stop=*/false);
}

}  // namespace assay::files
