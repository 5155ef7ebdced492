#include "features/reports/page/data_table.h"

#include <fmt/core.h>

#include <cmath>
#include <numeric>

#include "base/text.h"
#include "features/reports/figures/additivity.h"
#include "features/reports/figures/column_names.h"
#include "features/reports/figures/format.h"
#include "features/reports/page/html.h"

namespace assay::reports {
namespace {

constexpr std::size_t kMaxTableRows = 1000;
constexpr std::size_t kMaxTableColumns = 40;
// A longer table may scroll, and nothing else would tell that its total has further rows.
constexpr std::size_t kRowsInView = 12;

Error bad_table(const std::string& message) {
  return {ErrorCode::kInvalidArgument, message,
          "Write such as {{table:RESULT_ID region revenue title=\"Sales\" total=true "
          "revenue.title=\"Net sales\" revenue.format=$0}}. A table also takes caption, source, "
          "format and rows, and a column takes total."};
}

struct ShownColumn {
  std::size_t position = 0;  // In the result.
  bool is_measure = false;   // Numbers that are neither years nor ids.
  std::string title;
  std::string format;
  std::string total_rule;  // "sum", "none", a formula, or empty to leave it to the server.
  std::optional<Derived> total;
};

// "orders.net_sales" becomes "Net sales".
std::string title_from_name(std::string_view name) {
  if (!std::ranges::all_of(name, [](char c) { return is_word_char(c) || c == '.'; }))
    return std::string(name);
  const std::string words = replace_all(name.substr(name.rfind('.') + 1), "_", " ");
  return to_upper(words.substr(0, 1)) + words.substr(std::min<std::size_t>(1, words.size()));
}

// One number of decimals for a whole column, so that its digits line up.
std::string default_format(const ResultTable& table, std::size_t column,
                           const ColumnMeaning& meaning) {
  if (meaning.scale != ColumnMeaning::Scale::kUnknown) return "0.0%";
  constexpr int kMostPlaces = 12;
  int scale = 0;
  int magnitude = -kMostPlaces;
  for (std::size_t row = 0; row < table.size(); ++row) {
    const Decimal number = table.number(row, column).value_or(Decimal());
    if (number.digits.empty()) continue;
    scale = std::max(scale, number.scale());
    magnitude = std::max(magnitude, static_cast<int>(number.digits.size()) + number.exponent);
  }
  int places = std::min(scale, magnitude > 0 ? 2 : 3 - magnitude);
  if (places == 1 && !meaning.currency.empty()) places = 2;
  return currency_prefix(meaning.currency) + "0" +
         (places == 0 ? "" : "." + std::string(places, '0'));
}

class DataTable {
 public:
  DataTable(Sheet& sheet, const Directive& directive)
      : sheet_(sheet), directive_(directive), table_(sheet.cite(result_id_of(directive))) {
    choose_columns();
    for (const auto& [key, value] : directive.options) take_option(key, value);
    set_defaults();
    count_rows();
    work_out_totals();
  }

  void write() {
    const std::size_t place = sheet_.add_table(entry(), measure_cells());
    sheet_.end_passage();
    sheet_.markup(fmt::format(R"(<figure class="data" data-table="{}">)", place));
    sheet_.element("figcaption", directive_.option("title"));
    std::string html = R"(<div class="table" tabindex="0"><table><thead><tr>)";
    for (const ShownColumn& column : columns_)
      html += fmt::format(R"(<th scope="col"{}>{}</th>)", alignment(column), escaped(column.title));
    html += "</tr></thead><tbody>";
    for (std::size_t row = 0; row < shown_rows_; ++row) html += row_html(row);
    sheet_.markup(html + "</tbody>");
    if (has_totals()) write_totals();
    sheet_.markup("</table></div>");
    sheet_.element(R"(p class="caption")", directive_.option("caption"));
    sheet_.element(R"(p class="source")", directive_.option("source"));
    if (table_.size() == 0) sheet_.markup(R"(<p class="caption">There are no rows.</p>)");
    if (table_.receipt().truncated) {
      sheet_.markup(fmt::format(
          R"(<p class="notice">Truncated: the result was cut, and this shows only its first {} rows.</p>)",
          shown_rows_));
    } else if (shown_rows_ < table_.size()) {
      sheet_.markup(fmt::format(R"(<p class="caption">The first {} of {} rows.</p>)",
                                counted(shown_rows_), counted(table_.size())));
    } else if (shown_rows_ > kRowsInView) {
      sheet_.markup(fmt::format(R"(<p class="caption">{} rows.</p>)", counted(shown_rows_)));
    }
    sheet_.caveats(table_);
    sheet_.markup("</figure>");
    sheet_.end_passage();
  }

 private:
  static std::string result_id_of(const Directive& directive) {
    if (directive.words.empty()) throw bad_table("A table needs a result's id.");
    return directive.words.front();
  }

  static std::string counted(std::size_t count) {
    return format_number(Decimal::parse(std::to_string(count)).value());
  }

  const char* alignment(const ShownColumn& column) const {
    if (column.is_measure) return R"( class="numeric")";
    return holds_periods(table_, column.position) ? R"( class="date")" : "";
  }

