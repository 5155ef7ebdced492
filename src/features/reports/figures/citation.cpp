#include "features/reports/figures/citation.h"

#include <fmt/core.h>

#include <numeric>

#include "base/months.h"
#include "base/text.h"
#include "features/reports/figures/format.h"

namespace assay::reports {
namespace {

bool has_value(const ResultTable& table, std::size_t row, std::size_t column,
               const std::string& wanted) {
  if (const auto number = table.number(row, column)) return number == Decimal::parse(wanted);
  const json::Value& cell = table.cell(row, column);
  const std::string text = text_of_cell(cell);
  return text == wanted || (cell.is_string() && json::text_of(cell) == wanted) ||
         (table.kind(column) == ResultTable::Kind::kTime &&
          (text == wanted + "-01" || text == replace_all(wanted, " ", "T")));
}

void narrow(const ResultTable& table, const std::string& key, const std::string& wanted,
            std::vector<std::size_t>& rows) {
  const std::size_t column = table.column(key);
  std::vector<std::string> choices;
  for (const std::size_t row : rows) {
    if (choices.size() < 12) choices.push_back(abbreviate(text_of_cell(table.cell(row, column))));
  }
  std::erase_if(rows, [&](std::size_t row) { return !has_value(table, row, column, wanted); });
  if (!rows.empty()) return;
  throw Error(ErrorCode::kNotFound,
              fmt::format("No row of {} has {} = {}.", table.receipt().id, key, abbreviate(wanted)),
              "Its values include " + join(choices, ", ") + ".");
}

std::size_t numbered(const ResultTable& table, const std::string& given,
                     const std::vector<std::size_t>& rows) {
  if (given == "last" && table.receipt().truncated)
    throw Error(ErrorCode::kInvalidArgument,
                table.receipt().id + " was truncated, so its last row is not the query's.",
                "Choose the row by a value.");
  const std::size_t number = given == "last"    ? rows.size()
                             : given == "first" ? 1
                                                : parse_number<std::size_t>(given).value_or(0);
  if (number >= 1 && number <= rows.size()) return rows[number - 1];
  throw Error(ErrorCode::kNotFound,
              fmt::format("{} has no row {}.", table.receipt().id, abbreviate(given)),
              fmt::format("Give 1 to {}, or last.", rows.size()));
}

// `format` is year, quarter, month or date.
std::string show_date(const CellPlace& place, std::string_view format) {
  const std::string text = text_of_cell(place.table->cell(place.row, place.column));
  std::string_view rest = text;
  const std::string_view year = consume_digits(rest);
  const auto next = [&] {
    return consume(rest, "-") ? parse_number<std::size_t>(consume_digits(rest)).value_or(0) : 0;
  };
  const std::size_t month = next();
  const std::size_t day = next();
  const bool has_month = month >= 1 && month <= kMonths.size();
  if (year.size() != 4 || !(has_month || (format == "year" && text == year)) ||
      (format == "date" && day == 0))
    throw Error(ErrorCode::kInvalidArgument,
                fmt::format("format={} needs a date, and {} is {}.", format,
                            place.table->name(place.column), abbreviate(text)),
                "Select the column as a date, or leave the format out.");
  if (format == "year") return std::string(year);
  if (format == "quarter") return fmt::format("Q{} {}", (month + 2) / 3, year);
  const std::string_view name = kMonths.at(month - 1);
  return fmt::format("{}{}{} {}", format == "date" ? std::to_string(day) + " " : "",
                     to_upper(name.substr(0, 1)), name.substr(1), year);
}

}  // namespace

CellPlace find_cell(const Directive& value, Tables& tables) {
  std::vector<std::string> words = value.words;
  std::erase(words, "where");
  if (words.size() != 2) {
    throw Error(ErrorCode::kInvalidArgument, "A value needs a result's id and one column.",
                "Write {{value:RESULT_ID column}}, then perhaps row=2 or region=\"North East\", "
                "and format=0.0%.");
  }
  const ResultTable& table = tables.get(words[0]);
  const std::size_t column = table.column(words[1]);
  return {&table, choose_row(value, table), column};
}

std::vector<std::size_t> choose_rows(const Directive& value, const ResultTable& table) {
  if (table.size() == 0)
    throw Error(ErrorCode::kNotFound, table.receipt().id + " has no rows.", "Cite another result.");
  std::vector<std::size_t> rows(table.size());
  std::iota(rows.begin(), rows.end(), 0);
  for (const auto& [key, wanted] : value.options) {
    if (!is_one_of(to_lower(key), {"row", "format"})) narrow(table, key, wanted, rows);
  }
  if (const std::string row = value.option("row"); !row.empty())
    return {numbered(table, row, rows)};
  return rows;
}

std::size_t choose_row(const Directive& value, const ResultTable& table) {
  const std::vector<std::size_t> rows = choose_rows(value, table);
  if (rows.size() == 1) return rows.front();
  throw Error(ErrorCode::kInvalidArgument,
              fmt::format("{} rows of {} could be meant.", rows.size(), table.receipt().id),
              fmt::format("Choose one with row=1, or with a value such as {}=\"{}\".",
                          table.name(0), abbreviate(text_of_cell(table.cell(rows.front(), 0)))));
}

std::string show_cell(const CellPlace& place, std::string_view format) {
  const json::Value& cell = place.table->cell(place.row, place.column);
  const auto number = place.table->number(place.row, place.column);
  if (const std::string word = to_lower(format);
      is_one_of(word, {"year", "quarter", "month", "date"}))
    return cell.is_null() ? "no value" : show_date(place, word);
  // A year or an id takes no separator.
  const std::string name = "_" + to_lower(place.table->name(place.column));
  const bool is_key = number && format.empty() && number->scale() == 0 &&
                      ((name.ends_with("year") && number->integer_digits() == 4) ||
                       name.ends_with("_id") || name.ends_with("_key") || name.ends_with("_code"));
  const bool is_percentage =
      meaning_of(*place.table, place.column).scale == ColumnMeaning::Scale::kPercent;
  if (number && !is_key)
    return format_number(*number, is_percentage ? unscaled(format) : std::string(format));
  return cell.is_null() ? "no value" : abbreviate(text_of_cell(cell), 500);
}

}  // namespace assay::reports
