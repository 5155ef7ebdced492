#include "features/report_sharing/reruns/row_labels.h"

#include <fmt/core.h>

#include <set>

#include "base/text.h"
#include "features/report_sharing/reruns/texts.h"
#include "features/reports/figures/citation.h"

namespace assay::report_sharing {
namespace {

using reports::Directive;
using reports::ResultTable;
using reports::text_of_cell;

// A citation, with the row that it picked and the row that it picks now.
struct RowCitation {
  Directive citation;
  const Succession* result = nullptr;
  std::size_t column = 0;
  std::size_t row_before = 0;
  std::size_t row_after = 0;
};

// A paragraph, an item of a list, a table's row, a card or a title.
struct CitingText {
  std::string prose;  // Without its directives.
  std::vector<RowCitation> citations;
};

std::vector<Directive> citations_in(std::string_view directive, reports::Tables& before) {
  const Directive parsed = Directive::parse(directive);
  if (parsed.name == "value") return {parsed};
  std::vector<Directive> operands;
  for (const json::Value& operand : calc_operands(directive, before)) {
    if (!json::member(operand, "row").is_null())
      operands.push_back(Directive::parse(json::text_of(operand.at("citation"))));
  }
  return operands;
}

CitingText read_citations(std::string_view text, reports::Tables& before,
                          const Successions& results) {
  const TextParts parts = parts_of(text);
  CitingText read{parts.prose};
  for (const std::string& directive : parts.directives) {
    try {
      for (Directive& citation : citations_in(directive, before)) {
        const reports::CellPlace cell = reports::find_cell(citation, before);
        const auto result = results.find(cell.table->receipt().id);
        if (result == results.end()) continue;
        const std::size_t row = reports::choose_row(citation, *result->second.after);
        read.citations.push_back(
            {std::move(citation), &result->second, cell.column, cell.row, row});
      }
    } catch (const Error& error) {
      // It stands in a code block, or else the making of the page will refuse it.
      if (error.code() == ErrorCode::kCancelled) throw;
    }
  }
  return read;
}

bool is_named_as(const ResultTable& table, std::size_t column,
                 std::initializer_list<std::string_view> names) {
  const std::string name = to_lower(table.name(column));
  return is_one_of(name.substr(name.find_last_of("_. ") + 1), names);
}

bool is_period(const ResultTable& table, std::size_t column) {
  return table.kind(column) == ResultTable::Kind::kTime ||
         is_named_as(table, column, {"year", "quarter", "month", "week", "day", "date", "period"});
}

// The columns that tell a row from the others: as few of the first labels as it takes.
std::vector<std::size_t> label_columns(const ResultTable& table, std::size_t row) {
  std::vector<std::size_t> columns;
  for (std::size_t column = 0; column < table.width(); ++column) {
    const bool is_key = is_period(table, column) ||
                        is_named_as(table, column, {"id", "key", "code", "no", "number"});
    // A measure such as sales_last_month is named like a period, and comes after the labels.
    if (table.kind(column) == ResultTable::Kind::kNumber &&
        (!is_key || (table.size() == 1 && (column > 0 || table.width() == 1))))
      continue;
    columns.push_back(column);
    const auto is_alike = [&](const json::Value& other) {
      return std::ranges::all_of(
          columns, [&](std::size_t each) { return other.at(each) == table.cell(row, each); });
    };
    if (std::ranges::count_if(table.rows(), is_alike) == 1) return columns;
  }
  if (columns.empty() && table.size() > 1) columns.push_back(0);
  return columns;
}

bool cites_label(const CitingText& text, const RowCitation& figure, std::size_t column) {
  return std::ranges::any_of(text.citations, [&](const RowCitation& other) {
    return other.result == figure.result && other.row_after == figure.row_after &&
           other.column == column;
  });
}

void check_label(const RowCitation& figure, std::size_t column, const CitingText& text,
                 std::span<const CitingText> all, std::set<std::string>& notes) {
  const ResultTable& before = *figure.result->before;
  const ResultTable& after = *figure.result->after;
  const std::string& name = before.name(column);
  const std::optional<std::size_t> now = after.find_column(before.names()[column]);
  const std::string was = text_of_cell(before.cell(figure.row_before, column));
  const std::string is = now ? text_of_cell(after.cell(figure.row_after, *now)) : "unknown";
  if (was == is || cites_label(text, figure, column)) return;
  const std::string row = figure.citation.option("row");
  if (has_word(text.prose, was) || (!row.empty() && !is_period(before, column))) {
    const std::string cited =
        fmt::format("{}{}", before.receipt().id, row.empty() ? "" : " row=" + row);
    throw Error(
        ErrorCode::kInvalidArgument,
        fmt::format("The text cites {} of {}. That row's {} was {} and is now {}, so the text "
                    "would show another row's figure.",
                    before.name(figure.column), cited, name, abbreviate(was), abbreviate(is)),
        fmt::format("Write the report again from the Markdown that open_report gives. Choose the "
                    "row by {0}=\"{1}\", or cite its {0} beside the figure in place of typing it.",
                    name, abbreviate(was)));
  }
  const auto shows_label = [&](const CitingText& other) {
    return cites_label(other, figure, column);
  };
  // The note on a param already tells of another period, and of the label that was asked for.
  const std::vector<std::string>& asked = figure.result->new_params;
  const bool is_told = contains(asked, is) || (!asked.empty() && is_period(before, column));
  if (is_told || std::ranges::any_of(all, shows_label)) return;
  notes.insert(fmt::format("A figure that was of the {} {} in an earlier version is now of {}.",
                           name, abbreviate(was), abbreviate(is)));
}

}  // namespace

std::vector<std::string> check_row_labels(const reports::Draft& draft, reports::Tables& before,
                                          const Successions& results) {
  std::vector<CitingText> texts;
  for (const std::string& text : texts_of(draft)) {
    CitingText read = read_citations(text, before, results);
    if (!read.citations.empty()) texts.push_back(std::move(read));
  }
  std::set<std::string> notes;
  for (const CitingText& text : texts) {
    for (const RowCitation& figure : text.citations) {
      const bool is_by_value = std::ranges::any_of(figure.citation.options, [](const auto& option) {
        return !is_one_of(to_lower(option.first), {"row", "format"});
      });
      if (is_by_value && figure.citation.option("row").empty()) continue;
      for (const std::size_t column : label_columns(*figure.result->before, figure.row_before))
        check_label(figure, column, text, texts, notes);
    }
  }
  return {notes.begin(), notes.end()};
}

}  // namespace assay::report_sharing