  void choose_columns() {
    const std::size_t chosen = directive_.words.size() - 1;
    const std::size_t count = chosen > 0 ? chosen : table_.width();
    if (count > kMaxTableColumns)
      throw Error(ErrorCode::kTooLarge,
                  fmt::format("A table has at most {} columns.", kMaxTableColumns),
                  "Name the ones to show after the result's id.");
    for (std::size_t at = 0; at < count; ++at) {
      // By name in either case, so that two columns of one name are refused.
      const std::size_t position =
          table_.column(chosen > 0 ? directive_.words[at + 1] : table_.name(at));
      columns_.push_back({.position = position,
                          .is_measure = table_.kind(position) == ResultTable::Kind::kNumber &&
                                        !holds_keys(table_, position)});
    }
  }

  void take_option(const std::string& key, const std::string& value) {
    if (is_one_of(to_lower(key), {"title", "caption", "source", "format", "rows", "total"})) return;
    const std::size_t dot = key.rfind('.');
    const std::string field = to_lower(key.substr(dot + 1));
    if (dot == std::string::npos || !is_one_of(field, {"title", "format", "total"}))
      throw bad_table("A table has no option " + abbreviate(key) + ".");
    const std::size_t position = table_.column(key.substr(0, dot));
    const auto column = std::ranges::find(columns_, position, &ShownColumn::position);
    if (column == columns_.end())
      throw bad_table("The table does not show " + table_.name(position) + ".");
    if (field == "title") {
      column->title = abbreviate(value, 300);
      return;
    }
    if (table_.kind(position) != ResultTable::Kind::kNumber)
      throw bad_table(
          fmt::format("{} holds no numbers, so it takes no {}.", table_.name(position), field));
    if (field == "format") column->is_measure = true;
    (field == "format" ? column->format : column->total_rule) = value;
  }

  void set_defaults() {
    const std::vector<ColumnMeaning> meanings = sheet_.tables().meanings(table_);
    for (ShownColumn& column : columns_) {
      const ColumnMeaning& meaning = meanings[column.position];
      if (column.title.empty())
        column.title =
            meaning.title.empty() ? title_from_name(table_.name(column.position)) : meaning.title;
      if (!column.is_measure) continue;
      if (column.format.empty() && meaning.scale == ColumnMeaning::Scale::kUnknown)
        column.format = directive_.option("format");
      if (column.format.empty()) column.format = default_format(table_, column.position, meaning);
      if (meaning.scale == ColumnMeaning::Scale::kPercent) column.format = unscaled(column.format);
      read_style(column.format);
    }
  }

  void count_rows() {
    const std::string given = directive_.option("rows");
    const std::size_t wanted =
        given.empty() ? table_.size() : parse_number<std::size_t>(given).value_or(0);
    if (wanted == 0 && !given.empty()) throw bad_table("rows must be a whole number above 0.");
    shown_rows_ = std::min(wanted, table_.size());
    if (shown_rows_ > kMaxTableRows)
      throw Error(ErrorCode::kTooLarge,
                  fmt::format("A table has at most {} rows, and {} has {}.", kMaxTableRows,
                              table_.receipt().id, table_.size()),
                  "Show the first ones with rows=100, or give the reader a file by export_query.");
  }

  bool wants_totals() const {
    const std::string given = to_lower(directive_.option("total"));
    if (!is_one_of(given, {"", "true", "false"})) throw bad_table("total must be true or false.");
    return given == "true";
  }

  void work_out_totals() {
    const bool totals_all = wants_totals();
    std::vector<std::size_t> rows(table_.size());
    std::iota(rows.begin(), rows.end(), 0);
    if (rows.empty()) return;
    if (const Objection objection = totals_all ? objection_to_rows(table_, rows) : Objection();
        objection.weight == Objection::Weight::kCertain)
      throw Error(
          ErrorCode::kInvalidArgument,
          fmt::format("A total of {} would be wrong: {}.", table_.receipt().id, objection.reason),
          table_.receipt().truncated
              ? "Run the query again with a higher max_rows, or leave out total."
              : "Leave out total, or leave the totals out of the query.");
    for (ShownColumn& column : columns_) {
      const std::string rule = to_lower(column.total_rule);
      if (rule == "sum" || (rule.empty() && totals_all && adds_up(column, rows))) {
        column.total = sheet_.calculator().total(table_, column.position);
      } else if (!rule.empty() && rule != "none") {
        std::string_view formula = column.total_rule;
        column.total = sheet_.calculator().work_out(formula, table_.receipt().id);
        if (!formula.empty()) throw bad_table("A total's formula takes no options.");
        check_scale(column, rows);
      }
    }
  }

