#include <fmt/core.h>

#include <deque>

#include "base/text.h"
#include "query/files/csv_layout.h"
#include "query/files/csv_reader.h"
#include "query/files/table_copy.h"

namespace assay::files {
namespace {

// A footer and a totals row are looked for among this many last records.
constexpr std::size_t kTailRecords = 8;

bool is_total_label(std::string_view field) {
  constexpr std::size_t kLongestLabel = 20;
  if (field.empty() || field.size() > kLongestLabel || is_digit(field.front())) return false;
  std::string label = to_lower(trim(field));
  if (label.ends_with(':')) label.pop_back();
  return is_one_of(label, {"total",    "totals",        "grand total",    "subtotal",      "sum",
                           "summe",    "gesamt",        "gesamtergebnis", "zwischensumme", "totale",
                           "totaal",   "total général", "total general",  "合計",          "合计",
                           "总计",     "합계",          "Итого",          "ИТОГО",         "Всего",
                           "razem",    "suma",          "summa",          "toplam",        "celkem",
                           "yhteensä", "endsaldo"});
}

bool has_total_label(const CsvRecord& record) {
  return std::ranges::any_of(record.fields, is_total_label);
}

NumberLocale custom_of(char separator, const std::vector<ColumnProfile>& profiles) {
  NumberLocale locale;
  if (separator == ',') locale.of_separator = DecimalMark::kPoint;
  if (separator == ';') locale.of_separator = DecimalMark::kComma;
  std::set<DecimalMark> proven;
  for (const ColumnProfile& profile : profiles) {
    if (const auto mark = profile.proven_mark()) proven.insert(*mark);
  }
  if (proven.size() == 1) locale.of_other_columns = *proven.begin();
  return locale;
}

class CsvCopier {
 public:
  CsvCopier(const DataFile& file, const CallContext& context)
      : file_(file),
        context_(context),
        layout_(detect_layout(file, context)),
        profiles_(layout_.header.size()) {}

  TableCopy copy_to(const fs::path& target) {
    report_layout();
    profile();
    NativeWriter writer(target, plan_columns());
    CsvReader reader(file_, layout_.separator, false, context_);
    for (CsvRecord record; reader.next(record) && record.line <= last_data_line_;) {
      if (record.line < layout_.first_data_line) continue;
      record.fields.resize(profiles_.size());
      std::size_t bytes = 0;
      for (std::size_t i = 0; i < kept_.size(); ++i) {
        const std::string& field = record.fields[kept_[i]];
        field.empty() ? writer.columns()[i].add_null() : writer.columns()[i].add_text(field);
        bytes += field.size();
      }
      writer.end_row(bytes);
    }
    copy_.finish(writer);
    return std::move(copy_);
  }

 private:
  void report_layout() {
    if (!layout_.preamble.empty()) {
      (layout_.is_doubtful ? copy_.warnings : copy_.notes)
          .push_back(fmt::format("{} line(s) above the table were skipped, starting with '{}'.",
                                 layout_.preamble.size(), abbreviate(layout_.preamble.front())));
    }
    if (!layout_.has_header) {
      copy_.warnings.push_back(fmt::format(
          "Line {} looks like data and not like a header, so the columns are named column_1, "
          "column_2 and so on.",
          layout_.first_data_line));
    }
  }

  void profile() {
    CsvReader reader(file_, layout_.separator, false, context_);
    std::deque<CsvRecord> tail;
    for (CsvRecord record; reader.next(record);) {
      if (record.line < layout_.first_data_line) continue;
      std::swap(tail.emplace_back(), record);
      if (tail.size() <= kTailRecords) continue;
      observe(tail.front());
      std::swap(tail.front(), record);
      tail.pop_front();
    }
    drop_footer(tail);
    for (const CsvRecord& record : tail) {
      if (&record == &tail.back() && is_totals_row(record)) break;
      observe(record);
    }
    if (short_rows_ > 0) {
      copy_.warnings.push_back(fmt::format(
          "{} row(s) have fewer fields than the header, first at line {}. The rest are NULL.",
          short_rows_, first_short_line_));
    }
    if (first_swallowing_line_ > 0) {
      copy_.warnings.push_back(
          fmt::format("A quoted value at line {} runs over tabs and line ends. If its quote is a "
                      "stray one, rows are missing.",
                      first_swallowing_line_));
    }
    if (kept_totals_ > 0) {
      copy_.warnings.push_back(
          fmt::format("{} row(s) are labelled as a total, first at line {}. They were kept, so a "
                      "sum may count their amounts twice.",
                      kept_totals_, first_total_line_));
    }
  }

