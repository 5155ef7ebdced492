#include "query/files/text/table_head.h"

#include <algorithm>
#include <map>
#include <set>

#include "base/text.h"

namespace assay::files {
namespace {

constexpr std::size_t kMostTitles = 60;
constexpr std::size_t kMostHeaderRows = 4;

// A column named 2024 holds amounts; one that holds only years has lost its name.
bool has_only_years(Records records, std::size_t column) {
  return !records.empty() && std::ranges::all_of(records, [&](const CsvRecord& record) {
    return look_at(record, column) == Look::kYear;
  });
}

// The index of the first record from `index` on that has several fields and is no comment.
std::size_t skip_remarks(Records records, std::size_t index) {
  while (index < records.size() && (records[index].filled() < 2 || is_comment(records[index])))
    ++index;
  return index;
}

bool heads_values(Records records, std::size_t index) {
  const std::size_t below = skip_remarks(records, index + 1);
  return below < records.size() && names_values(records[index], records[below]);
}

// Whether the fields are 1, 2, 3 or the like, as the numbers of months or weeks are.
bool counts_up(std::span<const std::string> fields) {
  std::optional<unsigned> last;
  return std::ranges::all_of(fields, [&](const std::string& field) {
    const auto before = std::exchange(last, parse_number<unsigned>(field));
    return last && field.size() <= 2 && (!before || *last == *before + 1);
  });
}

bool is_year_name(std::string_view name) {
  return consume(name, "FY") ? has_digit(name) : look_of(name) == Look::kYear;
}

// Whether `upper` has years that are merged or repeated over the names or numbers of their periods.
bool divides_years(const CsvRecord& upper, const CsvRecord& lower) {
  if (upper.fields.size() != lower.fields.size()) return false;
  // A row of data would have a name of its own.
  const std::size_t first = std::min(first_filled(upper), first_filled(lower));
  const std::string_view key = field_at(lower, first);
  const bool is_keyless = is_one_of(key, {"", field_at(upper, first)}) || is_column_name(key);
  const auto is_period = [&](const std::string& field) {
    return look_of(field) == Look::kText || (is_keyless && field.size() <= 2 && has_digit(field));
  };
  bool is_divided = false;
  for (std::size_t i = 0, end = 1; i < upper.fields.size(); i = end++) {
    const std::string& year = upper.fields[i];
    if (look_of(year) > Look::kYear) return false;
    if (!is_year_name(year)) continue;
    while (end < lower.fields.size() && !lower.fields[end].empty() &&
           is_one_of(upper.fields[end], {"", year}))
      ++end;
    const auto periods = std::span(lower.fields).subspan(i, end - i);
    if (!counts_up(periods) && !std::ranges::all_of(periods, is_period)) return false;
    is_divided = is_divided || periods.size() > 1;
  }
  return is_divided;
}

// Whether the record could be the header of the next full one, with its last names left empty.
bool lacks_last_names(Records records, std::size_t index) {
  const std::size_t next = skip_remarks(records, index + 1);
  if (next == records.size()) return false;
  const CsvRecord& upper = records[index];
  const CsvRecord& lower = records[next];
  const Records span = records.subspan(index, next - index + 1);
  return upper.fields.size() == lower.fields.size() && !is_comment(upper) &&
         std::ranges::adjacent_find(span, is_gap_between) == span.end() &&
         first_filled(upper) == first_filled(lower) &&
         upper.reach() == first_filled(upper) + upper.filled() && upper.reach() < lower.reach() &&
         lower.reach() == lower.fields.size() && !is_detail(lower) &&
         std::ranges::none_of(lower.fields, is_column_name);
}

// Whether such a record, as "name," over "Ann,Oslo", reads as names and not as a title.
bool is_sparse_header(Records records, std::size_t index) {
  if (!lacks_last_names(records, index)) return false;
  const std::size_t next = skip_remarks(records, index + 1);
  const auto are_all = [](const CsvRecord& record, auto test) {
    return std::ranges::all_of(record.fields, [&](const std::string& field) {
      return field.empty() || (!is_prose(field) && test(field));
    });
  };
  // "Sales by region" ends as the name of a column does.
  const auto is_short_name = [](const std::string& field) {
    return is_column_name(field) && std::ranges::count(field, ' ') < 2 && !has_digit(field);
  };
  const bool has_usual_names = are_all(records[index], is_short_name);
  const bool has_style_of_names =
      are_all(records[index], is_lower_case_word) && !are_all(records[next], is_lower_case_word);
  // It takes both signs where the next record could well be the header.
  return heads_values(records, next) ? has_usual_names && has_style_of_names
                                     : has_usual_names || has_style_of_names;
}

// Titles and rows of group names are much emptier than the record after them.
bool is_title(Records records, std::size_t index) {
  const CsvRecord& record = records[index];
  const std::size_t next = skip_remarks(records, index + 1);
  if (next == records.size()) return is_comment(record) && index + 1 < records.size();
  if (is_comment(record)) return record.filled() < 2 || next > index + 1 || !is_data(records, next);
  // A data frame's index column has no name.
  if (record.filled() == 1) {
    return record.reach() != 2 || records[next].reach() != 2 || first_filled(records[next]) > 0 ||
           heads_values(records, next);
  }
  const std::size_t margin = std::min(first_filled(record), first_filled(records[next]));
  const std::size_t filled = record.filled() + (first_filled(record) > margin ? 1 : 0);
  const std::size_t width = records[next].reach() - margin;
  return filled < width && filled <= std::max<std::size_t>(2, width / 2) &&
         (!is_data(records, next) || heads_values(records, next));
}

bool ends_in_number(const CsvRecord& record) {
  const Look look = look_at(record, record.reach() - 1);
  return look == Look::kNumber || look == Look::kYear;
}

// Whether lines that were taken for details could be a table all the same.
bool could_be_table(Records block) {
  if (block.size() < 2 || !is_all_names(block[0])) return false;
  if (block[0].fields[first_filled(block[0])].ends_with(':')) return false;
  return !is_detail(block[0]) || ends_in_number(block[1]) ||
         std::ranges::none_of(block.subspan(1), is_detail);
}

// Whether lines are rather a table than the details of an export, such as "Account,4711".
bool is_table(Records block, const CsvRecord& next_header) {
  if (block.size() < 2) return false;
  const CsvRecord& top = block.front();
  const Records rows = block.subspan(1);
  const auto are_most = [&](auto test) {
    return static_cast<std::size_t>(std::ranges::count_if(rows, test)) * 2 > rows.size();
  };
  if (top.fields[first_filled(top)].ends_with(':')) return false;
  if (look_at(rows[0], first_filled(rows[0])) > Look::kText) return true;
  if (top.filled() > 2 || are_most([](const CsvRecord& row) { return row.filled() > 2; }))
    return is_all_names(top) || names_values(top, rows[0]) || rows.size() > 2;
  // The values of details are of all sorts, and those of a column alike.
  const bool has_numbers = are_most(ends_in_number);
  if (has_numbers && (rows.size() > 2 || share_a_name(top.fields, next_header))) return true;
  if (are_most(is_detail)) return false;
  // Names over a number are a header, even if the first is a word such as "Account".
  if (has_numbers) return look_at(top, top.reach() - 1) <= Look::kYear;
  if (is_detail(top) && (rows.size() == 1 || std::ranges::any_of(rows, is_detail))) return false;
  return is_all_names(top) && std::ranges::all_of(rows, is_all_names);
}

// Where the lines that start at `index` end: at a blank line, or at the header of a wider table.
std::size_t end_of_block(Records records, std::size_t index) {
  std::size_t width = records[index].reach();
  std::size_t end = index + 1;
  for (; end < records.size(); ++end) {
    const CsvRecord& record = records[end];
    const bool is_under_header =
        end == index + 1 && record.reach() <= width && names_values(records[index], record);
    if (is_gap_between(records[end - 1], record) && !is_under_header) break;
    if (record.reach() > width && record.filled() > records[end - 1].filled() &&
        records[index].filled() <= 2 && heads_values(records, end))
      break;
    width = std::max(width, record.reach());
  }
  return end;
}

// The index after the details that start at `index`, if a header follows them. Else 0.
std::size_t end_of_details(Records records, std::size_t index) {
  const std::size_t end = end_of_block(records, index);
  const std::size_t next = skip_remarks(records, end);
  if (next >= std::min(records.size(), kMostTitles)) return 0;
  const Records block = records.subspan(index, end - index);
  const CsvRecord& header = records[next];
  if (header.fields == block.front().fields || is_table(block, header)) return 0;
  const bool is_wider = std::ranges::all_of(
      block, [&](const CsvRecord& line) { return line.reach() < header.reach(); });
  const bool is_header = heads_values(records, next) || (is_wider && is_all_names(header));
  if (is_header) return end;
  return block.front().filled() == 2 && end_of_details(records, next) > 0 ? end : 0;
}

// Whether `lower` is a further row of the header, and not the first row of data.
bool continues_header(const CsvRecord& upper, Records below, bool& is_doubtful) {
  if (below.size() < 2 || is_gap_between(upper, below.front())) return false;
  const CsvRecord& lower = below.front();
  if (divides_years(upper, lower)) return true;
  const std::size_t first = std::min(first_filled(upper), first_filled(lower));
  if (lower.reach() > upper.fields.size() || lower.reach() == first + 1) return false;
  const std::vector<ColumnShape> shapes = shapes_of(below.subspan(1), upper.fields.size());
  std::size_t named_values = 0;
  bool fills_merged_cell = false;
  bool has_unit = false;
  for (std::size_t i = first; i < lower.reach(); ++i) {
    const Look look = look_at(lower, i);
    if (look <= Look::kMarker) continue;
    const bool is_over_numbers = look_at(below[1], i) == Look::kNumber;
    if (look == Look::kNumber || (look > Look::kText && !is_over_numbers)) return false;
    if (shapes[i].holds_values()) ++named_values;
    fills_merged_cell = fills_merged_cell || (i > first_filled(upper) && upper.fields[i].empty());
    has_unit = has_unit || (shapes[i].holds_values() && contains("([", lower.fields[i].front()));
  }
  const bool lacks_key =
      shapes[first].is_usually_filled &&
      (lower.fields[first].empty() || lower.fields[first] == upper.fields[first]);
  if (fills_merged_cell && (lacks_key ? lower.filled() > 1 : named_values > 1)) return true;
  // SurveyMonkey writes this word under a question that has one column.
  if (lacks_key && contains(lower.fields, "Response")) return true;
  // A row of units, or of longer names.
  const bool is_header = has_unit || (named_values > 0 && lacks_key) ||
                         (named_values > 1 && shapes[first].holds_values());
  is_doubtful = is_doubtful || (is_header && !has_unit);
  return is_header;
}

// Names the columns of a header of two rows. An upper cell also covers the empty ones to its right,
// as a merged cell does. Where one cell stands over one, `prefers_upper` chooses.
std::vector<std::string> merged_names(std::vector<std::string> upper,
                                      std::vector<std::string> lower, bool prefers_upper) {
  const std::size_t width = std::max(upper.size(), lower.size());
  upper.resize(width);
  lower.resize(width);
  std::map<std::string, int> uses;
  for (const std::string& name : lower) ++uses[name];
  // "Dec" and "Jan" differ without their years, but would no longer say which year they are in.
  std::set<std::string> years;
  std::ranges::copy_if(upper, std::inserter(years, years.end()), is_year_name);
  const bool keeps_years = years.size() > 1 && divides_years({.fields = upper}, {.fields = lower});
  std::vector<std::string> names(width);
  std::string group;
  for (std::size_t i = 0; i < width; ++i) {
    if (!upper[i].empty() || lower[i].empty()) group = upper[i];
    const bool is_group =
        upper[i].empty() || (i > 0 && upper[i - 1] == group) ||
        (i + 1 < width && !lower[i + 1].empty() && (upper[i + 1].empty() || upper[i + 1] == group));
    if (keeps_years && years.contains(group)) {
      names[i] = group + " " + lower[i];
    } else if (lower[i].empty() || (prefers_upper && !is_group)) {
      names[i] = group;
    } else {
      names[i] = uses[lower[i]] > 1 && !group.empty() ? group + " " + lower[i] : lower[i];
    }
  }
  return names;
}

// Whether `upper` holds the names of groups of the header's columns.
bool names_groups(const CsvRecord& upper, const CsvRecord& header) {
  return !is_gap_between(upper, header) && !is_comment(upper) &&
         upper.reach() > std::min(first_filled(upper), first_filled(header)) + 1 &&
         upper.fields.size() == header.fields.size();
}

// Whether the text is a usual name of a column of numbers or dates, and so none of its values.
bool is_measure_name(std::string_view text) {
  return is_column_name(text) || is_one_of(to_lower(text.substr(text.find_last_of(" _") + 1)),
                                           {"balance", "cost", "count", "day", "month", "qty",
                                            "revenue", "sales", "total", "units", "year"});
}

enum class UpperRow : std::uint8_t { kHeader, kGroups, kEither };

// Tells what the first of two full rows of text is, when the second stands over numbers or dates.
// "Details,Values" names the groups of "item,amount", and "item,amount" heads "Ink,pending".
UpperRow judge_upper_row(Records records) {
  if (records.size() < 3) return UpperRow::kHeader;
  const CsvRecord& upper = records[0];
  const CsvRecord& lower = records[1];
  if (!is_all_names(upper) || !is_all_names(lower) || upper.reach() != lower.reach() ||
      lower.filled() < upper.filled() || !names_values(lower, records[2]) ||
      std::ranges::all_of(upper.fields, is_lower_case_word))
    return UpperRow::kHeader;
  const Records rows = records.subspan(2);
  const std::vector<ColumnShape> shapes = shapes_of(rows, lower.reach());
  bool names_measure = false;
  bool is_only_text = std::ranges::any_of(shapes, &ColumnShape::holds_values);
  for (std::size_t i = 0; i < shapes.size(); ++i) {
    if (!shapes[i].holds_values()) continue;
    names_measure = names_measure || is_measure_name(lower.fields[i]);
    is_only_text = is_only_text && std::ranges::none_of(rows, [&](const CsvRecord& row) {
                     return look_at(row, i) == Look::kText && field_at(row, i) != lower.fields[i];
                   });
  }
  const auto upper_names = std::ranges::count_if(upper.fields, is_measure_name);
  const auto lower_names = std::ranges::count_if(lower.fields, is_measure_name);
  if (lower_names > upper_names && (names_measure || lower_names > 1)) return UpperRow::kGroups;
  return names_measure || (is_only_text && lower_names >= upper_names) ? UpperRow::kEither
                                                                       : UpperRow::kHeader;
}

void skip_titles(Records records, TableHead& head) {
  const std::size_t limit = std::min(records.size(), kMostTitles);
  std::size_t& index = head.titles;
  std::size_t widest = 0;  // Of the details.
  while (index < limit && !is_sparse_header(records, index)) {
    if (is_title(records, index)) {
      ++index;
    } else if (const std::size_t end = end_of_details(records, index); end > 0) {
      widest = std::max(widest, records[index].reach());
      head.are_titles_doubtful =
          head.are_titles_doubtful || could_be_table(records.subspan(index, end - index));
      index = end;
    } else {
      break;
    }
  }
  if (index >= limit) {
    head = {};
    return;
  }
  if (widest >= records[index].reach()) head.are_titles_doubtful = true;
  if (index > 0 && is_data(records, index)) {
    // With data next, the sparse record above it was the header after all.
    const CsvRecord& above = records[index - 1];
    if (above.fields.size() > 1 && !is_comment(above)) --index;
  }
}

}  // namespace

bool is_data(Records records, std::size_t index) {
  const CsvRecord& record = records[index];
  const CsvRecord& below = records[std::min(index + 1, records.size() - 1)];
  if (record.reach() > 3 && (record.fields[0].empty() || is_column_name(record.fields[0])) &&
      counts_up(std::span(record.fields).first(record.reach()).subspan(1)))
    return false;
  bool has_value = false;
  for (std::size_t i = 0; i < std::min(record.fields.size(), below.fields.size()); ++i) {
    const Look look = look_at(record, i);
    const Look under = look_at(below, i);
    if (look == Look::kText && under > Look::kText) return false;
    has_value = has_value || (look > Look::kYear && look == under) ||
                (look == Look::kNumber && under == Look::kYear) ||
                (look == Look::kYear && has_only_years(records.subspan(index + 1), i));
  }
  return has_value;
}

TableHead find_head(Records records) {
  TableHead head;
  skip_titles(records, head);
  const UpperRow upper_row = judge_upper_row(records.subspan(head.titles));
  if (upper_row == UpperRow::kGroups) ++head.titles;
  const CsvRecord& first = records[head.titles];
  if (is_data(records, head.titles)) {
    head.names.resize(first.fields.size());
    return head;
  }
  head.names = first.fields;
  for (head.header_rows = 1; head.header_rows < kMostHeaderRows; ++head.header_rows) {
    const Records below = records.subspan(head.size());
    if (!continues_header(records[head.size() - 1], below, head.is_header_doubtful)) break;
    head.names = merged_names(head.names, below.front().fields, /*prefers_upper=*/true);
  }
  head.may_header_be_groups = upper_row == UpperRow::kEither && head.header_rows == 1;
  while (head.titles > 0 && names_groups(records[head.titles - 1], records[head.titles])) {
    auto names = merged_names(records[head.titles - 1].fields, head.names, /*prefers_upper=*/false);
    if (names == head.names) break;
    head.names = std::move(names);
    --head.titles;
    ++head.header_rows;
  }
  const bool is_typed =
      head.size() < records.size() && !is_all_names(records[head.size()]) && first.filled() > 1;
  if (head.titles == 0) return head;
  const CsvRecord& title = records[head.titles - 1];
  if (!is_typed && !is_comment(title) && !is_gap_between(title, first))
    head.are_titles_doubtful = true;
  // "Animals," is a title over "Kind,Home", and a header over "Cat,Oslo".
  const bool has_words = std::ranges::any_of(
      title.fields, [](const std::string& field) { return contains(field, ' '); });
  head.may_title_be_header = head.titles == 1 && head.header_rows == 1 && !has_words &&
                             lacks_last_names(records, 0) && title.reach() + 1 == first.reach() &&
                             (!is_typed || is_column_name(text_of(title)));
  return head;
}

}  // namespace assay::files