  // The ratio of all rows lies between those of single rows, unless a factor of 100 is forgotten.
  void check_scale(const ShownColumn& column, std::span<const std::size_t> rows) const {
    if (objection_to_sum(table_, column.position, rows).weight != Objection::Weight::kCertain)
      return;
    double least = HUGE_VAL;
    double most = -HUGE_VAL;
    for (const std::size_t row : rows) {
      const auto number = table_.number(row, column.position);
      if (!number) continue;
      least = std::min(least, number->to_double().value_or(0));
      most = std::max(most, number->to_double().value_or(0));
    }
    const auto fits = [&](double value) {
      return value >= least - (std::abs(least) / 20) && value <= most + (std::abs(most) / 20);
    };
    const double total = column.total->value.to_double().value_or(0);
    if (fits(total) || (!fits(total * 100) && !fits(total / 100))) return;
    throw Error(
        ErrorCode::kInvalidArgument,
        fmt::format("The total of {} would be {}, but its rows are from {} to {}.",
                    table_.name(column.position), format_number(column.total->value), least, most),
        fits(total * 100) ? "Multiply the formula by 100." : "Divide the formula by 100.");
  }

  // Tells the author of a column of figures that gets no total.
  bool adds_up(const ShownColumn& column, std::span<const std::size_t> rows) {
    const auto has_number = [&](std::size_t row) {
      return table_.number(row, column.position).has_value();
    };
    if (!column.is_measure || std::ranges::none_of(rows, has_number)) return false;
    const Objection objection = objection_to_sum(table_, column.position, rows);
    if (!objection) return true;
    sheet_.warn(fmt::format(
        "{0} of {1} has no total: {2}. {3}Give {0}.total a formula, or none.",
        table_.name(column.position), table_.receipt().id, objection.reason,
        objection.weight == Objection::Weight::kCertain
            ? ""
            : fmt::format("If it adds up, write {}.total=sum. ", table_.name(column.position))));
    return false;
  }

  bool has_totals() const {
    return std::ranges::any_of(columns_,
                               [](const ShownColumn& column) { return column.total.has_value(); });
  }

  std::string total_label() const {
    const bool is_part = may_be_first_rows(table_);
    if (shown_rows_ == table_.size())
      return is_part ? fmt::format("Total of these {} rows", counted(shown_rows_)) : "Total";
    return fmt::format("Total of {} {} rows", is_part ? "the first" : "all",
                       counted(table_.size()));
  }

  std::size_t measure_cells() const {
    std::size_t count = 0;
    for (const ShownColumn& column : columns_) {
      for (std::size_t row = 0; column.is_measure && row < shown_rows_; ++row)
        count += table_.cell(row, column.position).is_null() ? 0 : 1;
    }
    return count;
  }

  // The page's script finds a cell's receipt by its place, and moves the focus with the arrow keys.
  std::string row_html(std::size_t row) const {
    std::string html = "<tr>";
    for (const ShownColumn& column : columns_) {
      const json::Value& cell = table_.cell(row, column.position);
      const auto number = table_.number(row, column.position);
      const std::string text = cell.is_null()                ? "–"
                               : number && column.is_measure ? format_number(*number, column.format)
                                                             : abbreviate(text_of_cell(cell), 500);
      html +=
          fmt::format(R"(<td{}><button type="button" class="cell" tabindex="-1">{}</button></td>)",
                      alignment(column), escaped(text));
    }
    return html + "</tr>";
  }

  void write_totals() {
    const auto free = static_cast<std::size_t>(
        std::ranges::find_if(columns_,
                             [](const ShownColumn& column) { return column.total.has_value(); }) -
        columns_.begin());
    // Where the first column has a total, the label takes a row of its own.
    sheet_.markup(fmt::format(R"(<tfoot><tr><th scope="row" colspan="{}">{}</th>{})",
                              free == 0 ? columns_.size() : free, total_label(),
                              free == 0 ? "</tr><tr>" : ""));
    for (const ShownColumn& column : std::span(columns_).subspan(free)) {
      sheet_.markup(R"(<td class="numeric">)");
      if (column.total)
        sheet_.derived(*column.total, format_number(column.total->value, column.format));
      sheet_.markup("</td>");
    }
    sheet_.markup("</tr></tfoot>");
  }

  // Only the cells that are shown go into the page.
  json::Object entry() const {
    json::Array columns;
    json::Array rows(shown_rows_, json::Value(json::Array()));
    json::Array totals;
    for (const ShownColumn& column : columns_) {
      columns.push_back(json::Object{{"name", table_.name(column.position)},
                                     {"title", column.title},
                                     {"format", column.format}});
      for (std::size_t row = 0; row < shown_rows_; ++row)
        rows[row].as_array().push_back(table_.cell(row, column.position));
      totals.push_back(column.total ? number_for_page(column.total->value) : json::Value());
    }
    json::Object entry = {{"result_id", table_.receipt().id},
                          {"title", directive_.option("title")}};
    entry["columns"] = std::move(columns);
    entry["rows"] = std::move(rows);
    if (!has_totals()) return entry;
    entry["total"] = std::move(totals);
    entry["total_label"] = total_label();
    return entry;
  }

  Sheet& sheet_;
  const Directive& directive_;
  const ResultTable& table_;
  std::vector<ShownColumn> columns_;
  std::size_t shown_rows_ = 0;
};

}  // namespace

void write_data_table(Sheet& sheet, const Directive& directive) {
  DataTable(sheet, directive).write();
}

}  // namespace assay::reports
