#pragma once

#include <algorithm>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/text.h"
#include "query/files/text/csv_reader.h"
#include "query/files/text/table_layout.h"
#include "query/files/values/column_plan.h"

// What a record seems to be, judged by itself and its neighbours.
namespace assay::files {

using Records = std::span<const CsvRecord>;

inline bool has_digit(std::string_view field) {
  return !field.empty() && (is_digit(field.front()) || std::ranges::any_of(field, is_digit));
}
// Empty, or NULL as a database writes it.
inline bool is_blank_label(std::string_view field) {
  return field.empty() || (field.size() <= 4 && is_null_text(field, std::nullopt));
}

Look look_of(std::string_view field);
// The field of that column, which is empty past the record's end.
std::string_view field_at(const CsvRecord& record, std::size_t column);
Look look_at(const CsvRecord& record, std::size_t column);
// The column of the first field that is filled.
std::size_t first_filled(const CsvRecord& record);
// The filled fields, for a message.
std::string text_of(const CsvRecord& record);

// Whether a line with no value lies between the two records.
inline bool is_gap_between(const CsvRecord& above, const CsvRecord& below) {
  return below.line > above.last_line + 1;
}

// Such as "# Start date: 20250101".
bool is_comment(const CsvRecord& record);
// Whether the text is rather a sentence than a name.
bool is_prose(std::string_view text);
// Titles begin with a capital or have several words, and names of columns often do not.
bool is_lower_case_word(std::string_view text);
// Whether the text ends in a word that often names a column, as "Customer name" and "order_id" do.
bool is_column_name(std::string_view text);
// Whether the record tells of the export, as "Account,4711" and "Rows:,2" do.
bool is_detail(const CsvRecord& record);
// Such as "-----,---", which some programs draw under the header.
bool is_rule(const CsvRecord& record);
// Whether the record has several fields, and only text in them.
bool is_all_names(const CsvRecord& record);
// Whether `upper` could be a header, and names a column in which `lower` has a number or a date.
bool names_values(const CsvRecord& upper, const CsvRecord& lower);
// Whether a name stands in both records.
bool share_a_name(std::span<const std::string> names, const CsvRecord& record);

// Of the rows at the front of `rows`, up to where another table may start.
std::vector<ColumnShape> shapes_of(Records rows, std::size_t width);

}  // namespace assay::files
