#include "query/files/text/record_looks.h"

#include <algorithm>
#include <array>

#include "base/text.h"
#include "query/files/text/total_labels.h"
#include "query/files/values/date_spelling.h"
#include "query/files/values/number_spelling.h"

namespace assay::files {
namespace {

constexpr std::size_t kShapeRows = 12;

// Columns are often named 2023, 2024 and so on.
bool has_run_of_years(const CsvRecord& record) {
  std::optional<int> last;
  for (const std::string& field : record.fields) {
    if (look_of(field) != Look::kYear) continue;
    const int year = *parse_number<int>(field);
    if (last == year - 1 || last == year + 1) return true;
    last = year;
  }
  return false;
}

}  // namespace

Look look_of(std::string_view field) {
  if (field.empty()) return Look::kEmpty;
  // A value that is still to come names no column.
  if (is_one_of(field, {"TBD", "TBA", "TBC", "tbd", "?"})) return Look::kMarker;
  if (!has_digit(field)) return is_missing_marker(field) ? Look::kMarker : Look::kText;
  if (std::ranges::all_of(field, is_digit)) {
    const bool is_year = field.size() == 4 && field >= "1900" && field <= "2100";
    return is_year ? Look::kYear : Look::kNumber;
  }
  if (has_date_shape(field)) return Look::kDate;
  if (read_number(field, DecimalMark::kPoint) || read_number(field, DecimalMark::kComma))
    return Look::kNumber;
  return is_missing_marker(field) ? Look::kMarker : Look::kText;
}

std::string_view field_at(const CsvRecord& record, std::size_t column) {
  return column < record.fields.size() ? record.fields[column] : std::string_view();
}

Look look_at(const CsvRecord& record, std::size_t column) {
  return look_of(field_at(record, column));
}

std::size_t first_filled(const CsvRecord& record) {
  return std::ranges::find_if_not(record.fields, &std::string::empty) - record.fields.begin();
}

std::string text_of(const CsvRecord& record) {
  std::vector<std::string> filled = record.fields;
  std::erase(filled, "");
  return as_shown(join(filled, " "));
}

bool is_comment(const CsvRecord& record) {
  const std::string& first = record.fields.front();
  return first.starts_with("# ") || first.starts_with("##") ||
         ((first.starts_with('#') || first.starts_with("sep=")) && record.filled() == 1);
}

bool is_prose(std::string_view text) {
  const auto spaces = std::ranges::count(text, ' ');
  return spaces >= 4 || text.find(": ") != std::string_view::npos || text.starts_with('*') ||
         text.starts_with("©") || (spaces >= 2 && text.ends_with('.'));
}

bool is_lower_case_word(std::string_view text) {
  return !text.empty() && is_letter(text.front()) && !is_upper(text.front()) &&
         !contains(text, ' ');
}

bool is_column_name(std::string_view text) {
  return is_one_of(to_lower(text.substr(text.find_last_of(" _") + 1)),
                   {"account", "address", "amount",   "category", "city",       "code",
                    "company", "country", "customer", "date",     "department", "description",
                    "email",   "id",      "item",     "key",      "label",      "name",
                    "number",  "phone",   "price",    "product",  "quantity",   "region",
                    "sku",     "status",  "town",     "type",     "value"});
}

bool is_detail(const CsvRecord& record) {
  const std::string key = to_lower(record.fields[first_filled(record)]);
  const std::string_view word = std::string_view(key).substr(0, key.find(' '));
  return key.ends_with(':') ||
         (record.filled() == 2 &&
          is_one_of(word, {"account",    "author",    "company", "created",  "currency", "date",
                           "downloaded", "end",       "export",  "exported", "filter",   "filters",
                           "from",       "generated", "owner",   "period",   "prepared", "printed",
                           "record",     "records",   "report",  "row",      "rows",     "source",
                           "start",      "timezone",  "title",   "to",       "updated",  "version",
                           "year"}));
}

bool is_rule(const CsvRecord& record) {
  const std::string text = text_of(record);
  return text.size() > 2 * record.filled() + 1 &&
         text.find_first_not_of("-=+ ") == std::string::npos &&
         (text.starts_with("---") || text.starts_with("==="));
}

bool is_all_names(const CsvRecord& record) {
  return record.filled() > 1 && std::ranges::all_of(record.fields, [](const std::string& field) {
           return field.empty() || look_of(field) == Look::kText;
         });
}

bool names_values(const CsvRecord& upper, const CsvRecord& lower) {
  if (upper.filled() < 2) return false;
  bool is_named = false;
  bool has_years = false;
  for (std::size_t i = 0; i < upper.fields.size(); ++i) {
    const Look look = look_at(upper, i);
    const Look under = look_at(lower, i);
    if (look == Look::kNumber || look == Look::kMarker) return false;
    // A year or a date can name a column of amounts.
    if (look > Look::kText && under != Look::kNumber && under > Look::kMarker) return false;
    has_years = has_years || look == Look::kYear;
    is_named = is_named || (look == Look::kText && under > Look::kText) ||
               (look == Look::kDate && under == Look::kNumber);
  }
  return is_named || (has_years && has_run_of_years(upper));
}

bool share_a_name(std::span<const std::string> names, const CsvRecord& record) {
  return std::ranges::any_of(record.fields, [&](const std::string& field) {
    return !field.empty() && is_among(names, field);
  });
}

std::vector<ColumnShape> shapes_of(Records rows, std::size_t width) {
  std::vector<std::array<std::size_t, 6>> counts(width);
  std::vector<std::size_t> labels(width);  // Of totals, which may outnumber a short table's dates.
  std::size_t seen = 0;
  for (std::size_t row = 0; row < rows.size() && seen < kShapeRows; ++row) {
    const CsvRecord& record = rows[row];
    const bool is_remark = width > 1 && record.filled() == 1 && first_filled(record) == 0 &&
                           look_at(record, 0) == Look::kText;
    // Blank lines that stand between all rows end nothing.
    if (seen > 0 && is_gap_between(rows[row - 1], record) &&
        (is_remark || (row > 1 && !is_gap_between(rows[row - 2], rows[row - 1])) ||
         (row + 1 < rows.size() && names_values(record, rows[row + 1]))))
      break;
    if (is_remark) continue;
    ++seen;
    for (std::size_t i = 0; i < width; ++i) {
      const Look look = look_at(record, i);
      ++counts[i].at(static_cast<int>(look));
      if (look == Look::kText && total_label(record.fields[i]) != TotalLabel::kNone) ++labels[i];
    }
  }
  std::vector<ColumnShape> shapes;
  for (const auto& [empty, markers, texts, years, numbers, dates] : counts) {
    const std::size_t names = texts - (dates > 0 ? labels[shapes.size()] : 0);
    ColumnShape& shape = shapes.emplace_back();
    shape.is_usually_filled = seen > 0 && empty * 2 <= seen;
    if (names > years + numbers + dates) {
      shape.look = Look::kText;
    } else if (years + numbers + dates > 0) {
      shape.look = dates > years + numbers ? Look::kDate : Look::kNumber;
    }
  }
  return shapes;
}

}  // namespace assay::files