  // Remarks under a table have no separator in them.
  void drop_footer(std::deque<CsvRecord>& tail) {
    std::optional<CsvRecord> first;
    while (profiles_.size() > 1 && tail.size() > 1 && tail.back().fields.size() == 1 &&
           !is_digit(tail.back().fields.front().front())) {
      first = std::move(tail.back());
      tail.pop_back();
    }
    if (!first) return;
    copy_.warnings.push_back(fmt::format("The text from line {} on was skipped as a footer: '{}'.",
                                         first->line, abbreviate(first->fields.front())));
  }

  bool is_totals_row(const CsvRecord& record) {
    bool adds_up = false;
    for (std::size_t i = 0; i < std::min(record.fields.size(), profiles_.size()); ++i) {
      adds_up = adds_up || profiles_[i].adds_up_to(record.fields[i]);
    }
    if (!has_total_label(record)) {
      // A row with no label of its own and the right sum is likely a total, but not surely.
      if (adds_up && rows_ >= 2 && record.fields.front().empty()) {
        copy_.warnings.push_back(
            fmt::format("Line {} has no label and is the sum of those above. It was kept, so a sum "
                        "may count twice.",
                        record.line));
      }
      return false;
    }
    if (adds_up) {
      copy_.warnings.push_back(fmt::format(
          "Line {} is a totals row, the sum of those above, and was left out.", record.line));
    }
    return adds_up;
  }

  void observe(const CsvRecord& record) {
    if (record.reach() > profiles_.size()) {
      throw unreadable(fmt::format(
          "line {} has {} fields where the header has {}; put quotes round a value that holds '{}'",
          record.line, record.reach(), profiles_.size(), layout_.separator));
    }
    if (record.fields.size() < named_width_ && short_rows_++ == 0) first_short_line_ = record.line;
    if (has_total_label(record) && kept_totals_++ == 0) first_total_line_ = record.line;
    for (std::size_t i = 0; i < record.reach(); ++i)
      profiles_[i].observe(record.fields[i], record.line);
    if (record.last_line > record.line && first_swallowing_line_ == 0 && swallows_rows(record))
      first_swallowing_line_ = record.line;
    last_data_line_ = record.line;
    ++rows_;
  }

  // Many programs write TSV without quoting, and there a quote is only a character.
  bool swallows_rows(const CsvRecord& record) const {
    return layout_.separator == '\t' &&
           std::ranges::any_of(record.fields, [](const std::string& field) {
             return contains(field, '\t') && contains(field, '\n');
           });
  }

  std::vector<ColumnBuffer> plan_columns() {
    const NumberLocale locale = custom_of(layout_.separator, profiles_);
    ColumnNamer namer;
    std::vector<ColumnBuffer> columns;
    for (std::size_t i = 0; i < profiles_.size(); ++i) {
      const std::string written = compose_accents(trim(layout_.header[i]));
      const std::string name = namer.next(written);
      if (written.empty() && profiles_[i].is_empty()) continue;
      if (!written.empty() && name != written)
        copy_.report(name, {.note = "was renamed: its name stands twice."});
      const ColumnVerdict verdict = profiles_[i].decide(locale, "line");
      copy_.report(name, verdict);
      columns.push_back(ColumnBuffer::scalar(name, verdict.plan));
      kept_.push_back(i);
    }
    if (columns.empty()) throw unreadable("it is empty");
    return columns;
  }

  const DataFile& file_;
  const CallContext& context_;
  CsvLayout layout_;
  std::vector<ColumnProfile> profiles_;
  std::size_t named_width_ =
      layout_.has_header ? CsvRecord{layout_.header}.reach() : profiles_.size();
  std::vector<std::size_t> kept_;
  std::uint64_t last_data_line_ = 0;
  std::uint64_t rows_ = 0;
  std::uint64_t first_swallowing_line_ = 0;
  std::uint64_t short_rows_ = 0;
  std::uint64_t first_short_line_ = 0;
  std::uint64_t kept_totals_ = 0;
  std::uint64_t first_total_line_ = 0;
  TableCopy copy_;
};

}  // namespace

TableCopy copy_delimited(const DataFile& file, const fs::path& target, const CallContext& context) {
  return CsvCopier(file, context).copy_to(target);
}

}  // namespace assay::files
