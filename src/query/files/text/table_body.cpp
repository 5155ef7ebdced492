#include "query/files/text/table_body.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/file_input.h"
#include "base/text.h"

namespace assay::files {
namespace {

constexpr std::size_t kMostRemarks = 60;
constexpr std::size_t kMostLabelsTold = 8;

// Files that were joined keep their byte-order marks, and a quote after one opens no field.
bool repeats_name(std::string_view name, std::string_view field) {
  if (consume(field, "\uFEFF") && field.ends_with('"') && field.size() > 1 && consume(field, "\""))
    field.remove_suffix(1);
  return equals_ignoring_case(name, field);
}

// Where "Page 2", or a last "continued" or "End of report", begins in the text, counted in words.
std::optional<std::size_t> find_page_mark(std::string_view text) {
  std::vector<std::string> words;
  char before = ' ';
  for (const char c : to_lower(text)) {
    if (is_word_char(c) && !is_word_char(before)) words.emplace_back();
    if (is_word_char(c)) words.back() += c;
    before = c;
  }
  for (std::size_t i = 0; i < words.size(); ++i) {
    const std::string_view next = i + 1 < words.size() ? words[i + 1] : std::string_view();
    if (is_one_of(words[i], {"page", "seite"}) && parse_number<unsigned>(next)) return i;
    if (words[i] == "end" && next == "of" && i + 3 == words.size() &&
        is_one_of(words.back(), {"data", "file", "report", "statement"}))
      return i;
    if (words[i] == "continued" && is_one_of(next, {"", "on", "from"})) return i;
  }
  return std::nullopt;
}

}  // namespace

bool TableLayout::is_plain(std::span<const std::string_view> fields, std::string_view text,
                           bool spans_lines, bool follows_gap) const {
  if (follows_gap || fields.size() != header.size()) return false;
  if (!are_escapes_settled && text.find('\\') != std::string_view::npos) return false;
  if (spans_lines && swallows_rows(*this, fields, spans_lines)) return false;
  const std::string_view first = fields[first_column];
  if (shapes[first_column].holds_values() && !first.empty() && !has_digit(first)) return false;
  if (!first.empty() && repeats_name(header[first_column], first)) return false;
  if (fields.size() == 1) return total_label(first) < TotalLabel::kWord;
  // A remark fills one field, and a header has no number where the rows have.
  std::size_t filled = 0;
  bool expects_value = false;
  bool has_value = false;
  for (std::size_t i = 0; i < fields.size() && (!has_value || filled <= 1); ++i) {
    filled += fields[i].empty() ? 0 : 1;
    if (!shapes[i].holds_values()) continue;
    expects_value = expects_value || !fields[i].empty();
    has_value = has_value || has_digit(fields[i]);
  }
  return filled > 1 && has_value == expects_value && !candidate_label(*this, fields) &&
         (subgroup_columns.empty() || !lacks_subgroup(*this, fields));
}

void TableBody::Tally::add(std::uint64_t where, std::string_view words) {
  if (count++ > 0) return;
  line = where;
  text = abbreviate(words);
}

TableBody::TableBody(const DataFile& file, TableLayout& layout, const TableHead& head,
                     Records above)
    : file_(file),
      layout_(layout),
      titles_(above.begin(), above.begin() + static_cast<std::ptrdiff_t>(head.titles)),
      header_(above.begin() + static_cast<std::ptrdiff_t>(head.titles), above.end()),
      named_width_(header_.empty() ? layout.header.size() : CsvRecord{layout.header}.reach()),
      totals_(layout),
      last_line_(layout.data.front().first_line - 1),
      end_(layout.data.front().begin) {}

void TableBody::read(RecordWindow& window) {
  const Records rows = window.ahead(kHeadRecords);
  may_start_with_total_ = may_start_with_total(layout_, rows);
  const auto has_other_width = [&](const CsvRecord& row) {
    return row.fields.size() != rows.front().fields.size();
  };
  if (file_.options.ragged_rows != RaggedRows::kKeep &&
      (!window.has_ended() || std::ranges::any_of(rows, has_other_width)))
    shifts_ = ShiftFinder(rows, named_width_);
  do {
    window.take_while([this](std::span<const std::string_view> fields, const CsvRecord& place) {
      return take_plain(fields, place);
    });
  } while (!window.ahead(1).empty() && take_unusual(window));
}

void TableBody::pass(const CsvRecord& place) {
  last_line_ = place.last_line;
  end_ = place.end;
  has_backslash_ = has_backslash_ || place.has_backslash;
}

bool TableBody::take_plain(std::span<const std::string_view> fields, const CsvRecord& place) {
  if (follows_remark_ || follows_summary_ || (may_start_with_total_ && rows_ == 0) ||
      shifts_.is_ragged(fields.size()) ||
      !layout_.is_plain(fields, "", place.spans_lines(), follows_gap(place)))
    return false;
  if (rows_++ < kMostRemarks && is_prose(fields[layout_.first_column])) has_prose_rows_ = true;
  totals_.add_row(fields, place);
  shifts_.add(fields, place.line);
  if (place.spans_lines()) ++spanning_rows_;
  pass(place);
  return true;
}

void TableBody::leave_out(const CsvRecord& record) {
  if (!left_out_.empty() && left_out_.back().place.end == record.begin) {
    left_out_.back().place.end = record.end;
    left_out_.back().last_line = record.last_line;
  } else {
    left_out_.push_back({{record.begin, record.end, record.line}, record.last_line});
  }
  totals_.add_break();
  pass(record);
}

void TableBody::add_to_totals(const CsvRecord& record, std::span<const std::string_view> fields,
                              std::optional<RowLabel> label, bool is_apart) {
  if (label) totals_.add_candidate(record, *label, is_apart);
  if (label && label->label != TotalLabel::kNone) return;
  if (!label && is_heading(record)) {
    totals_.add_break();
  } else if (file_.options.total_rows != TotalRows::kKeep && lacks_subgroup(layout_, fields)) {
    totals_.add_subtotal(record, /*is_candidate=*/label.has_value());
  } else if (!label) {
    totals_.add_row(fields, record);
  }
}

void TableBody::take_row(const CsvRecord& record) {
  const std::vector<std::string_view> fields(record.fields.begin(), record.fields.end());
  const auto label = label_of(record);
  const bool is_labelled = label && label->label != TotalLabel::kNone;
  if (!is_labelled && file_.options.ragged_rows == RaggedRows::kSkip &&
      (shifts_.is_ragged(fields.size()) || fields.size() < named_width_ ||
       record.reach() > layout_.header.size())) {
    skipped_rows_.add(record.line);
    leave_out(record);
    return;
  }
  const bool is_apart = follows_gap(record) && gaps_ * 2 <= rows_;
  if (is_apart && rows_ > 0) totals_.add_break();
  // Google Analytics puts "Grand total" in a field of its own.
  const bool is_label_beyond = label && label->label >= TotalLabel::kWord &&
                               label->column + 1 == record.reach() &&
                               label->column == layout_.header.size();
  if (record.reach() > layout_.header.size() && !is_label_beyond && refusal_.empty()) {
    refusal_ = fmt::format(
        "line {} has {} fields where the header has {}. Put quotes round a value that holds '{}'. "
        "If the header is that line, call {}",
        record.line, record.reach(), layout_.header.size(), layout_.separator,
        options_call(file_.name, {.header_row = record.line}));
  }
  add_to_totals(record, fields, label, is_apart);
  if (!label && record.fields.size() < named_width_) short_rows_.add(record.line);
  if (!is_labelled && !is_heading(record)) shifts_.add(fields, record.line);
  if (record.spans_lines()) ++spanning_rows_;
  if (swallows_rows(layout_, fields, record.spans_lines())) swallowing_rows_.add(record.line);
  if (record.filled() > 1 && is_prose(field_at(record, layout_.first_column)))
    has_prose_rows_ = true;
  gaps_ += follows_gap(record) ? 1 : 0;
  ++rows_;
  // What stands under a total is as far from the rows as after a blank line.
  follows_remark_ = label && label->label >= TotalLabel::kWord;
  follows_summary_ = label && label->label == TotalLabel::kSummary;
  pass(record);
}

std::optional<RowLabel> TableBody::label_of(const CsvRecord& record) const {
  if (file_.options.total_rows == TotalRows::kKeep) return std::nullopt;
  // Elsewhere, Max is a name.
  if (const std::size_t column = first_filled(record);
      follows_summary_ && is_one_of(to_lower(record.fields[column]),
                                    {"min", "max", "minimum", "maximum", "std dev", "stdev"}))
    return RowLabel{TotalLabel::kSummary, column};
  const auto label = candidate_label(
      layout_, std::vector<std::string_view>(record.fields.begin(), record.fields.end()));
  return !label && rows_ == 0 && may_start_with_total_ ? RowLabel() : label;
}

// One text alone, which may head a group of rows.
bool TableBody::is_heading(const CsvRecord& record) const {
  return record.filled() == 1 && layout_.header.size() > 1 &&
         look_at(record, first_filled(record)) == Look::kText;
}

bool TableBody::is_header_again(const CsvRecord& record) const {
  // In a single column of text, the name may well be a value too.
  if (layout_.header.size() == 1 && !layout_.shapes.front().holds_values()) return false;
  return std::ranges::any_of(header_, [&](const CsvRecord& header) {
    return std::ranges::equal(std::span(header.fields).first(header.reach()),
                              std::span(record.fields).first(record.reach()), repeats_name);
  });
}

bool TableBody::is_page_title(const CsvRecord& record) const {
  const std::string text = text_of(record);
  return std::ranges::all_of(text, [](char c) { return is_ascii(c) && !is_word_char(c); }) ||
         find_page_mark(text) || std::ranges::any_of(titles_, [&](const CsvRecord& title) {
           return repeats_name(text_of(title), text);
         });
}

// Whether the first of `records` is one text that is hardly a row's name.
bool TableBody::is_lone_text(Records records) const {
  const CsvRecord& record = records.front();
  const std::string& lead = record.fields[first_filled(record)];
  if (!is_heading(record)) return false;
  // "Landing page 2" is a name, unless the header comes again.
  const bool ends_page =
      find_page_mark(lead).value_or(0) == 0 ||
      std::ranges::any_of(records, [this](const CsvRecord& next) { return is_header_again(next); });
  return record.fields.size() == 1 || total_label(lead) >= TotalLabel::kWord ||
         (is_prose(lead) && !has_prose_rows_ && first_filled(record) <= layout_.first_column) ||
         (ends_page && is_page_title(record));
}

// Whether the record is no row, even with rows after it.
bool TableBody::is_remark(const CsvRecord& record, bool is_apart) const {
  if (is_rule(record)) return true;
  const std::size_t column = first_filled(record);
  if (column > layout_.first_column || look_at(record, column) != Look::kText) return false;
  const bool holds_values = layout_.shapes[layout_.first_column].holds_values();
  if (layout_.header.size() == 1)
    return holds_values && (is_apart || total_label(record.fields[0]) >= TotalLabel::kWord);
  if (is_comment(record) && record.fields.size() != layout_.header.size()) return true;
  if (record.filled() > 1) return false;
  const std::string& text = record.fields[column];
  const bool holds_dates = layout_.shapes[layout_.first_column].look == Look::kDate;
  return is_comment(record) || holds_dates || (holds_values && (is_apart || contains(text, ' '))) ||
         (is_apart && record.fields.size() == 1) || total_label(text) == TotalLabel::kCertain;
}

// Of a record that stands apart from the rows above it.
bool TableBody::could_be_row(const CsvRecord& record) const {
  if (is_remark(record, /*is_apart=*/true)) return false;
  const std::size_t first = first_filled(record);
  const std::string& lead = record.fields[first];
  const bool is_sentence = is_prose(lead) && !has_prose_rows_;
  if (layout_.header.size() == 1) return !is_sentence;
  if (const auto label = label_of(record);
      label && label->label != TotalLabel::kNone &&
      (label->label != TotalLabel::kSummary || !is_detail(record)) &&
      (label->label != TotalLabel::kHint || record.filled() > 1))
    return true;
  if (record.filled() == 1) return look_of(lead) != Look::kText;
  if (is_detail(record)) return false;
  std::size_t fits = 0;
  std::size_t misfits = 0;
  for (std::size_t i = 0; i < layout_.shapes.size(); ++i) {
    const Look look = look_at(record, i);
    if (!layout_.shapes[i].holds_values() || look == Look::kEmpty) continue;
    const bool is_date = layout_.shapes[i].look == Look::kDate;
    ++(look == Look::kMarker || (look > Look::kText && (look == Look::kDate) == is_date) ? fits
                                                                                         : misfits);
  }
  const std::size_t width = named_width_ - std::min(named_width_, layout_.first_column);
  if (fits > 0) return misfits == 0 || record.filled() * 2 > width;
  if (record.fields.size() < named_width_ || record.reach() > layout_.header.size()) return false;
  if (misfits == 0) return record.filled() * 2 >= width && !is_sentence;
  return record.filled() >= width && !layout_.shapes[layout_.first_column].holds_values() &&
         std::ranges::none_of(record.fields, [](const std::string& field) {
           return is_prose(field) || std::ranges::any_of(field, is_digit) || field.ends_with('.');
         });
}

// Whether the first of `records` is the header of another table.
bool TableBody::starts_table(Records records, bool is_apart, bool is_titled) const {
  if (records.size() < 2 || is_comment(records[0]) || records[1].filled() < 2) return false;
  const CsvRecord& header = records[0];
  const CsvRecord& row = records[1];
  const bool has_own_width =
      (header.fields.size() != layout_.header.size() || header.reach() > named_width_) &&
      row.fields.size() == header.fields.size();
  const std::size_t first = layout_.first_column;
  // Text in a column of dates or numbers that goes on in the next record is no slip.
  const bool changes_kind = layout_.shapes[first].holds_values() &&
                            header.filled() >= named_width_ && is_all_names(header) &&
                            look_at(row, first) == Look::kText;
  const bool has_old_names = std::ranges::all_of(
      header.fields, [this](const std::string& name) { return is_among(layout_.header, name); });
  if (names_values(header, row))
    return is_apart || changes_kind || has_old_names ||
           (has_own_width && header.filled() >= row.filled());
  if (!is_apart || header.filled() < 2 || is_gap_between(header, row)) return false;
  // A header such as "Region,2025" would fit the table as a row.
  if (!header_.empty() && !layout_.header[layout_.first_column].empty() &&
      field_at(header, layout_.first_column) == layout_.header[layout_.first_column])
    return true;
  if (!is_all_names(header) || is_prose(header.fields.front()) || text_of(header).ends_with('.') ||
      row.reach() > header.fields.size())
    return false;
  // The upper row of a header of two.
  if (records.size() > 2 && names_values(row, records[2])) return true;
  const bool has_values = std::ranges::any_of(layout_.shapes, &ColumnShape::holds_values);
  bool is_text_over_values = false;
  for (std::size_t i = 0; i < layout_.shapes.size(); ++i) {
    is_text_over_values = is_text_over_values ||
                          (layout_.shapes[i].holds_values() && look_at(header, i) == Look::kText &&
                           look_at(row, i) == Look::kText);
  }
  return has_own_width || is_text_over_values || share_a_name(layout_.header, header) ||
         (is_titled && (has_values || (!titles_.empty() && remarks_.count == 0)));
}

// Judges a run of records that may be no rows by what follows it. Returns false at the next table.
bool TableBody::take_remarks(RecordWindow& window, bool is_apart) {
  const Records records = window.ahead(kMostRemarks);
  std::size_t count = 0;
  for (; count < records.size() && !is_header_again(records[count]); ++count) {
    if (starts_table(records.subspan(count), is_apart || count > 0, count > 0)) return false;
    if (could_be_row(records[count])) break;
  }
  const Records run = records.first(count);
  const bool is_footer = count == records.size() && window.has_ended() && rows_ > 0;
  const bool is_page_break = count < records.size() && is_header_again(records[count]);
  // Under a title of its own, the same header begins another table: Actual, and then Budget.
  if (is_page_break &&
      !std::ranges::all_of(run, [this](const CsvRecord& record) { return is_page_title(record); }))
    return false;
  if (is_footer || is_page_break) {
    for (const CsvRecord& record : run) {
      (is_footer ? footer_ : repeated_headers_).add(record.line, text_of(record));
      leave_out(record);
    }
    window.drop(count);
    return true;
  }
  const CsvRecord& record = records.front();
  if (is_remark(record, is_apart)) {
    remarks_.add(record.line, text_of(record));
    leave_out(record);
    follows_remark_ = true;
  } else {
    take_row(record);
  }
  window.drop(1);
  return true;
}

// Returns false at the next table.
bool TableBody::take_unusual(RecordWindow& window) {
  const Records records = window.ahead(3);
  const CsvRecord& record = records.front();
  if (is_header_again(record)) {
    repeated_headers_.add(record.line);
    leave_out(record);
    follows_remark_ = false;
    window.drop(1);
    return true;
  }
  const bool is_apart = follows_remark_ || (follows_gap(record) && rows_ > 0);
  // Where blank lines stand between all rows, they set no header apart.
  const bool is_spaced = gaps_ * 2 > rows_ && record.fields.size() == layout_.header.size() &&
                         record.filled() > 1 && records.size() > 1 &&
                         is_gap_between(record, records[1]);
  if (rows_ > 0 && !is_spaced && starts_table(records, is_apart, /*is_titled=*/false)) return false;
  const std::string& lead = record.fields[first_filled(record)];
  const bool is_stray = record.fields.size() != layout_.header.size() &&
                        ((is_prose(lead) && !has_prose_rows_) || is_detail(record));
  if (!is_spaced &&
      (is_apart || is_lone_text(records) || is_stray || is_remark(record, is_apart)) &&
      !could_be_row(record))
    return take_remarks(window, is_apart);
  take_row(record);
  window.drop(1);
  return true;
}

void TableBody::leave_out_totals() {
  if (file_.options.total_rows == TotalRows::kKeep) return;
  for (LeftOutRow& total : totals_.finish()) {
    if (total.is_half || total.is_one_of_several) {
      throw unreadable(fmt::format(
          "{} line {}, so some of its rows are subtotals that assay cannot tell from data. To keep "
          "every row and filter them yourself, call {}",
          total.is_half ? "it adds up to twice the total in" : "a group of rows adds up to",
          total.place.first_line, options_call(file_.name, {.total_rows = TotalRows::kKeep})));
    }
    if (total.is_doubtful && file_.options.total_rows != TotalRows::kSkip) {
      throw unreadable(fmt::format(
          "line {} {}. To leave it out, call {}. To keep it, call {}", total.place.first_line,
          total.label.empty()
              ? "equals the sum of other rows, but is not labelled as a total, so it may be data"
              : "is labelled '" + abbreviate(total.label) +
                    "', and its numbers do not show whether it is a total or data",
          options_call(file_.name, {.total_rows = TotalRows::kSkip}),
          options_call(file_.name, {.total_rows = TotalRows::kKeep})));
    }
    total_rows_.add(total.place.first_line, total.label);
    const std::string label = "'" + abbreviate(total.label) + "'";
    if (!total.label.empty() && total_labels_.size() < kMostLabelsTold &&
        !contains(total_labels_, label))
      total_labels_.push_back(label);
    left_out_.push_back(std::move(total));
  }
}

void TableBody::refuse_misplaced_values() const {
  // A program that quotes its other texts of several lines has quoted these on purpose too.
  if (!file_.options.quotes && swallowing_rows_.count * 2 > spanning_rows_) {
    throw unreadable(fmt::format(
        "a quoted value in line {} holds what look like other fields or rows, so its quotes may be "
        "stray ones. If the file's quotes are ordinary characters, call {}. If that is one value, "
        "call {}",
        swallowing_rows_.line, options_call(file_.name, {.quotes = Quotes::kLiteral}),
        options_call(file_.name, {.quotes = Quotes::kEnclose})));
  }
  if (!refusal_.empty()) throw unreadable(refusal_);
  if (const auto shift = shifts_.finish()) {
    throw unreadable(fmt::format(
        "line {} has {} fields where other rows have {}, and its field {} does not fit that "
        "column, "
        "so its values seem to be in the wrong columns. Correct the line. Or, to leave out every "
        "row of another width, call {}. If the values are where they belong, call {}",
        shift->line, shift->fields, shift->usual_fields, shift->column + 1,
        options_call(file_.name, {.ragged_rows = RaggedRows::kSkip}),
        options_call(file_.name, {.ragged_rows = RaggedRows::kKeep})));
  }
}

void TableBody::finish() {
  refuse_misplaced_values();
  leave_out_totals();
  std::ranges::sort(left_out_, {}, [](const auto& each) { return each.place.begin; });
  std::vector<ByteRange>& data = layout_.data;
  for (const LeftOutRow& each : left_out_) {
    data.back().end = each.place.begin;
    data.push_back({.begin = each.place.end, .first_line = each.last_line + 1});
  }
  data.back().end = end_;
  const ByteRange first = data.front();
  std::erase_if(data, [](const ByteRange& range) { return range.begin == range.end; });
  if (data.empty()) data.push_back(first);
  report();
}

void TableBody::report() {
  std::vector<std::string>& warnings = layout_.warnings;
  if (total_rows_.count > 0) {
    warnings.push_back(fmt::format(
        "{} totals row(s) were left out, first at line {} ({}). {}To keep them, call {}.",
        total_rows_.count, total_rows_.line,
        total_rows_.text.empty() ? "it has no label of a total" : "'" + total_rows_.text + "'",
        total_labels_.size() > 1 ? "Their labels include " + join(total_labels_, ", ") + ". " : "",
        options_call(file_.name, {.total_rows = TotalRows::kKeep})));
  }
  if (remarks_.count > 0) {
    warnings.push_back(
        fmt::format("{} line(s) of text among the rows were skipped, first at line {}: '{}'.",
                    remarks_.count, remarks_.line, remarks_.text));
  }
  if (footer_.count > 0) {
    warnings.push_back(fmt::format("The text from line {} on was skipped as a footer: '{}'.",
                                   footer_.line, footer_.text));
  }
  if (repeated_headers_.count > 0) {
    warnings.push_back(
        fmt::format("{} line(s) repeat the header or its title and were skipped, first at line {}.",
                    repeated_headers_.count, repeated_headers_.line));
  }
  if (short_rows_.count > 0) {
    warnings.push_back(fmt::format(
        "{} row(s) have fewer fields than the header, first at line {}. The rest are NULL.",
        short_rows_.count, short_rows_.line));
  }
  if (skipped_rows_.count > 0) {
    warnings.push_back(
        fmt::format("{} row(s) with too few or too many fields were left out, first at line {}.",
                    skipped_rows_.count, skipped_rows_.line));
  }
}

}  // namespace assay::files
