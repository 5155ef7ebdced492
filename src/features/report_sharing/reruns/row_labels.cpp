#include "features/report_sharing/reruns/row_labels.h"

#include <fmt/core.h>

#include <set>

#include "base/text.h"
#include "features/reports/figures/calculator.h"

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

std::vector<std::string> texts_of(const reports::Draft& draft) {
  std::vector<std::string> texts = draft.takeaways;
  texts.insert(texts.end(), {draft.title, draft.deck, draft.category, draft.action_label});
  for (const reports::Draft::Card& card : draft.cards)
    texts.push_back(join(std::array{card.label, card.value, card.hint}, " "));
  for (const auto& [id, text] : draft.footnotes) texts.push_back(text);
  texts.emplace_back();
  for (const std::string& whole : split(draft.markdown, '\n')) {
    std::string_view line = trim(whole);
    const bool is_numbered = !consume_digits(line).empty() && line.starts_with(". ");
    if (line.empty() || is_numbered || contains(std::string_view("|#"), line.front()) ||
        line.starts_with("- ") || line.starts_with("* "))
      texts.emplace_back();
    (texts.back() += whole) += '\n';
  }
  return texts;
}

std::vector<Directive> citations_in(std::string_view directive, reports::Tables& before) {
  const Directive parsed = Directive::parse(directive);
  if (parsed.name == "value") return {parsed};
  std::vector<Directive> operands;
  if (parsed.name != "calc") return operands;
  std::string_view formula = trim(trim(directive).substr(parsed.name.size()));
  consume(formula, ":");
  for (const json::Value& operand : reports::Calculator(before).work_out(formula).operands) {
    if (!json::member(operand, "row").is_null())
      operands.push_back(Directive::parse(json::text_of(operand.at("citation"))));
  }
  return operands;
}

CitingText read_citations(std::string_view text, reports::Tables& before,
                          const Successions& results) {
  CitingText read;
  while (true) {
    const std::size_t open = text.find("{{");
    const std::size_t close = text.find("}}", open);
    (read.prose += text.substr(0, open)) += ' ';
    if (close == std::string_view::npos) return read;
    try {
      for (Directive& citation : citations_in(text.substr(open + 2, close - open - 2), before)) {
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
    text.remove_prefix(close + 2);
  }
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

bool has_word(std::string_view prose, std::string_view word) {
  for (std::size_t at = prose.find(word); at != std::string_view::npos && !word.empty();
       at = prose.find(word, at + 1)) {
    const std::size_t end = at + word.size();
    if ((at == 0 || !is_word_char(prose[at - 1])) &&
        (end == prose.size() || !is_word_char(prose[end])))
      return true;
  }
  return false;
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
  if (figure.result->has_other_params || std::ranges::any_of(all, shows_label)) return;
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
